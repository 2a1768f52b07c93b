//! One rule's entries in a map that it shares with other rules, and which of them gives way to a newcomer.
//!
//! The entries are linked in a ring, so that a rule can walk its own and no others.

use crate::storage::{Map, Storage};

/// An entry, and the map key of the next one in its ring.
pub(crate) struct Linked<T> {
    pub value: T,
    next: MapKey,
}

/// Aligned as a word is, it leaves no padding on a 32-bit chip.
#[derive(Clone, Copy)]
#[cfg_attr(target_pointer_width = "32", repr(C, packed(4)))]
struct MapKey(u64);

/// What would be lost with an entry.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// Nothing: a new entry would decide the same.
    Idle,
    /// Only how long ago its last turn was, which no call within the limit can tell.
    Stale,
    /// This much of its allowance.
    Spent(u64),
    /// It is running or at its limit, and must stay.
    Held,
}

/// Where a newcomer can go.
pub(crate) enum Admission {
    Free,
    /// In place of the entry that [`KeyRing::pop`] takes next.
    Replacing,
    Full,
}

/// How many entries a search may look at beyond its usual bound. Each keyed call earns some.
pub(crate) struct Credit(u16);

impl Credit {
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub fn earn<S: Storage>(&mut self) {
        if self.0 < S::IDLE_SEARCH {
            self.0 += 2;
        }
    }
}

#[derive(Clone, Copy)]
#[cfg_attr(target_pointer_width = "32", repr(C, packed(4)))]
pub(crate) struct KeyRing {
    /// The map key of the entry before the next one to look at.
    hand: u64,
    /// Keeps this ring's map keys apart from other rings'.
    salt: u32,
    len: u32,
}

impl KeyRing {
    pub const fn new(salt: u32) -> Self {
        Self { hand: 0, salt: spread(salt), len: 0 }
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    /// Turns a hash into this ring's map key, and back.
    #[inline(always)]
    pub fn salted(&self, hash: u64) -> u64 {
        hash ^ u64::from(self.salt)
    }

    /// Adds an entry just behind the hand, so that it is looked at last. The map must have room.
    pub fn push<T>(&mut self, map: &mut impl Map<Linked<T>>, key: u64, value: T) {
        let last = if self.len == 0 { None } else { map.find_mut(self.hand) };
        let next = last.map_or(MapKey(key), |last| core::mem::replace(&mut last.next, MapKey(key)));
        map.add(key, Linked { value, next });
        self.hand = key;
        self.len += 1;
    }

    /// Removes the entry ahead of the hand, and says whether there was one.
    pub fn pop<T>(&mut self, map: &mut impl Map<Linked<T>>) -> bool {
        let Some(key) = self.key_after(map, self.hand) else { return false };
        let next = self.key_after(map, key).unwrap_or(key);
        if let Some(last) = map.find_mut(self.hand) {
            last.next = MapKey(next);
        }
        map.remove(key);
        self.len -= 1;
        true
    }

    /// The map key after `key`.
    pub fn key_after<T>(&self, map: &impl Map<Linked<T>>, key: u64) -> Option<u64> {
        if self.len == 0 { None } else { map.find(key).map(|entry| entry.next.0) }
    }

    /// The map key of the entry that was pushed last.
    pub fn last_key(&self) -> u64 {
        self.hand
    }

    /// Removes the entry that a newcomer would replace, or any if all are held. Says whether it was live.
    pub fn shed<S: Storage, T>(
        &mut self,
        map: &mut impl Map<Linked<T>>,
        credit: &mut Credit,
        standing: impl Fn(u64, &T) -> Standing,
    ) -> bool {
        !matches!(self.admit::<S, T>(map, (0, credit), standing), Admission::Free) && self.pop(map)
    }

    /// Finds a place for a newcomer. Only idle entries are removed, so asking costs a refused call nothing.
    pub fn admit<S: Storage, T>(
        &mut self,
        map: &mut impl Map<Linked<T>>,
        (capacity, Credit(credit)): (u32, &mut Credit),
        standing: impl Fn(u64, &T) -> Standing,
    ) -> Admission {
        let is_full = self.len >= capacity || !map.has_room();
        // With room to spare, a glance at two entries keeps the table near the size of its live keys.
        let usual = if is_full { S::VICTIM_SEARCH } else { 2 };
        let extra = if is_full { *credit } else { 0 };
        let mut least = (Standing::Held, self.hand);
        let mut ahead = self.key_after(map, self.hand);
        for looked in 0..self.len.min(u32::from(usual) + u32::from(extra)) {
            let Some((key, entry)) = ahead.and_then(|key| Some((key, map.find(key)?))) else {
                break;
            };
            ahead = Some(entry.next.0);
            *credit = credit.saturating_sub(u16::from(looked >= u32::from(usual)));
            match standing(key, &entry.value) {
                Standing::Idle | Standing::Stale if is_full => {
                    self.pop(map);
                    return Admission::Free;
                }
                Standing::Idle => {
                    self.pop(map);
                    continue;
                }
                standing if standing < least.0 => least = (standing, self.hand),
                _ => {}
            }
            self.hand = key;
        }
        match least {
            _ if !is_full => Admission::Free,
            (Standing::Held, _) => Admission::Full,
            (_, before_victim) => {
                self.hand = before_victim;
                Admission::Replacing
            }
        }
    }
}

/// Sends neighbouring numbers far apart, and no two to the same.
#[inline(always)]
pub(super) const fn spread(number: u32) -> u32 {
    number.wrapping_mul(0x9E37_79B9)
}
