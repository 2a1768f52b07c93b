//! tonic over loopback connections.

use std::task::{Context, Poll};

use futures_util::{StreamExt, future::BoxFuture, stream};
use sentinel_std::{
    Rule, Sentinel,
    http::{HttpLayer, UNMATCHED_ROUTE},
    rules, secs,
};
use tonic::{
    Code, Request, Response, Status, Streaming,
    body::Body,
    client::{Grpc, GrpcService},
    server::NamedService,
    transport::{Channel, Server, server::TcpIncoming},
};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tonic_prost::ProstCodec;
use tower::{Layer, Service, service_fn};

use crate::support::*;

const PLAY: &str = "/test.Script/Play";

/// Its one method streams a message, and then does what the request says.
#[derive(Clone)]
struct Script;

impl NamedService for Script {
    const NAME: &'static str = "test.Script";
}

impl Service<http::Request<Body>> for Script {
    type Response = http::Response<Body>;
    type Error = !;
    type Future = BoxFuture<'static, Result<Self::Response, !>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), !>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        Box::pin(async {
            if request.uri().path() != PLAY {
                return Ok(Status::unimplemented("").into_http());
            }
            let mut grpc = tonic::server::Grpc::new(ProstCodec::<String, String>::default());
            Ok(grpc.server_streaming(service_fn(play), request).await)
        })
    }
}

type Messages = stream::BoxStream<'static, Result<String, Status>>;

async fn play(request: Request<String>) -> Result<Response<Messages>, Status> {
    let rest = match request.get_ref().as_str() {
        "end" => stream::empty().boxed(),
        "hang" => stream::pending().boxed(),
        "break" => stream::iter([Err(Status::data_loss(""))]).boxed(),
        "panic" => panic_quietly(),
        code => return Err(Status::new(Code::from_i32(code.parse().unwrap()), "")),
    };
    Ok(Response::new(stream::iter([Ok("first".to_owned())]).chain(rest).boxed()))
}

/// Serves behind the layer, and gives a maker of connections.
macro_rules! serve {
    ($layer:expr) => {{
        let (listener, address) = loopback().await;
        let health = tonic_health::server::health_reporter().1;
        let router = Server::builder().layer($layer).add_service(health).add_service(Script);
        tokio::spawn(
            router.serve_with_incoming(TcpIncoming::from(listener).with_nodelay(Some(true))),
        );
        Channel::from_shared(format!("http://{address}")).unwrap()
    }};
}

async fn begin<T>(channel: &T, path: &str, script: &str) -> Result<Streaming<String>, Status>
where
    T: GrpcService<Body, ResponseBody: Send + 'static> + Clone,
    <T::ResponseBody as http_body::Body>::Error: Into<tower::BoxError>,
{
    let mut client = Grpc::new(channel.clone());
    assert!(client.ready().await.is_ok());
    let (request, codec) = (Request::new(script.to_owned()), ProstCodec::default());
    Ok(client.server_streaming(request, path.parse().unwrap(), codec).await?.into_inner())
}

async fn code_of(begun: Result<Streaming<String>, Status>) -> Code {
    let read = async {
        let mut messages = begun?;
        while messages.message().await?.is_some() {}
        Ok(Code::Ok)
    };
    read.await.unwrap_or_else(|status: Status| status.code())
}

#[tokio::test]
async fn server_faults_are_failures_in_the_head_and_in_the_trailers() {
    let (sentinel, calls) = mocked(&[]);
    let channel = serve!(HttpLayer::server(&sentinel).routes([PLAY])).connect_lazy();
    let mut tally = Tally::NONE;
    for code in 1..=16 {
        let answer = code_of(begin(&channel, PLAY, &code.to_string()).await).await;
        assert_eq!(answer, Code::from_i32(code));
        match code {
            1 => {}
            2 | 4 | 13 | 14 | 15 => tally.failed += 1,
            _ => tally.succeeded += 1,
        }
        tally.is_reached(&sentinel, PLAY).await;
    }
    assert_eq!(code_of(begin(&channel, PLAY, "break").await).await, Code::DataLoss);
    Tally { failed: 6, ..tally }.is_reached(&sentinel, PLAY).await;
    assert_eq!(calls.take().unwrap().arguments, ["127.0.0.1"]);
}

