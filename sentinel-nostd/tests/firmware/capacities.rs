//! What the presets and `capacity!` hold, and what they leave out.

use sentinel_nostd::{
    Capacity, Features, LoadError, Medium, NameError, Owner, Rule, Sizes, Small, capacity,
    rule::Table, rules, secs,
};

use crate::{passes, with_rules};

capacity! {
    struct MinuteOnly(Sizes::SMALL, Features { degrade: false, minute: true, ..Features::BASIC });
}

fn numbered(prefix: &str, count: u32) -> Vec<String> {
    (0..count).map(|number| format!("{prefix}{number}")).collect()
}

/// The table that the last of `rules` finds full.
fn full_table<S: Capacity>(rules: &[Rule<'_>]) -> Table {
    let last = rules.len() - 1;
    let sentinel = with_rules::<S>(&rules[..last]);
    let result = sentinel.load(rules);
    assert_eq!(sentinel.rules().count(), last);
    match result {
        Err(LoadError::NoRoom { position, table }) if position as usize == last => table,
        other => panic!("{other:?}"),
    }
}

fn holds_and_replaces_a_rule_on_every_resource<S: Capacity>(sizes: Sizes) {
    let names = numbered("r", sizes.resources);
    let sentinel = with_rules::<S>(&[]);
    for count in 1..=3 {
        let rules = names.iter().map(|name| Rule::rate(name, count).build());
        sentinel.load_as(Owner::Program, rules).unwrap();
        assert!(names.iter().all(|name| passes(sentinel.named(name), 5) == 1));
    }
    assert_eq!(sentinel.resource("one more").unwrap_err(), NameError::NoRoom);
}

#[test]
fn a_preset_holds_what_it_says_and_can_replace_it_all() {
    holds_and_replaces_a_rule_on_every_resource::<Small>(Sizes::SMALL);
    holds_and_replaces_a_rule_on_every_resource::<Medium>(Sizes::MEDIUM);
}

#[test]
fn a_full_set_of_rules_can_be_replaced_by_rules_on_other_names() {
    let sentinel = with_rules::<Small>(&[]);
    for prefix in ["old", "new"] {
        let names = numbered(prefix, Sizes::SMALL.resources / 2);
        let rules = names.iter().flat_map(|name| rules![Rule::rate(name, 1), Rule::rate(name, 2)]);
        sentinel.load_as(Owner::Program, rules).unwrap();
        assert!(names.iter().all(|name| passes(sentinel.named(name), 5) == 1));
    }
}

#[test]
fn a_kind_of_rule_that_is_left_out_refuses_the_load() {
    for rule in rules![Rule::system().max_rate(1), Rule::allow("a", "b"), Rule::key_rate("a", 1)] {
        assert_eq!(full_table::<Small>(&[rule]), Table::Kind);
    }
    assert_eq!(full_table::<MinuteOnly>(&rules![Rule::error_count("a", 1)]), Table::Kind);
}

#[test]
fn a_load_names_the_table_that_ran_out() {
    let many: Vec<_> = (0..17).map(|count| Rule::rate("a", count).build()).collect();
    assert_eq!(full_table::<Small>(&many), Table::Rules);
    let strict = ["a", "b"].map(|name| Rule::rate(name, 1).per(secs(1)).build());
    assert_eq!(full_table::<Small>(&strict), Table::Lanes);
    assert_eq!(full_table::<Small>(&rules![Rule::rate("a", 1).for_origin("b")]), Table::Nodes);

    let keyed = [("a", Sizes::MEDIUM.keys), ("b", 1)];
    let keyed = keyed.map(|(name, keys)| Rule::key_rate(name, 1).max_keys(keys).build());
    assert_eq!(full_table::<Medium>(&keyed), Table::Keys);
    let list = numbered("o", Sizes::MEDIUM.listed).join(",");
    assert_eq!(
        full_table::<Medium>(&[Rule::allow("a", &list), Rule::deny("b", "x")]),
        Table::Listed
    );
}

#[test]
fn the_minute_window_is_there_only_if_asked_for() {
    let (without, with) = (with_rules::<Small>(&[]), with_rules::<MinuteOnly>(&[]));
    without.named("a").check().unwrap();
    with.named("a").check().unwrap();
    with.clock().advance(secs(59));
    assert_eq!(without.node("a").unwrap().minute(), None);
    assert_eq!(with.node("a").unwrap().minute().unwrap().passed, 1);
}

#[test]
fn warm_up_needs_no_minute_window() {
    let sentinel = with_rules::<Small>(&rules![Rule::rate("db", 30).warm_up(secs(2))]);
    let admitted = [0, 1000, 2900, 3900].map(|time| {
        sentinel.clock().set(sentinel_nostd::ms(time));
        passes(sentinel.named("db"), 50)
    });
    assert_eq!(admitted, [10, 12, 19, 30]);
}

#[test]
fn a_name_may_be_as_long_as_the_limit_in_bytes() {
    let sentinel = with_rules::<Small>(&rules![Rule::rate("fifteen-bytes-!", 0)]);
    assert_eq!(passes(sentinel.named("fifteen-bytes-!"), 1), 0);
    for name in ["fifteen-bytes-!!", "éééééééé"] {
        assert_eq!(sentinel.resource(name).unwrap_err(), NameError::TooLong);
        assert_eq!(passes(sentinel.named(name), 1), 1);
    }
    assert_eq!(sentinel.overflow().stats().passed, 2);
}
