//! The layer, and what its user can replace.

use std::{fmt, sync::Arc};

use tower_layer::Layer;
use tower_service::Service;

use super::{BoxError, CallDetails, SentinelService};
use crate::{Outcome, Refusal, Sentinel, SystemClock, heap::Name};

type Describe<Request> = dyn for<'r> Fn(&'r Request, &mut CallDetails<'r>) + Send + Sync;
pub(super) type Judge<Response, Error> = dyn Fn(&Result<Response, Error>) -> Outcome + Send + Sync;
type Answer<Request, Response> =
    dyn Fn(Request, Refusal) -> Result<Response, BoxError> + Send + Sync;

/// Makes each request to a service a call. Every service that it makes, and their clones, share the
/// instance.
///
/// An `Err` or a panic is a failure, and dropping the future cancels the call. A refused request gets the
/// [`Refusal`] as its [`BoxError`], and never reaches the inner service.
///
/// ```
/// use sentinel_std::{Refusal, Rule, Sentinel, layer::SentinelLayer, rules, secs};
/// use tower::{ServiceBuilder, ServiceExt};
///
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// let sentinel = Sentinel::new();
/// sentinel.load(&rules![Rule::key_rate("lookup", 1).per(secs(60))]).unwrap();
///
/// let layer = SentinelLayer::new(&sentinel, "lookup").describe(|id: &u32, call| call.push_argument(*id));
/// let lookup = ServiceBuilder::new().layer(layer).service_fn(async |id: u32| std::io::Result::Ok(id + 1));
///
/// assert_eq!(lookup.clone().oneshot(7).await.unwrap(), 8);
/// assert!(lookup.oneshot(7).await.unwrap_err().is::<Refusal>());
/// # });
/// ```
pub struct SentinelLayer<Request, Response, Error, C = SystemClock, H = ()> {
    pub(super) setup: Arc<Setup<Request, Response, Error, C, H>>,
}

pub(super) struct Setup<Request, Response, Error, C, H> {
    pub sentinel: Sentinel<C, H>,
    pub resource: Name,
    pub is_inbound: bool,
    pub describe: Option<Arc<Describe<Request>>>,
    pub judge: Option<Arc<Judge<Response, Error>>>,
    pub answer: Option<Arc<Answer<Request, Response>>>,
}

impl<Request, Response, Error, C, H> SentinelLayer<Request, Response, Error, C, H> {
    /// Makes each request an outbound call to `resource`, in the context of whoever calls the service.
    pub fn new(sentinel: &Sentinel<C, H>, resource: &str) -> Self {
        let setup = Setup {
            sentinel: sentinel.clone(),
            resource: Name::new(resource),
            is_inbound: false,
            describe: None,
            judge: None,
            answer: None,
        };
        Self { setup: Arc::new(setup) }
    }

    /// Marks the calls as coming from outside: system rules apply, and the resource is also the context.
    #[must_use]
    pub fn inbound(mut self) -> Self {
        Arc::make_mut(&mut self.setup).is_inbound = true;
        self
    }

    /// Finds the resource, the origin and the arguments of each request.
    #[must_use]
    pub fn describe(
        mut self,
        describe: impl for<'r> Fn(&'r Request, &mut CallDetails<'r>) + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.setup).describe = Some(Arc::new(describe));
        self
    }

    /// Says how a call went, in place of [`Outcome::of`].
    #[must_use]
    pub fn judge(
        mut self,
        judge: impl Fn(&Result<Response, Error>) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.setup).judge = Some(Arc::new(judge));
        self
    }

    /// Answers a refused request, with a fallback or an error of your own.
    #[must_use]
    pub fn on_refusal(
        mut self,
        answer: impl Fn(Request, Refusal) -> Result<Response, BoxError> + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.setup).answer = Some(Arc::new(answer));
        self
    }
}

impl<S, Request, Response, Error, C, H> Layer<S> for SentinelLayer<Request, Response, Error, C, H>
where
    S: Service<Request, Response = Response, Error = Error>,
{
    type Service = SentinelService<S, Request, Response, Error, C, H>;

    fn layer(&self, inner: S) -> Self::Service {
        SentinelService { inner, layer: self.clone() }
    }
}

impl<Request, Response, Error, C, H> Clone for SentinelLayer<Request, Response, Error, C, H> {
    fn clone(&self) -> Self {
        Self { setup: Arc::clone(&self.setup) }
    }
}

impl<Request, Response, Error, C, H> Clone for Setup<Request, Response, Error, C, H> {
    fn clone(&self) -> Self {
        Self {
            sentinel: self.sentinel.clone(),
            resource: self.resource.clone(),
            is_inbound: self.is_inbound,
            describe: self.describe.clone(),
            judge: self.judge.clone(),
            answer: self.answer.clone(),
        }
    }
}

impl<Request, Response, Error, C, H> fmt::Debug for SentinelLayer<Request, Response, Error, C, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SentinelLayer")
            .field("resource", &self.setup.resource)
            .field("is_inbound", &self.setup.is_inbound)
            .finish_non_exhaustive()
    }
}
