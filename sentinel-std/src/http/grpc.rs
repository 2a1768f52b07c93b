//! What gRPC adds to HTTP: its methods and its statuses.

use std::{
    collections::HashSet,
    sync::{Arc, RwLock},
};

use http::{HeaderMap, HeaderName, HeaderValue, header::CONTENT_TYPE};

use crate::{Outcome, sync};

pub(super) static STATUS: HeaderName = HeaderName::from_static("grpc-status");
pub(super) static MESSAGE: HeaderName = HeaderName::from_static("grpc-message");
pub(super) static RETRY_PUSHBACK: HeaderName = HeaderName::from_static("grpc-retry-pushback-ms");

pub(super) const HEALTH_METHODS: [&str; 3] =
    ["/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch", "/grpc.health.v1.Health/List"];

pub(super) mod code {
    pub const CANCELLED: u16 = 1;
    pub const UNKNOWN: u16 = 2;
    pub const DEADLINE_EXCEEDED: u16 = 4;
    pub const PERMISSION_DENIED: u16 = 7;
    pub const RESOURCE_EXHAUSTED: u16 = 8;
    pub const UNIMPLEMENTED: u16 = 12;
    pub const INTERNAL: u16 = 13;
    pub const UNAVAILABLE: u16 = 14;
    pub const DATA_LOSS: u16 = 15;
    pub const UNAUTHENTICATED: u16 = 16;
}

/// The content type, if it is gRPC's or gRPC-Web's.
pub(super) fn content_type(headers: &HeaderMap) -> Option<&HeaderValue> {
    headers.get(CONTENT_TYPE).filter(|value| value.as_bytes().starts_with(b"application/grpc"))
}

/// The service in a path of the form `/package.Service/Method`.
pub(super) fn service_of(path: &str) -> Option<&str> {
    let (service, method) = path.strip_prefix('/')?.split_once('/')?;
    (!service.is_empty() && !method.is_empty() && !method.contains('/')).then_some(service)
}

fn status_in(headers: &HeaderMap) -> Option<u16> {
    let text = headers.get(&STATUS)?.to_str().ok();
    Some(text.and_then(|text| text.parse().ok()).unwrap_or(code::UNKNOWN))
}

/// `UNIMPLEMENTED` is no failure: any client can bring it about, by asking for an unknown compression.
pub(super) fn outcome_in(headers: &HeaderMap) -> Option<Outcome> {
    use code::*;
    Some(match status_in(headers)? {
        UNKNOWN | DEADLINE_EXCEEDED | INTERNAL | UNAVAILABLE | DATA_LOSS => Outcome::Failure,
        CANCELLED => Outcome::Ignored,
        _ => Outcome::Success,
    })
}

/// The methods that the server has been seen to serve. A client can send any path, and tonic does not
/// say which ones exist.
#[derive(Default)]
pub(super) struct ServedMethods(RwLock<HashSet<Box<str>>>);

impl ServedMethods {
    /// Bounds the set on a server that answers every path, such as a proxy.
    const MOST: usize = 1024;
    const LONGEST: usize = 256;

    pub fn contains(&self, path: &str) -> bool {
        sync::read(&self.0).contains(path)
    }

    pub fn unproven(self: &Arc<Self>, path: &str) -> Option<Box<UnprovenMethod>> {
        let method = || Box::new(UnprovenMethod { path: path.into(), served: Arc::clone(self) });
        (path.len() <= Self::LONGEST).then(method)
    }
}

/// A path whose response will show whether it is a method.
pub(super) struct UnprovenMethod {
    path: Box<str>,
    served: Arc<ServedMethods>,
}

impl UnprovenMethod {
    /// Counts it as served, unless its response could have come from something in front of the router.
    pub fn learn_from(&self, response: &HeaderMap) {
        use code::*;
        let is_turned_away = matches!(
            status_in(response),
            Some(
                UNIMPLEMENTED
                    | UNAUTHENTICATED
                    | PERMISSION_DENIED
                    | RESOURCE_EXHAUSTED
                    | UNAVAILABLE
            )
        );
        if content_type(response).is_some() && !is_turned_away {
            let mut methods = sync::write(&self.served.0);
            if methods.len() < ServedMethods::MOST {
                methods.insert(self.path.clone());
            }
        }
    }
}
