//! A request that waits for tokens behind a layer.

use std::pin::pin;

use axum::{Router, body::Body, routing::get};
use futures_util::FutureExt;
use http::Request;
use sentinel_std::{
    Cluster, Context, Owner, Rule, RuleSet,
    http::{HttpLayer, SetupFault},
    layer::SentinelLayer,
    rules, secs,
};
use tower::{Layer, Service, ServiceExt, service_fn};

use crate::script::{Script, deny, grant};

#[test]
fn an_http_request_awaits_its_tokens_and_is_judged_once_by_the_gateway() {
    let (sentinel, script) =
        Script::instance(&rules![Rule::rate("/r", 9).shared(Cluster::global(1))]);
    let gateway = r#"{"gatewayFlow": [{"resource": "/r", "count": 2, "intervalSec": 3600}]}"#;
    sentinel.load_set(Owner::Source(0), &RuleSet::from_json(gateway).unwrap()).unwrap();
    let app = Router::new().route("/r", get(async || ())).layer(HttpLayer::server(&sentinel));
    let status_after = |answer| {
        sentinel.clock().advance(secs(1));
        let mut response =
            pin!(app.clone().oneshot(Request::get("/r").body(Body::empty()).unwrap()));
        assert!(response.as_mut().now_or_never().is_none());
        script.answer([answer]);
        response.now_or_never().unwrap().unwrap().status().as_u16()
    };
    assert_eq!([deny(secs(1)), grant(1, 1), grant(1, 1)].map(status_after), [429, 200, 200]);
    assert!(script.asked().iter().all(|asked| !asked.is_blocking));
    assert_eq!(sentinel.setup_faults(SetupFault::NoPeerAddress), 3);
    assert!(
        sentinel.prometheus_text().contains("sentinel_token_answers_total{answer=\"granted\"} 2\n")
    );
}

#[test]
fn an_outbound_request_keeps_its_senders_context_while_it_waits() {
    let rule = Rule::rate("lookup", 9).for_origin("app").shared(Cluster::global(1));
    let (sentinel, script) = Script::instance(&rules![rule]);
    let inner = service_fn(async |()| Ok::<_, !>(Context::current()));
    let mut service = SentinelLayer::new(&sentinel, "lookup").layer(inner);
    let sender = Context::new("checkout").origin("app");
    let mut response = pin!(sender.run(|| service.call(())));
    assert!(response.as_mut().now_or_never().is_none());
    script.answer([grant(1, 1)]);
    let inside = response.now_or_never().unwrap().unwrap();
    assert_eq!((inside.name(), inside.origin_name()), ("checkout", Some("app")));
}
