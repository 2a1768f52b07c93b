//! An instance with its port open, and a client that speaks as the dashboard or as a script.

use std::{
    fs,
    io::{Read, Write},
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream},
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use sentinel_std::{
    Clock, MockClock, RuleFile, Sentinel,
    dashboard::{CommandPort, Dashboard},
    ms, secs,
};
use serde_json::Value as Json;
use tempfile::TempDir;

/// Only a broken test waits this long.
pub const PATIENCE: Duration = secs(60);
pub const ANY_PORT: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);

pub type Mocked = Sentinel<MockClock>;

pub fn mocked() -> Mocked {
    Sentinel::with_clock(MockClock::new())
}

/// How many of 100 calls pass in a fresh window.
pub fn passes(sentinel: &Mocked, resource: &str) -> usize {
    sentinel.clock().advance(secs(2));
    (0..100).filter(|_| sentinel.named(resource).check().is_ok()).count()
}

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        thread::sleep(ms(5));
    }
}

#[derive(Debug, PartialEq)]
pub struct Reply {
    pub status: u16,
    pub body: String,
}

impl Reply {
    pub fn read(mut stream: TcpStream) -> Self {
        let mut bytes = Vec::new();
        // A server that has not read the whole request resets the connection after its reply.
        let _ = stream.read_to_end(&mut bytes);
        let text = String::from_utf8(bytes).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap_or(("HTTP/1.1 000", ""));
        Self { status: head[9..12].parse().unwrap(), body: body.into() }
    }

    #[track_caller]
    pub fn succeeds(self) {
        assert_eq!((self.status, &*self.body), (200, "success"));
    }

    #[track_caller]
    pub fn fails_with(self, status: u16, words: &str) {
        assert!(self.status == status && self.body.contains(words), "{self:?}");
    }
}

#[derive(Clone, Copy)]
pub struct Client {
    pub address: SocketAddr,
    agent: &'static str,
}

impl Client {
    pub fn connect(self) -> TcpStream {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    pub fn send(self, request: &str) -> Reply {
        let mut stream = self.connect();
        let _ = stream.write_all(request.as_bytes());
        Reply::read(stream)
    }

    pub fn get(self, target: &str) -> Reply {
        self.send(&format!("GET {target} HTTP/1.1\r\nUser-Agent: {}\r\n\r\n", self.agent))
    }

    #[track_caller]
    pub fn nodes(self, target: &str) -> Vec<Json> {
        let reply = self.get(target);
        assert_eq!(reply.status, 200, "{reply:?}");
        serde_json::from_str(&reply.body).unwrap()
    }

    pub fn list(self, kind: &str) -> Vec<Json> {
        match kind {
            "paramFlow" => self.nodes("/getParamFlowRules"),
            _ => self.nodes(&format!("/getRules?type={kind}")),
        }
    }

    pub fn push(self, kind: &str, data: impl ToString) -> Reply {
        let command = if kind == "paramFlow" { "setParamFlowRules" } else { "setRules" };
        let mut form = form_urlencoded::Serializer::new(String::new());
        let form = form.append_pair("type", kind).append_pair("data", &data.to_string()).finish();
        let (agent, len) = (self.agent, form.len());
        self.send(&format!(
            "POST /{command} HTTP/1.1\r\nUser-Agent: {agent}\r\nContent-Length: {len}\r\n\r\n{form}"
        ))
    }

    /// Lists the rules, changes the list and pushes it.
    pub fn change(self, kind: &str, change: impl FnOnce(&mut Vec<Json>)) -> Reply {
        let mut rules = self.list(kind);
        change(&mut rules);
        self.push(kind, Json::from(rules))
    }
}

/// An open port. Its heartbeats go to a listener that never answers.
pub struct Joined {
    pub dashboard: Client,
    pub script: Client,
    _port: CommandPort,
    _registry: TcpListener,
}

pub fn join<C: Clock + Send + Sync + 'static>(
    sentinel: &Sentinel<C>,
    set_up: impl FnOnce(Dashboard) -> Dashboard,
) -> Joined {
    let registry = TcpListener::bind(ANY_PORT).unwrap();
    let dashboard = Dashboard::new("shop", registry.local_addr().unwrap().to_string());
    let port = set_up(dashboard.listen(ANY_PORT.into())).join(sentinel).unwrap();
    let client = |agent| Client { address: port.address(), agent };
    let (dashboard, script) = (client("Apache-HttpAsyncClient/4.1.3 (Java/17)"), client("curl/8"));
    Joined { dashboard, script, _port: port, _registry: registry }
}

pub fn watching(files: impl IntoIterator<Item: Into<RuleFile>>) -> Mocked {
    Sentinel::builder().clock(MockClock::new()).watch_all(files).build().unwrap()
}

/// An instance that watches one file, and lets the dashboard write to it.
pub struct Service {
    pub sentinel: Mocked,
    pub port: Joined,
    pub path: PathBuf,
    pub folder: TempDir,
}

impl Service {
    pub fn new(text: impl ToString) -> Self {
        Self::on("rules.json", text.to_string())
    }

    /// `name` may start with a kind, as in `flow=rules.json`.
    pub fn on(name: &str, content: impl AsRef<[u8]>) -> Self {
        let (folder, named) = (tempfile::tempdir().unwrap(), name.parse::<RuleFile>().unwrap());
        let path = folder.path().join(named.path());
        fs::write(&path, content).unwrap();
        let file = named.kind().map_or(RuleFile::new(&path), |kind| RuleFile::of_kind(kind, &path));
        let sentinel = watching([file]);
        Self { port: join(&sentinel, Dashboard::allow_writes), sentinel, path, folder }
    }

    pub fn text(&self) -> String {
        fs::read_to_string(&self.path).unwrap()
    }

    pub fn json(&self) -> Json {
        serde_json::from_str(&self.text()).unwrap()
    }

    pub fn passes(&self, resource: &str) -> usize {
        passes(&self.sentinel, resource)
    }
}
