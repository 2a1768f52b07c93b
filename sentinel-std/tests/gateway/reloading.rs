//! Loads while requests come.

use std::{
    fs,
    sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    thread,
    time::Instant,
};

use sentinel_std::{Owner, RuleFile, RuleSet, Sentinel, ms, rule_set::FileKind, secs};

use crate::{Gateway, Request, get};

fn by_header(name: &str, count: u32) -> String {
    format!(
        r#"{{"resource": "/r", "count": {count}, "intervalSec": 3600,
            "paramItem": {{"parseStrategy": "header", "fieldName": "{name}"}}}}"#
    )
}

fn file(rules: &[String]) -> String {
    format!(r#"{{"gatewayFlow": [{}]}}"#, rules.join(","))
}

fn ann() -> Request {
    get("/r").header("a", "ann").header("b", "ann")
}

#[test]
fn a_key_keeps_what_it_spent_when_its_rule_moves_or_is_edited() {
    let gateway = Gateway::new(&file(&[by_header("gone", 99), by_header("a", 2)]));
    assert_eq!(gateway.repeat(ann(), 3), "++-");
    gateway.load(0, &file(&[by_header("A", 2), by_header("new", 99)]));
    assert_eq!(gateway.repeat(ann(), 1), "-");
    gateway.load(0, &file(&[by_header("a", 3)]));
    assert_eq!(gateway.repeat(ann(), 2), "+-");
}

#[test]
fn a_new_rule_inherits_nothing_from_another() {
    let gateway = Gateway::new("{}");
    for header in ["a", "b", "a"] {
        gateway.load(0, &file(&[by_header(header, 2)]));
        assert_eq!(gateway.repeat(ann(), 3), "++-", "{header}");
    }
}

#[test]
fn each_owner_replaces_only_its_own() {
    let gateway = Gateway::new(&file(&[by_header("a", 1)]));
    gateway.load(1, &file(&[by_header("a", 2)]));
    assert_eq!(gateway.repeat(ann(), 2), "+-");
    gateway.load(0, "{}");
    assert_eq!(gateway.repeat(ann(), 2), "+-");
    assert!(gateway.0.has_gateway_rules());
    gateway.0.load_as(Owner::Source(1), []).unwrap();
    assert!(!gateway.0.has_gateway_rules());
    assert_eq!(gateway.repeat(ann(), 2), "++");
}

#[test]
fn a_refused_load_leaves_the_old_rules_and_groups() {
    let with = |path: &str, more: &str| {
        format!(
            r#"{{"gatewayFlow": [{{"resource": "g", "count": 0}}], {more}
                "apiGroup": [{{"apiName": "g", "predicateItems": [{{"pattern": "{path}"}}]}}]}}"#
        )
    };
    let gateway = Gateway::new(&with("/old", ""));
    let too_long = format!(r#""flow": [{{"resource": "{}", "count": 1}}],"#, "x".repeat(2000));
    let refused = RuleSet::from_json(&with("/new", &too_long)).unwrap();
    assert!(gateway.0.load_set(Owner::Source(0), &refused).is_err());
    assert_eq!(gateway.answers(["/old", "/new"].map(get)), "-+");
}

#[test]
fn a_request_meets_the_old_rules_or_the_new_and_never_a_mix() {
    // Each load blocks one header's "bad" under an argument that another load gives to a harmless rule.
    let loads = ["a", "b", "c"].map(|name| {
        let item = format!(r#""parseStrategy": 2, "fieldName": "{name}", "pattern": "bad""#);
        let blocking = format!(r#"{{"resource": "/r", "count": 0, "paramItem": {{{item}}}}}"#);
        let mut rules = [blocking, by_header(&format!("other-{name}"), u32::MAX)];
        rules.rotate_left(usize::from(name == "b"));
        RuleSet::from_json(&file(&rules)).unwrap()
    });
    let gateway = Gateway::new("{}");
    gateway.0.load_set(Owner::Source(0), &loads[2]).unwrap();
    let bad = get("/r").header("a", "bad").header("b", "bad").header("c", "bad");
    let (is_over, rounds) = (AtomicBool::new(false), AtomicU32::new(0));
    thread::scope(|scope| {
        let client = scope.spawn(|| {
            while !is_over.load(Relaxed) {
                assert_eq!(gateway.answers([bad.clone(), ann()]), "-+");
                rounds.fetch_add(1, Relaxed);
            }
        });
        for (done, rules) in loads.iter().cycle().enumerate() {
            if client.is_finished() || done >= 2000 && rounds.load(Relaxed) >= 2000 {
                break;
            }
            gateway.0.load_set(Owner::Source(0), rules).unwrap();
        }
        is_over.store(true, Relaxed);
    });
}

#[test]
fn rules_and_groups_can_be_watched_in_files_of_their_own() {
    let folder = tempfile::tempdir().unwrap();
    let (rules, groups) = (folder.path().join("rules"), folder.path().join("groups"));
    let group =
        |path| format!(r#"[{{"apiName": "g", "predicateItems": [{{"pattern": "{path}"}}]}}]"#);
    fs::write(&rules, r#"[{"resource": "g", "resourceMode": 1, "count": 0}]"#).unwrap();
    fs::write(&groups, group("/old")).unwrap();
    let sentinel = Sentinel::builder()
        .watch(RuleFile::of_kind(FileKind::GatewayFlow, &rules))
        .watch(RuleFile::of_kind(FileKind::ApiGroup, &groups))
        .build()
        .unwrap();
    let passes = || ["/old", "/new"].map(|path| sentinel.reserve_gateway("/r", &get(path)).is_ok());
    assert_eq!(passes(), [false, true]);

    fs::write(&groups, group("/new")).unwrap();
    let start = Instant::now();
    while passes() != [true, false] {
        assert!(start.elapsed() < secs(20), "the edit was not applied");
        thread::sleep(ms(20));
    }
}
