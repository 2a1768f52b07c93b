//! How an instance asks a server for the tokens of a [shared](crate::Cluster) rule.
//!
//! The engine does no I/O. When a call passes every local rule and the rule's pool is short, the engine lets
//! go of its lock and asks a [`TokenSource`]. The answer fills the pool, and the call is judged again. If
//! the caller is cancelled meanwhile the grant is lost; none is ever spent twice.

use core::{future, time::Duration};

use crate::rule::{Key, Millis};

/// A way to a token server. It must answer within its own deadline, less [`TokenRequest::waited`].
///
/// ```
/// use core::future::{Ready, ready};
/// use sentinel_nostd::{Features, Sizes, capacity, secs, tokens::{TokenAnswer, TokenRequest, TokenSource}};
///
/// struct Backhaul;
///
/// impl TokenSource for Backhaul {
///     type Asking = Ready<TokenAnswer>;
///
///     fn ask(&self, request: &TokenRequest<'_>) -> Self::Asking {
///         ready(self.ask_blocking(request))
///     }
///
///     fn ask_blocking(&self, _: &TokenRequest<'_>) -> TokenAnswer {
///         // With a link, send the request and answer `Granted` or `Denied`.
///         TokenAnswer::Unavailable { clients: 20, ask_after: secs(5) }
///     }
/// }
///
/// capacity! {
///     struct Gateway(Sizes::SMALL, Features::BASIC) asks Backhaul;
/// }
/// ```
pub trait TokenSource {
    #[doc(hidden)]
    const EXISTS: bool = true;

    /// An answer on its way.
    type Asking: Future<Output = TokenAnswer>;

    /// Asks for an async caller. It must not block.
    fn ask(&self, request: &TokenRequest<'_>) -> Self::Asking;

    /// Asks for any other caller. One that cannot wait, as in an interrupt handler, is told
    /// [`Unavailable`](TokenAnswer::Unavailable).
    fn ask_blocking(&self, request: &TokenRequest<'_>) -> TokenAnswer;
}

/// A shared rule's limit, as a server counts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Quota {
    /// The rule's [id](crate::Cluster::id).
    pub id: u64,
    /// The tokens in one window.
    pub count: u64,
    /// The window's length.
    pub window: Millis,
    /// The steps that the window slides in. With none it is strict: no span of its length may hold more.
    pub buckets: Option<u16>,
    /// Whether `count` is for each process.
    pub is_per_client: bool,
}

impl Quota {
    /// What a fleet of `clients` may spend in a window.
    pub fn total(&self, clients: u32) -> u64 {
        self.count.saturating_mul(if self.is_per_client { clients.max(1).into() } else { 1 })
    }

    /// What each of them may spend on its own. It is at least 1, lest a small limit shut a large fleet.
    pub fn share(&self, clients: u32) -> u64 {
        let total = self.total(clients);
        (total / u64::from(clients.max(1))).max(total.min(1))
    }
}

/// Tokens of one grant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Lot {
    /// How many.
    pub tokens: u64,
    /// The source's own mark, by which its server finds them again.
    pub receipt: u64,
}

/// What an instance asks for, and what it has to tell.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TokenRequest<'a> {
    /// The limit.
    pub quota: Quota,
    /// Whose limit it is under a hot-parameter rule. For a flow rule it is absent.
    pub key: Key<'a>,
    /// The call's weight. A grant of less is of no use.
    pub needed: u32,
    /// What the instance expects to spend soon, and no less than it needs.
    pub wanted: u64,
    /// Whether the call is prioritized and can wait.
    pub may_wait: bool,
    /// How long the call has already waited for other answers.
    pub waited: Duration,
    /// What is left of an earlier grant. It will never be spent, and is told only once.
    pub unspent: Lot,
    /// What was admitted while the server was away, each amount with the time for which it still counts.
    pub unreported: heapless::Vec<(u64, Millis), 12, u8>,
    pub(crate) admitted: u64,
    pub(crate) outlook: Option<Outlook>,
}

impl TokenRequest<'_> {
    /// What is left of this instance's share. A server that has just come back knows too little to
    /// grant more.
    pub fn share_left(&self, clients: u32) -> u64 {
        let share = self.quota.share(clients);
        let most = self.outlook.map_or(share, |outlook| outlook.most(clients).min(share));
        most.saturating_sub(self.admitted)
    }
}

/// The window as the server last told it. Others may have spent more than their shares.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outlook {
    pub own: u64,
    pub left: u64,
}

impl Outlook {
    /// The most that the instance may count, until that window is over.
    pub fn most(self, clients: u32) -> u64 {
        self.own.saturating_add(self.left.div_ceil(clients.max(1).into()))
    }
}

/// What a [`TokenSource`] answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum TokenAnswer {
    /// Tokens to spend.
    Granted {
        /// At least those that were needed.
        lot: Lot,
        /// For how long they may be spent, from when they were asked for.
        lasts: Duration,
        /// What the fleet has left in the window, if the server knows.
        left: Option<u64>,
    },
    /// The needed tokens, for a call that [may wait](TokenRequest::may_wait), after this long.
    Later(Duration),
    /// The limit is reached.
    Denied {
        /// When the tokens would be there. `None` if they never can be.
        retry_after: Option<Duration>,
        /// For how long calls that weigh as much are refused without asking.
        ask_after: Duration,
        /// What the fleet has left in the window, if the server knows.
        left: Option<u64>,
    },
    /// There is no answer, so the instance holds its share by itself.
    Unavailable {
        /// How many processes share the limit.
        clients: u32,
        /// For how long it does so without asking.
        ask_after: Duration,
    },
}

/// The source of an instance that has none.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct NoTokenSource;

impl TokenSource for NoTokenSource {
    const EXISTS: bool = false;

    type Asking = future::Ready<TokenAnswer>;

    fn ask(&self, request: &TokenRequest<'_>) -> Self::Asking {
        future::ready(self.ask_blocking(request))
    }

    fn ask_blocking(&self, _: &TokenRequest<'_>) -> TokenAnswer {
        TokenAnswer::Unavailable { clients: 1, ask_after: Duration::MAX }
    }
}
