//! Telling the dashboard where the command port is.

use std::{
    error::Error,
    net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs, UdpSocket},
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use hyper::Uri;
use serde::Deserialize;
use ureq::Agent;

use super::{
    LOG_TARGET, VERSION,
    access::{Peers, address_in},
};
use crate::{source::Escaped, sync::lock};

/// The dashboard stops asking for figures after a minute without one.
pub(super) const PERIOD: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_REPLY_LEN: u64 = 4096;

/// The dashboard's list of machines.
pub(super) struct Registry {
    host: String,
    port: u16,
    url: String,
}

impl Registry {
    pub fn at(address: &str) -> Result<Self, String> {
        let rest = address.strip_prefix("http://").unwrap_or(address).trim_end_matches('/');
        let url = format!("http://{rest}/registry/machine");
        let is_plain = !rest.contains("://") && !rest.contains(['@', '?', '#', ',']);
        let parts = url.parse::<Uri>().ok().filter(|_| is_plain).and_then(|uri| {
            let (authority, host) = (uri.authority()?, uri.host().filter(|host| !host.is_empty())?);
            let port = if authority == host { 80 } else { authority.port_u16()? };
            Some((host.trim_matches(['[', ']']).to_owned(), port))
        });
        // The address is left out, since a mistaken one may hold a password.
        let (host, port) =
            parts.ok_or("the dashboard's address must be HOST:PORT or http://HOST:PORT/PATH")?;
        Ok(Self { host, port, url })
    }

    pub fn is_local(&self) -> bool {
        address_in(&self.host).is_some_and(|address| address.is_loopback())
    }
}

pub(super) struct Heartbeat {
    app: String,
    registry: Registry,
    /// The port's address. An unspecified host stands for the one that leads to the dashboard.
    own: SocketAddr,
    peers: Arc<Peers>,
    agent: Agent,
    last: Mutex<Option<Result<(), String>>>,
}

/// A refusal has the status 200 too.
#[derive(Deserialize)]
struct Reply {
    code: i64,
    msg: Option<String>,
}

impl Heartbeat {
    pub fn new(app: String, registry: Registry, own: SocketAddr, peers: Arc<Peers>) -> Self {
        peers.set_dashboard(address_in(&registry.host).into_iter());
        let config = Agent::config_builder().timeout_global(Some(TIMEOUT));
        let agent = config.proxy(None).max_redirects(0).max_idle_connections(0).build().into();
        Self { app, registry, own, peers, agent, last: Mutex::default() }
    }

    pub fn last(&self) -> Option<Result<(), String>> {
        lock(&self.last).clone()
    }

    /// Sends one heartbeat, and logs its outcome if that is news.
    pub fn beat(&self) {
        let outcome = self.send().map_err(|error| Escaped(&error.to_string()).to_string());
        if lock(&self.last).replace(outcome.clone()).as_ref() == Some(&outcome) {
            return;
        }
        let url = &self.registry.url;
        match outcome {
            Ok(()) => log::info!(target: LOG_TARGET, "{url}: listed as {:?}", self.app),
            Err(error) => log::warn!(target: LOG_TARGET, "{url}: {error}; the heartbeat goes on"),
        }
    }

    fn send(&self) -> Result<(), Box<dyn Error>> {
        let Registry { host, port, url } = &self.registry;
        // The name is looked up each time, so that a dashboard that moves is still let in.
        let addresses: Vec<_> = (host.as_str(), *port).to_socket_addrs()?.collect();
        self.peers.set_dashboard(addresses.iter().map(SocketAddr::ip));

        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let mut reply = self.agent.post(url).send_form([
            ("app", &*self.app),
            ("app_type", "0"),
            ("v", VERSION),
            ("version", &now.as_millis().to_string()),
            ("hostname", &gethostname::gethostname().to_string_lossy()),
            ("ip", &self.own_address(&addresses)?.to_string()),
            ("port", &self.own.port().to_string()),
        ])?;
        let body = reply.body_mut().with_config().limit(MAX_REPLY_LEN).read_to_vec()?;
        match serde_json::from_slice(&body) {
            Ok(Reply { code: 0, .. }) => Ok(()),
            Ok(Reply { msg, .. }) => Err(format!("refused: {}", msg.unwrap_or_default()).into()),
            Err(_) => Err(format!("the reply ({}) is not a dashboard's", reply.status()).into()),
        }
    }

    fn own_address(&self, dashboard: &[SocketAddr]) -> Result<IpAddr, Box<dyn Error>> {
        if !self.own.ip().is_unspecified() {
            return Ok(self.own.ip());
        }
        // It puts the address in a URL without brackets, so it can call back over IPv4 only.
        let dashboard = dashboard.iter().find(|address| address.is_ipv4());
        let dashboard =
            dashboard.ok_or("it has no IPv4 address; advertise one that it can reach")?;
        // Connecting a datagram socket picks the route and sends nothing.
        let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
        socket.connect(dashboard)?;
        Ok(socket.local_addr()?.ip())
    }
}
