//! Who owns a rule, and which of that owner's it is.

use core::fmt;

/// Whose rules a load replaces. Every owner's rules apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Owner {
    /// The program's own rules.
    Program,
    /// One source of rules, such as a file or an over-the-air update. The numbers are yours.
    Source(u8),
    /// The nth source that was given to the std adapter's builder to watch, from 0.
    Watched(u8),
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Program => f.write_str("the program"),
            Self::Source(number) => write!(f, "source {number}"),
            Self::Watched(number) => write!(f, "watched source {number}"),
        }
    }
}

/// Names a rule in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct RuleId {
    /// Who loaded it.
    pub owner: Owner,
    /// Its index in that owner's latest load, from 0.
    pub position: u32,
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rule {} of {}", self.position, self.owner)
    }
}

/// A [`RuleId`] in one word, in the same order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PackedId(pub u32);

impl PackedId {
    const POSITION_BITS: u32 = 22;
    pub const LAST_POSITION: u32 = (1 << Self::POSITION_BITS) - 1;
    /// For a refusal that no rule made.
    pub const NO_RULE: Self = Self(u32::MAX);

    pub const fn new(owner: Owner, position: u32) -> Self {
        let owner = match owner {
            Owner::Program => 0,
            Owner::Source(number) => 0x100 | number as u32,
            Owner::Watched(number) => 0x200 | number as u32,
        };
        Self(owner << Self::POSITION_BITS | position)
    }

    pub fn has_owner_of(self, other: Self) -> bool {
        (self.0 ^ other.0) >> Self::POSITION_BITS == 0
    }

    pub fn unpack(self) -> RuleId {
        let owner = match (self.0 >> Self::POSITION_BITS).to_le_bytes() {
            [_, 0, ..] => Owner::Program,
            [number, 1, ..] => Owner::Source(number),
            [number, ..] => Owner::Watched(number),
        };
        RuleId { owner, position: self.0 & Self::LAST_POSITION }
    }
}
