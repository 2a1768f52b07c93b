//! A token source that talks to a server from a thread of its own.

mod health;
mod pending;
mod serve;
mod setup;

use std::{fmt, sync::Arc, time::Instant};

pub use health::TokenStatus;
pub use pending::PendingAnswer;
pub(super) use serve::{Fault, Greeting, Question, Server, patiently};
#[cfg(feature = "redis")]
pub(super) use setup::spawn_with_runtime;
pub use setup::{ConnectError, TokenClientBuilder};
use tokio::sync::{mpsc, oneshot};

use super::{TokenAnswer, TokenRequest, TokenSource};
pub(super) use health::Health;

/// A connection to Redis or to Java Sentinel's token server, for [`Builder::token_source`](crate::Builder::token_source).
///
/// It has one thread, which ends with the last clone. It needs no runtime of yours, and reconnects for ever.
///
/// ```no_run
/// # #[cfg(feature = "redis")] {
/// use sentinel_std::{Cluster, Rule, Sentinel, cluster::TokenClient, rules};
///
/// let redis = TokenClient::redis("redis://127.0.0.1").namespace("shop").connect()?;
/// let sentinel = Sentinel::builder().token_source(redis).build();
/// sentinel.load(&rules![Rule::rate("search", 5000).shared(Cluster::global(1))])?;
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct TokenClient {
    questions: mpsc::Sender<Posted>,
    health: Arc<Health>,
}

/// A question on its way to the client's thread.
struct Posted {
    question: Question,
    due: Instant,
    reply: oneshot::Sender<TokenAnswer>,
}

impl TokenClient {
    /// How the connection is doing.
    pub fn status(&self) -> TokenStatus {
        self.health.status()
    }
}

impl TokenSource for TokenClient {
    type Asking = PendingAnswer;

    fn ask(&self, request: &TokenRequest<'_>) -> PendingAnswer {
        let health = &self.health;
        let time_left = health.deadline.saturating_sub(request.waited);
        let place = (health.is_up() && !time_left.is_zero()).then(|| self.questions.try_reserve());
        let (due, (reply, answer)) = (Instant::now() + time_left, oneshot::channel());
        // Without a place, dropping the sender is the answer.
        let is_posted = place.and_then(Result::ok).map(|place| {
            place.send(Posted { question: Question::new(request, health.clients()), due, reply });
        });
        // Only a question that had most of the deadline says that the server is slow.
        let is_telling = is_posted.is_some() && time_left * 2 > health.deadline;
        PendingAnswer { answer, due, is_telling, health: Arc::clone(health) }
    }

    fn ask_blocking(&self, request: &TokenRequest<'_>) -> TokenAnswer {
        self.ask(request).block()
    }
}

impl fmt::Debug for TokenClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TokenClient").field(&self.status()).finish()
    }
}
