//! Warm-up: a store of tokens that traffic drains and idleness refills. The fuller, the lower the rate.

use crate::{
    node::Standing,
    rule::{BILLION, Decimal, Millis},
    time::{Fine, Hz},
    window::{Count, clamp_count},
};

/// A cold resource gets this many times less than its count.
const COLD_FACTOR: u64 = 3;

/// Above `warning` tokens, the rate falls over `span` more to its coldest.
pub(super) struct Curve {
    count: Decimal,
    warning: u64,
    span: u64,
}

/// `count x seconds`, rounded down. A warm-up's count fits 32 bits.
#[inline(never)]
fn times(count: &Decimal, seconds: u32) -> u64 {
    let fraction = match count.billionths() {
        0 => 0,
        billionths => u64::from(billionths) * u64::from(seconds) / u64::from(BILLION),
    };
    u64::from(count.floor() as u32) * u64::from(seconds) + fraction
}

impl Curve {
    pub fn new(count: Decimal, over: Millis) -> Self {
        let seconds = over.0 / 1000;
        let warning = times(&count, seconds) / (COLD_FACTOR - 1);
        Self { count, warning, span: times(&count, 2 * seconds) / (COLD_FACTOR + 1) }
    }

    fn full(&self) -> u64 {
        self.warning + self.span
    }

    /// The allowed rate is `count x span / slowdown`; these are the last two.
    fn share(&self, drained: u64) -> (u64, u64) {
        match self.span.saturating_sub(drained) {
            0 => (1, 1),
            above_warning => (self.span, above_warning * (COLD_FACTOR - 1) + self.span),
        }
    }

    /// The allowed rate, rounded down.
    pub fn rate(&self, warmth: &Warmth) -> u64 {
        let ((calls, scale), (span, slowdown)) =
            (self.count.as_fraction(), self.share(warmth.drained as u64));
        (Fine::ratio(calls, span, slowdown).ticks() / scale).max(1)
    }

    /// The time between calls at the allowed rate, which is at least `min(1, count)`.
    pub fn interval(&self, warmth: &Warmth, hz: Hz) -> Fine {
        let (mut calls, scale) = self.count.as_fraction();
        let (mut span, mut slowdown) =
            if self.count.floor() == 0 { (1, 1) } else { self.share(warmth.drained as u64) };
        // Only counts and periods far beyond real use lose bits here, the span's first, as a slow clock has
        // few to spare. They lose the same ones at any warmth, so that cold is never under a third of warm.
        let (mut time, mut widest_span) = (hz.second() * scale, self.span);
        while calls.leading_zeros() + widest_span.leading_zeros() < u64::BITS {
            if widest_span >> 24 > 0 {
                (widest_span, span) = (widest_span.div_ceil(2), span.div_ceil(2));
                slowdown = (slowdown / 2).max(span);
            } else {
                (time, calls) = (time.div_ceil(2), calls / 2);
            }
        }
        let interval = Fine::ratio(time, slowdown, calls * span);
        if self.count.floor() > 0 && interval.ticks() >= hz.second() {
            Fine::whole(hz.second())
        } else {
            interval
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Warmth {
    /// How far the tokens are below full.
    drained: Count,
    /// The clock's second after that of the last update, in a count that may wrap; 0 before the first.
    next_second: Count,
}

impl Warmth {
    pub const COLD: Self = Self { drained: 0, next_second: 0 };

    /// The ticks from the start of the last update's second until `now`.
    #[inline(always)]
    fn age(&self, now: u64, hz: Hz) -> u64 {
        let start = (self.next_second.wrapping_sub(1) as u64).wrapping_mul(hz.second());
        // On a 32-bit chip, the seconds wrap after 136 years.
        match hz.second().checked_shl(Count::BITS) {
            Some(cycle) if now >= cycle || now < start => {
                now.wrapping_add(cycle - start).checked_rem(cycle).unwrap_or(0)
            }
            _ => now.wrapping_sub(start),
        }
    }

    /// Whether this is the first check in its second.
    #[inline(always)]
    pub fn is_due(&self, now: u64, hz: Hz) -> bool {
        self.age(now, hz) >= hz.second()
    }

    /// Refills the tokens if the resource is warm or quiet, and takes out `last`, the last second's passes.
    pub fn update(&mut self, curve: &Curve, last: Count, now: u64, hz: Hz) {
        let seconds = clamp_count(hz.whole_seconds(self.age(now, hz)));
        self.next_second = self.next_second.wrapping_add(seconds);
        // `last < max(1, count / 3)`, without the division.
        let is_quiet = last == 0
            || (last as u64).saturating_add(1).saturating_mul(COLD_FACTOR) <= curve.count.floor();
        if self.drained as u64 > curve.span || is_quiet {
            let refill = times(&curve.count, u32::try_from(seconds).unwrap_or(u32::MAX));
            self.drained = self.drained.saturating_sub(clamp_count(refill));
        }
        self.drained = self.drained.saturating_add(last).min(clamp_count(curve.full()));
    }

    /// Left alone for the whole warm-up period, the tokens are full again.
    pub fn standing(&self, over: Millis, now: u64, hz: Hz) -> Standing {
        let is_cold = self.next_second == 0 || self.age(now, hz) >= hz.second() + hz.ticks(over);
        if is_cold { Standing::Idle } else { Standing::Spent(0) }
    }
}
