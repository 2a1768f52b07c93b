//! The nodes that a resource has for each context and each origin.

use core::num::NonZeroU16;

use super::{Bank, Claim, Claims, Ledger, claims::grows, key_ring::spread};
use crate::{
    storage::{Empty, List, Lock, Map, Name, ResourceKey, Sizes, Storage},
    time::Hz,
    window::Node,
};

/// A node's place in its shard. It stays valid while a rule holds the node or a call runs in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LabelId(NonZeroU16);

impl LabelId {
    pub fn at(index: usize) -> Option<Self> {
        Self::from_bits(u16::try_from(index + 1).ok().filter(|bits| *bits < u16::MAX)?)
    }

    #[inline(always)]
    pub fn from_bits(bits: u16) -> Option<Self> {
        NonZeroU16::new(bits).map(Self)
    }

    #[inline(always)]
    pub fn bits(id: Option<Self>) -> u16 {
        id.map_or(0, |id| id.0.get())
    }

    #[inline(always)]
    fn index(self) -> usize {
        usize::from(self.0.get() - 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LabelKind {
    Context,
    Origin,
}

/// A context's or origin's name, and its hash.
#[derive(Clone, Copy)]
pub(crate) struct LabelName<'a> {
    pub text: &'a str,
    pub hash: u64,
}

impl LabelName<'_> {
    /// Stored as the empty name, which no other context has and every capacity can hold.
    pub const DEFAULT_CONTEXT: Self = Self { text: "", hash: 0 };
}

pub(crate) struct Label<S: Storage> {
    pub node: Node,
    pub name: S::Name,
    pub resource: ResourceKey,
    pub kind: LabelKind,
    pub claims: Claims,
    /// Whether a call has come; one that a rule made waits for its first parent.
    pub is_seen: bool,
    /// The resource of the call that the first one was made inside.
    pub parent: ResourceKey,
    /// A default context's node, which stays as long as its resource.
    pub is_permanent: bool,
    key: u64,
}

pub(crate) struct Labels<S: Storage> {
    list: S::Nodes<Label<S>>,
    index: S::NodeIndex,
    /// Where the search for a node to reclaim goes on.
    hand: u16,
}

impl<S: Storage> Empty for Labels<S> {
    const EMPTY: Self = Self { list: Empty::EMPTY, index: Empty::EMPTY, hand: 0 };
}

impl<S: Storage> Labels<S> {
    pub const EXIST: bool = <S::NodeIndex as Map<u16>>::EXISTS;

    #[inline(always)]
    pub fn get(&self, id: LabelId) -> Option<&Label<S>> {
        self.list.items().get(id.index())
    }

    #[inline(always)]
    pub fn get_mut(&mut self, id: LabelId) -> Option<&mut Label<S>> {
        self.list.items_mut().get_mut(id.index())
    }

    #[inline(always)]
    pub fn node(&self, id: Option<LabelId>) -> Option<&Node> {
        Some(&self.get(id?)?.node)
    }

    #[inline(always)]
    fn key(resource: ResourceKey, kind: LabelKind, name: LabelName<'_>) -> u64 {
        name.hash ^ u64::from(spread(resource.bits())) ^ (kind as u64) << 63
    }

    #[inline(always)]
    pub fn find(&self, of: ResourceKey, kind: LabelKind, name: LabelName<'_>) -> Option<LabelId> {
        let id = LabelId::from_bits(*self.index.find(Self::key(of, kind, name))?)?;
        let label = self.get(id)?;
        (label.resource == of && *label.name == *name.text).then_some(id)
    }

