//! Calls that race to be a breaker's probe.

use sentinel_nostd::{BreakerState, Guard, Outcome, Rule, secs};

use crate::instance::{Instance, Modelled, end_all, set_time, with_rules};

on_both_storages![
    one_call_is_the_probe,
    an_ignored_probe_gives_its_place_to_one_call,
    a_call_from_before_the_breaker_opened_decides_nothing,
    an_edit_lets_in_no_second_probe,
];

const fn breaker(failures: u32) -> Rule<'static> {
    Rule::error_count("db", failures).min_calls(1).open_for(secs(10)).build()
}

/// Opens the breaker, and waits until it wants a probe.
fn trip<S: Modelled>(sentinel: &Instance<S>) {
    sentinel.enter("db", None).unwrap().end(Outcome::Failure);
    set_time(10_000);
}

/// Three threads each try to enter, one of them after it has ended `running`.
fn expect_one_probe<S: Modelled>(
    sentinel: &Instance<S>,
    running: Option<(Guard<Instance<S>>, Outcome)>,
) {
    let calls = sentinel.race([running, None, None], |sentinel, running| {
        running.into_iter().for_each(|(call, outcome)| call.end(outcome));
        sentinel.enter("db", None)
    });
    let state = sentinel.node("db").unwrap().breaker_state();
    assert_eq!((end_all(calls), state), (1, Some(BreakerState::HalfOpen)));
}

fn one_call_is_the_probe<S: Modelled>() {
    let sentinel = with_rules::<S>(&[breaker(0)]);
    trip(&sentinel);
    expect_one_probe(&sentinel, None);
}

fn an_ignored_probe_gives_its_place_to_one_call<S: Modelled>() {
    let sentinel = with_rules::<S>(&[breaker(0)]);
    trip(&sentinel);
    expect_one_probe(&sentinel, Some((sentinel.enter("db", None).unwrap(), Outcome::Ignored)));
}

fn a_call_from_before_the_breaker_opened_decides_nothing<S: Modelled>() {
    let sentinel = with_rules::<S>(&[breaker(0)]);
    let straggler = sentinel.enter("db", None).unwrap();
    trip(&sentinel);
    expect_one_probe(&sentinel, Some((straggler, Outcome::Success)));
}

fn an_edit_lets_in_no_second_probe<S: Modelled>() {
    let sentinel = with_rules::<S>(&[breaker(0)]);
    trip(&sentinel);
    let caller = sentinel.spawn(|sentinel| [(); 2].map(|()| sentinel.enter("db", None)));
    sentinel.load(&[breaker(5)]).unwrap();
    let last = sentinel.enter("db", None);
    assert_eq!(end_all(caller.join().unwrap().into_iter().chain([last])), 1);
}
