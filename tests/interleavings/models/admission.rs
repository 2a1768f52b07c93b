//! Calls that race for the last of an allowance.

use sentinel_nostd::{Outcome, Rule, ms, rules, secs};

use crate::instance::{Modelled, count, end_all, with_rules};

on_both_storages![
    exactly_a_rate_passes,
    exactly_the_system_rate_passes_across_resources,
    a_place_that_is_given_back_is_taken_once,
    each_turn_in_a_queue_is_given_once,
    the_loser_of_one_rule_spends_nothing_under_another,
];

fn exactly_a_rate_passes<S: Modelled>() {
    let sentinel = with_rules::<S>(&rules![Rule::rate("db", 3)]);
    // After one call, the others can take the shortcut past the chain.
    assert!(sentinel.passes("db"));
    let passed = sentinel.race(["db"; 3], |sentinel, name| sentinel.passes(name));
    let stats = sentinel.stats("db").unwrap();
    assert_eq!((count(passed), stats.passed, stats.refused), (2, 3, 1));
}

fn exactly_the_system_rate_passes_across_resources<S: Modelled>() {
    let limits = rules![Rule::system().max_rate(2), Rule::rate("a", 9), Rule::rate("b", 9)];
    let sentinel = with_rules::<S>(&limits);
    let passed = sentinel
        .race(["a", "b", "a"], |sentinel, name| sentinel.named(name).inbound().check().is_ok());
    let stats = sentinel.inbound().stats();
    assert_eq!((count(passed), stats.passed, stats.refused), (2, 2, 1));
}

fn a_place_that_is_given_back_is_taken_once<S: Modelled>() {
    let sentinel = with_rules::<S>(&rules![Rule::concurrency("db", 2)]);
    let calls = sentinel.race([sentinel.enter("db", None), None, None], |sentinel, running| {
        running.into_iter().for_each(|call| call.end(Outcome::Success));
        sentinel.enter("db", None)
    });
    let active = || sentinel.stats("db").unwrap().active;
    assert_eq!((active(), end_all(calls), active()), (2, 2, 0));
}

fn each_turn_in_a_queue_is_given_once<S: Modelled>() {
    // With a rule after it, the queue is asked first and spends later.
    let limits = rules![Rule::rate("db", 10).paced(ms(100)), Rule::concurrency("db", 9)];
    let mut waits = with_rules::<S>(&limits).race(["db"; 3], |sentinel, name| {
        sentinel.named(name).reserve().ok().map(|reserved| reserved.wait())
    });
    waits.sort();
    assert_eq!(waits, [None, Some(ms(0)), Some(ms(100))]);
}

fn the_loser_of_one_rule_spends_nothing_under_another<S: Modelled>() {
    let limits = rules![Rule::key_rate("db", 1), Rule::rate("db", 1).per(secs(60))];
    let sentinel = with_rules::<S>(&limits);
    let passed =
        sentinel.race([1, 2], |sentinel, key: u64| sentinel.named("db").key(key).check().is_ok());
    sentinel.load(&limits[..1]).unwrap();
    let has_token = [1, 2].map(|key: u64| sentinel.named("db").key(key).check().is_ok());
    assert_eq!((count(passed), has_token), (1, passed.map(|passed| !passed)));
}
