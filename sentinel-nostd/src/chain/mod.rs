//! The chain: a resource's rules in order, and the way of a call through them.

mod detour;
mod finish;
mod inherit;
mod installed;
mod instance;
mod judge;
mod pools;
mod shard;

pub use finish::OVERFLOW_RESOURCE;
pub(crate) use inherit::Kinship;
pub use installed::DryRunCounts;
pub(crate) use installed::{Installed, Role, Spec, Stored, walk};
pub use instance::Sentinel;
pub(crate) use instance::{Registry, Work};
pub(crate) use judge::Errands;
pub(crate) use pools::Posted;
pub(crate) use shard::{Member, Needs, Shard};
