//! Windows, periods and waits on clocks of any tick rate.

use std::time::Duration;

use sentinel_nostd::{
    BlockingClock, BreakerState, Clock, Medium, Outcome, Rule, Small, ms, percent, rules, secs,
};

use crate::{at_each_tick_rate, passes, ticking};

const TEN_YEARS: u64 = 3653 * 86_400;

#[test]
fn buckets_stay_aligned_to_the_clocks_zero_for_ten_years() {
    fn check<const HZ: u32>() {
        let sentinel = ticking::<HZ, Small>(&rules![Rule::rate("rx", 3)]);
        let (rx, hz) = (sentinel.named("rx"), u64::from(HZ));
        let at = |tick| {
            sentinel.clock().block_until(tick);
            passes(rx, 5)
        };
        for second in (0..50).chain([1 << 17, 1 << 25, TEN_YEARS]) {
            assert_eq!([at(second * hz), at((second + 1) * hz - 1)], [3, 0], "{HZ} Hz, {second} s");
        }
    }
    at_each_tick_rate!(check);
    // The second half of each second then has no ticks.
    check::<1>();
}

#[test]
fn a_strict_period_is_never_short_and_at_most_an_eighth_long() {
    fn check<const HZ: u32>() {
        for period in [ms(95), ms(333), secs(1), ms(12_345), secs(3600), secs(31 * 86_400)] {
            let sentinel = ticking::<HZ, Small>(&rules![Rule::rate("tx", 1).per(period)]);
            let (tx, clock) = (sentinel.named("tx"), sentinel.clock());
            let in_ticks = |time: Duration| (time * HZ).as_nanos().div_ceil(1_000_000_000) as u64;
            for round in 0..40 {
                clock.advance(period * 2 + period * round / 37);
                let sent = clock.now();
                tx.check().unwrap();
                clock.block_until(sent + in_ticks(period) - 1);
                assert!(tx.check().is_err(), "{period:?} is short at {HZ} Hz");
                clock.block_until(sent + in_ticks(period + period / 8) + 1);
                assert_eq!(tx.remaining(), Some(1), "{period:?} is long at {HZ} Hz");
            }
        }
    }
    at_each_tick_rate!(check);
}

#[test]
fn a_strict_period_holds_in_real_time_wherever_in_a_tick_a_call_falls() {
    fn check<const HZ: u32>() {
        for period in [ms(1), ms(15), ms(80), ms(333)] {
            let sentinel = ticking::<HZ, Small>(&rules![Rule::rate("tx", 1).per(period)]);
            let (tx, clock) = (sentinel.named("tx"), sentinel.clock());
            for round in 0..200 {
                clock.advance(secs(1) + Duration::from_micros(round * 397));
                tx.check().unwrap();
                clock.advance(period - Duration::from_nanos(1));
                assert!(tx.check().is_err(), "{period:?} is short at {HZ} Hz");
            }
        }
    }
    at_each_tick_rate!(check);
}

#[test]
fn response_times_and_a_breakers_times_are_right_to_a_tick() {
    fn check<const HZ: u32>() {
        let rule = Rule::slow_ratio("modem", secs(2), percent(0)).min_calls(1).open_for(secs(30));
        let sentinel = ticking::<HZ, Small>(&rules![rule]);
        let (modem, clock) = (sentinel.resource("modem").unwrap(), sentinel.clock());
        let tick = secs(1) / HZ + Duration::from_nanos(1);
        for (took, state) in [(secs(2), BreakerState::Closed), (ms(2010), BreakerState::Open)] {
            let entry = modem.try_enter().unwrap();
            clock.advance(took);
            entry.end(Outcome::Success);
            assert!(modem.stats().response_time.abs_diff(took) <= tick, "{HZ} Hz");
            assert_eq!(modem.breaker_state(), Some(state), "{HZ} Hz");
        }
        let probe_at = clock.now() + 30 * u64::from(HZ);
        clock.block_until(probe_at - 1);
        assert!(modem.try_enter().is_err(), "{HZ} Hz");
        clock.block_until(probe_at);
        assert!(modem.try_enter().is_ok(), "{HZ} Hz");
    }
    at_each_tick_rate!(check);
}

#[test]
fn a_breakers_windows_do_not_drift_when_they_are_no_whole_number_of_ticks() {
    fn check<const HZ: u32>() {
        let rule = Rule::error_count("modem", 1).min_calls(1).window(ms(125));
        for second in [1, 10, 1000, 86_400, TEN_YEARS] {
            let sentinel = ticking::<HZ, Small>(&rules![rule]);
            let modem = sentinel.resource("modem").unwrap();
            let states = [ms(0), ms(40), ms(120)].map(|offset| {
                sentinel.clock().set(secs(second) - ms(20) + offset);
                modem.try_enter().ok()?.end(Outcome::Failure);
                modem.breaker_state()
            });
            let expected = [BreakerState::Closed, BreakerState::Closed, BreakerState::Open];
            assert_eq!(states, expected.map(Some), "{HZ} Hz, {second} s");
        }
    }
    at_each_tick_rate!(check);
}

#[test]
fn key_tokens_come_back_one_tick_after_the_period() {
    fn check<const HZ: u32>() {
        let sentinel = ticking::<HZ, Medium>(&rules![Rule::key_rate("rx", 3).per(secs(2))]);
        let period = 2 * u64::from(HZ);
        let admitted = [0, period, period + 1, TEN_YEARS * u64::from(HZ)].map(|tick| {
            sentinel.clock().block_until(tick);
            passes(sentinel.named("rx").key(1), 5)
        });
        assert_eq!(admitted, [3, 0, 3, 3], "{HZ} Hz");
    }
    at_each_tick_rate!(check);
}

#[test]
fn a_borrowing_call_waits_for_the_tick_that_starts_the_next_bucket() {
    fn check<const HZ: u32>() {
        let sentinel = ticking::<HZ, Small>(&rules![Rule::rate("tx", 1)]);
        let tx = sentinel.resource("tx").unwrap();
        tx.check().unwrap();
        sentinel.clock().set(ms(700));
        tx.prioritized().enter().unwrap().end(Outcome::Success);
        assert_eq!((sentinel.clock().now(), tx.stats().passed), (HZ.into(), 1));
    }
    at_each_tick_rate!(check);
}
