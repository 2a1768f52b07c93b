//! Gateway rules and API groups, from their text to what a request is told.

mod groups;
mod keys;
mod limits;
mod reading;
mod reloading;
#[cfg(feature = "axum")]
mod through_axum;

use std::net::IpAddr;

use sentinel_std::{
    MockClock, Owner, Refusal, RuleSet, Sentinel,
    gateway::{GatewayPass, GatewayRequest},
};

const WHOLE_ROUTE: &str = r#"sentinel_gateway: route "/r", all requests together"#;

#[derive(Clone, Default)]
struct Request {
    route: &'static str,
    uri: String,
    host: Option<&'static str>,
    client: Option<IpAddr>,
    headers: Vec<(&'static str, Vec<u8>)>,
}

/// A request that the router gave to the route `/r`.
fn get(uri: &str) -> Request {
    Request { route: "/r", uri: uri.into(), ..Request::default() }
}

impl Request {
    fn header(mut self, name: &'static str, value: impl AsRef<[u8]>) -> Self {
        self.headers.push((name, value.as_ref().into()));
        self
    }

    fn sent_by(self, address: &str) -> Self {
        Self { client: Some(address.parse().unwrap()), ..self }
    }
}

impl GatewayRequest for Request {
    fn path(&self) -> &str {
        self.uri.split('?').next().unwrap()
    }

    fn query(&self) -> Option<&str> {
        Some(self.uri.split_once('?')?.1)
    }

    fn host(&self) -> Option<&str> {
        self.host
    }

    fn client(&self) -> Option<IpAddr> {
        self.client
    }

    fn headers(&self, name: &str) -> impl Iterator<Item = &[u8]> {
        self.headers.iter().filter(move |(other, _)| *other == name).map(|(_, value)| &value[..])
    }
}

struct Gateway(Sentinel<MockClock>);

impl Gateway {
    fn new(json: &str) -> Self {
        let gateway = Self(Sentinel::with_clock(MockClock::new()));
        gateway.load(0, json);
        gateway
    }

    /// With one rule on `/r`, which has `fields`.
    fn with_rule(fields: &str) -> Self {
        Self::new(&format!(r#"{{"gatewayFlow": [{{"resource": "/r", {fields}}}]}}"#))
    }

    #[track_caller]
    fn load(&self, source: u8, json: &str) {
        self.0.load_set(Owner::Source(source), &RuleSet::from_json(json).unwrap()).unwrap();
    }

    fn reserve(&self, request: &Request) -> Result<GatewayPass<MockClock>, Refusal> {
        self.0.reserve_gateway(request.route, request)
    }

    /// A `+` for each request that passes and a `-` for each that is refused.
    fn answers(&self, requests: impl IntoIterator<Item = Request>) -> String {
        let answer = |request| if self.reserve(&request).is_ok() { '+' } else { '-' };
        requests.into_iter().map(answer).collect()
    }

    fn repeat(&self, request: Request, times: usize) -> String {
        self.answers(vec![request; times])
    }
}
