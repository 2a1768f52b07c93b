//! Calls and readers on both sides of a bucket's end.

use sentinel_nostd::{Outcome, Rule, ms, rules, secs};
use sentinel_std::Heap;

use crate::{
    instance::{Modelled, count, set_time, with_rules},
    search::explore,
};

on_both_storages![
    a_rate_holds_while_the_bucket_turns,
    no_count_is_lost_while_a_reader_turns_the_bucket,
    a_reading_that_was_overtaken_counts_as_the_latest,
];

fn a_rate_holds_while_the_bucket_turns<S: Modelled>() {
    let sentinel = with_rules::<S>(&rules![Rule::rate("db", 2)]);
    assert!(sentinel.passes("db"));
    let passed = sentinel.race([499, 500, 501], |sentinel, millis| {
        set_time(millis);
        sentinel.passes("db")
    });
    let stats = sentinel.stats("db").unwrap();
    assert_eq!((count(passed), stats.passed, stats.refused), (1, 2, 2));
}

fn no_count_is_lost_while_a_reader_turns_the_bucket<S: Modelled>() {
    let sentinel = with_rules::<S>(&[]);
    let running = sentinel.enter("db", None).unwrap();
    let reader = sentinel.spawn(|sentinel| {
        set_time(1000);
        sentinel.stats("db");
    });
    let caller = sentinel.spawn(|sentinel| {
        set_time(500);
        sentinel.named("db").weight(10).check().unwrap();
    });
    running.end(Outcome::Failure);
    [reader, caller].into_iter().for_each(|thread| thread.join().unwrap());
    let node = sentinel.node("db").unwrap();
    let totals = node.totals().unwrap();
    assert_eq!(
        (totals.passed, totals.completed, totals.failed, node.stats().active),
        (11, 1, 1, 0)
    );
}

fn a_reading_that_was_overtaken_counts_as_the_latest<S: Modelled>() {
    let sentinel = with_rules::<S>(&rules![Rule::rate("db", 10).paced(secs(60))]);
    let turns = sentinel.race([1, 5000], |sentinel, millis| {
        set_time(millis);
        sentinel.named("db").reserve().unwrap().turn()
    });
    let queued: Vec<_> = turns.into_iter().flatten().collect();
    assert!(matches!(queued[..], [] | [5100]), "{turns:?}");
    set_time(1);
    let wait = sentinel.named("db").reserve().unwrap().wait();
    assert_eq!(wait, ms(if queued.is_empty() { 100 } else { 200 }));
}

/// Whether a call passes a rule of `limit` on a related window that holds 2, while a third call turns it.
/// On a fixed capacity both resources have one lock, so there is no such race.
fn passes_beside_a_turn(limit: u64) -> bool {
    let sentinel = with_rules::<Heap>(&rules![Rule::rate("reads", limit).related_to("writes")]);
    sentinel.named("writes").weight(2).check().unwrap();
    set_time(500);
    // The writer comes first: loom does not try a load after a later thread's store that follows its own load.
    let [_, passed] = sentinel.race(["writes", "reads"], |sentinel, name| sentinel.passes(name));
    passed
}

#[test]
fn a_relate_rule_misses_no_pass_of_a_bucket_that_is_turning() {
    explore(|| assert!(!passes_beside_a_turn(2)));
}

#[test]
fn a_relate_rule_counts_no_pass_twice_in_a_bucket_that_is_turning() {
    explore(|| assert!(passes_beside_a_turn(4)));
}
