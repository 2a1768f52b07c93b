//! A shard's key rings. A rule refers to one for its keys or lanes, and one for its list.

use super::{KeyRing, Link};
use crate::{
    rule::KeyRoom,
    storage::{Empty, List, Sizes, Storage},
};

/// Which of the shard's maps a ring's entries are in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RingKind {
    Unused,
    Keys,
    Lanes,
    Listed,
}

impl RingKind {
    pub fn capacity(self, room: KeyRoom, sizes: &Sizes) -> u32 {
        let default = match self {
            Self::Unused => return 0,
            Self::Keys => sizes.keys_per_rule,
            Self::Lanes => sizes.origins_per_rule,
            Self::Listed => sizes.listed,
        };
        room.max_keys.unwrap_or(default).max(1)
    }
}

pub(crate) struct Ring {
    pub entries: KeyRing,
    pub capacity: u32,
    pub kind: RingKind,
    pub pass_when_full: bool,
    /// Whether its rule gave no capacity.
    has_default_capacity: bool,
    /// Set while a load finds out which rings the rules in force refer to.
    pub is_marked: bool,
}

impl Ring {
    /// As its rule gave it.
    pub fn room(&self) -> KeyRoom {
        let max_keys = (!self.has_default_capacity).then_some(self.capacity);
        KeyRoom { max_keys, pass_when_full: self.pass_when_full }
    }
}

pub(crate) struct Rings<S: Storage> {
    list: S::Rings<Ring>,
    /// The salt of the latest ring.
    salts: u32,
}

impl<S: Storage> Empty for Rings<S> {
    const EMPTY: Self = Self { list: Empty::EMPTY, salts: 0 };
}

impl<S: Storage> Rings<S> {
    #[inline(always)]
    pub fn get(&self, link: Link) -> Option<&Ring> {
        link.get(self.list.items())
    }

    #[inline(always)]
    pub fn get_mut(&mut self, link: Link) -> Option<&mut Ring> {
        link.get_mut(self.list.items_mut())
    }

    pub fn make(&mut self, kind: RingKind, room: KeyRoom, sizes: &Sizes) -> Option<Link> {
        self.salts = self.salts.wrapping_add(1);
        let ring = Ring {
            entries: KeyRing::new(self.salts),
            capacity: kind.capacity(room, sizes),
            kind,
            pass_when_full: room.pass_when_full,
            has_default_capacity: room.max_keys.is_none(),
            is_marked: false,
        };
        let rings = self.list.items();
        let link = Link::to(rings.iter().take_while(|ring| ring.kind != RingKind::Unused).count());
        match self.get_mut(link) {
            Some(unused) => *unused = ring,
            None => self.list.append(ring).then_some(())?,
        }
        Some(link)
    }

    /// Exchanges the entries of two rings. Each keeps its capacity.
    pub fn swap_entries(&mut self, first: Link, second: Link) -> Option<()> {
        let [first, second] =
            self.list.items_mut().get_disjoint_mut([first.index(), second.index()]).ok()?;
        core::mem::swap(&mut first.entries, &mut second.entries);
        Some(())
    }

    /// Gives back the last ring if it is unused, and says whether it was.
    pub fn shrink(&mut self) -> bool {
        self.list.items().last().is_some_and(|ring| ring.kind == RingKind::Unused)
            && self.list.take_last().is_some()
    }
}
