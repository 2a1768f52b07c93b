use std::{
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Instant,
};

use axum::{Router, body::Body, extract::ConnectInfo};
use http::{Request, Response, request::Builder};
use sentinel_std::{
    CallInfo, Clock, Hooks, Key, MockClock, Refusal, Rule, Sentinel, Slot, http::HttpLayer, ms,
    secs,
};
use tokio::net::TcpListener;
use tower::ServiceExt;

pub type Mocked = Sentinel<MockClock, (Recorder, ())>;
pub type MockedLayer = HttpLayer<MockClock, (Recorder, ())>;

pub const CLIENT: &str = "203.0.113.7";

/// A call as the engine got it.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub resource: String,
    pub entrance: Option<String>,
    pub origin: Option<String>,
    pub arguments: Vec<String>,
}

/// Keeps the last call.
#[derive(Clone, Default)]
pub struct Recorder(Arc<Mutex<Option<Seen>>>);

impl Recorder {
    pub fn take(&self) -> Option<Seen> {
        self.0.lock().unwrap().take()
    }
}

impl Slot for Recorder {
    fn check(&self, call: &CallInfo<'_>) -> Result<(), Refusal> {
        let text = |key: &Key<'_>| match key {
            Key::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            other => format!("{other:?}"),
        };
        *self.0.lock().unwrap() = Some(Seen {
            resource: call.resource.to_owned(),
            entrance: call.context.entrance.map(str::to_owned),
            origin: call.context.origin.map(str::to_owned),
            arguments: call.args.iter().map(text).collect(),
        });
        Ok(())
    }
}

pub fn mocked(rules: &[Rule<'_>]) -> (Mocked, Recorder) {
    let recorder = Recorder::default();
    let sentinel = Sentinel::builder().clock(MockClock::new()).slot(recorder.clone()).build();
    sentinel.load(rules).unwrap();
    (sentinel, recorder)
}

pub fn request_from(peer: &str, path: &str) -> Builder {
    Request::get(path).extension(ConnectInfo(SocketAddr::new(peer.parse().unwrap(), 4711)))
}

pub fn request(path: &str) -> Builder {
    request_from(CLIENT, path)
}

pub async fn send(app: &Router, request: Builder) -> Response<Body> {
    app.clone().oneshot(request.body(Body::empty()).unwrap()).await.unwrap()
}

pub async fn text_of(response: Response<Body>) -> String {
    let bytes = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap();
    String::from_utf8(bytes.into()).unwrap()
}

/// How a resource's calls stand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub succeeded: u64,
    pub failed: u64,
    pub abandoned: u64,
    pub active: u64,
}

impl Tally {
    pub const NONE: Self = Self { succeeded: 0, failed: 0, abandoned: 0, active: 0 };

    pub fn of<C: Clock, H: Hooks>(sentinel: &Sentinel<C, H>, resource: &str) -> Self {
        let Some(node) = sentinel.node(resource) else { return Self::NONE };
        let totals = node.totals().unwrap();
        Self {
            succeeded: totals.completed - totals.failed,
            failed: totals.failed,
            abandoned: node.abandoned(),
            active: node.stats().active,
        }
    }

    /// Waits for a server to catch up with what its client did.
    pub async fn is_reached<C: Clock, H: Hooks>(self, sentinel: &Sentinel<C, H>, resource: &str) {
        let deadline = Instant::now() + secs(60);
        while Self::of(sentinel, resource) != self && Instant::now() < deadline {
            tokio::time::sleep(ms(2)).await;
        }
        assert_eq!(Self::of(sentinel, resource), self, "{resource}");
    }
}

pub async fn loopback() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// Unwinds as a panic does, without printing.
pub fn panic_quietly() -> ! {
    std::panic::resume_unwind(Box::new("on purpose"))
}
