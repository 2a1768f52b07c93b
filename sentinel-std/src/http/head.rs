//! A request as the layer and its closures see it.

use std::net::IpAddr;

use http::{Extensions, HeaderMap, Method, Request, Uri};

/// A request without its body.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RequestHead<'r> {
    /// Its method.
    pub method: &'r Method,
    /// Its URI.
    pub uri: &'r Uri,
    /// Its headers.
    pub headers: &'r HeaderMap,
    /// What the server and the layers before have added.
    pub extensions: &'r Extensions,
    /// The client's whole address, behind any trusted proxies. An outbound request has none.
    pub client: Option<IpAddr>,
}

impl<'r> RequestHead<'r> {
    /// The head, with its client still to be found.
    #[inline]
    pub(super) fn of<B>(request: &'r Request<B>) -> Self {
        Self {
            method: request.method(),
            uri: request.uri(),
            headers: request.headers(),
            extensions: request.extensions(),
            client: None,
        }
    }
}

#[cfg(feature = "gateway")]
impl crate::gateway::GatewayRequest for RequestHead<'_> {
    fn path(&self) -> &str {
        // A nested router sees the path without its prefix.
        #[cfg(feature = "axum")]
        if let Some(original) = self.extensions.get::<axum::extract::OriginalUri>() {
            return original.path();
        }
        self.uri.path()
    }

    fn query(&self) -> Option<&str> {
        self.uri.query()
    }

    fn host(&self) -> Option<&str> {
        self.uri.host().or_else(|| self.headers.get(http::header::HOST)?.to_str().ok())
    }

    fn client(&self) -> Option<IpAddr> {
        self.client
    }

    fn headers(&self, name: &str) -> impl Iterator<Item = &[u8]> {
        self.headers.get_all(name).into_iter().map(http::HeaderValue::as_bytes)
    }
}
