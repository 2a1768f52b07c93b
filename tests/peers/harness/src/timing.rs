//! One round of one workload.

use std::{
    hint::spin_loop,
    sync::{
        Barrier, OnceLock,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use crate::Workload;

const ROUND: Duration = Duration::from_millis(30);
/// Several time slices' worth, so that threads are preempted in the middle of calls.
const TAIL_CALLS_PER_THREAD: usize = 200_000;

/// The wall time of one call as a calling thread sees it, while `threads` threads call at once.
///
/// All stop at the same time, so none gets a stretch without contention at the end.
pub fn mean_nanos(workload: &Workload, threads: usize) -> f64 {
    let run = || {
        let start = Instant::now();
        let calls = workload.run_for(ROUND);
        (start.elapsed(), calls)
    };
    let runs = if threads == 1 { vec![run()] } else { on_separate_cores(threads, run) };
    let time: Duration = runs.iter().map(|&(time, _)| time).sum();
    let calls: usize = runs.iter().map(|&(_, calls)| calls).sum();
    time.as_nanos() as f64 / calls as f64
}

/// The wall time over all the calls that `threads` threads make in a round, wherever the system runs them.
pub fn nanos_between_calls(workload: &Workload, threads: usize) -> f64 {
    let (ready, start) = (Barrier::new(threads), OnceLock::new());
    let run = || {
        ready.wait();
        let end = *start.get_or_init(Instant::now) + ROUND;
        workload.run_for(end.saturating_duration_since(Instant::now()))
    };
    let calls: usize = match threads {
        1 => run(),
        2 => on_separate_cores(threads, run).into_iter().sum(),
        _ => thread::scope(|scope| {
            let callers: Vec<_> = (0..threads).map(|_| scope.spawn(run)).collect();
            callers.into_iter().map(|caller| caller.join().expect("the intended answers")).sum()
        }),
    };
    start.get().expect("a thread has run").elapsed().as_nanos() as f64 / calls as f64
}

/// Threads that shared a core would take turns and never contend, so each is pinned to its own.
fn on_separate_cores<T: Send>(threads: usize, run: impl Fn() -> T + Sync) -> Vec<T> {
    let cores = core_affinity::get_core_ids().expect("the list of cores");
    let cores = cores.get(..threads).expect("a core for each thread");
    let ready = AtomicUsize::new(0);
    let run_on = |core| {
        let is_pinned = core_affinity::set_for_current(core);
        // A spinning barrier: a sleeping one would release its threads one after another.
        ready.fetch_add(1, SeqCst);
        while ready.load(SeqCst) < threads {
            spin_loop();
        }
        assert!(is_pinned, "cannot pin a thread to {core:?}");
        run()
    };
    thread::scope(|scope| {
        let callers: Vec<_> = cores.iter().map(|&core| scope.spawn(move || run_on(core))).collect();
        callers.into_iter().map(|caller| caller.join().expect("the intended answers")).collect()
    })
}

/// The 99.9th percentile of one call's time, over all the calls of `threads` threads.
pub fn p999_nanos(workload: &Workload, threads: usize) -> f64 {
    let clock = quanta::Clock::new();
    let start = Barrier::new(threads);
    // Not zero, so that the pages are faulted in before the calls begin.
    let mut samples = vec![u64::MAX; threads * TAIL_CALLS_PER_THREAD];
    thread::scope(|scope| {
        for share in samples.chunks_mut(TAIL_CALLS_PER_THREAD) {
            scope.spawn(|| {
                start.wait();
                workload.time_each(&clock, share);
            });
        }
    });
    let rank = samples.len() * 999 / 1000;
    *samples.select_nth_unstable(rank).1 as f64
}
