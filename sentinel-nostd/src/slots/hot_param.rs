//! Hot parameters: tokens, a queue or a running count for each value of an argument.

use super::{
    Arguments, Attempt, Cause, Denial, Engine, Site, Tables, Verdict,
    authority::{Listed, Listing},
    keyed::{self, Newcomer, Spend},
    pacing::{LastDue, Pace},
};
use crate::{
    node::{Holds, KeyRing, Link, Linked, Standing},
    rule::{Decimal, Key, KeyLimit, KeyPolicy, spelled_integer},
    storage::{KeyHasher, Map, Storage},
    time::{Fine, Hz},
    window::{Count, clamp_count},
};

/// One hash for every spelling of a key, and none if it is absent.
#[inline(always)]
pub(crate) fn hash_key(key: Key<'_>, hasher: &impl KeyHasher) -> Option<u64> {
    let (negative, magnitude) = match key {
        Key::Absent => return None,
        Key::Unsigned(value) => (false, value),
        Key::Signed(value) => (value < 0, value.unsigned_abs()),
        Key::Bytes(bytes) => match spelled_integer(bytes) {
            Some(integer) => integer,
            None => return Some(hasher.bytes(bytes)),
        },
    };
    Some(hasher.integer(negative, magnitude))
}

/// What a key has used. It records spending, not what is left, so it stays true when its rule is edited.
///
/// It is two words, because a key's lookup waits on the cache: the time of the last refill or turn, whose
/// fraction holds either twice the tokens spent or calls running, or, made odd, the fraction of a turn.
pub(crate) struct KeyState(LastDue);

impl KeyState {
    const NEW: Self = Self(LastDue::NEVER);
    const MOST_SPENT: Count = Count::MAX >> 1;

    /// A key that was paced until an edit has spent one token.
    #[inline(always)]
    fn spent(&self) -> Count {
        let word = self.0.fraction();
        if word & 1 == 0 { word >> 1 } else { 1 }
    }

    #[inline(always)]
    fn set_spent(&mut self, spent: Count) {
        self.0 = self.0.with_fraction(spent << 1);
    }

    #[inline(always)]
    fn take_turn(&mut self, due: Fine) {
        self.0 = LastDue::at(due).with_fraction(due.fraction() | 1);
    }
}

/// One key's limit.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub count: Count,
    /// The most tokens that it can have.
    most: Count,
    interval: Fine,
}

impl Allowance {
    pub fn new(count: u64, limit: KeyLimit, hz: Hz) -> Self {
        let (burst, interval) = match limit {
            KeyLimit::Tokens { burst, .. } => (burst, Fine::ZERO),
            KeyLimit::Paced { period, .. } => {
                (0, Fine::interval(Decimal::whole(count), period, hz))
            }
            KeyLimit::Concurrency => (0, Fine::ZERO),
        };
        let count = clamp_count(count);
        Self {
            count,
            most: count.saturating_add(burst as Count).min(KeyState::MOST_SPENT),
            interval,
        }
    }
}

/// What one call took from one key.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Spending {
    pub hash: u64,
    pub weight: u32,
    pub arrival: u64,
    /// When its wait was to end.
    pub start: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct HotParam {
    pub policy: KeyPolicy,
    usual: Allowance,
    pub exceptions: Listing,
}

impl HotParam {
    pub fn new(policy: KeyPolicy, exceptions: Listing, hz: Hz) -> Self {
        Self { policy, usual: Allowance::new(policy.count, policy.limit, hz), exceptions }
    }

    /// Whether it is a token bucket on the first argument, the same for every key.
    pub fn is_plain(&self) -> bool {
        let is_tokens = matches!(self.policy.limit, KeyLimit::Tokens { .. });
        is_tokens
            && self.policy.argument == 0
            && self.policy.count > 0
            && self.exceptions.ring == Link::NONE
    }

    /// Takes tokens under a [plain](Self::is_plain) rule, if the key is known and has them.
    #[inline(always)]
    pub fn take_plainly<S: Storage>(
        &self,
        ring: Link,
        tables: &mut Tables<S>,
        (hash, weight): (u64, Count),
        now: u64,
        hz: Hz,
    ) -> Option<()> {
        let KeyLimit::Tokens { period, .. } = self.policy.limit else { return None };
        tables.credit.earn::<S>();
        let state = &mut tables.keys.find_mut(tables.rings.get(ring)?.entries.salted(hash))?.value;
        let limiter = Limiter { limit: &self.policy.limit, allowance: &self.usual, now, hz };
        limiter.take_tokens(state, hz.period(period), weight, Spend::Now).ok()
    }

