//! The rules: a few that stay, and random ones of every kind that come and go.

use fastrand::Rng;
use sentinel_std::{Owner, Rule, RuleSet, Sentinel, rules};

/// The resources that have a handle, and so keep their totals.
pub const LASTING: [&str; 6] = ["narrow", "a", "b", "c", "d", "e"];
/// The most calls that run at once on the first of them, whatever is loaded.
pub const NARROW_WIDTH: u32 = 3;

pub const OWN_RULES: &[Rule<'_>] = &rules![
    Rule::concurrency(LASTING[0], NARROW_WIDTH as u64),
    Rule::key_rate(LASTING[1], 1000),
    Rule::key_concurrency(LASTING[2], 2),
];

pub const SOURCES: [Owner; 2] = [Owner::Source(0), Owner::Source(1)];

pub fn unload(sentinel: &Sentinel) {
    SOURCES.iter().for_each(|&owner| sentinel.load_as(owner, []).unwrap());
}

/// A file's rules. If `is_sound` is false, the last is one that the engine finds no room for.
pub fn random_set(random: &mut Rng, is_sound: bool) -> RuleSet {
    let (count, new) = (random.choice([50, 5000, 500_000]).unwrap(), random.u64(..));
    let keys = random.choice([2, 16]).unwrap();
    let flow = [
        format!(r#""count": {count}"#),
        r#""count": 8, "grade": 0, "limitApp": "other""#.to_owned(),
        format!(r#""count": {count}, "controlBehavior": 1, "warmUpPeriodSec": 2"#),
        format!(r#""count": {count}, "controlBehavior": 2, "maxQueueingTimeMs": 2"#),
        format!(r#""count": {count}, "statIntervalInMs": 200, "limitApp": "other""#),
        format!(r#""count": {count}, "limitApp": "origin {new}""#),
        format!(r#""count": {count}, "strategy": 1, "refResource": "related {new}""#),
        format!(r#""count": {count}, "strategy": 2, "refResource": "context {new}""#),
        r#""count": 5, "dryRun": true"#.to_owned(),
    ];
    let degrade = [
        r#""grade": 1, "count": 0.6, "timeWindow": 1, "minRequestAmount": 50"#.to_owned(),
        r#""grade": 0, "count": 50, "timeWindow": 1, "slowRatioThreshold": 0.5"#.to_owned(),
    ];
    let hot_param = [
        format!(r#""paramIdx": 0, "count": {count}"#),
        format!(r#""paramIdx": 0, "count": 1, "grade": 0, "maxKeys": {keys}"#),
        format!(r#""paramIdx": -1, "count": {count}, "controlBehavior": 2, "maxKeys": {keys}"#),
    ];
    let authority = [format!(r#""strategy": 1, "limitApp": "origin 0, origin {new}""#)];

    let mut some_of = |settings: &[String], most| {
        let rules = Vec::from_iter((0..random.usize(1..=most)).map(|_| {
            let resource = match random.u8(..8) {
                0 => format!(r#""ruled {new}""#),
                1 => format!(r#""new \\d*{}", "regex": true"#, random.u8(..10)),
                _ => format!("{:?}", random.choice(LASTING).unwrap()),
            };
            format!(r#"{{"resource": {resource}, {}}}"#, random.choice(settings).unwrap())
        }));
        rules.join(",")
    };
    let (flow, degrade) = (some_of(&flow, 6), some_of(&degrade, 2));
    let (hot_param, authority) = (some_of(&hot_param, 3), some_of(&authority, 1));
    let last = "x".repeat(if is_sound { 1 } else { 2000 });
    let text = format!(
        r#"{{"paramFlow": [{hot_param}], "authority": [{authority}], "flow": [{flow}],
        "system": [{{"maxThread": 60, "qps": {count}00, "highestSystemLoad": {keys}00}}],
        "degrade": [{degrade}, {{"resource": "{last}", "count": 9, "timeWindow": 1}}]}}"#
    );
    RuleSet::from_json(&text).unwrap()
}
