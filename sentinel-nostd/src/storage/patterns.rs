//! Rules that name their resources by a pattern. Matching is the adapter's job.

use super::Empty;
use crate::rule::{Owner, Rule};

/// A rule for every resource whose name matches a pattern.
#[derive(Clone, Copy, Debug)]
pub struct PatternRule<'a> {
    /// Its index in its owner's load.
    pub position: u32,
    /// The rule. Its resource is the pattern's text.
    pub rule: Rule<'a>,
    /// Whether it holds only where no other pattern gives a rule of its kind.
    pub is_fallback: bool,
}

/// Every owner's pattern rules: those in force, and those that a load is staging.
///
/// The engine gives a resource the rules that match it when its node is made and at each load.
pub trait Patterns: Empty {
    /// Whether there can be any. If so, each resource must have a shard of its own.
    const EXIST: bool;

    /// One owner's pattern rules.
    type Set;

    /// Fills `bank` with the other bank's sets, but with `set` for `owner`. Says whether it holds any.
    fn stage(&self, bank: bool, owner: Owner, set: Option<Self::Set>) -> bool;

    /// Empties `bank`.
    fn clear(&self, bank: bool);

    /// Calls `found` for each rule in `bank` that matches `name`, or for all if that is `None`.
    fn matching(
        &self,
        bank: bool,
        name: Option<&str>,
        found: &mut dyn FnMut(Owner, PatternRule<'_>),
    );

    /// Lets another thread get on with making a resource or loading.
    fn pause();
}

/// No pattern rules.
#[derive(Clone, Copy, Debug)]
pub struct NoPatterns;

impl Empty for NoPatterns {
    const EMPTY: Self = Self;
}

impl Patterns for NoPatterns {
    const EXIST: bool = false;

    type Set = !;

    fn stage(&self, _: bool, _: Owner, _: Option<Self::Set>) -> bool {
        false
    }

    fn clear(&self, _: bool) {}

    fn matching(&self, _: bool, _: Option<&str>, _: &mut dyn FnMut(Owner, PatternRule<'_>)) {}

    #[inline(always)]
    fn pause() {
        portable_atomic::hint::spin_loop();
    }
}
