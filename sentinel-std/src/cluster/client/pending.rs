//! A caller's wait for the client's thread.

use std::{
    fmt,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
    time::Instant,
};

use tokio::sync::oneshot;

use super::Health;
use crate::cluster::TokenAnswer;

/// The answer of a [`TokenClient`](super::TokenClient). Any executor can await it.
#[must_use = "futures do nothing unless polled"]
pub struct PendingAnswer {
    /// The client's thread drops its end at `due`, or if the server fails.
    pub(super) answer: oneshot::Receiver<TokenAnswer>,
    pub(super) due: Instant,
    /// Whether missing `due` marks the server down.
    pub(super) is_telling: bool,
    pub(super) health: Arc<Health>,
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl PendingAnswer {
    /// It keeps the deadline itself, in case the client's thread gets no time to.
    pub(super) fn block(self) -> TokenAnswer {
        let (due, waker) = (self.due, Waker::from(Arc::new(Unpark(thread::current()))));
        // Tokio would else make a task that blocks here yield, and never wake it.
        let mut waiting = std::pin::pin!(tokio::task::unconstrained(self.answer));
        let answer = loop {
            match waiting.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(answer) => break answer.ok(),
                Poll::Pending if Instant::now() >= due => break None,
                Poll::Pending => {
                    thread::park_timeout(due.saturating_duration_since(Instant::now()))
                }
            }
        };
        answer.unwrap_or_else(|| give_up(&self.health, due, self.is_telling))
    }
}

fn give_up(health: &Health, due: Instant, is_telling: bool) -> TokenAnswer {
    if is_telling && health.is_up() && Instant::now() >= due {
        health.mark_slow();
    }
    health.unavailable()
}

impl Future for PendingAnswer {
    type Output = TokenAnswer;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<TokenAnswer> {
        let answer = Pin::new(&mut self.answer).poll(task);
        answer.map(|answer| {
            answer.unwrap_or_else(|_| give_up(&self.health, self.due, self.is_telling))
        })
    }
}

impl fmt::Debug for PendingAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PendingAnswer").finish_non_exhaustive()
    }
}
