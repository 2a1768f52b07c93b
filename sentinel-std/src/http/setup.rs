//! The layer, and what its user can replace.

use std::{fmt, net::IpAddr, sync::Arc};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, Response, StatusCode};
use ipnet::IpNet;
use tower_layer::Layer;

use super::{
    ForwardingHeader, HttpService, RequestHead, UNMATCHED_ROUTE,
    client::{Clients, Proxies},
    route::Routes,
};
use crate::{Outcome, Refusal, Sentinel, SystemClock, heap::Name, layer::CallDetails};

type Describe = dyn for<'r> Fn(&RequestHead<'r>, &mut CallDetails<'r>) + Send + Sync;
pub(super) type Judge = dyn Fn(StatusCode, &HeaderMap) -> Outcome + Send + Sync;
type Answer = dyn Fn(&RequestHead<'_>, Refusal) -> Response<Bytes> + Send + Sync;

/// Guards an HTTP or gRPC server, or a client's requests.
///
/// On a server, each request is an inbound call. Its resource and its context are the route's template.
/// Its arguments are the path parameters and, last, the client's address.
///
/// ```no_run
/// use std::net::SocketAddr;
///
/// use axum::{Router, routing::get};
/// use sentinel_std::{Rule, Sentinel, http::HttpLayer, rules};
///
/// # async fn serve() -> Result<(), Box<dyn std::error::Error>> {
/// let sentinel = Sentinel::new();
/// sentinel.load(&rules![Rule::key_rate("/users/{id}", 10).argument(-1)])?;
///
/// let app = Router::new()
///     .route("/users/{id}", get(async || "a user"))
///     .route("/healthz", get(async || "ok"))
///     .layer(HttpLayer::server(&sentinel).exempt("/healthz"));
///
/// let listener = tokio::net::TcpListener::bind("127.0.0.1:8080").await?;
/// axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>()).await?;
/// # Ok(())
/// # }
/// ```
pub struct HttpLayer<C = SystemClock, H = ()> {
    pub(super) setup: Arc<Setup<C, H>>,
}

pub(super) struct Setup<C, H> {
    pub sentinel: Sentinel<C, H>,
    pub policy: Policy,
}

#[derive(Clone)]
pub(super) struct Policy {
    pub is_inbound: bool,
    /// The resource of requests that match no route.
    pub unmatched: Name,
    pub routes: Routes,
    pub clients: Clients,
    pub describe: Option<Arc<Describe>>,
    pub judge: Option<Arc<Judge>>,
    pub answer: Option<Arc<Answer>>,
}

impl<C, H> HttpLayer<C, H> {
    /// For a server. On axum, add it with `Router::layer`, after the routes: around the whole router it
    /// would see none of them.
    pub fn server(sentinel: &Sentinel<C, H>) -> Self {
        Self::new(sentinel, UNMATCHED_ROUTE, true)
    }

    /// For a client: each request is an outbound call to `resource`, in the context of its sender.
    ///
    /// A refused request is not sent. It gets the response that a server would give, with the [`Refusal`]
    /// among its extensions.
    pub fn client(sentinel: &Sentinel<C, H>, resource: &str) -> Self {
        Self::new(sentinel, resource, false)
    }

    fn new(sentinel: &Sentinel<C, H>, unmatched: &str, is_inbound: bool) -> Self {
        let policy = Policy {
            is_inbound,
            unmatched: Name::new(unmatched),
            routes: Routes::default(),
            clients: Clients::default(),
            describe: None,
            judge: None,
            answer: None,
        };
        Self { setup: Arc::new(Setup { sentinel: sentinel.clone(), policy }) }
    }

    fn with(mut self, change: impl FnOnce(&mut Policy)) -> Self {
        change(&mut Arc::make_mut(&mut self.setup).policy);
        self
    }

    /// Lets a route through unchecked and uncounted. Give its template, or a gRPC method's path.
    #[must_use]
    pub fn exempt(self, route: &str) -> Self {
        self.with(|policy| policy.routes.exempt.push(Name::new(route)))
    }

    /// Treats gRPC health checks as any other method, where by default they are exempt.
    #[must_use]
    pub fn guard_health_checks(self) -> Self {
        self.with(|policy| policy.routes.guards_health_checks = true)
    }

    /// Lists routes that no router tells the layer of: hyper's, a client's, or gRPC methods. Templates
    /// are written as axum's: `/users/{id}`, `/files/{*path}`.
    ///
    /// # Panics
    /// If a template is malformed or conflicts with another, as axum's `Router::route` does.
    #[must_use]
    pub fn routes(self, templates: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.with(|policy| {
            let listed = policy.routes.listed.get_or_insert_default();
            for template in templates {
                let template = template.as_ref();
                if let Err(error) = listed.insert(template, Name::new(template)) {
                    panic!("invalid route {template:?}: {error}");
                }
            }
        })
    }

    /// Believes `header` from peers in `networks`. The client is then its rightmost hop outside them.
    #[must_use]
    pub fn trust_proxies(
        self,
        networks: impl IntoIterator<Item = IpNet>,
        header: ForwardingHeader,
    ) -> Self {
        let proxies = Proxies { networks: networks.into_iter().collect(), header };
        self.with(|policy| policy.clients.proxies = Some(proxies))
    }

    /// Takes the origin from this header, if the peer is a [trusted proxy](Self::trust_proxies).
    #[must_use]
    pub fn origin_header(self, name: HeaderName) -> Self {
        self.with(|policy| policy.clients.origin_header = Some(name))
    }

    /// Finds the peer's address. By default it is in the request's extensions: axum's
    /// `ConnectInfo<SocketAddr>`, tonic's `TcpConnectInfo`, or a plain `SocketAddr`.
    #[must_use]
    pub fn peer_address(
        self,
        find: impl Fn(&RequestHead<'_>) -> Option<IpAddr> + Send + Sync + 'static,
    ) -> Self {
        self.with(|policy| policy.clients.find_peer = Some(Arc::new(find)))
    }

    /// Changes the resource, the origin or the arguments that the layer found. On a server, the client's
    /// address is added afterwards, so it stays the last argument.
    #[must_use]
    pub fn describe(
        self,
        describe: impl for<'r> Fn(&RequestHead<'r>, &mut CallDetails<'r>) + Send + Sync + 'static,
    ) -> Self {
        self.with(|policy| policy.describe = Some(Arc::new(describe)))
    }

    /// Says how a call went, in place of [`standard_outcome`](super::standard_outcome). It gets the
    /// status with the headers. If they are a success, it gets the status again with any trailers.
    #[must_use]
    pub fn judge(
        self,
        judge: impl Fn(StatusCode, &HeaderMap) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        self.with(|policy| policy.judge = Some(Arc::new(judge)))
    }

    /// Answers a refused request, in place of [`Refused::response_to`](super::Refused::response_to).
    #[must_use]
    pub fn on_refusal<B: Into<Bytes>>(
        self,
        answer: impl Fn(&RequestHead<'_>, Refusal) -> Response<B> + Send + Sync + 'static,
    ) -> Self {
        let answer = move |request: &RequestHead<'_>, refusal| {
            let mut response = answer(request, refusal).map(Into::into);
            response.extensions_mut().insert(refusal);
            response
        };
        self.with(|policy| policy.answer = Some(Arc::new(answer)))
    }
}

impl<S, C, H> Layer<S> for HttpLayer<C, H> {
    type Service = HttpService<S, C, H>;

    fn layer(&self, inner: S) -> Self::Service {
        HttpService { inner, layer: self.clone() }
    }
}

impl<C, H> Clone for HttpLayer<C, H> {
    fn clone(&self) -> Self {
        Self { setup: Arc::clone(&self.setup) }
    }
}

impl<C, H> Clone for Setup<C, H> {
    fn clone(&self) -> Self {
        Self { sentinel: self.sentinel.clone(), policy: self.policy.clone() }
    }
}

impl<C, H> fmt::Debug for HttpLayer<C, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpLayer")
            .field("is_inbound", &self.setup.policy.is_inbound)
            .field("exempt", &self.setup.policy.routes.exempt)
            .finish_non_exhaustive()
    }
}
