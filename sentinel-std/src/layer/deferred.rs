//! A request that waits for a token source before it is judged again.

use std::{
    mem,
    pin::Pin,
    task::{self, Poll, ready},
};

use sentinel_nostd::adapter::{Answered, TokenWait};

use crate::{
    Context,
    cluster::{AnySource, TokenSource},
};

pub(crate) type Asking = <AnySource as TokenSource>::Asking;

/// `Rest` is what else its layer needs to go on.
pub(crate) struct Deferred<S, Request, Rest>(Option<Box<Held<S, Request, Rest>>>);

struct Held<S, Request, Rest> {
    tokens: TokenWait<Asking>,
    /// The sender's, which need not be that of whoever polls.
    context: Context,
    ready_service: S,
    request: Request,
    rest: Rest,
}

/// Readiness belongs to the service that was polled, not to its clone.
pub(super) fn take_ready<S: Clone>(service: &mut S) -> S {
    mem::replace(service, service.clone())
}

impl<S, Request, Rest> Deferred<S, Request, Rest> {
    #[cold]
    pub fn new(tokens: TokenWait<Asking>, service: &mut S, request: Request, rest: Rest) -> Self
    where
        S: Clone,
    {
        let (context, ready_service) = (Context::current(), take_ready(service));
        Self(Some(Box::new(Held { tokens, context, ready_service, request, rest })))
    }

    /// Calls `resume` once the answer has come.
    pub fn poll<R>(
        &mut self,
        task: &mut task::Context<'_>,
        resume: impl FnOnce(&mut S, Request, Rest, Answered) -> R,
    ) -> Poll<R> {
        let held = self.0.as_mut().expect("polled after it was ready");
        let answered = ready!(Pin::new(&mut held.tokens).poll(task));
        let Held { context, mut ready_service, request, rest, .. } =
            *self.0.take().expect("it was held");
        Poll::Ready(context.lend(|| resume(&mut ready_service, request, rest, answered)))
    }
}
