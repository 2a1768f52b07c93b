//! The instance: everything that the engine knows, in one value.

use core::{fmt, ops::Range};

use portable_atomic::{AtomicBool, Ordering};

use super::{Installed, Member, Shard, shard::Block};
use crate::{
    node::{Bank, Ledger, Link, Share},
    rule::{Decimal, Ratio},
    slots::{Engine, system::System},
    storage::{
        Capacity, Empty, List, Lock, ResourceKey, Row, Shards, Sizes, Storage, fixed::Reseed,
    },
    time::{Clock, Hz},
    window::{Meter, Node},
};

/// The inbound node. Its lock is taken inside a shard's.
#[repr(C)]
pub(crate) struct Inbound<S: Storage> {
    pub system: S::Lock<System>,
    pub meter: Meter<S>,
}

impl<S: Storage> Empty for Inbound<S> {
    const EMPTY: Self = Self { system: Empty::EMPTY, meter: Empty::EMPTY };
}

/// Who may change rules at the moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Work {
    None,
    Loading,
    /// Matching a new name against the patterns.
    Making,
}

/// The slots of resources, and the right to change rules.
pub(crate) struct Registry {
    pub share: Share,
    /// Changes whenever a name gains or loses a slot, so that names can be looked up outside this lock.
    pub version: u32,
    /// The slot that was last considered for reclaiming.
    hand: u32,
    pub work: Work,
    /// Whether pattern rules are in force or being staged.
    pub has_patterns: bool,
    /// The calls on their way to the overflow node that count on there being none.
    pub unmatched: u16,
}

impl Empty for Registry {
    const EMPTY: Self = Self {
        share: Share::EMPTY,
        version: 0,
        hand: 0,
        work: Work::None,
        has_patterns: false,
        unmatched: 0,
    };
}

impl Registry {
    /// The next slot to consider for reclaiming.
    pub fn advance_hand(&mut self) -> u32 {
        self.hand =
            if self.hand < self.share.used { self.hand + 1 } else { self.share.used.min(1) };
        self.hand
    }
}

/// A traffic guard: rules, statistics and a clock. Every method takes `&self`.
///
/// `C` is the [`Clock`], `S` the [`Capacity`], and `H` your own [`Hooks`](crate::Hooks), if any.
pub struct Sentinel<C, S: Storage, H = ()> {
    pub(crate) blocks: S::Shards<Block<S>>,
    pub(crate) inbound: S::System<Inbound<S>>,
    /// The inbound node as system rules that are dry runs see it. Its lock is taken inside that one's.
    trial: S::SystemTrial<Inbound<S>>,
    /// Its lock is taken before a shard's.
    pub(crate) registry: S::Lock<Registry>,
    pub(crate) ledger: S::Lock<Ledger>,
    /// The bank in force. Changing it is what commits a load.
    live_bank: AtomicBool,
    pub(crate) patterns: S::Patterns,
    pub(crate) names: S::Names,
    pub(crate) hasher: S::Hasher,
    pub(crate) storage: S,
    pub(crate) clock: C,
    pub(crate) hooks: H,
}

impl<C: Clock, S: Capacity> Sentinel<C, S> {
    /// An instance with no rules. Put it in a `static`, where it takes no stack.
    pub const fn new(clock: C) -> Self {
        Self::with_hooks(clock, ())
    }
}

impl<C: Clock, S: Capacity, H> Sentinel<C, S, H> {
    /// An instance with no rules, and a pair `(slot, observer)` of your own.
    pub const fn with_hooks(clock: C, hooks: H) -> Self {
        Self::assemble(clock, hooks, S::EMPTY, Empty::EMPTY, Empty::EMPTY)
    }

    /// Seeds the hash that stands for keys, so that senders cannot pick keys that collide.
    ///
    /// Call it before the first load. Once anything has been hashed it changes nothing and returns `false`.
    #[must_use = "a seed that comes too late is not used"]
    pub fn set_seed(&self, seed: u64) -> bool {
        self.hasher.reseed(seed)
    }
}

