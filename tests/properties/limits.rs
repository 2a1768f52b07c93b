//! No call is admitted past a limit.

use sentinel_std::{
    Decimal, Rule,
    rule::{Access, Callers, FlowLimit, FlowRule, KeyLimit, KeyRule, Millis, Scope, SystemRule},
};

use crate::{
    case::for_each_case,
    history::{Group, Meeting, Pass, bucket_at, count_of, follow, weight_of},
    steps::LAST_TICK,
};

#[test]
fn limits_hold() {
    for_each_case("passes checked against a rule", 30, |case| follow(case, check));
}

fn check(meeting: &Meeting<'_>) -> bool {
    match meeting.rule {
        Rule::Flow(FlowRule { limit: FlowLimit::Strict { .. }, .. }) | Rule::Degrade(_) => {
            return false;
        }
        Rule::Flow(rule) => check_flow(&rule, meeting),
        Rule::HotParam(rule) => check_key(&rule, meeting),
        Rule::System(rule) => check_system(&rule, meeting),
        Rule::Authority(rule) => {
            let is_listed = rule.origins.split(',').any(|name| name == meeting.call.request.origin);
            assert_eq!(is_listed, rule.access == Access::Allow, "{rule:?}");
        }
    }
    true
}

fn running(passes: &[&Pass]) -> u64 {
    passes.iter().filter(|pass| pass.is_running).count() as u64
}

/// The weight that surely counts in the window which ends with the bucket `last`. It saturates at a word.
fn in_window(passes: &[&Pass], last: u64) -> u64 {
    let is_in = |pass: &&Pass| last <= pass.buckets.start() + 1 && *pass.buckets.end() <= last;
    weight_of(passes.iter().copied().filter(is_in)).min(usize::MAX as u64)
}

fn check_flow(rule: &FlowRule<'_>, meeting: &Meeting<'_>) {
    let calls_to = |name| meeting.earlier.iter().filter(move |pass| pass.request.resource == name);
    let counted = match (rule.scope, rule.callers) {
        (Scope::Related(name), _) => calls_to(name).collect(),
        (Scope::Direct, Callers::All) => calls_to(rule.resource).collect(),
        _ => meeting.peers.clone(),
    };
    let (count, weight) = (rule.count.floor(), weight_of([meeting.call]));
    match rule.limit {
        FlowLimit::Concurrency => assert!(running(&counted) + weight <= count, "{rule:?}"),
        FlowLimit::Paced { period, max_wait } => check_pace(rule.count, period, max_wait, meeting),
        FlowLimit::WarmUpPaced { max_wait, .. } => {
            check_pace(rule.count, Millis::SECOND, max_wait, meeting);
        }
        _ if count == 0 && rule.count != Decimal::ZERO => {
            check_pace(rule.count, Millis::SECOND, Millis(0), meeting);
        }
        _ => {
            for last in *meeting.call.buckets.end()..=meeting.call.buckets.start() + 1 {
                assert!(in_window(&counted, last) + weight <= count, "{rule:?}");
            }
        }
    }
}

fn check_key(rule: &KeyRule<'_>, meeting: &Meeting<'_>) {
    let count = count_of(rule, meeting.group);
    assert!(count > 0, "{rule:?}");
    match rule.policy.limit {
        KeyLimit::Concurrency => assert!(running(&meeting.peers) < count, "{rule:?}"),
        KeyLimit::Paced { period, max_wait } => {
            check_pace(Decimal::whole(count), period, max_wait, meeting);
        }
        KeyLimit::Tokens { period, burst } => {
            let period = u128::from(period.0) * u128::from(meeting.hz);
            let mut spent = 0;
            for since in meeting.peers.iter().chain([&meeting.call]).rev() {
                spent += u128::from(since.request.weight);
                // Tokens come in lumps, so the first refill of a span can bring those of a period before it.
                let time = match u128::from(meeting.call.arrival - since.arrival) {
                    0 => 0,
                    ticks => (ticks + 1) * 1000 + period,
                };
                let gained = time.saturating_mul(count.into()) / period;
                assert!(spent <= u128::from(count) + u128::from(burst) + gained, "{rule:?}");
            }
        }
    }
}

/// No call starts before its turn in a perfect queue, or joins one that is too long.
fn check_pace(count: Decimal, period: Millis, max_wait: Millis, meeting: &Meeting<'_>) {
    const FRACTION_BITS: u32 = 32;
    let Meeting { call, rule, hz, .. } = *meeting;
    if call.request.weight == 0 {
        return;
    }
    assert_ne!(count, Decimal::ZERO, "{rule:?}");
    // A key that has rested for a period may be forgotten, which lets one call over its count go early.
    let heaviest = if meeting.group == Group::All { u64::MAX } else { count.floor().max(1) };
    let billionths = u128::from(count.floor()) * 1_000_000_000 + u128::from(count.billionths());
    let gap = |pass: &Pass| {
        let weight = u128::from(weight_of([pass]).min(heaviest));
        let time = weight * u128::from(period.0) * u128::from(hz) * 1_000_000;
        let whole = (time / billionths).min(LAST_TICK.into());
        (whole << FRACTION_BITS) + ((time % billionths) << FRACTION_BITS) / billionths
    };
    let queued = meeting.peers.iter().chain([&call]).filter(|pass| pass.request.weight > 0);
    let due = queued.fold(None, |last, pass| {
        let arrival = u128::from(pass.arrival) << FRACTION_BITS;
        Some(last.map_or(arrival, |last: u128| arrival.max(last + gap(pass))))
    });
    let due = (due.unwrap() >> FRACTION_BITS) as u64;
    let longest = (u64::from(max_wait.0) * hz).div_ceil(1000);
    assert!(due <= call.start && due <= call.arrival + longest, "due at {due} under {rule:?}");
}

fn check_system(rule: &SystemRule, meeting: &Meeting<'_>) {
    let inbound: Vec<_> = meeting.earlier.iter().filter(|pass| pass.request.is_inbound).collect();
    let window = in_window(&inbound, bucket_at(meeting.call.arrival, meeting.hz));
    assert!(rule.rate.is_none_or(|rate| window + weight_of([meeting.call]) <= rate), "{rule:?}");
    assert!(rule.concurrency.is_none_or(|most| running(&inbound) < most.into()), "{rule:?}");
}
