//! A refusal costs nothing, and its retry time is true.

use sentinel_std::{
    LoadError, Refusal, Rule, RuleKind,
    rule::{Callers, FlowLimit, FlowRule, KeyLimit, Scope, Table},
    view::OverflowCounts,
};

use crate::{
    case::{Case, Event, for_each_case},
    steps::{LAST_TICK, Request, Step},
};

#[test]
fn a_refused_call_takes_no_pass_place_or_quota() {
    for_each_case("refusals", 30, |case| {
        let mut refusals = 0;
        while let Some(step) = case.next_step() {
            let Step::Call(request) = step else {
                case.take(&step);
                continue;
            };
            let before = holdings(case, &request);
            if let Event::Refused(_) = case.take(&step) {
                assert_eq!(holdings(case, &request), before);
                refusals += 1;
            }
        }
        refusals
    });
}

/// What an admitted call could change, as far as it can be read.
fn holdings(case: &Case, request: &Request) -> (Option<[Option<u64>; 3]>, usize, usize) {
    let subject = &case.subject;
    let own = (!request.is_stranger()).then(|| {
        let (stats, _) = subject.node(request.resource);
        [Some(stats.passed), Some(stats.active), subject.remaining(request)]
    });
    let OverflowCounts { keys_replaced, keys_uncounted, .. } = subject.overflow_counts();
    (own, keys_replaced, keys_uncounted)
}

/// A twin takes the same steps but for half of the refused calls.
#[test]
fn a_refused_call_changes_no_later_answer() {
    for_each_case("refused calls left out", 10, |case| {
        // A refused call does bring warmth up to date, and is one of the share that a CPU rule sheds.
        case.allows = |rule| match rule {
            Rule::Flow(rule) => {
                !matches!(rule.limit, FlowLimit::WarmUp { .. } | FlowLimit::WarmUpPaced { .. })
            }
            Rule::System(rule) => rule.cpu.is_none(),
            _ => true,
        };
        let (mut twin, mut left_out) = (case.twin(), 0);
        while let Some(step) = case.next_step() {
            if matches!(step, Step::Call(request) if outweighs_a_keyed_queue(case, &request)) {
                continue;
            }
            let event = case.take(&step);
            if matches!(event, Event::Refused(_)) && case.dice.random.one_in(2) {
                left_out += 1;
                continue;
            }
            let twins_event = twin.take(&step);
            if has_chosen_whom_to_keep(case, event) || has_chosen_whom_to_keep(&twin, twins_event) {
                break;
            }
            assert_eq!(event, twins_event);
        }
        left_out
    });
}

/// Only such a call can tell whether a newcomer has taken the place of a key that had rested for a period.
fn outweighs_a_keyed_queue(case: &Case, request: &Request) -> bool {
    let rules =
        case.rules.values().flatten().filter(|rule| rule.resource() == Some(request.resource));
    let mut counts = rules.filter_map(|rule| match rule {
        Rule::HotParam(rule) if matches!(rule.policy.limit, KeyLimit::Paced { .. }) => {
            rule.exceptions.iter().map(|(_, count)| *count).chain([rule.policy.count]).min()
        }
        Rule::Flow(FlowRule { callers: Callers::Others(_), count, limit, .. }) => {
            (matches!(limit, FlowLimit::Paced { .. }) || count.floor() == 0).then(|| count.floor())
        }
        _ => None,
    });
    counts.any(|count| u64::from(request.weight) > count.max(1))
}

/// Whether a table was full. A refused call's name has a node too, and its search moves the next one's start.
fn has_chosen_whom_to_keep(case: &Case, event: Event) -> bool {
    let OverflowCounts { keys_replaced, resources, nodes, .. } = case.subject.overflow_counts();
    let reads_such_a_node = |rule: &Rule<'_>| matches!(rule, Rule::Flow(rule) if rule.callers != Callers::All || matches!(rule.scope, Scope::Context(_)));
    keys_replaced > 0
        || nodes > 0 && case.rules.values().flatten().any(reads_such_a_node)
        || resources > 0 && case.has_had_patterns
        || matches!(event, Event::Loaded(Err(LoadError::NoRoom { table: Table::Nodes, .. })))
}

#[test]
fn a_call_retried_at_its_retry_time_is_not_refused_by_that_rule() {
    for_each_case("retries", 5, |case| {
        let mut retries = 0;
        while let Some(step) = case.next_step() {
            let Event::Refused(refusal) = case.take(&step) else { continue };
            let Some(tick) = retry_tick(case, &refusal).filter(|_| case.dice.random.one_in(3))
            else {
                continue;
            };
            // Any later time must do too.
            let is_late = case.dice.random.one_in(4);
            let tick = if is_late { case.dice.later(tick, case.subject.hz()) } else { tick };
            case.take(&Step::Clock(tick));
            if let Event::Refused(again) = case.take(&step) {
                // Each setting of a system rule is a limit of its own.
                let is_other_limit =
                    refusal.kind() == Some(RuleKind::System) && again.cause() != refusal.cause();
                assert!(again.rule() != refusal.rule() || is_other_limit);
            }
            retries += 1;
        }
        retries
    });
}

/// The last tick that is not after the retry time, if the clock can get there.
fn retry_tick(case: &Case, refusal: &Refusal) -> Option<u64> {
    let nanos = Some(refusal.retry_after()?.as_nanos()).filter(|nanos| *nanos < u64::MAX.into())?;
    let ticks = (nanos * u128::from(case.subject.hz()) / 1_000_000_000) as u64;
    case.now.checked_add(ticks).filter(|tick| *tick <= LAST_TICK)
}
