//! Every call is counted once and leaves nothing behind, whatever the clock does.

use sentinel_std::{Cause, RuleKind};

use crate::{
    case::{Case, Event, for_each_case},
    rules::RESOURCES,
    steps::{LAST_TICK, Request, Step},
};

/// Runs the case with a clock that steps back unannounced, and ends the calls that are left.
fn run_out(case: &mut Case) {
    case.keeps_one_time = false;
    while let Some(step) = case.next_step() {
        case.take(&step);
    }
    for number in case.running() {
        case.take(&Step::End(number, None));
    }
}

fn calls(case: &Case) -> impl Iterator<Item = (Request, Event)> {
    case.log.iter().filter_map(|(step, event)| match step {
        Step::Call(request) => Some((*request, *event)),
        _ => None,
    })
}

#[test]
fn active_returns_to_zero() {
    for_each_case("calls", 150, |case| {
        run_out(case);
        for (name, stats) in case.subject.nodes() {
            assert_eq!(stats.active, 0, "{name}");
        }
        // The places of keys and origins cannot be read, but a call alone must find its own free.
        let requests: Vec<_> = calls(case).map(|(request, _)| request).collect();
        for request in requests.iter().step_by(4) {
            match case.take(&Step::Call(*request)) {
                Event::Refused(refusal) if refusal.kind() != Some(RuleKind::System) => {
                    assert_ne!(refusal.cause(), Cause::Concurrency);
                }
                _ => {}
            }
            for number in case.running() {
                case.take(&Step::End(number, None));
            }
        }
        requests.len() as u64
    });
}

#[test]
fn totals_add_up_and_nothing_panics_or_overflows() {
    for_each_case("calls", 150, |case| {
        run_out(case);
        // What was borrowed is counted once its bucket has come.
        let end = case.now + case.subject.hz();
        if end <= LAST_TICK {
            case.take(&Step::Clock(end));
            RESOURCES.into_iter().for_each(|resource| check_totals(case, resource));
        }
        calls(case).count() as u64
    });
}

#[test]
#[should_panic = "overflow"]
fn overflow_checks_are_on() {
    let _ = std::hint::black_box(u8::MAX) + 1;
}

fn check_totals(case: &Case, resource: &str) {
    let (mut pass, mut block) = (0, 0);
    for (request, event) in calls(case).filter(|(request, _)| request.resource == resource) {
        let total = if let Event::Refused(_) = event { &mut block } else { &mut pass };
        *total += u64::from(request.weight);
    }
    let Some(totals) = case.subject.node(resource).1 else { return };
    // A bucket saturates at the target's word.
    let word = usize::MAX as u64;
    for (counted, made) in [(totals.passed, pass), (totals.refused, block)] {
        assert!((made.min(word)..=made).contains(&counted), "{resource}: {counted} of {made}");
    }
}
