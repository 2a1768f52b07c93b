//! Kills, pauses and restarts Redis under a fleet's load, and fails unless the fleet rides it out.

use std::{thread, time::Duration};

use sentinel_std::secs;

use crate::{
    Fallible,
    redis_server::RedisServer,
    windows::{SECOND, fullest, within},
    worker::{Fleet, LIMITS, now},
};

const SECONDS: u64 = 27;
/// Far above the deadline of 20 ms, for a busy machine, and far below each failure's length.
const HANG: Duration = secs(1);

type Event = (u64, fn(&mut RedisServer));
const EVENTS: [Event; 5] = [
    (3, RedisServer::kill),
    (6, RedisServer::restart),
    (11, |redis| redis.set_paused(true)),
    (14, |redis| redis.set_paused(false)),
    (20, RedisServer::restart),
];
/// The seconds by which it must have recovered, and those in which shares must keep it going.
const RECOVERED: [u64; 3] = [9, 18, 25];
const ON_SHARES: [u64; 2] = [4, 12];

pub fn run() -> Fallible<()> {
    let mut redis = RedisServer::start(&[]);
    let fleet = Fleet::start(&redis.url(), SECONDS)?;
    let at = {
        let began = fleet.began;
        move |second: u64| began + second * SECOND
    };
    for (second, event) in EVENTS {
        thread::sleep(Duration::from_micros(at(second).saturating_sub(now())));
        event(&mut redis);
    }
    let record = fleet.finish()?;
    println!(
        "outages {}, calls over 15 ms {}, longest {:?}",
        record.outages, record.slow_calls, record.longest_call
    );
    let mut faults = Vec::new();
    faults.extend((record.longest_call >= HANG).then(|| "a call hung".to_owned()));
    faults.extend((record.outages < 12).then(|| "a worker missed a failure".to_owned()));
    for (limit, starts) in LIMITS.iter().zip(&record.starts) {
        let part = |calls: u64| calls as f64 / limit.count as f64;
        let seconds = (0..SECONDS)
            .map(|second| format!("{:.2}", part(within(starts, at(second), at(second + 1)))));
        let most = part(fullest(limit, starts));
        println!(
            "{:9} fullest window {most:.3}; by second {}",
            limit.name,
            seconds.collect::<Vec<_>>().join(" ")
        );
        faults
            .extend((most > 1.1).then(|| format!("{} reached {most:.3} of its limit", limit.name)));
        if limit.period.is_none_or(|period| period == 1) {
            let expected = RECOVERED
                .map(|second| (second, 0.85))
                .into_iter()
                .chain(ON_SHARES.map(|second| (second, 0.5)));
            let short = expected.filter(|&(second, least)| {
                part(within(starts, at(second), at(second + 2))) / 2.0 < least
            });
            faults.extend(short.map(|(second, _)| {
                format!("{} admitted too little from second {second}", limit.name)
            }));
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("; ").into()) }
}
