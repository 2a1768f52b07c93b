//! Flow control, circuit breaking and system protection with Alibaba Sentinel's decisions, and with no
//! std, no allocator, no floats, no panics and no globals. Services use it through `sentinel-std`.
//!
//! ```
//! use sentinel_nostd::{MockClock, Outcome, Rule, Sentinel, Small, ms, percent, rules, secs};
//!
//! static SENTINEL: Sentinel<MockClock, Small> = Sentinel::new(MockClock::new());
//!
//! SENTINEL.load(&rules![
//!     Rule::rate("packets", 2),
//!     Rule::error_ratio("modem", percent(50)).open_for(secs(30)),
//! ])?;
//!
//! let packets = SENTINEL.resource("packets")?;
//! assert!(packets.check().is_ok() && packets.check().is_ok());
//! assert_eq!(packets.check().unwrap_err().retry_after(), Some(secs(1)));
//!
//! let entry = SENTINEL.resource("modem")?.try_enter()?;
//! SENTINEL.clock().advance(ms(40));
//! entry.end(Outcome::Success);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - [`Sentinel`] is an instance, on a [`Clock`] and a capacity such as [`Small`] or [`capacity!`].
//! - [`Rule`] builds rules, and [`Sentinel::load`] puts them in force.
//! - [`Resource`] and [`Call`] make calls. A [`Refusal`] says why not, and when to retry.
//! - [`Stats`] and [`view`] show what it has counted, and the rules in force.
//! - [`Cluster`] shares a rate among a fleet, through a [`tokens::TokenSource`].
//! - [`Slot`] and [`Observer`] add checks and logging of your own.
#![no_std]
#![cfg_attr(
    not(test),
    deny(
        clippy::float_arithmetic,
        clippy::indexing_slicing,
        clippy::string_slice,
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::unreachable
    )
)]

// In the order of a call's path; each imports only from those above it.
pub mod rule;

pub mod tokens;

pub mod storage;

mod time;

mod window;

mod node;

mod slots;

mod chain;

mod load;

mod entry;

pub mod view;

pub mod wire;

#[doc(hidden)]
pub mod adapter;

#[cfg(feature = "defmt")]
mod defmt_support;

pub use chain::Sentinel;
#[cfg(feature = "defmt")]
pub use defmt_support::DefmtLog;
pub use entry::{Call, CallError, Entry, Guard, Instance, Reservation, Resource, Run};
pub use load::NameError;
#[doc(inline)]
pub use rule::{
    Cluster, Decimal, Key, LoadError, Owner, Ratio, Rule, RuleId, RuleKind, ms, percent, secs,
};
pub use slots::{
    Cause, Outcome, Refusal,
    custom::{CallInfo, Slot},
    degrade::BreakerState,
    log::{BreakerChange, Hooks, Observer},
};
#[doc(inline)]
pub use storage::{Capacity, Context, DEFAULT_CONTEXT, Features, Medium, Parent, Sizes, Small};
#[cfg(feature = "embassy-time")]
pub use time::EmbassyClock;
#[doc(hidden)]
pub use time::MockSleep;
pub use time::{AsyncClock, BlockingClock, Clock, Counter, CounterClock, MockClock};
pub use window::{Counts, Stats};
