//! Putting the staged rules in force, and clearing away the bank that is not.

use super::{Load, Stager};
use crate::{
    chain::{Installed, Kinship, Sentinel, Shard, Spec, walk},
    node::{Bank, Claim, LabelId, Labels, Link, Ring, RingKind},
    rule::LoadError,
    slots::{State, Tables},
    storage::{List, Lock, Storage},
    time::Clock,
};

impl<C: Clock, S: Storage, H> Load<'_, C, S, H> {
    pub(crate) fn commit(&mut self) -> Result<(), LoadError> {
        self.stage_patterns()?;
        let Stager { sentinel, bank, .. } = self.stager;
        for slot in sentinel.slots() {
            for kinship in [Kinship::Equal, Kinship::CloseEdit, Kinship::Edit] {
                self.find_predecessors(slot, kinship);
            }
        }
        sentinel.shards().for_each(|slot| self.stager.place_states(slot));
        sentinel.set_live_bank(bank);
        self.stager.bank = bank.other();
        self.has_patterns.0 = self.has_patterns.1;
        sentinel.with_systems(|system, _| system.follow_load(bank));
        Ok(())
    }

    /// Gives each staged rule that has none a predecessor as close as `kinship`, if one is left.
    fn find_predecessors(&self, slot: usize, kinship: Kinship) {
        let Stager { sentinel, bank, .. } = self.stager;
        let mut link =
            sentinel.with_member(slot, |member| *bank.of(&member.first)).unwrap_or(Link::NONE);
        while link != Link::NONE {
            let next = sentinel.with_slot(slot, |shard, place, _| {
                let first_old = shard.members.as_ref().get(place)?.first_rule();
                let (new, old) = bank.split(&mut shard.banks);
                let rule = link.get_mut(new.items_mut())?;
                if rule.predecessor != Link::NONE {
                    return Some(rule.next);
                }
                let is_match = |old: &Installed<S>| {
                    let is_leaving = old.id.has_owner_of(self.owner) || old.is_from_pattern();
                    is_leaving && !old.has_successor && rule.kinship(old) <= kinship
                };
                let found = walk(old.items(), first_old).find(|(_, old)| is_match(old));
                rule.predecessor = found.map_or(Link::NONE, |(link, _)| link);
                if let Some(old) = rule.predecessor.get_mut(old.items_mut()) {
                    old.has_successor = true;
                    if rule.state == Link::NONE {
                        rule.state = old.state;
                    }
                }
                Some(rule.next)
            });
            link = next.unwrap_or(Link::NONE);
        }
    }
}

impl<C: Clock, S: Storage, H> Stager<'_, C, S, H> {
    /// Gives each staged rule that needs a state, and has inherited none, one that no staged rule has.
    ///
    /// A rule that is leaving may still be using it. That is sound, because it is reset only when the new
    /// rule comes into force, and from then on no old rule of the shard is asked.
    pub(super) fn place_states(&self, slot: usize) {
        let (mut rule, mut state) = (0, 0);
        while let Some(()) = self.sentinel.with_slot(slot, |shard, _, _| {
            let rules = self.bank.of_mut(&mut shard.banks).items_mut();
            if rules
                .get(rule)
                .map(|rule| rule.state != Link::NONE || rule.fresh_state().is_none())?
            {
                rule += 1;
                return Some(());
            }
            let candidate = Link::to(state);
            state += 1;
            if candidate.get(shard.tables.states.items()).is_none() {
                shard.tables.states.append(State::CLOSED).then_some(())?;
            }
            if !rules.iter().any(|other| other.state == candidate && other.ring_kind().is_none()) {
                rules.get_mut(rule)?.state = candidate;
            }
            Some(())
        }) {}
    }
}

impl<C: Clock, S: Storage, H> Sentinel<C, S, H> {
    /// The first slot of each shard.
    fn shards(&self) -> impl Iterator<Item = usize> {
        self.slots().filter(|slot| Self::locate(*slot).1 == 0)
    }

