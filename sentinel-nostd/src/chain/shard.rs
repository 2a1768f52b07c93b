//! A shard: some resources, their rules and their tables, under one lock.

use super::{Installed, Spec, walk};
use crate::{
    node::{Bank, Claims, Link},
    slots::{State, Tables, degrade::Forced, flow::Shape, select::DefaultContext},
    storage::{Empty, List, ResourceKey, Storage},
    time::Tick,
    window::{Count, Meter, Node},
};

/// Which parts of the chain a resource's calls need.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Needs(u8);

impl Needs {
    /// A call that ends has breakers or the default context's node to tell.
    pub const ENDINGS: Self = Self(1);
    /// It has dry runs, a forced breaker, or the patterns of the overflow node.
    pub const DETOUR: Self = Self(2);
    /// Its first rule is a token bucket on the first argument, which is all that a plain call spends from.
    pub const ONLY_TOKENS: Self = Self(4);
    /// A load has staged its other bank.
    const STAGED: Self = Self(8);
    pub const BREAKERS: Self = Self(16);

    #[inline(always)]
    pub fn has(self, need: Self) -> bool {
        self.0 & need.0 != 0
    }

    #[inline(always)]
    fn add(&mut self, need: Self, is_needed: bool) {
        self.0 |= if is_needed { need.0 } else { 0 };
    }
}

#[cfg(target_pointer_width = "64")]
type Running = u32;
/// One byte fits what would be padding, and a chip runs few calls at once.
#[cfg(not(target_pointer_width = "64"))]
type Running = u8;

/// A resource's state, other than its statistics.
pub(crate) struct Member {
    /// A call that keeps the window below this passes every rate rule and breaker. It is 0 unless all rules
    /// are plain rates, plain concurrency limits or closed breakers; see also [`Self::needs_one_node`].
    pub plain_ceiling: Count,
    /// Likewise for the calls running, or 0 if no rule limits them. A larger limit is left to the chain.
    plain_running: Running,
    pub abandoned: Count,
    pub default_context: DefaultContext,
    /// The first rule in each bank.
    pub first: [Link; 2],
    /// Which of the names that have had this slot it is, from 1. It is 0 while the name is being set up.
    pub incarnation: u8,
    pub bank: Bank,
    pub needs: Needs,
    pub forced: Forced,
    pub claims: Claims,
}

impl Empty for Member {
    const EMPTY: Self = Self {
        plain_ceiling: 0,
        abandoned: 0,
        default_context: DefaultContext::Unseen,
        first: [Link::NONE; 2],
        incarnation: 0,
        bank: Bank(false),
        plain_running: 0,
        needs: Needs(0),
        forced: Forced::No,
        claims: Claims::NONE,
    };
}

impl Member {
    /// Whether it is still the resource that `key` was given for.
    #[inline(always)]
    pub fn is(&self, key: ResourceKey) -> bool {
        self.incarnation == key.incarnation()
    }

    #[inline(always)]
    pub fn first_rule(&self) -> Link {
        *self.bank.of(&self.first)
    }

    #[inline(always)]
    pub fn is_staged(&self) -> bool {
        self.needs.has(Needs::STAGED)
    }

    #[inline(always)]
    pub fn has_plain_place(&self, node: &Node, weight: Count) -> bool {
        self.plain_running == 0
            || node.active().saturating_add(weight) < self.plain_running as Count
    }

    /// Whether a call with no context, which the ceiling admits, counts in no node but the resource's.
    /// Where every instruction counts, the ceiling is 0 otherwise.
    #[inline(always)]
    pub fn needs_one_node<S: Storage>(&self) -> bool {
        S::MASKS_INTERRUPTS || self.default_context.is_unsplit()
    }

    /// Whether the summary is enough to admit a call, which then has nothing to spend.
    #[inline(always)]
    pub fn admits_plainly(&self, node: &Node, weight: Count) -> bool {
        !self.needs.has(Needs::ONLY_TOKENS)
            && self.has_plain_place(node, weight)
            && node.passes_below(weight, self.plain_ceiling).is_some()
    }

