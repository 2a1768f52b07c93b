//! More resources, contexts and origins than there is room for.

use sentinel_std::{Cause, NameError, Outcome, Rule, Sizes, Stats, rules, secs};

use crate::support::{Mocked, Timeline, cause, passes, sized};

const TIGHT: Sizes = Sizes {
    resources: 4,
    traffic_resources: 2,
    name_bytes: 8,
    nodes: 4,
    traffic_nodes: 2,
    ..Sizes::SERVER
};

fn names(sentinel: &Mocked) -> Vec<String> {
    let mut names: Vec<_> = sentinel.resources().map(|(name, _)| name.to_string()).collect();
    names.sort();
    names
}

fn call_each(sentinel: &Mocked, names: &[&str]) {
    names.iter().for_each(|name| sentinel.named(name).check().unwrap());
}

#[test]
fn traffic_fills_only_its_share_and_the_rest_counts_in_the_overflow_node() {
    let sentinel = sized(TIGHT, &[]);
    call_each(&sentinel, &["a", "b", "c", "d"]);
    sentinel.serve(sentinel.named("e"), 0, Outcome::Failure);
    assert_eq!(names(&sentinel), ["a", "b"]);
    let overflow = sentinel.overflow().stats();
    assert_eq!((overflow.passed, overflow.failed, overflow.active), (3, 1, 0));
    assert_eq!(sentinel.overflow_counts().resources, 3);

    sentinel.load(&rules![Rule::rate("c", 1), Rule::rate("x", 2)]).unwrap();
    assert_eq!(["c", "x"].map(|name| passes(sentinel.named(name), 5)), [1, 2]);
}

#[test]
fn system_rules_apply_to_names_that_find_no_room() {
    let sentinel = sized(TIGHT, &rules![Rule::system().max_rate(5)]);
    let passed = (0..20).filter(|n| sentinel.named(&n.to_string()).inbound().check().is_ok());
    assert_eq!(passed.count(), 5);
    assert_eq!(sentinel.overflow().stats(), Stats { passed: 3, refused: 15, ..Stats::default() });
}

#[test]
fn an_idle_name_is_reclaimed_and_its_successor_starts_from_nothing() {
    let sentinel = sized(TIGHT, &[]);
    let _running = sentinel.named("busy").try_enter().unwrap();
    sentinel.named("idle").origin("ann").weight(7).check().unwrap();
    let stale = sentinel.node("idle").unwrap();
    sentinel.at(120_000);
    call_each(&sentinel, &["new", "newer"]);

    assert_eq!(names(&sentinel), ["busy", "new"]);
    let new = sentinel.node("new").unwrap();
    assert_eq!((new.totals().unwrap().passed, new.origins().count()), (1, 0));
    assert_eq!(stale.stats(), Stats::default());
    let counts = sentinel.overflow_counts();
    assert_eq!((counts.names_reclaimed, counts.resources), (1, 1));
}

#[test]
fn a_name_that_a_rule_or_a_handle_holds_is_never_reclaimed() {
    let sizes = Sizes { resources: 5, ..TIGHT };
    let sentinel = sized(sizes, &rules![Rule::rate("ruled", 1).related_to("related")]);
    sentinel.resource("held").unwrap();
    for round in 0..50 {
        sentinel.at(round * 120_000);
        call_each(&sentinel, &[&format!("x{round}")]);
    }
    assert_eq!(names(&sentinel)[..3], ["held", "related", "ruled"]);
    assert_eq!(sentinel.overflow_counts().resources, 0);
}

#[test]
fn asking_for_a_handle_pins_a_place_or_fails() {
    let sentinel = sized(TIGHT, &rules![Rule::rate("ruled", 1)]);
    for name in ["a", "b", "c", "a", "ruled"] {
        sentinel.resource(name).unwrap();
    }
    assert_eq!(sentinel.resource("d").unwrap_err(), NameError::NoRoom);
}

