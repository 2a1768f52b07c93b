//! An admitted request's way through its wait and the inner service.

use std::{
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
};

use sentinel_nostd::{AsyncClock, Clock, Hooks};
use tower_service::Service;

use super::{
    deferred::take_ready,
    running::{Admission, Running},
};
use crate::Sentinel;

/// A clock that a layer can wait on from any thread, such as the machine's or a
/// [`MockClock`](crate::MockClock) that is owned or `&'static`.
pub trait LayerClock: for<'a> AsyncClock<Sleep<'a>: Send> + Send + Sync + 'static {}

impl<C: for<'a> AsyncClock<Sleep<'a>: Send> + Send + Sync + 'static> LayerClock for C {}

pin_project_lite::pin_project! {
    /// Gives the inner service's result, and the call for its layer to end.
    pub(crate) struct Attempt<S: Service<Request>, Request, C: Clock, H: Hooks> {
        // Dropped before the call, so that it stays active for as long as its work exists.
        #[pin]
        work: Option<S::Future>,
        queued: Option<Box<Queued<S, Request>>>,
        running: Running<C, H>,
    }
}

/// Some services start work in `call`, so a request that must wait has not been handed over yet.
struct Queued<S, Request> {
    wait: Pin<Box<dyn Future<Output = ()> + Send>>,
    ready_service: S,
    request: Request,
}

impl<S: Service<Request>, Request, C: Clock, H: Hooks> Attempt<S, Request, C, H> {
    #[inline(always)]
    pub fn start(
        sentinel: &Sentinel<C, H>,
        Admission { mut running, turn }: Admission<C, H>,
        service: &mut S,
        request: Request,
    ) -> Self
    where
        S: Clone,
        C: LayerClock,
        H: Send + Sync + 'static,
    {
        let Some(turn) = turn else {
            let work = running.within(|| service.call(request));
            return Self { work: Some(work), queued: None, running };
        };
        let sentinel = sentinel.clone();
        let wait = Box::pin(async move { sentinel.clock().sleep_until(turn).await });
        let ready_service = take_ready(service);
        Self {
            work: None,
            queued: Some(Box::new(Queued { wait, ready_service, request })),
            running,
        }
    }
}

impl<S: Service<Request>, Request, C: Clock, H: Hooks> Future for Attempt<S, Request, C, H> {
    type Output = (Result<S::Response, S::Error>, Running<C, H>);

    #[inline]
    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        if let Some(queued) = this.queued {
            ready!(queued.wait.as_mut().poll(task));
        }
        if let Some(queued) = this.queued.take() {
            let Queued { mut ready_service, request, .. } = *queued;
            if let Some(entry) = this.running.entry() {
                entry.start_timing();
            }
            this.work.set(Some(this.running.within(|| ready_service.call(request))));
        }
        let work = this.work.as_pin_mut().expect("the wait is over");
        let result = ready!(this.running.within(|| work.poll(task)));
        Poll::Ready((result, mem::take(this.running)))
    }
}
