//! A bad day for the gateway, with a check of how it copes. A failed check stops the emulator.

use defmt::{assert, assert_eq, info, unwrap};
use embassy_time::{Duration, Instant, Timer, block_for};
use sentinel_nostd::{
    BreakerState, CallError, Cause, Refusal,
    wire::{DecodeError, UpdateError},
};

use crate::{
    gateway::{Gateway, NoCarrier},
    limits::{AIRTIME_MS_AN_HOUR, FRAMES_A_SECOND, PULSES_A_SECOND, SENTINEL},
};

/// Made by `sentinel compile update.json -o update.bin`.
const UPDATE: &[u8] = include_bytes!("../update.bin");

const PACKET_MS: u32 = 1500;
const PACKETS_AN_HOUR: u64 = AIRTIME_MS_AN_HOUR / PACKET_MS as u64;
const PACKETS_BEFORE_RESET: u64 = 15;

#[embassy_executor::task]
pub async fn run(gateway: Gateway) {
    if gateway.has_resumed {
        finish_the_airtime(gateway).await;
        info!("the gateway came through");
        semihosting::process::exit(0);
    }
    loose_contact(gateway).await;
    chatty_sensor(gateway).await;
    flaky_modem(gateway).await;
    busy_cpu(gateway).await;
    rule_update(gateway).await;
    reset_in_mid_budget(gateway).await;
}

/// Waits until every window of a second is empty, and the next one begins.
async fn pause() {
    Timer::at(Instant::from_secs(Instant::now().as_secs() + 3)).await;
    SENTINEL.hooks().1.flush();
}

async fn begin(title: &str) {
    pause().await;
    info!("--- {=str}", title);
}

fn pulses_counted_of(gateway: Gateway, pulses: u64) -> u64 {
    (0..pulses).for_each(|_| board::pulse_pin());
    gateway.take_pulses().into()
}

fn frames_accepted_of(gateway: Gateway, sensor: u32, frames: u64) -> u64 {
    (0..frames).filter(|_| gateway.accept_frame(sensor).is_ok()).count() as u64
}

async fn loose_contact(gateway: Gateway) {
    begin("a loose contact fires 200 interrupts").await;
    let counted = pulses_counted_of(gateway, 200);
    info!("the handler let {} through", counted);
    assert_eq!(counted, PULSES_A_SECOND);
    assert_eq!(unwrap!(SENTINEL.stats("pulse")).refused, 200 - PULSES_A_SECOND);
}

async fn chatty_sensor(gateway: Gateway) {
    begin("one sensor sends 20 frames at once, and five others send 2 each").await;
    let chatty = frames_accepted_of(gateway, 0xBAD, 20);
    let others: u64 = (1..=5).map(|sensor| frames_accepted_of(gateway, sensor, 2)).sum();
    info!("accepted {} from the one, and {} from the others", chatty, others);
    assert_eq!((chatty, others), (FRAMES_A_SECOND, 10));
}

async fn flaky_modem(gateway: Gateway) {
    begin("the modem hangs, and then loses its carrier").await;
    let hung = gateway.send_by_modem(core::future::pending()).await;
    assert_eq!(hung, Err(CallError::TimedOut));
    let (start, mut attempts) = (Instant::now(), 0);
    let refusal = loop {
        match gateway.send_by_modem(async { Err(NoCarrier) }).await {
            Err(CallError::Refused(refusal)) => break refusal,
            result => assert_eq!(result, Err(CallError::Failed(NoCarrier))),
        }
        attempts += 1;
        assert!(attempts < 10, "the breaker never opened");
    };
    assert_eq!((attempts, refusal.cause()), (4, Cause::BreakerOpen));
    assert!(start.elapsed() >= Duration::from_millis(600), "the attempts were not paced");

    Timer::after_micros(unwrap!(refusal.retry_after()).as_micros() as u64).await;
    assert_eq!(gateway.send_by_modem(async { Ok(()) }).await, Ok(()));
    assert_eq!(gateway.modem.breaker_state(), Some(BreakerState::Closed));
    info!("the modem was left alone until it was back");
}

async fn busy_cpu(gateway: Gateway) {
    let shed_of_ten = || {
        let cause = |sensor| gateway.accept_frame(sensor).err().as_ref().map(Refusal::cause);
        (1..=10).filter(|&sensor| cause(sensor) == Some(Cause::Cpu)).count()
    };
    begin("a long computation leaves no idle time").await;
    block_for(Duration::from_secs(5));
    let while_busy = shed_of_ten();
    Timer::after_secs(20).await;
    let once_idle = shed_of_ten();
    info!("of 10 frames, {} were shed while it ran and {} afterwards", while_busy, once_idle);
    assert!(while_busy > 0 && once_idle == 0);
}

async fn rule_update(gateway: Gateway) {
    begin("tighter rules arrive, and then damaged copies of them").await;
    unwrap!(gateway.update_rules(UPDATE));
    let mut damaged = [0; UPDATE.len()];
    damaged.copy_from_slice(UPDATE);
    damaged[UPDATE.len() / 2] ^= 1;
    for (bytes, cause) in [
        (&damaged[..], DecodeError::Corrupt),
        (&UPDATE[..UPDATE.len() - 1], DecodeError::Truncated),
    ] {
        assert_eq!(gateway.update_rules(bytes), Err(UpdateError::Decode(cause)));
    }
    assert_eq!((pulses_counted_of(gateway, 20), frames_accepted_of(gateway, 1, 3)), (5, 1));
    assert_eq!(gateway.radio.remaining(), Some(AIRTIME_MS_AN_HOUR), "a built-in rule is gone");
}

async fn send_packet(gateway: Gateway) -> Result<(), Refusal> {
    gateway.send_by_radio(PACKET_MS, Timer::after_millis(PACKET_MS.into())).await
}

async fn reset_in_mid_budget(gateway: Gateway) {
    begin("the radio spends part of its hour, and the chip resets").await;
    for _ in 0..PACKETS_BEFORE_RESET {
        unwrap!(send_packet(gateway).await);
    }
    info!("{} ms of airtime are left", unwrap!(gateway.radio.remaining()));
    board::reset();
}

async fn finish_the_airtime(gateway: Gateway) {
    info!("after the reset, {} ms of airtime are left", unwrap!(gateway.radio.remaining()));
    for _ in PACKETS_BEFORE_RESET..PACKETS_AN_HOUR {
        unwrap!(send_packet(gateway).await);
    }
    let refusal = unwrap!(send_packet(gateway).await.err(), "the reset granted fresh airtime");
    info!("the next packet may go in {} s", unwrap!(refusal.retry_after()).as_secs());
}
