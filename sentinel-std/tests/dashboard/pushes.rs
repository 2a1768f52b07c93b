//! What a push changes, and what it leaves.

use sentinel_std::{MockClock, Rule, Sentinel, Sizes, dashboard::Dashboard, rules};
use serde_json::{Value as Json, json};

use crate::{
    listing::names,
    support::{Joined, Service, join, mocked, passes},
};

#[test]
fn pushing_back_what_was_listed_writes_nothing() {
    let service = Service::new(json!({
        "flow": [
            {"resource": "a", "count": 0.1}, {"resource": "a", "count": 0.1}, {"resource": "b", "count": 1e30},
            {"resource": "c", "count": "7", "limitApp": "other", "maxKeys": 9, "controlBehavior": "warmUpPacing"},
            {"resource": "d", "count": 123_456_789.123_456_79, "grade": 0, "strategy": 2, "refResource": "x"},
        ],
        "degrade": [{"resource": "*", "count": 49.5, "timeWindow": 1, "slowRatioThreshold": 0.333_333_333_3}],
        "system": [{"avgLoad": 2.5, "avgRt": 5, "highestCpuUsage": 0.7}, {}],
        "authority": [{"id": 1, "rule": {"resource": "a", "limitApp": ["x", " y"]}}],
        "paramFlow": [{"resource": "a", "paramIdx": -1, "count": 2.9, "paramFlowItemList": [{"object": 7, "count": 1}]}],
    }));
    let before = service.text();
    for kind in ["flow", "degrade", "system", "authority", "paramFlow"] {
        service.port.script.change(kind, |rules| rules.reverse()).succeeds();
    }
    assert_eq!((service.text(), service.sentinel.sources()[0].loads), (before, 1));
}

#[test]
fn rules_that_the_dashboard_cannot_represent_outlive_an_empty_push() {
    let kept = json!([
        {"resource": "sms", "count": 36_000, "statIntervalInMs": 3_600_000},
        {"resource": "slow", "count": 1, "statIntervalInMs": 1000},
        {"resource": "a.*", "regex": true, "count": 5},
        {"resource": "orders", "count": 1, "dryRun": true},
    ]);
    let mut flow = kept.clone();
    flow.as_array_mut().unwrap().insert(1, json!({"resource": "orders", "count": 5}));
    let go = json!([{"resource": "a", "metricType": 1, "threshold": 5, "durationInSec": 1, "paramIndex": 0}]);
    let system = json!([{"qps": 1, "dryRun": true}]);
    let service = Service::new(json!({"flow": flow, "paramFlow": go, "system": system}));
    service.sentinel.named("sms").weight(35_990).check().unwrap();

    for kind in ["flow", "paramFlow", "system"] {
        service.port.script.push(kind, "[]").succeeds();
    }
    assert_eq!(service.json(), json!({"flow": kept, "paramFlow": go, "system": system}));
    assert_eq!([service.passes("orders"), service.passes("sms")], [100, 10]);
}

#[test]
fn an_edit_keeps_the_fields_that_the_dashboard_drops() {
    let rule = |origin, count| json!({"resource": "a", "limitApp": origin, "count": count, "id": origin, "comment": "ours"});
    let mut others = rule("other", 2);
    others["maxKeys"] = 50.into();
    let service = Service::new(json!({"flow": [rule("web", 1), others]}));
    let pushed = service.port.script.change("flow", |rules| {
        rules.reverse();
        rules.iter_mut().for_each(|rule| rule["count"] = 9.0.into());
    });
    pushed.succeeds();
    others["count"] = 9.into();
    assert_eq!(service.json(), json!({"flow": [rule("web", 9), others]}));
}

#[test]
fn a_field_that_was_unused_takes_the_value_that_the_dashboard_showed() {
    let service =
        Service::new(json!({"flow": [{"resource": "a", "count": 5, "maxQueueingTimeMs": 9000}]}));
    let paced =
        json!([{"resource": "a", "count": 5, "controlBehavior": 2, "maxQueueingTimeMs": 500}]);
    service.port.dashboard.push("flow", &paced).succeeds();
    assert_eq!(service.json()["flow"], paced);
}

#[test]
fn the_programs_rules_are_never_changed() {
    let service = Service::new("{}");
    service.sentinel.load(&rules![Rule::rate("own", 5), Rule::system().max_rate(7)]).unwrap();
    let dashboard = service.port.dashboard;
    dashboard
        .change("flow", |rules| rules[0]["count"] = 50.into())
        .fails_with(403, "own [read-only]");
    dashboard.change("system", |rules| rules[0]["qps"] = 50.into()).fails_with(403, "qps");
    for kind in ["flow", "system"] {
        dashboard.change(kind, Vec::clear).fails_with(403, "not the dashboard's to change");
        service.port.script.push(kind, "[]").succeeds();
    }
    assert_eq!(service.text(), "{}");

    dashboard
        .change("flow", |rules| rules.push(json!({"resource": "own", "count": 50})))
        .succeeds();
    assert_eq!(service.json(), json!({"flow": [{"resource": "own", "count": 50}]}));
    assert_eq!((service.passes("own"), service.sentinel.rules().count()), (5, 3));
}

