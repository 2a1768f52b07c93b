//! Calls around a closure: what is a success, a failure, or neither.

use std::{
    error::Error,
    fmt::Debug,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
};

use sentinel_std::{CallError, Cause, Outcome, Refusal, Rule, ms, rules};

use crate::support::{Mocked, Timeline, with_rules};

#[derive(Debug)]
enum AppError {
    Busy(#[expect(dead_code, reason = "only printed")] Refusal),
    Broken,
}

fn ending(sentinel: &Mocked, name: &str) -> Outcome {
    let stats = sentinel.stats(name).unwrap();
    match (stats.passed, stats.completed, stats.failed, stats.active) {
        (1, 1, 0, 0) => Outcome::Success,
        (1, 1, 1, 0) => Outcome::Failure,
        (1, 0, 0, 0) => Outcome::Ignored,
        _ => panic!("not one ended call: {stats:?}"),
    }
}

/// How a call around `work` ends, on an instance that refuses every call to "shut".
fn outcome_of<E: Debug>(work: impl FnOnce(&Mocked) -> Result<(), E>) -> Outcome {
    let sentinel = with_rules(&rules![Rule::rate("shut", 0)]);
    let result = sentinel.call("page", || work(&sentinel));
    assert!(matches!(result, Ok(()) | Err(CallError::Failed(_))));
    ending(&sentinel, "page")
}

fn refused(sentinel: &Mocked) -> Result<(), Refusal> {
    sentinel.named("shut").check()
}

#[test]
fn ok_is_a_success_with_its_value_and_its_time() {
    let sentinel = with_rules(&[]);
    let result = sentinel.call("db", || {
        sentinel.at(12);
        Ok::<_, ()>("row")
    });
    assert_eq!((result, ending(&sentinel, "db")), (Ok("row"), Outcome::Success));
    assert_eq!(sentinel.stats("db").unwrap().response_time, ms(12));
}

#[test]
fn err_is_a_failure_and_is_handed_back() {
    let sentinel = with_rules(&[]);
    assert_eq!(sentinel.named("db").try_call(|| Err::<(), _>(42)), Err(CallError::Failed(42)));
    assert_eq!(ending(&sentinel, "db"), Outcome::Failure);
}

#[test]
fn a_panic_is_a_failure_of_every_call_that_it_unwinds() {
    let sentinel = with_rules(&[]);
    let inner = || sentinel.call::<(), ()>("db", || panic!("oops"));
    assert!(catch_unwind(AssertUnwindSafe(|| sentinel.call("page", inner))).is_err());
    assert_eq!(["page", "db"].map(|name| ending(&sentinel, name)), [Outcome::Failure; 2]);
}

#[test]
fn refused_work_does_not_run() {
    let sentinel = with_rules(&rules![Rule::allow("db", "ann")]);
    let error = sentinel.call::<(), ()>("db", || unreachable!()).unwrap_err();
    assert_eq!(error.refusal().map(Refusal::cause), Some(Cause::Origin));
}

#[test]
fn a_nested_refusal_is_no_failure_however_it_is_wrapped() {
    let nested = |sentinel: &Mocked| sentinel.call("shut", || Ok::<(), io::Error>(()));
    let outcomes = [
        outcome_of(refused),
        outcome_of(nested),
        outcome_of(|sentinel| sentinel.call("middle", || nested(sentinel))),
        outcome_of(|sentinel| refused(sentinel).map_err(AppError::Busy)),
        outcome_of(|sentinel| refused(sentinel).map_err(Box::<dyn Error>::from)),
        outcome_of(|sentinel| nested(sentinel).map_err(Box::<dyn Error>::from)),
        outcome_of(|sentinel| refused(sentinel).map_err(io::Error::other)),
        outcome_of(|sentinel| refused(sentinel).map_err(|refusal| format!("db: {refusal}"))),
    ];
    assert_eq!(outcomes, [Outcome::Ignored; 8]);
}

#[test]
fn a_nested_failure_that_is_passed_up_is_a_failure() {
    let outcome = outcome_of(|sentinel| sentinel.call("db", || Err(AppError::Broken)));
    assert_eq!(outcome, Outcome::Failure);
}

#[test]
fn after_a_handled_refusal_the_result_counts_as_it_is() {
    let falling_back = |fallback| outcome_of(|sentinel| refused(sentinel).or(fallback));
    assert_eq!(falling_back(Ok(())), Outcome::Success);
    assert_eq!(falling_back(Err(AppError::Broken)), Outcome::Failure);
}

#[test]
fn an_error_that_only_reads_like_a_refusal_is_a_failure() {
    assert_eq!(outcome_of(|_| Err("upstream said: refused by Sentinel")), Outcome::Failure);
}

#[test]
fn a_judge_decides_the_outcome_of_any_result() {
    for outcome in [Outcome::Success, Outcome::Failure, Outcome::Ignored] {
        let sentinel = with_rules(&[]);
        assert_eq!(sentinel.named("http").call_judged(|| 404, |_| outcome), Ok(404));
        assert_eq!(ending(&sentinel, "http"), outcome);
    }
}
