//! A rule in force: its settings with names resolved, and the way to its state.

use crate::{
    node::{LabelId, Link, RingKind},
    rule::{Cluster, KeyLimit, PackedId, RuleKind, SystemRule},
    slots::{
        Attempt, Engine, Refusal, Site, State,
        authority::Authority,
        cluster::{Counted, SharedRule},
        degrade::{BreakerLimits, BreakerSpec, Measure},
        flow::{FlowSpec, Keeps, Shaper},
        hot_param::HotParam,
        keyed::Spend,
        log::{Events, Observer},
    },
    storage::{Features, Maybe, Storage},
};

/// The rules from `first` on, in chain order.
pub(crate) fn walk<S: Storage>(
    bank: &[Installed<S>],
    first: Link,
) -> impl Iterator<Item = (Link, &Installed<S>)> {
    let mut next = first;
    core::iter::from_fn(move || {
        let rule = next.get(bank)?;
        Some((core::mem::replace(&mut next, rule.next), rule))
    })
}

/// Counts a refusal against the rule `id`.
#[inline]
pub(super) fn count_refusal<S: Storage>(bank: &mut [Installed<S>], first: Link, id: PackedId) {
    let link =
        walk(bank, first).find(|(_, rule)| rule.id == id).map_or(Link::NONE, |(link, _)| link);
    if let Some(counts) = link.get_mut(bank).and_then(|rule| rule.counts.get_mut()) {
        counts.refused += 1;
    }
}

/// A rule's settings as they are stored. The large kinds take no room where none of them is compiled in.
pub(crate) enum Stored<S: Storage> {
    Flow(FlowSpec),
    // A variant for each measure, as one with both would be a word larger.
    SlowRatio(BreakerLimits),
    ErrorRatio(BreakerLimits),
    ErrorCount(BreakerLimits),
    Authority(S::Extra<Authority>),
    /// Kept for listing. The inbound node has the limits.
    System(S::Extra<SystemRule>),
    HotParam(S::Extra<HotParam>),
}

impl<S: Storage> Clone for Stored<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Storage> Copy for Stored<S> {}

