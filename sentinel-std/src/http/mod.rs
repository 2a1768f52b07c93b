//! A tower layer for HTTP and gRPC, on servers and clients.
//!
//! It works on the `http` crate's types. The `axum` and `tonic` features let it read the route and the
//! peer's address where those servers put them.

mod admit;
mod answer;
mod body;
mod client;
mod fault;
mod forwarded;
mod grpc;
mod head;
#[cfg_attr(not(feature = "gateway"), path = "held_nothing.rs")]
mod held;
mod matched;
mod route;
mod service;
mod setup;

pub use answer::{Refused, standard_outcome};
pub use body::HttpBody;
pub(crate) use fault::FaultCounts;
pub use fault::SetupFault;
pub use forwarded::ForwardingHeader;
pub use head::RequestHead;
pub use ipnet::IpNet;
pub use route::UNMATCHED_ROUTE;
pub use service::{HttpFuture, HttpService};
pub use setup::HttpLayer;
