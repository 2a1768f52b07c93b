//! The rules in force, and what they have left.

use core::{fmt, iter};

use super::NodeView;
use crate::{
    chain::{DryRunCounts, Installed, Sentinel, Shard, Spec, walk},
    entry::{Call, Resource, Target},
    node::{Claim, LabelId, LabelKind, LabelName, Link, Ring},
    rule::{AuthorityRule, BreakerRule, Callers, FlowRule, KeyRoom, KeyRule, Rule, RuleId, Scope},
    slots::{
        Caller,
        authority::Listed,
        degrade::{BreakerState, Forced},
        flow::Reference,
        log::Hooks,
    },
    storage::{DEFAULT_CONTEXT, List, Map, Maybe, Names, Storage},
    time::Clock,
};

/// A rule in force, as it was when it was listed.
pub struct LoadedRule<Name> {
    /// Its owner, and its place in that owner's load.
    pub id: RuleId,
    /// Whether it is one resource's copy of a pattern rule. That of the overflow node has no resource name.
    pub is_from_pattern: bool,
    /// The rule with every name empty.
    nameless: Rule<'static>,
    resource: Option<Name>,
    origin: Option<Name>,
    reference: Option<Name>,
    breaker_state: Option<BreakerState>,
    counts: DryRunCounts,
    list: (usize, Link),
}

impl<Name: crate::storage::Name> LoadedRule<Name> {
    /// The rule, without its list. [`Sentinel::listed_origins`] has an authority rule's; a hot-parameter
    /// rule's exceptions are kept only as hashes.
    pub fn rule(&self) -> Rule<'_> {
        let [resource, origin, reference] = [&self.resource, &self.origin, &self.reference]
            .map(|name| name.as_deref().unwrap_or_default());
        match self.nameless {
            Rule::Authority(rule) => Rule::Authority(AuthorityRule { resource, ..rule }),
            Rule::System(rule) => Rule::System(rule),
            Rule::HotParam(rule) => Rule::HotParam(KeyRule { resource, ..rule }),
            Rule::Degrade(rule) => Rule::Degrade(BreakerRule { resource, ..rule }),
            Rule::Flow(rule) => {
                let callers =
                    if self.origin.is_some() { Callers::Origin(origin) } else { rule.callers };
                let scope = match rule.scope {
                    Scope::Direct => Scope::Direct,
                    Scope::Related(_) => Scope::Related(reference),
                    Scope::Context(_) if reference.is_empty() => Scope::Context(DEFAULT_CONTEXT),
                    Scope::Context(_) => Scope::Context(reference),
                };
                Rule::Flow(FlowRule { resource, callers, scope, ..rule })
            }
        }
    }

    /// Its own state, if it is a breaker. Forcing the resource open does not show here.
    pub fn breaker_state(&self) -> Option<BreakerState> {
        self.breaker_state
    }

    /// The calls that it has refused since it was loaded or edited, or would have if it is a dry run.
    /// They are counted where the capacity has [dry runs](crate::Features::dry_run), as on std.
    pub fn refusals(&self) -> u64 {
        self.counts.refused
    }

    /// What it would have done since it was loaded or edited, if it is a dry run.
    pub fn dry_run_counts(&self) -> Option<DryRunCounts> {
        self.nameless.is_dry_run().then_some(self.counts)
    }
}

impl<Name: crate::storage::Name> fmt::Debug for LoadedRule<Name> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoadedRule").field("id", &self.id).field("rule", &self.rule()).finish()
    }
}

impl<S: Storage> Installed<S> {
    fn breaker_state(&self, shard: &Shard<S>) -> Option<BreakerState> {
        let Spec::Degrade(_) = self.spec()? else { return None };
        Some(self.state.get(shard.tables.states.items())?.of_breaker())
    }

    fn without_names(&self, shard: &Shard<S>) -> Option<Rule<'static>> {
        let (resource, cluster, dry_run) = ("", self.cluster().copied(), self.is_dry_run());
        Some(match self.spec()? {
            Spec::Authority(rule) => Rule::Authority(AuthorityRule {
                resource,
                access: rule.access,
                origins: "",
                dry_run,
            }),
            Spec::System(rule) => Rule::System(*rule),
            Spec::HotParam(rule) => Rule::HotParam(KeyRule {
                resource,
                policy: rule.policy,
                exceptions: &[],
                cluster,
                dry_run,
            }),
            Spec::Degrade(rule) => {
                Rule::Degrade(BreakerRule { resource, policy: rule.policy(), dry_run })
            }
            Spec::Flow(rule) => {
                let room = shard.tables.rings.get(self.state).map_or(KeyRoom::DEFAULT, Ring::room);
                let callers =
                    if rule.is_for_others() { Callers::Others(room) } else { Callers::All };
                let (scope, count, limit) = (rule.scope(""), rule.count(), rule.limit());
                Rule::Flow(FlowRule { resource, callers, scope, count, limit, cluster, dry_run })
            }
        })
    }
}

impl<C: Clock, S: Storage, H> Sentinel<C, S, H> {
    /// The rules in force, resource by resource in chain order. A load meanwhile may show in part.
    pub fn rules(&self) -> impl Iterator<Item = LoadedRule<S::Name>> {
        self.slots().flat_map(move |slot| (0..).map_while(move |nth| self.nth_rule(slot, nth)))
    }

