//! Calls under a shared limit that is not reached, beside one script call for each.

use std::time::Instant;

use harness::{Figures, median};
use sentinel_std::{Cluster, Outcome, Rule, Sentinel, cluster::TokenClient, ms, rules};

use crate::{Fallible, redis_server::RedisServer};

const ROUNDS: usize = 11;
/// The least that a limiter on Redis can do for a call.
const COUNTER: &str =
    "if redis.call('INCR', KEYS[1]) == 1 then redis.call('PEXPIRE', KEYS[1], 1000) end return 1";

pub fn measure() -> Fallible<Figures> {
    let redis = RedisServer::start(&[]);
    let sentinel =
        Sentinel::builder().token_source(TokenClient::redis(redis.url()).connect()?).build();
    sentinel.load(&rules![
        Rule::rate("leased", 1_000_000_000).shared(Cluster::global(1)),
        Rule::key_rate("unleased", 100).shared(Cluster::global(2)),
    ])?;
    let (leased, unleased) = (sentinel.resource("leased")?, sentinel.resource("unleased")?);
    let (mut connection, script) =
        (redis::Client::open(redis.url())?.get_connection()?, redis::Script::new(COUNTER));

    let (start, (scripts_before, _)) = (Instant::now(), scripts_run(&redis)?);
    while start.elapsed() < ms(3000) {
        (0..5).try_for_each(|_| leased.check())?;
        std::thread::sleep(ms(1));
    }
    let steady = (scripts_run(&redis)?.0 - scripts_before) / start.elapsed().as_secs_f64();

    let mut key = 0;
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let ours = calls_a_second(1000, || {
            leased.enter()?.end(Outcome::Success);
            Ok(())
        })?;
        let peer = calls_a_second(10, || Ok(script.key("counter").invoke(&mut connection)?))?;
        let asking = calls_a_second(10, || {
            key += 1;
            Ok(unleased.key(key % 10_000).check()?)
        })?;
        rounds.push([ours, peer, asking, ours / peer]);
    }
    let mut figures = Figures::default();
    figures.add("steady_scripts_per_second", steady);
    let names = [
        "leased_calls_per_second",
        "round_trips_per_second",
        "unleased_calls_per_second",
        "redis_vs_round_trip",
    ];
    for (place, name) in names.into_iter().enumerate() {
        figures.add(name, median(&rounds.iter().map(|round| round[place]).collect::<Vec<_>>()));
    }
    Ok(figures)
}

fn calls_a_second(batch: u32, mut call: impl FnMut() -> Fallible<()>) -> Fallible<f64> {
    let (start, mut calls) = (Instant::now(), 0);
    while start.elapsed() < ms(300) {
        (0..batch).try_for_each(|_| call())?;
        calls += batch;
    }
    Ok(f64::from(calls) / start.elapsed().as_secs_f64())
}

/// The scripts that Redis has run, and the microseconds of processor time that it has used in all.
pub fn scripts_run(redis: &RedisServer) -> Fallible<(f64, f64)> {
    let info: String = redis.query(&["INFO", "all"]);
    let number = |name: &str| -> Fallible<f64> {
        let rest = info.split_once(name).ok_or(name)?.1;
        Ok(rest.split([',', '\r']).next().unwrap_or(rest).parse()?)
    };
    Ok((
        number("cmdstat_evalsha:calls=")?,
        (number("used_cpu_sys:")? + number("used_cpu_user:")?) * 1e6,
    ))
}
