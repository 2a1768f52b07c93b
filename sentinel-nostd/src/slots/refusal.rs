//! Why a call was refused, and when to try again.

use core::{
    fmt,
    num::{NonZeroU32, NonZeroU64},
    time::Duration,
};

use crate::{
    rule::{PackedId, RuleId, RuleKind},
    storage::Storage,
    time::Hz,
};

/// Both ways of printing a [`Refusal`] contain this, so it can be found inside any error that wraps it.
pub(crate) const REFUSAL_MARK: &str = "refused by Sentinel";

/// What stood in a call's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Cause {
    /// The origin is not allowed.
    Origin,
    /// The rate is used up.
    Rate,
    /// Too many calls are running.
    Concurrency,
    /// The call would have to wait longer than it may.
    Queue,
    /// The weight can never fit the limit.
    TooHeavy,
    /// The rule has no place for another key or origin.
    Full,
    /// A breaker is open, or is waiting for its probe.
    BreakerOpen,
    /// Inbound calls are slow on average.
    ResponseTime,
    /// The machine's load is high.
    Load,
    /// The machine's CPU use is high.
    Cpu,
    /// One of the user's own slots refused, with this code.
    Slot(u8),
}

impl Cause {
    /// In the order of their numbers, which follow those of `Slot`.
    const BUILT_IN: [Self; 10] = [
        Self::Origin,
        Self::Rate,
        Self::Concurrency,
        Self::Queue,
        Self::TooHeavy,
        Self::Full,
        Self::BreakerOpen,
        Self::ResponseTime,
        Self::Load,
        Self::Cpu,
    ];

    /// Its number, from 1.
    #[inline(always)]
    const fn number(self) -> u8 {
        match self {
            Self::Slot(_) => 1,
            Self::Origin => 2,
            Self::Rate => 3,
            Self::Concurrency => 4,
            Self::Queue => 5,
            Self::TooHeavy => 6,
            Self::Full => 7,
            Self::BreakerOpen => 8,
            Self::ResponseTime => 9,
            Self::Load => 10,
            Self::Cpu => 11,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Origin => "the origin is not allowed",
            Self::Rate => "the rate is used up",
            Self::Concurrency => "too many calls are running",
            Self::Queue => "the wait would be too long",
            Self::TooHeavy => "the weight can never fit",
            Self::Full => "there is no place for another key",
            Self::BreakerOpen => "the breaker is open",
            Self::ResponseTime => "responses are slow",
            Self::Load => "the load is high",
            Self::Cpu => "CPU use is high",
            Self::Slot(code) => return write!(f, "slot code {code}"),
        })
    }
}

/// A rule's refusal, before the chain has put the rule's name to it.
#[derive(Clone, Copy)]
pub(crate) struct Denial {
    cause: NonZeroU32,
    /// 0 if time alone will not lift it.
    retry_at: u64,
}

pub(crate) type Verdict = Result<(), Denial>;

impl Denial {
    /// No refusal yet: a shared rule must ask for tokens. It never reaches a user.
    pub const SHORTAGE: Self = Self { cause: NonZeroU32::MIN.saturating_add(0xFE), retry_at: 0 };

    /// Time alone will not lift it.
    #[inline(always)]
    pub fn new(cause: Cause) -> Self {
        Self::until(cause, 0)
    }

    #[inline(always)]
    pub fn until(cause: Cause, retry_at: u64) -> Self {
        Self { cause: NonZeroU32::MIN.saturating_add(u32::from(cause.number()) - 1), retry_at }
    }

    /// Whether time alone will not lift it.
    #[inline(always)]
    pub fn is_lasting(self) -> bool {
        self.retry_at == 0
    }

    pub fn retry_at(self) -> u64 {
        self.retry_at
    }

    pub fn later_by(self, ticks: u64) -> Self {
        Self { retry_at: self.retry_at.saturating_add(ticks), ..self }
    }

    #[inline(always)]
    pub fn by(self, kind: RuleKind, rule: PackedId, now: u64, hz: Hz) -> Refusal {
        let head = u32::from_le_bytes([0, kind as u8 + 1, 0, 0]);
        Refusal {
            reason: NonZeroU64::from(self.cause | head) | u64::from(rule.0) << 32,
            retry_nanos: hz.nanos(self.retry_at.saturating_sub(now)),
        }
    }
}

