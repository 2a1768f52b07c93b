//! What the dashboard 1.8.9 sent while its pages were used in a browser, replayed byte for byte.
//!
//! The last request is the browser's own, less its cookie.
//! A listing's reply is kept, since the next push came of it.

use sentinel_std::{Outcome, secs};
use serde::Deserialize;

use crate::support::{Mocked, Service, passes, watching};

#[derive(Deserialize)]
struct Exchange {
    step: String,
    request: String,
    status: u16,
    reply: Option<String>,
}

/// Replays the recording up to and including the step that starts with `last`.
fn replay(last: &str) -> Service {
    let service = Service::new(include_str!("recorded/before.json"));
    let lines = include_str!("recorded/exchanges.jsonl").lines();
    let exchanges: Vec<Exchange> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    let end = exchanges.iter().rposition(|exchange| exchange.step.starts_with(last)).unwrap();
    for Exchange { step, request, status, reply } in &exchanges[..=end] {
        let answer = service.port.dashboard.send(request);
        assert_eq!(answer.status, *status, "{step}: {}", answer.body);
        if let Some(reply) = reply {
            assert_eq!(answer.body, *reply, "{step}");
        }
    }
    service
}

fn count(mut passes: impl FnMut() -> bool) -> usize {
    (0..100).filter(|_| passes()).count()
}

#[test]
fn the_recording_leaves_a_file_that_a_restart_keeps() {
    let service = replay("browser");
    assert_eq!(service.text(), include_str!("recorded/after.json"));
    assert_eq!(passes(&watching([&service.path]), "/ok"), 3);
}

#[test]
fn the_flow_page_takes_effect_and_the_hourly_quota_stays_hourly() {
    let service = replay("flow: add from the call tree");
    assert_eq!(
        ["/ok", "a+b 100% 订单", "/slow", "/api/x"].map(|name| service.passes(name)),
        [3, 2, 4, 50]
    );

    assert!(service.sentinel.named("sms").weight(36_000).check().is_ok());
    service.sentinel.clock().advance(secs(3000));
    assert_eq!(service.passes("sms"), 0);
}

#[test]
fn the_degrade_page_takes_effect() {
    let failures_let_in = |sentinel: &Mocked| {
        count(|| sentinel.named("/fail").try_enter().map(|call| call.end(Outcome::Failure)).is_ok())
    };
    assert_eq!(failures_let_in(&replay("flow: delete").sentinel), 100);
    assert_eq!(failures_let_in(&replay("degrade: add").sentinel), 5);
}

#[test]
fn the_hot_parameter_page_takes_effect() {
    let Service { sentinel, .. } = &replay("hot parameter: add");
    let for_user = |id: u32| count(|| sentinel.named("/users/{id}").key(id).check().is_ok());
    assert_eq!([1, 7].map(for_user), [2, 6]);
}

#[test]
fn the_authority_page_takes_effect() {
    let admitted = |service: Service| {
        ["web", "bot"].map(|origin| service.sentinel.named("/slow").origin(origin).check().is_ok())
    };
    assert_eq!(admitted(replay("authority: add")), [true, false]);
    assert_eq!(admitted(replay("authority: make")), [false, true]);
}

#[test]
fn the_system_page_takes_effect() {
    let Service { sentinel, .. } = &replay("system: add");
    assert_eq!(count(|| sentinel.named("page").inbound().check().is_ok()), 8);
}
