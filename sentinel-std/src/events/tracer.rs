//! The observer that makes `tracing` events.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard, OnceLock},
    time::Duration,
};

use sentinel_nostd::{BreakerChange, BreakerState, CallInfo, Observer, Refusal};
use tracing::{Dispatch, dispatcher, subscriber::NoSubscriber};

use super::refusals::{Reason, Sums};
use crate::{sync::lock, worker::Worker};

const BREAKER_TARGET: &str = "sentinel_std::breaker";
const REPORT_PERIOD: Duration = Duration::from_secs(1);

/// An [`Observer`] that makes a `tracing` event of each breaker change, and of each second's refusals.
///
/// ```
/// use sentinel_std::{Sentinel, Tracer};
///
/// let sentinel = Sentinel::builder().observer(Tracer::new()).build();
/// ```
///
/// Clones share their sums. What is left of those is reported when the last clone is dropped.
#[derive(Clone, Debug)]
pub struct Tracer(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    sums: Mutex<Sums>,
    /// Settled by the first refusal, unless there is to be no thread.
    timer: OnceLock<Option<Worker>>,
}

impl Tracer {
    /// A tracer whose first refusal starts a thread, which reports the sums each second.
    ///
    /// Only a timer can report the last refusals before traffic stops. The thread ends with the tracer.
    pub fn new() -> Self {
        Self::with_timer(OnceLock::new())
    }

    /// A tracer that starts no thread. Call [`flush`](Self::flush) on a clone, from a timer of your own.
    pub fn without_thread() -> Self {
        Self::with_timer(OnceLock::from(None))
    }

    fn with_timer(timer: OnceLock<Option<Worker>>) -> Self {
        Self(Arc::new(Shared { sums: Mutex::default(), timer }))
    }

    /// Reports the refusals since the last report.
    pub fn flush(&self) {
        self.0.flush();
    }

    fn count(&self, resource: &str, reason: Reason) {
        self.0.sums().add(resource, reason);
        let mut failure = None;
        self.0.timer.get_or_init(|| self.start_timer().map_err(|error| failure = Some(error)).ok());
        // Told afterwards, as a subscriber may itself make a call that is refused.
        if let Some(error) = failure {
            tracing::error!(%error, "cannot start a thread, so refusals are reported only when flushed");
        }
    }

    fn start_timer(&self) -> std::io::Result<Worker> {
        let shared = Arc::downgrade(&self.0);
        // A subscriber may be set for this thread only. With none yet, a global one may still come.
        let subscriber = Some(dispatcher::get_default(Dispatch::clone))
            .filter(|subscriber| !subscriber.is::<NoSubscriber>());
        Worker::spawn("sentinel-events", REPORT_PERIOD, move || {
            let _scope = subscriber.as_ref().map(dispatcher::set_default);
            shared.upgrade().inspect(|shared| shared.flush());
        })
    }
}

impl Default for Tracer {
    fn default() -> Self {
        Self::new()
    }
}

impl Shared {
    fn sums(&self) -> MutexGuard<'_, Sums> {
        lock(&self.sums)
    }

    fn flush(&self) {
        // Taken out first, so that a slow subscriber holds up no call.
        let sums = mem::take(&mut *self.sums());
        sums.report();
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.flush();
    }
}

impl Observer for Tracer {
    const SEES_EVERY_CALL: bool = false;

    fn refused(&self, call: &CallInfo<'_>, refusal: &Refusal) {
        self.count(call.resource, Reason::of(refusal, false));
    }

    fn would_refuse(&self, call: &CallInfo<'_>, refusal: &Refusal) {
        self.count(call.resource, Reason::of(refusal, true));
    }

    fn breaker_changed(&self, resource: &str, change: &BreakerChange) {
        macro_rules! tell {
            ($level:ident) => {
                tracing::$level!(
                    target: BREAKER_TARGET,
                    resource,
                    from = %change.from,
                    to = %change.to,
                    rule = change.rule.to_string(),
                    dry_run = change.is_dry_run,
                    "a breaker changed state"
                )
            };
        }
        if change.to == BreakerState::Open && !change.is_dry_run {
            tell!(warn)
        } else {
            tell!(info)
        }
    }
}
