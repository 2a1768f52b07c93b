//! Joining and leaving.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
};

use sentinel_std::dashboard::{CommandPort, Dashboard};

use crate::support::{ANY_PORT, join, mocked, wait_until};

const ACCEPTED: &str = r#"{"success":true,"code":0,"msg":"success","data":null}"#;

struct Beat {
    port: CommandPort,
    request_line: String,
    form: BTreeMap<String, String>,
}

/// Joins a registry that answers one heartbeat with `reply`.
fn beat(set_up: impl FnOnce(String) -> Dashboard, reply: &str) -> Beat {
    let registry = TcpListener::bind(ANY_PORT).unwrap();
    let port = set_up(registry.local_addr().unwrap().to_string()).join(&mocked()).unwrap();
    let mut stream = BufReader::new(registry.accept().unwrap().0);
    let head: Vec<_> =
        (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let len = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let mut form = vec![0; len.parse().unwrap()];
    stream.read_exact(&mut form).unwrap();
    let reply = format!("HTTP/1.1 200 \r\nContent-Length: {}\r\n\r\n{reply}", reply.len());
    stream.get_mut().write_all(reply.as_bytes()).unwrap();
    wait_until(|| port.last_heartbeat().is_some());
    Beat {
        port,
        request_line: head[0].clone(),
        form: form_urlencoded::parse(&form).into_owned().collect(),
    }
}

fn shop(address: String) -> Dashboard {
    Dashboard::new("shop & co", address).listen(ANY_PORT.into())
}

#[test]
fn a_heartbeat_says_where_the_port_is() {
    let Beat { port, request_line, form } = beat(shop, ACCEPTED);
    assert_eq!(request_line, "POST /registry/machine HTTP/1.1");
    let fields = ["app", "app_type", "v", "ip", "port"].map(|name| &*form[name]);
    assert_eq!(
        fields,
        ["shop & co", "0", "1.8.9-rust", "127.0.0.1", &port.address().port().to_string()]
    );
    assert!(!form["hostname"].is_empty() && form["version"].parse::<u64>().is_ok());
    assert_eq!(port.last_heartbeat(), Some(Ok(())));
}

#[test]
fn the_dashboard_may_be_under_a_path_and_be_told_another_address() {
    let set_up = |address| {
        shop(format!("http://{address}/sentinel/")).advertise(([127, 0, 0, 9], 30_719).into())
    };
    let Beat { request_line, form, .. } = beat(set_up, ACCEPTED);
    assert_eq!(request_line, "POST /sentinel/registry/machine HTTP/1.1");
    assert_eq!([&form["ip"], &form["port"]], ["127.0.0.9", "30719"]);
}

#[test]
fn an_unspecified_host_becomes_the_one_that_leads_to_the_dashboard() {
    let set_up = |address| shop(address).advertise(([0, 0, 0, 0], 30_719).into());
    assert_eq!(beat(set_up, ACCEPTED).form["ip"], "127.0.0.1");
}

#[test]
fn a_refusal_is_noticed_though_its_status_is_200() {
    let refused = beat(shop, r#"{"success":false,"code":-1,"msg":"invalid ip:\nforged"}"#);
    assert_eq!(refused.port.last_heartbeat(), Some(Err(r"refused: invalid ip:\nforged".into())));
    let stranger = beat(shop, "<html>").port.last_heartbeat();
    assert!(stranger.unwrap().unwrap_err().contains("not a dashboard's"));
}

#[test]
fn default_ports_count_upward_on_loopback() {
    let [first, second] =
        [(); 2].map(|()| beat(|address| Dashboard::new("shop", address), ACCEPTED).port);
    let (low, high) = (first.address(), second.address());
    assert!(low.ip().is_loopback() && (8719..8819).contains(&low.port()) && low != high);
}

#[test]
fn dropping_the_handle_frees_the_port() {
    let address = beat(shop, ACCEPTED).port.address();
    // A child process that another test is starting holds every socket for a moment.
    wait_until(|| TcpListener::bind(address).is_ok());
}

#[test]
fn a_bad_set_up_fails_with() {
    let taken = TcpListener::bind(ANY_PORT).unwrap();
    let own = taken.local_addr().unwrap();
    let fault = |dashboard: Dashboard| dashboard.join(&mocked()).unwrap_err().to_string();

    for address in ["", "https://@", "user:secret@@", "@?a", "@,@", "127.0.0.1:99999", "a b"] {
        let address = address.replace("@@", "%@").replace('@', &own.to_string()).replace('%', "@");
        assert_eq!(
            fault(shop(address)),
            "the dashboard's address must be HOST:PORT or http://HOST:PORT/PATH"
        );
    }
    for app in [" ".into(), "x".repeat(257)] {
        assert!(fault(Dashboard::new(app, own.to_string())).contains("1 to 256 characters"));
    }
    assert!(fault(shop(own.to_string()).save_to("Cargo.toml")).contains("does not watch it"));
    assert!(
        fault(shop(own.to_string()).listen(own)).starts_with(&format!("cannot listen on {own}"))
    );
}

#[tokio::test]
async fn it_can_be_joined_and_left_inside_a_runtime_that_is_busy() {
    let port = join(&mocked(), |dashboard| dashboard);
    assert_eq!(port.script.get("/version").body, "1.8.9-rust");
}
