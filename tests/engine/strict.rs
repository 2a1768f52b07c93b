//! Strict periods: no span of the period's length ever holds more than the count.

use std::time::Duration;

use sentinel_std::{Cause, Rule, ms, rules, secs};

use crate::{
    random::Random,
    support::{NANO, Timeline, cause, passes, wait, with_rules},
};

const PERIODS: [Duration; 6] = [ms(1), ms(7), secs(1), ms(2501), secs(3600), secs(31 * 86_400)];

/// Random traffic on a strict rule, behind a queue if `is_paced`. After every call, what is left must lie
/// between what a release after one period and after one and an eighth would leave.
fn check_random_traffic(period: Duration, is_paced: bool, seed: u64) {
    const COUNT: u64 = 20;
    let strict = Rule::rate("radio", COUNT).per(period);
    let queue = Rule::rate("radio", 2 * COUNT).per(period).paced(period);
    let sentinel = with_rules(&rules![strict, queue][..1 + usize::from(is_paced)]);
    let (radio, mut random) = (sentinel.named("radio"), Random(seed));
    let mut starts: Vec<(Duration, u64)> = Vec::new();

    for _ in 0..600 {
        let longest = random.pick(&[1, 1, 1, 1, 50, 50, 200, 1300]);
        sentinel.clock().advance(period * random.below(longest) as u32 / 1000);
        let now = sentinel.clock().elapsed();
        let held_for = |time: Duration| -> u64 {
            starts.iter().filter(|(start, _)| *start + time > now).map(|(_, weight)| weight).sum()
        };
        let spent = COUNT - radio.remaining().unwrap();
        let allowed = held_for(period)..=held_for(period + period / 8);
        assert!(allowed.contains(&spent), "{period:?}, seed {seed}: {spent} not in {allowed:?}");

        let weight = 1 + random.below(4);
        match radio.weight(weight as u32).reserve() {
            Ok(reservation) => {
                assert!(spent + weight <= COUNT);
                starts.push((now + reservation.wait(), weight));
            }
            Err(refusal) => assert!(spent + weight > COUNT || refusal.cause() == Cause::Queue),
        }
    }
    assert!((100..550).contains(&starts.len()), "{} passed", starts.len());
    for (from, _) in &starts {
        let span = starts.iter().filter(|(start, _)| (*from..*from + period).contains(start));
        assert!(span.map(|(_, weight)| weight).sum::<u64>() <= COUNT);
    }
}

#[test]
fn no_span_holds_more_than_the_count_and_passes_are_released_on_time() {
    for (period, seed) in PERIODS.into_iter().zip(0..) {
        check_random_traffic(period, false, seed);
    }
}

#[test]
fn no_span_holds_more_than_the_count_when_calls_wait() {
    for (period, seed) in PERIODS.into_iter().zip(100..) {
        check_random_traffic(period, true, seed);
    }
}

#[test]
fn a_pass_stops_counting_between_one_period_and_one_and_an_eighth() {
    for period in PERIODS {
        for phase in 0..=32 {
            let sentinel = with_rules(&rules![Rule::rate("radio", 1).per(period)]);
            let (radio, start) = (sentinel.named("radio"), period * phase / 32);
            sentinel.clock().set(start);
            radio.check().unwrap();
            sentinel.clock().set(start + period - NANO);
            assert_eq!(cause(radio), Cause::Rate);
            sentinel.clock().set(start + period + period / 8);
            radio.check().unwrap();
        }
    }
}

#[test]
fn a_call_that_waits_many_periods_counts_until_a_period_after_its_wait() {
    let sentinel = with_rules(&rules![
        Rule::rate("radio", 3).per(secs(1)),
        Rule::key_rate("radio", 1).per(secs(10)).paced(secs(10)),
    ]);
    let radio = sentinel.named("radio");
    assert_eq!([wait(radio.key(1)), wait(radio.key(1))], [secs(0), secs(10)]);
    let left = [0, 1125, 5000, 10_999, 11_125].map(|time| {
        sentinel.at(time);
        radio.remaining().unwrap()
    });
    assert_eq!(left, [1, 2, 2, 2, 3]);
}

#[test]
fn what_is_left_is_the_least_under_the_rules_that_apply() {
    let sentinel = with_rules(&rules![
        Rule::rate("api", 100).per(secs(3600)),
        Rule::rate("api", 10).per(secs(60)).for_origin("ann"),
        Rule::rate("api", 20).per(secs(60)).in_context("batch"),
        Rule::rate("plain", 5),
    ]);
    let api = sentinel.named("api");
    let calls = [api, api.origin("ann"), api.entrance("batch")];
    for (call, weight) in calls.into_iter().zip([1, 2, 4]) {
        call.weight(weight).check().unwrap();
    }
    assert_eq!(calls.map(|call| call.remaining()), [Some(93), Some(8), Some(16)]);
    assert_eq!(sentinel.named("plain").remaining(), None);
    assert_eq!(passes(api.entrance("batch"), 30), 16);
}
