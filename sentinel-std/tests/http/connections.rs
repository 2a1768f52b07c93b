//! axum over loopback connections.

use std::{future::pending, net::SocketAddr, sync::Arc};

use axum::{Router, body::Body, extract::Path, routing::get};
use futures_util::{StreamExt, stream};
use sentinel_std::{Rule, Sentinel, http::HttpLayer, rules, secs};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::Notify,
};

use crate::support::*;

async fn serve(app: Router) -> SocketAddr {
    let (listener, address) = loopback().await;
    let app = app.into_make_service_with_connect_info::<SocketAddr>();
    tokio::spawn(axum::serve(listener, app).into_future());
    address
}

async fn begin(server: SocketAddr, path: &str) -> TcpStream {
    let mut socket = TcpStream::connect(server).await.unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nhost: test\r\nconnection: close\r\n\r\n");
    socket.write_all(request.as_bytes()).await.unwrap();
    socket
}

async fn fetch(server: SocketAddr, path: &str) -> String {
    let mut response = String::new();
    begin(server, path).await.read_to_string(&mut response).await.unwrap();
    response
}

fn one_chunk() -> impl stream::Stream<Item = Result<&'static str, !>> {
    stream::iter([Ok("chunk")])
}

#[tokio::test]
async fn the_socket_names_the_client_and_a_refusal_reaches_it() {
    let (sentinel, calls) = mocked(&rules![Rule::key_rate("/", 1).per(secs(60)).argument(-1)]);
    let app = Router::new().route("/", get(async || "ok")).layer(HttpLayer::server(&sentinel));
    let server = serve(app).await;
    assert!(fetch(server, "/").await.starts_with("HTTP/1.1 200"));
    assert_eq!(calls.take().unwrap().arguments, ["127.0.0.1"]);

    let refused = fetch(server, "/").await;
    assert!(refused.starts_with("HTTP/1.1 429") && refused.contains("retry-after: 6"), "{refused}");
    assert!(refused.ends_with("\r\n\r\nthe rate is used up\n"), "{refused}");
}

#[tokio::test]
async fn a_stream_of_a_declared_length_succeeds() {
    let sentinel = Sentinel::new();
    let file = async || ([("content-length", "5")], Body::from_stream(one_chunk()));
    let server =
        serve(Router::new().route("/", get(file)).layer(HttpLayer::server(&sentinel))).await;
    assert!(fetch(server, "/").await.ends_with("chunk"));
    Tally { succeeded: 1, ..Tally::NONE }.is_reached(&sentinel, "/").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn dropped_and_panicking_requests_leave_nothing_active() {
    const CLIENTS: usize = 16;
    const EACH: usize = 630;
    let sentinel = Sentinel::new();
    sentinel
        .load(&rules![Rule::key_concurrency("/ok", 1000), Rule::concurrency("/stream", 10_000)])
        .unwrap();
    let started: Arc<[Notify; CLIENTS]> = Arc::default();
    let notify = Arc::clone(&started);
    let stuck = async move |Path(client): Path<usize>| {
        notify[client].notify_one();
        pending::<()>().await;
    };
    let endless = async || Body::from_stream(one_chunk().chain(stream::pending()));
    let app = Router::new()
        .route("/ok", get(async || "ok"))
        .route("/panic", get(async || -> () { panic_quietly() }))
        .route("/stuck/{client}", get(stuck))
        .route("/stream", get(endless));
    let server = serve(app.layer(HttpLayer::server(&sentinel))).await;

    let started = &started;
    let client = async |client: usize| {
        for number in 0..EACH {
            match number % 6 {
                0 => {
                    let _socket = begin(server, &format!("/stuck/{client}")).await;
                    started[client].notified().await;
                }
                1 => assert_eq!(begin(server, "/stream").await.read_u8().await.unwrap(), b'H'),
                2 => assert_eq!(fetch(server, "/panic").await, ""),
                _ => assert!(fetch(server, "/ok").await.ends_with("ok")),
            }
        }
    };
    futures_util::future::join_all((0..CLIENTS).map(client)).await;

    let sixth = (CLIENTS * EACH / 6) as u64;
    Tally { abandoned: sixth, ..Tally::NONE }.is_reached(&sentinel, "/stuck/{client}").await;
    Tally { abandoned: sixth, ..Tally::NONE }.is_reached(&sentinel, "/stream").await;
    Tally { failed: sixth, ..Tally::NONE }.is_reached(&sentinel, "/panic").await;
    Tally { succeeded: 3 * sixth, ..Tally::NONE }.is_reached(&sentinel, "/ok").await;
    assert_eq!(sentinel.inbound().stats().active, 0);
}
