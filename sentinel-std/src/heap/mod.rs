//! The engine's storage on a server: a shard and a lock for each resource, and tables that grow as they are used.

mod lock;
mod names;
mod tables;

pub use names::Name;
pub(crate) use names::{Directory, Hasher};
use sentinel_nostd::{
    Features, Sizes,
    storage::{Empty, Storage, fixed::Present},
};

use crate::{cluster::AnySource, context::ThreadAmbient, patterns::PatternBanks};

/// The [`Storage`] of a [`Sentinel`](crate::Sentinel).
#[derive(Debug)]
pub struct Heap {
    pub(crate) sizes: Sizes,
    pub(crate) tokens: Option<AnySource>,
}

impl Storage for Heap {
    const FEATURES: Features = Features::ALL;
    const KEEPS_ORIGINS: bool = true;
    const MASKS_INTERRUPTS: bool = false;
    const TRAFFIC_NODES_PER_SHARD: usize = 4096;
    const VICTIM_SEARCH: u16 = 16;
    const IDLE_SEARCH: u16 = 4096;

    type Lock<T: Empty> = lock::YieldingLock<T>;
    type Ambient = ThreadAmbient;
    type Name = Name;
    type Names = Directory;
    type Hasher = Hasher;
    type Patterns = PatternBanks;
    type TokenSource = AnySource;
    type Shared<T: Copy> = Present<T>;
    type Shards<T: Empty> = tables::Chunks<T>;
    type Members<T: Empty> = [T; 1];
    type Minute<T: Empty> = [T; 1];
    type System<T: Empty> = [T; 1];
    type SystemTrial<T: Empty> = [T; 1];
    type Extra<T: Copy> = Present<T>;
    type Rings<T> = tables::Growing<T>;
    type Rules<T> = tables::Growing<T>;
    type Nodes<T> = tables::Growing<T>;
    type NodeIndex = tables::RareTable<u16>;
    type Keys<T> = tables::Table<T>;
    type Lanes<T> = tables::RareTable<T>;
    type Listed<T> = tables::RareTable<T>;
    type Batches<T> = tables::Growing<T, 10>;
    type Holds<T> = tables::Growing<T>;

    #[inline]
    fn sizes(&self) -> &Sizes {
        &self.sizes
    }

    #[inline]
    fn token_source(&self) -> Option<&AnySource> {
        self.tokens.as_ref()
    }
}
