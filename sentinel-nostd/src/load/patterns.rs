//! Pattern rules: each resource gets its own copy of those that match it, when it is made and at each load.
//!
//! The overflow node gets a copy of all of them. Its calls bring the list of those that match their name.

use super::{
    Load, Stager, Turn,
    commit::Sweep,
    translate::{Problem, with_own_exceptions},
};
use crate::{
    chain::{Installed, Registry, Role, Sentinel, Shard, Spec, Work, walk},
    node::{Bank, Link},
    rule::{KeyLimit, LoadError, Millis, Owner, PackedId, RuleKind},
    slots::{Engine, Matched, flow::Keeps},
    storage::{List, Lock, Names, PatternRule, Patterns, ResourceKey, Storage},
    time::Clock,
};

/// A set of kinds of rule.
#[derive(Clone, Copy, Default)]
struct Kinds(u8);

impl Kinds {
    fn add(&mut self, kind: RuleKind) {
        self.0 |= 1 << kind as u8;
    }

    fn has(self, kind: RuleKind) -> bool {
        self.0 & 1 << kind as u8 != 0
    }
}

/// A call that goes to the overflow node without matching its name, as there are no patterns.
struct Unmatched<'a, L: Lock<Registry>>(&'a L);

impl<'a, L: Lock<Registry>> Unmatched<'a, L> {
    fn begin(lock: &'a L) -> Option<Self> {
        lock.with(|registry| {
            registry.unmatched =
                registry.unmatched.checked_add(1).filter(|_| !registry.has_patterns)?;
            Some(Self(lock))
        })
    }
}

impl<L: Lock<Registry>> Drop for Unmatched<'_, L> {
    fn drop(&mut self) {
        self.0.with(|registry| registry.unmatched -= 1);
    }
}

