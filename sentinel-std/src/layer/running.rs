//! A request's call, from its admission to its end.

use std::mem::DropGuard;

use sentinel_nostd::{
    Clock, Hooks,
    adapter::{Answered, Unreserved},
};

use super::{CallDetails, deferred::Asking};
use crate::{Context, Outcome, OwnedEntry, Sentinel};

/// An admitted request.
pub(crate) struct Admission<C: Clock, H: Hooks> {
    pub running: Running<C, H>,
    /// The tick before which it must not start.
    pub turn: Option<u64>,
}

impl<C: Clock, H: Hooks> Admission<C, H> {
    pub const EXEMPT: Self = Self { running: Running(None), turn: None };

    #[inline]
    pub fn ask(
        sentinel: &Sentinel<C, H>,
        details: &CallDetails<'_>,
        answered: Option<Answered>,
    ) -> Result<Self, Unreserved<Asking>> {
        if details.is_exempt {
            return Ok(Self::EXEMPT);
        }
        let context = details.context();
        let reservation = details.with_keys(|keys| {
            let call = sentinel.named(details.resource()).context(context);
            let call = call.args(keys).weight(details.weight);
            let call = if details.is_inbound { call.inbound() } else { call };
            if details.is_prioritized { call.prioritized() } else { call }.reserve_or_ask(answered)
        })?;
        let turn = reservation.turn();
        let entry = sentinel.own(reservation.start());
        let context = Context::of_call(&context.inside(entry.as_parent()));
        let active = Active {
            entry,
            context,
            #[cfg(all(feature = "http", feature = "gateway"))]
            pass: crate::gateway::GatewayPass::default(),
        };
        Ok(Self { running: Running(Some(Box::new(active))), turn })
    }

    /// Holds `pass` for as long as the call, which then also waits for the pass's turn.
    #[cfg(all(feature = "http", feature = "gateway"))]
    #[inline]
    pub fn holding(mut self, pass: crate::gateway::GatewayPass<C, H>) -> Self {
        self.turn = self.turn.max(pass.turn());
        if let Some(active) = &mut self.running.0 {
            active.pass = pass;
        }
        self
    }
}

/// A request's call. It is empty if the request is exempt, or the call has ended.
/// Dropping it abandons the call. It is boxed, because the layers around copy it many times.
pub(crate) struct Running<C: Clock, H: Hooks>(Option<Box<Active<C, H>>>);

struct Active<C: Clock, H: Hooks> {
    entry: OwnedEntry<C, H>,
    context: Context,
    #[cfg(all(feature = "http", feature = "gateway"))]
    pass: crate::gateway::GatewayPass<C, H>,
}

impl<C: Clock, H: Hooks> Running<C, H> {
    /// Runs `work` in the call's context. If it panics, the call has failed.
    #[inline(always)]
    pub fn within<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let unwinding = DropGuard::new(self, |running| running.end(Outcome::Failure));
        let result = match &unwinding.0 {
            Some(active) => active.context.lend(work),
            None => work(),
        };
        DropGuard::dismiss(unwinding);
        result
    }

    #[inline]
    pub fn is_active(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub fn entry(&mut self) -> Option<&mut OwnedEntry<C, H>> {
        self.0.as_mut().map(|active| &mut active.entry)
    }

    #[inline]
    pub fn end(&mut self, outcome: Outcome) {
        if let Some(active) = self.0.take() {
            active.entry.end(outcome);
        }
    }
}

impl<C: Clock, H: Hooks> Default for Running<C, H> {
    fn default() -> Self {
        Self(None)
    }
}
