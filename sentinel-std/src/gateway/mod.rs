//! Gateway rules: limits on HTTP requests by client address, host, header, query parameter or cookie.
//!
//! The HTTP layer applies them. Another server implements [`GatewayRequest`] and calls
//! [`Sentinel::reserve_gateway`](crate::Sentinel::reserve_gateway).
//!
//! They are hot-parameter rules. Those with one target and key share a resource, and a request makes a call to
//! each that it meets. If a later one refuses it, or its route does, the earlier ones get their tokens back.

mod loading;
mod pass;
mod path;
mod request;
mod selector;
mod table;
mod text_match;

pub(crate) use loading::{Definitions, Gateway, GatewayRule};
pub use pass::GatewayPass;
pub(crate) use path::{ant_as_regex, normalized};
pub use request::GatewayRequest;
pub(crate) use request::{Part, host_name};
pub use selector::GatewayTarget;
pub(crate) use selector::Selector;
pub(crate) use table::Group;
pub(crate) use text_match::{How, TextMatch};

/// Starts the name of each resource that holds gateway rules, and counts what they pass and refuse.
pub const GATEWAY_PREFIX: &str = "sentinel_gateway: ";
