//! Pattern rules across owners, loads, floods of names and threads.

use sentinel_std::{Cause, Outcome, Owner, Rule, RuleSet, Sizes, ms, rules, secs};

use crate::support::{ALL_CALLS, Mocked, Timeline, cause, passes, race, sized, with_rules};

const TWO_NAMES: Sizes = Sizes { resources: 8, traffic_resources: 2, ..Sizes::SERVER };
const NO_NAMES: Sizes = Sizes { traffic_resources: 0, ..TWO_NAMES };
const PER_MINUTE: &str = r#""count": 2, "statIntervalInMs": 60000"#;
const BREAKER: &str = r#""grade": 2, "count": 0, "minRequestAmount": 1, "timeWindow": 60"#;

/// Rules from their kind, their pattern and their other fields.
fn patterns(rules: &[(&str, &str, &str)]) -> RuleSet {
    let read = |&(kind, pattern, fields): &(&str, &str, &str)| {
        let regex = pattern != "*";
        let rule = format!(r#"{{"resource": "{pattern}", "regex": {regex}, {fields}}}"#);
        RuleSet::from_json(&format!(r#"{{"{kind}": [{rule}]}}"#)).unwrap()
    };
    rules.iter().map(read).collect()
}

fn load(sentinel: &Mocked, rules: &[(&str, &str, &str)]) {
    sentinel.load_set(Owner::Source(0), &patterns(rules)).unwrap();
}

fn loaded(sizes: Sizes, rules: &[(&str, &str, &str)]) -> Mocked {
    let sentinel = sized(sizes, &[]);
    load(&sentinel, rules);
    sentinel
}

#[test]
fn old_and_new_resources_each_get_a_state_that_outlives_loads() {
    let sentinel = with_rules(&[]);
    let old = sentinel.resource("a-old").unwrap();
    let rules = [("flow", "a.*", PER_MINUTE), ("degrade", "*", BREAKER)];
    load(&sentinel, &rules);
    let new = sentinel.resource("a-new").unwrap();
    let calls = [old.to_call(), new.to_call(), sentinel.named("a-named")];
    assert_eq!(calls.map(|call| passes(call, 1)), [1; 3]);
    sentinel.serve(sentinel.named("db"), 0, Outcome::Failure);

    load(&sentinel, &rules);
    sentinel.load(&rules![Rule::rate("other", 1)]).unwrap();
    assert_eq!(calls.map(|call| passes(call, 5)), [1; 3]);
    assert_eq!(["db", "cache"].map(|name| passes(sentinel.named(name), 5)), [0, 5]);

    load(&sentinel, &[("flow", "a.*", r#""count": 5, "statIntervalInMs": 60000"#)]);
    assert_eq!(calls.map(|call| passes(call, 9)), [3; 3]);
    load(&sentinel, &[]);
    assert_eq!((calls.map(|call| passes(call, 9)), sentinel.rules().count()), ([9; 3], 1));
}

#[test]
fn another_owners_exact_rule_replaces_patterns_of_its_kind_while_it_lasts() {
    let deny = r#""limitApp": "bot", "strategy": 1"#;
    let sentinel =
        loaded(Sizes::SERVER, &[("flow", "a.*", PER_MINUTE), ("authority", "a.*", deny)]);
    sentinel.load(&rules![Rule::rate("a1", 7), Rule::rate("a2", 7).build().dry_run()]).unwrap();
    assert_eq!(["a1", "a2", "a3"].map(|name| passes(sentinel.named(name), 9)), [7, 2, 2]);
    assert_eq!(cause(sentinel.named("a1").origin("bot")), Cause::Origin);
    sentinel.load(&[]).unwrap();
    assert_eq!(["a1", "a2", "a3"].map(|name| passes(sentinel.named(name), 9)), [2, 0, 0]);
}

#[test]
fn names_with_no_room_share_one_state_for_each_pattern() {
    let sentinel = loaded(
        NO_NAMES,
        &[
            ("flow", "rate.*", r#""count": 3"#),
            ("flow", "busy.*", r#""count": 1, "grade": 0"#),
            ("degrade", "flaky.*", BREAKER),
            ("paramFlow", "hot.*", r#""paramIdx": 0, "count": 2"#),
            ("authority", "admin.*", r#""limitApp": "ops""#),
        ],
    );
    let call = |name| sentinel.named(name);
    assert_eq!(["free", "rate1", "rate2"].map(|name| passes(call(name), 2)), [2, 2, 1]);

    let running = call("busy1").try_enter().unwrap();
    assert_eq!(cause(call("busy2")), Cause::Concurrency);
    running.end(Outcome::Failure);
    assert_eq!(["busy2", "flaky1"].map(|name| passes(call(name), 1)), [1, 1]);

    sentinel.serve(call("flaky1"), 0, Outcome::Failure);
    assert_eq!(cause(call("flaky2")), Cause::BreakerOpen);

    let keyed = [("hot1", 7), ("hot2", 7), ("hot2", 8), ("free", 7)];
    assert_eq!(keyed.map(|(name, key)| passes(call(name).key(key), 5)), [2, 0, 2, 5]);

    let callers = [("admin1", "ops"), ("admin2", "bot"), ("free", "bot")];
    let inbound = callers.map(|(name, origin)| passes(call(name).origin(origin).inbound(), 1));
    assert_eq!(inbound, [1, 0, 1]);
    assert_eq!((sentinel.resources().count(), sentinel.overflow().stats().active), (0, 0));
}

#[test]
fn a_flood_of_names_cannot_free_a_limited_resource() {
    for (kind, fields) in [
        ("flow", PER_MINUTE),
        ("flow", r#""count": 0.01"#),
        ("paramFlow", r#""paramIdx": 0, "count": 1, "durationInSec": 60"#),
        ("degrade", BREAKER),
    ] {
        let sentinel = loaded(TWO_NAMES, &[(kind, "a.*", fields)]);
        let greedy = sentinel.named("a-greedy").key(7);
        while let Ok(entry) = greedy.try_enter() {
            entry.end(Outcome::Failure);
        }
        for number in 0..500 {
            sentinel.clock().advance(ms(100));
            assert_eq!(passes(sentinel.named(&format!("b{number}")), 1), 1);
        }
        assert!(sentinel.overflow_counts().names_reclaimed > 10);
        assert_eq!(passes(greedy, 1), 0, "{fields}");
    }
}

#[test]
fn idle_names_give_back_their_rules_and_their_nodes() {
    let for_app = format!(r#"{PER_MINUTE}, "limitApp": "app""#);
    let sentinel = loaded(
        Sizes { nodes: 6, traffic_nodes: 0, ..TWO_NAMES },
        &[("flow", "a.*", &for_app), ("degrade", "*", BREAKER)],
    );
    for number in 0..500 {
        let name = format!("a{number}");
        assert_eq!(passes(sentinel.named(&name).origin("app"), 5), 2, "{name}");
        sentinel.serve(sentinel.named(&name), 0, Outcome::Failure);
        sentinel.clock().advance(secs(200));
    }
    assert_eq!((sentinel.rules().count(), sentinel.overflow_counts().resources), (6, 0));
}

#[test]
fn a_failed_load_leaves_every_pattern_and_its_state() {
    let sentinel = loaded(Sizes { name_bytes: 8, ..TWO_NAMES }, &[("flow", "a.*", PER_MINUTE)]);
    assert_eq!(passes(sentinel.named("a1"), 1), 1);
    let long_origin = r#""count": 9, "limitApp": "far too long""#;
    let bad = patterns(&[("flow", ".*", r#""count": 0"#), ("flow", "z.*", long_origin)]);
    sentinel.load_set(Owner::Source(0), &bad).unwrap_err();
    sentinel.load(&rules![Rule::rate("a1", 9), Rule::rate("", 1)]).unwrap_err();
    let passed = ["a1", "a2", "a3", "b"].map(|name| passes(sentinel.named(name), 5));
    assert_eq!(passed, [1, 2, 2, 5]);
}

#[test]
fn threads_that_make_names_during_loads_never_get_past_a_pattern() {
    let sets = [r#""count": 1"#, r#""count": 2"#]
        .map(|company| patterns(&[("flow", "b.*", company), ("flow", "a.*", PER_MINUTE)]));
    let sentinel = sized(Sizes { traffic_resources: 40, ..Sizes::SERVER }, &[]);
    sentinel.load_set(Owner::Source(0), &sets[0]).unwrap();
    let reload = |round: usize| {
        sentinel.load_set(Owner::Source(0), &sets[round % 2]).unwrap();
        std::thread::yield_now();
    };
    let passed =
        race(reload, |number| sentinel.named(&format!("a{}", number / 10)).check().is_ok());

    // Two calls for each name with a node, and two for all the rest.
    assert_eq!(passed.iter().filter(|passed| **passed).count(), 82);
    let nodes: Vec<_> = sentinel.resources().map(|(_, node)| node.stats()).collect();
    assert!(nodes.len() == 40 && nodes.iter().all(|stats| stats.passed == 2));
    let blocked: u64 = nodes.iter().map(|stats| stats.refused).sum();
    assert_eq!(blocked + sentinel.overflow().stats().refused, ALL_CALLS - 82);
}

#[test]
fn like_patterns_keep_their_own_shared_state_through_a_load() {
    let sentinel = loaded(NO_NAMES, &[("flow", "a.*", PER_MINUTE), ("flow", "b.*", PER_MINUTE)]);
    assert_eq!(passes(sentinel.named("b1"), 5), 2);
    load(&sentinel, &[("flow", "b.*", PER_MINUTE)]);
    assert_eq!(passes(sentinel.named("b1"), 5), 0);
}

#[test]
fn a_call_with_no_room_ends_in_the_breaker_that_it_met() {
    let other = r#""grade": 2, "count": 0, "minRequestAmount": 1, "timeWindow": 5"#;
    let sentinel = loaded(NO_NAMES, &[("degrade", "a.*", BREAKER), ("degrade", "b.*", other)]);
    let running = sentinel.named("a1").try_enter().unwrap();
    load(&sentinel, &[("degrade", "b.*", other), ("degrade", "a.*", BREAKER)]);
    running.end(Outcome::Failure);
    assert_eq!(["a1", "b1"].map(|name| passes(sentinel.named(name), 1)), [0, 1]);
}

#[test]
fn an_origin_that_another_pattern_names_is_still_one_of_the_others() {
    let (app, other) = (r#""count": 9, "limitApp": "app""#, r#""count": 1, "limitApp": "other""#);
    let sentinel = loaded(NO_NAMES, &[("flow", "a.*", app), ("flow", "b.*", other)]);
    assert_eq!(passes(sentinel.named("b1").origin("app"), 5), 1);
}

#[test]
fn a_restart_grants_a_strict_pattern_no_fresh_quota() {
    let [before, after] = [(); 2].map(|()| loaded(TWO_NAMES, &[("flow", "a.*", PER_MINUTE)]));
    assert_eq!(passes(before.named("a1"), 5), 2);
    after.restore_spent(before.save_spent(&mut [0; 99]).unwrap(), secs(0)).unwrap();
    assert_eq!(passes(after.named("a1"), 5), 0);
}

#[test]
fn a_load_takes_the_place_of_an_idle_name_that_has_only_pattern_rules() {
    let full = Sizes { resources: 2, ..TWO_NAMES };
    let sentinel = loaded(full, &[("degrade", "*", BREAKER)]);
    assert_eq!(["a", "b"].map(|name| passes(sentinel.named(name), 1)), [1, 1]);
    sentinel.clock().advance(secs(3600));
    assert_eq!(sentinel.load(&rules![Rule::rate("c", 1)]), Ok(()));
}
