//! Every kind of rule, the decoder, and every form of call. It is linked, never run.
//!
//! It has no allocator, and its panic handler calls a function that does not exist. So it links only if
//! nothing allocates and the optimiser has removed every path to a panic.
#![no_std]
#![no_main]

#[cfg(feature = "plant-allocator")]
extern crate alloc;

use core::{
    hint::black_box as any,
    panic::PanicInfo,
    pin::{Pin, pin},
    task::{Context, Poll, Waker},
};

use sentinel_nostd::{
    AsyncClock, BlockingClock, Clock, Decimal, Features, Key, Outcome, Rule, Sentinel, Sizes,
    capacity, ms, percent, rules, secs,
};

capacity! {
    /// Every table and every feature, within the microbit's RAM.
    struct Everything(
        Sizes {
            resources: 2,
            traffic_resources: 1,
            rules: 4,
            nodes: 3,
            traffic_nodes: 2,
            keys: 7,
            keys_per_rule: 2,
            lanes: 3,
            origins_per_rule: 2,
            listed: 3,
            holds: 4,
            ..Sizes::MEDIUM
        },
        Features::ALL,
    );
}

static SENTINEL: Sentinel<AnyClock, Everything> = Sentinel::new(AnyClock);

const RULES: &[Rule] = &rules![
    Rule::rate("modem", 10).warm_up(secs(5)).paced(ms(500)),
    Rule::error_ratio("modem", percent(50)),
    Rule::key_rate("modem", 5),
    Rule::allow("modem", "meter"),
    Rule::system().max_cpu(percent(80)),
];

struct AnyClock;

impl Clock for AnyClock {
    const TICKS_PER_SECOND: u32 = 32_768;

    fn now(&self) -> u64 {
        any(0)
    }
}

impl BlockingClock for AnyClock {
    fn block_until(&self, tick: u64) {
        any(tick);
    }
}

impl AsyncClock for AnyClock {
    type Sleep<'a> = AnyTime<()>;

    fn sleep_until(&self, tick: u64) -> AnyTime<()> {
        any(tick);
        AnyTime(())
    }
}

/// A future that may be ready at any poll. Unlike an `async` block, it has no panic of its own.
struct AnyTime<T>(T);

impl<T: Copy> Future for AnyTime<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<T> {
        any(Poll::Ready(self.0))
    }
}

fn load() {
    any(SENTINEL.set_seed(any(7)));
    any(&SENTINEL.load(any(RULES)));
    any(&SENTINEL.load_compiled(any(0), any(&[])));
    SENTINEL.set_cpu_use(any(Some(percent(50))));
    SENTINEL.set_load_average(any(Some(Decimal::ZERO)));
}

fn call() {
    let Ok(modem) = SENTINEL.resource(any("modem")) else { return };
    let call = if any(true) { modem.to_call() } else { SENTINEL.named(any("modem")) };
    let call = any(call.args(any(&[Key::Absent])).origin("meter").entrance("radio"));
    if let Err(refusal) = call.check() {
        any((refusal.cause(), refusal.kind(), refusal.rule(), refusal.retry_after()));
    }
    for entry in [call.try_enter(), call.enter()].into_iter().flatten() {
        entry.end(any(Outcome::Success));
    }
    any(&call.reserve().map(|turn| turn.wait()));
    any(&call.try_call(|| any(Ok::<(), u8>(()))));
    let mut run = pin!(call.run(AnyTime(Ok::<(), u8>(()))).timeout(any(secs(5))));
    while run.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {}
    any((modem.stats(), modem.node().minute(), modem.breaker_state(), call.remaining()));
}

fn report_and_save() {
    let mut buffer = [0; 64];
    any(&SENTINEL.encode_stats(any(&mut buffer)));
    any(&SENTINEL.save_spent(any(&mut buffer)));
    any(&SENTINEL.restore_spent(any(&buffer), any(secs(60))));
}

fn plant() {
    #[cfg(feature = "plant-panic")]
    any(RULES[any(0)]);
    #[cfg(feature = "plant-allocator")]
    any(alloc::boxed::Box::new(0));
    #[cfg(feature = "plant-float")]
    any(any(1.0f32) * any(2.0));
}

#[board::entry]
fn main() -> ! {
    loop {
        load();
        call();
        report_and_save();
        plant();
    }
}

#[panic_handler]
#[allow(unsafe_code)]
fn panic(_: &PanicInfo<'_>) -> ! {
    // SAFETY: no program that calls it can be linked.
    unsafe extern "C" {
        safe fn a_panic_is_reachable() -> !;
    }
    a_panic_is_reachable()
}
