//! A call that is being put together, and the ways to make it.

use core::{fmt, mem::ManuallyDrop};

use super::{
    Entry, Reservation, Unreserved,
    admit::{Args, Description, Target, Tokens},
    decide::Admitted,
};
use crate::{
    chain::Sentinel,
    rule::Key,
    slots::{Mode, Refusal, Ticket, log::Hooks},
    storage::{Context, Storage},
    time::{AsyncClock, BlockingClock, Clock},
};

/// A call to a resource that has not been made yet. It is `Copy`, so it can be made many times.
///
/// | | never queues | waits its turn |
/// |---|---|---|
/// | work with no duration | [`check`](Self::check) | |
/// | a closure | [`try_call`](Self::try_call) | [`call`](Self::call) |
/// | a future | | [`run`](Self::run) |
/// | a guard | [`try_enter`](Self::try_enter) | [`enter`](Self::enter), [`enter_async`](Self::enter_async), [`reserve`](Self::reserve) |
///
/// Under a [shared](crate::Cluster) rule, any of them may wait for the token source, up to its deadline. `run`
/// and `enter_async` await it, and the others block.
#[must_use = "a call does nothing until it is made"]
pub struct Call<'s, 'a, C, S: Storage, H = ()> {
    pub(crate) sentinel: &'s Sentinel<C, S, H>,
    pub(crate) described: Description<'a>,
}

impl<C, S: Storage, H> Clone for Call<'_, '_, C, S, H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C, S: Storage, H> Copy for Call<'_, '_, C, S, H> {}

impl<C, S: Storage, H> fmt::Debug for Call<'_, '_, C, S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Description { context, weight, .. } = &self.described;
        f.debug_struct("Call")
            .field("context", context)
            .field("weight", weight)
            .finish_non_exhaustive()
    }
}

impl<C: Clock, S: Storage, H: Hooks> Sentinel<C, S, H> {
    /// A call to the resource `name`, which is looked up each time. A [handle](Self::resource) is faster.
    ///
    /// A name that is too long or finds no room has no rule of its own, and counts in the overflow node.
    #[inline(always)]
    pub fn named<'a>(&self, name: &'a str) -> Call<'_, 'a, C, S, H> {
        Call::new(self, Target::Name(name))
    }
}

impl<'s, 'a, C: Clock, S: Storage, H: Hooks> Call<'s, 'a, C, S, H> {
    #[inline(always)]
    pub(super) fn new(sentinel: &'s Sentinel<C, S, H>, target: Target<'a>) -> Self {
        let (context, args) = (Context::NONE, Args::Many(&[]));
        let described =
            Description { target, context, args, weight: 1, inbound: false, prioritized: false };
        Self { sentinel, described }
    }

    /// Makes the call count `weight` times: its bytes, its airtime, the items in its batch.
    #[inline(always)]
    pub fn weight(mut self, weight: u32) -> Self {
        self.described.weight = weight;
        self
    }

    /// Gives the call one argument, for hot-parameter rules.
    #[inline(always)]
    pub fn key(mut self, key: impl Into<Key<'a>>) -> Self {
        self.described.args = Args::One(key.into());
        self
    }

    /// Gives the call its arguments, for hot-parameter rules.
    #[inline(always)]
    pub fn args(mut self, args: &'a [Key<'a>]) -> Self {
        self.described.args = Args::Many(args);
        self
    }

    /// Marks the call as coming from outside, so that system rules apply to it.
    #[inline(always)]
    pub fn inbound(mut self) -> Self {
        self.described.inbound = true;
        self
    }

    /// Lets the call wait for the next bucket when a plain rate rule would refuse it.
    #[inline(always)]
    pub fn prioritized(mut self) -> Self {
        self.described.prioritized = true;
        self
    }

    /// Says where the call comes from. What `context` leaves out is taken from the thread's, on std.
    #[inline(always)]
    pub fn context(mut self, context: Context<'a>) -> Self {
        self.described.context = context;
        self
    }

    /// Names the entrance that the call came through.
    #[inline(always)]
    pub fn entrance(mut self, name: &'a str) -> Self {
        self.described.context.entrance = Some(name);
        self
    }

    /// Says who is calling.
    #[inline(always)]
    pub fn origin(mut self, name: &'a str) -> Self {
        self.described.context.origin = Some(name);
        self
    }

    #[inline(always)]
    fn admit(self, mode: Mode) -> Result<Admitted, Refusal> {
        self.sentinel.admit(self.described, mode, Tokens::BlockFor)
    }

    /// Admits work with no duration, such as a packet. There is nothing to end, and it never queues.
    #[inline(always)]
    pub fn check(self) -> Result<(), Refusal> {
        self.admit(Mode::Check).map(drop)
    }

    /// Starts the call now, or refuses it. It never queues, so it suits an interrupt handler.
    #[inline(always)]
    pub fn try_enter(self) -> Result<Entry<'s, C, S, H>, Refusal> {
        self.admit(Mode::Enter).map(|admitted| Entry::new(self.sentinel, admitted.ticket))
    }

    /// Takes the call's turn, and leaves the waiting to you.
    #[inline(always)]
    pub fn reserve(self) -> Result<Reservation<'s, C, S, H>, Refusal> {
        self.admit(Mode::Queue).map(|admitted| Reservation::new(self.sentinel, admitted))
    }

    /// Starts the call, after blocking until its turn if a rule queues it.
    #[inline(always)]
    pub fn enter(self) -> Result<Entry<'s, C, S, H>, Refusal>
    where
        C: BlockingClock,
    {
        let Admitted { mut ticket, wait } = self.admit(Mode::Queue)?;
        if wait > 0 {
            ticket.start = Self::block_until_turn(self.sentinel, ticket);
        }
        Ok(Entry::new(self.sentinel, ticket))
    }

    /// Returns when the call really starts. Kept apart, so that a call with no wait never moves its guard.
    #[cold]
    #[inline(never)]
    fn block_until_turn(sentinel: &Sentinel<C, S, H>, ticket: Ticket) -> u64
    where
        C: BlockingClock,
    {
        let mut waiting = Entry::new(sentinel, ticket);
        sentinel.clock.block_until(ticket.start);
        waiting.start_timing();
        ManuallyDrop::new(waiting).ticket.start
    }

    /// Starts the call, after waiting for its turn if a rule queues it.
    ///
    /// Cancelling the wait leaves nothing active. The call's tokens and its turn stay spent.
    pub async fn enter_async(self) -> Result<Entry<'s, C, S, H>, Refusal>
    where
        C: AsyncClock,
    {
        let mut answered = None;
        let reservation = loop {
            match self.reserve_or_ask(answered) {
                Ok(reservation) => break reservation,
                Err(Unreserved::Refused(refusal)) => return Err(refusal),
                Err(Unreserved::Waiting(tokens)) => answered = Some(tokens.await),
            }
        };
        let Some(turn) = reservation.turn() else { return Ok(reservation.start()) };
        self.sentinel.clock.sleep_until(turn).await;
        Ok(reservation.start_after_waiting())
    }
}
