//! Pushes from a sender whose list is not the file's.

use std::fs;

use serde_json::{Value as Json, json};

use crate::support::Service;

fn limits(limits: &[(&str, u32)]) -> Json {
    limits.iter().map(|(resource, count)| json!({"resource": resource, "count": count})).collect()
}

fn service(rules: &[(&str, u32)]) -> Service {
    Service::new(json!({"flow": limits(rules)}))
}

fn edit_by_hand(service: &Service, rules: &[(&str, u32)]) {
    fs::write(&service.path, json!({"flow": limits(rules)}).to_string()).unwrap();
}

#[test]
fn edits_by_hand_since_the_listing_are_kept() {
    for is_dashboard in [true, false] {
        let service = service(&[("a", 1), ("b", 2), ("c", 3)]);
        let client = if is_dashboard { service.port.dashboard } else { service.port.script };
        let pushed = client.change("flow", |rules| {
            edit_by_hand(&service, &[("new", 4), ("b", 20), ("a", 1)]);
            rules[0]["count"] = 10.into();
        });
        pushed.succeeds();
        assert_eq!(service.json()["flow"], limits(&[("new", 4), ("b", 20), ("a", 10)]));
        assert_eq!(["a", "b", "c", "new"].map(|name| service.passes(name)), [10, 20, 100, 4]);
    }
}

#[test]
fn a_rule_that_both_changed_stays_as_in_the_file() {
    let service = service(&[("a", 1)]);
    let dashboard = service.port.dashboard;
    dashboard.list("flow");
    edit_by_hand(&service, &[("a", 2)]);
    dashboard.push("flow", limits(&[("a", 3)])).fails_with(409, "refresh");
    dashboard.push("flow", "[]").fails_with(409, "refresh");
    assert_eq!(service.json()["flow"], limits(&[("a", 2)]));

    dashboard.change("flow", |rules| rules[0]["count"] = 3.into()).succeeds();
    assert_eq!(service.passes("a"), 3);
}

#[test]
fn a_scripts_listing_is_not_the_dashboards() {
    let service = service(&[("a", 1), ("b", 2)]);
    service.port.dashboard.list("flow");
    service.port.script.change("flow", |rules| rules[1]["count"] = 20.into()).succeeds();
    service.port.script.list("flow");
    service.port.dashboard.push("flow", limits(&[("a", 10), ("b", 2)])).succeeds();
    assert_eq!(service.json()["flow"], limits(&[("a", 10), ("b", 20)]));
}

#[test]
fn a_dashboard_that_has_forgotten_the_rules_deletes_none() {
    let service = service(&[("a", 1), ("b", 2), ("c", 3)]);
    let dashboard = service.port.dashboard;
    dashboard.push("flow", limits(&[("a", 7)])).succeeds();
    dashboard.push("flow", limits(&[("a", 7), ("d", 4)])).succeeds();
    dashboard.list("flow");
    dashboard.push("flow", limits(&[("b", 2)])).fails_with(409, "refresh");
    assert_eq!(service.json()["flow"], limits(&[("a", 1), ("b", 2), ("c", 3), ("a", 7), ("d", 4)]));
}

#[test]
fn a_list_from_before_a_restart_undoes_nothing() {
    let service = service(&[("a", 10), ("b", 2)]);
    service.port.dashboard.push("flow", limits(&[("a", 1), ("b", 20)])).fails_with(409, "refresh");
    service.port.dashboard.push("flow", limits(&[("a", 10), ("b", 20)])).succeeds();
    assert_eq!(service.json()["flow"], limits(&[("a", 10), ("b", 20)]));
}

#[test]
fn a_script_that_has_listed_nothing_replaces_the_list() {
    let service = service(&[("a", 1), ("b", 2)]);
    for _ in 0..2 {
        service.port.script.push("flow", limits(&[("c", 3)])).succeeds();
        assert_eq!(service.json()["flow"], limits(&[("c", 3)]));
        edit_by_hand(&service, &[("d", 4)]);
    }
}

#[test]
fn a_broken_file_is_left_for_its_author_to_mend() {
    let service = service(&[("a", 1)]);
    let half = r#"{"flow": [{"resource": "a", "#;
    fs::write(&service.path, half).unwrap();
    assert_eq!(service.port.dashboard.list("flow")[0]["resource"], "a [read-only]");
    service.port.dashboard.push("flow", limits(&[("a", 2)])).fails_with(409, "mend the file first");
    assert_eq!((&*service.text(), service.passes("a")), (half, 1));
}
