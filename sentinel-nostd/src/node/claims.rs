//! Who holds a name, and how much of a table traffic may fill.

use crate::storage::{Empty, List, Storage};

/// One of the two sets of rules: the one in force, and the one that a load stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bank(pub bool);

impl Bank {
    #[inline(always)]
    pub fn other(self) -> Self {
        Self(!self.0)
    }

    #[inline(always)]
    pub fn of<T>(self, [first, second]: &[T; 2]) -> &T {
        if self.0 { second } else { first }
    }

    #[inline(always)]
    pub fn of_mut<T>(self, [first, second]: &mut [T; 2]) -> &mut T {
        if self.0 { second } else { first }
    }

    /// This bank's item, and the other's.
    #[inline(always)]
    pub fn split<T>(self, [first, second]: &mut [T; 2]) -> (&mut T, &mut T) {
        if self.0 { (second, first) } else { (first, second) }
    }
}

/// A reason to keep a name.
#[derive(Clone, Copy)]
pub(crate) enum Claim {
    Rule(Bank),
    Handle,
    /// A flow rule in this bank names the origin, which is then not one of the others.
    SingledOut(Bank),
}

/// The claims on one name. With none, it can be reclaimed.
#[derive(Clone, Copy)]
pub(crate) struct Claims(u8);

impl Claims {
    pub const NONE: Self = Self(0);

    #[inline(always)]
    fn bit(claim: Claim) -> u8 {
        match claim {
            Claim::Rule(bank) => 1 + u8::from(bank.0),
            Claim::Handle => 4,
            Claim::SingledOut(bank) => 8 << u8::from(bank.0),
        }
    }

    pub fn is_held(self) -> bool {
        self.0 != 0
    }

    #[inline(always)]
    pub fn has(self, claim: Claim) -> bool {
        self.0 & Self::bit(claim) != 0
    }

    pub fn add(&mut self, claim: Claim, share: &mut Share) {
        share.held += u32::from(!self.is_held());
        self.0 |= Self::bit(claim);
    }

    pub fn remove(&mut self, claim: Claim, share: &mut Share) {
        share.held -= u32::from(self.0 == Self::bit(claim));
        self.0 &= !Self::bit(claim);
    }
}

/// How a table's places are divided between held names and traffic.
pub(crate) struct Share {
    pub used: u32,
    held: u32,
}

impl Empty for Share {
    const EMPTY: Self = Self { used: 0, held: 0 };
}

impl Share {
    pub fn has_room(&self, is_claimed: bool, total: u32, for_traffic: u32) -> bool {
        self.used < total && (is_claimed || self.used - self.held < for_traffic)
    }

    /// Whether names that rules have let go of bring traffic over its share. A table that grows then
    /// gives their places to new rules, or it would grow with every name that a rule ever had.
    pub fn has_surplus<S: Storage>(&self, for_traffic: u32) -> bool {
        grows::<S>() && self.used - self.held > for_traffic
    }
}

/// Whether tables take memory as they fill.
pub(super) const fn grows<S: Storage>() -> bool {
    <S::Rules<()> as List<()>>::CAPACITY == usize::MAX
}

/// How often a table was full, since the instance was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct OverflowCounts {
    /// Calls whose resource found no room.
    pub resources: usize,
    /// Calls whose context or origin found no room.
    pub nodes: usize,
    /// Resources, contexts and origins that gave their place to another name.
    pub names_reclaimed: usize,
    /// Keys and origins that were replaced while they had something spent.
    pub keys_replaced: usize,
    /// Calls refused because their key or origin found no place.
    pub keys_refused: usize,
    /// Calls passed uncounted because their key or origin found no place.
    pub keys_uncounted: usize,
}

/// What all shards share. Its lock is the last that anybody takes.
pub(crate) struct Ledger {
    pub nodes: Share,
    pub overflow: OverflowCounts,
}

impl Empty for Ledger {
    const EMPTY: Self = Self {
        nodes: Share::EMPTY,
        overflow: OverflowCounts {
            resources: 0,
            nodes: 0,
            names_reclaimed: 0,
            keys_replaced: 0,
            keys_refused: 0,
            keys_uncounted: 0,
        },
    };
}

impl Ledger {
    pub fn count(&mut self, event: fn(&mut OverflowCounts) -> &mut usize) {
        let counter = event(&mut self.overflow);
        *counter = counter.saturating_add(1);
    }
}
