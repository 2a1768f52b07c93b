//! Names that race for a slot, and for their pattern rules.

use std::sync::LazyLock;

use sentinel_nostd::{Owner, Rule, rules};
use sentinel_std::RuleSet;

use crate::{
    instance::{Instance, Modelled, adapter, set_time, with_rules},
    search::explore,
};

on_both_storages![
    a_name_that_comes_twice_gets_one_slot,
    no_call_counts_under_the_name_that_took_its_slot,
    a_rule_stays_with_its_name_while_slots_are_reclaimed,
];

fn a_name_that_comes_twice_gets_one_slot<S: Modelled>() {
    let sentinel = with_rules::<S>(&[]);
    sentinel.race(["db"; 2], |sentinel, name| sentinel.resource(name).unwrap().check().unwrap());
    assert_eq!((sentinel.resources().count(), sentinel.stats("db").unwrap().passed), (1, 2));
}

/// The one slot for traffic belongs to `old`, which has gone idle.
fn with_an_idle_name<S: Modelled>() -> Instance<S> {
    let sentinel = with_rules::<S>(&[]);
    assert!(sentinel.passes("old"));
    set_time(5000);
    sentinel
}

fn no_call_counts_under_the_name_that_took_its_slot<S: Modelled>() {
    let sentinel = with_an_idle_name::<S>();
    sentinel.race([("old", 1), ("new", 10)], |sentinel, (name, weight)| {
        sentinel.named(name).weight(weight).check().unwrap();
    });
    let [old, new] = ["old", "new"].map(|name| sentinel.stats(name).map(|stats| stats.passed));
    let passes = (old, new, sentinel.overflow().stats().passed);
    assert!(matches!(passes, (Some(1), None, 10) | (None, Some(10), 1)), "{passes:?}");
}

fn a_rule_stays_with_its_name_while_slots_are_reclaimed<S: Modelled>() {
    let sentinel = with_an_idle_name::<S>();
    let newcomer = sentinel.spawn(|sentinel| sentinel.passes("new"));
    sentinel.load(&rules![Rule::rate("old", 0)]).unwrap();
    assert!(newcomer.join().unwrap());
    assert_eq!(["old", "new"].map(|name| sentinel.passes(name)), [false, true]);
}

static REFUSE_DB: LazyLock<RuleSet> = LazyLock::new(|| {
    RuleSet::from_json(r#"{"flow": [{"resource": "d.*", "regex": true, "count": 0}]}"#).unwrap()
});

#[test]
fn no_call_reaches_a_new_name_before_its_pattern_rules() {
    explore(|| {
        let adapter = adapter().build();
        adapter.load_set(Owner::Source(0), &REFUSE_DB).unwrap();
        let passed =
            Instance::from(adapter).race(["db"; 2], |sentinel, name| sentinel.passes(name));
        assert_eq!(passed, [false; 2]);
    });
}

#[test]
fn a_name_that_comes_during_a_load_gets_its_pattern_rules() {
    explore(|| {
        let adapter = adapter().build();
        let sentinel = Instance::from(adapter.clone());
        let caller = sentinel.spawn(|sentinel| sentinel.passes("db"));
        adapter.load_set(Owner::Source(0), &REFUSE_DB).unwrap();
        caller.join().unwrap();
        assert!(!sentinel.passes("db"));
    });
}

/// A name that finds no room calls while the first patterns are loaded in place of `old`.
fn passes_with_no_room(name: &'static str, old: &[Rule<'_>]) -> bool {
    let adapter = adapter().build();
    adapter.load_as(Owner::Source(0), old.iter().copied()).unwrap();
    let sentinel = Instance::from(adapter.clone());
    assert!(sentinel.passes("busy"));
    let caller = sentinel.spawn(move |sentinel| sentinel.named(name).inbound().check().is_ok());
    adapter.load_set(Owner::Source(0), &REFUSE_DB).unwrap();
    caller.join().unwrap()
}

#[test]
fn a_name_with_no_room_meets_no_new_pattern_that_it_does_not_match() {
    explore(|| assert!(passes_with_no_room("cache", &[])));
}

#[test]
fn a_name_with_no_room_meets_the_old_rules_or_the_new_patterns() {
    // A name that is too long looks for no slot, which would wait for the load.
    const OLD: &[Rule] = &rules![Rule::system().max_rate(0)];
    explore(|| assert!(!passes_with_no_room("db, at far too great a length", OLD)));
}
