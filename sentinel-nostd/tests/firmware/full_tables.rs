//! Fixed tables that are full: no rule lapses, and no room leaks.

use sentinel_nostd::{
    Cause, Features, Key, Medium, Outcome, Rule, Sizes, Small, capacity, ms, rules, secs,
};

use crate::{passes, with_rules};

capacity! {
    struct Tiny(
        Sizes {
            resources: 4,
            traffic_resources: 2,
            rules: 5,
            nodes: 4,
            traffic_nodes: 2,
            keys: 4,
            keys_per_rule: 4,
            lanes: 3,
            origins_per_rule: 2,
            listed: 3,
            ..Sizes::SMALL
        },
        Features::ALL_RULES,
    );
}

#[test]
fn a_flood_of_names_leaves_room_for_rules() {
    let sentinel = with_rules::<Tiny>(&[]);
    let names: Vec<_> = (0..50).map(|number| number.to_string()).collect();
    let _running: Vec<_> = names
        .iter()
        .map(|name| sentinel.named(name).entrance(name).origin(name).try_enter().unwrap())
        .collect();
    assert_eq!((sentinel.resources().count(), sentinel.overflow_counts().resources), (2, 48));

    let rules = rules![Rule::rate("a", 1).for_origin("hub"), Rule::rate("b", 2).in_context("uart")];
    sentinel.load(&rules).unwrap();
    let calls = ["a", "b"].map(|name| sentinel.named(name).entrance("uart").origin("hub"));
    assert_eq!(calls.map(|call| passes(call, 5)), [1, 2]);
}

#[test]
fn idle_names_make_way_for_ever() {
    let sentinel = with_rules::<Tiny>(&[]);
    for round in 0..3000 {
        let name = round.to_string();
        sentinel.named(&name).origin(&name).try_enter().unwrap().end(Outcome::Success);
        let node = sentinel.node(&name).unwrap();
        assert_eq!((node.stats().completed, node.for_origin(&name)), (1, Some(node.stats())));
        sentinel.clock().advance(secs(120));
    }
    assert_eq!(sentinel.overflow_counts().names_reclaimed, 2 * 2998);
}

#[test]
fn with_no_nodes_a_call_with_a_context_still_meets_its_resources_rules() {
    let sentinel = with_rules::<Small>(&rules![Rule::rate("radio", 2)]);
    assert_eq!(passes(sentinel.named("radio").entrance("uart").origin("hub"), 5), 2);
    assert_eq!(sentinel.overflow_counts().nodes, 5);
}

#[test]
fn every_rule_can_fill_its_keys_at_once_and_keeps_them_through_an_edit() {
    const NAMES: [&str; 4] = ["a", "b", "c", "d"];
    let rules = |count| NAMES.map(|name| Rule::key_rate(name, count).build());
    let sentinel = with_rules::<Medium>(&rules(1));
    for count in 1..=3 {
        sentinel.load(&rules(count)).unwrap();
        for name in NAMES {
            let call = |key: u32| sentinel.named(name).key(key);
            assert!((0..Sizes::MEDIUM.keys_per_rule).all(|key| passes(call(key), 3) == 1));
            assert_eq!(call(999).check().unwrap_err().cause(), Cause::Full);
        }
    }
}

#[test]
fn a_flood_frees_neither_a_limited_key_nor_a_limited_origin() {
    let sentinel = with_rules::<Tiny>(&rules![
        Rule::key_rate("rx", 2).per(secs(60)),
        Rule::rate("tx", 2).per(secs(60)).for_other_origins(),
    ]);
    for resource in ["rx", "tx"] {
        let from =
            |name: &str, tries| passes(sentinel.named(resource).key(name).origin(name), tries);
        assert_eq!(from("greedy", 5), 2);
        for number in 0..1000 {
            sentinel.clock().advance(ms(20));
            assert_eq!(from(&number.to_string(), 1), 1);
        }
        assert_eq!(from("greedy", 5), 0);
    }
}

#[test]
fn thousands_of_loads_good_and_bad_leak_no_room() {
    let sentinel = with_rules::<Tiny>(&[]);
    for round in 0..3000 {
        let (name, origin) = (format!("r{round}"), format!("o{round}"));
        let (list, exceptions) = (format!("{origin},extra"), [(Key::Unsigned(0), 1)]);
        let rules = rules![
            Rule::rate(&name, 9).per(secs(60)).for_origin(&origin),
            Rule::rate(&name, 1).per(secs(60)).for_other_origins(),
            Rule::key_rate(&name, 1).except(&exceptions),
            Rule::allow(&name, &list),
            Rule::error_count(&name, 1),
            Rule::rate(&name, 1),
        ];
        if round % 2 == 1 {
            sentinel.load(&rules).unwrap_err();
            continue;
        }
        assert_eq!(sentinel.load(&rules[..5]), Ok(()), "round {round}");
        let call = sentinel.named(&name).origin(&origin);
        let admitted = [0, 1, 2, 3, 4].map(|key| passes(call.key(key), 2));
        assert_eq!((admitted, call.remaining()), ([1, 1, 1, 1, 0], Some(5)), "round {round}");
        assert_eq!(passes(call.origin("extra"), 2), 1, "round {round}");
    }
}
