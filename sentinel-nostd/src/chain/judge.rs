//! The chain itself: a call's way through the slots, under its resource's lock.

use super::{
    Installed, Member, Needs, Sentinel, Shard, Spec, detour::detour, installed::count_refusal,
};
use crate::{
    node::{Bank, Link},
    rule::{PackedId, RuleKind},
    slots::{
        Attempt, Denial, Engine, Pause, Refusal, Site,
        custom::Slot,
        keyed::Spend,
        log::{Events, Hooks, Observer},
        select, statistics,
        system::System,
    },
    storage::{Ambient, List, Lock, Storage},
    time::Clock,
    window::{Arrival, Meter, Node},
};

/// What crosses the lock's edge beside the answer: the user's verdict in, and what is left to do out.
pub(crate) struct Errands<O> {
    pub slot_verdict: Result<(), Refusal>,
    pub events: Events<O>,
    pub stray: Option<Arrival>,
    /// The system rule that refused the call, or would have were it not a dry run.
    pub system_refusal: Option<PackedId>,
}

impl<O: Observer> Errands<O> {
    #[inline(always)]
    pub fn new(slot_verdict: Result<(), Refusal>) -> Self {
        Self { slot_verdict, events: Events::new(), stray: None, system_refusal: None }
    }
}

/// The system rules and the node of all inbound calls, with their lock held.
type Inbound<'a> = (&'a mut System, &'a Node);

/// Some of a resource's rules, and what follows them in the chain.
pub(super) struct Stretch<'a, S: Storage, Filter> {
    pub rules: &'a [Installed<S>],
    pub first: Link,
    /// The first rule that is not part of it.
    pub end: Link,
    pub applies: Filter,
    /// The answer if every rule passes the call.
    pub afterwards: Result<(), Refusal>,
}

impl<C: Clock, S: Storage, H: Hooks> Sentinel<C, S, H> {
    #[inline(always)]
    pub(crate) fn run_chain(
        &self,
        shard: &mut Shard<S>,
        meter: &Meter<S>,
        call: &mut Attempt<'_>,
        errands: Option<&mut Errands<H::Observer>>,
    ) -> Result<(), Refusal> {
        let verdict = match self.inbound_node().filter(|_| call.request.inbound) {
            None => self.run_slots(shard, meter, call, errands, None),
            Some(inbound) => inbound.system.with(|system| {
                let node = inbound.meter.catch_up(call.now, Self::HZ);
                self.run_slots(shard, meter, call, errands, Some(&mut (system, node)))
            }),
        };
        if verdict.is_err() {
            S::Ambient::note_refusal();
        }
        verdict
    }

    /// Does any upkeep, selects the call's nodes, asks the rules in order, and counts the call.
    ///
    /// With the inbound node's lock held too, one reading of the live bank serves for all rules.
    #[inline(never)]
    fn run_slots(
        &self,
        Shard { tables, banks, members, .. }: &mut Shard<S>,
        meter: &Meter<S>,
        call: &mut Attempt<'_>,
        mut errands: Option<&mut Errands<H::Observer>>,
        inbound: Option<&mut Inbound<'_>>,
    ) -> Result<(), Refusal> {
        let mut inbound = inbound.filter(|_| S::FEATURES.system);
        let place = Self::locate(call.resource.slot()).1;
        let member = members.as_mut().get_mut(place).ok_or(Refusal::NO_PLACE)?;
        let live = self.live_bank();
        let has_settled = member.settle(banks, tables, live);
        if call.may_pause::<S>() && (has_settled || !meter.node.is_current(call.now)) {
            Self::pause_for_upkeep(call, meter, has_settled);
            return Ok(());
        }
        tables.note_use(call.now);
        let rules = member.bank.of_mut(banks).items_mut();
        let mut site = Site { engine: self, tables, node: meter.catch_up(call.now, Self::HZ) };
        select_nodes(member, rules, call, &mut site);

        let (afterwards, events) = match errands.as_deref_mut() {
            Some(errands) if Self::HAS_HOOKS => (errands.slot_verdict, &mut errands.events),
            _ => (Ok(()), &mut Events::new()),
        };
        let mut first = member.first_rule();
        let mut verdict = Ok(());
        if let Some((system, node)) = inbound.as_deref_mut() {
            verdict = judge_authority(rules, &mut first, call, &site)
                .and_then(|()| system.judge(live, (node, call.weight()), call.now, Self::HZ));
        }
        if verdict.is_ok() {
            verdict = Self::judge_rest((member, rules, first), call, &mut site, afterwards, events);
        }
        // A call that paused, or that must ask for tokens, comes again and is counted then.
        if S::MASKS_INTERRUPTS && call.pause == Pause::Taken {
            return Ok(());
        }
        if verdict.is_err_and(|refusal| refusal.is_shortage::<S>()) {
            return verdict;
        }

        let arrival = statistics::arrive(call, &site, verdict.is_ok());
        let mut system_refusal = blame(rules, member, verdict);
        if let Some((system, node)) = inbound {
            node.arrive(arrival);
            if verdict.is_ok() {
                system_refusal = self.pass_system(system, call, live, events);
            }
        }
        if let Some(errands) = errands {
            errands.stray = call.nodes.is_stray.then_some(arrival);
            errands.system_refusal = system_refusal;
        }
        verdict
    }

