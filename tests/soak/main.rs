//! 64 threads on one instance, with reloads, floods of new names and keys, panics and cancellations.
//! It is a program of its own, because it counts allocations.
//!
//! `SOAK_SECONDS` makes it run for that long, on an instance of the default sizes.

mod reloads;
mod tally;
mod worker;

use std::{
    alloc::System,
    env,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use sentinel_std::{Sentinel, Sizes};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tally::Tally;
use worker::{Shared, Stint, Worker};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const THREADS: u64 = 64;
/// After each, the threads rest while the totals and the memory are read.
const ROUNDS: u32 = 20;
const CALLS_IN_A_SHORT_ROUND: u64 = 150;

/// Tables that the short run fills in its first rounds.
const SMALL_TABLES: Sizes = Sizes {
    traffic_resources: 32,
    traffic_nodes: 64,
    keys_per_rule: 64,
    origins_per_rule: 64,
    ..Sizes::SERVER
};

fn bytes_in_use() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

/// Gives the memory in use after each round.
fn run_rounds(shared: &Shared, stint: impl Fn() -> Stint) -> (Tally, Vec<usize>) {
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..THREADS).map(|seed| {
            let ((order, stints), (report, tallies)) = (mpsc::channel(), mpsc::channel());
            scope.spawn(move || {
                let mut worker = Worker::new(shared, seed);
                stints.iter().try_for_each(|stint| report.send(worker.work(stint)).ok())
            });
            (order, tallies)
        }));
        let mut total = Tally::default();
        let memory = Vec::from_iter((0..ROUNDS).map(|_| {
            let stint = stint();
            workers.iter().for_each(|(order, _)| order.send(stint).unwrap());
            for (_, tallies) in &workers {
                total.add(&tallies.recv().expect("a thread failed"));
            }
            shared.end_the_last_call(&mut total);
            total.assert_matches(&shared.sentinel);
            // So that each reading is of the same rules.
            reloads::unload(&shared.sentinel);
            bytes_in_use()
        }));
        (total, memory)
    })
}

#[test]
fn memory_stays_flat_and_the_totals_add_up() {
    let length =
        env::var("SOAK_SECONDS").ok().map(|text| Duration::from_secs(text.parse().unwrap()));
    let sizes = if length.is_some() { Sizes::SERVER } else { SMALL_TABLES };
    let shared = Shared::new(Sentinel::builder().sizes(sizes).build());
    // The short run counts calls, so that a slow machine fills the tables all the same.
    let stint = || {
        length.map_or(Stint::Calls(CALLS_IN_A_SHORT_ROUND), |all| {
            Stint::Until(Instant::now() + all / ROUNDS)
        })
    };
    let (total, memory) = run_rounds(&shared, stint);

    let overflow = shared.sentinel.overflow_counts();
    println!("{total}\n{overflow:?}\nbytes in use after each round: {memory:?}");
    total.assert_met_everything();
    assert!(overflow.resources > 0 && overflow.nodes > 0 && overflow.keys_replaced > 0);

    let (filling, full) = memory.split_at(memory.len() / 2);
    let [when_full, later] = [filling, full].map(|rounds| *rounds.iter().max().unwrap());
    assert!(later <= when_full + when_full / 20, "memory grew from {when_full} to {later} bytes");
}
