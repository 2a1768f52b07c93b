//! Putting rules into a bank, in chain order and within the instance's sizes.

use super::Stager;
use crate::{
    chain::{Installed, Kinship, Spec, walk},
    node::{Claim, Holds, LabelId, Link, RingKind},
    rule::{KeyRoom, PackedId, RuleKind, Table},
    slots::{Tables, flow::Reference, log::MOST_BREAKERS},
    storage::{List, Lock, ResourceKey, Sizes, Storage},
    time::Clock,
};

/// A call walks all of its resource's rules, and a load compares them in pairs.
const MOST_RULES_ON_A_RESOURCE: usize = 4096;

/// What the staged rules take of the instance's sizes.
#[derive(Default)]
pub(super) struct Taken {
    rules: u32,
    keys: u32,
    lanes: u32,
    pub listed: u32,
}

impl Taken {
    /// Counts a rule that is to have `room`, and gives it its ring unless it shares one.
    fn add<S: Storage>(
        &mut self,
        rule: &mut Installed<S>,
        room: KeyRoom,
        tables: &mut Tables<S>,
        sizes: &Sizes,
    ) -> Result<(), Table> {
        // A pattern's rules are as many as the resources that it matches, which have their own limit.
        let share = u32::from(!rule.is_from_pattern());
        let take = |taken: &mut u32, amount: u32, most: u32, table| {
            *taken = taken.saturating_add(amount * share);
            if *taken <= most { Ok(()) } else { Err(table) }
        };
        take(&mut self.rules, 1, sizes.rules, Table::Rules)?;
        if let Some(list) = tables.rings.get(rule.list()) {
            self.listed = self.listed.saturating_add(list.entries.len());
        }
        let Some(kind) = rule.ring_kind() else { return Ok(()) };
        let (taken, most, table) = match kind {
            RingKind::Keys => (&mut self.keys, sizes.keys, Table::Keys),
            _ => (&mut self.lanes, sizes.lanes, Table::Lanes),
        };
        let shared = tables.rings.get(rule.state).map(|ring| ring.capacity);
        take(taken, shared.unwrap_or(kind.capacity(room, sizes)), most, table)?;
        if shared.is_none() {
            rule.state = tables.rings.make(kind, room, sizes).ok_or(table)?;
        }
        Ok(())
    }
}

impl<C: Clock, S: Storage, H> Stager<'_, C, S, H> {
    /// Stages a resource that has rules, with the exact rules of every owner but the one that is loading.
    pub(super) fn carry_other_owners(&mut self, slot: usize, loading: PackedId) {
        let (sentinel, live) = (self.sentinel, self.bank.other());
        let first = sentinel.with_member(slot, |member| {
            let first = member.first_rule();
            if first != Link::NONE {
                member.stage(live);
            }
            (first, member.incarnation)
        });
        let Some((mut link, incarnation)) = first else { return };
        let resource = ResourceKey::new(slot as u32, incarnation);
        while let Some(copy) = sentinel.with_slot(slot, |shard, _, _| {
            let rule = link.get(live.of(&shard.banks).items())?;
            let copy = Installed { predecessor: link, has_successor: false, ..*rule };
            link = rule.next;
            Some(copy)
        }) {
            if !copy.id.has_owner_of(loading) && !copy.is_from_pattern() {
                self.claim_again(resource, &copy);
                // These fitted before, and nothing is staged ahead of them.
                self.stage(resource, copy, KeyRoom::DEFAULT).ok();
            }
        }
    }

    /// Claims for this bank what a rule in force holds.
    fn claim_again(&self, resource: ResourceKey, rule: &Installed<S>) {
        let claim = |key| {
            self.sentinel
                .registry
                .with(|registry| self.sentinel.claim(registry, key, Some(Claim::Rule(self.bank))));
        };
        // The overflow node, which lists the system rules, is outside the shares.
        if resource != ResourceKey::OVERFLOW {
            claim(resource);
        }
        let Some(Spec::Flow(flow)) = rule.spec() else { return };
        if let Some(origin) = flow.origin() {
            self.claim_label(resource, origin, !rule.is_dry_run());
        }
        match flow.reference() {
            Reference::None => {}
            Reference::Resource(related) => claim(related),
            Reference::Context(context) => self.claim_label(resource, context, false),
        }
    }

    fn claim_label(&self, resource: ResourceKey, id: LabelId, is_singled_out: bool) {
        if S::KEEPS_ORIGINS {
            self.sentinel.with_slot(resource.slot(), |shard, _, _| {
                shard.tables.labels.claim(id, self.bank, is_singled_out, &self.sentinel.ledger)
            });
        }
    }

    /// Links `rule` into its resource's chain. A repeated one is left out.
    #[inline(never)]
    pub(super) fn stage(
        &mut self,
        resource: ResourceKey,
        mut rule: Installed<S>,
        room: KeyRoom,
    ) -> Result<(), Table> {
        let Self { sentinel, bank, taken } = self;
        if let Some(Spec::System(limits)) = rule.spec() {
            sentinel
                .with_systems(|system, is_trial| system.include(*bank, limits, rule.id, is_trial));
        }
        let staged = sentinel.with_slot(resource.slot(), |shard, place, _| {
            let member = shard.members.as_mut().get_mut(place)?;
            member.stage(bank.other());
            let (first, rules) = (bank.of_mut(&mut member.first), bank.of_mut(&mut shard.banks));
            let before = match place_in_chain(&rule, rules.items(), *first) {
                Ok(Some(before)) => before,
                unplaced => return Some(unplaced.map(drop)),
            };
            if let Err(table) = taken.add(&mut rule, room, &mut shard.tables, sentinel.sizes()) {
                return Some(Err(table));
            }
            let link = Link::to(rules.items().len());
            let from = before.get_mut(rules.items_mut()).map_or(first, |before| &mut before.next);
            rule.next = core::mem::replace(from, link);
            rules.append(rule).then_some(Ok(()))
        });
        staged.unwrap_or(Err(Table::Rules))
    }
}

/// The rule that `rule` goes after, or `None` if it repeats one.
fn place_in_chain<S: Storage>(
    rule: &Installed<S>,
    bank: &[Installed<S>],
    first: Link,
) -> Result<Option<Link>, Table> {
    let is_breaker = |rule: &Installed<S>| usize::from(rule.stored.kind() == RuleKind::Degrade);
    let (mut rules, mut breakers) = (1, is_breaker(rule));
    let (mut before, order) = (Link::NONE, rule.chain_order());
    for (link, other) in walk(bank, first) {
        if rule.kinship(other) == Kinship::Equal {
            return Ok(None);
        }
        if rule
            .as_shared()
            .zip(other.as_shared())
            .is_some_and(|(new, old)| new.shares_count_with(old))
        {
            return Err(Table::ClusterIds);
        }
        if other.chain_order() < order {
            before = link;
        }
        (rules, breakers) = (rules + 1, breakers + is_breaker(other));
    }
    if rules > MOST_RULES_ON_A_RESOURCE {
        Err(Table::ResourceRules)
    } else if breakers > MOST_BREAKERS && !rule.is_from_pattern() {
        // A name that comes later cannot be refused, so patterns are exempt; only their reports are cut.
        Err(Table::ResourceBreakers)
    } else if rule.holds_places() && !Holds::<S>::EXIST {
        Err(Table::Holds)
    } else {
        Ok(Some(before))
    }
}
