//! The headers in which proxies name a client. An input is what a client put in one.

use std::{
    future::ready,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::{LazyLock, Mutex},
};

use futures_util::FutureExt;
use http::{HeaderValue, Request, Response};
use sentinel_std::{
    MockClock, Sentinel,
    http::{ForwardingHeader, HttpLayer},
};
use tower::{Layer, ServiceExt, service_fn};

use super::Target;
use crate::support::seeds;

pub const FORWARDING: Target = Target {
    name: "forwarding",
    seeds: || {
        seeds(&[
            "192.0.2.1:80, [2001:db8::1]:443,::ffff:10.0.0.1",
            r#"for=192.0.2.1;by="a,\"b", For="[2001:db8::1]:443";proto=https"#,
        ])
    },
    check,
};

const PROXY: IpAddr = IpAddr::V4(Ipv4Addr::new(10, 0, 0, 1));
const STRANGER: IpAddr = IpAddr::V4(Ipv4Addr::new(198, 51, 100, 9));
const CLIENT: IpAddr = IpAddr::V6(Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 7));

/// Each header with its name, and what a proxy adds to it for [`CLIENT`].
const HEADERS: [(ForwardingHeader, &str, &str); 3] = [
    (ForwardingHeader::XForwardedFor, "x-forwarded-for", "2001:db8::7"),
    (ForwardingHeader::Forwarded, "forwarded", r#"host="a,\"b";for="[2001:db8::7]:80""#),
    (ForwardingHeader::XRealIp, "x-real-ip", "2001:db8::7"),
];

fn client_of(header: ForwardingHeader, name: &str, peer: IpAddr, lines: &[&[u8]]) -> IpAddr {
    static SENTINEL: LazyLock<Sentinel<MockClock>> =
        LazyLock::new(|| Sentinel::with_clock(MockClock::new()));
    static SEEN: Mutex<Option<IpAddr>> = Mutex::new(None);
    let layer = HttpLayer::server(&SENTINEL)
        .trust_proxies([PROXY.into()], header)
        .describe(|request, _| *SEEN.lock().unwrap() = request.client);
    let request = Request::get("/").extension(SocketAddr::new(peer, 4711));
    let request = lines.iter().fold(request, |request, line| request.header(name, *line));
    let server = service_fn(|_| ready(Ok::<_, !>(Response::new(String::new()))));
    layer.layer(server).oneshot(request.body(()).unwrap()).now_or_never().unwrap().unwrap();
    SEEN.lock().unwrap().take().expect("every request has a client")
}

fn check(forged: &[u8]) -> bool {
    if HeaderValue::from_bytes(forged).is_err() {
        return false;
    }
    let mut names_someone = false;
    for (header, name, hop) in HEADERS {
        let client = |peer, lines: &[&[u8]]| client_of(header, name, peer, lines);
        assert_eq!(client(STRANGER, &[forged]), STRANGER);
        assert_eq!(client(PROXY, &[forged, hop.as_bytes()]), CLIENT);
        assert_eq!(client(PROXY, &[&[forged, b", ", hop.as_bytes()].concat()]), CLIENT);

        let named = client(PROXY, &[forged]);
        assert_eq!(named, named.to_canonical());
        names_someone |= named != PROXY;
    }
    names_someone
}
