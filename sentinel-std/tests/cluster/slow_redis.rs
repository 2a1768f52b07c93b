//! A Redis that does what it is asked, and answers late.

use std::thread;

use sentinel_std::{Cluster, Rule, cluster::TokenClient, ms, rules, secs};

use crate::{eventually, link::Link, member, passes, redis_server::RedisServer};

const FLEET: Cluster = Cluster::global(1);

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn a_report_whose_answer_is_never_heard_is_counted_once() {
    let redis = RedisServer::start(&[]);
    let link = Link::to(redis.port);
    let rules = rules![Rule::rate("r", 100).per(secs(3600)).shared(FLEET)];
    let (ann, client) = member(TokenClient::redis(&link.url), &rules);
    let counted =
        || redis.query::<Vec<u32>>(&["HVALS", "sentinel:default:1:3600000"]).iter().sum::<u32>();
    let miss_the_deadline = |calls| {
        eventually(|| client.status().is_up);
        thread::sleep(ms(300));
        link.set_delay(ms(1200));
        assert_eq!(passes(&ann, calls), calls);
        link.set_delay(ms(0));
        eventually(|| client.status().is_up);
    };
    // Each question that is not heard also loses the one token that it is granted.
    miss_the_deadline(20);
    miss_the_deadline(1);
    miss_the_deadline(1);
    assert_eq!(counted(), 20 + 1 + 3);
    assert_eq!((passes(&ann, 1), counted()), (1, 23 + 3));
    miss_the_deadline(5);
    assert_eq!((passes(&ann, 1), counted()), (1, 29 + 4), "a later report is all news");
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn many_keys_are_given_back_once_however_long_that_takes() {
    const KEYS: u32 = 4096;
    let mut redis = RedisServer::start(&[]);
    let link = Link::to(redis.port);
    let rules = rules![Rule::key_rate("r", 1).per(secs(3600)).shared(FLEET)];
    let (ann, client) = member(TokenClient::redis(&link.url), &rules);
    assert!((0..KEYS).all(|key| ann.named("r").key(key).check().is_ok()));
    // Giving them back now takes longer than a silent client is counted for.
    link.set_delay(ms(250));
    redis.restart();
    eventually(|| redis.query::<u32>(&["DBSIZE"]) > KEYS && client.status().is_up);
    redis.query::<()>(&["CONFIG", "RESETSTAT"]);
    thread::sleep(secs(2));
    let commands: String = redis.query(&["INFO", "commandstats"]);
    assert!(commands.contains("cmdstat_zadd") && !commands.contains("cmdstat_hkeys"), "{commands}");
}
