//! A CPU rule in a closed loop on the mock clock: admitted calls make the readings that shed calls.

use std::{collections::VecDeque, ops::RangeInclusive};

use sentinel_std::{Cause, Clock, Decimal, MockClock, Ratio, Rule, Sentinel, ms, percent, secs};

const SETTLED: RangeInclusive<f64> = 0.5..=0.65;

/// One half second to the next, as the sampler sees a machine.
#[derive(Clone, Copy, Debug)]
struct Workload {
    calls_per_reading: u32,
    /// The CPU use if every call were admitted.
    demand: f64,
    /// Use that shedding cannot remove.
    base: f64,
    /// The most that a reading is off by.
    noise: f64,
    /// Of a call's work, the shares that fall in its own reading and in those after it.
    spread: &'static [f64],
}

const PLAIN: Workload =
    Workload { calls_per_reading: 500, demand: 0.9, base: 0.0, noise: 0.0, spread: &[1.0] };

#[derive(Debug)]
struct Second {
    cpu: f64,
    admitted: u32,
    refused: u32,
}

struct Machine {
    sentinel: Sentinel<MockClock>,
    /// The work admitted in each half second, latest first.
    admitted_work: VecDeque<f64>,
    random: u64,
}

impl Machine {
    fn new() -> Self {
        let sentinel = Sentinel::with_clock(MockClock::new());
        sentinel.load(&[Rule::system().max_cpu(percent(60)).build()]).unwrap();
        Self { sentinel, admitted_work: VecDeque::new(), random: 1 }
    }

    /// From -1 to 1, the same in every run.
    fn wobble(&mut self) -> f64 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.random >> 32) as f64 / f64::from(1u32 << 31) - 1.0
    }

    fn half_second(&mut self, workload: Workload) -> (f64, u32) {
        let calls = workload.calls_per_reading;
        let mut admitted = 0;
        for _ in 0..calls {
            admitted += u32::from(self.sentinel.named("page").inbound().check().is_ok());
            self.sentinel.clock().advance(ms(500) / calls);
        }
        self.admitted_work.push_front(workload.demand * f64::from(admitted) / f64::from(calls));
        let work = self.admitted_work.iter().zip(workload.spread).map(|(work, share)| work * share);
        let cpu = (workload.base + work.sum::<f64>()).min(1.0);
        let reading = (cpu + workload.noise * self.wobble()).clamp(0.0, 1.0);
        self.sentinel.set_cpu_use(Some(Ratio::from_billionths((reading * 1e9) as u32)));
        (cpu, admitted)
    }

    fn run(&mut self, workload: Workload, seconds: usize) -> Vec<Second> {
        let second = |_| {
            let (first, last) = (self.half_second(workload), self.half_second(workload));
            let admitted = first.1 + last.1;
            let refused = 2 * workload.calls_per_reading - admitted;
            Second { cpu: (first.0 + last.0) / 2.0, admitted, refused }
        };
        (0..seconds).map(second).collect()
    }
}

#[track_caller]
fn assert_settled_after_ten(seconds: &[Second]) {
    assert!(seconds.iter().all(|second| second.admitted > 0), "{seconds:.2?}");
    assert!(seconds[10..].iter().all(|second| SETTLED.contains(&second.cpu)), "{seconds:.2?}");
}

#[track_caller]
fn assert_settles_and_recovers(workload: Workload) {
    let mut machine = Machine::new();
    assert_settled_after_ten(&machine.run(workload, 120));
    let calm = machine.run(Workload { demand: 0.5 - workload.base, ..workload }, 30);
    assert!(calm[10..].iter().all(|second| second.refused == 0), "{calm:.2?}");
}

#[test]
fn demand_for_90_percent_settles_at_60_and_recovers() {
    assert_settles_and_recovers(PLAIN);
    let seconds = Machine::new().run(PLAIN, 10);
    assert!(seconds[1..].iter().all(|second| second.cpu < 0.66), "{seconds:.2?}");
    assert!((seconds[9].cpu - 0.6).abs() < 0.005, "{seconds:.2?}");
}

#[test]
fn it_settles_on_noisy_readings() {
    assert_settles_and_recovers(Workload { noise: 0.05, ..PLAIN });
}

#[test]
fn it_settles_above_a_base_load() {
    assert_settles_and_recovers(Workload { base: 0.45, demand: 0.45, ..PLAIN });
}

#[test]
fn it_settles_at_twenty_calls_a_second() {
    assert_settles_and_recovers(Workload { calls_per_reading: 10, ..PLAIN });
}

#[test]
fn it_settles_when_work_lags_its_admission() {
    assert_settles_and_recovers(Workload { spread: &[0.0, 1.0], noise: 0.02, ..PLAIN });
    assert_settles_and_recovers(Workload { spread: &[0.25; 4], noise: 0.02, ..PLAIN });
}

#[test]
fn it_settles_when_demand_pins_the_reading_at_full() {
    assert_settles_and_recovers(Workload { demand: 10.0, ..PLAIN });
}

#[test]
fn a_neighbour_above_the_threshold_starves_no_second_and_is_soon_forgotten() {
    let mut machine = Machine::new();
    let crowded = machine.run(Workload { base: 0.95, ..PLAIN }, 60);
    assert!(crowded.iter().all(|second| second.admitted > 0), "{crowded:.2?}");
    assert!(crowded[59].admitted <= 4, "{crowded:.2?}");
    assert_settled_after_ten(&machine.run(Workload { base: 0.45, ..PLAIN }, 30));
}

#[test]
fn nothing_is_shed_until_a_reading_goes_over() {
    let seconds = Machine::new().run(Workload { demand: 0.55, noise: 0.04, ..PLAIN }, 30);
    assert!(seconds.iter().all(|second| second.refused == 0), "{seconds:.2?}");
}

#[test]
fn an_expired_cpu_reading_sheds_nothing_and_is_not_built_on() {
    let Machine { sentinel, .. } = Machine::new();
    let passes = || (0..100).filter(|_| sentinel.named("page").inbound().check().is_ok()).count();
    let read =
        |usage| sentinel.set_cpu_use_until(Some(usage), sentinel.clock().now() + 2_500_000_000);
    read(Ratio::ONE);
    sentinel.clock().advance(ms(2499));
    assert_eq!(passes(), 75);
    sentinel.clock().advance(ms(1));
    assert_eq!((passes(), sentinel.cpu_use()), (100, None));
    read(percent(60));
    assert_eq!(passes(), 100);
}

#[test]
fn an_expired_load_refuses_nothing() {
    let sentinel = Sentinel::with_clock(MockClock::new());
    sentinel.load(&[Rule::system().max_load(Decimal::whole(4)).build()]).unwrap();
    let enter = || sentinel.named("page").inbound().try_enter();
    let _running: Vec<_> = (0..20).map(|_| enter().unwrap()).collect();
    sentinel.set_load_average_until(Some(Decimal::whole(9)), 1_000_000_000);
    assert_eq!(enter().err().map(|refusal| refusal.cause()), Some(Cause::Load));
    sentinel.clock().advance(secs(1));
    assert!(enter().is_ok());
}
