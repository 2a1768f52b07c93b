//! Context and origin nodes, the call tree, and the entrances summed from it.

use super::NodeView;
use crate::{
    chain::Sentinel,
    node::{LabelId, LabelKind},
    slots::{Engine, select::DefaultContext},
    storage::{DEFAULT_CONTEXT, Names, ResourceKey, Storage},
    time::Clock,
    window::Stats,
};

/// A resource within one context: a node of the call tree.
#[derive(Clone, Debug)]
pub struct TreeNode<Name> {
    /// `None` for the default context.
    context: Option<Name>,
    /// The resource.
    pub resource: Name,
    /// The resource whose call the first of these was made inside. `None` if it hangs from its entrance.
    pub parent: Option<Name>,
    /// Its second window.
    pub stats: Stats,
}

impl<Name: crate::storage::Name> TreeNode<Name> {
    /// The name of the entrance.
    pub fn context(&self) -> &str {
        self.context.as_deref().unwrap_or(DEFAULT_CONTEXT)
    }
}

/// A resource's calls from one origin.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OriginNode<Name> {
    /// The origin.
    pub origin: Name,
    /// Its second window.
    pub stats: Stats,
}

impl<'s, C: Clock, S: Storage, H> NodeView<'s, C, S, H> {
    /// The name, parent and statistics of each of the resource's nodes of one kind.
    fn labels(
        self,
        kind: LabelKind,
    ) -> impl Iterator<Item = (S::Name, ResourceKey, Stats)> + use<'s, C, S, H> {
        let hz = Sentinel::<C, S, H>::HZ;
        let read = move |id| {
            let (key, now) = (self.resource?, self.sentinel.clock.now());
            self.sentinel.with_slot(key.slot(), |shard, _, _| {
                let now = shard.advance(now);
                let label = shard.tables.labels.get(id)?;
                let is_shown = label.resource == key && label.kind == kind;
                let is_shown = is_shown && (label.is_seen || kind == LabelKind::Origin);
                Some(is_shown.then(|| {
                    (label.name.clone(), label.parent, label.node.catch_up(now, hz).stats(hz))
                }))
            })
        };
        (0..).map_while(LabelId::at).map_while(read).flatten()
    }

    /// The resource's node in each context that it has been called in.
    pub fn contexts(self) -> impl Iterator<Item = TreeNode<S::Name>> + use<'s, C, S, H> {
        let name_of = move |key: ResourceKey| {
            self.sentinel
                .names
                .in_slot(key.slot())
                .filter(|(known, _)| *known == key)
                .map(|(_, name)| name)
        };
        let default = self
            .resource
            .and_then(|key| self.sentinel.with_member(key.slot(), |member| member.default_context));
        let unsplit = match default {
            Some(DefaultContext::Unsplit(parent)) => Some((None, parent.get(), self.stats())),
            _ => None,
        };
        let named = self.labels(LabelKind::Context);
        let named = named.map(|(name, parent, stats)| {
            (Some(name).filter(|name| !name.is_empty()), parent, stats)
        });
        unsplit.into_iter().chain(named).filter_map(move |(context, parent, stats)| {
            Some(TreeNode {
                context,
                resource: name_of(self.resource?)?,
                parent: name_of(parent),
                stats,
            })
        })
    }

    /// The resource's node for each origin.
    pub fn origins(self) -> impl Iterator<Item = OriginNode<S::Name>> + use<'s, C, S, H> {
        self.labels(LabelKind::Origin).map(|(origin, _, stats)| OriginNode { origin, stats })
    }

    /// The second window of the resource's calls in the context `name`, if they have a node.
    pub fn in_context(self, name: &str) -> Option<Stats> {
        self.contexts().find(|node| node.context() == name).map(|node| node.stats)
    }

    /// The second window of the resource's calls from `origin`, if they have a node.
    pub fn for_origin(self, origin: &str) -> Option<Stats> {
        self.origins().find(|node| *node.origin == *origin).map(|node| node.stats)
    }
}

impl<C: Clock, S: Storage, H> Sentinel<C, S, H> {
    /// Every node of the call tree, each naming its context and its parent.
    pub fn call_tree(&self) -> impl Iterator<Item = TreeNode<S::Name>> {
        self.resources().flat_map(|(_, node)| node.contexts())
    }

    /// The entrance node of the context `name`: the sum of the nodes that hang from it.
    pub fn entrance(&self, name: &str) -> Stats {
        let children =
            self.call_tree().filter(|node| node.parent.is_none() && node.context() == name);
        children.map(|node| node.stats).sum()
    }

    /// The root of the call tree: the sum of all entrances.
    pub fn root(&self) -> Stats {
        self.call_tree().filter(|node| node.parent.is_none()).map(|node| node.stats).sum()
    }
}
