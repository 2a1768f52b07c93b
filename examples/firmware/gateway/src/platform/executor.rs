//! Embassy's executor in a loop that times its sleep, which gives system rules their CPU use.
#![allow(unsafe_code)]

use embassy_executor::{Spawner, raw::Executor};
use portable_atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use sentinel_nostd::percent;
use static_cell::StaticCell;

use crate::limits::SENTINEL;

static HAS_WORK: AtomicBool = AtomicBool::new(false);
static IDLE_TICKS: AtomicU32 = AtomicU32::new(0);

// SAFETY: Embassy calls this symbol when a task wakes, and nothing else defines it.
#[unsafe(export_name = "__pender")]
fn on_wake(_: *mut ()) {
    HAS_WORK.store(true, Relaxed);
}

pub fn run(spawn: impl FnOnce(Spawner)) -> ! {
    static EXECUTOR: StaticCell<Executor> = StaticCell::new();
    let executor = &*EXECUTOR.init(Executor::new(core::ptr::null_mut()));
    spawn(executor.spawner());
    loop {
        // SAFETY: this is the only place that polls, so a poll never runs inside another.
        unsafe { executor.poll() };
        // With interrupts masked, so that the handler that wakes the chip does not count as idle.
        critical_section::with(|section| {
            if !HAS_WORK.swap(false, Relaxed) {
                IDLE_TICKS.add(board::sleep(section), Relaxed);
            }
        });
    }
}

/// Call it once a second.
pub fn report_last_seconds_cpu() {
    let idle = IDLE_TICKS.swap(0, Relaxed) / (board::TIMER_HZ / 100);
    SENTINEL.set_cpu_use(Some(percent(100u32.saturating_sub(idle))));
}
