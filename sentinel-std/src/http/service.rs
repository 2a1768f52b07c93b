//! The guarded service and its future.

use std::{
    fmt::{self, Debug},
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http::{Method, Request, Response};
use http_body::Body;
use sentinel_nostd::{Clock, Hooks, adapter::Answered};
use tower_service::Service;

use super::{
    HttpBody, HttpLayer, admit::Verdict, body::Expectation, grpc::UnprovenMethod, held::Held,
};
use crate::{
    Outcome, SystemClock,
    layer::{Attempt, Deferred, LayerClock},
};

/// A service behind an [`HttpLayer`]. The inner one must be `Clone`, because a request that is queued
/// takes it along.
pub struct HttpService<S, C = SystemClock, H = ()> {
    pub(super) inner: S,
    pub(super) layer: HttpLayer<C, H>,
}

impl<S, In, Out, C, H> Service<Request<In>> for HttpService<S, C, H>
where
    S: Service<Request<In>, Response = Response<Out>, Error: Debug> + Clone,
    Out: Body<Data = Bytes>,
    C: LayerClock,
    H: Hooks + Send + Sync + 'static,
{
    type Response = Response<HttpBody<Out, C, H>>;
    type Error = S::Error;
    type Future = HttpFuture<S, In, C, H>;

    #[inline]
    fn poll_ready(&mut self, task: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(task)
    }

    #[inline]
    fn call(&mut self, request: Request<In>) -> Self::Future {
        HttpFuture { state: State::start(&self.layer, &mut self.inner, request, None) }
    }
}

impl<S, In, C, H> State<S, In, C, H>
where
    S: Service<Request<In>> + Clone,
    C: LayerClock,
    H: Hooks + Send + Sync + 'static,
{
    #[inline(always)]
    fn start(
        layer: &HttpLayer<C, H>,
        service: &mut S,
        mut request: Request<In>,
        earlier: Option<Box<(Answered, Held<C, H>)>>,
    ) -> Self {
        let setup = &*layer.setup;
        match setup.admit(&mut request, earlier) {
            Verdict::Admitted(admission, unproven) => Self::Admitted {
                expectation: Expectation {
                    judge: setup.policy.judge.clone(),
                    is_head_request: request.method() == Method::HEAD,
                    may_go_unread: !setup.policy.is_inbound,
                },
                unproven,
                attempt: Attempt::start(&setup.sentinel, admission, service, request),
            },
            Verdict::Waiting(waiting) => {
                let (tokens, held) = *waiting;
                Self::Deferred {
                    deferred: Deferred::new(tokens, service, request, (layer.clone(), held)),
                }
            }
            Verdict::Refused(answer) => Self::Refused { answer: Some(answer) },
        }
    }
}

impl<S: Clone, C, H> Clone for HttpService<S, C, H> {
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), layer: self.layer.clone() }
    }
}

impl<S: Debug, C, H> Debug for HttpService<S, C, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpService")
            .field("inner", &self.inner)
            .field("layer", &self.layer)
            .finish()
    }
}

#[cfg(feature = "tonic")]
impl<S: tonic::server::NamedService, C, H> tonic::server::NamedService for HttpService<S, C, H> {
    const NAME: &'static str = S::NAME;
}

pin_project_lite::pin_project! {
    /// The future of an [`HttpService`]. Dropping it cancels the call.
    #[must_use = "futures do nothing unless polled"]
    pub struct HttpFuture<S: Service<Request<In>>, In, C: Clock, H: Hooks> {
        #[pin]
        state: State<S, In, C, H>,
    }
}

pin_project_lite::pin_project! {
    #[project = PinnedState]
    enum State<S: Service<Request<In>>, In, C: Clock, H: Hooks> {
        Admitted {
            #[pin]
            attempt: Attempt<S, Request<In>, C, H>,
            expectation: Expectation,
            unproven: Option<Box<UnprovenMethod>>,
        },
        Deferred { deferred: Deferred<S, Request<In>, (HttpLayer<C, H>, Held<C, H>)> },
        Refused { answer: Option<Box<Response<Bytes>>> },
    }
}

impl<S, In, Out: Body, C, H> Future for HttpFuture<S, In, C, H>
where
    S: Service<Request<In>, Response = Response<Out>, Error: Debug> + Clone,
    C: LayerClock,
    H: Hooks + Send + Sync + 'static,
{
    type Output = Result<Response<HttpBody<Out, C, H>>, S::Error>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        Poll::Ready(match self.as_mut().project().state.project() {
            PinnedState::Deferred { deferred } => {
                let state =
                    ready!(deferred.poll(task, |service, request, (layer, held), answered| {
                        State::start(&layer, service, request, Some(Box::new((answered, held))))
                    }));
                self.set(Self { state });
                return self.poll(task);
            }
            PinnedState::Admitted { attempt, expectation, unproven } => {
                let (result, mut running) = ready!(attempt.poll(task));
                let response =
                    result.inspect_err(|error| running.end(Outcome::of(&Err::<(), _>(error))))?;
                if let Some(method) = unproven {
                    method.learn_from(response.headers());
                }
                Ok(HttpBody::guarding(response, running, mem::take(expectation)))
            }
            PinnedState::Refused { answer } => {
                Ok(answer.take().expect("polled after it was ready").map(HttpBody::of_text))
            }
        })
    }
}

impl<S: Service<Request<In>>, In, C: Clock, H: Hooks> Debug for HttpFuture<S, In, C, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpFuture").finish_non_exhaustive()
    }
}
