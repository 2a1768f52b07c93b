//! One contender's call, and the loops that repeat it.

use std::{
    hint::black_box,
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use crate::Names;

/// Calls between two looks at the clock: enough to hide the look and the dynamic dispatch.
const BATCH: usize = 1024;
const WARM_UP_CALLS: usize = 1 << 16;

/// A call to repeat. It panics on an answer other than the intended one.
pub struct Workload {
    call: Box<dyn Repeat>,
    warm_up_calls: usize,
    /// Where the next run takes up the random order, so that short runs do not replay its start.
    position: AtomicUsize,
}

impl Workload {
    pub fn new(call: impl Fn() + Sync + 'static) -> Self {
        Self::numbered(WARM_UP_CALLS, move |_| call())
    }

    /// Passes `call` one of `names` each time, at random.
    pub fn over(names: Names, call: impl Fn(&String) + Sync + 'static) -> Self {
        Self::over_indexed(names, move |(_, name)| call(name))
    }

    /// Likewise, with the name's index.
    pub fn over_indexed(names: Names, call: impl Fn((usize, &String)) + Sync + 'static) -> Self {
        Self::numbered(names.cycle(), move |number| call(names.pick(number)))
    }

    fn numbered(warm_up_calls: usize, call: impl Fn(usize) + Sync + 'static) -> Self {
        Self { call: Box::new(call), warm_up_calls, position: AtomicUsize::new(0) }
    }

    /// Makes enough calls to have used every name.
    pub fn warm_up(&self) {
        self.call.repeat(0..self.warm_up_calls);
    }

    /// Calls until `length` has gone by, and returns the number of calls.
    pub fn run_for(&self, length: Duration) -> usize {
        let deadline = Instant::now() + length;
        // Threads start apart, or they would call the same names in step.
        let first = self.position.fetch_add(7 * BATCH, Relaxed);
        let mut next = first;
        while Instant::now() < deadline {
            self.call.repeat(next..next + BATCH);
            next += BATCH;
        }
        self.position.store(next, Relaxed);
        next - first
    }

    /// Fills `nanos` with the time of one call each, a clock read included.
    pub(crate) fn time_each(&self, clock: &quanta::Clock, nanos: &mut [u64]) {
        self.call.time_each(clock, nanos);
    }
}

/// Whole loops sit behind the dynamic call, so each is compiled for its own closure.
/// `black_box` keeps the compiler from carrying anything over from one call to the next.
trait Repeat: Sync {
    fn repeat(&self, calls: Range<usize>);
    fn time_each(&self, clock: &quanta::Clock, nanos: &mut [u64]);
}

impl<F: Fn(usize) + Sync> Repeat for F {
    fn repeat(&self, calls: Range<usize>) {
        for number in calls {
            black_box(self)(number);
        }
    }

    fn time_each(&self, clock: &quanta::Clock, nanos: &mut [u64]) {
        for (number, sample) in nanos.iter_mut().enumerate() {
            let start = clock.raw();
            black_box(self)(number);
            *sample = clock.delta_as_nanos(start, clock.raw());
        }
    }
}
