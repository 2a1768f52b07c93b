//! Pacing keeps fractions of a tick: its rate holds to one part in a million, whatever the clock.

use sentinel_nostd::{Clock, Decimal, Medium, Rule, ms, rules, secs};

use crate::{at_each_tick_rate, passes, ticking};

const FOREVER: std::time::Duration = secs(49 * 86_400);

/// Queues calls on a rule of `rate` a second. Each turn must be the exact one, to within one part in a
/// million and the tick that it falls in.
fn check_turns<const HZ: u32>(rule: Rule<'_>, rate: f64) {
    let sentinel = ticking::<HZ, Medium>(&[rule]);
    let call = sentinel.named("tx").key(1);
    call.check().unwrap();
    // Light calls show rounding that adds up; heavy ones reach times at which a tick is under a millionth.
    let heavy = (rate * 4000.0).ceil() as u32;
    let mut queued = 0.0;
    for weight in [1; 2000].into_iter().chain([heavy; 50]) {
        queued += f64::from(weight);
        let turn = call.weight(weight).reserve().unwrap().turn().unwrap_or(0) as f64;
        let exact = queued / rate * f64::from(HZ);
        assert!(
            (turn - exact).abs() <= 1.0 + exact / 1e6,
            "{rule} at {HZ} Hz: {turn}, not {exact}"
        );
    }
}

#[test]
fn a_flow_rule_holds_any_rate_from_a_hundredth_to_a_million_a_second() {
    fn check<const HZ: u32>() {
        for thousandths in
            [10, 13, 999, 3000, 7001, 977_500, 32_769_000, 999_983_000, 1_000_000_000]
        {
            let rule = Rule::decimal_rate("tx", Decimal::thousandths(thousandths)).paced(FOREVER);
            check_turns::<HZ>(rule.build(), f64::from(thousandths) / 1000.0);
        }
    }
    at_each_tick_rate!(check);
}

#[test]
fn a_period_that_is_no_whole_number_of_ticks_holds_its_rate() {
    fn check<const HZ: u32>() {
        for (count, millis) in [(1, 1), (1000, 1), (7, 333), (36, 3_600_000), (999_983, 1001)] {
            let rate = count as f64 * 1000.0 / millis as f64;
            check_turns::<HZ>(Rule::rate("tx", count).per(ms(millis)).paced(FOREVER).build(), rate);
            check_turns::<HZ>(
                Rule::key_rate("tx", count).per(ms(millis)).paced(FOREVER).build(),
                rate,
            );
        }
    }
    at_each_tick_rate!(check);
}

#[test]
fn a_cold_warm_up_is_paced_at_exactly_a_third() {
    fn check<const HZ: u32>() {
        for count in [10, 1000, 1_000_000] {
            let rule = Rule::rate("tx", count).warm_up(secs(10)).paced(FOREVER);
            check_turns::<HZ>(rule.build(), count as f64 / 3.0);
        }
    }
    at_each_tick_rate!(check);
}

#[test]
fn a_sender_that_waits_its_turn_does_not_drift() {
    fn check<const HZ: u32>() {
        let sentinel = ticking::<HZ, Medium>(&rules![Rule::rate("tx", 7).paced(secs(1))]);
        (0..=7000).for_each(|_| drop(sentinel.named("tx").enter().unwrap()));
        let exact = 1000 * u64::from(HZ);
        assert!(sentinel.clock().now().abs_diff(exact) <= 1 + exact / 1_000_000, "{HZ} Hz");
    }
    at_each_tick_rate!(check);
}

#[test]
fn a_rate_above_the_tick_rate_admits_several_calls_in_each_tick() {
    let sentinel = ticking::<100, Medium>(&rules![Rule::rate("rx", 250).paced(ms(0))]);
    let admitted = [(); 4].map(|()| {
        let passed = passes(sentinel.named("rx"), 10);
        sentinel.clock().advance(ms(10));
        passed
    });
    assert_eq!(admitted, [3, 2, 3, 2]);
}

#[test]
fn the_largest_warm_up_starts_at_a_third_of_its_rate() {
    fn check<const HZ: u32>() {
        let rule = Rule::rate("tx", u32::MAX.into()).warm_up(FOREVER).paced(FOREVER);
        let sentinel = ticking::<HZ, Medium>(&rules![rule]);
        let call = sentinel.named("tx").weight(u32::MAX);
        call.check().unwrap();
        let turn = call.reserve().unwrap().turn().unwrap_or(0) as f64;
        let exact = 3.0 * f64::from(HZ);
        assert!((turn - exact).abs() <= 1.0 + exact / 1e6, "{HZ} Hz: {turn}, not {exact}");
    }
    at_each_tick_rate!(check);
}