/// A refused call: by which rule, why, and when to try again. It has used up nothing.
///
/// ```
/// # use sentinel_nostd::{Cause, MockClock, Rule, RuleKind, Sentinel, Small, rules, secs};
/// # let sentinel = Sentinel::<_, Small>::new(MockClock::new());
/// sentinel.load(&rules![Rule::rate("sms", 1)])?;
/// sentinel.named("sms").check()?;
///
/// let refusal = sentinel.named("sms").check().unwrap_err();
/// assert_eq!((refusal.cause(), refusal.kind()), (Cause::Rate, Some(RuleKind::Flow)));
/// assert_eq!(refusal.retry_after(), Some(secs(1)));
/// assert_eq!(
///     refusal.to_string(),
///     "refused by Sentinel: the rate is used up (flow, rule 0 of the program); retry in 1000 ms"
/// );
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Refusal {
    /// Packed, so that a refusal is returned in registers. From the lowest byte: the cause, the rule's kind
    /// from 1, nothing, a slot's code, and the rule.
    reason: NonZeroU64,
    /// 0 if there is no retry time.
    retry_nanos: u64,
}

impl Refusal {
    /// For a table that has lost a resource, which cannot happen: refusing is better than a panic path.
    pub(crate) const NO_PLACE: Self = Self::without_rule(Cause::Full, None, 0);

    pub(crate) const FORCED_OPEN: Self =
        Self::without_rule(Cause::BreakerOpen, Some(RuleKind::Degrade), 0);

    const fn without_rule(cause: Cause, kind: Option<RuleKind>, code: u8) -> Self {
        let kind = if let Some(kind) = kind { kind as u8 + 1 } else { 0 };
        let above_one = u32::from_le_bytes([cause.number() - 1, kind, 0, code]) as u64;
        let reason = NonZeroU64::MIN.saturating_add((PackedId::NO_RULE.0 as u64) << 32 | above_one);
        Self { reason, retry_nanos: 0 }
    }

    #[inline(always)]
    pub(crate) fn is_shortage<S: Storage>(&self) -> bool {
        S::HAS_FLEET && self.reason.get() as u8 == Denial::SHORTAGE.cause.get() as u8
    }

    pub(crate) fn packed_rule(&self) -> PackedId {
        PackedId((self.reason.get() >> 32) as u32)
    }

    /// This as a slot's answer. A slot may pass up another call's refusal, whose rule did not refuse this one.
    #[inline(always)]
    pub(crate) fn disowned(self) -> Self {
        let cause = self.cause();
        let code = if let Cause::Slot(code) = cause { code } else { 0 };
        Self { retry_nanos: self.retry_nanos, ..Self::without_rule(cause, None, code) }
    }

    /// A refusal for a [`Slot`](crate::Slot) to give. The code is yours.
    pub const fn from_slot(code: u8) -> Self {
        Self::without_rule(Cause::Slot(code), None, code)
    }

    /// Says when to try again.
    pub fn with_retry_after(self, delay: Duration) -> Self {
        Self { retry_nanos: u64::try_from(delay.as_nanos()).unwrap_or(u64::MAX).max(1), ..self }
    }

    /// What stood in the way.
    pub fn cause(&self) -> Cause {
        let [number, _, _, code, ..] = self.reason.get().to_le_bytes();
        Cause::BUILT_IN
            .get(usize::from(number).wrapping_sub(2))
            .copied()
            .unwrap_or(Cause::Slot(code))
    }

    /// The kind of rule that refused, unless a slot of the user's did.
    pub fn kind(&self) -> Option<RuleKind> {
        let [_, number, ..] = self.reason.get().to_le_bytes();
        RuleKind::ALL.get(usize::from(number).wrapping_sub(1)).copied()
    }

    /// The rule that refused, unless a slot of the user's or a breaker forced open did.
    pub fn rule(&self) -> Option<RuleId> {
        Some(self.packed_rule()).filter(|rule| *rule != PackedId::NO_RULE).map(PackedId::unpack)
    }

    /// A time after which this rule would admit the same call, if no others came. `None` if time alone
    /// will not do.
    pub const fn retry_after(&self) -> Option<Duration> {
        if self.retry_nanos == 0 { None } else { Some(Duration::from_nanos(self.retry_nanos)) }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REFUSAL_MARK)?;
        write!(f, ": {}", self.cause())?;
        if let Some((kind, rule)) = self.kind().zip(self.rule()) {
            write!(f, " ({kind}, {rule})")?;
        }
        match self.retry_nanos.div_ceil(1_000_000) {
            0 => Ok(()),
            millis => write!(f, "; retry in {millis} ms"),
        }
    }
}

impl fmt::Debug for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Refusal({self})")
    }
}

impl core::error::Error for Refusal {}

#[cfg(feature = "defmt")]
impl defmt::Format for Refusal {
    fn format(&self, f: defmt::Formatter<'_>) {
        let (cause, kind, rule) = (self.cause(), self.kind(), self.rule());
        let nanos = self.retry_nanos;
        defmt::write!(f, "Refusal({}, {}, {}, retry in {=u64} ns)", cause, kind, rule, nanos);
    }
}
