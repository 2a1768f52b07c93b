//! The end of a call.

use super::{Installed, Needs, Sentinel, Shard, Spec, walk};
use crate::{
    node::{Holds, Link},
    slots::{
        Ended, Ending, Engine, Tables, Ticket, Trail,
        degrade::Forced,
        flow, hot_param,
        log::{Events, Hooks, Observer},
        statistics,
    },
    storage::{List, Lock, Names, ResourceKey, Storage},
    time::Clock,
};

/// The name that observers are given for a call that ends in the overflow node.
pub const OVERFLOW_RESOURCE: &str = "sentinel_overflow";

impl<C: Clock, S: Storage, H: Hooks> Sentinel<C, S, H> {
    /// Takes the ticket apart, so that it crosses into the one copy of this code in registers.
    #[inline(always)]
    pub(crate) fn finish(&self, ticket: Ticket, ending: Ending) {
        let Ticket { start, resource, weight, trail } = ticket;
        let trail = if trail.is_empty() { None } else { Some(&{ trail }) };
        self.finish_in_parts(start, resource, weight, ending, trail);
    }

    #[inline(never)]
    fn finish_in_parts(
        &self,
        start: u64,
        resource: ResourceKey,
        weight: u32,
        ending: Ending,
        trail: Option<&Trail>,
    ) {
        let now = self.clock.now();
        let mut events = Events::new();
        let ended = self.with_slot(
            resource.slot(),
            #[inline(always)]
            |shard, place, meter| {
                let now = shard.advance(now);
                let is_timed = trail.is_some_and(|trail| trail.is_timed());
                let response_ticks = if is_timed { start } else { now - start.min(now) };
                let ended = Ended { ending, weight, response_ticks, now };
                meter.catch_up(now, Self::HZ).depart(statistics::departure(&ended));
                let member = shard.members.as_ref().get(place)?;
                if member.needs.has(Needs::ENDINGS)
                    || trail.is_some()
                    || ending == Ending::Abandoned
                {
                    self.finish_elsewhere(
                        shard,
                        resource,
                        trail.unwrap_or(&Trail::NONE),
                        &{ ended },
                        &mut events,
                    );
                }
                Some(ended)
            },
        );
        let is_stray = trail.is_some_and(|trail| trail.nodes().is_stray);
        if let Some(ended) =
            ended.filter(|_| is_stray || H::Observer::SEES_EVERY_CALL || events.has_changes())
        {
            self.finish_unlocked(resource, is_stray, &{ ended }, &events);
        }
    }

    /// Ends the call in its other nodes, its keys and its breakers.
    #[inline(never)]
    fn finish_elsewhere(
        &self,
        Shard { tables, banks, members, .. }: &mut Shard<S>,
        resource: ResourceKey,
        trail: &Trail,
        ended: &Ended,
        events: &mut Events<H::Observer>,
    ) {
        let Some(member) = members.as_mut().get_mut(Self::locate(resource.slot()).1) else {
            return;
        };
        member.settle(banks, tables, self.live_bank());
        if ended.ending == Ending::Abandoned {
            member.abandoned = member.abandoned.saturating_add(1);
        }
        tables.note_use(ended.now);
        statistics::depart_labels(
            trail.nodes(),
            &tables.labels,
            member.default_context,
            ended,
            Self::HZ,
        );
        let inbound = self.inbound_node().filter(|_| trail.is_inbound());
        for inbound in inbound.into_iter().chain(self.trial_node().filter(|_| trail.is_on_trial()))
        {
            let departure = statistics::departure(ended);
            inbound.system.with(|_| inbound.meter.catch_up(ended.now, Self::HZ).depart(departure));
        }

        let has_breakers = member.forced == Forced::No && member.needs.has(Needs::BREAKERS);
        let first = if has_breakers { member.first_rule() } else { Link::NONE };
        let breakers =
            Breakers { rules: member.bank.of(banks).items(), first, ended, probe: trail.probe() };
        let is_overflow = S::HAS_PATTERNS && resource == ResourceKey::OVERFLOW;
        if Holds::<S>::EXIST && trail.held != 0 {
            self.give_back_holds(trail.held, tables, is_overflow.then_some(&breakers), events);
        }
        if !is_overflow && breakers.record::<Self, _>(tables, events, |_| true) {
            member.summarize(breakers.rules, tables.states.items());
        }
    }

    /// In the overflow node, a hold may also stand for a breaker that the call met.
    #[inline(never)]
    fn give_back_holds(
        &self,
        mut held: u32,
        tables: &mut Tables<S>,
        met: Option<&Breakers<'_, S>>,
        events: &mut Events<H::Observer>,
    ) {
        while let Some(key) = tables.holds.give_back(&mut held) {
            hot_param::release(tables, key);
            flow::release(tables, key);
            if let Some(breakers) = met.filter(|_| S::HAS_PATTERNS) {
                breakers.record::<Self, _>(tables, events, |rule| key == rule.breaker_hold());
            }
        }
    }

    #[inline(never)]
    fn finish_unlocked(
        &self,
        resource: ResourceKey,
        is_stray: bool,
        ended: &Ended,
        events: &Events<H::Observer>,
    ) {
        if is_stray {
            self.with_overflow_node(|node| node.depart(statistics::departure(ended)));
        }
        if !H::Observer::IS_EMPTY {
            let stored = self.names.in_slot(resource.slot());
            let name = stored.as_ref().map_or(OVERFLOW_RESOURCE, |(_, name)| name);
            let outcome = match ended.ending {
                Ending::With(outcome) => Some(outcome),
                Ending::Abandoned => None,
            };
            self.hooks.observer().ended(name, outcome, Self::HZ.duration(ended.response_ticks));
            events.report_changes(self.hooks.observer(), name);
        }
    }
}

/// A resource's rules, and the call whose end its breakers are to count.
struct Breakers<'a, S: Storage> {
    rules: &'a [Installed<S>],
    first: Link,
    ended: &'a Ended,
    probe: u32,
}

impl<S: Storage> Breakers<'_, S> {
    /// Says whether any changed state.
    #[inline(always)]
    fn record<E: Engine, O: Observer>(
        &self,
        tables: &mut Tables<S>,
        events: &mut Events<O>,
        was_met: impl Fn(&Installed<S>) -> bool,
    ) -> bool {
        let mut has_changed = false;
        for (_, rule) in walk(self.rules, self.first) {
            if let Some(Spec::Degrade(breaker)) = rule.spec().filter(|_| was_met(rule))
                && let Some(state) = rule.state.get_mut(tables.states.items_mut())
            {
                let before = state.of_breaker();
                breaker.record::<E>(state, self.ended, self.probe);
                has_changed |= before != state.of_breaker();
                events.breaker_changed(rule.id, rule.is_dry_run(), before, state.of_breaker());
            }
        }
        has_changed
    }
}
