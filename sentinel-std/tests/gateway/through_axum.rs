//! Gateway rules behind the HTTP layer.

use std::{net::SocketAddr, pin::pin};

use axum::{Router, body::Body, extract::ConnectInfo, response::Response, routing::get};
use futures_util::FutureExt;
use http::{Request, request::Builder};
use sentinel_std::{
    http::{ForwardingHeader, HttpLayer},
    ms,
};
use tower::ServiceExt;

use crate::{Gateway, WHOLE_ROUTE};

fn routes() -> Router {
    Router::new().route("/r", get(async || "body")).route("/users/{id}", get(async || ()))
}

fn guarded(gateway: &Gateway) -> Router {
    routes().layer(HttpLayer::server(&gateway.0))
}

fn from(peer: &str, uri: &str) -> Builder {
    Request::get(uri).extension(ConnectInfo(SocketAddr::new(peer.parse().unwrap(), 4711)))
}

fn to(uri: &str) -> Builder {
    from("192.0.2.1", uri)
}

async fn send(app: &Router, request: Builder) -> Response {
    app.clone().oneshot(request.body(Body::empty()).unwrap()).await.unwrap()
}

fn statuses<const N: usize>(app: &Router, requests: [Builder; N]) -> [u16; N] {
    requests.map(|request| send(app, request).now_or_never().unwrap().status().as_u16())
}

#[test]
fn each_part_of_a_request_reaches_its_rule() {
    type WithValue = fn(&str) -> Builder;
    let cases: [(_, WithValue); 6] = [
        ("clientIp", |n| from(&format!("192.0.2.{n}"), "/r")),
        ("host", |n| to("/r").header("Host", format!("h{n}.test:80"))),
        ("host", |n| to(&format!("http://h{n}.test/r"))),
        ("header", |n| to("/r").header("USER", n)),
        ("query", |n| to(&format!("/r?User=%3{n}"))),
        ("cookie", |n| to("/r").header("Cookie", "a=1").header("Cookie", format!("b=2; User={n}"))),
    ];
    for (part, request) in cases {
        let item = format!(r#"{{"parseStrategy": "{part}", "fieldName": "User"}}"#);
        let app = guarded(&Gateway::with_rule(&format!(r#""count": 1, "paramItem": {item}"#)));
        assert_eq!(statuses(&app, ["1", "2", "1"].map(request)), [200, 200, 429], "{part}");
    }
}

#[test]
fn a_refusal_says_when_to_retry() {
    let app = guarded(&Gateway::with_rule(r#""count": 1, "interval": 1, "intervalUnit": 1"#));
    assert_eq!(statuses(&app, [to("/r")]), [200]);
    let refusal = send(&app, to("/r")).now_or_never().unwrap();
    assert_eq!(refusal.status(), 429);
    // A bucket refills once more than its period has gone by.
    assert_eq!(refusal.headers()["retry-after"], "61");
}

#[test]
fn the_client_is_whom_a_trusted_proxy_names() {
    let gateway = Gateway::with_rule(r#""count": 1, "paramItem": {}"#);
    let layer = HttpLayer::server(&gateway.0)
        .trust_proxies(["10.0.0.0/8".parse().unwrap()], ForwardingHeader::XForwardedFor);
    let requests = [
        ("10.0.0.1", "192.0.2.1"),
        ("10.0.0.1", "192.0.2.2"),
        ("10.0.0.2", "192.0.2.1"),
        ("192.0.2.2", "192.0.2.3"),
    ];
    let requests =
        requests.map(|(peer, client)| from(peer, "/r").header("x-forwarded-for", client));
    assert_eq!(statuses(&routes().layer(layer), requests), [200, 200, 429, 429]);
}

#[test]
fn a_group_sees_the_whole_path_under_a_nested_router_and_skips_exempt_routes() {
    let gateway = Gateway::new(
        r#"{"gatewayFlow": [{"resource": "v1", "resourceMode": 1, "count": 1}],
            "apiGroup": [{"apiName": "v1", "predicateItems": [{"pattern": "/v1/**", "matchStrategy": 1}]}]}"#,
    );
    let inner = routes().layer(HttpLayer::server(&gateway.0).exempt("/v1/r"));
    let app = Router::new().nest("/v1", inner.clone()).nest("/v2", inner);
    let paths = ["/v1/r", "/v1/users/1", "/v1/users/2", "/v1/r", "/v2/users/1"];
    assert_eq!(statuses(&app, paths.map(to)), [200, 200, 429, 200, 200]);
}

#[test]
fn a_gateway_refusal_spends_nothing_of_the_routes_own_rules() {
    let app = guarded(&Gateway::new(
        r#"{"gatewayFlow": [{"resource": "/users/{id}", "count": 1,
                             "paramItem": {"parseStrategy": "query", "fieldName": "key"}}],
            "paramFlow": [{"resource": "/users/{id}", "paramIdx": 0, "count": 2},
                          {"resource": "/users/{id}", "paramIdx": -1, "count": 3}]}"#,
    ));
    let one_user = ["a", "a", "b", "c"].map(|key| to(&format!("/users/1?key={key}")));
    assert_eq!(statuses(&app, one_user), [200, 429, 200, 429]);
    let others = [to("/users/2?key=d"), to("/users/3?key=e"), from("192.0.2.2", "/users/3?key=f")];
    assert_eq!(statuses(&app, others), [200, 429, 200]);
}

#[test]
fn a_place_is_held_until_the_body_ends_or_the_route_refuses() {
    let gateway = Gateway::new(
        r#"{"gatewayFlow": [{"resource": "/r", "count": 1, "grade": 0}],
            "flow": [{"resource": "/r", "count": 2}]}"#,
    );
    let app = guarded(&gateway);
    let unread = send(&app, to("/r")).now_or_never().unwrap();
    assert_eq!(statuses(&app, [to("/r")]), [429]);
    drop(unread);
    assert_eq!(statuses(&app, [to("/r"), to("/r")]), [200, 429]);
    let stats = gateway.0.stats(WHOLE_ROUTE).unwrap();
    assert_eq!((stats.passed, stats.refused, stats.active), (3, 1, 0));
}

#[test]
fn a_paced_request_reaches_its_handler_at_its_turn() {
    let gateway = Gateway::with_rule(r#""count": 4, "controlBehavior": "pacing""#);
    let app = guarded(&gateway);
    assert_eq!(statuses(&app, [to("/r")]), [200]);
    let mut queued = pin!(send(&app, to("/r")));
    let answers = [0, 249, 1].map(|time| {
        gateway.0.clock().advance(ms(time));
        queued.as_mut().now_or_never().map(|response| response.status().as_u16())
    });
    assert_eq!(answers, [None, None, Some(200)]);
}

#[test]
fn a_request_that_its_route_refuses_spends_no_gateway_token() {
    let gateway = Gateway::new(
        r#"{"gatewayFlow": [{"resource": "/r", "count": 2, "intervalSec": 3600}],
            "flow": [{"resource": "/r", "count": 1}]}"#,
    );
    let app = guarded(&gateway);
    let answers = [(); 3].map(|()| {
        gateway.0.clock().advance(ms(1000));
        statuses(&app, [to("/r"), to("/r"), to("/r")])
    });
    assert_eq!(answers, [[200, 429, 429], [200, 429, 429], [429, 429, 429]]);
}