impl<C: Clock, S: Storage, H> Sentinel<C, S, H> {
    const fn assemble(clock: C, hooks: H, storage: S, names: S::Names, hasher: S::Hasher) -> Self {
        Self {
            blocks: Empty::EMPTY,
            inbound: Empty::EMPTY,
            trial: Empty::EMPTY,
            patterns: Empty::EMPTY,
            registry: Empty::EMPTY,
            ledger: Empty::EMPTY,
            live_bank: AtomicBool::new(false),
            names,
            hasher,
            storage,
            clock,
            hooks,
        }
    }

    /// An instance on an adapter's own [`Storage`].
    #[doc(hidden)]
    pub fn on_storage(clock: C, hooks: H, storage: S, names: S::Names, hasher: S::Hasher) -> Self {
        let mut sentinel = Self::assemble(clock, hooks, storage, names, hasher);
        sentinel.blocks.prepare(sentinel.most_resources() as usize + 1);
        sentinel.blocks.make(ResourceKey::OVERFLOW.slot());
        sentinel
    }

    /// The instance's clock.
    pub fn clock(&self) -> &C {
        &self.clock
    }

    /// The instance's slots and observers.
    pub fn hooks(&self) -> &H {
        &self.hooks
    }

    #[doc(hidden)]
    pub fn storage(&self) -> &S {
        &self.storage
    }

    /// How much the instance may hold.
    pub fn sizes(&self) -> &Sizes {
        self.storage.sizes()
    }

    /// Hands system rules the machine's load average, or withdraws it. It holds until replaced.
    pub fn set_load_average(&self, load: Option<Decimal>) {
        self.set_load_average_until(load, u64::MAX);
    }

    /// As [`set_load_average`](Self::set_load_average), but the reading is unknown once the clock reaches `tick`.
    pub fn set_load_average_until(&self, load: Option<Decimal>, tick: u64) {
        self.with_systems(|system, _| system.set_load_average(load, tick));
    }

    /// Hands system rules a new reading of CPU use, or withdraws it. Each reading adjusts the share shed.
    pub fn set_cpu_use(&self, usage: Option<Ratio>) {
        self.set_cpu_use_until(usage, u64::MAX);
    }

    /// As [`set_cpu_use`](Self::set_cpu_use), but the reading is unknown once the clock reaches `tick`.
    pub fn set_cpu_use_until(&self, usage: Option<Ratio>, tick: u64) {
        let now = self.clock.now();
        self.with_systems(|system, _| system.set_cpu_use(usage, tick, now, self.live_bank()));
    }

    /// The load average that system rules go by, if it is known.
    pub fn load_average(&self) -> Option<Decimal> {
        let now = self.clock.now();
        self.inbound_node()?.system.with(|system| system.load_at(now))
    }

    /// The CPU use that system rules go by, if it is known.
    pub fn cpu_use(&self) -> Option<Ratio> {
        let now = self.clock.now();
        self.inbound_node()?.system.with(|system| system.cpu_at(now))
    }

    pub(crate) fn most_resources(&self) -> u32 {
        self.sizes().resources.min(Sizes::MOST_RESOURCES)
    }

    #[inline(always)]
    pub(crate) fn live_bank(&self) -> Bank {
        Bank(self.live_bank.load(Ordering::Acquire))
    }

    pub(crate) fn set_live_bank(&self, bank: Bank) {
        self.live_bank.store(bank.0, Ordering::Release);
    }

    #[inline(always)]
    pub(crate) fn inbound_node(&self) -> Option<&Inbound<S>> {
        self.inbound.as_ref().first()
    }

    #[inline(always)]
    pub(crate) fn trial_node(&self) -> Option<&Inbound<S>> {
        self.trial.as_ref().first()
    }

