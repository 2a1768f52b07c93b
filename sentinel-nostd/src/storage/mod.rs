//! Where an instance keeps its tables, and how it locks them.
//!
//! Firmware picks a preset such as [`Small`], or sizes its own with [`capacity!`](crate::capacity).
//! `sentinel-std` runs the same engine on tables that grow. `Storage` and the other traits for that are
//! hidden: they are no part of the API, and can change in any release. Generic code bounds by [`Capacity`].

mod ambient;
#[doc(hidden)]
pub mod fixed;
mod lock;
mod patterns;
mod presets;
mod section;
mod sizes;
mod tables;

use crate::tokens::TokenSource;
pub use ambient::{Context, DEFAULT_CONTEXT, Parent};
#[doc(inline)]
pub use fixed::Capacity;
pub use lock::{CriticalSectionLock, DefaultLock, Lock};
pub use presets::{Medium, Small};
pub use sizes::{Features, Sizes};
pub use tables::Empty;
#[doc(hidden)]
pub use {
    ambient::{Ambient, NoAmbient},
    patterns::{NoPatterns, PatternRule, Patterns},
    tables::{KeyHasher, List, Map, Maybe, Name, Names, ResourceKey, Row, Shards},
};

/// The tables and the lock of an instance.
///
/// Resources live in shards. Each shard has one lock, and the rules, nodes and keys of its resources.
/// Firmware has one shard with every resource; a server has a shard for each.
#[doc(hidden)]
pub trait Storage: Sized + 'static {
    /// What is compiled in.
    const FEATURES: Features;
    /// Whether there is room to tell contexts and origins apart, in nodes or in lanes.
    const KEEPS_ORIGINS: bool;
    /// Whether its lock masks interrupts. A call then lets go of it after each piece of upkeep, such as
    /// turning a bucket, and starts again.
    const MASKS_INTERRUPTS: bool;
    /// Whether there can be pattern rules.
    const HAS_PATTERNS: bool = Self::Patterns::EXIST;
    /// Whether rules can be shared with a fleet.
    const HAS_FLEET: bool = Self::TokenSource::EXISTS;
    /// The most context and origin nodes that traffic may create in one shard.
    const TRAFFIC_NODES_PER_SHARD: usize;
    /// The most entries that a new key compares when its rule is full.
    const VICTIM_SEARCH: u16;
    /// The most entries that it may look at beyond those for an idle one.
    const IDLE_SEARCH: u16;

    /// Exclusion.
    type Lock<T: Empty>: Lock<T>;
    /// Where a call that names no context finds one.
    type Ambient: Ambient;
    /// A stored name.
    type Name: Name;
    /// The way from names to resources and back.
    type Names: Names<Self::Name>;
    /// The keyed hash of names and keys.
    type Hasher: KeyHasher;
    /// The pattern rules.
    type Patterns: Patterns;
    /// Where shared rules get their tokens.
    type TokenSource: TokenSource;

    /// The shards.
    type Shards<T: Empty>: Shards<T>;
    /// One item for each resource of a shard.
    type Members<T: Empty>: Row<T>;
    /// One item if the minute window is kept, else none.
    type Minute<T: Empty>: Row<T>;
    /// One item if system rules are compiled in, else none.
    type System<T: Empty>: Row<T>;
    /// One item if dry runs and system rules are compiled in, else none.
    type SystemTrial<T: Empty>: Row<T>;
    /// The item, unless the only rules compiled in are flow rules and breakers in force.
    type Extra<T: Copy>: Maybe<T>;
    /// The item, if rules can be shared with a fleet.
    type Shared<T: Copy>: Maybe<T>;
    /// A shard's rules, or their states.
    type Rules<T>: List<T>;
    /// A shard's key rings.
    type Rings<T>: List<T>;
    /// A shard's context and origin nodes.
    type Nodes<T>: List<T>;
    /// The way from names to those nodes.
    type NodeIndex: Map<u16>;
    /// A shard's hot-parameter keys.
    type Keys<T>: Map<T>;
    /// A shard's strict counts, per-origin states and pools.
    type Lanes<T>: Map<T>;
    /// A shard's listed origins and excepted keys.
    type Listed<T>: Map<T>;
    /// The batches of one strict count: at least ten.
    type Batches<T>: List<T>;
    /// The keys under which a shard's calls are counted as running.
    type Holds<T>: List<T>;

    /// How much the instance may hold.
    fn sizes(&self) -> &Sizes;

    /// Without one, shared rules run as local ones.
    fn token_source(&self) -> Option<&Self::TokenSource>;
}
