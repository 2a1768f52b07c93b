//! Whom the port refuses, and how much it takes.

use std::io::{Read, Write};

use sentinel_std::dashboard::Dashboard;
use serde_json::json;

use crate::support::{Joined, Reply, join, mocked, passes, wait_until};

fn open() -> Joined {
    join(&mocked(), Dashboard::allow_writes)
}

#[test]
fn it_is_read_only_until_writes_are_allowed() {
    let sentinel = mocked();
    let port = join(&sentinel, |dashboard| dashboard);
    let rules = json!([{"resource": "orders", "count": 0, "paramIdx": 0}]);
    for kind in ["flow", "degrade", "system", "authority", "paramFlow"] {
        port.dashboard.push(kind, &rules).fails_with(403, "read-only");
    }
    assert_eq!(sentinel.rules().count(), 0);
}

#[test]
fn browsers_are_refused() {
    let port = open();
    let with = |header| port.script.send(&format!("GET /version HTTP/1.1\r\n{header}\r\n\r\n"));
    for mark in [
        "Origin: null",
        "Referer: http://page.test/",
        "Sec-Fetch-Site: none",
        "User-Agent: Mozilla/5.0",
    ] {
        with(mark).fails_with(403, "browsers");
    }
    for host in ["Host: page.test:8719", "Host: 127.0.0.1.page.test", "Host: localhost.page.test"] {
        with(host).fails_with(403, "by IP address");
    }
    for host in ["Host: 127.0.0.1:8719", "Host: localhost:8719", "Host: [::1]:8719"] {
        assert_eq!(with(host).status, 200);
    }
}

#[test]
fn fetching_a_url_changes_nothing() {
    let sentinel = mocked();
    let port = join(&sentinel, Dashboard::allow_writes);
    let target = "/setRules?type=flow&data=%5B%7B%22resource%22:%22orders%22,%22count%22:1%7D%5D";
    port.script.get(target).fails_with(405, "use POST");
    assert_eq!(passes(&sentinel, "orders"), 100);
    port.script.send(&format!("POST {target} HTTP/1.1\r\n\r\n")).succeeds();
    assert_eq!(passes(&sentinel, "orders"), 1);
}

#[test]
fn other_commands_are_unknown() {
    let port = open();
    for target in [
        "/",
        "/getClusterMode",
        "/cluster/server/info",
        "/setSwitch?value=false",
        "/gateway/getRules",
    ] {
        port.dashboard.get(target).fails_with(400, "Unknown command");
    }
    port.dashboard.get("/getRules?type=other").fails_with(400, "invalid type");
    port.dashboard.get("/metric?startTime=soon").fails_with(400, "startTime");
    port.dashboard
        .send("POST /setRules?type=flow HTTP/1.1\r\n\r\n")
        .fails_with(400, "data is required");
    port.dashboard.send("DELETE /version HTTP/1.1\r\n\r\n").fails_with(405, "GET or POST");
}

#[test]
fn long_requests_are_refused() {
    const TOO_LONG: usize = (8 << 20) + 1;
    let port = open();
    let announced = format!("POST /setRules HTTP/1.1\r\nContent-Length: {TOO_LONG}\r\n\r\n");
    port.script.send(&announced).fails_with(413, "8 MiB");
    let chunked = "POST /setRules HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
    port.script
        .send(&format!("{chunked}{TOO_LONG:x}\r\n{}", "x".repeat(TOO_LONG)))
        .fails_with(413, "8 MiB");
    let long_head = format!("GET /version HTTP/1.1\r\nPadding: {}\r\n\r\n", "x".repeat(40_000));
    assert_eq!(port.script.send(&long_head).status, 431);
}

#[test]
fn a_push_that_is_cut_short_changes_nothing() {
    let sentinel = mocked();
    let port = join(&sentinel, Dashboard::allow_writes);
    let mut stream = port.script.connect();
    let form = r#"type=flow&data=[{"resource":"orders","count":1}]"#;
    write!(stream, "POST /setRules HTTP/1.1\r\nContent-Length: 500\r\n\r\n{form}").unwrap();
    stream.shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!(Reply::read(stream).status, 400);
    assert_eq!(sentinel.rules().count(), 0);
}

#[test]
fn slow_clients_fill_only_sixteen_places_and_lose_them() {
    let port = open();
    let stalled = [(); 16].map(|()| {
        let mut stream = port.script.connect();
        stream.write_all(b"POST /setRules HTTP/1.1\r\nContent-Length: 9\r\n\r\nda").unwrap();
        stream
    });
    assert_eq!(port.script.get("/version").status, 0, "closed without a reply");

    for mut stream in stalled {
        assert_eq!(stream.read(&mut [0]).unwrap(), 0);
    }
    wait_until(|| port.script.get("/version").status == 200);
}

#[test]
fn a_client_that_sends_nothing_is_dropped() {
    let port = open();
    assert_eq!(port.script.connect().read(&mut [0]).unwrap(), 0);
}
