//! Limits on a real Redis. Most windows are an hour long, so that no test depends on the machine's speed.

use std::{env, process::Command, thread};

use sentinel_std::{
    Cause, Cluster, Key, Rule, Sentinel,
    cluster::{RedisAddress, TokenClient},
    ms, rules, secs,
};

use crate::{
    answers, eventually, member, passes,
    redis_server::{RedisServer, free_port},
};

const FLEET: Cluster = Cluster::global(1);

const fn hourly(count: u64) -> Rule<'static> {
    Rule::rate("r", count).per(secs(3600)).shared(FLEET).build()
}

fn fleet<const N: usize>(redis: &RedisServer, rule: Rule<'_>) -> [(Sentinel, TokenClient); N] {
    let fleet = [(); N].map(|()| member(TokenClient::redis(redis.url()), &[rule]));
    eventually(|| fleet.iter().all(|(_, client)| client.status().clients == N as u32));
    fleet
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn a_small_limit_is_exact_and_nobody_hoards_it() {
    let redis = RedisServer::start(&[]);
    let [(ann, _), (bob, _)] = fleet(&redis, hourly(50));
    assert_eq!((passes(&ann, 21), passes(&bob, 100), passes(&ann, 100)), (21, 29, 0));
    let retry = ann.named("r").check().unwrap_err().retry_after().unwrap();
    assert!(retry > secs(3500) && retry <= secs(3600 * 9 / 8), "{retry:?}");
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn a_call_that_can_never_fit_says_so_and_blocks_no_lighter_one() {
    let redis = RedisServer::start(&[]);
    let [(ann, _)] = fleet(&redis, hourly(5));
    let refusal = ann.named("r").weight(6).check().unwrap_err();
    assert_eq!((refusal.cause(), refusal.retry_after()), (Cause::TooHeavy, None));
    assert_eq!(
        [3, 3, 2].map(|weight| ann.named("r").weight(weight).check().is_ok()),
        [true, false, true]
    );
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn a_large_limit_is_leased_and_still_exact() {
    let redis = RedisServer::start(&[]);
    let [(ann, _), (bob, _)] = fleet(&redis, hourly(100_000));
    let burst = || {
        thread::scope(|scope| {
            let threads = [&ann, &ann, &bob, &bob].map(|one| scope.spawn(|| passes(one, 40_000)));
            threads.into_iter().map(|thread| thread.join().unwrap()).sum::<usize>()
        })
    };
    let passed = burst();
    assert!((97_000..=100_000).contains(&passed), "{passed}");
    let stats: String = redis.query(&["INFO", "commandstats"]);
    let trips = stats.split("cmdstat_evalsha:calls=").nth(1).unwrap().split(',').next().unwrap();
    assert!(trips.parse::<u32>().unwrap() < 2000, "{trips}");
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn an_average_grows_with_the_clients_of_its_namespace() {
    let redis = RedisServer::start(&[]);
    let rule = Rule::rate("r", 10).per(secs(3600)).shared(Cluster::per_client(1)).build();
    let (stranger, _) = member(TokenClient::redis(redis.url()).namespace("other"), &[rule]);
    let [(ann, client), bob, cat] = fleet(&redis, rule);
    assert_eq!((passes(&ann, 100), passes(&stranger, 100)), (30, 10));
    drop((bob, cat));
    eventually(|| client.status().clients == 1);
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn each_key_is_limited_across_the_fleet_and_no_key_is_stored_or_kept_for_ever() {
    let redis = RedisServer::start(&[]);
    let rule =
        Rule::key_rate("r", 2).per(secs(3600)).except(&[(Key::Bytes(b"vip"), 3)]).shared(FLEET);
    let [(ann, _), (bob, _)] = fleet(&redis, rule.build());
    let passes = |one: &Sentinel, key: Key<'_>| {
        (0..5).filter(|_| one.named("r").key(key).check().is_ok()).count()
    };
    assert_eq!((passes(&ann, 7.into()), passes(&bob, "7".into())), (2, 0));
    assert_eq!((passes(&bob, "vip".into()), passes(&ann, "vip".into())), (3, 0));
    assert_eq!(passes(&ann, "secret\r\n{x}".repeat(1000).as_str().into()), 2);
    let keys: Vec<String> = redis.query(&["KEYS", "*"]);
    assert_eq!(keys.len(), 4);
    assert!(
        keys.iter().all(|key| key.len() < 80 && redis.query::<i64>(&["PTTL", key]) > 0),
        "{keys:?}"
    );
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn a_window_slides_on_the_servers_clock() {
    let redis = RedisServer::start(&[]);
    let [(ann, _)] = fleet(&redis, Rule::rate("r", 1).shared(FLEET.window(secs(3), 3)).build());
    assert_eq!(answers(&ann, 4), "+++-");
    thread::sleep(ann.named("r").check().unwrap_err().retry_after().unwrap());
    assert_eq!(answers(&ann, 1), "+");
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn a_redis_that_restarts_empty_does_not_grant_the_window_again() {
    let mut redis = RedisServer::start(&[]);
    let [(ann, anns), (bob, bobs)] = fleet(&redis, hourly(100));
    assert_eq!((passes(&bob, 10), passes(&ann, 70)), (10, 70));
    redis.restart();
    // Only Ann knows of her 70, and she makes no more calls.
    eventually(|| {
        [&anns, &bobs].iter().all(|client| client.status().outages > 0 && client.status().is_up)
    });
    assert_eq!(passes(&bob, 100), 20);
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn a_paused_redis_holds_up_one_call_and_hears_of_the_rest_afterwards() {
    let redis = RedisServer::start(&[]);
    let [(ann, anns), (bob, bobs)] = fleet(&redis, hourly(100));
    assert_eq!(passes(&ann, 10), 10);
    redis.set_paused(true);
    assert_eq!(passes(&ann, 100), 40);
    assert!(!anns.status().is_up);
    redis.set_paused(false);
    eventually(|| anns.status().is_up && bobs.status().is_up);
    thread::sleep(ms(1500));
    assert_eq!(passes(&ann, 1), 1);
    // The question that went unanswered was granted on waking, and that token is lost.
    assert_eq!(passes(&bob, 100), 100 - 51 - 1);
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn an_async_caller_leaves_its_worker_free_while_redis_is_silent() {
    let redis = RedisServer::start(&[]);
    let [(ann, _)] = fleet(&redis, hourly(100));
    redis.set_paused(true);
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(async {
        let mut call = std::pin::pin!(ann.named("r").enter_async());
        assert!(tokio::time::timeout(ms(1), &mut call).await.is_err());
        assert!(call.await.is_ok());
    });
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn a_password_is_sent_and_a_wrong_one_is_an_error() {
    let redis = RedisServer::start(&["--requirepass", "p@ss"]);
    let with = |password| TokenClient::redis(format!("redis://{password}127.0.0.1:{}", redis.port));
    let (ann, client) = member(with(":p%40ss@").clients(9), &[hourly(20)]);
    assert_eq!((passes(&ann, 30), client.status().outages), (20, 0));
    for (wrong, cause) in [("", "NOAUTH"), (":hunter2@", "WRONGPASS")] {
        let error = with(wrong).connect().unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn a_password_that_the_server_repeats_is_not_passed_on() {
    let redis = RedisServer::start(&["--rename-command", "AUTH", ""]);
    let url = format!("redis://:hunter2@127.0.0.1:{}", redis.port);
    let error = match TokenClient::redis(&url).connect() {
        Err(error) => error.to_string(),
        Ok(slow_to_start) => {
            let error = || slow_to_start.status().error.unwrap_or_default();
            eventually(|| error().contains("AUTH"));
            error()
        }
    };
    assert!(error.contains("unknown command") && !error.contains("hunter2"), "{error}");
}

/// Trusted roots come from the environment, so the client runs in a second process.
#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn tls_needs_a_trusted_certificate() {
    if let Ok(url) = env::var("TLS_REDIS") {
        let (ann, client) = member(TokenClient::redis(url).clients(4), &[hourly(20)]);
        eventually(|| {
            client.status().is_up
                || client.status().error.unwrap_or_default().contains("certificate")
        });
        return println!("passed {}", passes(&ann, 30));
    }
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    for name in ["own", "other"] {
        let options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=redis \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        let mut openssl = Command::new("openssl");
        openssl.args(options.split_whitespace()).args([
            "-out",
            &file(name),
            "-keyout",
            &file(&format!("{name}.key")),
        ]);
        assert!(openssl.output().unwrap().status.success());
    }
    let port = free_port().to_string();
    let _redis = RedisServer::start(&[
        "--tls-port",
        &port,
        "--tls-cert-file",
        &file("own"),
        "--tls-key-file",
        &file("own.key"),
        "--tls-auth-clients",
        "no",
    ]);
    let trusting = |name| {
        let mut child = Command::new(env::current_exe().unwrap());
        child
            .args(["tls_needs", "--ignored", "--nocapture"])
            .env("TLS_REDIS", format!("rediss://127.0.0.1:{port}"));
        String::from_utf8(child.env("SSL_CERT_FILE", file(name)).output().unwrap().stdout).unwrap()
    };
    assert!(trusting("own").contains("passed 20\n"));
    assert!(trusting("other").contains("passed 5\n"));
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn limits_spread_over_a_redis_cluster() {
    let buses = [(); 3].map(|()| free_port().to_string());
    let nodes = buses
        .each_ref()
        .map(|bus| RedisServer::start(&["--cluster-enabled", "yes", "--cluster-port", bus]));
    for (node, slots) in nodes.iter().zip([["0", "5000"], ["5001", "11000"], ["11001", "16383"]]) {
        node.query::<()>(&["CLUSTER", "ADDSLOTSRANGE", slots[0], slots[1]]);
        node.query::<()>(&["CLUSTER", "MEET", "127.0.0.1", &nodes[0].port.to_string(), &buses[0]]);
    }
    eventually(|| {
        nodes.iter().all(|node| node.query::<String>(&["CLUSTER", "INFO"]).contains("state:ok"))
    });
    let rules = rules![Rule::key_rate("r", 1).per(secs(3600)).shared(FLEET)];
    let [(ann, client), (bob, _)] = [0, 1]
        .map(|node| member(TokenClient::redis(RedisAddress::cluster([nodes[node].url()])), &rules));
    let passes =
        |one: &Sentinel| (0..60).filter(|key| one.named("r").key(*key).check().is_ok()).count();
    assert_eq!((passes(&ann), passes(&bob), client.status().outages), (60, 0, 0));
    assert!(nodes.iter().all(|node| node.query::<u32>(&["DBSIZE"]) > 0));
}

#[test]
#[ignore = "needs redis-server; .ci/run runs it"]
fn a_redis_that_only_gives_errors_is_an_outage() {
    let redis = RedisServer::start(&[]);
    let (ann, client) = member(TokenClient::redis(redis.url()).clients(4), &[hourly(100)]);
    redis.query::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    assert_eq!(passes(&ann, 100), 25);
    assert!(client.status().outages > 0);
    redis.query::<()>(&["CONFIG", "SET", "maxmemory", "0"]);
    let mut more = 0;
    eventually(|| {
        more += passes(&ann, 100);
        more >= 75
    });
    assert_eq!(more + passes(&ann, 100), 75);
}
