//! What each field means, as the typed rule that it gives.

use sentinel_std::{
    Decimal, Key, Ratio, Rule,
    RuleKind::{Authority, Degrade, Flow, HotParam, System},
    ms, percent,
    rule::{KeyRoom, Millis},
    secs,
};

use crate::{gives, read};

#[test]
fn flow_behaviours_take_javas_defaults() {
    let rate = Rule::rate("r", 9);
    gives(Flow, r#""count": 9"#, rate.build());
    gives(Flow, r#""count": 9, "grade": 0"#, Rule::concurrency("r", 9).build());
    gives(Flow, r#""count": 9, "controlBehavior": 1"#, rate.warm_up(secs(10)).build());
    gives(Flow, r#""count": 9, "controlBehavior": 2"#, rate.paced(ms(500)).build());
    gives(
        Flow,
        r#""count": 9, "controlBehavior": 3, "warmUpPeriodSec": 4, "maxQueueingTimeMs": 70"#,
        rate.warm_up(secs(4)).paced(ms(70)).build(),
    );
}

#[test]
fn a_period_makes_reject_strict_and_sets_the_rate_of_pacing() {
    let rate = Rule::rate("r", 9);
    gives(Flow, r#""count": 9, "statIntervalInMs": 0"#, rate.build());
    gives(Flow, r#""count": 9, "statIntervalInMs": 1000"#, rate.per(secs(1)).build());
    gives(
        Flow,
        r#""count": 9, "statIntervalInMs": 60000, "controlBehavior": 2, "maxQueueingTimeMs": 0"#,
        rate.per(secs(60)).paced(ms(0)).build(),
    );
}

#[test]
fn flow_rules_select_callers_and_nodes() {
    let rate = Rule::rate("r", 9);
    gives(Flow, r#""count": 9, "limitApp": " ""#, rate.build());
    gives(Flow, r#""count": 9, "limitApp": "default""#, rate.build());
    gives(Flow, r#""count": 9, "limitApp": "app""#, rate.for_origin("app").build());
    gives(
        Flow,
        r#""count": 9, "limitApp": "other", "maxKeys": 3, "passWhenFull": true"#,
        rate.for_other_origins_in(KeyRoom { max_keys: Some(3), pass_when_full: true }).build(),
    );
    gives(Flow, r#""count": 9, "strategy": 1, "refResource": "s""#, rate.related_to("s").build());
    gives(Flow, r#""count": 9, "strategy": 2, "refResource": "s""#, rate.in_context("s").build());
}

#[test]
fn fields_that_a_rule_does_not_use_change_nothing() {
    let concurrency = Rule::concurrency("r", 9).build();
    gives(Flow, r#""count": 9, "grade": 0, "controlBehavior": 2"#, concurrency);
    gives(
        Flow,
        r#""count": 9, "refResource": "s", "warmUpPeriodSec": 0, "maxQueueingTimeMs": -1"#,
        Rule::rate("r", 9).build(),
    );
    gives(
        Degrade,
        r#""grade": 2, "count": 3, "timeWindow": 10, "slowRatioThreshold": 7, "limitApp": "a""#,
        Rule::error_count("r", 3).build(),
    );
}

#[test]
fn the_dashboards_own_fields_leave_a_local_rule() {
    let fields = r#""count": 9, "id": 4, "app": "shop", "ip": "192.0.2.1", "port": 8719,
        "gmtCreate": 1700000000000, "gmtModified": null, "regex": false,
        "clusterMode": false, "clusterConfig": {"flowId": -12, "sampleCount": 0}"#;
    gives(Flow, fields, Rule::rate("r", 9).build());
}

#[test]
fn cluster_mode_has_javas_defaults() {
    use sentinel_std::Cluster;

    let shared = |config: &str| {
        format!(r#""count": 9, "clusterMode": "true", "clusterConfig": {{{config}}}"#)
    };
    let flow = |cluster| Rule::rate("r", 9).shared(cluster).build();
    gives(Flow, &shared(r#""flowId": 12"#), flow(Cluster::per_client(12)));
    let all = r#""flowId": "12", "thresholdType": 1, "fallbackToLocalWhenFail": false, "strategy": 0,
        "windowIntervalMs": 2000, "sampleCount": 4, "resourceTimeout": 2000, "clientOfflineTime": 2000,
        "resourceTimeoutStrategy": 0, "acquireRefuseStrategy": 0"#;
    gives(Flow, &shared(all), flow(Cluster::global(12).window(secs(2), 4).pass_when_down()));

    let keyed = Rule::key_rate("r", 9).shared(Cluster::per_client(3).pass_when_down());
    gives(HotParam, &format!(r#""paramIdx": 0, {}"#, shared(r#""flowId": 3"#)), keyed.build());
    gives(
        Flow,
        &format!(r#""grade": 0, {}"#, shared(r#""flowId": 3"#)),
        Rule::concurrency("r", 9).build(),
    );
}

#[test]
fn a_cluster_rule_without_an_id_gets_one_from_what_it_counts() {
    let id = |fields: &str| {
        let rules = format!(r#"{{"flow": [{{"clusterMode": true, {fields}}}]}}"#);
        let rules = sentinel_std::RuleSet::from_json(&rules).unwrap();
        rules.iter().next().unwrap().cluster().unwrap().id
    };
    let plain = id(r#""resource": "r", "count": 1"#);
    assert_eq!(plain, id(r#""resource": "r", "count": 2, "clusterConfig": {"flowId": null}"#));
    assert_ne!(plain, id(r#""resource": "s", "count": 1"#));
    assert_ne!(plain, id(r#""resource": "r", "count": 1, "limitApp": "mobile""#));
}

#[test]
fn counts_keep_their_fractions_and_never_round_to_zero() {
    gives(Flow, r#""count": 0.2"#, Rule::decimal_rate("r", Decimal::thousandths(200)).build());
    gives(Flow, r#""count": 1e-12"#, Rule::decimal_rate("r", Decimal::new(0, 1)).build());
    gives(Flow, r#""count": 0.0"#, Rule::rate("r", 0).build());
}

#[test]
fn huge_counts_saturate() {
    gives(Flow, r#""count": 1.7976931348623157E308"#, Rule::rate("r", u64::MAX).build());
    let warm_up = Rule::rate("r", u32::MAX.into()).warm_up(secs(10)).build();
    gives(Flow, r#""count": 1e30, "controlBehavior": 1"#, warm_up);
    let errors = Rule::error_count("r", u32::MAX).build();
    gives(Degrade, r#""grade": 2, "count": 1e30, "timeWindow": 10"#, errors);
    let system = Rule::system().max_concurrency(u32::MAX);
    gives(
        System,
        r#""maxThread": 9223372036854775807, "avgRt": 9223372036854775807"#,
        system.max_response_time(ms(Millis::MAX.0.into())).build(),
    );
    assert!(read(Flow, r#""resource": "r", "count": 1e30, "statIntervalInMs": 5"#).is_ok());
    assert!(read(HotParam, r#""resource": "r", "count": 1e30, "paramIdx": 0"#).is_ok());
}

#[test]
fn each_breaker_grade_reads_count_its_own_way() {
    let slow = |millis, ratio| Rule::slow_ratio("r", ms(millis), ratio).open_for(secs(3)).build();
    gives(Degrade, r#""count": 49.5, "timeWindow": 3"#, slow(50, Ratio::ONE));
    gives(
        Degrade,
        r#""count": 49.4, "timeWindow": 3, "slowRatioThreshold": 0.07"#,
        slow(49, percent(7)),
    );
    gives(
        Degrade,
        r#""grade": 1, "count": 0.6, "timeWindow": 10, "minRequestAmount": 8, "statIntervalMs": 90"#,
        Rule::error_ratio("r", percent(60)).min_calls(8).window(ms(90)).build(),
    );
    let errors = Rule::error_count("r", 2).build();
    gives(Degrade, r#""grade": 2, "count": 2.5, "timeWindow": 10"#, errors);
}

#[test]
fn negative_system_limits_are_unset() {
    let unset = r#""qps": -1, "maxThread": -1, "avgRt": "-1", "highestSystemLoad": -1.0,
        "highestCpuUsage": -0.5"#;
    gives(System, unset, Rule::system().build());
    let set = r#""qps": 8.9, "maxThread": 0, "avgRt": 60, "highestSystemLoad": 2.5,
        "highestCpuUsage": 0.8"#;
    let expected = Rule::system().max_rate(8).max_concurrency(0).max_response_time(ms(60));
    gives(System, set, expected.max_load(Decimal::thousandths(2500)).max_cpu(percent(80)).build());
}

#[test]
fn authority_lists_allow_unless_told_to_deny() {
    gives(Authority, r#""limitApp": "a, b""#, Rule::allow("r", "a, b"));
    gives(Authority, r#""limitApp": "a", "strategy": 1"#, Rule::deny("r", "a"));
}

#[test]
fn hot_parameter_behaviours_take_javas_defaults() {
    let rate = Rule::key_rate("r", 4);
    gives(HotParam, r#""paramIdx": -1, "count": 4.9"#, rate.argument(-1).build());
    gives(
        HotParam,
        r#""paramIdx": 0, "count": 4, "durationInSec": 60, "burstCount": 2, "maxKeys": 5"#,
        rate.per(secs(60)).burst(2).max_keys(5).build(),
    );
    gives(
        HotParam,
        r#""paramIdx": 0, "count": 4, "controlBehavior": 2"#,
        rate.paced(ms(0)).build(),
    );
    gives(
        HotParam,
        r#""paramIdx": 0, "count": 4, "grade": 0, "passWhenFull": true"#,
        Rule::key_concurrency("r", 4).pass_when_full().build(),
    );
}

#[test]
fn an_items_class_decides_whether_its_key_is_an_integer() {
    let fields = r#""paramIdx": 0, "count": 4, "paramFlowItemList": [
        {"object": "007", "classType": "int", "count": 1},
        {"object": "9007199254740993", "classType": "java.lang.Long", "count": 2},
        {"object": "007", "classType": "java.lang.String", "count": 3},
        {"object": 12, "count": 0}]"#;
    let exceptions = [
        (Key::Signed(7), 1),
        (Key::Signed(9_007_199_254_740_993), 2),
        (Key::text("007"), 3),
        (Key::text("12"), 0),
    ];
    gives(HotParam, fields, Rule::key_rate("r", 4).except(&exceptions).build());
}

#[test]
fn words_stand_for_codes_in_any_spelling() {
    let rate = Rule::rate("r", 9);
    gives(Flow, r#""count": 9, "controlBehavior": "pacing""#, rate.paced(ms(500)).build());
    for word in ["warmUp", "warm-up", "WARM_UP", "warm up"] {
        let fields = format!(r#""count": 9, "grade": "QPS", "controlBehavior": "{word}""#);
        gives(Flow, &fields, rate.warm_up(secs(10)).build());
    }
    gives(Flow, r#""count": 9, "grade": "concurrency""#, Rule::concurrency("r", 9).build());
    gives(
        Flow,
        r#""count": 9, "strategy": "chain", "refResource": "s""#,
        rate.in_context("s").build(),
    );
    let errors = Rule::error_count("r", 2).build();
    gives(Degrade, r#""grade": "errorCount", "count": 2, "timeWindow": 10"#, errors);
    gives(Authority, r#""limitApp": ["a", "b"], "strategy": "deny""#, Rule::deny("r", "a,b"));
    let paced = Rule::key_rate("r", 4).paced(ms(0)).build();
    gives(HotParam, r#""paramIdx": 0, "count": 4, "controlBehavior": "pacing""#, paced);
}

#[test]
fn any_rule_can_be_a_dry_run() {
    for (kind, fields, rule) in [
        (Flow, r#""count": 9"#, Rule::rate("r", 9).build()),
        (Flow, r#""threshold": 9"#, Rule::rate("r", 9).build()),
        (Degrade, r#""grade": 2, "count": 2, "timeWindow": 10"#, Rule::error_count("r", 2).build()),
        (System, r#""qps": 9"#, Rule::system().max_rate(9).build()),
        (Authority, r#""limitApp": "a""#, Rule::allow("r", "a")),
        (HotParam, r#""paramIdx": 0, "count": 4"#, Rule::key_rate("r", 4).build()),
    ] {
        gives(kind, &format!(r#"{fields}, "dryRun": true"#), rule.dry_run());
        gives(kind, &format!(r#"{fields}, "dryRun": false"#), rule);
    }
}