    /// Makes a node for a name that has none. A claimed name may take the place of any that is not in use.
    #[cold]
    #[inline(never)]
    pub fn make(
        &mut self,
        (resource, kind, name): (ResourceKey, LabelKind, LabelName<'_>),
        is_claimed: bool,
        (now, hz): (u64, Hz),
        (sizes, ledger): (&Sizes, &S::Lock<Ledger>),
    ) -> Option<LabelId> {
        let key = Self::key(resource, kind, name);
        if name.text.len() > sizes.name_bytes as usize || self.index.find(key).is_some() {
            return None;
        }
        let count = self.list.items().len();
        let has_surplus = grows::<S>()
            && is_claimed
            && (count > S::TRAFFIC_NODES_PER_SHARD
                || ledger.with(|ledger| ledger.nodes.has_surplus::<S>(sizes.traffic_nodes)));
        let reused = if has_surplus { self.reclaimable(is_claimed, now, hz) } else { None };
        let fresh = LabelId::at(count).filter(|_| {
            reused.is_none()
                && (is_claimed || count < S::TRAFFIC_NODES_PER_SHARD)
                && ledger.with(|Ledger { nodes, .. }| {
                    let has_room = nodes.has_room(is_claimed, sizes.nodes, sizes.traffic_nodes);
                    nodes.used += u32::from(has_room);
                    has_room
                })
        });
        let id = reused.or(fresh).or_else(|| self.reclaimable(is_claimed, now, hz))?;
        let label = Label {
            node: Node::EMPTY,
            name: S::Name::copy_of(name.text)?,
            resource,
            kind,
            claims: Claims::NONE,
            is_seen: false,
            parent: ResourceKey::OVERFLOW,
            is_permanent: false,
            key,
        };
        if let Some(old) = self.list.items_mut().get_mut(id.index()) {
            self.index.remove(old.key);
            *old = label;
            ledger.with(|ledger| ledger.count(|counts| &mut counts.names_reclaimed));
        } else {
            self.list.append(label);
        }
        self.index.add(key, id.0.get());
        Some(id)
    }

    fn reclaimable(&mut self, is_claimed: bool, now: u64, hz: Hz) -> Option<LabelId> {
        let labels = self.list.items();
        let bound = if is_claimed { labels.len() } else { usize::from(S::VICTIM_SEARCH) };
        (0..labels.len().min(bound)).find_map(|_| {
            let index = Some(usize::from(self.hand)).filter(|&at| at < labels.len()).unwrap_or(0);
            self.hand = index as u16 + 1;
            let label = labels.get(index)?;
            let can_go =
                if is_claimed { label.node.active() == 0 } else { label.node.is_idle(now, hz) };
            LabelId::at(index).filter(|_| label.is_free() && can_go)
        })
    }

    pub fn claim(
        &mut self,
        id: LabelId,
        bank: Bank,
        is_singled_out: bool,
        ledger: &S::Lock<Ledger>,
    ) -> Option<()> {
        let claims = &mut self.get_mut(id)?.claims;
        ledger.with(|ledger| {
            claims.add(Claim::Rule(bank), &mut ledger.nodes);
            if is_singled_out {
                claims.add(Claim::SingledOut(bank), &mut ledger.nodes);
            }
        });
        Some(())
    }

    /// Drops the claims of the rules in `bank`. `None` if there is no such node.
    pub fn release(&mut self, id: LabelId, bank: Bank, ledger: &S::Lock<Ledger>) -> Option<()> {
        let claims = &mut self.get_mut(id)?.claims;
        if claims.has(Claim::Rule(bank)) {
            ledger.with(|ledger| {
                claims.remove(Claim::SingledOut(bank), &mut ledger.nodes);
                claims.remove(Claim::Rule(bank), &mut ledger.nodes);
            });
        }
        Some(())
    }

    /// Gives the last node's place back to all shards, if it is idle. Says whether it did.
    pub fn shrink(&mut self, now: u64, hz: Hz, ledger: &S::Lock<Ledger>) -> bool {
        let last = self.list.items().last();
        let is_idle = last.is_some_and(|label| label.is_free() && label.node.is_idle(now, hz));
        let Some(label) = is_idle.then(|| self.list.take_last()).flatten() else { return false };
        self.index.remove(label.key);
        ledger.with(|ledger| {
            ledger.nodes.used -= 1;
            ledger.count(|counts| &mut counts.names_reclaimed);
        });
        true
    }
}

impl<S: Storage> Label<S> {
    fn is_free(&self) -> bool {
        !self.claims.is_held() && !self.is_permanent
    }
}
