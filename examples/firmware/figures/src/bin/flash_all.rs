//! Every kind of rule, the decoder, and calls with all that those rules read. It is sized, never run.
#![no_std]
#![no_main]

use core::hint::black_box;

use figures::{
    EveryKind,
    clock::{DriverClock, advance},
};
use sentinel_nostd::{Key, Outcome, Rule, Sentinel, percent, rules};

static SENTINEL: Sentinel<DriverClock, EveryKind> = Sentinel::new(DriverClock);

const RULES: &[Rule] = &rules![Rule::rate("modem", 10), Rule::error_ratio("modem", percent(50))];

#[board::entry]
fn main() -> ! {
    loop {
        advance(black_box(1));
        black_box(SENTINEL.load(black_box(RULES)).is_ok());
        black_box(SENTINEL.load_compiled(0, black_box(&[])).is_ok());
        SENTINEL.set_cpu_use(black_box(Some(percent(50))));
        let Ok(modem) = SENTINEL.resource(black_box("modem")) else { continue };
        let call = modem.inbound().origin(black_box("meter")).key(black_box(Key::Unsigned(7)));
        black_box(call.check().is_ok());
        if let Ok(entry) = call.try_enter() {
            entry.end(black_box(Outcome::Success));
        }
    }
}
