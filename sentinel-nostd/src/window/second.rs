//! A node: the second window, of two half-second buckets, and the calls that are running.

use portable_atomic::{
    AtomicBool, AtomicU16,
    Ordering::{Acquire, Relaxed, Release},
    fence, hint,
};

use super::{
    Count, Counts, Stats, Usage,
    cell::{Counter, Wide, sum},
    clamp_count,
};
use crate::{storage::Empty, time::Hz};

/// How an arriving call is counted.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub weight: Count,
    pub is_admitted: bool,
    /// It counts in the next bucket.
    pub borrows: bool,
    /// It runs until it is ended; a one-shot check does not.
    pub stays: bool,
}

/// How an ended call is counted, unless it is ignored.
#[derive(Clone, Copy)]
pub(crate) struct Departure {
    pub weight: Count,
    pub failed: bool,
    pub response_ticks: u64,
}

struct Bucket {
    passed: Counter,
    refused: Counter,
    completed: Counter,
    failed: Counter,
    response_ticks: Wide,
    /// The least response time, inverted so that zero means none.
    fastest: Counter,
}

impl Empty for Bucket {
    const EMPTY: Self = Self {
        passed: Counter::EMPTY,
        refused: Counter::EMPTY,
        completed: Counter::EMPTY,
        failed: Counter::EMPTY,
        response_ticks: Wide::EMPTY,
        fastest: Counter::EMPTY,
    };
}

impl Bucket {
    fn copy(&self, from: &Self) {
        self.passed.set(from.passed.get());
        self.refused.set(from.refused.get());
        self.completed.set(from.completed.get());
        self.failed.set(from.failed.get());
        self.response_ticks.set(from.response_ticks.get());
        self.fastest.set(from.fastest.get());
    }

    fn restart(&self, passed: Count) {
        self.passed.set(passed);
        self.refused.set(0);
        self.completed.set(0);
        self.failed.set(0);
        self.response_ticks.set(0);
        self.fastest.set(0);
    }

    fn counts(&self, hz: Hz) -> Counts {
        Counts {
            passed: self.passed.get() as u64,
            refused: self.refused.get() as u64,
            completed: self.completed.get() as u64,
            failed: self.failed.get() as u64,
            response_time: hz.duration(self.response_ticks.get()),
        }
    }
}

/// Every method but [`peek`](Self::peek) is for the holder of the node's lock.
pub(crate) struct Node {
    end: Wide,
    current: Bucket,
    previous: Bucket,
    borrowed: Counter,
    last_second: Counter,
    active: Counter,
    is_early: AtomicBool,
    /// Odd while the buckets turn, so that a reader without the lock can tell.
    turns: AtomicU16,
}

impl Empty for Node {
    const EMPTY: Self = Self {
        end: Wide::EMPTY,
        current: Bucket::EMPTY,
        previous: Bucket::EMPTY,
        borrowed: Counter::EMPTY,
        last_second: Counter::EMPTY,
        active: Counter::EMPTY,
        is_early: AtomicBool::new(false),
        turns: AtomicU16::new(0),
    };
}

impl Node {
    #[inline(always)]
    pub fn is_current(&self, now: u64) -> bool {
        now < self.end.get()
    }

    /// Makes the current bucket the one that holds `now`.
    #[inline(always)]
    pub fn catch_up(&self, now: u64, hz: Hz) -> &Self {
        if !self.is_current(now) {
            self.turn(now, hz);
        }
        self
    }

    #[cold]
    #[inline(never)]
    fn turn(&self, now: u64, hz: Hz) {
        let before = self.usage();
        let after = before.at(now, hz);
        let turns = self.turns.load(Relaxed);
        self.turns.store(turns.wrapping_add(1), Relaxed);
        fence(Release);
        if after.end == before.next_end(hz) {
            self.previous.copy(&self.current);
        } else {
            self.previous.restart(after.previous);
        }
        self.current.restart(after.current);
        self.place(&after);
        self.turns.store(turns.wrapping_add(2), Release);
    }

    fn place(&self, usage: &Usage) {
        self.end.set(usage.end);
        self.is_early.store(usage.is_early, Relaxed);
        self.borrowed.set(usage.borrowed);
        self.last_second.set(usage.last_second);
        self.active.set(usage.active);
    }

    /// Takes over all that `other` holds.
    pub fn copy(&self, other: &Self) {
        self.current.copy(&other.current);
        self.previous.copy(&other.previous);
        self.place(&other.usage());
    }

