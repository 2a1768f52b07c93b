//! Giving names their slots, and taking slots back from idle names.

use core::fmt;

use super::Turn;
use crate::{
    chain::{Member, Registry, Sentinel, Work},
    node::Claim,
    slots::{Engine, select::DefaultContext},
    storage::{Empty, Lock, Name, Names, Patterns, ResourceKey, Shards, Sizes, Storage},
    time::Clock,
};

/// Why a name cannot have a handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum NameError {
    /// It is longer than [`Sizes::name_bytes`](crate::Sizes::name_bytes).
    TooLong,
    /// Every place is held by a rule, a handle or a running call.
    NoRoom,
}

impl fmt::Display for NameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLong => "the name is over the name limit",
            Self::NoRoom => "no room for another resource",
        })
    }
}

impl core::error::Error for NameError {}

enum Step {
    Ready(ResourceKey),
    /// A slot has been given to the name, which can be neither called nor reclaimed until it is opened.
    Closed(ResourceKey),
    Occupied,
    Outdated,
    NeedsTurn,
}

impl<C: Clock, S: Storage, H> Sentinel<C, S, H> {
    /// The resource that a call by name counts in.
    #[inline(always)]
    pub(crate) fn resolve(&self, name: &str) -> ResourceKey {
        self.names.find(name).unwrap_or_else(|| self.resolve_new(name))
    }

    #[cold]
    #[inline(never)]
    fn resolve_new(&self, name: &str) -> ResourceKey {
        self.register(name, None).unwrap_or_else(|_| {
            self.ledger.with(|ledger| ledger.count(|counts| &mut counts.resources));
            ResourceKey::OVERFLOW
        })
    }

    /// Finds or makes the resource `name`. With a claim, it may take any slot that is not in use.
    #[inline(never)]
    pub(crate) fn register(
        &self,
        name: &str,
        claim: Option<Claim>,
    ) -> Result<ResourceKey, NameError> {
        let stored = self.stored_name(name).ok_or(NameError::TooLong)?;
        let now = self.clock.now();
        let mut looks =
            if claim.is_some() { self.most_resources() } else { S::VICTIM_SEARCH.into() };
        // Giving a resource its pattern rules must not overlap a load, unless it is the load that asks.
        let mut has_turn = matches!(claim, Some(Claim::Rule(_)));
        let mut _turn = None;
        let mut lookup = None;
        loop {
            let (version, known) = *lookup.get_or_insert_with(|| {
                (self.registry.with(|registry| registry.version), self.names.find(name))
            });
            let step = self.registry.with(|registry| match known {
                _ if registry.version != version => Step::Outdated,
                Some(key) => {
                    self.claim(registry, key, claim).map_or(Step::Outdated, |()| Step::Ready(key))
                }
                None if S::HAS_PATTERNS && registry.has_patterns && !has_turn => Step::NeedsTurn,
                None => self.place(registry, &stored, claim, now).unwrap_or(Step::Occupied),
            });
            match step {
                Step::Ready(key) => return Ok(key),
                Step::Closed(key) => {
                    self.open(key, name);
                    return Ok(key);
                }
                Step::Occupied => looks = looks.checked_sub(1).ok_or(NameError::NoRoom)?,
                Step::Outdated => {
                    lookup = None;
                    S::Patterns::pause();
                }
                Step::NeedsTurn => (has_turn, _turn) = (true, Turn::take(self, Work::Making)),
            }
        }
    }

    /// Takes idle context and origin nodes from a few resources, if traffic has used up its share of them.
    #[cold]
    pub(crate) fn free_idle_nodes(&self) {
        let Sizes { nodes, traffic_nodes, .. } = *self.sizes();
        if self.ledger.with(|ledger| ledger.nodes.has_room(false, nodes, traffic_nodes)) {
            return;
        }
        let now = self.clock.now();
        for _ in 0..S::VICTIM_SEARCH {
            let slot = self.registry.with(Registry::advance_hand);
            self.with_slot(slot as usize, |shard, _, _| {
                let labels = &mut shard.tables.labels;
                (0..S::VICTIM_SEARCH)
                    .try_for_each(|_| labels.shrink(now, Self::HZ, &self.ledger).then_some(()))
            });
        }
    }

    pub(super) fn stored_name(&self, name: &str) -> Option<S::Name> {
        if name.len() > self.sizes().name_bytes as usize { None } else { S::Name::copy_of(name) }
    }

    /// `None` if the resource is still being set up.
    pub(super) fn claim(
        &self,
        registry: &mut Registry,
        key: ResourceKey,
        claim: Option<Claim>,
    ) -> Option<()> {
        self.with_member(key.slot(), |member| {
            let is_open = member.is(key);
            if let Some(claim) = claim.filter(|_| is_open) {
                member.claims.add(claim, &mut registry.share);
            }
            is_open.then_some(())
        })?
    }

    /// Gives `name` an unused slot, or the one under the hand if that can be reclaimed.
    fn place(
        &self,
        registry: &mut Registry,
        name: &S::Name,
        claim: Option<Claim>,
        now: u64,
    ) -> Option<Step> {
        let (most, for_traffic) = (self.most_resources(), self.sizes().traffic_resources);
        let take_under_hand = |registry: &mut Registry| {
            let slot = registry.advance_hand();
            Some((slot, self.reclaim(slot as usize, claim.is_some(), now)?))
        };
        let (slot, before) = if claim.is_some()
            && registry.share.has_surplus::<S>(for_traffic)
            && let Some(taken) = (0..S::VICTIM_SEARCH).find_map(|_| take_under_hand(registry))
        {
            taken
        } else if registry.share.has_room(claim.is_some(), most, for_traffic) {
            self.blocks.make(Self::locate(registry.share.used as usize + 1).0)?;
            registry.share.used += 1;
            (registry.share.used, 0)
        } else {
            take_under_hand(registry)?
        };
        let key = ResourceKey::new(slot, before.wrapping_add(1).max(1));
        let waits_for_patterns = S::HAS_PATTERNS && registry.has_patterns;
        self.with_member(key.slot(), |member| {
            member.incarnation = if waits_for_patterns { 0 } else { key.incarnation() };
            if let Some(claim) = claim {
                member.claims.add(claim, &mut registry.share);
            }
        });
        self.names.bind(key, name);
        registry.version = registry.version.wrapping_add(1);
        Some(if waits_for_patterns { Step::Closed(key) } else { Step::Ready(key) })
    }

    /// Empties `slot` if nothing would be lost, and returns its last incarnation.
    fn reclaim(&self, slot: usize, is_claimed: bool, now: u64) -> Option<u8> {
        self.with_slot(slot, |shard, place, meter| {
            let member = shard.members.as_ref().get(place)?;
            let can_go = if is_claimed {
                meter.node.active() == 0
            } else {
                meter.node.is_idle(now, Self::HZ)
            };
            if !can_go || member.claims.is_held() || member.incarnation == 0 {
                return None;
            }
            if S::HAS_PATTERNS {
                self.drop_pattern_rules(shard, place, now)?;
            }
            let member = shard.members.as_mut().get_mut(place)?;
            // Its context and origin nodes match no name any more, and are reclaimed in their turn.
            if let DefaultContext::Split(id) = member.default_context {
                shard.tables.labels.get_mut(id)?.is_permanent = false;
            }
            meter.clear();
            self.ledger.with(|ledger| ledger.count(|counts| &mut counts.names_reclaimed));
            Some(core::mem::replace(member, Member::EMPTY).incarnation)
        })
    }
}
