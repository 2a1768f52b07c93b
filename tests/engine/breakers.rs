//! Circuit breakers.

use sentinel_std::{
    BreakerState::{self, Closed, HalfOpen, Open},
    Cause, Hooks,
    Outcome::{self, Failure, Ignored, Success},
    Rule, ms, percent,
    rule::BreakerRule,
    rules, secs,
};

use crate::support::{
    Changes, Mocked, NANO, Timeline, cause, observed, program_rule, refusal, with_rules,
};

const FRAGILE: BreakerRule = Rule::error_count("db", 0).min_calls(1).open_for(secs(10));
const IMPATIENT: BreakerRule = Rule::slow_ratio("db", ms(100), percent(0)).min_calls(1);

fn state<H: Hooks>(sentinel: &Mocked<H>) -> BreakerState {
    sentinel.resource("db").unwrap().breaker_state().unwrap()
}

/// The state after each of some calls that take no time.
fn states<const N: usize>(rule: BreakerRule<'_>, outcomes: [Outcome; N]) -> [BreakerState; N] {
    let sentinel = with_rules(&rules![rule]);
    outcomes.map(|outcome| {
        sentinel.serve(sentinel.named("db").weight(3), 0, outcome);
        state(&sentinel)
    })
}

/// A breaker that opened at 0 and whose time is up, at 10 s.
fn ready_for_a_probe(changes: &Changes) -> Mocked<((), &Changes)> {
    let sentinel = observed(changes, &rules![FRAGILE]);
    sentinel.serve(sentinel.named("db"), 0, Failure);
    assert_eq!(changes.take(), [(Closed, Open)]);
    sentinel.at(10_000);
    sentinel
}

#[test]
fn a_threshold_must_be_exceeded_by_calls_that_count_one_each() {
    let by_ratio = Rule::error_ratio("db", percent(50)).min_calls(2);
    assert_eq!(states(by_ratio, [Success, Failure, Failure]), [Closed, Closed, Open]);
    let by_count = Rule::error_count("db", 2).min_calls(1);
    assert_eq!(states(by_count, [Failure; 3]), [Closed, Closed, Open]);
}

#[test]
fn a_success_that_reaches_the_least_number_of_calls_can_open_it() {
    let rule = Rule::error_ratio("db", percent(50)).min_calls(3);
    assert_eq!(states(rule, [Failure, Failure, Ignored, Success]), [Closed, Closed, Closed, Open]);
}

#[test]
fn a_ratio_of_one_opens_when_every_call_fails() {
    let rule = Rule::error_ratio("db", percent(100)).min_calls(2);
    assert_eq!(states(rule, [Failure; 2]), [Closed, Open]);
    assert_eq!(states(rule, [Success, Failure, Failure]), [Closed; 3]);
}

#[test]
fn windows_are_fixed_and_aligned_to_the_clocks_zero() {
    let sentinel = with_rules(&[]);
    sentinel.at(2000);
    sentinel.load(&rules![Rule::error_count("db", 1).min_calls(1).window(secs(3))]).unwrap();
    let states = [2999, 3000, 5999].map(|time| {
        sentinel.at(time);
        sentinel.serve(sentinel.named("db"), 0, Failure);
        state(&sentinel)
    });
    assert_eq!(states, [Closed, Closed, Open]);
}

#[test]
fn a_call_is_slow_when_its_whole_milliseconds_exceed_the_limit() {
    for (took, outcome, expected) in [(ms(101) - NANO, Failure, Closed), (ms(101), Success, Open)] {
        let sentinel = with_rules(&rules![IMPATIENT]);
        let entry = sentinel.named("db").try_enter().unwrap();
        sentinel.clock().advance(took);
        entry.end(outcome);
        assert_eq!(state(&sentinel), expected);
    }
}

#[test]
fn a_call_cancelled_after_the_slow_limit_is_slow() {
    for (rule, took, expected) in
        [(IMPATIENT, 100, Closed), (IMPATIENT, 101, Open), (FRAGILE, 101, Closed)]
    {
        let sentinel = with_rules(&rules![rule]);
        let entry = sentinel.named("db").try_enter().unwrap();
        sentinel.at(took);
        drop(entry);
        assert_eq!((state(&sentinel), sentinel.stats("db").unwrap().completed), (expected, 0));
    }
}

#[test]
fn a_slow_call_that_was_the_callers_own_fault_does_not_count() {
    let sentinel = with_rules(&rules![IMPATIENT]);
    sentinel.serve(sentinel.named("db"), 500, Ignored);
    assert_eq!(state(&sentinel), Closed);
}

#[test]
fn an_open_breaker_blocks_for_its_time_and_says_how_long() {
    let sentinel = with_rules(&rules![FRAGILE]);
    let db = sentinel.named("db");
    sentinel.serve(db, 250, Failure);
    sentinel.at(10_249);
    assert_eq!((cause(db), refusal(db).retry_after()), (Cause::BreakerOpen, Some(ms(1))));
    sentinel.at(10_250);
    let _probe = db.try_enter().unwrap();
    assert_eq!((state(&sentinel), cause(db)), (HalfOpen, Cause::BreakerOpen));
}

