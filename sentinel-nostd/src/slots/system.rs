//! System protection: limits on all inbound calls together.

use super::{Cause, Denial, Refusal, Verdict, flow::fits_window};
use crate::{
    node::Bank,
    rule::{BILLION, Decimal, Millis, PackedId, Ratio, Rule, RuleKind, SystemRule},
    storage::Empty,
    time::Hz,
    window::{Count, Node, Usage, clamp_count},
};

/// The least share of inbound calls that passes however high CPU use is, in billionths.
const LEAST_SHARE: u64 = BILLION as u64 / 1000;
/// The controller takes one more step for each run of this many readings on one side of the threshold.
/// Work that lags its admission by fewer readings than this does not make it oscillate.
const READINGS_PER_EXTRA_STEP: u8 = 5;
const LONGEST_STREAK: i8 = 40;

/// The lowest value of each field across the system rules, and the rule that each came from.
#[derive(Clone, Copy)]
struct SystemLimits {
    lowest: SystemRule,
    set_by: [PackedId; 5],
    /// Whether any system rule is a dry run.
    has_dry_runs: bool,
}

impl Empty for SystemLimits {
    const EMPTY: Self =
        Self { lowest: Rule::system(), set_by: [PackedId(0); 5], has_dry_runs: false };
}

impl SystemLimits {
    fn include(&mut self, rule: &SystemRule, id: PackedId) {
        fn lower<T: Ord + Copy>(lowest: &mut Option<T>, value: Option<T>) -> bool {
            let is_lower = value.is_some() && (lowest.is_none() || value < *lowest);
            if is_lower {
                *lowest = value;
            }
            is_lower
        }
        let lowered = [
            lower(&mut self.lowest.rate, rule.rate),
            lower(&mut self.lowest.concurrency, rule.concurrency),
            lower(&mut self.lowest.response_time, rule.response_time),
            lower(&mut self.lowest.load, rule.load),
            lower(&mut self.lowest.cpu, rule.cpu),
        ];
        for (set_by, is_lower) in self.set_by.iter_mut().zip(lowered) {
            if is_lower {
                *set_by = id;
            }
        }
    }
}

/// What the inbound node's lock guards.
pub(crate) struct System {
    limits: [SystemLimits; 2],
    load: Option<Decimal>,
    cpu: Option<Ratio>,
    /// The ticks at which the readings become unknown.
    load_expiry: u64,
    cpu_expiry: u64,
    /// How many readings in a row were over the CPU threshold, or under it if negative.
    streak: i8,
    /// The share of inbound calls that is being shed, in billionths.
    shed: u32,
    /// Each call earns the share that is not shed, and one that passes pays a whole.
    credit: u32,
}

impl Empty for System {
    const EMPTY: Self = Self {
        limits: Empty::EMPTY,
        load: None,
        cpu: None,
        load_expiry: 0,
        cpu_expiry: 0,
        streak: 0,
        shed: 0,
        credit: 0,
    };
}

impl System {
    #[inline(always)]
    pub fn judge(
        &mut self,
        bank: Bank,
        (node, weight): (&Node, Count),
        now: u64,
        hz: Hz,
    ) -> Result<(), Refusal> {
        let SystemLimits { lowest, set_by, .. } = bank.of(&self.limits);
        let [by_rate, by_concurrency, by_response_time, by_load, by_cpu] = set_by;
        let by = |rule: &PackedId, denial: Denial| denial.by(RuleKind::System, *rule, now, hz);
        let usage = node.usage();
        if let Some(limit) = lowest.rate {
            fits_window(&usage, usage.in_window(), weight, clamp_count(limit), hz)
                .map_err(|denial| by(by_rate, denial))?;
        }
        if lowest.concurrency.is_some_and(|limit| usage.active >= limit as Count) {
            return Err(by(by_concurrency, Denial::new(Cause::Concurrency)));
        }
        if let Some(limit) = lowest.response_time {
            judge_response_time(node, &usage, limit, hz)
                .map_err(|denial| by(by_response_time, denial))?;
        }
        if lowest.load.is_some() && self.load_at(now) > lowest.load && is_past_capacity(node, hz) {
            return Err(by(by_load, Denial::new(Cause::Load)));
        }
        // An empty bucket always admits one, so that no second goes by without a call.
        if self.credit < self.shed
            && usage.current > 0
            && lowest.cpu.is_some()
            && now < self.cpu_expiry
        {
            self.credit += BILLION - self.shed;
            return Err(by(by_cpu, Denial::new(Cause::Cpu)));
        }
        Ok(())
    }

