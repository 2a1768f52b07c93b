//! What `check` points out, and what it leaves alone.

use crate::run;

/// The warnings and notes on a YAML file.
fn findings(yaml: &str) -> Vec<String> {
    let run = run("check a.yaml", &[("a.yaml", yaml)]);
    assert_eq!((run.code, &*run.err), (Some(0), ""));
    run.out.lines().filter_map(|line| line.strip_prefix("    ")).map(String::from).collect()
}

#[track_caller]
fn finds(yaml: &str, part: &str) {
    let findings = findings(yaml);
    assert!(matches!(&findings[..], [only] if only.contains(part)), "{findings:?}");
}

#[test]
fn a_repeated_rule_adds_nothing() {
    finds(
        "flow:\n- {resource: a, count: 1, id: 1}\n- {resource: a, count: 1, grade: qps, id: 2}",
        "warning: adds nothing: it repeats flow[0] on line 2",
    );
}

#[test]
fn cluster_rules_with_one_id_and_window_clash() {
    let with = |second: &str| {
        let shared = "resource: a, paramIdx: 0, count: 5, clusterMode: true";
        format!(
            "paramFlow:\n- {{{shared}, clusterConfig: {{flowId: 1}}}}\n- {{{shared}, {second}}}"
        )
    };
    let clash = "paramFlow[0] on line 2 has the same flowId and window";
    finds(&with("clusterConfig: {flowId: 1, thresholdType: 1}"), clash);
    for apart in ["clusterConfig: {flowId: 2}", "durationInSec: 60, clusterConfig: {flowId: 1}"] {
        assert_eq!(findings(&with(apart)), [""; 0]);
    }
}

#[test]
fn a_limit_behind_a_tighter_one_is_never_reached() {
    let never = "warning: its limit is never reached: flow[1] on line 3 is tighter";
    finds("flow:\n- {resource: a, count: 9, limitApp: app}\n- {resource: a, count: 5}", never);
    finds(
        "paramFlow: [{resource: a, paramIdx: 0, count: 1}, {resource: a, paramIdx: 0, count: 2}]",
        "paramFlow[0] on line 1 is tighter",
    );
    finds(
        "system:\n- {qps: 9, maxThread: 1}\n- {qps: 5}",
        "its rate limit never applies: system[1] on line 3 has a lower one",
    );
}

#[test]
fn limits_that_each_have_an_effect_are_left_alone() {
    for other in [
        "count: 5, limitApp: app",
        "count: 5, grade: concurrency",
        "count: 5, dryRun: true",
        "count: 50, controlBehavior: pacing",
        "count: 50, statIntervalInMs: 60000",
        "count: 50, strategy: relate, refResource: b",
    ] {
        let yaml = format!("flow: [{{resource: a, count: 9}}, {{resource: a, {other}}}]");
        assert_eq!(findings(&yaml), [""; 0], "{other}");
    }
}

#[test]
fn a_rule_for_a_barred_origin_never_applies() {
    let flow = "flow: [{resource: a, count: 1, limitApp: app}]";
    let with = |list| format!("{flow}\nauthority: [{{resource: a, {list}}}]");
    finds(&with("limitApp: web"), "never applies: authority[0] on line 2 refuses its origin");
    finds(&with("limitApp: 'web, app', strategy: deny"), "refuses its origin");
    assert_eq!(findings(&with("limitApp: 'web, app'")), [""; 0]);
}

#[test]
fn names_that_no_call_is_likely_to_have_are_pointed_out() {
    finds("flow: [{resource: '/orders/.*', count: 1}]", r#"for a pattern, set "regex": true"#);
    finds("flow: [{resource: '/files/**', count: 1}]", "note: the * is no wildcard");
    finds("flow: [{resource: 'a ', count: 1}]", "resource starts or ends with a space");
    finds("flow: [{resource: cafe\u{301}, count: 1}]", "a separate accent");
    finds("flow: [{resource: a\u{200b}, count: 1}]", "an invisible character");
    finds("flow: [{resource: a, count: 1, limitApp: 'x,y'}]", "not a list or a pattern");
    finds("authority: [{resource: a, limitApp: '*'}]", "origins are matched exactly");
}

#[test]
fn fields_with_no_effect_are_pointed_out() {
    finds("flow: [{resource: a, count: 1, grade: 0, clusterMode: true}]", "clusterMode is ignored");
    finds("flow: [{resource: a, count: 1, clusterMode: true}]", "has no flowId");
    finds("flow: [{resource: a, count: 1, grade: 0, controlBehavior: 2}]", "neither queues");
    finds("degrade: [{resource: a, count: 1, timeWindow: 1, limitApp: x}]", "every origin");
    finds("system: [{resource: a, qps: 1}]", "resource is ignored");
    finds("system: [{qps: -1}]", "never applies: it sets no limit");
    finds("system: [{highestCpuUsage: 1}]", "its CPU limit never applies");
}

#[test]
fn sweeping_rules_get_a_note() {
    finds(
        "system: [{highestSystemLoad: 8}]",
        "note: in a container the load average is the host's",
    );
    finds("flow: [{resource: a, count: 0}]", "note: this limit refuses every call");
    finds("system: [{maxThread: 0}]", "note: a limit of 0 refuses every inbound call");
}

#[test]
fn a_pattern_says_where_exact_rules_replace_it() {
    finds(
        "flow: [{resource: 'a.*', regex: true, count: 1}, {resource: a1, count: 9},
            {resource: a2, count: 9, dryRun: true}, {resource: b, count: 9}]",
        r#"note: rules of their own replace it on "a1""#,
    );
}