    /// Where the lock masks interrupts, taking over new rules or turning the buckets is enough for one hold.
    #[inline(always)]
    fn pause_for_upkeep(call: &mut Attempt<'_>, meter: &Meter<S>, has_settled: bool) {
        if !has_settled {
            meter.catch_up(call.now, Self::HZ);
        }
        call.pause = Pause::Taken;
    }

    /// Asks the rules from `first` on: hot-parameter rules, flow rules and breakers.
    #[inline(always)]
    fn judge_rest(
        (member, rules, first): (&Member, &mut [Installed<S>], Link),
        call: &mut Attempt<'_>,
        site: &mut Site<'_, Self>,
        afterwards: Result<(), Refusal>,
        events: &mut Events<H::Observer>,
    ) -> Result<(), Refusal> {
        if !S::MASKS_INTERRUPTS && member.admits_plainly(site.node, call.weight()) {
            return afterwards;
        }
        if Self::HAS_DETOURS && member.needs.has(Needs::DETOUR) {
            return detour((member, rules, first), call, site, afterwards, events);
        }
        let afterwards =
            if Self::HAS_DETOURS { afterwards } else { member.forced.verdict().and(afterwards) };
        let stretch = Stretch { rules, first, end: Link::NONE, applies: |_: &_| true, afterwards };
        stretch.judge(call, site, events)
    }

    /// Lets the system rules spend for an admitted call. Returns the dry run that would have refused it.
    #[inline(always)]
    fn pass_system(
        &self,
        system: &mut System,
        call: &mut Attempt<'_>,
        live: Bank,
        events: &mut Events<H::Observer>,
    ) -> Option<PackedId> {
        system.spend();
        if S::FEATURES.dry_run && system.has_dry_runs(live) {
            return self.try_system_rules(call, live, events);
        }
        None
    }

    pub(crate) const HAS_HOOKS: bool = !(H::Slot::IS_EMPTY && H::Observer::IS_EMPTY);
    /// Without these, a forced breaker is the only thing out of the ordinary, and needs no second chain.
    const HAS_DETOURS: bool = S::FEATURES.dry_run || S::HAS_PATTERNS;
}

/// Finds the call's context and origin nodes.
#[inline(always)]
fn select_nodes<E: Engine>(
    member: &mut Member,
    rules: &[Installed<E::Storage>],
    call: &mut Attempt<'_>,
    site: &mut Site<'_, E>,
) {
    if call.request.caller.is_some() || !member.default_context.is_unsplit() {
        let before = member.default_context;
        select::select(call, site, &mut member.default_context, member.bank);
        if member.default_context != before {
            member.summarize(rules, site.tables.states.items());
        }
    }
}

/// Counts a refusal on its rule. A system rule is under another lock, so that one is returned instead.
#[inline(always)]
fn blame<S: Storage>(
    rules: &mut [Installed<S>],
    member: &Member,
    verdict: Result<(), Refusal>,
) -> Option<PackedId> {
    let refusal = verdict.err().filter(|_| S::FEATURES.dry_run)?;
    if refusal.kind() == Some(RuleKind::System) {
        return Some(refusal.packed_rule());
    }
    count_refusal(rules, member.first_rule(), refusal.packed_rule());
    None
}

/// Asks the rules that come before the system slot, and moves `link` past them.
#[inline(always)]
fn judge_authority<E: Engine>(
    rules: &[Installed<E::Storage>],
    link: &mut Link,
    call: &Attempt<'_>,
    site: &Site<'_, E>,
) -> Result<(), Refusal> {
    while let Some(rule) = link.get(rules).filter(|rule| !rule.is_dry_run()) {
        let Some(Spec::Authority(authority)) = rule.spec() else { break };
        if call.request.matches(rule.id) {
            let by_rule = |denial: Denial| denial.by(RuleKind::Authority, rule.id, call.now, E::HZ);
            authority.judge(call, site).map_err(by_rule)?;
        }
        *link = rule.next;
    }
    Ok(())
}

impl<S: Storage, Filter: Fn(&Installed<S>) -> bool> Stretch<'_, S, Filter> {
    /// Asks every rule in order, and lets them spend only if all agree.
    #[inline(always)]
    pub fn judge<E: Engine<Storage = S>, O: Observer>(
        self,
        call: &mut Attempt<'_>,
        site: &mut Site<'_, E>,
        events: &mut Events<O>,
    ) -> Result<(), Refusal> {
        let (mut link, mut end, mut round) = (self.first, self.end, Spend::Later);
        // A shared rule's shortage is the answer only if nothing refuses, so no server is asked in vain.
        let mut afterwards = self.afterwards;
        loop {
            let mut last = end;
            while let Some(rule) = link.get(self.rules).filter(|_| link != end) {
                (last, link) = (link, rule.next);
                // Nothing can refuse after the last rule, so it spends at once: a lone rule is asked only once.
                let spend = if link == end && afterwards.is_ok() { Spend::Now } else { round };
                // A relate rule's node may have moved on since the first round, but its answer stands.
                let is_asked = round == Spend::Later || rule.spends();
                if is_asked && (self.applies)(rule) {
                    let verdict = rule.judge(call, site, spend, events);
                    if verdict.is_err_and(|refusal| refusal.is_shortage::<S>()) {
                        afterwards = afterwards.and(verdict);
                    } else if round == Spend::Later {
                        verdict?;
                    }
                }
            }
            afterwards?;
            if !call.owes {
                return Ok(());
            }
            (link, end, round) = (self.first, last, Spend::Now);
            (call.owes, call.holds_wanted) = (false, 0);
        }
    }
}
