//! Rules from a real Redis.

use sentinel_std::{MockClock, Rule, RuleKind, Sentinel, cluster::RedisRules};

use crate::{eventually, redis_server::RedisServer};

fn flow(count: u64) -> String {
    format!("\u{feff}[{{\"resource\": \"r\", \"count\": \"{count}\"}}] // saved by hand\r\n")
}

fn follower(redis: &RedisServer) -> Sentinel<MockClock> {
    let source = RedisRules::new(redis.url(), "rules", "news").of_kind(RuleKind::Flow);
    Sentinel::builder().clock(MockClock::new()).source(source).build().unwrap()
}

fn has_count(sentinel: &Sentinel<MockClock>, count: u64) -> bool {
    sentinel.rules().next().is_some_and(|loaded| loaded.rule() == Rule::rate("r", count).build())
}

fn publish(redis: &RedisServer, text: &str) {
    eventually(|| redis.query::<u32>(&["PUBLISH", "news", text]) > 0);
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn the_key_is_read_and_messages_follow_and_a_bad_one_changes_nothing() {
    let redis = RedisServer::start(&[]);
    redis.query::<()>(&["SET", "rules", &flow(1)]);
    let sentinel = follower(&redis);
    assert!(has_count(&sentinel, 1));
    redis.query::<()>(&["SET", "rules", &flow(2)]);
    eventually(|| has_count(&sentinel, 2));
    publish(&redis, &flow(3));
    eventually(|| has_count(&sentinel, 3));
    publish(&redis, r#"[{"resource": "r", "cuont": 4}]"#);
    eventually(|| {
        sentinel.sources()[0]
            .error
            .as_ref()
            .is_some_and(|error| error.to_string().contains("cuont"))
    });
    assert!(has_count(&sentinel, 3));
    publish(&redis, "[]");
    eventually(|| sentinel.rules().count() == 0 && sentinel.sources()[0].error.is_none());
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn rules_outlive_redis_and_catch_up_with_it() {
    let mut redis = RedisServer::start(&[]);
    let sentinel = follower(&redis);
    assert_eq!(sentinel.rules().count(), 0);
    redis.query::<()>(&["SET", "rules", &flow(1)]);
    eventually(|| has_count(&sentinel, 1));

    redis.restart();
    let error = || sentinel.sources()[0].error.as_ref().map(ToString::to_string);
    eventually(|| error().is_some_and(|text| text.contains("the key is gone")));
    assert!(has_count(&sentinel, 1));

    redis.query::<()>(&["CLIENT", "KILL", "TYPE", "pubsub"]);
    redis.query::<()>(&["SET", "rules", &flow(2)]);
    eventually(|| has_count(&sentinel, 2) && error().is_none());

    drop(sentinel);
    eventually(|| redis.query::<u32>(&["PUBLISH", "news", "[]"]) == 0);
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn it_can_be_built_inside_a_runtime() {
    let redis = RedisServer::start(&[]);
    redis.query::<()>(&["SET", "rules", &flow(1)]);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    assert!(runtime.block_on(async { has_count(&follower(&redis), 1) }));
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn a_rollback_that_nobody_publishes_is_found() {
    let redis = RedisServer::start(&[]);
    redis.query::<()>(&["SET", "rules", &flow(1)]);
    let sentinel = follower(&redis);
    publish(&redis, &flow(1));
    redis.query::<()>(&["SET", "rules", &flow(2)]);
    publish(&redis, &flow(2));
    eventually(|| has_count(&sentinel, 2));
    redis.query::<()>(&["SET", "rules", &flow(1)]);
    eventually(|| has_count(&sentinel, 1));
}
