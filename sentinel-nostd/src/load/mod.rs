//! Changing what an instance holds while calls run: giving names their slots, and loading rules.
//!
//! A load builds the next set of rules in the spare bank: the other owners' as they are, then the new
//! ones. One store makes that bank the live one. Each resource readies its rules' state when it is next
//! touched, and the old bank is cleared. Every step holds a lock for one resource, rule or key at most.

mod commit;
mod patterns;
mod registry;
mod stage;
mod translate;

pub use registry::NameError;

use crate::{
    chain::{Sentinel, Work},
    node::Bank,
    rule::{LoadError, Owner, PackedId, Rule},
    storage::{Lock, Patterns, Storage},
    time::Clock,
};

/// The right to change rules, which one load or one new resource has at a time.
struct Turn<'s, C, S: Storage, H>(&'s Sentinel<C, S, H>);

impl<'s, C, S: Storage, H> Turn<'s, C, S, H> {
    /// `None` if one load meets another. Everything else is brief or has no choice, and waits.
    fn take(sentinel: &'s Sentinel<C, S, H>, work: Work) -> Option<Self> {
        loop {
            let other = sentinel.registry.with(|registry| {
                let other = registry.work;
                if other == Work::None {
                    registry.work = work;
                }
                other
            });
            match (other, work) {
                (Work::None, _) => return Some(Self(sentinel)),
                (Work::Loading, Work::Loading) => return None,
                _ => S::Patterns::pause(),
            }
        }
    }
}

impl<C, S: Storage, H> Drop for Turn<'_, C, S, H> {
    fn drop(&mut self) {
        self.0.registry.with(|registry| registry.work = Work::None);
    }
}

/// Puts rules into one bank.
struct Stager<'s, C, S: Storage, H> {
    sentinel: &'s Sentinel<C, S, H>,
    bank: Bank,
    taken: stage::Taken,
}

/// A load under way. Dropping it clears the bank that is not in force, which undoes it unless it committed.
pub(crate) struct Load<'s, C: Clock, S: Storage, H> {
    stager: Stager<'s, C, S, H>,
    /// The owner's first position.
    owner: PackedId,
    /// Whether the bank in force, and the spare one, have pattern rules.
    has_patterns: (bool, bool),
    _turn: Turn<'s, C, S, H>,
}

impl<C: Clock, S: Storage, H> Sentinel<C, S, H> {
    /// Replaces the program's own rules. See [`load_as`](Self::load_as).
    pub fn load(&self, rules: &[Rule<'_>]) -> Result<(), LoadError> {
        self.load_as(Owner::Program, rules.iter().copied())
    }

    /// Replaces the rules of `owner`, and leaves everybody else's.
    ///
    /// Calls see the old rules or the new, never a mix. A rule that did not change keeps its state, and an
    /// edited one keeps what was spent. If a rule is invalid or finds no room, the old rules stay.
    pub fn load_as<'a>(
        &self,
        owner: Owner,
        rules: impl IntoIterator<Item = Rule<'a>>,
    ) -> Result<(), LoadError> {
        self.load_with_patterns(owner, (0..).zip(rules), None)
    }

    /// As [`load_as`](Self::load_as), for an adapter with [`Patterns`]: each rule comes with its position.
    #[doc(hidden)]
    pub fn load_with_patterns<'a>(
        &self,
        owner: Owner,
        rules: impl IntoIterator<Item = (u32, Rule<'a>)>,
        patterns: Option<<S::Patterns as Patterns>::Set>,
    ) -> Result<(), LoadError> {
        let mut load = Load::begin(self, owner, patterns)?;
        rules.into_iter().try_for_each(|(position, rule)| load.add(&rule, position))?;
        load.commit()
    }
}

impl<'s, C: Clock, S: Storage, H> Load<'s, C, S, H> {
    pub(crate) fn begin(
        sentinel: &'s Sentinel<C, S, H>,
        owner: Owner,
        patterns: Option<<S::Patterns as Patterns>::Set>,
    ) -> Result<Self, LoadError> {
        let turn = Turn::take(sentinel, Work::Loading).ok_or(LoadError::Busy)?;
        let bank = sentinel.live_bank().other();
        let is_staged = sentinel.patterns.stage(bank.0, owner, patterns);
        let is_live = S::HAS_PATTERNS
            && sentinel.registry.with(|registry| {
                let is_live = registry.has_patterns;
                registry.has_patterns |= is_staged;
                is_live
            });
        let stager = Stager { sentinel, bank, taken: stage::Taken::default() };
        let mut load = Self {
            stager,
            owner: PackedId::new(owner, 0),
            has_patterns: (is_live, is_staged),
            _turn: turn,
        };
        sentinel.with_systems(|system, _| system.clear_limits(bank));
        for slot in sentinel.slots() {
            load.stager.carry_other_owners(slot, load.owner);
        }
        Ok(load)
    }
}

impl<C: Clock, S: Storage, H> Drop for Load<'_, C, S, H> {
    fn drop(&mut self) {
        let Stager { sentinel, bank, .. } = self.stager;
        sentinel.clear_bank(bank);
        if S::HAS_PATTERNS {
            sentinel.patterns.clear(bank.0);
            sentinel.registry.with(|registry| registry.has_patterns = self.has_patterns.0);
        }
    }
}
