//! A device gateway under a burst and a failing uplink, in real time.
//!
//! Sensors send readings. Each has its own limit, what passes is paced onto the uplink, and a breaker
//! stops the gateway from hammering the uplink while it is down.

use std::{
    error::Error,
    ops::Range,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use sentinel_std::{
    BreakerChange, BreakerState, CallError, Cause, Observer, Rule, Sentinel, ms, percent, rules,
};

const RULES: &[Rule] = &rules![
    Rule::key_rate("reading", 20).per(ms(500)),
    Rule::rate("uplink", 100).paced(ms(100)),
    Rule::error_ratio("uplink", percent(50)).window(ms(250)).open_for(ms(600)),
];

const TICK: Duration = ms(10);
const ROW: Duration = ms(250);
const ROWS: usize = 16;
const BURST: Range<Duration> = ms(500)..ms(1250);
const OUTAGE: Range<Duration> = ms(1750)..ms(2750);

/// What became of the readings of one row of the table.
#[derive(Clone, Default)]
struct Row {
    sent: usize,
    paced: usize,
    limited: usize,
    failed: usize,
    broken: usize,
    breaker: Vec<BreakerState>,
}

struct Journal {
    started: Instant,
    rows: Mutex<Vec<Row>>,
}

impl Journal {
    fn write(&self, time: Duration, write: impl FnOnce(&mut Row)) {
        let row = (time.as_millis() / ROW.as_millis()) as usize;
        write(&mut self.rows.lock().unwrap()[row.min(ROWS - 1)]);
    }
}

impl Observer for Journal {
    fn breaker_changed(&self, _resource: &str, change: &BreakerChange) {
        self.write(self.started.elapsed(), |row| row.breaker.push(change.to));
    }
}

type Gateway = Sentinel<sentinel_std::SystemClock, ((), Journal)>;

fn transmit(time: Duration) -> Result<(), &'static str> {
    if OUTAGE.contains(&time) { Err("no carrier") } else { Ok(()) }
}

fn forward(sentinel: &Gateway, journal: &Journal, sensor: u32) {
    let arrived = journal.started.elapsed();
    if sentinel.named("reading").key(sensor).check().is_err() {
        return journal.write(arrived, |row| row.limited += 1);
    }
    let result = sentinel.call("uplink", || transmit(journal.started.elapsed()));
    let has_waited = journal.started.elapsed() - arrived > ms(2);
    journal.write(arrived, |row| match result {
        Ok(()) if has_waited => row.paced += 1,
        Ok(()) => row.sent += 1,
        Err(CallError::Refused(refusal)) if refusal.cause() == Cause::BreakerOpen => {
            row.broken += 1
        }
        Err(CallError::Refused(_)) => row.limited += 1,
        Err(_) => row.failed += 1,
    });
}

/// The sensors that send at this tick. Eight take turns, and in the burst two more send without pause.
fn senders(tick: u32) -> impl Iterator<Item = u32> {
    let steady = tick.is_multiple_of(2).then_some(tick / 2 % 8);
    steady.into_iter().chain([8, 9].into_iter().filter(move |_| BURST.contains(&(TICK * tick))))
}

fn print_row(index: usize, row: &Row) {
    let time = ROW * index as u32;
    let event = match time {
        _ if BURST.contains(&time) => "burst",
        _ if OUTAGE.contains(&time) => "outage",
        _ => "",
    };
    let kinds = [
        ("#", row.sent),
        ("=", row.paced),
        ("!", row.failed),
        ("-", row.limited),
        ("x", row.broken),
    ];
    let counts: String = kinds.iter().map(|(_, count)| format!("{count:8}")).collect();
    let bar: String = kinds.iter().map(|(mark, count)| mark.repeat(count.div_ceil(2))).collect();
    let breaker: String = row.breaker.iter().map(|state| format!(" > {state}")).collect();
    let breaker = if breaker.is_empty() { breaker } else { format!("  breaker{breaker}") };
    println!("{:4.2} s {event:7}{counts}  {bar}{breaker}", time.as_secs_f32());
}

fn main() -> Result<(), Box<dyn Error>> {
    let builder = Sentinel::builder();
    let journal = Journal { started: Instant::now(), rows: Mutex::new(vec![Row::default(); ROWS]) };
    let sentinel = builder.observer(journal).build();
    let ((), journal) = sentinel.hooks();
    sentinel.load(RULES)?;
    RULES.iter().for_each(|rule| println!("{rule}"));
    println!("\n  time          # sent = paced  ! fail - limit  x open");

    let sleep_until =
        |time: Duration| thread::sleep(time.saturating_sub(journal.started.elapsed()));
    thread::scope(|threads| {
        let sentinel = &sentinel;
        threads.spawn(move || {
            for index in 0..ROWS {
                // A reading may wait its turn for a while after its row is over.
                sleep_until(ROW * (index as u32 + 1) + ms(150));
                print_row(index, &journal.rows.lock().unwrap()[index]);
            }
        });
        for tick in (0..).take_while(|tick| TICK * *tick < ROW * ROWS as u32) {
            sleep_until(TICK * tick);
            for sensor in senders(tick) {
                threads.spawn(move || forward(sentinel, journal, sensor));
            }
        }
    });

    let uplink = sentinel.resource("uplink")?;
    let totals = uplink.node().totals().unwrap_or_default();
    let state = uplink.breaker_state().ok_or("the uplink has no breaker")?;
    println!(
        "\nuplink: {} passed, of which {} failed; {} refused; the breaker is {state}",
        totals.passed, totals.failed, totals.refused
    );
    Ok(())
}
