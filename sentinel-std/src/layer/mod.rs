//! A tower layer for any service, inbound or outbound. For HTTP and gRPC, use the `http` feature's.

mod attempt;
mod deferred;
mod details;
mod running;
mod service;
mod setup;

#[cfg(feature = "http")]
pub(crate) use attempt::Attempt;
pub use attempt::LayerClock;
#[cfg(feature = "http")]
pub(crate) use deferred::{Asking, Deferred};
pub use details::CallDetails;
#[cfg(feature = "http")]
pub(crate) use running::{Admission, Running};
pub use service::{ResponseFuture, SentinelService};
pub use setup::SentinelLayer;

/// The error of a [`SentinelService`]: the inner service's, or a [`Refusal`](crate::Refusal).
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
