//! A flow rule's decision from a node's figures: concurrency, reject, borrowing, warm-up and pacing.

use super::{
    FlowSpec, Shape,
    warm_up::{Curve, Warmth},
};
use crate::{
    node::Standing,
    rule::Decimal,
    slots::{
        Attempt, Cause, Denial, Engine, Mode, Verdict,
        keyed::Spend,
        pacing::{LastDue, Pace},
    },
    time::{Fine, Hz},
    window::{Count, Usage, clamp_count},
};

/// Decides under a concurrency or reject rule, which keeps nothing.
#[inline(always)]
pub(super) fn compare(spec: &FlowSpec, usage: &Usage, call: &mut Attempt<'_>, hz: Hz) -> Verdict {
    let (count, weight) = (spec.whole, call.weight());
    if spec.shape == Shape::Reject {
        return fits_window(usage, usage.taken(), weight, count, hz)
            .or_else(|denial| borrow(usage, count, call, hz).ok_or(denial));
    }
    match count.checked_sub(weight) {
        Some(room) if usage.active <= room => Ok(()),
        Some(_) => Err(Denial::new(Cause::Concurrency)),
        None => Err(Denial::new(Cause::TooHeavy)),
    }
}

/// Whether `weight` fits under `limit` beside `taken`, and if not, from when it will.
#[inline(always)]
pub(crate) fn fits_window(
    usage: &Usage,
    taken: Count,
    weight: Count,
    limit: Count,
    hz: Hz,
) -> Verdict {
    match limit.checked_sub(weight) {
        Some(room) if taken <= room => Ok(()),
        Some(room) => Err(Denial::until(Cause::Rate, usage.falls_to(room, hz))),
        None => Err(Denial::new(Cause::TooHeavy)),
    }
}

/// Lets a prioritized call wait for the next bucket, if it fits the window that ends with that one.
#[inline(always)]
fn borrow(usage: &Usage, limit: Count, call: &mut Attempt<'_>, hz: Hz) -> Option<()> {
    let may_borrow =
        call.request.prioritized && call.request.mode == Mode::Queue && call.now > usage.start(hz);
    if !may_borrow || usage.in_next_window() > limit.checked_sub(call.weight())? {
        return None;
    }
    call.borrows = true;
    call.wait_until(usage.end);
    Some(())
}

/// A rule's queue and warmth.
#[derive(Clone, Copy)]
pub(crate) struct Shaper {
    last_due: LastDue,
    /// The time between calls, or zero until it is worked out. Under warm-up with reject, the allowed rate.
    interval: Fine,
    warmth: Warmth,
}

impl Shaper {
    pub const FRESH: Self =
        Self { last_due: LastDue::NEVER, interval: Fine::ZERO, warmth: Warmth::COLD };

    /// It must be [prepared](Self::prepare) first.
    #[inline]
    pub(super) fn judge<E: Engine>(
        &mut self,
        spec: &FlowSpec,
        usage: &Usage,
        call: &mut Attempt<'_>,
        spend: Spend,
    ) -> Verdict {
        let (hz, weight) = (E::HZ, call.weight());
        match spec.shape {
            Shape::Concurrency | Shape::Reject => return compare(spec, usage, call, hz),
            // As in Java, a call of no weight takes no turn in a plain queue.
            Shape::Paced | Shape::Fraction if weight == 0 => return Ok(()),
            _ if spec.count() == Decimal::ZERO => return Err(Denial::new(Cause::TooHeavy)),
            _ => {}
        }
        if spec.shape == Shape::WarmUp {
            let taken = usage.taken();
            return if weight > spec.whole {
                Err(Denial::new(Cause::TooHeavy))
            } else if taken > self.allowed_rate().saturating_sub(weight) {
                // The rate may have fallen by then, so only an empty window is certain.
                Err(Denial::until(Cause::Rate, usage.falls_to(0, hz)))
            } else {
                Ok(())
            };
        }
        let pace = self.pace(spec, hz);
        let due = pace
            .turn_of(call, &self.last_due)
            .map_err(|denial| self.retry_when_cold(spec, call, denial))?;
        call.wait_until(due.ticks());
        if spend == Spend::Now {
            self.last_due = LastDue::at(due);
        }
        Ok(())
    }

    /// Does any division that is due before a decision, and says whether there was some.
    #[inline]
    pub(super) fn prepare<E: Engine>(&mut self, spec: &FlowSpec, usage: &Usage, now: u64) -> bool {
        match spec.shape {
            Shape::Paced | Shape::Fraction if self.interval.is_zero() => {
                self.interval = Fine::interval(spec.count(), spec.period(), E::HZ);
            }
            // In the second before a 32-bit count of seconds wraps, even a new warmth is not due.
            Shape::WarmUp | Shape::WarmUpPaced
                if self.warmth.is_due(now, E::HZ) || self.interval.is_zero() =>
            {
                self.warm::<E>(spec, usage.last_second, now);
            }
            _ => return false,
        }
        true
    }

    #[cold]
    fn warm<E: Engine>(&mut self, spec: &FlowSpec, last_second: Count, now: u64) {
        let curve = Curve::new(spec.count(), spec.span);
        self.warmth.update(&curve, last_second, now, E::HZ);
        self.interval = match spec.shape {
            Shape::WarmUp => Fine::whole(curve.rate(&self.warmth)),
            _ => curve.interval(&self.warmth, E::HZ),
        };
    }

    /// A warm rate may have fallen by the retry, at most to a third, so the turn may be that much later.
    fn retry_when_cold(&self, spec: &FlowSpec, call: &Attempt<'_>, denial: Denial) -> Denial {
        if spec.shape != Shape::WarmUpPaced {
            return denial;
        }
        let step = Fine::ZERO.plus(self.interval, call.request.weight).ticks().saturating_add(1);
        denial.later_by(step.saturating_mul(2))
    }

    fn allowed_rate(&self) -> Count {
        clamp_count(self.interval.ticks())
    }

    #[inline(always)]
    fn pace(&self, spec: &FlowSpec, hz: Hz) -> Pace {
        Pace { interval: self.interval, max_wait: hz.ticks(spec.max_wait) }
    }

    /// What would be lost with this state and the figures in `usage`.
    pub(super) fn standing(&self, spec: &FlowSpec, usage: &Usage, now: u64, hz: Hz) -> Standing {
        let against = |limit: Count| match usage.taken() {
            0 => Standing::Idle,
            taken if taken >= limit => Standing::Held,
            taken => Standing::Spent(taken as u64),
        };
        let queue = || self.pace(spec, hz).standing(&self.last_due, hz.period(spec.period()), now);
        let warmth = || self.warmth.standing(spec.span, now, hz);
        match spec.shape {
            _ if usage.active > 0 => Standing::Held,
            Shape::Concurrency | Shape::Strict => Standing::Idle,
            Shape::Reject => against(spec.whole),
            Shape::WarmUp => against(self.allowed_rate()).max(warmth()),
            Shape::Paced | Shape::Fraction => queue(),
            Shape::WarmUpPaced => queue().max(warmth()),
        }
    }
}
