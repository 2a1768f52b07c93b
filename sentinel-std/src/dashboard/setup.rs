//! What the user says about the dashboard, and the handle that keeps the port open.

use std::{
    fmt,
    io::{self, ErrorKind},
    net::{Ipv4Addr, SocketAddr, TcpListener},
    ops::RangeInclusive,
    path::PathBuf,
    sync::Arc,
};

use ipnet::IpNet;
use sentinel_nostd::Clock;

use super::{
    access::Peers,
    commands::Commands,
    heartbeat::{Heartbeat, Registry},
    rules::Book,
    server::Server,
};
use crate::Sentinel;

/// Java's port, and those tried after it so that several processes can share a machine.
const DEFAULT_PORTS: RangeInclusive<u16> = 8719..=8818;
/// The dashboard refuses a longer name.
const MAX_APP_LEN: usize = 256;

/// How an instance joins a dashboard. Nothing listens until [`join`](Self::join).
#[derive(Clone, Debug)]
#[must_use]
pub struct Dashboard {
    app: String,
    address: String,
    listen: Option<SocketAddr>,
    advertised: Option<SocketAddr>,
    networks: Vec<IpNet>,
    allows_writes: bool,
    files: Vec<PathBuf>,
}

impl Dashboard {
    /// The dashboard at `address` will list the instance under the name `app`, read-only.
    ///
    /// The address is `host:port`, or an `http://` URL if the dashboard is served under a path.
    pub fn new(app: impl Into<String>, address: impl Into<String>) -> Self {
        Self {
            app: app.into(),
            address: address.into(),
            listen: None,
            advertised: None,
            networks: Vec::new(),
            allows_writes: false,
            files: Vec::new(),
        }
    }

    /// Lets the dashboard change rules, though never the program's own.
    ///
    /// It edits the first [watched](crate::Builder::watch) file that can hold the kind of rule, and
    /// saves it before the reply. If no file is watched, its rules last until the program ends.
    pub fn allow_writes(mut self) -> Self {
        self.allows_writes = true;
        self
    }

    /// Chooses the watched file that [writes](Self::allow_writes) edit. Call it once for each file
    /// if each holds one kind. The rules of other files are then read-only.
    pub fn save_to(mut self, file: impl Into<PathBuf>) -> Self {
        self.files.push(file.into());
        self
    }

    /// Listens on exactly this address. Port 0 picks a free one.
    ///
    /// By default it is the first free port from 8719: on loopback if the dashboard is there, and
    /// otherwise on every IPv4 interface.
    pub fn listen(mut self, address: SocketAddr) -> Self {
        self.listen = Some(address);
        self
    }

    /// Tells the dashboard to connect to this address, as for a container's published port.
    pub fn advertise(mut self, address: SocketAddr) -> Self {
        self.advertised = Some(address);
        self
    }

    /// Takes connections from `network` to be the dashboard's too. One behind a load balancer or a
    /// Kubernetes service connects from another address than the one that it is reached at.
    pub fn connects_from(mut self, network: IpNet) -> Self {
        self.networks.push(network);
        self
    }

    /// Opens the port and starts the heartbeat, on threads of their own. It does not wait for the
    /// dashboard, which need not be up.
    ///
    /// # Errors
    ///
    /// The name or an address is malformed, a file to save to is not watched, or the port is taken.
    pub fn join<C, H>(self, sentinel: &Sentinel<C, H>) -> io::Result<CommandPort>
    where
        C: Clock + Send + Sync + 'static,
        H: Send + Sync + 'static,
    {
        let invalid = |reason: String| io::Error::new(ErrorKind::InvalidInput, reason);
        if self.app.trim().is_empty() || self.app.encode_utf16().count() > MAX_APP_LEN {
            return Err(invalid(format!(
                "an application's name has 1 to {MAX_APP_LEN} characters"
            )));
        }
        let registry = Registry::at(&self.address).map_err(invalid)?;
        let book = Book::new(sentinel, self.allows_writes, &self.files).map_err(invalid)?;
        let listener = self.bind(&registry)?;
        let address = listener.local_addr()?;

        let peers = Arc::new(Peers::new(self.networks));
        let own = self.advertised.unwrap_or(address);
        let heartbeat = Arc::new(Heartbeat::new(self.app, registry, own, Arc::clone(&peers)));
        let commands = Commands::new(sentinel.clone(), book);
        let server = Server::start(listener, peers, Arc::clone(&heartbeat), commands)?;
        Ok(CommandPort { address, heartbeat, _server: server })
    }

    fn bind(&self, registry: &Registry) -> io::Result<TcpListener> {
        let host = if registry.is_local() { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
        let addresses: Vec<_> = match self.listen {
            Some(address) => vec![address],
            None => DEFAULT_PORTS.map(|port| (host, port).into()).collect(),
        };
        TcpListener::bind(&addresses[..]).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen on {}: {error}", addresses[0]))
        })
    }
}

/// An open command port. Dropping it closes the port and ends the heartbeat; pushed rules stay.
#[must_use = "dropping it leaves the dashboard"]
pub struct CommandPort {
    address: SocketAddr,
    heartbeat: Arc<Heartbeat>,
    _server: Server,
}

impl CommandPort {
    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Whether the dashboard accepted the latest heartbeat, or why not. `None` before the first has ended.
    pub fn last_heartbeat(&self) -> Option<Result<(), String>> {
        self.heartbeat.last()
    }
}

impl fmt::Debug for CommandPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandPort").field("address", &self.address).finish_non_exhaustive()
    }
}