#[test]
fn one_bad_rule_refuses_the_whole_push() {
    let service = Service::new(json!({"flow": [{"resource": "a", "count": 5}]}));
    let before = service.text();
    let push =
        |bad: Json| service.port.script.push("flow", json!([{"resource": "a", "count": 9}, bad]));
    push(json!({"resource": "b", "count": -1})).fails_with(400, r#"flow[1] ("b"): count"#);
    push(json!({"resource": "b".repeat(2000), "count": 1})).fails_with(400, "resource");
    for data in ["", "[", "{}", "null"] {
        assert_eq!(service.port.script.push("flow", data).status, 400, "{data}");
    }
    assert_eq!((service.text(), service.passes("a")), (before, 5));
    assert_eq!(service.folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_file_in_gos_dialect_takes_no_rule_in_javas() {
    let service = Service::new(json!({"flow": [{"resource": "a", "threshold": 5}]}));
    let add = |rules: &mut Vec<Json>| rules.push(json!({"resource": "b", "count": 1}));
    service.port.dashboard.change("flow", add).fails_with(409, "give each dialect a file");
    assert_eq!([service.passes("a"), service.passes("b")], [5, 100]);
}

#[test]
fn a_system_rule_loses_one_limit_at_a_time() {
    let service = Service::new(json!({"system": [{"avgLoad": 4, "qps": 10, "id": 3}]}));
    let dashboard = service.port.dashboard;
    dashboard.change("system", |rules| rules[0]["highestSystemLoad"] = 8.into()).succeeds();
    assert_eq!(dashboard.list("system"), [json!({"highestSystemLoad": 8.0}), json!({"qps": 10.0})]);
    dashboard.change("system", |rules| drop(rules.remove(0))).succeeds();
    assert_eq!(dashboard.list("system"), [json!({"qps": 10.0})]);
    dashboard.change("system", Vec::clear).succeeds();
    assert_eq!(service.json(), json!({"system": []}));
}

#[test]
fn a_cluster_rule_keeps_its_id_and_hidden_settings() {
    let mut rule = json!({"resource": "a", "paramIdx": 0, "count": 5, "clusterMode": true,
        "clusterConfig": {"flowId": 42, "sampleCount": 4}});
    let service = Service::new(json!({"paramFlow": [rule]}));
    let change = |change: &dyn Fn(&mut Vec<Json>)| {
        service.port.dashboard.change("paramFlow", |rules| {
            rules[0]["clusterConfig"]["flowId"] = 1.into();
            rules[0]["clusterConfig"]["sampleCount"] = 10.into();
            change(rules);
        })
    };
    change(&|rules| rules[0]["clusterConfig"]["thresholdType"] = 1.into()).succeeds();
    rule["clusterConfig"]["thresholdType"] = 1.into();
    assert_eq!(service.json()["paramFlow"][0], rule);

    change(&|rules| rules[0]["clusterMode"] = false.into()).succeeds();
    rule["clusterMode"] = false.into();
    assert_eq!(service.json()["paramFlow"][0], rule);
    change(&|rules| rules[0]["clusterMode"] = true.into()).succeeds();
    assert_eq!(service.json()["paramFlow"][0]["clusterConfig"]["flowId"], 42);
}

#[test]
fn only_a_script_can_give_a_cluster_rule_an_id() {
    let shared = |resource, count, config| json!({"resource": resource, "count": count, "clusterMode": true, "clusterConfig": config});
    let (bare, numbered) = (json!({"thresholdType": 1}), json!({"thresholdType": 1, "flowId": 7}));
    let service = Service::new(json!({"flow": [shared("a", 1, &bare)]}));
    let Joined { dashboard, script, .. } = service.port;
    dashboard.push("flow", json!([shared("a", 2, &numbered)])).succeeds();
    dashboard.change("flow", |rules| rules.push(shared("b", 3, &numbered))).succeeds();
    script.change("flow", |rules| rules.push(shared("c", 4, &numbered))).succeeds();
    let saved = [shared("a", 2, &bare), shared("b", 3, &bare), shared("c", 4, &numbered)];
    assert_eq!(service.json()["flow"], json!(saved));
}

#[test]
fn a_script_may_push_fields_that_the_dashboard_lacks() {
    let service = Service::new("{}");
    let hourly = json!([{"resource": "sms", "count": 3, "statIntervalInMs": 3_600_000}]);
    (0..2).for_each(|_| service.port.script.push("flow", &hourly).succeeds());
    assert_eq!(service.json()["flow"], hourly);
    service
        .port
        .script
        .push("system", json!([{"qps": 1, "dryRun": true}]))
        .fails_with(400, "dryRun");
}

#[test]
fn with_no_file_rules_last_as_long_as_the_instance() {
    let sentinel = mocked();
    let port = join(&sentinel, Dashboard::allow_writes);
    port.dashboard.push("flow", json!([{"resource": "a", "count": 5}])).succeeds();
    port.dashboard.push("authority", json!([{"resource": "b", "limitApp": "web"}])).succeeds();
    drop(port);
    assert_eq!([passes(&sentinel, "a"), passes(&sentinel, "b")], [5, 0]);

    let port = join(&sentinel, Dashboard::allow_writes);
    assert_eq!(names(&port.dashboard.list("flow")), ["a"]);
    port.dashboard.push("flow", "[]").succeeds();
    assert_eq!([passes(&sentinel, "a"), passes(&sentinel, "b")], [100, 0]);
}

#[test]
fn rules_that_find_no_room_are_not_kept() {
    let sizes = Sizes { resources: 4, traffic_resources: 1, ..Sizes::SERVER };
    let sentinel = Sentinel::builder().clock(MockClock::new()).sizes(sizes).build();
    let port = join(&sentinel, Dashboard::allow_writes);
    let many: Json =
        (0..50).map(|number| json!({"resource": number.to_string(), "count": 1})).collect();
    assert_eq!(port.script.push("flow", many).status, 400);
    assert_eq!(port.script.list("flow").len(), 0);
}
