//! System rules.

use sentinel_std::{Cause, Decimal, Outcome, Owner, Rule, RuleId, ms, percent, rules};

use crate::support::{Mocked, Timeline, cause, passes, program_rule, refusal, with_rules};

/// How many more inbound calls can run at once, up to 100.
fn room(sentinel: &Mocked) -> usize {
    let running: Vec<_> =
        (0..100).map_while(|_| sentinel.named("web").inbound().try_enter().ok()).collect();
    running.len()
}

fn overloaded() -> Mocked {
    let sentinel = with_rules(&rules![Rule::system().max_load(Decimal::whole(4))]);
    sentinel.set_load_average(Some(Decimal::thousandths(4001)));
    sentinel
}

/// How many of 1,000 inbound calls, spread over the next second, pass.
fn one_second_of_calls(sentinel: &Mocked) -> u32 {
    let passed = (0..1000).filter(|_| {
        sentinel.clock().advance(ms(1));
        sentinel.named("web").inbound().check().is_ok()
    });
    passed.count() as u32
}

#[test]
fn system_rules_count_and_limit_only_inbound_calls_of_all_resources() {
    let sentinel = with_rules(&rules![Rule::system().max_rate(5)]);
    assert_eq!(passes(sentinel.named("a"), 10), 10);
    assert_eq!(passes(sentinel.named("a").inbound(), 3), 3);
    assert_eq!(passes(sentinel.named("b").inbound(), 3), 2);
    assert_eq!(passes(sentinel.named("b"), 10), 10);
}

#[test]
fn the_concurrency_limit_is_the_most_that_run_whatever_they_weigh() {
    let sentinel = with_rules(&rules![Rule::system().max_concurrency(3)]);
    let _heavy = sentinel.named("db").inbound().weight(50).try_enter().unwrap();
    assert_eq!(room(&sentinel), 2);
}

#[test]
fn the_lowest_value_of_each_field_holds_across_rules_and_owners() {
    let sentinel = with_rules(&rules![Rule::system().max_rate(9).max_concurrency(1)]);
    let (owner, other) = (Owner::Source(1), Rule::system().max_rate(3).max_concurrency(5));
    sentinel.load_as(owner, rules![Rule::system(), other]).unwrap();
    let web = sentinel.named("web").inbound();
    let running = web.try_enter().unwrap();
    assert_eq!(refusal(web).rule(), Some(program_rule(0)));
    drop(running);
    assert_eq!(passes(web, 9), 2);
    assert_eq!(refusal(web).rule(), Some(RuleId { owner, position: 1 }));

    sentinel.load_as(owner, []).unwrap();
    assert_eq!(passes(web, 9), 6);
}

#[test]
fn the_mean_response_time_must_exceed_the_limit_and_passes_with_the_window() {
    let sentinel = with_rules(&rules![Rule::system().max_response_time(ms(50))]);
    let web = sentinel.named("web").inbound();
    sentinel.serve(web.weight(2), 100, Outcome::Success);
    sentinel.serve(web, 51, Outcome::Success);
    assert_eq!(cause(web), Cause::ResponseTime);
    assert_eq!(refusal(web).retry_after(), Some(ms(849)));
    sentinel.at(1000);
    web.check().unwrap();
}

#[test]
fn under_load_with_no_history_the_estimate_is_ten_calls() {
    // best = 1 and fastest = 5000, and a call is blocked once more than the estimate are active.
    assert_eq!(room(&overloaded()), 11);
}

#[test]
fn under_load_the_estimate_is_the_best_bucket_times_the_fastest_response() {
    for (weight, took, expected) in [(30, 100, 7), (1, 100, 2), (2000, 0, 5), (2, 9000, 21)] {
        let sentinel = overloaded();
        sentinel.serve(sentinel.named("web").inbound().weight(weight), took, Outcome::Success);
        assert_eq!(room(&sentinel), expected, "{weight} in {took} ms");
    }
}

#[test]
fn a_load_reading_holds_until_it_is_replaced_or_withdrawn() {
    let sentinel = overloaded();
    sentinel.at(3_600_000);
    assert_eq!(room(&sentinel), 11);
    for reading in [Some(Decimal::whole(4)), None] {
        sentinel.set_load_average(reading);
        assert_eq!(room(&sentinel), 100);
    }
}

#[test]
fn a_rule_with_nothing_set_changes_nothing() {
    let sentinel = with_rules(&rules![Rule::system()]);
    sentinel.set_load_average(Some(Decimal::whole(1000)));
    sentinel.set_cpu_use(Some(percent(100)));
    assert_eq!(room(&sentinel), 100);
}

#[test]
fn nothing_is_shed_until_a_cpu_reading_has_gone_over() {
    let sentinel = with_rules(&rules![Rule::system().max_cpu(percent(60))]);
    for reading in [None, Some(0), Some(59), Some(60)] {
        sentinel.set_cpu_use(reading.map(percent));
        assert_eq!(one_second_of_calls(&sentinel), 1000);
    }
}

#[test]
fn high_cpu_use_sheds_a_share_of_inbound_calls_until_it_is_withdrawn() {
    let sentinel = with_rules(&rules![Rule::system().max_cpu(percent(60))]);
    sentinel.set_cpu_use(Some(percent(90)));
    let [first, later] = [(); 2].map(|()| one_second_of_calls(&sentinel));
    assert!((100..950).contains(&first) && first.abs_diff(later) <= 5, "{first}, then {later}");
    let shed = (0..100).find_map(|_| sentinel.named("web").inbound().check().err()).unwrap();
    assert_eq!((shed.cause(), shed.retry_after()), (Cause::Cpu, None));
    assert_eq!(passes(sentinel.named("db"), 100), 100);

    sentinel.set_cpu_use(None);
    assert_eq!(one_second_of_calls(&sentinel), 1000);
}

#[test]
fn cpu_use_settles_at_the_threshold_and_shedding_stops_when_it_can() {
    // In thousandths of the machine: what runs anyway, and what 1,000 calls cost.
    for (background, demand) in [(0, 900), (0, 5000), (300, 1000), (500, 2000)] {
        let sentinel = with_rules(&rules![Rule::system().max_cpu(percent(60))]);
        let second = |demand: u32| {
            let passed = one_second_of_calls(&sentinel);
            let usage = (background + demand * passed / 1000).min(1000);
            sentinel.set_cpu_use(Some(sentinel_std::Ratio::from_billionths(usage * 1_000_000)));
            (passed, usage)
        };
        let usages: Vec<_> = (0..30).map(|_| second(demand).1).collect();
        assert!(usages[20..].iter().all(|usage| usage.abs_diff(600) <= 20), "{usages:?}");
        let recovering: Vec<_> = (0..25).map(|_| second(10).0).collect();
        assert_eq!(recovering.last(), Some(&1000), "{recovering:?}");
    }
}

#[test]
fn removing_the_cpu_rule_stops_the_shedding() {
    let sentinel = with_rules(&rules![Rule::system().max_cpu(percent(10))]);
    sentinel.set_cpu_use(Some(percent(100)));
    assert!(one_second_of_calls(&sentinel) < 1000);
    sentinel.load(&[]).unwrap();
    assert_eq!(one_second_of_calls(&sentinel), 1000);
}