    fn nth_rule(&self, slot: usize, nth: usize) -> Option<LoadedRule<S::Name>> {
        let name_in = |slot| self.names.in_slot(slot).map(|(_, name)| name);
        let (mut loaded, reference) = self.with_rules(slot, |shard, bank, first| {
            let (_, rule) = walk(bank, first).nth(nth)?;
            let (origin, reference) = match rule.spec()? {
                Spec::Flow(flow) => (flow.origin(), flow.reference()),
                _ => (None, Reference::None),
            };
            let label =
                |id: Option<LabelId>| shard.tables.labels.get(id?).map(|label| label.name.clone());
            let loaded = LoadedRule {
                id: rule.id.unpack(),
                is_from_pattern: rule.is_from_pattern(),
                nameless: rule.without_names(shard)?,
                resource: None,
                origin: label(origin),
                reference: label(reference.context()),
                breaker_state: rule.breaker_state(shard),
                counts: rule.counts.get().copied().unwrap_or_default(),
                list: (slot, rule.list()),
            };
            Some((loaded, reference))
        })?;
        loaded.resource = name_in(slot);
        if let Reference::Resource(related) = reference {
            loaded.reference = name_in(related.slot());
        }
        Some(loaded)
    }

    /// The origins on an authority rule's list. Ask before rules are loaded again.
    pub fn listed_origins(&self, rule: &LoadedRule<S::Name>) -> impl Iterator<Item = S::Name> {
        let (slot, ring) = rule.list;
        let list = self.with_slot(slot, |shard, _, _| Some(shard.tables.rings.get(ring)?.entries));
        let mut key = list.map_or(0, |list| list.last_key());
        let origins = iter::from_fn(move || {
            self.with_slot(slot, |shard, _, _| {
                key = list?.key_after(&shard.tables.listed, key)?;
                match &shard.tables.listed.find(key)?.value {
                    Listed::Origin(name) => Some(name.clone()),
                    Listed::Exception(_) => None,
                }
            })
        });
        origins.take(list.map_or(0, |list| list.len() as usize))
    }
}

impl<C: Clock, S: Storage, H: Hooks> Resource<'_, C, S, H> {
    /// The state of the resource's most restrictive breaker, if it has any or is forced open.
    pub fn breaker_state(self) -> Option<BreakerState> {
        self.node().breaker_state()
    }

    /// See [`Call::remaining`].
    pub fn remaining(self) -> Option<u64> {
        self.to_call().remaining()
    }
}

impl<C: Clock, S: Storage, H> NodeView<'_, C, S, H> {
    /// See [`Resource::breaker_state`].
    pub fn breaker_state(self) -> Option<BreakerState> {
        let key = self.resource?;
        self.sentinel.with_rules(key.slot(), |shard, bank, first| {
            let member = shard
                .members
                .as_ref()
                .get(Sentinel::<C, S, H>::locate(key.slot()).1)
                .filter(|member| member.is(key))?;
            let in_force = walk(bank, first).filter(|(_, rule)| !rule.is_dry_run());
            let forced = (member.forced == Forced::Open).then_some(BreakerState::Open);
            in_force.filter_map(|(_, rule)| rule.breaker_state(shard)).chain(forced).max()
        })
    }
}

impl<C: Clock, S: Storage, H: Hooks> Call<'_, '_, C, S, H> {
    /// The least that is left under the local strict rules that would apply to this call, if any would.
    pub fn remaining(self) -> Option<u64> {
        let sentinel = self.sentinel;
        let resource = match self.described.target {
            Target::Handle(key) => key,
            Target::Name(name) => sentinel.names.find(name)?,
        };
        let left = sentinel.with_caller(
            &self.described.context,
            |&Caller { entrance, origin, .. }| {
                let now = sentinel.clock.now();
                sentinel.with_rules(resource.slot(), |shard, bank, first| {
                    let member = shard
                        .members
                        .as_ref()
                        .get(Sentinel::<C, S, H>::locate(resource.slot()).1)?;
                    let labels = &shard.tables.labels;
                    let context = labels.find(
                        resource,
                        LabelKind::Context,
                        entrance.unwrap_or(LabelName::DEFAULT_CONTEXT),
                    );
                    let origin_id =
                        origin.and_then(|origin| labels.find(resource, LabelKind::Origin, origin));
                    let claims = origin_id.and_then(|id| labels.get(id)).map(|label| label.claims);
                    let is_other = origin.is_some()
                        && !claims.is_some_and(|claims| claims.has(Claim::SingledOut(member.bank)));
                    let left = walk(bank, first).filter_map(|(_, rule)| match rule.spec()? {
                        Spec::Flow(flow)
                            if !rule.is_dry_run()
                                && rule.cluster().is_none()
                                && flow.applies_to(context, origin_id, is_other) =>
                        {
                            flow.strict_remainder(
                                (rule.state, &shard.tables),
                                origin,
                                shard.time_at(now),
                            )
                        }
                        _ => None,
                    });
                    left.min()
                })
            },
        );
        left.map(|left| left as u64)
    }
}
