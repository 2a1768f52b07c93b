//! The layer for any service.

use std::{
    future::{Ready, pending, ready},
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex},
};

use futures_util::FutureExt;
use sentinel_std::{
    Cause, Context, MockClock, Outcome, Refusal, Rule, Sentinel,
    layer::{BoxError, SentinelLayer},
    ms, rules, secs,
};
use tower::{Layer, Service, ServiceBuilder, ServiceExt, service_fn};

fn sentinel_with(rules: &[Rule<'_>]) -> Sentinel<MockClock> {
    let sentinel = Sentinel::with_clock(MockClock::new());
    sentinel.load(rules).unwrap();
    sentinel
}

fn halve(number: u32) -> Ready<io::Result<u32>> {
    ready(if number.is_multiple_of(2) { Ok(number / 2) } else { Err(io::Error::other("odd")) })
}

fn cause(error: BoxError) -> Cause {
    error.downcast::<Refusal>().unwrap().cause()
}

/// Completed, failed and active calls.
fn ends(sentinel: &Sentinel<MockClock>, name: &str) -> (u64, u64, u64) {
    let stats = sentinel.stats(name).unwrap();
    (stats.completed, stats.failed, stats.active)
}

#[tokio::test]
async fn services_of_one_layer_and_their_clones_share_a_limit() {
    let sentinel = sentinel_with(&rules![Rule::rate("halve", 2)]);
    let layer = SentinelLayer::new(&sentinel, "halve");
    let (first, second) = (layer.layer(service_fn(halve)), layer.layer(service_fn(halve)));
    assert_eq!(first.clone().oneshot(8).await.unwrap(), 4);
    assert_eq!(second.oneshot(7).await.unwrap_err().to_string(), "odd");
    assert_eq!(cause(first.oneshot(8).await.unwrap_err()), Cause::Rate);
    assert_eq!(ends(&sentinel, "halve"), (2, 1, 0));
}

#[tokio::test]
async fn a_request_names_its_resource_origin_arguments_and_weight() {
    struct Query(&'static str, &'static str, u32);
    let sentinel = sentinel_with(&rules![
        Rule::deny("db.orders", "guest"),
        Rule::key_rate("db.orders", 5).argument(1),
    ]);
    let layer = SentinelLayer::new(&sentinel, "db").describe(|Query(table, user, rows), call| {
        call.set_resource(format!("db.{table}"));
        call.set_origin(*user);
        call.push_argument(*rows);
        call.push_owned_argument(user.to_lowercase());
        call.set_weight(*rows);
        if *user == "root" {
            call.exempt();
        }
    });
    let db = layer.layer(service_fn(|_: Query| halve(0)));
    let ask = |user, rows| db.clone().oneshot(Query("orders", user, rows));
    assert_eq!(cause(ask("guest", 1).await.unwrap_err()), Cause::Origin);
    assert!(ask("ann", 4).await.is_ok());
    assert_eq!(cause(ask("ANN", 2).await.unwrap_err()), Cause::Rate);
    assert!(ask("root", 100).await.is_ok());
    assert_eq!(sentinel.stats("db.orders").unwrap().passed, 4);
}

#[tokio::test]
async fn the_outcome_and_the_answer_can_be_replaced() {
    let sentinel = sentinel_with(&rules![Rule::rate("halve", 2)]);
    let layer = SentinelLayer::new(&sentinel, "halve")
        .judge(|result| if matches!(result, Ok(0)) { Outcome::Failure } else { Outcome::Ignored })
        .on_refusal(|number, _| Ok(number));
    let service = layer.layer(service_fn(halve));
    assert_eq!(service.clone().oneshot(0).await.unwrap(), 0);
    assert!(service.clone().oneshot(1).await.is_err());
    assert_eq!(service.oneshot(9).await.unwrap(), 9);
    assert_eq!(ends(&sentinel, "halve"), (1, 1, 0));
}

#[tokio::test]
async fn a_refusal_further_in_is_no_failure() {
    let sentinel = sentinel_with(&rules![Rule::rate("inner", 0)]);
    let service = ServiceBuilder::new()
        .layer(SentinelLayer::new(&sentinel, "outer"))
        .layer(SentinelLayer::new(&sentinel, "inner"))
        .service_fn(halve);
    assert!(service.oneshot(2).await.unwrap_err().is::<Refusal>());
    assert_eq!(ends(&sentinel, "outer"), (0, 0, 0));
}

#[tokio::test]
async fn only_an_inbound_call_meets_system_rules_and_sets_the_context() {
    let sentinel = sentinel_with(&rules![Rule::system().max_rate(1)]);
    let entrance = service_fn(async |()| {
        tokio::task::yield_now().await;
        io::Result::Ok(Context::current().name().to_owned())
    });
    let inbound = SentinelLayer::new(&sentinel, "jobs").inbound().layer(entrance);
    assert_eq!(inbound.clone().oneshot(()).await.unwrap(), "jobs");
    assert_eq!(cause(inbound.oneshot(()).await.unwrap_err()), Cause::Rate);

    let outbound = SentinelLayer::new(&sentinel, "db").layer(entrance);
    assert_eq!(Context::new("checkout").scope(outbound.oneshot(())).await.unwrap(), "checkout");
    assert_eq!(Context::current(), Context::default());
}

#[test]
fn a_queued_request_reaches_the_service_at_its_turn_and_its_wait_is_not_timed() {
    let sentinel = sentinel_with(&rules![Rule::rate("halve", 10).paced(secs(1))]);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let mut service = SentinelLayer::new(&sentinel, "halve").layer(service_fn(|number| {
        seen.lock().unwrap().push(number);
        halve(number)
    }));
    assert!(service.call(2).now_or_never().is_some());
    let (mut second, third) = (Box::pin(service.call(4)), service.call(6));
    sentinel.clock().advance(ms(99));
    assert!(second.as_mut().now_or_never().is_none());
    assert_eq!(ends(&sentinel, "halve"), (1, 0, 2));

    sentinel.clock().advance(ms(50));
    assert_eq!(second.now_or_never().unwrap().unwrap(), 2);
    drop(third);
    assert_eq!(*seen.lock().unwrap(), [2, 4]);
    assert_eq!(ends(&sentinel, "halve"), (2, 0, 0));
    assert_eq!(sentinel.stats("halve").unwrap().response_time, ms(0));
}

#[tokio::test]
async fn a_queued_request_keeps_the_readiness_that_was_polled_for_it() {
    let sentinel = Sentinel::new();
    sentinel.load(&rules![Rule::rate("halve", 200).paced(secs(1))]).unwrap();
    let mut service = ServiceBuilder::new()
        .layer(SentinelLayer::new(&sentinel, "halve"))
        .concurrency_limit(1)
        .service_fn(halve);
    for _ in 0..3 {
        assert_eq!(service.ready().await.unwrap().call(2).await.unwrap(), 1);
    }
}

#[test]
fn a_dropped_future_is_abandoned() {
    let sentinel = sentinel_with(&[]);
    let layer = SentinelLayer::new(&sentinel, "stuck");
    let call = layer.layer(service_fn(|()| pending::<io::Result<()>>())).call(());
    assert_eq!(ends(&sentinel, "stuck"), (0, 0, 1));
    assert!(call.now_or_never().is_none());
    assert_eq!(ends(&sentinel, "stuck"), (0, 0, 0));
    assert_eq!(sentinel.node("stuck").unwrap().abandoned(), 1);
}

#[test]
fn a_panic_in_the_call_or_its_future_is_a_failure() {
    let sentinel = sentinel_with(&[]);
    let layer = SentinelLayer::<bool, (), io::Error, _>::new(&sentinel, "broken").inbound();
    let mut service = layer.layer(service_fn(|is_early: bool| {
        assert!(!is_early, "on purpose");
        async { panic!("on purpose") }
    }));
    for is_early in [true, false] {
        assert!(catch_unwind(AssertUnwindSafe(|| service.call(is_early).now_or_never())).is_err());
    }
    assert_eq!(ends(&sentinel, "broken"), (2, 2, 0));
    assert_eq!(Context::current(), Context::default());
}
