//! Flow control, circuit breaking and system protection with Alibaba Sentinel's decisions, for services.
//!
//! This is a thin adapter over [`sentinel_nostd`], which decides everything. It adds a clock, storage that
//! grows, a thread-local [`Context`] and Sentinel's rule files.
//! It starts a thread only to watch rules, to sample the machine for a load or CPU rule, or for a `Tracer`,
//! a fleet or a dashboard that you add.
//!
//! ```
//! use sentinel_std::{Context, Rule, Sentinel, percent, rules, secs};
//! # fn load_order(id: u32) -> std::io::Result<u32> { Ok(id) }
//!
//! let sentinel = Sentinel::new();
//! sentinel.load(&rules![
//!     Rule::concurrency("db", 32),
//!     Rule::error_ratio("db", percent(50)).open_for(secs(30)),
//! ])?;
//!
//! let order = Context::new("checkout").origin("mobile").run(|| sentinel.call("db", || load_order(7)))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - [`Sentinel`] is an instance, and [`Builder`] sets one up.
//! - [`Rule`] builds rules, and [`Sentinel::load`] puts them in force. `RuleFile` reads them from a file.
//! - [`Resource`] and [`Call`] make calls. A [`Refusal`] says why not, and when to retry.
//! - [`Stats`] and [`view`] show what it has counted, and the rules in force.
//! - [`Slot`] and [`Observer`] add checks and logging of your own.
//! - The modules `http`, `layer`, `gateway` and `dashboard`, and the clients in [`cluster`], come with features.

mod builder;
#[cfg(any(feature = "http", feature = "gateway"))]
mod client;
mod clock;
pub mod cluster;
mod context;
#[cfg(feature = "dashboard")]
pub mod dashboard;
#[cfg(any(feature = "cli", feature = "dashboard"))]
#[doc(hidden)]
pub mod draft;
mod events;
#[cfg(feature = "gateway")]
pub mod gateway;
#[cfg(feature = "macros")]
#[doc(hidden)]
pub mod guard_support;
mod heap;
#[cfg(feature = "http")]
pub mod http;
mod instance;
#[cfg(feature = "tower")]
pub mod layer;
mod machine;
#[cfg(feature = "prometheus")]
mod metrics;
mod owned;
mod patterns;
#[cfg(feature = "json")]
pub mod rule_set;
mod scope;
#[cfg(feature = "tokio")]
mod sleep;
#[cfg(feature = "json")]
mod source;
mod sync;
pub mod view;
mod worker;

pub use builder::{Builder, mode};
pub use clock::SystemClock;
pub use context::Context;
#[cfg(feature = "tracing")]
pub use events::Tracer;
#[doc(hidden)]
pub use heap::Heap;
pub use instance::{Engine, Sentinel};
#[cfg(feature = "prometheus")]
pub use metrics::PROMETHEUS_CONTENT_TYPE;
pub use owned::{OwnedEntry, OwnedResource};
#[cfg(feature = "json")]
#[doc(inline)]
pub use rule_set::{RuleError, RuleFile, RuleSet};
pub use scope::Scoped;
pub use sentinel_nostd::{
    AsyncClock, BlockingClock, BreakerChange, BreakerState, CallError, CallInfo, Cause, Clock,
    Cluster, Context as CallContext, Counts, DEFAULT_CONTEXT, Decimal, Guard, Hooks, Key,
    LoadError, MockClock, NameError, Observer, Outcome, Owner, Parent, Ratio, Refusal, Rule,
    RuleId, RuleKind, Sizes, Slot, Stats, ms, percent, rule, rules, secs,
};
#[cfg(feature = "macros")]
#[doc = include_str!("guard.md")]
pub use sentinel_std_macros::guard;
#[cfg(feature = "tokio")]
#[doc(hidden)]
pub use sleep::SystemSleep;
#[cfg(feature = "json")]
pub use source::{RuleSource, SourceError, SourceResult, SourceStatus};

/// A handle on a resource. See [`sentinel_nostd::Resource`].
pub type Resource<'s, C = SystemClock, H = ()> = sentinel_nostd::Resource<'s, C, Heap, H>;
/// A call that has not been made yet. See [`sentinel_nostd::Call`].
pub type Call<'s, 'a, C = SystemClock, H = ()> = sentinel_nostd::Call<'s, 'a, C, Heap, H>;
/// A running call. See [`Guard`].
pub type Entry<'s, C = SystemClock, H = ()> = sentinel_nostd::Entry<'s, C, Heap, H>;
/// An admitted call that has to wait. See [`sentinel_nostd::Reservation`].
pub type Reservation<'s, C = SystemClock, H = ()> = sentinel_nostd::Reservation<'s, C, Heap, H>;
