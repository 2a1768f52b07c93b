//! Running a model under every schedule.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use loom::thread::{self, JoinHandle};

const USUAL_PREEMPTIONS: usize = 2;
/// Loom's own stacks are too small for an unoptimized instance.
const STACK_WORDS: usize = 1 << 18;

pub fn explore(model: fn()) {
    let mut search = loom::model::Builder::new();
    let preemptions = *search.preemption_bound.get_or_insert(USUAL_PREEMPTIONS);
    search.max_branches = 20_000;
    let schedules = Arc::new(AtomicU64::new(0));
    let counter = schedules.clone();
    search.check(move || {
        counter.fetch_add(1, Ordering::Relaxed);
        portable_atomic::restock();
        spawn(model).join().unwrap();
    });
    let schedules = schedules.load(Ordering::Relaxed);
    assert!(schedules > 1, "the model's threads never meet");
    println!("{schedules} schedules, with up to {preemptions} preemptions");
}

pub fn spawn<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> JoinHandle<R> {
    thread::Builder::new().stack_size(STACK_WORDS).spawn(work).unwrap()
}