#[tokio::test]
async fn a_rule_on_a_method_holds_from_its_first_call() {
    let (sentinel, _) = mocked(&rules![Rule::rate(PLAY, 1).per(secs(60))]);
    let channel = serve!(HttpLayer::server(&sentinel)).connect_lazy();
    assert_eq!(code_of(begin(&channel, PLAY, "end").await).await, Code::Ok);
    let refused = begin(&channel, PLAY, "end").await.unwrap_err();
    assert_eq!(
        (refused.code(), refused.message()),
        (Code::ResourceExhausted, "the rate is used up")
    );
    assert!(refused.metadata().contains_key("grpc-retry-pushback-ms"));
}

#[tokio::test]
async fn only_a_method_that_was_served_gets_its_own_name() {
    let (sentinel, calls) = mocked(&[]);
    let channel = serve!(HttpLayer::server(&sentinel)).connect_lazy();
    for (path, names) in [
        ("/test.Script/Invented", [UNMATCHED_ROUTE; 2]),
        ("/test.Invented/Play", [UNMATCHED_ROUTE; 2]),
        (PLAY, [UNMATCHED_ROUTE, PLAY]),
    ] {
        for name in names {
            code_of(begin(&channel, path, "end").await).await;
            assert_eq!(calls.take().unwrap().resource, name, "{path}");
        }
    }
}

#[tokio::test]
async fn health_checks_are_exempt_unless_guarded() {
    let (sentinel, _) = mocked(&rules![Rule::system().max_rate(0)]);
    let layer = HttpLayer::server(&sentinel);
    for (layer, answer) in
        [(layer.clone(), Ok(())), (layer.guard_health_checks(), Err(Code::Unavailable))]
    {
        let mut client = HealthClient::new(serve!(layer).connect_lazy());
        let checked = client.check(HealthCheckRequest::default()).await;
        assert_eq!(checked.map(drop).map_err(|status| status.code()), answer);
    }
}

#[tokio::test]
async fn a_clients_breaker_opens_on_failed_streams() {
    let (sentinel, _) = mocked(&rules![Rule::error_count("script", 1).min_calls(1)]);
    let channel = serve!(tower::layer::util::Identity::new()).connect_lazy();
    let channel = HttpLayer::client(&sentinel, "script").layer(channel);
    for (script, code) in [
        ("end", Code::Ok),
        ("break", Code::DataLoss),
        ("break", Code::DataLoss),
        ("end", Code::Unavailable),
    ] {
        assert_eq!(code_of(begin(&channel, PLAY, script).await).await, code);
    }
    assert_eq!(Tally::of(&sentinel, "script"), Tally { succeeded: 1, failed: 2, ..Tally::NONE });
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn dropped_and_panicking_calls_leave_nothing_active() {
    // So many connections that none resets enough streams for h2 to take it for an attack.
    const CLIENTS: u64 = 56;
    const EACH: u64 = 180;
    let sentinel = Sentinel::new();
    sentinel.load(&rules![Rule::concurrency(PLAY, 10_000)]).unwrap();
    let endpoint = serve!(HttpLayer::server(&sentinel));
    let client = async |_| {
        let channel = endpoint.connect().await.unwrap();
        for number in 0..EACH {
            match number % 6 {
                0 | 3 => drop(begin(&channel, PLAY, "hang").await.unwrap()),
                1 => assert!(begin(&channel, PLAY, "panic").await.is_err()),
                _ => assert_eq!(code_of(begin(&channel, PLAY, "end").await).await, Code::Ok),
            }
        }
        channel
    };
    let _still_open = futures_util::future::join_all((0..CLIENTS).map(client)).await;

    let sixth = CLIENTS * EACH / 6;
    let tally = Tally { succeeded: 3 * sixth, failed: sixth, abandoned: 2 * sixth, active: 0 };
    tally.is_reached(&sentinel, PLAY).await;
    assert_eq!(sentinel.inbound().stats().active, 0);
}