    /// Works out again what lets calls skip parts of the chain.
    #[inline(never)]
    pub fn summarize<S: Storage>(&mut self, bank: &[Installed<S>], states: &[State]) {
        let is_alone = !self.is_staged()
            && (!S::MASKS_INTERRUPTS || self.default_context.is_unsplit())
            && self.forced != Forced::Open;
        let (mut ceiling, mut running) = (if is_alone { Count::MAX } else { 0 }, None);
        let mut needs = Needs(self.needs.0 & Needs::STAGED.0);
        needs.add(Needs::ENDINGS, self.default_context.is_split());
        needs.add(Needs::DETOUR, self.forced == Forced::Open);
        for (link, rule) in walk(bank, self.first_rule()) {
            // The overflow node alone has no incarnation.
            let is_unusual = rule.is_dry_run() || rule.is_from_pattern() && self.incarnation == 0;
            needs.add(Needs::DETOUR, is_unusual);
            let is_plain = match rule.spec() {
                _ if rule.cluster().is_some() => false,
                Some(Spec::Degrade(_)) => {
                    needs.add(Needs::ENDINGS, true);
                    needs.add(Needs::BREAKERS, true);
                    matches!(rule.state.get(states), Some(State::Closed { .. }))
                }
                Some(Spec::Flow(flow)) if flow.is_simple() => {
                    let below = flow.whole().saturating_add(1);
                    match flow.shape {
                        Shape::Reject => ceiling = ceiling.min(below),
                        _ => running = Some(below.min(running.unwrap_or(Running::MAX as Count))),
                    }
                    true
                }
                // A resource with keys from a pattern must note its last use, which only the chain does.
                Some(Spec::HotParam(tokens)) if tokens.is_plain() && !rule.is_from_pattern() => {
                    needs.add(Needs::ONLY_TOKENS, true);
                    link == self.first_rule()
                }
                spec => matches!(spec, Some(Spec::System(_))),
            };
            if is_unusual || !is_plain {
                ceiling = 0;
            }
        }
        (self.plain_ceiling, self.plain_running, self.needs) =
            (ceiling, running.unwrap_or(0) as Running, needs);
    }

    /// Makes calls watch for the load that is staging, while `live` is the bank in force.
    pub fn stage(&mut self, live: Bank) {
        // A resource with no rules has not followed the loads, and has nothing in either bank.
        (self.bank, self.plain_ceiling) = (live, 0);
        self.needs.add(Needs::STAGED, true);
    }

    /// Ends the watch for a load.
    pub fn unstage<S: Storage>(&mut self, banks: &Banks<S>, tables: &Tables<S>) {
        if self.is_staged() {
            self.needs = Needs(0);
            self.summarize(self.bank.of(banks).items(), tables.states.items());
        }
    }

    /// Puts the staged rules in force, if `live` has become their bank. Says whether it did.
    #[inline(always)]
    pub fn settle<S: Storage>(
        &mut self,
        banks: &mut Banks<S>,
        tables: &mut Tables<S>,
        live: Bank,
    ) -> bool {
        let is_due = self.is_staged() && self.bank != live;
        if is_due {
            self.take_over(banks, tables);
        }
        is_due
    }

    #[cold]
    #[inline(never)]
    fn take_over<S: Storage>(&mut self, banks: &mut Banks<S>, tables: &mut Tables<S>) {
        let (old, new) = self.bank.split(banks);
        self.bank = self.bank.other();
        let mut link = self.first_rule();
        while let Some(rule) = link.get_mut(new.items_mut()) {
            rule.take_over(rule.predecessor.get(old.items()), tables);
            link = rule.next;
        }
        self.unstage(banks, tables);
    }
}

pub(crate) type Banks<S> = [<S as Storage>::Rules<Installed<S>>; 2];

pub(crate) struct Shard<S: Storage> {
    pub members: S::Members<Member>,
    pub banks: Banks<S>,
    pub tables: Tables<S>,
    latest: Tick,
}

impl<S: Storage> Empty for Shard<S> {
    const EMPTY: Self = Self {
        tables: Empty::EMPTY,
        banks: Empty::EMPTY,
        members: Empty::EMPTY,
        latest: Tick::new(0),
    };
}

impl<S: Storage> Shard<S> {
    /// The time to decide by: a reading from before the latest counts as the latest.
    #[inline(always)]
    pub fn time_at(&self, now: u64) -> u64 {
        self.latest.get().max(now)
    }

    #[inline(always)]
    pub fn advance(&mut self, now: u64) -> u64 {
        self.latest = Tick::new(self.time_at(now));
        self.latest.get()
    }
}

/// A shard, and its resources' statistics, which can be read without its lock.
#[repr(C)]
pub(crate) struct Block<S: Storage> {
    pub shard: S::Lock<Shard<S>>,
    pub meters: S::Members<Meter<S>>,
}

impl<S: Storage> Empty for Block<S> {
    const EMPTY: Self = Self { shard: Empty::EMPTY, meters: Empty::EMPTY };
}