    #[inline(never)]
    pub fn judge<E: Engine>(
        &self,
        ring: Link,
        call: &mut Attempt<'_>,
        site: &mut Site<'_, E>,
        spend: Spend,
    ) -> Verdict {
        let (engine, now) = (site.engine, call.now);
        let Some(hash) = self.argument_hash(call.request.arguments, engine) else { return Ok(()) };
        call.owes |= spend == Spend::Later;
        let Tables { keys: map, listed, rings, holds, credit, .. } = &mut *site.tables;
        let exceptions = rings.get(self.exceptions.ring).map(|ring| ring.entries);
        let limiter = |hash| {
            let allowance = self.allowance::<E::Storage>(exceptions, listed, hash);
            Limiter { limit: &self.policy.limit, allowance, now, hz: E::HZ }
        };
        let Some(ring) = rings.get_mut(ring) else { return Ok(()) };
        let (keys, key) = (ring.entries, ring.entries.salted(hash));
        let mut judge =
            |state: &mut KeyState, spend| limiter(hash).judge(state, key, call, holds, spend);
        credit.earn::<E::Storage>();
        match map.find_mut(key) {
            Some(entry) => judge(&mut entry.value, spend),
            None => Newcomer { engine, ring, map, credit, key }.judge(
                spend,
                KeyState::NEW,
                |other, state| limiter(keys.salted(other)).standing(state),
                judge,
            ),
        }
    }

    /// See [`KeyRing::shed`].
    pub fn shed<E: Engine>(&self, ring: Link, tables: &mut Tables<E::Storage>, now: u64) -> bool {
        let Tables { keys: map, listed, rings, credit, .. } = tables;
        let exceptions = rings.get(self.exceptions.ring).map(|ring| ring.entries);
        let Some(ring) = rings.get_mut(ring) else { return false };
        let keys = ring.entries;
        ring.entries.shed::<E::Storage, _>(map, credit, |key, state| {
            let allowance = self.allowance::<E::Storage>(exceptions, listed, keys.salted(key));
            Limiter { limit: &self.policy.limit, allowance, now, hz: E::HZ }.standing(state)
        })
    }

    /// Undoes `spending`, unless the key has been refilled since, or a later call has queued behind it.
    pub fn refund<S: Storage>(
        &self,
        ring: Link,
        Tables { keys, listed, rings, .. }: &mut Tables<S>,
        &Spending { hash, weight, arrival, start }: &Spending,
    ) -> Option<()> {
        let ring = rings.get(ring).filter(|_| self.policy.argument == 0)?;
        let state = &mut keys.find_mut(ring.entries.salted(hash))?.value;
        let latest = state.0.get()?;
        match self.policy.limit {
            KeyLimit::Tokens { .. } if latest.ticks() <= arrival => {
                state.set_spent(state.spent().saturating_sub(weight as Count));
            }
            KeyLimit::Paced { .. } if latest.ticks() <= start => {
                let exceptions = rings.get(self.exceptions.ring).map(|ring| ring.entries);
                let interval = self.allowance::<S>(exceptions, listed, hash).interval;
                match latest.ticks().checked_sub(Fine::ZERO.plus(interval, weight).ticks()) {
                    Some(earlier) => state.take_turn(latest.with_ticks(earlier)),
                    None => *state = KeyState::NEW,
                }
            }
            _ => {}
        }
        Some(())
    }

    /// Where its key is among `count` arguments.
    #[inline(always)]
    pub fn argument_index(&self, count: usize) -> Option<usize> {
        let from_end = || count.checked_sub(self.policy.argument.unsigned_abs().into());
        usize::try_from(self.policy.argument).ok().or_else(from_end)
    }

    /// The limit of the key `hash`. `exceptions` is the rule's ring in `listed`.
    #[inline(always)]
    pub(super) fn allowance<'a, S: Storage>(
        &'a self,
        exceptions: Option<KeyRing>,
        listed: &'a S::Listed<Linked<Listed<S>>>,
        hash: u64,
    ) -> &'a Allowance {
        let entry = exceptions.and_then(|exceptions| listed.find(exceptions.salted(hash)));
        match entry.map(|entry| &entry.value) {
            Some(Listed::Exception(allowance)) => allowance,
            _ => &self.usual,
        }
    }

    #[inline(always)]
    pub(super) fn argument_hash<E: Engine>(
        &self,
        Arguments { first_hash, rest }: Arguments<'_>,
        engine: &E,
    ) -> Option<u64> {
        let index = self.argument_index(rest.len() + 1)?;
        match index.checked_sub(1) {
            None => first_hash,
            Some(index) => hash_key(*rest.get(index)?, engine.hasher()),
        }
    }
}

