//! Flow rules: which apply, borrowing, and pacing.

use sentinel_std::{Cause, Decimal, Rule, ms, rules, secs};

use crate::support::{NANO, Timeline, cause, passes, program_rule, refusal, wait, with_rules};

#[test]
fn a_rule_for_an_origin_goes_before_a_default_one() {
    let sentinel = with_rules(&rules![
        Rule::rate("db", 0),
        Rule::rate("db", 0).for_other_origins(),
        Rule::rate("db", 0).for_origin("ann"),
    ]);
    let db = sentinel.named("db");
    let refused_by = [db, db.origin("bob"), db.origin("ann")].map(|call| refusal(call).rule());
    assert_eq!(refused_by, [0, 1, 2].map(|position| Some(program_rule(position))));
}

#[test]
fn a_related_resource_that_was_never_used_reads_as_zeros() {
    let sentinel = with_rules(&rules![Rule::rate("read", 2).related_to("write")]);
    assert_eq!(passes(sentinel.named("read"), 10), 10);
    sentinel.named("write").weight(2).check().unwrap();
    assert_eq!(passes(sentinel.named("read"), 10), 0);
    sentinel.at(1000);
    assert_eq!(passes(sentinel.named("read"), 10), 10);
}

#[test]
fn concurrency_adds_the_new_calls_weight_to_the_number_running() {
    let sentinel = with_rules(&rules![Rule::concurrency("db", 4)]);
    let db = sentinel.named("db");
    let _running = db.weight(4).try_enter().unwrap();
    assert_eq!(cause(db.weight(4)), Cause::Concurrency);
    db.weight(3).check().unwrap();
}

#[test]
fn two_buckets_admit_twice_the_count_in_just_over_half_a_second() {
    let sentinel = with_rules(&rules![Rule::rate("db", 10)]);
    let admitted = [499, 999, 1000].map(|time| {
        sentinel.at(time);
        passes(sentinel.named("db"), 20)
    });
    assert_eq!(admitted, [10, 0, 10]);
}

#[test]
fn a_borrowing_call_counts_in_the_next_bucket_on_all_its_nodes() {
    let sentinel = with_rules(&rules![Rule::rate("db", 3)]);
    sentinel.named("db").weight(3).check().unwrap();
    let urgent = sentinel.named("db").entrance("web").origin("ann").inbound().prioritized();
    sentinel.at(500);
    assert_eq!(cause(urgent), Cause::Rate);
    sentinel.at(700);
    assert_eq!(wait(urgent.weight(2)), ms(300));
    assert_eq!(cause(urgent.weight(2)), Cause::Rate);

    let db = sentinel.node("db").unwrap();
    let nodes = || {
        let [web, ann] = [db.in_context("web"), db.for_origin("ann")].map(Option::unwrap);
        [db.stats(), web, ann, sentinel.inbound().stats()].map(|stats| stats.passed)
    };
    assert_eq!(nodes(), [3, 0, 0, 0]);
    sentinel.at(1999);
    assert_eq!(nodes(), [2; 4]);
}

#[test]
fn a_call_that_cannot_wait_does_not_borrow() {
    let sentinel = with_rules(&rules![Rule::rate("db", 1)]);
    let urgent = sentinel.named("db").prioritized();
    urgent.check().unwrap();
    sentinel.at(700);
    assert!(urgent.check().is_err() && urgent.try_enter().is_err());
    assert_eq!(wait(urgent), ms(300));
}

#[test]
fn only_plain_reject_rules_lend() {
    for rule in rules![
        Rule::rate("db", 1).per(secs(1)),
        Rule::rate("db", 3).warm_up(secs(10)),
        Rule::decimal_rate("db", Decimal::thousandths(999)),
        Rule::system().max_rate(1),
    ] {
        let sentinel = with_rules(&[rule]);
        let urgent = sentinel.named("db").inbound().prioritized();
        urgent.check().unwrap();
        sentinel.at(700);
        assert!(urgent.reserve().is_err(), "{rule}");
    }
}

#[test]
fn a_paced_call_is_due_its_own_weight_after_the_last() {
    let sentinel = with_rules(&rules![Rule::rate("radio", 10).paced(ms(600))]);
    let radio = sentinel.named("radio");
    assert_eq!([50, 1, 3, 2].map(|weight| wait(radio.weight(weight))), [0, 100, 400, 600].map(ms));
    sentinel.clock().set(ms(100) - NANO);
    assert_eq!(cause(radio), Cause::Queue);
    sentinel.at(100);
    assert_eq!(wait(radio), ms(600));
}

#[test]
fn an_idle_queue_saves_up_nothing() {
    let sentinel = with_rules(&rules![Rule::rate("radio", 6).per(secs(60)).paced(secs(60))]);
    for start in [0, 3_600_123] {
        sentinel.at(start);
        assert_eq!([(); 3].map(|()| wait(sentinel.named("radio"))), [0, 10, 20].map(secs));
    }
}

#[test]
fn a_count_below_one_is_pacing_with_no_queue() {
    let slow = Rule::decimal_rate("beacon", Decimal::thousandths(250));
    for rule in rules![slow, slow.warm_up(secs(10))] {
        let sentinel = with_rules(&[rule]);
        let beacon = sentinel.named("beacon");
        beacon.check().unwrap();
        sentinel.at(3999);
        assert_eq!(refusal(beacon).retry_after(), Some(ms(1)), "{rule}");
        sentinel.at(4000);
        assert_eq!(passes(beacon, 2), 1, "{rule}");
    }
}
