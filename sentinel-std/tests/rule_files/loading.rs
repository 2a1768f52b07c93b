//! Sets of rules, together and in the engine.

use sentinel_std::{
    Key, LoadError, MockClock, Owner, Rule, RuleKind, RuleSet, Sentinel, rule::Reading,
    rule_set::RulePlace, rules,
};

const FILE: Owner = Owner::Source(0);

fn set(text: &str) -> RuleSet {
    RuleSet::from_json(text).unwrap()
}

#[test]
fn a_newer_set_replaces_only_the_kinds_that_it_names() {
    let mut current = set(r#"{
        "flow": [{"resource": "a", "count": 1}],
        "system": [{"qps": 5}],
        "authority": [{"resource": "a", "limitApp": "x"}]}"#);
    current.replace_kinds(set(r#"{"flow": [{"resource": "b", "count": 2}], "authority": []}"#));
    assert_eq!(crate::rules(&current), rules![Rule::system().max_rate(5), Rule::rate("b", 2)]);
    assert_eq!(current.len(), 2);
}

#[test]
fn a_refusal_leads_back_to_the_rule_in_the_file() {
    let rules = set(r#"{
        "flow": [{"resource": "a", "count": 1}, {"resource": "b", "count": 0}],
        "system": [{"qps": 5}]}"#);
    let clock = MockClock::new();
    let sentinel = Sentinel::with_clock(&clock);
    sentinel.load_set(FILE, &rules).unwrap();

    let refused_by = sentinel.named("b").reserve().err().unwrap().rule().unwrap();
    let place = RulePlace { kind: RuleKind::Flow.into(), index: 1 };
    let written = rules.get(refused_by.position).unwrap();
    assert_eq!((written.place(), written.line()), (place, 2));
    assert_eq!(written.rule(), Rule::rate("b", 0).build());
    assert!(rules.get(3).is_none());
}

#[test]
fn a_refused_load_names_the_rule_and_field_and_keeps_the_old_rules() {
    let clock = MockClock::new();
    let sentinel = Sentinel::with_clock(&clock);
    sentinel.load_set(FILE, &set(r#"{"flow": [{"resource": "a", "count": 0}]}"#)).unwrap();

    let overlong = "x".repeat(100_000);
    let rules = set(&format!(
        r#"{{"system": [{{}}], "flow": [{{"resource": "b", "count": 1, "limitApp": "{overlong}"}}]}}"#
    ));
    let error = sentinel.load_set(FILE, &rules).unwrap_err();
    assert!(error.to_string().starts_with(r#"line 1: flow[0] ("b"): limitApp: "#), "{error}");
    assert!(matches!(error.load_error(), Some(LoadError::Invalid { position: 1, .. })));
    assert!(sentinel.named("a").reserve().is_err());
}

#[test]
fn a_rule_that_finds_no_room_is_named() {
    let breaker = |count| format!(r#"{{"resource": "a", "count": {count}, "timeWindow": 1}}"#);
    let breakers: Vec<_> = (0..17).map(breaker).collect();
    let rules = set(&format!(r#"{{"system": [{{}}], "degrade": [{}]}}"#, breakers.join(",")));
    let clock = MockClock::new();
    let error = Sentinel::with_clock(&clock).load_set(FILE, &rules).unwrap_err();
    assert_eq!(
        error.to_string(),
        r#"line 1: degrade[16] ("a"): a resource takes at most 16 breakers"#
    );
}

#[test]
fn the_later_of_two_items_for_one_key_holds() {
    let rules = set(r#"{"paramFlow": [{"resource": "a", "paramIdx": 0, "count": 5,
        "paramFlowItemList": [
            {"object": "7", "classType": "int", "count": 9}, {"object": "7", "count": 0}]}]}"#);
    let clock = MockClock::new();
    let sentinel = Sentinel::with_clock(&clock);
    sentinel.load_set(FILE, &rules).unwrap();
    assert!(sentinel.named("a").args(&[Key::Unsigned(7)]).reserve().is_err());
    assert!(sentinel.named("a").args(&[Key::Unsigned(8)]).reserve().is_ok());
}

#[test]
fn a_missing_reading_is_blamed_on_the_field_that_needs_it() {
    let rules = set("{\"system\": [{\"qps\": 1},\n{\"highestSystemLoad\": 2}]}");
    assert_eq!(
        rules.explain(LoadError::NoReading { position: 1, reading: Reading::Load }).to_string(),
        "line 2: system[1]: highestSystemLoad: this platform gives no load average"
    );
}
