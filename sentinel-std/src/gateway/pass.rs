//! Judging a request, and what it holds once it has passed.

use std::{fmt, sync::Arc, time::Duration};

use sentinel_nostd::{AsyncClock, Clock, Hooks, Outcome, Refusal, adapter::Receipt};
use smallvec::SmallVec;

use super::{GatewayRequest, table::Table};
use crate::{OwnedEntry, Sentinel, SystemClock};

/// How often a request is judged while loads keep overtaking it. An observer may load on every call.
const MOST_TRIES: u8 = 8;

/// A request that the gateway rules admit. Call [`wait_for_turn`](Self::wait_for_turn), and drop it when the
/// request is over: until then it holds its places under concurrency rules.
#[must_use = "a paced request has to wait, and dropping the pass frees its places"]
pub struct GatewayPass<C: Clock = SystemClock, H: Hooks = ()> {
    calls: Vec<(OwnedEntry<C, H>, Receipt)>,
    wait: Duration,
    turn: Option<u64>,
}

impl<C: Clock, H: Hooks> Sentinel<C, H> {
    /// Whether a gateway rule is in force that some request could meet.
    #[inline]
    pub fn has_gateway_rules(&self) -> bool {
        self.gateway().is_in_use()
    }

    /// Judges a request by the gateway rules of `route` and of its path's API groups. Call it before the
    /// route's own resource is entered, and [`refund`](GatewayPass::refund) the pass if that refuses.
    ///
    /// # Errors
    ///
    /// A rule refuses the request, which has then spent nothing.
    pub fn reserve_gateway(
        &self,
        route: &str,
        request: &impl GatewayRequest,
    ) -> Result<GatewayPass<C, H>, Refusal> {
        let mut tries_left = MOST_TRIES;
        loop {
            let tables = self.gateway().tables.load();
            let pass = self.judge(&tables, route, request)?;
            tries_left -= 1;
            if tries_left == 0 || Arc::ptr_eq(&tables, &self.gateway().tables.load()) {
                return Ok(pass);
            }
            pass.refund();
        }
    }

    fn judge(
        &self,
        tables: &[Arc<Table>],
        route: &str,
        request: &impl GatewayRequest,
    ) -> Result<GatewayPass<C, H>, Refusal> {
        let mut met = SmallVec::<_, 4>::new();
        for table in tables {
            table.find(route, request, |selector| {
                met.extend(selector.key(request).map(|key| (selector.resource(), key)));
            });
        }
        let mut pass = GatewayPass::default();
        for (index, (resource, key)) in met.iter().enumerate() {
            if met[..index].iter().any(|(earlier, _)| earlier == resource) {
                continue;
            }
            let (reservation, receipt) = match self.named(resource).key(key).reserve_with_receipt()
            {
                Ok(admitted) => admitted,
                Err(refusal) => {
                    pass.refund();
                    return Err(refusal);
                }
            };
            pass.wait = pass.wait.max(reservation.wait());
            pass.turn = pass.turn.max(reservation.turn());
            pass.calls.push((self.own(reservation.start()), receipt));
        }
        Ok(pass)
    }
}

impl<C: Clock, H: Hooks> GatewayPass<C, H> {
    /// How long a pacing rule makes the request wait, from when it was judged. Often zero.
    pub fn wait(&self) -> Duration {
        self.wait
    }

    /// Waits until the request may go on.
    pub async fn wait_for_turn(&self)
    where
        C: AsyncClock,
    {
        if let Some(((entry, _), tick)) = self.calls.first().zip(self.turn) {
            entry.instance().clock().sleep_until(tick).await;
        }
    }

    /// Gives the gateway rules back what the request spent, as it will not be served.
    pub fn refund(mut self) {
        for (entry, receipt) in self.calls.drain(..) {
            entry.instance().refund(receipt);
            entry.end(Outcome::Ignored);
        }
    }

    /// The clock's tick at which the wait is over, if there is a wait.
    #[cfg(feature = "http")]
    pub(crate) fn turn(&self) -> Option<u64> {
        self.turn
    }
}

/// A pass that holds nothing and does not wait.
impl<C: Clock, H: Hooks> Default for GatewayPass<C, H> {
    fn default() -> Self {
        Self { calls: Vec::new(), wait: Duration::ZERO, turn: None }
    }
}

impl<C: Clock, H: Hooks> Drop for GatewayPass<C, H> {
    #[inline]
    fn drop(&mut self) {
        // The outcome is the route's to count.
        while let Some((entry, _)) = self.calls.pop() {
            entry.end(Outcome::Ignored);
        }
    }
}

impl<C: Clock, H: Hooks> fmt::Debug for GatewayPass<C, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GatewayPass").field("wait", &self.wait).finish_non_exhaustive()
    }
}