/// The limit that holds for one key at one moment.
struct Limiter<'a> {
    limit: &'a KeyLimit,
    allowance: &'a Allowance,
    now: u64,
    hz: Hz,
}

impl Limiter<'_> {
    #[inline(always)]
    fn judge<S: Storage>(
        &self,
        state: &mut KeyState,
        key: u64,
        call: &mut Attempt<'_>,
        holds: &mut Holds<S>,
        spend: Spend,
    ) -> Verdict {
        let (count, weight) = (self.allowance.count, call.weight());
        if count == 0 {
            return Err(Denial::new(Cause::TooHeavy));
        }
        match *self.limit {
            KeyLimit::Tokens { period, .. } => {
                self.take_tokens(state, self.hz.period(period), weight, spend)?;
            }
            KeyLimit::Paced { max_wait, .. } => {
                let pace =
                    Pace { interval: self.allowance.interval, max_wait: self.hz.ticks(max_wait) };
                let due = pace.turn_of(call, &state.0)?;
                call.wait_until(due.ticks());
                if spend == Spend::Now {
                    state.take_turn(due);
                }
            }
            KeyLimit::Concurrency => {
                if state.spent() >= count {
                    return Err(Denial::new(Cause::Concurrency));
                }
                state.set_spent(state.spent() + Count::from(keyed::hold(holds, call, key, spend)?));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn take_tokens(
        &self,
        state: &mut KeyState,
        period: u64,
        weight: Count,
        spend: Spend,
    ) -> Verdict {
        let most = self.allowance.most;
        let room = most.checked_sub(weight).ok_or(Denial::new(Cause::TooHeavy))?;
        let refilled = self.refilled(state, period, most);
        let spent = refilled.unwrap_or(state.spent()).min(most);
        if spent > room {
            return Err(self.out_of_tokens(state, period, most, room));
        }
        if spend == Spend::Now {
            if refilled.is_some() {
                state.0 = LastDue::at(Fine::whole(self.now));
            }
            state.set_spent(spent + weight);
        }
        Ok(())
    }

    /// What is still spent after a refill, if one is due.
    #[inline(always)]
    fn refilled(&self, state: &KeyState, period: u64, most: Count) -> Option<Count> {
        let Some(since) = state.0.get() else { return Some(0) };
        let elapsed = self.now.saturating_sub(since.ticks());
        if elapsed <= period {
            return None;
        }
        let (spent, count) = (state.spent().min(most), self.allowance.count);
        // A refill brings at least `count`, so only a burst needs the division.
        Some(if spent <= count { 0 } else { spent.saturating_sub(gain(elapsed, count, period)) })
    }

    #[inline(always)]
    fn out_of_tokens(&self, state: &KeyState, period: u64, most: Count, room: Count) -> Denial {
        let (lacking, count) = (state.spent().min(most).saturating_sub(room), self.allowance.count);
        let refill_time = if lacking <= count {
            period
        } else {
            Fine::ratio(lacking as u64, period, count as u64).ticks()
        };
        let since = state.0.get().map_or(self.now, |since| since.ticks());
        Denial::until(Cause::Rate, since.saturating_add(refill_time + 1))
    }

    fn standing(&self, state: &KeyState) -> Standing {
        match *self.limit {
            KeyLimit::Tokens { period, .. } => {
                let most = self.allowance.most;
                match self.refilled(state, self.hz.period(period), most) {
                    Some(0) => Standing::Idle,
                    refilled => match refilled.unwrap_or(state.spent()) {
                        spent if spent >= most => Standing::Held,
                        spent => Standing::Spent(spent as u64),
                    },
                }
            }
            KeyLimit::Paced { period, max_wait } => {
                let pace =
                    Pace { interval: self.allowance.interval, max_wait: self.hz.ticks(max_wait) };
                pace.standing(&state.0, self.hz.period(period), self.now)
            }
            KeyLimit::Concurrency if state.spent() > 0 => Standing::Held,
            KeyLimit::Concurrency => Standing::Idle,
        }
    }
}

#[inline(never)]
fn gain(elapsed: u64, count: Count, period: u64) -> Count {
    clamp_count(Fine::ratio(elapsed, count as u64, period).ticks())
}

/// Gives back the place of a call that was running under `key`, if that is a hot parameter's.
pub(crate) fn release<S: Storage>(tables: &mut Tables<S>, key: u64) {
    if let Some(entry) = tables.keys.find_mut(key) {
        entry.value.set_spent(entry.value.spent().saturating_sub(1));
    }
}
