//! Shared rules: which pool a call spends from, and under what quota.

mod pool;

use core::mem::discriminant;

pub(crate) use pool::{Lease, Pool, Question};

use super::{
    Attempt, Engine, Request, Site, Tables, Verdict,
    flow::{FlowSpec, Lane, Shape},
    hot_param::HotParam,
    keyed::{Newcomer, Spend},
};
use crate::{
    node::Link,
    rule::{BILLION, Cluster, Decimal, KeyLimit, Millis},
    storage::{Map, Storage},
    time::Fine,
    tokens::Quota,
};

/// A rule that a fleet shares, and its ring of pools.
#[derive(Clone, Copy)]
pub(crate) struct SharedRule<'a> {
    pub cluster: &'a Cluster,
    pub counts: Counted<'a>,
    pub ring: Link,
}

#[derive(Clone, Copy)]
pub(crate) enum Counted<'a> {
    Calls(&'a FlowSpec),
    Keys(&'a HotParam),
}

impl SharedRule<'_> {
    #[inline(never)]
    pub fn judge<E: Engine>(
        self,
        call: &mut Attempt<'_>,
        site: &mut Site<'_, E>,
        spend: Spend,
    ) -> Verdict {
        let applies = match self.counts {
            Counted::Calls(flow) => flow.applies_to(call.nodes.context, call.nodes.origin, false),
            Counted::Keys(_) => true,
        };
        let hash = self.hash_of(&call.request, site.engine);
        let Some(hash) = hash.filter(|_| applies && call.weight() > 0) else { return Ok(()) };
        call.owes |= spend == Spend::Later;
        let (quota, now) = (self.quota(hash, site.tables), call.now);
        let mut judge = |pool: Pool<'_, _>| pool.judge(self.cluster, &quota, call, spend, E::HZ);
        if let Some(pool) = self.pool(hash, site.tables) {
            return judge(pool);
        }
        self.open_pool(hash, site, now)?;
        // A rule that is full may say to pass the keys that it cannot keep.
        self.pool(hash, site.tables).map_or(Ok(()), judge)
    }

    /// Which of its pools is the call's, unless the call lacks the argument.
    #[inline(always)]
    pub fn hash_of<E: Engine>(self, request: &Request<'_>, engine: &E) -> Option<u64> {
        match self.counts {
            Counted::Calls(_) => Some(0),
            Counted::Keys(rule) => rule.argument_hash(request.arguments, engine),
        }
    }

    #[inline(always)]
    pub fn pool<S: Storage>(self, hash: u64, tables: &mut Tables<S>) -> Option<Pool<'_, S>> {
        let key = tables.rings.get(self.ring)?.entries.salted(hash);
        tables.lanes.find_mut(key)?.value.pool()
    }

    /// A pool must be there before its answer comes, so it takes its place at once.
    #[cold]
    pub fn open_pool<E: Engine>(self, hash: u64, site: &mut Site<'_, E>, now: u64) -> Verdict {
        let Tables { lanes: map, rings, credit, .. } = &mut *site.tables;
        let Some(ring) = rings.get_mut(self.ring) else { return Ok(()) };
        let (engine, key) = (site.engine, ring.entries.salted(hash));
        credit.earn::<E::Storage>();
        Newcomer { engine, ring, map, credit, key }.judge(
            Spend::Now,
            Lane::empty_pool(),
            |_, lane| lane.pool_standing(now),
            |_, _| Ok(()),
        )
    }

    /// See [`KeyRing::shed`](crate::node::KeyRing::shed).
    pub fn shed<S: Storage>(self, tables: &mut Tables<S>, now: u64) -> bool {
        let Tables { lanes, rings, credit, .. } = tables;
        let Some(ring) = rings.get_mut(self.ring) else { return false };
        ring.entries.shed::<S, _>(lanes, credit, |_, lane: &Lane<S>| lane.pool_standing(now))
    }

    /// Whether a server would take the two for one limit, and so count a call that meets both twice.
    pub fn shares_count_with(self, other: Self) -> bool {
        self.cluster.id == other.cluster.id
            && discriminant(&self.counts) == discriminant(&other.counts)
            && self.window() == other.window()
    }

    /// The time that its count is for, and whether that is strict.
    #[inline(always)]
    fn period(self) -> (Millis, bool) {
        match self.counts {
            Counted::Calls(flow) => (flow.period(), flow.shape == Shape::Strict),
            Counted::Keys(rule) => match rule.policy.limit {
                KeyLimit::Tokens { period, .. } | KeyLimit::Paced { period, .. } => (period, false),
                KeyLimit::Concurrency => (Millis::SECOND, false),
            },
        }
    }

    #[inline(always)]
    fn window(self) -> Millis {
        match self.period() {
            (Millis::SECOND, false) => self.cluster.window,
            (period, _) => period,
        }
    }

    #[inline(always)]
    pub fn quota<S: Storage>(self, hash: u64, tables: &Tables<S>) -> Quota {
        let Cluster { id, buckets, is_per_client, .. } = *self.cluster;
        let count = match self.counts {
            Counted::Calls(flow) => flow.count(),
            Counted::Keys(rule) => {
                let exceptions = tables.rings.get(rule.exceptions.ring).map(|ring| ring.entries);
                Decimal::whole(rule.allowance::<S>(exceptions, &tables.listed, hash).count as u64)
            }
        };
        let ((period, is_strict), window) = (self.period(), self.window());
        let (count, window) = match count.floor() {
            whole @ 1.. if window == period => (whole, window),
            _ => in_whole_tokens(count, period, window),
        };
        Quota { id, count, window, buckets: (!is_strict).then_some(buckets), is_per_client }
    }
}

/// Restates `count` each `period` for `window`, or for a longer one if that would not hold one token.
#[cold]
fn in_whole_tokens(count: Decimal, period: Millis, window: Millis) -> (u64, Millis) {
    let (calls, scale) = count.as_fraction();
    let millis_for_calls = scale.min(BILLION.into()) * u64::from(period.0);
    match Fine::ratio(calls, window.0.into(), millis_for_calls).ticks() {
        0 if calls > 0 => {
            let millis = millis_for_calls.div_ceil(calls.max(1));
            (1, Millis(u32::try_from(millis).unwrap_or(u32::MAX)).min(Millis::MAX))
        }
        tokens => (tokens, window),
    }
}
