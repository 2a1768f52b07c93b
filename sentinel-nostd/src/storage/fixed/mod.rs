//! Tables of a fixed capacity, on `heapless`. [`capacity!`](crate::capacity) puts them together.

mod absent;
mod hasher;
mod names;
mod tables;

pub use absent::{Absent, Choose, Present, When};
pub use hasher::{Reseed, Seed, SeededHasher};
pub use heapless::Vec;
pub use names::{NameList, NameTable, Text};
pub use tables::{HashTable, OneShard};

use super::{Empty, Storage};

/// Storage that is all inline, so that an instance can be a `static`.
pub trait Capacity: Storage<Names: Empty, Hasher: Reseed> + Empty {}

/// Defines a [`Capacity`] from [`Sizes`](crate::Sizes) and [`Features`](crate::Features).
///
/// ```
/// use sentinel_nostd::{Features, MockClock, Sentinel, Sizes, capacity};
///
/// capacity! {
///     /// A few resources, and a limit for each of 28 devices.
///     struct Gateway(
///         Sizes { resources: 8, keys: 28, keys_per_rule: 28, ..Sizes::SMALL },
///         Features { hot_param: true, ..Features::BASIC },
///     );
/// }
///
/// static SENTINEL: Sentinel<MockClock, Gateway> = Sentinel::new(MockClock::new());
/// ```
///
/// A third argument names another [`Lock`](crate::storage::Lock) than the default. `asks Backhaul` before the
/// semicolon names a unit struct that is the instance's [`TokenSource`](crate::tokens::TokenSource).
#[macro_export]
macro_rules! capacity {
    ($(#[$doc:meta])* $vis:vis struct $name:ident($sizes:expr, $features:expr $(,)?) $(asks $source:path)?;) => {
        $crate::capacity! {
            $(#[$doc])* $vis struct $name($sizes, $features, $crate::storage::DefaultLock) $(asks $source)?;
        }
    };
    ($(#[$doc:meta])* $vis:vis struct $name:ident($sizes:expr, $features:expr, $($lock:ident)::+ $(,)?);) => {
        $crate::capacity! {
            $(#[$doc])* $vis struct $name($sizes, $features, $($lock)::+) asks $crate::tokens::NoTokenSource;
        }
    };
    (
        $(#[$doc:meta])*
        $vis:vis struct $name:ident($sizes:expr, $features:expr, $($lock:ident)::+ $(,)?) asks $source:path;
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        $vis struct $name;

        const _: () = {
            use $crate::storage::{self, Empty, fixed};

            // Items are not hygienic, so these names must not be any that the arguments could use.
            const __SIZES: storage::Sizes = $sizes;
            const __FEATURES: storage::Features = $features;
            const __NAME_BYTES: usize = __SIZES.name_bytes as usize;
            // The lists of a load are staged beside the old ones.
            const __LISTED: u32 = 2 * __SIZES.listed;
            const __KEEPS_ORIGINS: bool = __SIZES.nodes > 0 || __SIZES.origins_per_rule > 0;
            // Each keyed rule and each list has a ring, and so has its replacement.
            const __RINGS: usize = 2 * (fixed::at_most(__SIZES.keys + __SIZES.lanes, __SIZES.rules)
                + fixed::at_most(__SIZES.listed, __SIZES.rules));
            const __HAS_EXTRAS: bool =
                __FEATURES.system || __FEATURES.authority || __FEATURES.hot_param || __FEATURES.dry_run;
            const __HAS_FLEET: bool = <$source as $crate::tokens::TokenSource>::EXISTS;
            assert!(__SIZES.name_bytes <= 255, "a name has at most 255 bytes");
            assert!(__SIZES.resources < 65_535, "a capacity has fewer than 65,535 resources");
            assert!(__SIZES.rules < 16_384, "a capacity has fewer than 16,384 rules");
            assert!(
                __SIZES.keys < 65_535 && __SIZES.lanes < 65_535 && __LISTED < 65_535 && __SIZES.holds < 32_768,
                "a capacity has fewer than 65,535 keys and lanes, and half as many listed and holds"
            );
            assert!(__SIZES.nodes < 32_768, "a capacity has fewer than 32,768 nodes");

            impl Empty for $name {
                const EMPTY: Self = Self;
            }

            impl storage::Capacity for $name {}

            impl storage::Storage for $name {
                const FEATURES: storage::Features = __FEATURES;
                const KEEPS_ORIGINS: bool = __KEEPS_ORIGINS;
                const MASKS_INTERRUPTS: bool = true;
                const TRAFFIC_NODES_PER_SHARD: usize = __SIZES.nodes as usize;
                const VICTIM_SEARCH: u16 = 8;
                const IDLE_SEARCH: u16 = 0;

                type Lock<T: Empty> = $($lock)::+<T>;
                type Ambient = storage::NoAmbient;
                type Name = fixed::Text<__NAME_BYTES>;
                type Names = fixed::NameTable<
                    $($lock)::+<fixed::NameList<__NAME_BYTES, { __SIZES.resources as usize }>>,
                    { __SIZES.resources as usize },
                >;
                type Hasher = $crate::capacity!(
                    @if __KEEPS_ORIGINS || __FEATURES.hot_param || __FEATURES.authority,
                    fixed::SeededHasher<$($lock)::+<fixed::Seed>>
                );
                type Patterns = storage::NoPatterns;
                type TokenSource = $source;
                type Shared<T: Copy> = $crate::capacity!(@if __HAS_FLEET, fixed::Present<T>);
                type Shards<T: Empty> = fixed::OneShard<T>;
                type Members<T: Empty> = [T; __SIZES.resources as usize + 1];
                type Minute<T: Empty> = [T; __FEATURES.minute as usize];
                type System<T: Empty> = [T; __FEATURES.system as usize];
                type SystemTrial<T: Empty> = [T; (__FEATURES.system && __FEATURES.dry_run) as usize];
                type Extra<T: Copy> = $crate::capacity!(@if __HAS_EXTRAS, fixed::Present<T>);
                type Rings<T> = $crate::capacity!(@list T, __RINGS);
                type Rules<T> = fixed::Vec<T, { __SIZES.rules as usize }, u16>;
                type Nodes<T> = $crate::capacity!(@list T, __SIZES.nodes);
                type NodeIndex = $crate::capacity!(@map u16, __SIZES.nodes);
                type Keys<T> = $crate::capacity!(@map T, __SIZES.keys);
                type Lanes<T> = $crate::capacity!(@map T, __SIZES.lanes);
                type Listed<T> = $crate::capacity!(@map T, __LISTED);
                type Batches<T> = fixed::Vec<T, 10, u8>;
                type Holds<T> = $crate::capacity!(@list T, __SIZES.holds << __FEATURES.dry_run as u32);

                #[inline(always)]
                fn sizes(&self) -> &storage::Sizes {
                    &__SIZES
                }

                #[inline(always)]
                fn token_source(&self) -> Option<&$source> {
                    __HAS_FLEET.then_some(&$source)
                }
            }
        };
    };
    (@if $holds:expr, $then:ty) => {
        <fixed::When<{ $holds }> as fixed::Choose>::Either<$then>
    };
    (@list $item:ty, $count:expr) => {
        $crate::capacity!(@if $count > 0, fixed::Vec<$item, { $count as usize }, u16>)
    };
    (@map $value:ty, $count:expr) => {
        $crate::capacity!(@if $count > 0, fixed::HashTable<$value, { $count as usize }>)
    };
}

/// The smaller of two counts, as a length.
pub const fn at_most(count: u32, most: u32) -> usize {
    (if count < most { count } else { most }) as usize
}