    /// Runs `body` on the system rules in force, and then with `true` on those that are dry runs.
    pub(crate) fn with_systems(&self, body: impl Fn(&mut System, bool)) {
        for (node, is_trial) in [(self.inbound_node(), false), (self.trial_node(), true)] {
            if let Some(node) = node {
                node.system.with(|system| body(system, is_trial));
            }
        }
    }

    /// The slots in use, the overflow node's among them.
    pub(crate) fn slots(&self) -> Range<usize> {
        0..self.registry.with(|registry| registry.share.used) as usize + 1
    }

    /// As [`with_slot`](Self::with_slot), once the resource has taken over any rules that a load committed.
    pub(crate) fn with_settled<R>(
        &self,
        slot: usize,
        body: impl FnOnce(&mut Shard<S>, usize) -> Option<R>,
    ) -> Option<R> {
        self.with_slot(slot, |shard, place, _| {
            let member = shard.members.as_mut().get_mut(place)?;
            member.settle(&mut shard.banks, &mut shard.tables, self.live_bank());
            body(shard, place)
        })
    }

    /// Runs `body` under the lock of the resource in `slot`, with its shard, its bank and its first rule.
    pub(crate) fn with_rules<R>(
        &self,
        slot: usize,
        body: impl FnOnce(&Shard<S>, &[Installed<S>], Link) -> Option<R>,
    ) -> Option<R> {
        self.with_settled(slot, |shard, place| {
            let member = shard.members.as_ref().get(place)?;
            body(shard, member.bank.of(&shard.banks).items(), member.first_rule())
        })
    }

    pub(crate) fn with_overflow_node(&self, body: impl FnOnce(&Node)) {
        let now = self.clock.now();
        self.with_slot(ResourceKey::OVERFLOW.slot(), |shard, _, meter| {
            body(meter.catch_up(shard.advance(now), Self::HZ));
            Some(())
        });
    }

    /// The block that holds `slot`, and the slot's place in it.
    #[inline(always)]
    pub(crate) fn locate(slot: usize) -> (usize, usize) {
        if <S::Members<Member> as Row<Member>>::LEN == 1 { (slot, 0) } else { (0, slot) }
    }

    /// Runs `body` under the lock of the resource in `slot`, with its place in the shard.
    #[inline(always)]
    pub(crate) fn with_slot<R>(
        &self,
        slot: usize,
        body: impl FnOnce(&mut Shard<S>, usize, &Meter<S>) -> Option<R>,
    ) -> Option<R> {
        let (block, place) = Self::locate(slot);
        let block = self.blocks.at(block)?;
        let meter = block.meters.as_ref().get(place)?;
        block.shard.with(
            #[inline(always)]
            |shard| body(shard, place, meter),
        )
    }

    pub(crate) fn with_member<R>(
        &self,
        slot: usize,
        body: impl FnOnce(&mut Member) -> R,
    ) -> Option<R> {
        self.with_slot(slot, |shard, place, _| shard.members.as_mut().get_mut(place).map(body))
    }
}

impl<C: Clock, S: Storage, H> Engine for Sentinel<C, S, H> {
    type Storage = S;
    const HZ: Hz = Hz::of::<C>();

    #[inline(always)]
    fn sizes(&self) -> &Sizes {
        self.storage.sizes()
    }

    #[inline(always)]
    fn hasher(&self) -> &S::Hasher {
        &self.hasher
    }

    #[inline(always)]
    fn ledger(&self) -> &S::Lock<Ledger> {
        &self.ledger
    }

    fn node_of(&self, resource: ResourceKey) -> Option<&Node> {
        let (block, place) = Self::locate(resource.slot());
        Some(&self.blocks.at(block)?.meters.as_ref().get(place)?.node)
    }
}

impl<C, S: Storage, H> fmt::Debug for Sentinel<C, S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sentinel").field("sizes", self.storage.sizes()).finish_non_exhaustive()
    }
}
