//! The series of resources, of inbound calls and of full tables.

use std::time::Duration;

use sentinel_std::{Decimal, Outcome, Rule, ms, percent, rules, secs, view::OVERFLOW_RESOURCE};

use crate::{Scrape, check_times, instance, serve, with_room_for};

#[test]
fn each_way_that_a_call_goes_is_counted_and_outlasts_the_windows() {
    let sentinel = instance(&rules![Rule::rate("db", 7)]);
    serve(&sentinel, "db", ms(20), Outcome::Success);
    serve(&sentinel, "db", ms(30), Outcome::Success);
    serve(&sentinel, "db", ms(75), Outcome::Failure);
    (0..3).for_each(|_| drop(sentinel.named("db").try_enter()));
    let _running = sentinel.named("db").try_enter().unwrap();
    sentinel.named("db").weight(5).check().unwrap_err();

    for _ in 0..2 {
        let scrape = Scrape::of(&sentinel);
        let of_db = |family| scrape.value(family, r#"{resource="db"}"#);
        assert_eq!(["passed_total", "refused_total", "active_calls"].map(of_db), [7.0, 5.0, 1.0]);
        assert_eq!(["completed_total", "failed_total"].map(of_db), [3.0, 1.0]);
        assert_eq!(["abandoned_total", "response_time_seconds_total"].map(of_db), [3.0, 0.125]);
        sentinel.clock().advance(secs(3600));
    }
}

#[test]
fn response_time_does_not_step_back_when_a_bucket_is_rounded() {
    let sentinel = instance(&[]);
    let mut earlier = Scrape::of(&sentinel);
    for step in 0..100 {
        serve(&sentinel, "db", Duration::from_nanos(1000 + 37 * step), Outcome::Success);
        for pause in [ms(0), ms(300)] {
            sentinel.clock().advance(pause);
            let scrape = Scrape::of(&sentinel);
            scrape.assert_no_counter_fell_since(&earlier);
            earlier = scrape;
        }
    }
    assert_eq!(earlier.value("completed_total", "db"), 100.0);
}

#[test]
fn inbound_calls_and_the_machine_have_series_of_their_own() {
    let sentinel = instance(&rules![Rule::system().max_concurrency(2)]);
    assert_eq!(Scrape::of(&sentinel).values("cpu_use_ratio", "").len(), 0);
    sentinel.set_cpu_use(Some(percent(25)));
    sentinel.set_load_average(Some(Decimal::thousandths(1500)));
    let _calls = ["a", "b", "c"].map(|name| sentinel.named(name).inbound().try_enter());
    check_times(&sentinel, "outgoing", 4);

    let scrape = Scrape::of(&sentinel);
    let inbound = ["inbound_passed_total", "inbound_refused_total", "inbound_active_calls"];
    assert_eq!(inbound.map(|family| scrape.value(family, "")), [2.0, 1.0, 2.0]);
    assert_eq!(["cpu_use_ratio", "load_average"].map(|name| scrape.value(name, "")), [0.25, 1.5]);
    assert_eq!(scrape.value("rule_refused_total", r#"resource="",kind="system""#), 1.0);
}

#[test]
fn a_flood_of_names_adds_no_series_past_the_table() {
    let sentinel = with_room_for(3);
    (0..1000).for_each(|number| check_times(&sentinel, &format!("/scan/{number}"), 1));
    let scrape = Scrape::of(&sentinel);
    assert_eq!(scrape.values("passed_total", ""), [1.0, 1.0, 1.0, 997.0]);
    assert_eq!(scrape.value("overflow_total", "resource_without_room"), 997.0);
}

#[test]
fn a_reclaimed_name_loses_its_series_and_hands_nothing_on() {
    let sentinel = with_room_for(1);
    check_times(&sentinel, "old", 9);
    let before = Scrape::of(&sentinel);
    sentinel.clock().advance(secs(120));
    check_times(&sentinel, "new", 2);

    let scrape = Scrape::of(&sentinel);
    scrape.assert_no_counter_fell_since(&before);
    assert_eq!(scrape.values("passed_total", "old").len(), 0);
    assert_eq!(scrape.value("passed_total", "new"), 2.0);
    assert_eq!(scrape.value("overflow_total", "name_reclaimed"), 1.0);
}

#[test]
fn a_resource_named_like_the_overflow_node_shares_its_series() {
    let sentinel = with_room_for(1);
    check_times(&sentinel, OVERFLOW_RESOURCE, 2);
    check_times(&sentinel, "no room", 3);
    assert_eq!(Scrape::of(&sentinel).values("passed_total", ""), [5.0]);
}

#[tokio::test]
#[cfg(feature = "axum")]
async fn a_layers_set_up_faults_are_counted() {
    use axum::{Router, body::Body, http::Request, routing::get};
    use sentinel_std::http::HttpLayer;
    use tower::ServiceExt;

    let sentinel = instance(&[]);
    let app = Router::new().route("/", get(async || "ok")).layer(HttpLayer::server(&sentinel));
    app.oneshot(Request::new(Body::empty())).await.unwrap();
    let scrape = Scrape::of(&sentinel);
    let faults = ["no_peer_address", "unlisted_proxy"];
    assert_eq!(faults.map(|fault| scrape.value("setup_faults_total", fault)), [1.0, 0.0]);
}
