//! gRPC's paths and statuses. An input is a line each for a path, a content type and a status.

use std::{future::ready, net::SocketAddr};

use futures_util::FutureExt;
use http::{Request, Response};
use sentinel_std::{
    MockClock, Outcome, Sentinel,
    http::{HttpLayer, UNMATCHED_ROUTE, standard_outcome},
};
use tower::{Layer, ServiceExt, service_fn};

use super::Target;
use crate::support::{parts, seeds};

pub const GRPC: Target = Target {
    name: "grpc",
    seeds: || {
        seeds(&[
            "/shop.Orders/Get\napplication/grpc+proto\n14",
            "/grpc.health.v1.Health/Check\napplication/grpc\n0",
            "/users/%37\ntext/plain\n1",
        ])
    },
    check: |input| check(input).is_ok(),
};

const LISTED: &str = "/users/{id}";

fn check(input: &[u8]) -> http::Result<()> {
    let [path, content_type, status] = parts(input, b'\n');
    let peer = SocketAddr::from(([192, 0, 2, 1], 4711));
    let request =
        Request::post(path).header("content-type", content_type).extension(peer).body(())?;
    let response = Response::builder().header("content-type", content_type);
    let response = response.header("grpc-status", status).body(String::new())?;

    let code = str::from_utf8(status).ok().and_then(|code| code.parse::<u16>().ok());
    let outcome = match code {
        None | Some(2 | 4 | 13 | 14 | 15) => Outcome::Failure,
        Some(1) => Outcome::Ignored,
        Some(_) => Outcome::Success,
    };
    assert_eq!(standard_outcome(response.status(), response.headers()), outcome);

    let sentinel = Sentinel::with_clock(MockClock::new());
    let server = service_fn(|_| ready(Ok::<_, !>(response.clone())));
    let service = HttpLayer::server(&sentinel).routes([LISTED]).layer(server);
    // The first answer can show that the path is a method, and the second call is then named by it.
    for _ in 0..2 {
        service.clone().oneshot(request.clone()).now_or_never().unwrap().unwrap();
    }
    let may_be_method = content_type.starts_with(b"application/grpc")
        && request.uri().path().matches('/').count() == 2
        && code != Some(12);
    for (name, node) in sentinel.resources() {
        let is_method = may_be_method && *name == *request.uri().path();
        assert!(
            is_method || [UNMATCHED_ROUTE, LISTED].contains(&&*name),
            "a client named {name:?}"
        );
        assert_eq!(node.stats().active, 0);
        assert_eq!(node.stats().failed > 0, outcome == Outcome::Failure);
    }
    Ok(())
}
