//! A shared rule's dealings with its server: each is one short hold of the resource's lock.

use super::{Sentinel, Shard, walk};
use crate::{
    rule::{Key, PackedId},
    slots::{
        Engine, Request, Site,
        cluster::{Counted, Question, SharedRule},
    },
    storage::{List, ResourceKey, Storage},
    time::Clock,
    tokens::{TokenAnswer, TokenRequest},
};

/// A question that has been put, and the way back to its pool.
#[derive(Clone, Copy)]
pub(crate) struct Posted {
    resource: ResourceKey,
    rule: PackedId,
    /// A load meanwhile may give the rule's place to another.
    cluster_id: u64,
    hash: u64,
    question: Question,
}

impl<C: Clock, S: Storage, H> Sentinel<C, S, H> {
    /// What to ask for a call that `rule` was short for. `None` if the rule or its pool has gone since.
    pub(crate) fn question_for<'k>(
        &self,
        (resource, rule): (ResourceKey, PackedId),
        call: &Request<'_>,
        args: &[Key<'k>],
    ) -> Option<(Posted, TokenRequest<'k>)> {
        self.with_shared(resource, rule, |shared, site, now| {
            let hash = shared.hash_of(call, self)?;
            let key = match shared.counts {
                Counted::Calls(_) => Key::Absent,
                Counted::Keys(rule) => *args.get(rule.argument_index(args.len())?)?,
            };
            let quota = shared.quota(hash, site.tables);
            let (question, request) =
                shared.pool(hash, site.tables)?.ask((quota, key), call, now, Self::HZ);
            Some((Posted { resource, rule, cluster_id: quota.id, hash, question }, request))
        })
    }

    pub(crate) fn receive_tokens(&self, posted: Posted, answer: TokenAnswer) {
        let Posted { resource, rule, cluster_id, hash, question } = posted;
        self.with_shared(resource, rule, |shared, site, now| {
            let quota =
                Some(shared.quota(hash, site.tables)).filter(|quota| quota.id == cluster_id)?;
            if shared.pool(hash, site.tables).is_none() {
                shared.open_pool(hash, site, now).ok()?;
            }
            shared.pool(hash, site.tables)?.receive(question, answer, quota.window, now, Self::HZ);
            Some(())
        });
    }

    fn with_shared<R>(
        &self,
        resource: ResourceKey,
        id: PackedId,
        body: impl FnOnce(SharedRule<'_>, &mut Site<'_, Self>, u64) -> Option<R>,
    ) -> Option<R> {
        let (now, node) = (self.clock.now(), self.node_of(resource)?);
        self.with_settled(resource.slot(), |shard, place| {
            let now = shard.advance(now);
            let Shard { members, banks, tables, .. } = shard;
            let member = members.as_ref().get(place).filter(|member| member.is(resource))?;
            let mut rules = walk(member.bank.of(banks).items(), member.first_rule());
            let shared = rules.find(|(_, rule)| rule.id == id)?.1.as_shared()?;
            body(shared, &mut Site { engine: self, tables, node }, now)
        })
    }
}
