//! A pool: the tokens that a server has leased to this instance, and what to do when they run out.

use core::{mem, time::Duration};

use crate::{
    node::Standing,
    rule::{Cluster, Key, Millis},
    slots::{Attempt, Cause, Denial, Mode, Request, Verdict, flow::StrictCount, keyed::Spend},
    storage::Storage,
    time::Hz,
    tokens::{Lot, Outlook, Quota, TokenAnswer, TokenRequest},
    window::{Count, clamp_count},
};

/// After this long, a question that nobody came back from no longer keeps others from leading.
const LONGEST_LEAD: Millis = Millis(250);
/// Demand from longer ago than this says nothing about the next lease.
const DEMAND_MEMORY: Millis = Millis(250);
/// An answer must hold until the call that it is for has been judged again.
const SHORTEST_STAND: Millis = Millis(1);

/// What the server said in place of a grant.
#[derive(Clone, Copy)]
enum Stand {
    Denied { weight: u32, retry_at: Option<u64> },
    Alone { clients: u32 },
}

/// Each `until` is the last tick at which the value beside it holds.
#[derive(Clone, Copy)]
pub(crate) struct Lease {
    lot: Lot,
    lot_until: u64,
    /// The tokens spent since a lease last expired.
    demand: u64,
    /// Tokens that can no longer be spent, to hand back.
    unspent: Lot,
    /// Tokens for a prioritized call, and the tick that it must wait for.
    turn: Option<(u32, u64)>,
    stand: Option<Stand>,
    stand_until: u64,
    outlook: Option<Outlook>,
    outlook_until: u64,
    /// How many of the latest passes the server has not heard of.
    unreported: u64,
    /// Set when the share refuses a call, so that a flood of keys cannot free this one.
    share_spent_until: u64,
    /// One question at a time leads: it asks for a batch and tells the news. Others ask for their own call.
    lead_until: Option<u64>,
}

impl Lease {
    pub const NONE: Self = Self {
        lot: Lot { tokens: 0, receipt: 0 },
        lot_until: 0,
        demand: 0,
        unspent: Lot { tokens: 0, receipt: 0 },
        turn: None,
        stand: None,
        stand_until: 0,
        outlook: None,
        outlook_until: 0,
        unreported: 0,
        share_spent_until: 0,
        lead_until: None,
    };

    /// The server remembers what a key has spent, so losing a pool matters only while it is away.
    pub fn standing<S: Storage>(&self, tally: &StrictCount<S>, now: u64) -> Standing {
        match (tally.spent(now), self.stand_at(now)) {
            _ if self.is_led(now) => Standing::Held,
            _ if now < self.share_spent_until => Standing::Held,
            (0, None) if self.tokens_at(now) == 0 => Standing::Idle,
            (spent, _) => Standing::Spent(spent as u64),
        }
    }

    #[inline(always)]
    fn tokens_at(&self, now: u64) -> u64 {
        if now <= self.lot_until { self.lot.tokens } else { 0 }
    }

    fn stand_at(&self, now: u64) -> Option<Stand> {
        self.stand.filter(|_| now <= self.stand_until)
    }

    fn outlook_at(&self, now: u64) -> Option<Outlook> {
        self.outlook.filter(|_| now <= self.outlook_until)
    }

    fn is_led(&self, now: u64) -> bool {
        self.lead_until.is_some_and(|until| now <= until)
    }

    /// There is room to hand back one grant's tokens, so the fewer of two are lost.
    fn retire(&mut self, lot: Lot) {
        if lot.receipt == self.unspent.receipt {
            self.unspent.tokens = self.unspent.tokens.saturating_add(lot.tokens);
        } else if lot.tokens > self.unspent.tokens {
            self.unspent = lot;
        }
    }

    fn retire_expired(&mut self, now: u64) {
        if now > self.lot_until {
            let expired = mem::take(&mut self.lot);
            self.retire(expired);
        }
    }