/// A rule's settings as they are read.
#[derive(Clone, Copy)]
pub(crate) enum Spec<'a> {
    Authority(&'a Authority),
    System(&'a SystemRule),
    HotParam(&'a HotParam),
    Flow(&'a FlowSpec),
    Degrade(BreakerSpec<'a>),
}

impl<S: Storage> Stored<S> {
    /// `None` for a kind that is not compiled in, which no load stores. That is what drops its code.
    #[inline(always)]
    pub fn spec(&self) -> Option<Spec<'_>> {
        let Features { flow, degrade, authority, system, hot_param, .. } = S::FEATURES;
        let breaker = |limits, measure| Some(Spec::Degrade(BreakerSpec { limits, measure }));
        match self {
            Self::Flow(rule) if flow => Some(Spec::Flow(rule)),
            Self::SlowRatio(limits) if degrade => breaker(limits, Measure::SlowRatio),
            Self::ErrorRatio(limits) if degrade => breaker(limits, Measure::ErrorRatio),
            Self::ErrorCount(limits) if degrade => breaker(limits, Measure::ErrorCount),
            Self::Authority(rule) if authority => rule.get().map(Spec::Authority),
            Self::System(rule) if system => rule.get().map(Spec::System),
            Self::HotParam(rule) if hot_param => rule.get().map(Spec::HotParam),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn kind(&self) -> RuleKind {
        match self {
            Self::Authority(_) => RuleKind::Authority,
            Self::System(_) => RuleKind::System,
            Self::HotParam(_) => RuleKind::HotParam,
            Self::Flow(_) => RuleKind::Flow,
            Self::SlowRatio(_) | Self::ErrorRatio(_) | Self::ErrorCount(_) => RuleKind::Degrade,
        }
    }
}

/// How a rule came to be in its resource's chain, and whether it decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Role(u8);

impl Role {
    pub fn new(is_dry_run: bool, is_from_pattern: bool) -> Self {
        Self(u8::from(is_dry_run) | u8::from(is_from_pattern) << 1)
    }
}

/// What a dry run would have done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct DryRunCounts {
    /// The calls that passed and that it would have refused.
    pub refused: u64,
    /// The calls that it would have made wait, or wait longer.
    pub delayed: u64,
}

pub(crate) struct Installed<S: Storage> {
    pub id: PackedId,
    pub next: Link,
    /// Its place among the shard's rings if it has a [kind of ring](Self::ring_kind), else among its states.
    pub state: Link,
    /// The rule in the other bank that this one continues.
    pub predecessor: Link,
    /// Whether a staged rule has named this one as its predecessor.
    pub has_successor: bool,
    pub role: Role,
    /// What it has refused, or would have.
    pub counts: S::Extra<DryRunCounts>,
    /// In the overflow node, a digest of its pattern, as only that tells like rules apart there. Else 0.
    pub pattern: S::Extra<u32>,
    /// How a fleet shares it, where the instance has a token source.
    pub cluster: S::Shared<Option<Cluster>>,
    pub stored: Stored<S>,
}

impl<S: Storage> Installed<S> {
    pub fn new(id: PackedId, role: Role, stored: Stored<S>) -> Self {
        let (none, counts) = (Link::NONE, Maybe::of(DryRunCounts::default()));
        Self {
            id,
            next: none,
            state: none,
            predecessor: none,
            has_successor: false,
            role,
            counts,
            pattern: Maybe::of(0),
            cluster: Maybe::of(None),
            stored,
        }
    }

    #[inline(always)]
    pub fn spec(&self) -> Option<Spec<'_>> {
        self.stored.spec()
    }

    #[inline(always)]
    pub fn cluster(&self) -> Option<&Cluster> {
        self.cluster.get()?.as_ref()
    }

    #[inline(always)]
    pub fn as_shared(&self) -> Option<SharedRule<'_>> {
        let cluster = self.cluster()?;
        let counts = match self.spec()? {
            Spec::Flow(rule) => Counted::Calls(rule),
            Spec::HotParam(rule) => Counted::Keys(rule),
            _ => return None,
        };
        Some(SharedRule { cluster, counts, ring: self.state })
    }

    #[inline(always)]
    pub fn is_dry_run(&self) -> bool {
        S::FEATURES.dry_run && self.role.0 & 1 != 0
    }

    #[inline(always)]
    pub fn is_from_pattern(&self) -> bool {
        S::HAS_PATTERNS && self.role.0 & 2 != 0
    }

    /// What a call in the overflow node holds to find this breaker again, also after a load.
    pub fn breaker_hold(&self) -> u64 {
        u64::from(self.pattern.get().copied().unwrap_or(0)) << 32 | self.state.index() as u64
    }

    /// By kind, with flow rules for an origin before those for all, then as loaded. Dry runs come last.
    pub fn chain_order(&self) -> (u8, PackedId) {
        let is_for_all = matches!(self.spec(), Some(Spec::Flow(rule)) if rule.is_for_all());
        (
            u8::from(self.is_dry_run()) << 4
                | (self.stored.kind() as u8) << 1
                | u8::from(is_for_all),
            self.id,
        )
    }

    /// The kind of ring that holds its keys or lanes, if it has any.
    pub fn ring_kind(&self) -> Option<RingKind> {
        match self.spec()? {
            _ if self.cluster().is_some() => Some(RingKind::Lanes),
            Spec::HotParam(_) => Some(RingKind::Keys),
            Spec::Flow(rule) if rule.keeps() == Keeps::Lanes => Some(RingKind::Lanes),
            _ => None,
        }
    }

    /// The state that it starts with, if it has one among the shard's states.
    pub fn fresh_state(&self) -> Option<State> {
        match self.spec()? {
            _ if self.cluster().is_some() => None,
            Spec::Degrade(_) => Some(State::CLOSED),
            Spec::Flow(rule) if rule.keeps() == Keeps::Shaper => Some(State::Shaper(Shaper::FRESH)),
            _ => None,
        }
    }

    /// Whether passing a call can change its state.
    #[inline(always)]
    pub fn spends(&self) -> bool {
        match self.spec() {
            Some(Spec::Flow(rule)) => rule.spends() || self.cluster().is_some(),
            _ => self.state != Link::NONE,
        }
    }

    /// The origin that it is for, if it is a flow rule that names one.
    pub fn named_origin(&self) -> Option<LabelId> {
        let Spec::Flow(rule) = self.spec()? else { return None };
        rule.origin()
    }

    /// The ring of its listed origins or excepted keys.
    pub fn list(&self) -> Link {
        match self.spec() {
            Some(Spec::Authority(rule)) => rule.origins.ring,
            Some(Spec::HotParam(rule)) => rule.exceptions.ring,
            _ => Link::NONE,
        }
    }

    /// Whether a call that it admits takes a place that must be given back.
    pub fn holds_places(&self) -> bool {
        match self.spec() {
            Some(Spec::HotParam(rule)) => rule.policy.limit == KeyLimit::Concurrency,
            Some(Spec::Flow(rule)) => rule.holds_places(),
            _ => false,
        }
    }

    #[inline(always)]
    pub fn judge<E: Engine<Storage = S>, O: Observer>(
        &self,
        call: &mut Attempt<'_>,
        site: &mut Site<'_, E>,
        spend: Spend,
        events: &mut Events<O>,
    ) -> Result<(), Refusal> {
        let verdict = match self.spec() {
            _ if self.cluster().is_some() => {
                self.as_shared().map_or(Ok(()), |rule| rule.judge(call, site, spend))
            }
            Some(Spec::Flow(rule)) => rule.judge(self.state, call, site, spend),
            Some(Spec::HotParam(rule)) => rule.judge(self.state, call, site, spend),
            Some(Spec::Authority(rule)) => rule.judge(call, site),
            Some(Spec::Degrade(rule)) => {
                let changed =
                    |from, to| events.breaker_changed(self.id, self.is_dry_run(), from, to);
                rule.judge(self.state, call, site, spend, changed)
            }
            Some(Spec::System(_)) | None => Ok(()),
        };
        verdict.map_err(|denial| denial.by(self.stored.kind(), self.id, call.now, E::HZ))
    }
}
