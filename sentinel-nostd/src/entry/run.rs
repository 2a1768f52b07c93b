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
    slots::{Outcome, Refusal, log::Hooks},
    storage::{Ambient, Storage},
    time::{AsyncClock, Hz},
};

pin_project_lite::pin_project! {
    /// The future of [`Call::run`].
    #[must_use = "futures do nothing unless polled"]
    pub struct Run<'s, 'a, C: AsyncClock, S: Storage, H: Hooks, F> {
        #[pin]
        course: Course<'s, 'a, C, S, H, F>,
        // What surrounded the future when it was made, or else when it was first polled.
        surroundings: Option<<S::Ambient as Ambient>::Saved>,
    }
}

pin_project_lite::pin_project! {
    #[project = PinnedCourse]
    struct Course<'s, 'a, C: AsyncClock, S: Storage, H: Hooks, F> {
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
    #[inline(always)]
    pub fn run<T, E: Debug, F: Future<Output = Result<T, E>>>(
        self,
        work: F,
    ) -> Run<'s, 'a, C, S, H, F> {
        Run {
            surroundings: S::Ambient::save(),
            course: Course {
                call: self,
                timeout: None,
                work: Some(work),
                tokens: None,
                sleep: None,
                stage: Stage::New,
                may_be_refusal: false,
            },
        }
    }
}

impl<C: AsyncClock, S: Storage, H: Hooks, F> Run<'_, '_, C, S, H, F> {
    /// Fails the call if its work takes longer than `limit`. A wait in a queue does not count.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.course.timeout = Some(limit);
        self
    }
}

impl<C: AsyncClock, S: Storage, H: Hooks, T, E: Debug, F> Future for Run<'_, '_, C, S, H, F>
where
    F: Future<Output = Result<T, E>>,
{
    type Output = Result<T, CallError<E>>;

    #[inline]
    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let mut course = this.course.project();
        let is_new = matches!(course.stage, Stage::New) && course.tokens.is_none();
        if is_new
            && this.surroundings.is_none()
            && let Some(surroundings) = S::Ambient::save()
        {
            *this.surroundings = Some(surroundings);
        }
        S::Ambient::resume(this.surroundings.as_ref(), || {
            let entry = ready!(course.poll_entry(task))?;
            course.poll_work(entry, task)
        })
    }
}

impl<'s, C: AsyncClock, S: Storage, H: Hooks, T, E: Debug, F> PinnedCourse<'_, 's, '_, C, S, H, F>
where
    F: Future<Output = Result<T, E>>,
{
    /// The guard, once the call may run. A call with no wait is never stored, which would cost more than deciding it.
    #[inline(always)]
    fn poll_entry(&mut self, task: &mut Context<'_>) -> Poll<Result<Entry<'s, C, S, H>, Refusal>> {
        while let Stage::New = self.stage {
            let answered = match self.tokens.as_mut().as_pin_mut().filter(|_| S::HAS_FLEET) {
                Some(tokens) => Some(ready!(tokens.poll(task))),
                None => None,
            };
            *self.stage = Stage::Done;
            *self.stage = match self.call.reserve_or_ask(answered) {
                Ok(reservation) => {
                    let Some(turn) = reservation.turn() else {
                        return Poll::Ready(Ok(reservation.start()));
                    };
                    self.sleep.set(Some(self.call.sentinel.clock.sleep_until(turn)));
                    Stage::Waiting(reservation)
                }
                Err(Unreserved::Refused(refusal)) => return Poll::Ready(Err(refusal)),
                Err(Unreserved::Waiting(tokens)) => {
                    self.tokens.set(Some(tokens));
                    Stage::New
                }
            };
        }
        if let (Stage::Waiting(_), Some(sleep)) = (&*self.stage, self.sleep.as_mut().as_pin_mut()) {
            ready!(sleep.poll(task));
            self.sleep.set(None);
        }
        match core::mem::replace(self.stage, Stage::Done) {
            Stage::Waiting(reservation) => Poll::Ready(Ok(reservation.start_after_waiting())),
            Stage::Running(entry) => Poll::Ready(Ok(entry)),
            Stage::New | Stage::Done => Poll::Pending,
        }
    }

    /// Held here while the work is polled, the guard ends the call at once if that panics.
    #[inline(always)]
    fn poll_work(
        &mut self,
        mut entry: Entry<'s, C, S, H>,
        task: &mut Context<'_>,
    ) -> Poll<Result<T, CallError<E>>> {
        let Some(work) = self.work.as_mut().as_pin_mut() else { return Poll::Pending };
        let (polled, may_be_refusal) = entry.within(self.call.described.context, || {
            watching_refusals::<S::Ambient, E, _>(|| work.poll(task))
        });
        *self.may_be_refusal |= may_be_refusal;
        let (outcome, result) = match polled {
            Poll::Ready(result) => {
                (outcome_of(&result, *self.may_be_refusal), result.map_err(CallError::Failed))
            }
            Poll::Pending if self.has_timed_out(entry.ticket.start, task) => {
                (Outcome::Failure, Err(CallError::TimedOut))
            }
            Poll::Pending => {
                *self.stage = Stage::Running(entry);
                return Poll::Pending;
            }
        };
        self.work.set(None);
        entry.end(outcome);
        Poll::Ready(result)
    }

    fn has_timed_out(&mut self, start: u64, task: &mut Context<'_>) -> bool {
        if let Some(limit) = self.timeout.take() {
            let deadline = start + Hz::of::<C>().ticks_in(limit);
            self.sleep.set(Some(self.call.sentinel.clock.sleep_until(deadline)));
        }
        self.sleep.as_mut().as_pin_mut().is_some_and(|sleep| sleep.poll(task).is_ready())
    }
}

impl<C: AsyncClock, S: Storage, H: Hooks, F> Debug for Run<'_, '_, C, S, H, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("call", &self.course.call).finish_non_exhaustive()
    }
}