#[test]
fn a_name_over_the_limit_is_never_truncated() {
    let sentinel = sized(TIGHT, &rules![Rule::rate("12345678", 0), Rule::allow("db", "12345678")]);
    assert_eq!(sentinel.resource("123456789").unwrap_err(), NameError::TooLong);
    sentinel.named("123456789").check().unwrap();
    assert_eq!(sentinel.overflow().stats().passed, 1);
    assert_eq!(cause(sentinel.named("db").origin("123456789")), Cause::Origin);
    sentinel.named("db").origin("12345678").check().unwrap();
}

#[test]
fn a_flood_of_origins_and_contexts_leaves_room_for_those_that_rules_name() {
    let sentinel = sized(TIGHT, &[]);
    let db = sentinel.named("db");
    (0..10).for_each(|n| db.origin(&n.to_string()).check().unwrap());
    assert_eq!(sentinel.node("db").unwrap().origins().count(), 2);
    assert_eq!((sentinel.stats("db").unwrap().passed, sentinel.overflow().stats().passed), (10, 8));
    assert_eq!(sentinel.overflow_counts().nodes, 8);

    let rules =
        rules![Rule::rate("db", 1).for_origin("ann"), Rule::rate("db", 2).in_context("web")];
    sentinel.load(&rules).unwrap();
    assert_eq!([db.origin("ann"), db.entrance("web")].map(|call| passes(call, 5)), [1, 2]);
}

#[test]
fn an_idle_origin_node_is_reclaimed() {
    let sentinel = sized(TIGHT, &[]);
    let db = sentinel.resource("db").unwrap();
    let _running = db.origin("busy").try_enter().unwrap();
    db.origin("idle").check().unwrap();
    sentinel.at(120_000);
    db.origin("new").check().unwrap();
    let kept = ["busy", "idle", "new"].map(|origin| db.node().for_origin(origin).is_some());
    assert_eq!(kept, [true, false, true]);
}

#[test]
fn idle_origins_of_one_resource_make_way_for_anothers() {
    let sentinel = sized(TIGHT, &[]);
    for origin in ["ann", "bob"] {
        sentinel.named("old").origin(origin).check().unwrap();
    }
    sentinel.at(120_000);
    assert_eq!(passes(sentinel.named("new").origin("cat"), 20), 20);
    assert!(sentinel.node("new").unwrap().for_origin("cat").is_some());
}

#[test]
fn no_rule_lapses_for_an_origin_that_has_no_node() {
    for rule in rules![
        Rule::rate("db", 2).for_other_origins(),
        Rule::rate("db", 2).per(secs(60)).for_other_origins(),
        Rule::rate("db", 6).warm_up(secs(10)).for_other_origins(),
        Rule::concurrency("db", 2).for_other_origins(),
    ] {
        let sentinel = sized(TIGHT, &[rule, Rule::deny("db", "eve")]);
        let short = (0..10).map(|n| n.to_string());
        let origins: Vec<_> = short.chain(["too long 1".into(), "too long 2".into()]).collect();
        let mut running = Vec::new();
        for origin in &origins {
            let before = running.len();
            running.extend((0..5).flat_map(|_| sentinel.named("db").origin(origin).try_enter()));
            assert_eq!(running.len() - before, 2, "{rule}, from {origin}");
        }
        assert_eq!(cause(sentinel.named("db").origin("eve")), Cause::Origin);
    }
}

#[test]
fn names_that_rules_have_let_go_of_do_not_pile_up() {
    let few_nodes = Sizes { traffic_resources: 2, traffic_nodes: 2, ..Sizes::SERVER };
    // Traffic's share, what the rules in force hold, and what those before them held.
    for (sizes, loads, most_origins) in
        [(few_nodes, 100, 4), (Sizes { traffic_resources: 2, ..Sizes::SERVER }, 4200, 4097)]
    {
        let sentinel = sized(sizes, &[]);
        for name in (0..loads).map(|number| number.to_string()) {
            sentinel
                .load(&rules![Rule::rate("a", 1).for_origin(&name), Rule::rate(&name, 1)])
                .unwrap();
            assert_eq!(passes(sentinel.named(&name), 2), 1);
            assert_eq!(passes(sentinel.named("a").origin(&name), 2), 1);
        }
        assert_eq!(sentinel.resources().count(), 5);
        assert_eq!(sentinel.node("a").unwrap().origins().count(), most_origins);
    }
}
