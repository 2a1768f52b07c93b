//! A timer interrupt and a task race on one limit while the task reloads the rules.
//!
//! The calls come in rounds, so that the limit is reached a hundred times and not once. The clock stands
//! still within a round, so exactly the limit must pass, and the window must hold every call.
#![no_std]
#![no_main]

use core::cell::RefCell;

use critical_section::Mutex;
use semihosting::println;
use sentinel_nostd::{MockClock, Outcome, Rule, Sentinel, Small, percent, secs};

const ROUNDS: u64 = 100;
const CALLS_A_ROUND: u64 = 1000;
const LIMIT: u64 = 600;
const CALLS_BETWEEN_RELOADS: u64 = 23;
/// About 6,000 instructions, which leaves the task most of the time.
const INTERRUPT_PERIOD: u32 = board::TIMER_HZ / 163;

static SENTINEL: Sentinel<MockClock<1_000_000>, Small> = Sentinel::new(MockClock::with_tick_rate());
static TALLY: Mutex<RefCell<Tally>> = Mutex::new(RefCell::new(Tally::NEW));

#[derive(Clone, Copy)]
enum Task {
    Calling,
    Reloading,
    Counting,
}

#[derive(Clone, Copy)]
struct Tally {
    calls_left: u64,
    passed: u64,
    ended: u64,
    task: Task,
    /// The handler's calls, by what the task was doing.
    interrupted: [u64; 3],
}

impl Tally {
    const NEW: Self =
        Self { calls_left: 0, passed: 0, ended: 0, task: Task::Counting, interrupted: [0; 3] };
}

fn tally<R>(change: impl FnOnce(&mut Tally) -> R) -> R {
    critical_section::with(|section| change(&mut TALLY.borrow_ref_mut(section)))
}

/// The number of the next call, if the round has one left.
fn take_turn() -> Option<u64> {
    tally(|tally| {
        tally.calls_left = tally.calls_left.checked_sub(1)?;
        Some(tally.calls_left)
    })
}

/// Whether the call passed, and whether it had an end.
fn call(turn: u64) -> (bool, bool) {
    let call = SENTINEL.named("shared");
    if turn.is_multiple_of(2) {
        return (call.check().is_ok(), false);
    }
    let passed = call.try_enter().map(|entry| entry.end(Outcome::Success)).is_ok();
    (passed, passed)
}

fn count((passed, ended): (bool, bool)) {
    tally(|tally| {
        tally.passed += u64::from(passed);
        tally.ended += u64::from(ended);
    });
}

fn on_timer() {
    if let Some(turn) = take_turn() {
        count(call(turn));
        tally(|tally| tally.interrupted[tally.task as usize] += 1);
    }
}

fn while_doing<R>(task: Task, work: impl FnOnce() -> R) -> R {
    tally(|tally| tally.task = task);
    let result = work();
    tally(|tally| tally.task = Task::Counting);
    result
}

/// The limit stays, but it moves in the list, and the rules around it are edited and replaced.
fn reload(limit: Rule<'static>, version: u64) {
    let edited = Rule::concurrency("shared", 2 + version % 5).build();
    let replaced = match version % 2 {
        0 => Rule::error_ratio("shared", percent(50)).build(),
        _ => Rule::rate("other", version).build(),
    };
    let mut rules = [limit, edited, replaced];
    rules.rotate_left((version % 3) as usize);
    while_doing(Task::Reloading, || SENTINEL.load(&rules)).unwrap();
}

fn race(name: &str, limit: Rule<'static>) {
    tally(|tally| *tally = Tally::NEW);
    let (mut reloads, mut task_calls) = (0, 0u64);
    reload(limit, reloads);
    for round in 0..ROUNDS {
        SENTINEL.clock().advance(secs(10));
        tally(|tally| *tally = Tally { calls_left: CALLS_A_ROUND, passed: 0, ended: 0, ..*tally });
        while let Some(turn) = take_turn() {
            count(while_doing(Task::Calling, || call(turn)));
            task_calls += 1;
            if task_calls.is_multiple_of(CALLS_BETWEEN_RELOADS) {
                reloads += 1;
                reload(limit, reloads);
            }
        }
        let (seen, stats) = (tally(|tally| *tally), SENTINEL.stats("shared").unwrap());
        assert_eq!(seen.passed, LIMIT, "{name}, round {round}: calls that passed");
        assert_eq!(
            [stats.passed, stats.refused, stats.completed, stats.active],
            [LIMIT, CALLS_A_ROUND - LIMIT, seen.ended, 0],
            "{name}, round {round}: pass, block, complete, active"
        );
    }
    let [in_calls, in_reloads, elsewhere] = tally(|tally| tally.interrupted);
    let calls = task_calls + in_calls + in_reloads + elsewhere;
    assert_eq!(calls, ROUNDS * CALLS_A_ROUND);
    assert!(in_calls >= 1000 && in_reloads >= 1000, "too few interrupts for a race");
    println!(
        "{name}: {calls} calls, {reloads} reloads; {in_calls} interrupted a call, {in_reloads} a reload"
    );
}

#[board::entry]
fn main() -> ! {
    board::start_timer(INTERRUPT_PERIOD, on_timer);
    race("rate", Rule::rate("shared", LIMIT).build());
    race("strict", Rule::rate("shared", LIMIT).per(secs(2)).build());
    semihosting::process::exit(0)
}
