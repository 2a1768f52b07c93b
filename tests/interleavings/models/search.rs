//! Running a model under every schedule.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
    mpsc,
};

use loom::{
    model::Builder,
    thread::{self, JoinHandle},
};

const USUAL_PREEMPTIONS: usize = 2;
/// Loom's own stacks are too small for an unoptimized instance.
const STACK_WORDS: usize = 1 << 18;

pub fn explore(model: fn()) {
    report(count_schedules(model));
}

pub fn count_schedules(model: impl Fn() + Clone + Send + Sync + 'static) -> u64 {
    let mut search = Builder::new();
    search.preemption_bound.get_or_insert(USUAL_PREEMPTIONS);
    search.max_branches = 20_000;
    let schedules = Arc::new(AtomicU64::new(0));
    let counter = schedules.clone();
    search.check(move || {
        counter.fetch_add(1, Ordering::Relaxed);
        portable_atomic::restock();
        spawn(model.clone()).join().unwrap();
    });
    schedules.load(Ordering::Relaxed)
}

pub fn report(schedules: u64) {
    assert!(schedules > 1, "the model's threads never meet");
    println!("{schedules} schedules");
}

/// The result of work that starts no thread.
pub fn run_alone<R: Send + 'static>(work: impl Fn() -> R + Clone + Send + Sync + 'static) -> R {
    let (sender, results) = mpsc::channel();
    count_schedules(move || sender.send(work()).unwrap());
    results.recv().unwrap()
}

pub fn spawn<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> JoinHandle<R> {
    thread::Builder::new().stack_size(STACK_WORDS).spawn(work).unwrap()
}