    pub fn clear_limits(&mut self, bank: Bank) {
        *bank.of_mut(&mut self.limits) = SystemLimits::EMPTY;
    }

    /// Stages a rule. Dry runs have a node of their own, which `is_trial` tells from the inbound one.
    pub fn include(&mut self, bank: Bank, rule: &SystemRule, id: PackedId, is_trial: bool) {
        let limits = bank.of_mut(&mut self.limits);
        limits.has_dry_runs |= rule.dry_run;
        if rule.dry_run == is_trial {
            limits.include(rule, id);
        }
    }

    #[inline(always)]
    pub fn has_dry_runs(&self, bank: Bank) -> bool {
        bank.of(&self.limits).has_dry_runs
    }

    /// Notes that an inbound call was admitted.
    #[inline(always)]
    pub fn spend(&mut self) {
        self.credit = self.credit.saturating_sub(self.shed);
    }

    #[inline(always)]
    pub fn load_at(&self, now: u64) -> Option<Decimal> {
        self.load.filter(|_| now < self.load_expiry)
    }

    pub fn cpu_at(&self, now: u64) -> Option<Ratio> {
        self.cpu.filter(|_| now < self.cpu_expiry)
    }

    pub fn set_load_average(&mut self, reading: Option<Decimal>, expiry: u64) {
        (self.load, self.load_expiry) = (reading, expiry);
    }

    pub fn set_cpu_use(&mut self, reading: Option<Ratio>, expiry: u64, now: u64, bank: Bank) {
        // Nothing was shed since the last reading expired, so the new one is of all calls.
        if now >= self.cpu_expiry {
            self.shed = 0;
        }
        (self.cpu, self.cpu_expiry) = (reading, expiry);
        self.adjust(bank);
    }

    /// Starts the controller afresh if the load that put `bank` in force changed the CPU threshold.
    pub fn follow_load(&mut self, bank: Bank) {
        if bank.of(&self.limits).lowest.cpu != bank.other().of(&self.limits).lowest.cpu {
            self.shed = 0;
            self.adjust(bank);
        }
    }

    /// Scales the admitted share so that, if use is in proportion to calls, it goes about halfway to
    /// the threshold: a whole step would chase noise, and oscillate when work lags its admission.
    /// A long streak means that use hardly follows the share, as when it is pinned at 100%, and so
    /// takes more steps. One reading at most halves or doubles the share.
    fn adjust(&mut self, bank: Bank) {
        let (Some(reading), Some(threshold)) = (self.cpu, bank.of(&self.limits).lowest.cpu) else {
            self.shed = 0;
            return;
        };
        let streak = if self.shed == 0 { 0 } else { self.streak };
        let streak = if reading > threshold { streak.max(0) + 1 } else { streak.min(0) - 1 };
        self.streak = streak.clamp(-LONGEST_STREAK, LONGEST_STREAK);

        let [reading, threshold] = [reading, threshold].map(|ratio| u64::from(ratio.billionths()));
        let before = u64::from(BILLION - self.shed);
        let mut share = before;
        for _ in 0..self.streak.unsigned_abs().div_ceil(READINGS_PER_EXTRA_STEP) {
            let scaled = (2 * share * threshold).checked_div(threshold + reading);
            share = scaled.unwrap_or(u64::MAX).min(2 * before).max(before / 2);
        }
        self.shed = BILLION - share.clamp(LEAST_SHARE, BILLION.into()) as u32;
    }
}

fn judge_response_time(node: &Node, usage: &Usage, limit: Millis, hz: Hz) -> Verdict {
    let (complete, total_ticks) = node.responses();
    if complete > 0 && total_ticks > hz.ticks(limit).saturating_mul(complete as u64) {
        return Err(Denial::until(Cause::ResponseTime, usage.next_end(hz)));
    }
    Ok(())
}

/// Little's law: more calls are running than the best rate seen needs at the best response time seen.
fn is_past_capacity(node: &Node, hz: Hz) -> bool {
    let fastest_ms =
        node.fastest().map_or(5000, |ticks| hz.nanos(ticks) / 1_000_000).clamp(1, 5000);
    let best_rate = (node.best_bucket().max(1) as u64).saturating_mul(2);
    let active = node.active() as u64;
    active > 1 && active.saturating_mul(1000) > best_rate.saturating_mul(fastest_ms)
}
