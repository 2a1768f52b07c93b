//! Rules that a fleet shares. The tests that need Redis or Java's token server are ignored unless asked for.

mod away;
mod firmware;
mod java;
mod layers;
mod link;
mod pools;
mod redis_rules;
mod redis_server;
mod redis_tokens;
mod script;
mod shares;
mod slow_redis;

use std::{
    thread,
    time::{Duration, Instant},
};

use sentinel_std::{
    Clock, Rule, Sentinel,
    cluster::{TokenClient, TokenClientBuilder},
    secs,
};

/// A `+` for each call that passes and a `-` for each that is refused.
fn answers<C: Clock>(sentinel: &Sentinel<C>, calls: usize) -> String {
    (0..calls).map(|_| if sentinel.named("r").check().is_ok() { '+' } else { '-' }).collect()
}

fn passes<C: Clock>(sentinel: &Sentinel<C>, calls: usize) -> usize {
    answers(sentinel, calls).matches('+').count()
}

/// One process of a fleet. Its deadline is long, so that a busy machine is no outage.
fn member(client: TokenClientBuilder, rules: &[Rule<'_>]) -> (Sentinel, TokenClient) {
    let client = client.deadline(secs(1)).connect().unwrap();
    let sentinel = Sentinel::builder().token_source(client.clone()).build();
    sentinel.load(rules).unwrap();
    (sentinel, client)
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < secs(30), "it never came about");
        thread::sleep(Duration::from_millis(10));
    }
}
