//! The user's own slots.

use super::Refusal;
use crate::{rule::Key, storage::Context};

/// A call, as slots and observers see it.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct CallInfo<'a> {
    /// The resource's name.
    pub resource: &'a str,
    /// Where the call comes from.
    pub context: Context<'a>,
    /// Its arguments.
    pub args: &'a [Key<'a>],
    /// Its weight.
    pub weight: u32,
    /// Whether system rules apply to it.
    pub inbound: bool,
    /// Whether it may borrow from the next bucket.
    pub prioritized: bool,
}

/// A check of your own, at the end of the chain. A pair of slots is a slot.
///
/// It is asked before any lock is taken, also about calls that a rule will refuse. Its refusal is the
/// answer only if every rule passes the call, and then no rule spends anything on it. If it passes up
/// the refusal of another call, the answer has that cause and retry time, but names no rule. A call
/// that waits for a token source is put to it again.
///
/// ```
/// use sentinel_nostd::{CallInfo, Cause, MockClock, Refusal, Sentinel, Slot, Small};
///
/// struct NoHeavyCalls;
///
/// impl Slot for NoHeavyCalls {
///     fn check(&self, call: &CallInfo<'_>) -> Result<(), Refusal> {
///         if call.weight > 100 { Err(Refusal::from_slot(1)) } else { Ok(()) }
///     }
/// }
///
/// let sentinel = Sentinel::<_, Small, _>::with_hooks(MockClock::new(), (NoHeavyCalls, ()));
/// let refusal = sentinel.named("radio").weight(101).check().unwrap_err();
/// assert_eq!(refusal.cause(), Cause::Slot(1));
/// ```
pub trait Slot {
    #[doc(hidden)]
    const IS_EMPTY: bool = false;

    /// Passes or refuses a call.
    fn check(&self, call: &CallInfo<'_>) -> Result<(), Refusal>;
}

impl Slot for () {
    const IS_EMPTY: bool = true;

    #[inline(always)]
    fn check(&self, _: &CallInfo<'_>) -> Result<(), Refusal> {
        Ok(())
    }
}

impl<A: Slot, B: Slot> Slot for (A, B) {
    const IS_EMPTY: bool = A::IS_EMPTY && B::IS_EMPTY;

    fn check(&self, call: &CallInfo<'_>) -> Result<(), Refusal> {
        self.0.check(call).and_then(|()| self.1.check(call))
    }
}

impl<T: Slot> Slot for &T {
    const IS_EMPTY: bool = T::IS_EMPTY;

    fn check(&self, call: &CallInfo<'_>) -> Result<(), Refusal> {
        T::check(self, call)
    }
}
