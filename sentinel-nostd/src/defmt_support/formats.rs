//! `Format` for the types that hold a lock, a handle or a stored name. Plain data derives it.

use defmt::{Format, Formatter, write};

use super::DefmtLog;
use crate::{
    AsyncClock, Call, Clock, Counter, CounterClock, Guard, Hooks, Instance, Medium, MockClock,
    MockSleep, Reservation, Resource, Run, Sentinel, Small,
    storage::{
        CriticalSectionLock, Name, NoPatterns, PatternRule, Storage,
        fixed::{Absent, HashTable, NameTable, OneShard, Present, Seed, SeededHasher, When},
    },
    view::{LoadedRule, NodeView, OriginNode, TreeNode},
    wire::{DecodedRule, StatsReport},
};

/// Implements `Format` as the type's name alone.
macro_rules! by_name {
    ($($name:literal: [$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> Format for $type {
            fn format(&self, f: Formatter<'_>) {
                write!(f, $name);
            }
        }
    )*};
}

by_name! {
    "Small": [] Small;
    "Medium": [] Medium;
    "NoPatterns": [] NoPatterns;
    "Absent": [] Absent;
    "Present": [T] Present<T>;
    "When": [const HOLDS: bool] When<HOLDS>;
    "Seed": [] Seed;
    "SeededHasher": [L] SeededHasher<L>;
    "OneShard": [T] OneShard<T>;
    "NameTable": [L, const COUNT: usize] NameTable<L, COUNT>;
    "HashTable": [T, const N: usize] HashTable<T, N>;
    "CriticalSectionLock": [T] CriticalSectionLock<T>;
    "MockSleep": [const HZ: u32] MockSleep<'_, HZ>;
    "DefmtLog": [C, const LINES: u16] DefmtLog<C, LINES>;
    "Guard": [P: Instance] Guard<P>;
    "Run": [C: AsyncClock, S: Storage, H: Hooks, F] Run<'_, '_, C, S, H, F>;
}

impl<C: Clock, S: Storage, H> Format for Sentinel<C, S, H> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "Sentinel({})", self.sizes());
    }
}

impl<C, S: Storage, H> Format for Resource<'_, C, S, H> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "Resource {{ slot: {=usize} }}", self.key.slot());
    }
}

impl<C, S: Storage, H> Format for Call<'_, '_, C, S, H> {
    fn format(&self, f: Formatter<'_>) {
        let call = &self.described;
        write!(f, "Call {{ context: {}, weight: {=u32} }}", call.context, call.weight);
    }
}

impl<C: Clock, S: Storage, H: Hooks> Format for Reservation<'_, C, S, H> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "Reservation {{ wait: {} }}", self.wait());
    }
}

impl<C: Clock, S: Storage, H> Format for NodeView<'_, C, S, H> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "NodeView({})", self.stats());
    }
}

impl<N: Name> Format for LoadedRule<N> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "LoadedRule {{ id: {}, rule: {} }}", self.id, self.rule());
    }
}

impl<N: Name> Format for TreeNode<N> {
    fn format(&self, f: Formatter<'_>) {
        write!(
            f,
            "TreeNode {{ context: {=str:?}, resource: {=str:?}, parent: {:?}, stats: {} }}",
            self.context(),
            &*self.resource,
            self.parent.as_deref(),
            self.stats
        );
    }
}

impl<N: Name> Format for OriginNode<N> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "OriginNode {{ origin: {=str:?}, stats: {} }}", &*self.origin, self.stats);
    }
}

impl<const HZ: u32> Format for MockClock<HZ> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "MockClock({})", self.elapsed());
    }
}

impl<K: Counter> Format for CounterClock<K> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "CounterClock({=u64})", self.now());
    }
}

impl Format for DecodedRule<'_> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "DecodedRule({}, {=usize} exceptions)", self.rule, self.exceptions().count());
    }
}

impl Format for StatsReport<'_> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "StatsReport({}, {=usize} resources)", self.overflow, self.resources().count());
    }
}

impl Format for PatternRule<'_> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "PatternRule {{ position: {=u32}, rule: {} }}", self.position, self.rule);
    }
}