    /// Empties `spare`, and frees what only its rules held.
    pub(super) fn clear_bank(&self, spare: Bank) {
        // Resources share a bank, so all must have left it before any of it goes.
        for slot in self.slots() {
            self.leave_bank(slot, spare);
            self.registry.with(|registry| {
                self.with_member(slot, |member| {
                    member.claims.remove(Claim::Rule(spare), &mut registry.share)
                })
            });
        }
        let now = self.clock.now();
        for slot in self.shards() {
            let mut sweep = Sweep::new(spare, now);
            while let Some(()) = self.with_slot(slot, |shard, _, _| self.sweep(shard, &mut sweep)) {
            }
        }
    }

    pub(super) fn leave_bank(&self, slot: usize, spare: Bank) {
        self.with_slot(slot, |shard, place, _| {
            let member = shard.members.as_mut().get_mut(place)?;
            member.settle(&mut shard.banks, &mut shard.tables, spare.other());
            member.unstage(&shard.banks, &shard.tables);
            *spare.of_mut(&mut member.first) = Link::NONE;
            Some(())
        });
    }

    /// Takes one short step of clearing a shard. `None` when it is done.
    pub(super) fn sweep(&self, shard: &mut Shard<S>, sweep: &mut Sweep) -> Option<()> {
        let now = shard.time_at(sweep.now);
        let (spare, live) = sweep.spare.split(&mut shard.banks);
        let tables = &mut shard.tables;
        if spare.take_last().is_some() {
        } else if let Some(rule) = live.items().get(sweep.rule) {
            if self.shed_surplus(rule, tables, now).is_some() {
                return Some(());
            }
            sweep.rule += 1;
            for ring in
                [rule.list(), if rule.ring_kind().is_some() { rule.state } else { Link::NONE }]
            {
                if let Some(ring) = tables.rings.get_mut(ring) {
                    ring.is_marked = true;
                }
            }
        } else if let Some(is_done) = trim_ring(tables, Link::to(sweep.ring)) {
            sweep.ring += usize::from(is_done);
        } else if !tables.rings.shrink() {
            let label = LabelId::at(sweep.label).filter(|_| Labels::<S>::EXIST)?;
            sweep.label += 1;
            tables.labels.release(label, sweep.spare, &self.ledger)?;
        }
        Some(())
    }

    /// Removes one key or origin of a rule that has too many, since an edit lowered its capacity.
    fn shed_surplus(&self, rule: &Installed<S>, tables: &mut Tables<S>, now: u64) -> Option<()> {
        let has_surplus = |ring: &Ring| ring.entries.len() > ring.capacity;
        let has_surplus = tables.rings.get(rule.state).is_some_and(has_surplus);
        let was_live = match rule.spec().filter(|_| has_surplus && rule.ring_kind().is_some())? {
            _ if rule.cluster().is_some() => rule.as_shared()?.shed(tables, now),
            Spec::HotParam(keys) => keys.shed::<Self>(rule.state, tables, now),
            Spec::Flow(flow) if S::KEEPS_ORIGINS => flow.shed::<Self>(rule.state, tables, now),
            _ => return None,
        };
        if was_live {
            self.ledger.with(|ledger| ledger.count(|counts| &mut counts.keys_replaced));
        }
        Some(())
    }
}

/// How far the clearing of a shard has come.
pub(super) struct Sweep {
    spare: Bank,
    now: u64,
    rule: usize,
    ring: usize,
    label: usize,
}

impl Sweep {
    pub fn new(spare: Bank, now: u64) -> Self {
        Self { spare, now, rule: 0, ring: 0, label: 0 }
    }
}

/// Removes an entry from a ring that no rule has. Says whether the ring is then as it should be.
fn trim_ring<S: Storage>(tables: &mut Tables<S>, link: Link) -> Option<bool> {
    let ring = tables.rings.get_mut(link)?;
    let has_popped = !ring.is_marked
        && match ring.kind {
            RingKind::Lanes => ring.entries.pop(&mut tables.lanes),
            RingKind::Keys => ring.entries.pop(&mut tables.keys),
            RingKind::Listed => ring.entries.pop(&mut tables.listed),
            RingKind::Unused => false,
        };
    if !has_popped && !core::mem::take(&mut ring.is_marked) {
        ring.kind = RingKind::Unused;
    }
    Some(!has_popped)
}
