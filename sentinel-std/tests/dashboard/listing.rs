//! What the rule pages are shown.

use sentinel_std::{
    Cluster, MockClock, Owner, Rule, RuleSet, Sentinel,
    cluster::{TokenAnswer, TokenRequest, TokenSource},
    dashboard::Dashboard,
    ms, percent, rules, secs,
};
use serde_json::{Value as Json, json};

use crate::support::{Service, join, mocked};

pub fn names(rules: &[Json]) -> Vec<&str> {
    rules.iter().map(|rule| rule["resource"].as_str().unwrap()).collect()
}

#[test]
fn the_programs_rules_have_javas_fields() {
    let sentinel = mocked();
    let rules = RuleSet::from_json(
        r#"{"authority": [{"resource": "admin", "limitApp": "ops", "strategy": 1}]}"#,
    );
    sentinel.load_set(Owner::Source(0), &rules.unwrap()).unwrap();
    sentinel
        .load(&rules![
            Rule::rate("db", 5)
                .warm_up(secs(30))
                .paced(ms(200))
                .related_to("disk")
                .for_origin("web"),
            Rule::error_ratio("db", percent(25)).open_for(secs(30)),
            Rule::system().max_cpu(percent(60)),
        ])
        .unwrap();
    let port = join(&sentinel, |dashboard| dashboard);
    let listed = ["flow", "degrade", "system", "authority"].map(|kind| port.dashboard.list(kind));
    assert_eq!(
        listed.concat(),
        [
            json!({"resource": "db", "limitApp": "web", "grade": 1, "count": 5.0, "strategy": 1, "refResource": "disk",
                "controlBehavior": 3, "warmUpPeriodSec": 30, "maxQueueingTimeMs": 200}),
            json!({"resource": "db", "limitApp": "default", "grade": 1, "count": 0.25, "timeWindow": 30,
                "minRequestAmount": 5, "statIntervalMs": 1000}),
            json!({"highestCpuUsage": 0.6}),
            json!({"resource": "admin", "limitApp": "ops", "strategy": 1}),
        ]
    );
}

/// Without a source, the engine holds a cluster rule as the local one that it then is.
struct NeverAsked;

impl TokenSource for NeverAsked {
    type Asking = std::future::Pending<TokenAnswer>;

    fn ask(&self, _: &TokenRequest<'_>) -> Self::Asking {
        unreachable!("a listing takes no tokens")
    }

    fn ask_blocking(&self, _: &TokenRequest<'_>) -> TokenAnswer {
        unreachable!("a listing takes no tokens")
    }
}

#[test]
fn the_programs_cluster_rules_are_shown_as_such() {
    let sentinel = Sentinel::builder().clock(MockClock::new()).token_source(NeverAsked).build();
    sentinel.load(&rules![Rule::rate("search", 5).shared(Cluster::global(7))]).unwrap();
    let listed = join(&sentinel, |dashboard| dashboard).dashboard.list("flow");
    let config = json!({"flowId": 7, "thresholdType": 1, "fallbackToLocalWhenFail": true});
    assert_eq!((&listed[0]["clusterMode"], &listed[0]["clusterConfig"]), (&json!(true), &config));
}

#[test]
fn rules_that_cannot_be_edited_say_so_in_their_names() {
    let service = Service::new(json!({
        "flow": [
            {"resource": "orders", "count": 5},
            {"resource": "sms", "count": 60, "statIntervalInMs": 60_000, "controlBehavior": 2},
        ],
        "degrade": [{"resource": "db", "strategy": 2, "threshold": 4, "retryTimeoutMs": 1500, "statIntervalMs": 1000}],
        "system": [{"qps": 5, "dryRun": true}],
        "gatewayFlow": [{"resource": "/cart", "count": 5}],
    }));
    service.sentinel.load(&rules![Rule::rate("own", 1)]).unwrap();
    let dashboard = service.port.dashboard;
    assert_eq!(
        names(&dashboard.list("flow")),
        [
            "orders",
            "sms [read-only: 60 per 60 s, evenly spaced, waiting up to 500 ms]",
            "own [read-only]"
        ]
    );
    assert!(names(&dashboard.list("degrade"))[0].starts_with("db [read-only: open for 1500 ms"));
    assert_eq!(
        [dashboard.list("system"), dashboard.list("paramFlow")].concat(),
        [(); 0].map(Json::from)
    );
}

#[test]
fn a_pattern_of_another_owner_is_listed_once() {
    let sentinel = mocked();
    let rules = RuleSet::from_json(r#"{"flow": [{"resource": "a.*", "regex": true, "count": 5}]}"#);
    sentinel.load_set(Owner::Source(0), &rules.unwrap()).unwrap();
    ["a1", "a2"].iter().for_each(|name| sentinel.named(name).check().unwrap());
    let listed = join(&sentinel, Dashboard::allow_writes).dashboard.list("flow");
    assert_eq!(names(&listed), ["a1 [read-only: pattern, at most 5 a second]"]);
}

#[test]
fn numbers_too_large_for_the_dashboard_are_shown_smaller_and_kept() {
    let breaker = json!({"resource": "db", "count": 1, "timeWindow": 1, "minRequestAmount": 4_000_000_000_u32});
    let service = Service::new(json!({"degrade": [breaker]}));
    let pushed = service.port.dashboard.change("degrade", |rules| {
        assert_eq!(rules[0]["minRequestAmount"], i32::MAX);
        rules[0]["timeWindow"] = 9.into();
    });
    pushed.succeeds();
    assert_eq!(service.json()["degrade"][0]["minRequestAmount"], 4_000_000_000_u32);
}
