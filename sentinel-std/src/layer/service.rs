//! The guarded service and its future.

use std::{
    fmt::{self, Debug},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use sentinel_nostd::{
    Clock, Hooks,
    adapter::{Answered, Unreserved},
};
use tower_service::Service;

use super::{
    BoxError, CallDetails, LayerClock, SentinelLayer, attempt::Attempt, deferred::Deferred,
    running::Admission, setup::Judge,
};
use crate::{Outcome, SystemClock};

type LayerOf<S, Request, C, H> =
    SentinelLayer<Request, <S as Service<Request>>::Response, <S as Service<Request>>::Error, C, H>;

/// A service behind a [`SentinelLayer`]. The inner one must be `Clone`, because a request that is
/// queued takes it along.
pub struct SentinelService<S, Request, Response, Error, C = SystemClock, H = ()> {
    pub(super) inner: S,
    pub(super) layer: SentinelLayer<Request, Response, Error, C, H>,
}

impl<S, Request, Response, Error, C, H> Service<Request>
    for SentinelService<S, Request, Response, Error, C, H>
where
    S: Service<Request, Response = Response, Error = Error> + Clone,
    Error: Into<BoxError> + Debug,
    C: LayerClock,
    H: Hooks + Send + Sync + 'static,
{
    type Response = Response;
    type Error = BoxError;
    type Future = ResponseFuture<S, Request, C, H>;

    fn poll_ready(&mut self, task: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(task).map_err(Into::into)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        ResponseFuture { state: State::start(&self.layer, &mut self.inner, request, None) }
    }
}

impl<S, Request, C, H> State<S, Request, C, H>
where
    S: Service<Request> + Clone,
    C: LayerClock,
    H: Hooks + Send + Sync + 'static,
{
    #[inline(always)]
    fn start(
        layer: &LayerOf<S, Request, C, H>,
        service: &mut S,
        request: Request,
        answered: Option<Answered>,
    ) -> Self {
        let setup = &*layer.setup;
        let admission = {
            let mut details = CallDetails::new(&setup.resource, setup.is_inbound);
            if let Some(describe) = &setup.describe {
                describe(&request, &mut details);
            }
            Admission::ask(&setup.sentinel, &details, answered)
        };
        match admission {
            Ok(admission) => Self::Admitted {
                attempt: Attempt::start(&setup.sentinel, admission, service, request),
                judge: setup.judge.clone(),
            },
            Err(Unreserved::Waiting(tokens)) => {
                Self::Deferred { deferred: Deferred::new(tokens, service, request, layer.clone()) }
            }
            Err(Unreserved::Refused(refusal)) => {
                let custom = setup.answer.as_ref().map(|answer| answer(request, refusal));
                Self::Refused { answer: custom.or_else(|| Some(Err(refusal.into()))) }
            }
        }
    }
}

impl<S: Clone, Request, Response, Error, C, H> Clone
    for SentinelService<S, Request, Response, Error, C, H>
{
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), layer: self.layer.clone() }
    }
}

impl<S: Debug, Request, Response, Error, C, H> Debug
    for SentinelService<S, Request, Response, Error, C, H>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { inner, layer } = self;
        f.debug_struct("SentinelService").field("inner", inner).field("layer", layer).finish()
    }
}

pin_project_lite::pin_project! {
    /// The future of a [`SentinelService`]. Dropping it cancels the call.
    #[must_use = "futures do nothing unless polled"]
    pub struct ResponseFuture<S: Service<Request>, Request, C: Clock, H: Hooks> {
        #[pin]
        state: State<S, Request, C, H>,
    }
}

pin_project_lite::pin_project! {
    #[project = PinnedState]
    enum State<S: Service<Request>, Request, C: Clock, H: Hooks> {
        Admitted {
            #[pin]
            attempt: Attempt<S, Request, C, H>,
            judge: Option<Arc<Judge<S::Response, S::Error>>>,
        },
        Deferred { deferred: Deferred<S, Request, LayerOf<S, Request, C, H>> },
        Refused { answer: Option<Result<S::Response, BoxError>> },
    }
}

impl<S, Request, C, H> Future for ResponseFuture<S, Request, C, H>
where
    S: Service<Request, Error: Into<BoxError> + Debug> + Clone,
    C: LayerClock,
    H: Hooks + Send + Sync + 'static,
{
    type Output = Result<S::Response, BoxError>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        Poll::Ready(match self.as_mut().project().state.project() {
            PinnedState::Deferred { deferred } => {
                let state = ready!(deferred.poll(task, |service, request, layer, answered| {
                    State::start(&layer, service, request, Some(answered))
                }));
                self.set(Self { state });
                return self.poll(task);
            }
            PinnedState::Admitted { attempt, judge } => {
                let (result, mut running) = ready!(attempt.poll(task));
                if running.is_active() {
                    let judged = judge.as_ref().map(|judge| judge(&result));
                    running.end(judged.unwrap_or_else(|| Outcome::of(&result)));
                }
                result.map_err(Into::into)
            }
            PinnedState::Refused { answer } => answer.take().expect("polled after it was ready"),
        })
    }
}

impl<S: Service<Request>, Request, C: Clock, H: Hooks> Debug for ResponseFuture<S, Request, C, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}
