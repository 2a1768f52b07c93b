//! Helpers that the topics share.

use std::{
    pin::Pin,
    sync::{
        Arc, Barrier, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    task::{self, Poll, Wake, Waker},
    thread,
    time::Duration,
};

use sentinel_std::{
    BreakerChange, BreakerState, Call, Cause, Clock, Hooks, MockClock, Observer, Outcome, Owner,
    Refusal, Rule, RuleId, Sentinel, Sizes, ms, secs,
};

pub type Mocked<H = ()> = Sentinel<MockClock, H>;

pub const TEN_YEARS: Duration = secs(3653 * 86_400);
pub const NANO: Duration = Duration::from_nanos(1);

pub fn with_rules(rules: &[Rule<'_>]) -> Mocked {
    sized(Sizes::SERVER, rules)
}

pub fn sized(sizes: Sizes, rules: &[Rule<'_>]) -> Mocked {
    let sentinel = Sentinel::builder().clock(MockClock::new()).sizes(sizes).build();
    sentinel.load(rules).unwrap();
    sentinel
}

pub fn observed<O: Observer>(observer: O, rules: &[Rule<'_>]) -> Mocked<((), O)> {
    let sentinel = Sentinel::builder().clock(MockClock::new()).observer(observer).build();
    sentinel.load(rules).unwrap();
    sentinel
}

pub fn program_rule(position: u32) -> RuleId {
    RuleId { owner: Owner::Program, position }
}

/// Short ways to move an instance's clock.
pub trait Timeline<H> {
    /// Sets the clock, in milliseconds.
    fn at(&self, millis: u64);

    /// Makes a call that must be admitted at once, and ends it `millis` later.
    fn serve(&self, call: Call<'_, '_, MockClock, H>, millis: u64, outcome: Outcome);
}

impl<H: Hooks> Timeline<H> for Mocked<H> {
    fn at(&self, millis: u64) {
        self.clock().set(ms(millis));
    }

    #[track_caller]
    fn serve(&self, call: Call<'_, '_, MockClock, H>, millis: u64, outcome: Outcome) {
        let entry = call.try_enter().unwrap();
        self.clock().advance(ms(millis));
        entry.end(outcome);
    }
}

/// How many of `tries` one-shot checks pass.
pub fn passes<C: Clock, H: Hooks>(call: Call<'_, '_, C, H>, tries: usize) -> usize {
    (0..tries).filter(|_| call.check().is_ok()).count()
}

/// The refusal of a call that was willing to wait.
#[track_caller]
pub fn refusal<C: Clock, H: Hooks>(call: Call<'_, '_, C, H>) -> Refusal {
    call.reserve().unwrap_err()
}

#[track_caller]
pub fn cause<C: Clock, H: Hooks>(call: Call<'_, '_, C, H>) -> Cause {
    refusal(call).cause()
}

/// The wait of a call that must be admitted. The call is then cancelled.
#[track_caller]
pub fn wait<C: Clock, H: Hooks>(call: Call<'_, '_, C, H>) -> Duration {
    call.reserve().unwrap().wait()
}

/// What each dry run would have refused and delayed, in the order in which rules are listed.
pub fn dry_run_counts<H>(sentinel: &Mocked<H>) -> Vec<(u64, u64)> {
    let counts = sentinel.rules().filter_map(|rule| rule.dry_run_counts());
    counts.map(|counts| (counts.refused, counts.delayed)).collect()
}

/// Keeps every change of a breaker's state.
#[derive(Default)]
pub struct Changes(Mutex<Vec<(BreakerState, BreakerState)>>);

impl Changes {
    pub fn take(&self) -> Vec<(BreakerState, BreakerState)> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl Observer for Changes {
    fn breaker_changed(&self, _: &str, change: &BreakerChange) {
        self.0.lock().unwrap().push((change.from, change.to));
    }
}

/// A future that the test polls by hand.
pub struct Task<F> {
    future: Pin<Box<F>>,
    woken: Arc<Flag>,
}

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

impl<F: Future> Task<F> {
    pub fn new(future: F) -> Self {
        Self { future: Box::pin(future), woken: Arc::default() }
    }

    /// Polls once, and gives the output if there is one.
    pub fn poll(&mut self) -> Option<F::Output> {
        self.woken.0.store(false, Ordering::SeqCst);
        let waker = Waker::from(self.woken.clone());
        match self.future.as_mut().poll(&mut task::Context::from_waker(&waker)) {
            Poll::Ready(output) => Some(output),
            Poll::Pending => None,
        }
    }

    pub fn is_woken(&self) -> bool {
        self.woken.0.load(Ordering::SeqCst)
    }
}

pub const THREADS: usize = 16;
const CALLS: usize = 500;
pub const ALL_CALLS: u64 = (THREADS * CALLS) as u64;

/// Makes [`CALLS`] calls on each thread, each given its number, and meanwhile repeats `background`.
pub fn race<R: Send>(
    background: impl Fn(usize) + Sync,
    call: impl Fn(usize) -> R + Sync,
) -> Vec<R> {
    let (start, is_over) = (Barrier::new(THREADS + 1), AtomicBool::new(false));
    let caller = || {
        start.wait();
        let results = (0..CALLS).map(|number| {
            // On few cores a thread would otherwise finish within one time slice.
            if number % 16 == 0 {
                thread::yield_now();
            }
            call(number)
        });
        results.collect::<Vec<_>>()
    };
    thread::scope(|threads| {
        let callers: Vec<_> = (0..THREADS).map(|_| threads.spawn(caller)).collect();
        threads.spawn(|| {
            start.wait();
            (0..).take_while(|_| !is_over.load(Ordering::SeqCst)).for_each(&background);
        });
        let results: Vec<_> = callers.into_iter().map(|caller| caller.join()).collect();
        is_over.store(true, Ordering::SeqCst);
        results.into_iter().flat_map(Result::unwrap).collect()
    })
}
