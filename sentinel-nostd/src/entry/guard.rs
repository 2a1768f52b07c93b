//! The guard of a running call, and the reservation of one that has to wait.

use core::{fmt, mem::ManuallyDrop, ops::Deref, ptr, time::Duration};

use super::decide::Admitted;
use crate::{
    chain::Sentinel,
    slots::{Ending, Engine, Outcome, Ticket, log::Hooks},
    storage::{Parent, Storage},
    time::Clock,
};

/// A pointer to a [`Sentinel`]: a reference, or an `Arc` on std.
pub trait Instance: Deref<Target = Sentinel<Self::Clock, Self::Storage, Self::Hooks>> {
    /// Its clock.
    type Clock: Clock;
    /// Its storage.
    type Storage: Storage;
    /// Its hooks.
    type Hooks: Hooks;
}

impl<P: Deref<Target = Sentinel<C, S, H>>, C: Clock, S: Storage, H: Hooks> Instance for P {
    type Clock = C;
    type Storage = S;
    type Hooks = H;
}

/// A running call that borrows its instance.
pub type Entry<'s, C, S, H = ()> = Guard<&'s Sentinel<C, S, H>>;

/// A running call. It can be ended on any thread and in any order.
///
/// Dropped without [`end`](Self::end), it is ignored and counted as abandoned, because a guard cannot tell
/// an early return from a cancellation. The forms that wrap a closure or a future can.
#[must_use = "dropping the guard abandons the call"]
pub struct Guard<P: Instance> {
    sentinel: P,
    pub(super) ticket: Ticket,
    /// How the call ends when the guard goes.
    pub(super) ending: Ending,
}

impl<P: Instance> Guard<P> {
    #[inline(always)]
    pub(super) fn new(sentinel: P, ticket: Ticket) -> Self {
        Self { sentinel, ticket, ending: Ending::Abandoned }
    }

    /// Ends the call.
    #[inline(always)]
    pub fn end(mut self, outcome: Outcome) {
        self.ending = Ending::With(outcome);
    }

    /// Ends the response time here, as at the head of a long response. The call stays active, and its
    /// outcome open.
    #[inline]
    pub fn stop_timing(&mut self) {
        let Ticket { start, trail, .. } = &mut self.ticket;
        if !trail.is_timed() {
            (*start, *trail) = (self.sentinel.clock.now().saturating_sub(*start), trail.timed());
        }
    }

    /// Starts the response time now, after a wait of your own: oversleeping is not the resource's slowness.
    /// It does nothing before the call's turn, or after [`stop_timing`](Self::stop_timing).
    #[inline]
    pub fn start_timing(&mut self) {
        if !self.ticket.trail.is_timed() {
            self.ticket.start = self.ticket.start.max(self.sentinel.clock.now());
        }
    }

    /// The instance that admitted the call.
    #[inline(always)]
    pub fn instance(&self) -> &P {
        &self.sentinel
    }

    /// This call, for [`Context::inside`](crate::Context::inside).
    #[inline(always)]
    pub fn as_parent(&self) -> Parent {
        Parent::new(&*self.sentinel, self.ticket.resource)
    }
}

impl<C: Clock, S: Storage, H: Hooks> Entry<'_, C, S, H> {
    /// Moves the call to another pointer to its instance. A pointer to any other gets it handed back.
    #[inline]
    pub fn held_by<P>(self, instance: P) -> Result<Guard<P>, Self>
    where
        P: Deref<Target = Sentinel<C, S, H>>,
    {
        if !ptr::eq(self.sentinel, &*instance) {
            return Err(self);
        }
        Ok(Guard::new(instance, ManuallyDrop::new(self).ticket))
    }
}

impl<P: Instance> Drop for Guard<P> {
    #[inline(always)]
    fn drop(&mut self) {
        self.sentinel.finish(self.ticket, self.ending);
    }
}

impl<P: Instance> fmt::Debug for Guard<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guard").field("weight", &self.ticket.weight).finish_non_exhaustive()
    }
}

/// An admitted call that must not begin before its [`wait`](Self::wait) is over.
///
/// It counts as running. Dropping it cancels the call; its tokens and its turn stay spent.
#[must_use = "dropping the reservation cancels the call"]
pub struct Reservation<'s, C: Clock, S: Storage, H: Hooks = ()> {
    pub(super) entry: Entry<'s, C, S, H>,
    /// In ticks.
    pub(super) wait: u64,
}

impl<'s, C: Clock, S: Storage, H: Hooks> Reservation<'s, C, S, H> {
    #[inline(always)]
    pub(super) fn new(
        sentinel: &'s Sentinel<C, S, H>,
        Admitted { ticket, wait }: Admitted,
    ) -> Self {
        Self { entry: Entry::new(sentinel, ticket), wait }
    }

    /// How long the call must wait, from when it was reserved. Often zero.
    #[inline]
    pub fn wait(&self) -> Duration {
        Sentinel::<C, S, H>::HZ.duration(self.wait)
    }

    /// The clock's tick at which the wait is over, if there is a wait.
    #[inline(always)]
    pub fn turn(&self) -> Option<u64> {
        (self.wait > 0).then_some(self.entry.ticket.start)
    }

    /// The call's guard. Its response time runs from the end of the wait.
    #[inline(always)]
    pub fn start(self) -> Entry<'s, C, S, H> {
        self.entry
    }

    pub(super) fn start_after_waiting(mut self) -> Entry<'s, C, S, H> {
        self.entry.start_timing();
        self.entry
    }
}

impl<C: Clock, S: Storage, H: Hooks> fmt::Debug for Reservation<'_, C, S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reservation").field("wait", &self.wait()).finish_non_exhaustive()
    }
}
