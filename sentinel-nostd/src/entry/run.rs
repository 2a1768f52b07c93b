//! Calls around a future.

use core::{
    fmt::{self, Debug},
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use super::{
    Call, CallError, Entry, Reservation, TokenWait, Unreserved,
    asking::Asking,
    error::{outcome_of, watching_refusals},
};
use crate::{
    slots::{Outcome, log::Hooks},
    storage::{Ambient, Storage},
    time::{AsyncClock, Hz},
};

pin_project_lite::pin_project! {
    /// The future of [`Call::run`].
    #[must_use = "futures do nothing unless polled"]
    pub struct Run<'s, 'a, C: AsyncClock, S: Storage, H: Hooks, F> {
        call: Call<'s, 'a, C, S, H>,
        timeout: Option<Duration>,
        // Dropped before the stage, so that the call stays active for as long as its work exists.
        #[pin]
        work: Option<F>,
        #[pin]
        tokens: Option<TokenWait<Asking<S>>>,
        // The wait for the call's turn, and then its timeout.
        #[pin]
        sleep: Option<C::Sleep<'s>>,
        stage: Stage<'s, C, S, H>,
        may_be_refusal: bool,
        // What surrounded the future when it was made, or else when it was first polled.
        surroundings: Option<<S::Ambient as Ambient>::Saved>,
    }
}

enum Stage<'s, C: AsyncClock, S: Storage, H: Hooks> {
    New,
    Waiting(Reservation<'s, C, S, H>),
    Running(Entry<'s, C, S, H>),
    Done,
}

impl<'s, 'a, C: AsyncClock, S: Storage, H: Hooks> Call<'s, 'a, C, S, H> {
    /// Runs `work` if the call is admitted, after waiting for its turn if a rule queues it.
    ///
    /// An `Err`, a [timeout](Run::timeout) or a panic is a failure. An error that holds the refusal of a
    /// nested call is not. Dropping the future cancels the call, and leaves nothing active.
    pub fn run<T, E: Debug, F: Future<Output = Result<T, E>>>(
        self,
        work: F,
    ) -> Run<'s, 'a, C, S, H, F> {
        Run {
            call: self,
            timeout: None,
            work: Some(work),
            tokens: None,
            sleep: None,
            stage: Stage::New,
            may_be_refusal: false,
            surroundings: S::Ambient::save(),
        }
    }
}

impl<C: AsyncClock, S: Storage, H: Hooks, F> Run<'_, '_, C, S, H, F> {
    /// Fails the call if its work takes longer than `limit`. A wait in a queue does not count.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }
}

impl<C: AsyncClock, S: Storage, H: Hooks, T, E: Debug, F> Future for Run<'_, '_, C, S, H, F>
where
    F: Future<Output = Result<T, E>>,
{
    type Output = Result<T, CallError<E>>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.as_mut().project();
        let is_new = matches!(this.stage, Stage::New) && this.tokens.is_none();
        let surroundings =
            this.surroundings.take().or_else(|| is_new.then(S::Ambient::save).flatten());
        let polled = S::Ambient::resume(surroundings.as_ref(), || self.as_mut().advance(task));
        *self.project().surroundings = surroundings;
        polled
    }
}

impl<C: AsyncClock, S: Storage, H: Hooks, T, E: Debug, F> Run<'_, '_, C, S, H, F>
where
    F: Future<Output = Result<T, E>>,
{
    fn advance(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<T, CallError<E>>> {
        let mut this = self.project();
        let clock = &this.call.sentinel.clock;
        while let Stage::New = this.stage {
            let answered = match this.tokens.as_mut().as_pin_mut().filter(|_| S::HAS_FLEET) {
                Some(tokens) => Some(ready!(tokens.poll(task))),
                None => None,
            };
            *this.stage = Stage::Done;
            *this.stage = match this.call.reserve_or_ask(answered) {
                Ok(reservation) => {
                    this.sleep.set(reservation.turn().map(|turn| clock.sleep_until(turn)));
                    Stage::Waiting(reservation)
                }
                Err(Unreserved::Refused(refusal)) => return Poll::Ready(Err(refusal.into())),
                Err(Unreserved::Waiting(tokens)) => {
                    this.tokens.set(Some(tokens));
                    Stage::New
                }
            };
        }
        if let (Stage::Waiting(_), Some(sleep)) = (&*this.stage, this.sleep.as_mut().as_pin_mut()) {
            ready!(sleep.poll(task));
        }
        // Held here while the work is polled, the guard ends the call at once if that panics.
        let mut entry = match core::mem::replace(this.stage, Stage::Done) {
            Stage::Waiting(reservation) => {
                let has_waited = reservation.turn().is_some();
                let entry = if has_waited {
                    reservation.start_after_waiting()
                } else {
                    reservation.start()
                };
                let deadline =
                    this.timeout.map(|limit| entry.ticket.start + Hz::of::<C>().ticks_in(limit));
                this.sleep.set(deadline.map(|deadline| clock.sleep_until(deadline)));
                entry
            }
            Stage::Running(entry) => entry,
            Stage::New | Stage::Done => return Poll::Pending,
        };
        let Some(work) = this.work.as_mut().as_pin_mut() else { return Poll::Pending };
        let (polled, may_be_refusal) = entry.within(this.call.described.context, || {
            watching_refusals::<S::Ambient, E, _>(|| work.poll(task))
        });
        *this.may_be_refusal |= may_be_refusal;
        let (outcome, result) = match polled {
            Poll::Ready(result) => {
                (outcome_of(&result, *this.may_be_refusal), result.map_err(CallError::Failed))
            }
            Poll::Pending
                if this.sleep.as_pin_mut().is_some_and(|sleep| sleep.poll(task).is_ready()) =>
            {
                (Outcome::Failure, Err(CallError::TimedOut))
            }
            Poll::Pending => {
                *this.stage = Stage::Running(entry);
                return Poll::Pending;
            }
        };
        this.work.set(None);
        entry.end(outcome);
        Poll::Ready(result)
    }
}

impl<C: AsyncClock, S: Storage, H: Hooks, F> Debug for Run<'_, '_, C, S, H, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("call", &self.call).finish_non_exhaustive()
    }
}