impl<C: Clock, S: Storage, H> Sentinel<C, S, H> {
    /// Calls `found` for the pattern rules that hold for `name`, beside exact rules of the kinds in `exact`.
    fn patterns_for(
        &self,
        bank: Bank,
        name: &str,
        exact: Kinds,
        found: &mut dyn FnMut(Owner, PatternRule<'_>),
    ) {
        let (mut given, mut has_fallback) = (exact, false);
        self.patterns.matching(bank.0, Some(name), &mut |owner, pattern| {
            has_fallback |= pattern.is_fallback;
            if !pattern.is_fallback && !exact.has(pattern.rule.kind()) {
                if !pattern.rule.is_dry_run() {
                    given.add(pattern.rule.kind());
                }
                found(owner, pattern);
            }
        });
        if has_fallback {
            self.patterns.matching(bank.0, Some(name), &mut |owner, pattern| {
                if pattern.is_fallback && !given.has(pattern.rule.kind()) {
                    found(owner, pattern);
                }
            });
        }
    }

    /// Runs `body` with the pattern rules for a name that has no node, and keeps loads off meanwhile.
    /// If they are too many to list, it gets none, and all apply.
    #[cold]
    pub(crate) fn with_matched<R>(
        &self,
        name: &str,
        body: impl FnOnce(Option<&Matched>) -> R,
    ) -> R {
        if let Some(_unmatched) = Unmatched::begin(&self.registry) {
            return body(None);
        }
        let _turn = Turn::take(self, Work::Making);
        let (mut matched, mut is_whole) = (Matched::new(), true);
        self.patterns_for(self.live_bank(), name, Kinds::default(), &mut |owner, pattern| {
            is_whole &= matched.push(PackedId::new(owner, pattern.position)).is_ok();
        });
        body(is_whole.then_some(&matched))
    }

    /// Lets calls in to a resource that has just been made, once it has the pattern rules in force.
    pub(super) fn open(&self, resource: ResourceKey, name: &str) {
        if !S::HAS_PATTERNS {
            return;
        }
        let bank = self.live_bank();
        let mut stager = Stager { sentinel: self, bank, taken: Default::default() };
        // The load found these valid, and they find no room only when a million nodes are in use.
        stager.stage_patterns(resource, Some(name)).ok();
        stager.place_states(resource.slot());
        self.leave_bank(resource.slot(), bank.other());
        self.with_slot(resource.slot(), |shard, place, _| {
            let member = shard.members.as_mut().get_mut(place)?;
            member.incarnation = resource.incarnation();
            member.summarize(member.bank.of(&shard.banks).items(), shard.tables.states.items());
            Some(())
        });
    }

    /// Takes away the rules of a resource that only patterns gave any, unless they still remember a call.
    pub(super) fn drop_pattern_rules(
        &self,
        shard: &mut Shard<S>,
        place: usize,
        now: u64,
    ) -> Option<()> {
        let member = shard.members.as_ref().get(place)?;
        let rules = walk(member.bank.of(&shard.banks).items(), member.first_rule());
        let idle_millis = Self::HZ.nanos(now.saturating_sub(shard.tables.last_use())) / 1_000_000;
        rules.map(|(_, rule)| memory(rule)).all(|memory| memory <= idle_millis).then_some(())?;
        for bank in [Bank(false), Bank(true)] {
            let mut sweep = Sweep::new(bank, now);
            while let Some(()) = self.sweep(shard, &mut sweep) {}
        }
        Some(())
    }
}

/// For how many milliseconds after a call the rule may decide differently because of it.
fn memory<S: Storage>(rule: &Installed<S>) -> u64 {
    let millis = |time: Millis| u64::from(time.0);
    match rule.spec() {
        Some(Spec::Flow(flow)) if flow.keeps() != Keeps::Nothing => {
            let (calls, scale) = flow.count().as_fraction();
            let periods = 2.max(scale.checked_div(calls).unwrap_or(0) + 1);
            millis(flow.span.max(flow.period()))
                .saturating_mul(periods)
                .saturating_add(millis(flow.max_wait))
        }
        Some(Spec::Degrade(breaker)) => {
            millis(breaker.limits.window) + 2 * millis(breaker.limits.open_for)
        }
        Some(Spec::HotParam(rule)) => match rule.policy.limit {
            KeyLimit::Tokens { period, burst } => {
                let least_count =
                    if rule.exceptions.ring == Link::NONE { rule.policy.count.max(1) } else { 1 };
                millis(period).saturating_mul(2 + u64::from(burst) / least_count)
            }
            KeyLimit::Paced { period, max_wait } => millis(period) + millis(max_wait),
            KeyLimit::Concurrency => 0,
        },
        _ => 0,
    }
}

impl<C: Clock, S: Storage, H> Stager<'_, C, S, H> {
    /// Stages the pattern rules for the resource `name`, or all of them for the overflow node.
    fn stage_patterns(
        &mut self,
        resource: ResourceKey,
        name: Option<&str>,
    ) -> Result<(), (PackedId, Problem)> {
        let (sentinel, bank) = (self.sentinel, self.bank);
        let mut result = Ok(());
        let mut stage = |owner, PatternRule { position, rule, .. }: PatternRule<'_>| {
            let (id, role) = (PackedId::new(owner, position), Role::new(rule.is_dry_run(), true));
            let staged = self.vet(&rule).and_then(|()| {
                with_own_exceptions(&rule, |exceptions| {
                    self.translate(&rule, exceptions, (id, role), resource)
                })
            });
            result = result.and(staged.map_err(|problem| (id, problem)));
        };
        let Some(name) = name else {
            sentinel.patterns.matching(bank.0, None, &mut stage);
            return result;
        };
        let mut exact = Kinds::default();
        sentinel.with_slot(resource.slot(), |shard, place, _| {
            let staged = walk(
                bank.of(&shard.banks).items(),
                *bank.of(&shard.members.as_ref().get(place)?.first),
            );
            staged
                .filter(|(_, rule)| !rule.is_dry_run())
                .for_each(|(_, rule)| exact.add(rule.stored.kind()));
            Some(())
        });
        sentinel.patterns_for(bank, name, exact, &mut stage);
        result
    }
}

impl<C: Clock, S: Storage, H> Load<'_, C, S, H> {
    /// Stages every owner's pattern rules. It must follow the exact rules, which replace them.
    pub(super) fn stage_patterns(&mut self) -> Result<(), LoadError> {
        if !S::HAS_PATTERNS || !self.has_patterns.1 {
            return Ok(());
        }
        let sentinel = self.stager.sentinel;
        // Calls that set out before there were patterns would meet all of them, matching or not.
        while sentinel.registry.with(|registry| registry.unmatched > 0) {
            S::Patterns::pause();
        }
        let explain = |(id, problem): (PackedId, Problem)| problem.at(id.unpack().position);
        // This comes first, as it makes the resources that patterns relate to.
        self.stager.stage_patterns(ResourceKey::OVERFLOW, None).map_err(explain)?;
        for (resource, name) in sentinel.slots().filter_map(|slot| sentinel.names.in_slot(slot)) {
            self.stager.stage_patterns(resource, Some(&name)).map_err(explain)?;
        }
        Ok(())
    }
}
