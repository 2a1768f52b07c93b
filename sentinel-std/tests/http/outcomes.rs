//! When a call ends, and how.

use std::io;

use axum::{Router, body::Body, extract::Path, routing::get};
use bytes::Bytes;
use futures_util::stream;
use http::{HeaderMap, Response, StatusCode};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use sentinel_std::{Context, Rule, http::HttpLayer, ms, percent, rules, secs};
use tower::{Layer, ServiceExt, service_fn};

use crate::support::*;

const SUCCEEDED: Tally = Tally { succeeded: 1, ..Tally::NONE };
const FAILED: Tally = Tally { failed: 1, ..Tally::NONE };
const ABANDONED: Tally = Tally { abandoned: 1, ..Tally::NONE };

type Step = fn() -> io::Result<Frame<Bytes>>;

const DATA: Step = || Ok(Frame::data("data".into()));

fn body_of(steps: &'static [Step]) -> Body {
    Body::new(StreamBody::new(stream::iter(steps.iter().map(|step| step()))))
}

fn grpc_trailers(status: u16) -> io::Result<Frame<Bytes>> {
    let mut trailers = HeaderMap::new();
    trailers.insert("grpc-status", status.into());
    Ok(Frame::trailers(trailers))
}

fn streaming(sentinel: &Mocked, status: StatusCode, steps: &'static [Step]) -> Router {
    Router::new()
        .route("/", get(async move || (status, body_of(steps))))
        .layer(HttpLayer::server(sentinel))
}

#[tokio::test]
async fn only_a_5xx_is_a_failure() {
    let answer = async |Path(code): Path<u16>| (StatusCode::from_u16(code).unwrap(), "text");
    for (code, tally) in
        [(200, SUCCEEDED), (404, SUCCEEDED), (499, SUCCEEDED), (500, FAILED), (504, FAILED)]
    {
        let (sentinel, _) = mocked(&[]);
        let app = Router::new().route("/{code}", get(answer)).layer(HttpLayer::server(&sentinel));
        text_of(send(&app, request(&format!("/{code}"))).await).await;
        assert_eq!(Tally::of(&sentinel, "/{code}"), tally, "{code}");
    }
}

#[tokio::test]
async fn a_long_stream_stays_active_and_is_timed_to_its_head() {
    let slow_calls = Rule::slow_ratio("/", ms(100), percent(50)).min_calls(1);
    let (sentinel, _) = mocked(&rules![slow_calls]);
    let shared = sentinel.clone();
    let handler = async move || {
        shared.clock().advance(ms(30));
        body_of(&[DATA, DATA])
    };
    let app = Router::new().route("/", get(handler)).layer(HttpLayer::server(&sentinel));
    let (read, dropped) = (send(&app, request("/")).await, send(&app, request("/")).await);
    sentinel.clock().advance(secs(600));
    assert_eq!(Tally::of(&sentinel, "/"), Tally { active: 2, ..Tally::NONE });

    drop(dropped);
    assert_eq!(text_of(read).await, "datadata");
    assert_eq!(Tally::of(&sentinel, "/"), Tally { abandoned: 1, ..SUCCEEDED });
    assert_eq!(sentinel.stats("/").unwrap().response_time, ms(30));
    assert_eq!(send(&app, request("/")).await.status(), 200);
}

#[tokio::test]
async fn the_outcome_is_open_until_the_body_ends() {
    let cases: [(&[Step], _); 7] = [
        (&[DATA], SUCCEEDED),
        (&[DATA, || Err(io::Error::other("broken"))], FAILED),
        (&[DATA, || panic_quietly()], FAILED),
        (&[DATA, || grpc_trailers(0)], SUCCEEDED),
        (&[DATA, || grpc_trailers(5)], SUCCEEDED),
        (&[DATA, || grpc_trailers(13)], FAILED),
        (&[DATA, || grpc_trailers(1)], Tally::NONE),
    ];
    for (steps, tally) in cases {
        let (sentinel, _) = mocked(&[]);
        let response = send(&streaming(&sentinel, StatusCode::OK, steps), request("/")).await;
        drop(tokio::spawn(response.into_body().collect()).await);
        assert_eq!(Tally::of(&sentinel, "/"), tally);
    }
}

#[tokio::test]
async fn a_dropped_body_abandons_its_call_unless_the_head_has_settled_it() {
    for (method, status, tally) in [
        ("GET", StatusCode::OK, ABANDONED),
        ("GET", StatusCode::BAD_GATEWAY, FAILED),
        ("GET", StatusCode::NOT_MODIFIED, SUCCEEDED),
        ("HEAD", StatusCode::OK, SUCCEEDED),
    ] {
        let (sentinel, _) = mocked(&[]);
        send(&streaming(&sentinel, status, &[DATA]), request("/").method(method)).await;
        assert_eq!(Tally::of(&sentinel, "/"), tally, "{method} {status}");
    }
}

#[tokio::test]
async fn a_stream_is_read_in_its_routes_context() {
    let (sentinel, _) = mocked(&[]);
    let steps: &[Step] = &[|| Ok(Frame::data(Context::current().name().to_owned().into()))];
    let response = send(&streaming(&sentinel, StatusCode::OK, steps), request("/")).await;
    assert_eq!(text_of(response).await, "/");
}

#[tokio::test]
async fn a_client_may_leave_a_body_unread_and_its_errors_are_failures() {
    let (sentinel, _) = mocked(&[]);
    let layer = HttpLayer::client(&sentinel, "billing");
    let answering = service_fn(async |_| Ok::<_, !>(Response::new(body_of(&[DATA]))));
    layer.layer(answering).oneshot(http::Request::new(())).await.unwrap();
    let failing = service_fn(async |_| Err::<Response<Body>, _>("no connection"));
    layer.layer(failing).oneshot(http::Request::new(())).await.unwrap_err();
    assert_eq!(Tally::of(&sentinel, "billing"), Tally { failed: 1, ..SUCCEEDED });
}
