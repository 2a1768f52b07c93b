//! Setting up a client, and starting its thread.

use std::{
    error::Error,
    fmt, io,
    sync::{self, Arc},
    thread,
    time::Duration,
};

use tokio::{runtime, sync::mpsc, task::LocalSet};

use super::{
    Fault, Health, Server, TokenClient,
    serve::{MOST_OUT, serve},
};

/// How long `connect` waits to hear how the first try went.
const FIRST_TRY: Duration = Duration::from_secs(1);

type Start = Box<dyn FnOnce(Settings) -> Result<TokenClient, ConnectError> + Send>;

/// Sets up a [`TokenClient`].
#[must_use]
pub struct TokenClientBuilder {
    settings: Settings,
    start: Start,
}

#[derive(Debug)]
pub(in crate::cluster) struct Settings {
    pub namespace: String,
    deadline: Duration,
    least_clients: u32,
}

/// A token server's address or password is wrong, or its thread could not start.
#[derive(Clone, Debug)]
pub struct ConnectError(pub(in crate::cluster) String);

impl TokenClientBuilder {
    pub(in crate::cluster) fn new(
        start: impl FnOnce(Settings) -> Result<TokenClient, ConnectError> + Send + 'static,
    ) -> Self {
        let settings = Settings {
            namespace: "default".into(),
            deadline: Duration::from_millis(20),
            least_clients: 1,
        };
        Self { settings, start: Box::new(start) }
    }

    /// Names the fleet, in place of `default`. Its processes are the clients that share a limit.
    pub fn namespace(mut self, name: &str) -> Self {
        self.settings.namespace = name.into();
        self
    }

    /// The longest that a call waits for the server, in place of 20 ms. It is held from 1 ms to 1 s.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.settings.deadline = deadline.clamp(Duration::from_millis(1), Duration::from_secs(1));
        self
    }

    /// Works shares out for at least this many processes. Without it, a process that starts while the server
    /// is away takes the whole limit for its share.
    pub fn clients(mut self, clients: u32) -> Self {
        self.settings.least_clients = clients;
        self
    }

    /// Starts the client, and waits up to a second for its first connection. A server that is away is no error.
    ///
    /// # Errors
    ///
    /// The address or the namespace is malformed, or the server refuses the password.
    pub fn connect(self) -> Result<TokenClient, ConnectError> {
        let name = &self.settings.namespace;
        if name.trim().is_empty() || name.len() > 256 || name.contains(['{', '}']) {
            return Err(ConnectError(format!(
                "the namespace {name:?} must be 1 to 256 bytes, with no braces"
            )));
        }
        (self.start)(self.settings)
    }
}

impl Settings {
    /// Starts a client of the server that `make` sets up on its thread.
    pub fn start<S: Server>(
        self,
        address: String,
        make: impl FnOnce(String) -> S + Send + 'static,
    ) -> Result<TokenClient, ConnectError> {
        let Self { namespace, deadline, least_clients } = self;
        let health = Arc::new(Health::new(address, deadline, least_clients));
        let (questions, posted) = mpsc::channel(MOST_OUT);
        let (first_try, tried) = sync::mpsc::channel();
        let shared = Arc::clone(&health);
        let failed = |cause: &dyn fmt::Display| ConnectError(format!("{}: {cause}", health.server));
        spawn_with_runtime("sentinel-tokens", move || {
            serve(make(namespace), shared, posted, first_try)
        })
        .map_err(|error| failed(&error))?;
        match tried.recv_timeout(FIRST_TRY) {
            Ok(Err(Fault { cause, is_misconfigured: true })) => return Err(failed(&cause)),
            Err(_) if !health.is_up() => health.mark_down("it has not answered yet"),
            _ => {}
        }
        Ok(TokenClient { questions, health })
    }
}

/// Runs a future on a new thread, with a runtime of its own.
pub(in crate::cluster) fn spawn_with_runtime<F: Future<Output: Send + 'static>>(
    name: &str,
    work: impl FnOnce() -> F + Send + 'static,
) -> io::Result<thread::JoinHandle<io::Result<F::Output>>> {
    // Built on that thread, as a runtime must not be dropped inside the caller's.
    thread::Builder::new().name(name.into()).spawn(move || {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(LocalSet::new().block_on(&runtime, work()))
    })
}

impl fmt::Debug for TokenClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TokenClientBuilder").field(&self.settings).finish()
    }
}

impl fmt::Display for ConnectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Error for ConnectError {}
