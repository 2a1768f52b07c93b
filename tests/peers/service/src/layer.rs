//! The time that a layer adds to an in-memory axum request that is limited by client address.

use std::{
    error::Error,
    hint::black_box,
    net::{Ipv4Addr, SocketAddr},
    time::{Duration, Instant},
};

use axum::{Router, body::Body, extract::ConnectInfo, http::Request, routing::get};
use futures_util::FutureExt;
use harness::{Figures, median};
use http_body_util::BodyExt;
use sentinel_std::{Owner, Rule, RuleSet, Sentinel, http::HttpLayer, rules};
use tower::{Service, layer::util::Identity};
use tower_governor::{GovernorLayer, governor::GovernorConfigBuilder};

const ROUNDS: usize = 101;
const REQUESTS_PER_ROUND: u32 = 10_000;
const CLIENTS: u32 = 1000;
/// For each client and second. It is never reached.
const LIMIT: u32 = 1_000_000;

pub fn measure() -> Result<Figures, Box<dyn Error>> {
    let sentinel = Sentinel::new();
    sentinel.load(&rules![Rule::key_rate("/ok", LIMIT.into()).argument(-1)])?;
    let mut governor = GovernorConfigBuilder::default();
    let governor = governor.period(Duration::from_secs(1) / LIMIT).burst_size(LIMIT).finish();

    let bare = Router::new().route("/ok", get(async || "ok"));
    let mut apps = [
        bare.clone(),
        bare.clone().layer(Identity::new()),
        bare.clone().layer(HttpLayer::server(&sentinel)),
        bare.clone().layer(HttpLayer::server(&with_gateway_rules(1)?)),
        bare.clone().layer(HttpLayer::server(&with_gateway_rules(10_000)?)),
        bare.layer(GovernorLayer::new(governor.ok_or("tower_governor refused its settings")?)),
    ]
    // As `axum::serve` does. Without it, axum builds a route's layers again for each request.
    .map(|app| app.with_state(()));

    time_round(&mut apps, 0);
    let rounds: Vec<_> = (0..ROUNDS).map(|round| time_round(&mut apps, round)).collect();
    let mut figures = Figures::default();
    let mut add = |name, figure: fn([f64; 6]) -> f64| {
        figures.add(name, median(&rounds.iter().copied().map(figure).collect::<Vec<_>>()));
    };
    add("request_ns", |[bare, ..]| bare);
    add("empty_layer_ns", |[bare, empty, ..]| empty - bare);
    add("layer_ns", |[bare, _, ours, ..]| ours - bare);
    add("gateway_layer_ns", |[bare, .., one, _, _]| one - bare);
    add("gateway_layer_10k_ns", |[bare, .., many, _]| many - bare);
    add("tower_governor_ns", |[bare, .., peer]| peer - bare);
    add("layer_vs_tower_governor", |[bare, _, ours, .., peer]| (peer - bare) / (ours - bare));
    Ok(figures)
}

/// The same limit as a gateway rule, on each of `routes` routes.
fn with_gateway_rules(routes: usize) -> Result<Sentinel, Box<dyn Error>> {
    let names = (1..routes).map(|route| format!("/{route}")).chain(["/ok".into()]);
    let rule = |name| format!(r#"{{"resource": "{name}", "count": {LIMIT}, "paramItem": {{}}}}"#);
    let text = format!(r#"{{"gatewayFlow": [{}]}}"#, Vec::from_iter(names.map(rule)).join(","));
    let sentinel = Sentinel::new();
    sentinel.load_set(Owner::Source(0), &RuleSet::from_json(&text)?)?;
    Ok(sentinel)
}

/// Each round starts with another app.
fn time_round<const APPS: usize>(apps: &mut [Router; APPS], round: usize) -> [f64; APPS] {
    let mut nanos = [0.0; APPS];
    for place in (round..round + APPS).map(|turn| turn % APPS) {
        let start = Instant::now();
        (0..REQUESTS_PER_ROUND).for_each(|number| fetch(&mut apps[place], number % CLIENTS));
        nanos[place] = start.elapsed().as_nanos() as f64 / f64::from(REQUESTS_PER_ROUND);
    }
    nanos
}

fn fetch(app: &mut Router, client: u32) {
    let address = Ipv4Addr::from_bits(client.wrapping_mul(0x9E37_79B1));
    let request = Request::get("/ok").extension(ConnectInfo(SocketAddr::from((address, 4711))));
    let request = request.body(Body::empty()).expect("a valid request");
    let Ok(response) = app.call(request).now_or_never().expect("an answer at once");
    assert!(response.status().is_success());
    let mut body = response.into_body();
    while let Some(frame) = body.frame().now_or_never().expect("a body at once") {
        black_box(frame.expect("a frame"));
    }
}
