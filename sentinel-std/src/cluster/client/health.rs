//! Whether the server can be asked, and how many processes share it.

use std::{
    fmt::Display,
    sync::{
        Mutex, MutexGuard,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use tokio::sync::Notify;

use crate::{cluster::TokenAnswer, sync::lock};

/// How long a pool holds its share before it looks at the client again.
const ALONE_FOR: Duration = Duration::from_millis(50);

/// How a [`TokenClient`](super::TokenClient)'s connection is doing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TokenStatus {
    /// Whether calls are asking the server. If not, they are held to this process's share.
    pub is_up: bool,
    /// The number of processes that a share is worked out for.
    pub clients: u32,
    /// How often the server has been lost.
    pub outages: u64,
    /// Why it is down, if it is.
    pub error: Option<String>,
}

#[derive(Default)]
struct Outages {
    count: u64,
    /// The start and the latest cause of the one under way.
    current: Option<(Instant, String)>,
}

pub(in crate::cluster) struct Health {
    /// The server's address, with no password.
    pub server: String,
    pub deadline: Duration,
    /// Told when the server is marked down.
    pub trouble: Notify,
    least_clients: u32,
    is_up: AtomicBool,
    known_clients: AtomicU32,
    outages: Mutex<Outages>,
}

impl Health {
    pub fn new(server: String, deadline: Duration, least_clients: u32) -> Self {
        Self {
            server,
            deadline,
            trouble: Notify::new(),
            least_clients: least_clients.max(1),
            is_up: AtomicBool::new(false),
            known_clients: AtomicU32::new(1),
            outages: Mutex::default(),
        }
    }

    pub fn is_up(&self) -> bool {
        self.is_up.load(Relaxed)
    }

    /// As the server last counted them.
    pub fn known_clients(&self) -> u32 {
        self.known_clients.load(Relaxed)
    }

    pub fn set_known_clients(&self, clients: u32) {
        self.known_clients.store(clients.max(1), Relaxed);
    }

    /// Those that a share is worked out for.
    pub fn clients(&self) -> u32 {
        self.known_clients().max(self.least_clients)
    }

    pub fn unavailable(&self) -> TokenAnswer {
        TokenAnswer::Unavailable { clients: self.clients(), ask_after: ALONE_FOR }
    }

    /// How long the outage under way has lasted.
    #[cfg(feature = "redis")]
    pub fn outage(&self) -> Option<Duration> {
        self.outages().current.as_ref().map(|(since, _)| since.elapsed())
    }

    pub fn mark_up(&self) {
        let mut outages = self.outages();
        self.is_up.store(true, Relaxed);
        let ended = outages.current.take();
        drop(outages);
        if let Some((since, _)) = ended {
            log::info!("the token server {:?} is back after {:.1?}", self.server, since.elapsed());
        }
    }

    pub fn mark_down(&self, cause: impl Display) {
        let (cause, mut outages) = (cause.to_string(), self.outages());
        self.is_up.store(false, Relaxed);
        if let Some((_, latest)) = &mut outages.current {
            *latest = cause;
            return;
        }
        *outages =
            Outages { count: outages.count + 1, current: Some((Instant::now(), cause.clone())) };
        drop(outages);
        self.trouble.notify_one();
        log::warn!(
            "the token server {:?} is away ({cause:?}); cluster rules that fall back hold a share of 1 in {}",
            self.server,
            self.clients(),
        );
    }

    pub fn mark_slow(&self) {
        self.mark_down(format_args!("no answer within {:?}", self.deadline));
    }

    pub fn status(&self) -> TokenStatus {
        let outages = self.outages();
        let error = outages.current.as_ref().map(|(_, cause)| cause.clone());
        TokenStatus { is_up: self.is_up(), clients: self.clients(), outages: outages.count, error }
    }

    fn outages(&self) -> MutexGuard<'_, Outages> {
        lock(&self.outages)
    }
}