#[test]
fn a_bad_probe_opens_it_again_and_a_good_one_closes_it() {
    let changes = Changes::default();
    let sentinel = ready_for_a_probe(&changes);
    let db = sentinel.named("db");
    sentinel.serve(db, 300, Failure);
    assert_eq!(changes.take(), [(Open, HalfOpen), (HalfOpen, Open)]);
    assert_eq!(refusal(db).retry_after(), Some(secs(10)));

    sentinel.at(20_300);
    sentinel.serve(db, 300, Success);
    assert_eq!(changes.take(), [(Open, HalfOpen), (HalfOpen, Closed)]);
    db.check().unwrap();
}

#[test]
fn a_good_probe_empties_the_current_window() {
    let rule = Rule::error_count("db", 1).min_calls(1).window(secs(60)).open_for(secs(1));
    let sentinel = with_rules(&rules![rule]);
    let states = [Failure, Failure, Success, Failure, Failure].map(|outcome| {
        sentinel.clock().advance(secs(1));
        sentinel.serve(sentinel.named("db"), 0, outcome);
        state(&sentinel)
    });
    assert_eq!(states, [Closed, Open, Closed, Closed, Open]);
}

#[test]
fn only_the_probe_decides() {
    let sentinel = with_rules(&rules![FRAGILE]);
    let db = sentinel.named("db");
    let stragglers = [Success, Failure].map(|outcome| (db.try_enter().unwrap(), outcome));
    sentinel.serve(db, 0, Failure);
    sentinel.at(10_000);
    let probe = db.try_enter().unwrap();
    for (straggler, outcome) in stragglers {
        straggler.end(outcome);
        assert_eq!(state(&sentinel), HalfOpen);
    }
    probe.end(Success);
    assert_eq!(state(&sentinel), Closed);
}

#[test]
fn an_ignored_or_dropped_probe_hands_its_place_to_the_next_call() {
    let changes = Changes::default();
    let sentinel = ready_for_a_probe(&changes);
    let db = sentinel.named("db");
    sentinel.serve(db, 5, Ignored);
    drop(db.try_enter().unwrap());
    let probe = db.try_enter().unwrap();
    assert_eq!(cause(db), Cause::BreakerOpen);
    probe.end(Success);
    assert_eq!(changes.take(), [(Open, HalfOpen), (HalfOpen, Closed)]);
}

#[test]
fn a_cancelled_wait_gives_back_the_probe() {
    let queue = Rule::rate("db", 1).per(secs(12)).paced(secs(60));
    let sentinel = with_rules(&rules![FRAGILE, queue]);
    let db = sentinel.named("db");
    sentinel.serve(db, 0, Failure);
    sentinel.at(10_000);
    let probe = db.reserve().unwrap();
    assert_eq!((probe.wait(), cause(db)), (secs(2), Cause::BreakerOpen));
    drop(probe);
    db.enter().unwrap().end(Success);
    assert_eq!((state(&sentinel), sentinel.clock().elapsed()), (Closed, secs(24)));
}

#[test]
fn a_probe_that_has_run_for_the_open_time_is_replaced_and_no_longer_decides() {
    for (late, timely, expected) in [(Success, Failure, Open), (Failure, Success, Closed)] {
        let changes = Changes::default();
        let sentinel = ready_for_a_probe(&changes);
        let db = sentinel.named("db");
        let lost = db.try_enter().unwrap();
        sentinel.at(19_999);
        assert_eq!(refusal(db).retry_after(), Some(ms(1)));
        sentinel.at(20_000);
        let probe = db.try_enter().unwrap();

        lost.end(late);
        assert_eq!(cause(db), Cause::BreakerOpen);
        probe.end(timely);
        assert_eq!(changes.take(), [(Open, HalfOpen), (HalfOpen, expected)]);
    }
}

#[test]
fn a_one_shot_check_is_never_the_probe() {
    let changes = Changes::default();
    let sentinel = ready_for_a_probe(&changes);
    let refusal = sentinel.named("db").check().unwrap_err();
    assert_eq!((refusal.cause(), refusal.retry_after()), (Cause::BreakerOpen, None));
    assert_eq!((state(&sentinel), changes.take()), (Open, vec![]));
}

#[test]
fn a_call_that_another_breaker_blocks_uses_up_no_probe() {
    let changes = Changes::default();
    let sentinel = observed(&changes, &rules![FRAGILE, FRAGILE.open_for(secs(15))]);
    let db = sentinel.named("db");
    sentinel.serve(db, 0, Failure);
    sentinel.at(10_000);
    assert_eq!(refusal(db).rule(), Some(program_rule(1)));
    assert_eq!(changes.take(), [(Closed, Open); 2]);

    sentinel.at(15_000);
    sentinel.serve(db, 0, Success);
    assert_eq!(changes.take(), [[(Open, HalfOpen); 2], [(HalfOpen, Closed); 2]].concat());
}

#[test]
fn each_rule_has_its_own_breaker() {
    let sentinel = with_rules(&rules![FRAGILE, IMPATIENT]);
    sentinel.serve(sentinel.named("db"), 200, Success);
    let states: Vec<_> = sentinel.rules().map(|rule| rule.breaker_state().unwrap()).collect();
    assert_eq!((states, state(&sentinel)), (vec![Closed, Open], Open));
}
