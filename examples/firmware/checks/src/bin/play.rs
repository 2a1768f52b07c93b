//! Plays the host's file `steps.bin`, and prints the answers as `sentinel replay --answers` does.
#![no_std]
#![no_main]

use core::time::Duration;

use heapless::Vec;
use semihosting::{fs::File, io::Read, println};
use sentinel_nostd::{
    Decimal, Entry, Features, Key, MockClock, Outcome, Ratio, Sentinel, Sizes, Stats, capacity,
};
use steps::{Argument, Call, LONGEST_STEP, MOST_ARGUMENTS, Step};

capacity! {
    /// Enough for any one scenario, within the microbit's 16 KiB.
    struct OneScenario(
        Sizes {
            resources: 4,
            traffic_resources: 4,
            name_bytes: 15,
            rules: 5,
            nodes: 14,
            traffic_nodes: 14,
            keys: 7,
            keys_per_rule: 7,
            lanes: 8,
            origins_per_rule: 4,
            listed: 4,
            holds: 16,
        },
        Features::ALL_RULES,
    );
}

static SENTINEL: Sentinel<MockClock, OneScenario> = Sentinel::new(MockClock::new());

struct Running {
    ends: Duration,
    entry: Entry<'static, MockClock, OneScenario>,
    outcome: Outcome,
}

/// The running calls, in order of ending and then of arrival.
#[derive(Default)]
struct Player(Vec<Running, 64>);

impl Player {
    fn take(&mut self, step: Step<'_>) {
        match step {
            Step::At(time) => self.advance_to(time),
            Step::Rules(bytes) => SENTINEL.load_compiled(0, bytes).unwrap(),
            Step::Load(load) => {
                SENTINEL.set_load_average(load.map(|(whole, rest)| Decimal::new(whole, rest)))
            }
            Step::Cpu(usage) => SENTINEL.set_cpu_use(usage.map(Ratio::from_billionths)),
            Step::Call(call) => self.call(&call),
            Step::Stats(resource) => {
                let Stats { passed, refused, completed, failed, active, .. } =
                    SENTINEL.stats(resource).unwrap_or_default();
                println!(
                    "pass={passed} block={refused} complete={completed} error={failed} active={active}"
                );
            }
        }
    }

    fn advance_to(&mut self, time: Duration) {
        while self.0.first().is_some_and(|call| call.ends <= time) {
            let call = self.0.remove(0);
            SENTINEL.clock().set(call.ends);
            call.entry.end(call.outcome);
        }
        SENTINEL.clock().set(time);
    }

    #[inline(never)]
    fn call(&mut self, step: &Call<'_>) {
        let keys: Vec<_, MOST_ARGUMENTS> = step.arguments.into_iter().flatten().map(key).collect();
        let mut call =
            SENTINEL.named(step.resource).args(&keys).weight(step.weight).entrance(step.entrance);
        if let Some(origin) = step.origin {
            call = call.origin(origin);
        }
        if step.inbound {
            call = call.inbound();
        }
        if step.prioritized {
            call = call.prioritized();
        }
        let reservation = match call.reserve() {
            Ok(reservation) => reservation,
            Err(refusal) => return println!("block {}", refusal.kind().unwrap()),
        };
        let wait = reservation.wait();
        if wait.is_zero() {
            println!("pass");
        } else {
            let micros = (wait.as_nanos() + 500) / 1000;
            println!("wait {}.{:03}", micros / 1000, micros % 1000);
        }
        let ends = SENTINEL.clock().elapsed() + wait + step.took;
        let outcome = if step.fails { Outcome::Failure } else { Outcome::Success };
        let place = self.0.partition_point(|call| call.ends <= ends);
        let running = Running { ends, entry: reservation.start(), outcome };
        assert!(self.0.insert(place, running).is_ok(), "too many calls run at once");
    }
}

fn key(argument: Argument<'_>) -> Key<'_> {
    match argument {
        Argument::Absent => Key::Absent,
        Argument::Unsigned(value) => Key::Unsigned(value),
        Argument::Signed(value) => Key::Signed(value),
        Argument::Bytes(bytes) => Key::Bytes(bytes),
    }
}

fn play() {
    let mut file = File::open(c"steps.bin").unwrap();
    let (mut player, mut length, mut buffer) = (Player::default(), [0; 2], [0; LONGEST_STEP]);
    while file.read_exact(&mut length).is_ok() {
        let bytes = &mut buffer[..u16::from_le_bytes(length).into()];
        file.read_exact(bytes).unwrap();
        player.take(postcard::from_bytes(bytes).unwrap());
    }
}

#[board::entry]
fn main() -> ! {
    board::stack::used_by(&mut play).expect("the stack overflowed");
    semihosting::process::exit(0)
}