    #[inline(always)]
    pub fn usage(&self) -> Usage {
        Usage {
            end: self.end.get(),
            is_early: self.is_early.load(Relaxed),
            previous: self.previous.passed.get(),
            current: self.current.passed.get(),
            borrowed: self.borrowed.get(),
            last_second: self.last_second.get(),
            active: self.active.get(),
        }
    }

    /// The usage at `now`, for a reader that does not hold the lock.
    pub fn peek(&self, now: u64, hz: Hz) -> Usage {
        loop {
            let turns = self.turns.load(Acquire);
            let usage = self.usage();
            fence(Acquire);
            if turns.is_multiple_of(2) && turns == self.turns.load(Relaxed) {
                return if now < usage.end { usage } else { usage.at(now, hz) };
            }
            hint::spin_loop();
        }
    }

    /// The current bucket's passes with `weight` more, if the window then stays below `ceiling`.
    #[inline(always)]
    pub fn passes_below(&self, weight: Count, ceiling: Count) -> Option<Count> {
        let current = sum(self.current.passed.get(), weight);
        (sum(current, self.previous.passed.get().max(self.borrowed.get())) < ceiling)
            .then_some(current)
    }

    #[inline(always)]
    pub fn set_passes(&self, passes: Count) {
        self.current.passed.set(passes);
    }

    #[inline(always)]
    pub fn arrive(&self, arrival: Arrival) {
        let counter = match arrival {
            Arrival { is_admitted: false, .. } => return self.current.refused.add(arrival.weight),
            Arrival { borrows: true, .. } => &self.borrowed,
            _ => &self.current.passed,
        };
        counter.add(arrival.weight);
        if arrival.stays {
            self.enter();
        }
    }

    #[inline(always)]
    pub fn enter(&self) {
        self.active.set(self.active.get().wrapping_add(1));
    }

    #[inline(always)]
    pub fn leave(&self) {
        self.active.set(self.active.get().wrapping_sub(1));
    }

    #[inline(always)]
    pub fn depart(&self, departure: Option<Departure>) {
        self.leave();
        let Some(Departure { weight, failed, response_ticks }) = departure else { return };
        let bucket = &self.current;
        bucket.completed.add(weight);
        if failed {
            bucket.failed.add(weight);
        }
        bucket.response_ticks.add(response_ticks);
        let inverted = !clamp_count(response_ticks);
        if inverted > bucket.fastest.get() {
            bucket.fastest.set(inverted);
        }
    }

    #[inline(always)]
    pub fn active(&self) -> Count {
        self.active.get()
    }

    /// Whether nothing runs, and nothing has been counted in the window at `now`.
    pub fn is_idle(&self, now: u64, hz: Hz) -> bool {
        let usage = self.usage();
        let is_blank = |bucket: &Bucket| {
            bucket.passed.get() | bucket.refused.get() | bucket.completed.get() == 0
        };
        let blank_from = if usage.borrowed > 0 {
            usage.end.saturating_add(hz.second())
        } else if !is_blank(&self.current) {
            usage.next_end(hz)
        } else if !is_blank(&self.previous) {
            usage.end
        } else {
            0
        };
        usage.active == 0 && now >= blank_from
    }

    /// The window's completed weight and its sum of response times.
    #[inline]
    pub fn responses(&self) -> (Count, u64) {
        let (previous, current) = (&self.previous, &self.current);
        let ticks = previous.response_ticks.get().saturating_add(current.response_ticks.get());
        (sum(previous.completed.get(), current.completed.get()), ticks)
    }

    /// The larger completed weight of the two buckets.
    pub fn best_bucket(&self) -> Count {
        self.previous.completed.get().max(self.current.completed.get())
    }

    /// The least response time in the window, in ticks.
    pub fn fastest(&self) -> Option<u64> {
        let inverted = self.previous.fastest.get().max(self.current.fastest.get());
        (inverted > 0).then_some(!inverted as u64)
    }

    pub fn current_counts(&self, hz: Hz) -> Counts {
        self.current.counts(hz)
    }

    pub fn stats(&self, hz: Hz) -> Stats {
        let Counts { passed, refused, completed, failed, response_time } =
            self.previous.counts(hz) + self.current.counts(hz);
        let fastest = self.fastest().map(|ticks| hz.duration(ticks));
        let active = self.active.get() as u64;
        Stats { passed, refused, completed, failed, response_time, fastest, active }
    }
}
