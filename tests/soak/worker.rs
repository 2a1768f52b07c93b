//! One thread, which makes calls in every way that there is and ends them in every way that they can.

use std::{
    future::{pending, poll_fn},
    panic::{self, AssertUnwindSafe},
    pin::pin,
    sync::{
        Mutex,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
    task::Poll,
    thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use sentinel_std::{Call, CallError, Outcome, OwnedEntry, Sentinel};
use tokio::runtime::{self, Runtime};

use crate::{
    reloads::{self, LASTING, NARROW_WIDTH, SOURCES},
    tally::{Account, Event, Tally},
};

pub struct Shared {
    pub sentinel: Sentinel,
    /// A running call, which whichever thread comes next will end.
    handed_over: Mutex<Option<(Account, OwnedEntry)>>,
    in_narrow: AtomicU32,
}

impl Shared {
    pub fn new(sentinel: Sentinel) -> Self {
        sentinel.load(reloads::OWN_RULES).unwrap();
        for name in LASTING {
            sentinel.resource(name).unwrap();
        }
        Self { sentinel, handed_over: Mutex::default(), in_narrow: AtomicU32::new(0) }
    }

    fn hand_over(&self, call: Option<(Account, OwnedEntry)>, tally: &mut Tally) {
        let earlier = std::mem::replace(&mut *self.handed_over.lock().unwrap(), call);
        if let Some((account, entry)) = earlier {
            entry.end(Outcome::Success);
            tally.ended(account, Outcome::Success);
            tally.note(Event::HandOver);
        }
    }

    pub fn end_the_last_call(&self, tally: &mut Tally) {
        self.hand_over(None, tally);
    }

    /// The work of a call, which now and then lets the other threads in.
    fn occupy(&self, account: Account, yields: bool) {
        let is_narrow = u32::from(account.resource == Some(0));
        let inside = self.in_narrow.fetch_add(is_narrow, SeqCst) + is_narrow;
        assert!(inside <= NARROW_WIDTH, "{inside} calls ran at once");
        if yields {
            thread::yield_now();
        }
        self.in_narrow.fetch_sub(is_narrow, SeqCst);
    }
}

#[derive(Clone, Copy)]
pub enum Stint {
    Calls(u64),
    Until(Instant),
}

pub struct Worker<'s> {
    shared: &'s Shared,
    random: Rng,
    runtime: Runtime,
    tally: Tally,
}

struct OnPurpose;

/// Unwinds as a panic does, without printing.
fn panic_quietly() -> Result<(), ()> {
    panic::resume_unwind(Box::new(OnPurpose))
}

/// How a call went, as its caller can tell.
enum Fate {
    Refused,
    Ended(Outcome),
    Abandoned,
    StillRunning,
}

impl<T, E> From<Result<T, CallError<E>>> for Fate {
    fn from(result: Result<T, CallError<E>>) -> Self {
        match result {
            Ok(_) => Self::Ended(Outcome::Success),
            Err(CallError::Refused(_)) => Self::Refused,
            Err(_) => Self::Ended(Outcome::Failure),
        }
    }
}

impl<'s> Worker<'s> {
    pub fn new(shared: &'s Shared, seed: u64) -> Self {
        let runtime = runtime::Builder::new_current_thread().enable_time().build().unwrap();
        Self { shared, random: Rng::with_seed(seed), runtime, tally: Tally::default() }
    }

    pub fn work(&mut self, stint: Stint) -> Tally {
        let steps = (0..).take_while(|&done| match stint {
            Stint::Calls(calls) => done < calls,
            Stint::Until(end) => Instant::now() < end,
        });
        // A load and a scrape both pass over every resource, and the long run has far more of them.
        let rarity = if let Stint::Calls(_) = stint { 1 } else { 40 };
        for _ in steps {
            match self.random.u32(..4000 * rarity) {
                0 => self.scrape(),
                1..=2 => self.reload(false),
                3..=10 => self.reload(true),
                _ => self.call(),
            }
        }
        std::mem::take(&mut self.tally)
    }

    fn scrape(&mut self) {
        assert!(self.shared.sentinel.prometheus_text().contains(LASTING[0]));
        self.tally.note(Event::Scrape);
    }

    fn reload(&mut self, is_sound: bool) {
        let rules = reloads::random_set(&mut self.random, is_sound);
        let loaded = self.shared.sentinel.load_set(self.random.choice(SOURCES).unwrap(), &rules);
        assert_eq!(loaded.is_ok(), is_sound, "{loaded:?}");
        self.tally.note(if is_sound { Event::Reload } else { Event::RefusedReload });
    }

    /// Half are one of four, and half have never been seen.
    fn name(&mut self, kind: &str) -> String {
        let number = if self.random.bool() { self.random.u64(..4) } else { self.random.u64(..) };
        format!("{kind} {number}")
    }

    fn call(&mut self) {
        let [new, origin, context, key] =
            ["new", "origin", "context", "key"].map(|kind| self.name(kind));
        let (sentinel, random) = (&self.shared.sentinel, &mut self.random);
        let account = Account {
            resource: (random.u8(..4) > 0).then(|| random.usize(..LASTING.len())),
            is_inbound: random.bool(),
            weight: random.choice([1, 1, 1, 2]).unwrap(),
        };
        let mut call = match account.resource {
            Some(place) if random.bool() => sentinel.resource(LASTING[place]).unwrap().weight(1),
            Some(place) => sentinel.named(LASTING[place]),
            None => sentinel.named(&new),
        };
        call = call.weight(account.weight).key(key.as_str());
        if account.is_inbound {
            call = call.inbound();
        }
        if random.bool() {
            call = call.origin(&origin).entrance(&context);
        }
        let fate = panic::catch_unwind(AssertUnwindSafe(|| self.make(call, account)));
        let fate = fate.unwrap_or_else(|cause| {
            assert!(cause.is::<OnPurpose>(), "a call panicked of itself");
            self.tally.note(Event::Panic);
            Fate::Ended(Outcome::Failure)
        });
        self.tally.arrived(account, !matches!(fate, Fate::Refused));
        match fate {
            Fate::Ended(outcome) => self.tally.ended(account, outcome),
            Fate::Abandoned => self.tally.abandoned(account),
            Fate::Refused | Fate::StillRunning => {}
        }
    }

    fn make(&mut self, call: Call<'s, '_>, account: Account) -> Fate {
        let (shared, yields, fails) =
            (self.shared, self.random.u8(..16) == 0, self.random.u8(..4) == 0);
        let work = move || {
            shared.occupy(account, yields);
            if fails { Err(()) } else { Ok(()) }
        };
        match self.random.u8(..16) {
            0 => call.check().map_or(Fate::Refused, |()| Fate::Ended(Outcome::Ignored)),
            1 => call.try_call(panic_quietly).into(),
            2 => self.runtime.block_on(call.run(async { panic_quietly() })).into(),
            3 => self.runtime.block_on(call.run(async { work() })).into(),
            4 => self.cancel(call),
            5 if yields => self.time_out(call),
            6 => call.prioritized().reserve().map_or(Fate::Refused, |_dropped| Fate::Abandoned),
            7 => call.try_enter().map_or(Fate::Refused, |entry| {
                shared.hand_over(Some((account, shared.sentinel.own(entry))), &mut self.tally);
                Fate::StillRunning
            }),
            8 => call.call(work).into(),
            _ => call.try_call(work).into(),
        }
    }

    /// Drops the future after one poll, while it waits for its turn or while it works.
    fn cancel(&mut self, call: Call<'s, '_>) -> Fate {
        let polled = self.runtime.block_on(async {
            let mut future = pin!(call.run(pending::<Result<(), ()>>()));
            poll_fn(|task| Poll::Ready(future.as_mut().poll(task))).await
        });
        let Poll::Pending = polled else { return Fate::Refused };
        self.tally.note(Event::Cancellation);
        Fate::Abandoned
    }

    fn time_out(&mut self, call: Call<'s, '_>) -> Fate {
        let future = call.run(pending::<Result<(), ()>>()).timeout(Duration::from_micros(100));
        let result = self.runtime.block_on(future);
        if let Err(CallError::TimedOut) = result {
            self.tally.note(Event::Timeout);
        }
        result.into()
    }
}
