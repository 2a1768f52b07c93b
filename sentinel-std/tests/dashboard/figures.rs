//! The charts, the call tree and the list of resources. A mock clock starts at the epoch.

use std::time::SystemTime;

use sentinel_std::{Context, MockClock, Outcome, Rule, Sentinel, Sizes, ms, rules, secs};
use serde_json::{Value as Json, json};

use crate::support::{Joined, Mocked, join, mocked, wait_until};

fn open(sentinel: &Mocked) -> Joined {
    join(sentinel, |dashboard| dashboard)
}

fn lines(port: &Joined, query: &str) -> Vec<String> {
    port.dashboard.get(&format!("/metric?{query}")).body.lines().map(String::from).collect()
}

/// Two calls pass and take 10 and 30 ms, the second failing, and a third is refused.
fn serve_orders(sentinel: &Mocked) {
    sentinel.load(&rules![Rule::rate("orders", 2)]).unwrap();
    for (took, outcome) in [(10, Outcome::Success), (30, Outcome::Failure)] {
        let call = sentinel.named("orders").try_enter().unwrap();
        sentinel.clock().advance(ms(took));
        call.end(outcome);
    }
    sentinel.named("orders").check().unwrap_err();
}

#[test]
fn a_line_is_one_finished_second_of_one_resource() {
    let sentinel = mocked();
    let port = open(&sentinel);
    sentinel.clock().set(secs(5));
    serve_orders(&sentinel);
    sentinel.clock().set(secs(7));
    sentinel.named("a|b\nc").check().unwrap();
    let (orders, odd) = ("5000|orders|2|1|2|1|20|0|0|0", "7000|a_b_c|1|0|0|0|0|0|0|0");
    assert_eq!(lines(&port, "startTime=0&endTime=9000"), [orders]);

    sentinel.clock().set(secs(8));
    assert_eq!(lines(&port, "startTime=5999&endTime=7000&refetch=false"), [orders, odd]);
    assert_eq!(lines(&port, "startTime=6000"), [odd]);
    assert_eq!(lines(&port, "startTime=0&endTime=6999"), [orders]);
    assert_eq!(lines(&port, "startTime=0&endTime=9000&identity=orders"), [orders]);
    assert_eq!(lines(&port, "startTime=0&maxLines=1"), [orders]);
    assert_eq!(lines(&port, ""), [""; 0]);

    sentinel.clock().set(secs(64));
    assert_eq!(lines(&port, "startTime=0"), [orders, odd]);
    sentinel.clock().set(secs(65));
    assert_eq!(lines(&port, "startTime=0"), [odd]);
}

#[test]
fn on_the_machines_clock_lines_bear_the_time_of_day() {
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    let sentinel = Sentinel::new();
    let port = join(&sentinel, |dashboard| dashboard);
    let before = now();
    sentinel.named("orders").check().unwrap();
    let after = now();

    wait_until(|| !lines(&port, "startTime=0").is_empty());
    let time: u64 = lines(&port, "startTime=0")[0].split('|').next().unwrap().parse().unwrap();
    assert!(time.is_multiple_of(1000) && (before - 2000..after + 1000).contains(&time), "{time}");
}

#[test]
fn a_resource_has_javas_fields() {
    let sentinel = mocked();
    let port = open(&sentinel);
    serve_orders(&sentinel);
    let _handle = sentinel.resource("idle").unwrap();
    let orders = json!({
        "resource": "orders", "threadNum": 0, "passQps": 2, "blockQps": 1, "totalQps": 3,
        "successQps": 2, "exceptionQps": 1, "averageRt": 20, "timestamp": 40,
        "oneMinutePass": 2, "oneMinuteBlock": 1, "oneMinuteException": 1, "oneMinuteTotal": 3,
    });
    assert_eq!(port.dashboard.nodes("/clusterNode?type=notZero"), [orders]);
    assert_eq!(port.dashboard.nodes("/clusterNode?type=zero").len(), 2);
}

#[test]
fn calls_that_found_no_room_are_shown_together() {
    let sizes = Sizes { traffic_resources: 1, ..Sizes::SERVER };
    let sentinel = Sentinel::builder().clock(MockClock::new()).sizes(sizes).build();
    let _running = sentinel.named("first").try_enter().unwrap();
    ["second", "third"].iter().for_each(|name| sentinel.named(name).check().unwrap());
    sentinel.clock().advance(secs(1));
    assert_eq!(lines(&open(&sentinel), "startTime=0")[1], "0|sentinel_overflow|2|0|0|0|0|0|0|0");
}

/// Each node's path from the root and its passes. It fails if a child comes before its parent.
fn paths(nodes: &[Json]) -> Vec<String> {
    let mut paths = Vec::<String>::new();
    for (place, node) in nodes.iter().enumerate() {
        let parent = node
            .get("parentId")
            .map(|id| nodes[..place].iter().position(|earlier| earlier["id"] == *id).unwrap());
        let above = parent.map_or("", |parent| &paths[parent]);
        paths.push(format!("{above}/{}", node["resource"].as_str().unwrap()));
    }
    paths.iter().zip(nodes).map(|(path, node)| format!("{path} {}", node["passQps"])).collect()
}

#[test]
fn the_tree_has_parents_before_children() {
    let sentinel = mocked();
    let port = open(&sentinel);
    assert_eq!(paths(&port.dashboard.nodes("/jsonTree?type=root")), ["/machine-root 0"]);

    // The innermost gets its node first.
    sentinel.named("db").check().unwrap();
    let call = |name, inside: &dyn Fn()| {
        sentinel
            .call(name, || {
                inside();
                Ok::<_, ()>(())
            })
            .unwrap();
    };
    Context::new("checkout").run(|| {
        call("order", &|| call("stock", &|| call("db", &|| ())));
        call("order", &|| ());
        call("pay", &|| ());
    });
    assert_eq!(
        paths(&port.dashboard.nodes("/jsonTree?type=root")),
        [
            "/machine-root 4",
            "/machine-root/checkout 3",
            "/machine-root/checkout/order 2",
            "/machine-root/checkout/order/stock 1",
            "/machine-root/checkout/order/stock/db 1",
            "/machine-root/checkout/pay 1",
            "/machine-root/sentinel_default_context 1",
            "/machine-root/sentinel_default_context/db 1",
        ]
    );
}