    fn add(&mut self, mut lot: Lot, until: u64, now: u64) {
        self.retire_expired(now);
        if now > until {
            self.retire(lot);
        } else if lot.receipt == self.lot.receipt && self.lot.tokens > 0 {
            self.lot.tokens = self.lot.tokens.saturating_add(lot.tokens);
            self.lot_until = self.lot_until.max(until);
        } else {
            if lot.tokens >= self.lot.tokens {
                (lot, self.lot_until) = (mem::replace(&mut self.lot, lot), until);
            }
            self.retire(lot);
        }
    }
}

/// What must be remembered of a question until its answer.
#[derive(Clone, Copy)]
pub(crate) struct Question {
    asked_at: u64,
    weight: u32,
    is_lead: bool,
    reported: u64,
}

/// A lease, and the tally of all that the instance has admitted in the window.
pub(crate) struct Pool<'a, S: Storage> {
    pub lease: &'a mut Lease,
    pub tally: &'a mut StrictCount<S>,
}

fn may_wait(request: &Request<'_>) -> bool {
    request.prioritized && request.mode == Mode::Queue
}

impl<S: Storage> Pool<'_, S> {
    #[inline(always)]
    pub(super) fn judge(
        mut self,
        cluster: &Cluster,
        quota: &Quota,
        call: &mut Attempt<'_>,
        spend: Spend,
        hz: Hz,
    ) -> Verdict {
        let weight = u64::from(call.request.weight);
        if self.lease.tokens_at(call.now) < weight {
            self.judge_without_lease(cluster, quota, call, spend)?;
        } else if spend == Spend::Now {
            self.lease.lot.tokens -= weight;
            self.lease.demand = self.lease.demand.saturating_add(weight);
        }
        if spend == Spend::Now {
            self.tally.spend(call.weight(), call.now, hz.period(quota.window), call.now);
        }
        Ok(())
    }

    #[inline(never)]
    fn judge_without_lease(
        &mut self,
        cluster: &Cluster,
        quota: &Quota,
        call: &mut Attempt<'_>,
        spend: Spend,
    ) -> Verdict {
        let (weight, now) = (call.request.weight, call.now);
        if let Some((tokens, turn)) = self.lease.turn
            && (may_wait(&call.request) && weight <= tokens && now <= turn)
        {
            call.wait_until(turn);
            self.lease.turn.take_if(|_| spend == Spend::Now);
            return Ok(());
        }
        match self.lease.stand_at(now) {
            Some(Stand::Denied { weight: denied, retry_at }) if weight >= denied => {
                Err(match retry_at {
                    Some(tick) => Denial::until(Cause::Rate, tick.max(now + 1)),
                    None => Denial::new(Cause::TooHeavy),
                })
            }
            Some(Stand::Alone { clients }) => {
                if cluster.falls_back {
                    let verdict = self.fits_share(quota, clients, call.weight(), now);
                    verdict
                        .inspect_err(|denial| self.lease.share_spent_until = denial.retry_at())?;
                }
                if spend == Spend::Now {
                    self.lease.unreported = self.lease.unreported.saturating_add(weight.into());
                }
                Ok(())
            }
            _ => Err(Denial::SHORTAGE),
        }
    }

    fn fits_share(&self, quota: &Quota, clients: u32, weight: Count, now: u64) -> Verdict {
        let share = quota.share(clients);
        let most = self.lease.outlook_at(now).map_or(share, |outlook| outlook.most(clients));
        if weight as u64 > share && weight as u64 <= quota.total(clients) {
            return Err(Denial::new(Cause::Rate));
        }
        self.tally.judge(weight, clamp_count(share), now)?;
        let is_within_outlook = self.tally.spent(now).saturating_add(weight) as u64 <= most;
        let after_outlook = Denial::until(Cause::Rate, self.lease.outlook_until + 1);
        if is_within_outlook { Ok(()) } else { Err(after_outlook) }
    }

    /// What to ask the server for a call that found this pool short.
    pub fn ask<'k>(
        self,
        (quota, key): (Quota, Key<'k>),
        call: &Request<'_>,
        now: u64,
        hz: Hz,
    ) -> (Question, TokenRequest<'k>) {
        let Self { lease, tally } = self;
        let is_lead = !lease.is_led(now);
        let mut request = TokenRequest {
            quota,
            key,
            needed: call.weight,
            wanted: call.weight.into(),
            may_wait: may_wait(call),
            waited: Duration::ZERO,
            unspent: Lot::default(),
            unreported: heapless::Vec::new(),
            admitted: (tally.spent(now) as u64).saturating_add(lease.tokens_at(now)),
            outlook: lease.outlook_at(now),
        };
        let mut question = Question { asked_at: now, weight: call.weight, is_lead, reported: 0 };
        if is_lead {
            lease.lead_until = Some(now + hz.period(LONGEST_LEAD));
            // A lease that runs out is doubled. One that expires is renewed, with a quarter to spare.
            let expected = match now.checked_sub(lease.lot_until + 1) {
                None => lease.demand,
                Some(idle) => {
                    let spent = mem::take(&mut lease.demand);
                    if idle <= hz.ticks(DEMAND_MEMORY) {
                        spent.saturating_add(spent / 4)
                    } else {
                        0
                    }
                }
            };
            request.wanted = request.wanted.max(expected);
            lease.retire_expired(now);
            request.unspent = mem::take(&mut lease.unspent);
            question.reported = lease.unreported;
            request.unreported = latest(tally, lease.unreported, now, hz);
        }
        (question, request)
    }

    pub fn receive(
        self,
        question: Question,
        answer: TokenAnswer,
        window: Millis,
        now: u64,
        hz: Hz,
    ) {
        let Self { lease, tally } = self;
        let after = |time| now.saturating_add(hz.ticks_in(time));
        let (stand, ask_after, left) = match answer {
            TokenAnswer::Granted { lot, lasts, left } => {
                let until = question.asked_at.saturating_add(hz.ticks_in(lasts));
                // It was asked for at some time in that tick, so the last one is not certain to be whole.
                lease.add(lot, until.saturating_sub(1), now);
                (None, Duration::ZERO, left)
            }
            TokenAnswer::Later(wait) => {
                lease.turn = Some((question.weight, after(wait) + hz.period(SHORTEST_STAND)));
                (None, Duration::ZERO, None)
            }
            TokenAnswer::Denied { retry_after, ask_after, left } => {
                let retry_at = retry_after.map(|time| after(time.max(ask_after)) + 1);
                (Some(Stand::Denied { weight: question.weight, retry_at }), ask_after, left)
            }
            TokenAnswer::Unavailable { clients, ask_after } => {
                (Some(Stand::Alone { clients }), ask_after, None)
            }
        };
        lease.stand = stand;
        lease.stand_until = after(ask_after).max(now + hz.period(SHORTEST_STAND));
        if let Some(left) = left {
            let own = (tally.spent(now) as u64).saturating_add(lease.tokens_at(now));
            (lease.outlook, lease.outlook_until) =
                (Some(Outlook { own, left }), now + hz.period(window));
        }
        if !matches!(stand, Some(Stand::Alone { .. })) {
            lease.unreported = lease.unreported.saturating_sub(question.reported);
        }
        lease.lead_until.take_if(|_| question.is_lead);
    }
}

/// The latest `amount` of a tally, in batches.
fn latest<S: Storage, const N: usize>(
    tally: &StrictCount<S>,
    mut amount: u64,
    now: u64,
    hz: Hz,
) -> heapless::Vec<(u64, Millis), N, u8> {
    let mut batches = heapless::Vec::new();
    for (expiry, weight) in tally.batches(now) {
        let taken = amount.min(weight as u64);
        let left = u32::try_from(hz.nanos(expiry - now).div_ceil(1_000_000)).unwrap_or(u32::MAX);
        if taken == 0 || batches.push((taken, Millis(left))).is_err() {
            break;
        }
        amount -= taken;
    }
    batches
}
