//! Rule files in each format and dialect.

use sentinel_std::{MockClock, Owner, Rule, RuleError, RuleFile, RuleKind, RuleSet, Sentinel};

use super::{Target, wire::assert_round_trip};
use crate::support::{call_a_few_times, load_whole, seeds};

pub const JAVA_RULES: &str = include_str!("../../seeds/java.json");
pub const YAML_RULES: &str = include_str!("../../seeds/rules.yaml");
pub const TOML_RULES: &str = include_str!("../../seeds/rules.toml");
const GO_RULES: &str = include_str!("../../seeds/go.json");
const GATEWAY_RULES: &str = include_str!("../../seeds/gateway.json");
const ARRAY: &str = r#"[{"resource": "a\u00e9", "count": 1e1}]"#;

pub const JSON: Target = Target {
    name: "json",
    seeds: || seeds(&[JAVA_RULES, GO_RULES, GATEWAY_RULES, ARRAY]),
    check: check_json,
};
pub const YAML: Target = Target {
    name: "yaml",
    seeds: || seeds(&[YAML_RULES, JAVA_RULES, ARRAY]),
    check: |bytes| check("rules.yaml", bytes).is_some(),
};
pub const TOML: Target = Target {
    name: "toml",
    seeds: || seeds(&[TOML_RULES]),
    check: |bytes| check("rules.toml", bytes).is_some(),
};

fn parse(name: &str, bytes: &[u8]) -> Result<RuleSet, RuleError> {
    let is_array = bytes.starts_with(b"[{") || bytes.starts_with(b"\n[{");
    let file = if is_array { RuleFile::of_kind(RuleKind::Flow, name) } else { RuleFile::new(name) };
    file.parse(bytes)
}

fn meaning(rules: &RuleSet) -> Vec<(Rule<'_>, String)> {
    rules.written().map(|rule| (rule.rule(), rule.to_string())).collect()
}

fn check(name: &str, bytes: &[u8]) -> Option<RuleSet> {
    let rules = parse(name, bytes).inspect_err(|fault| assert_well_told(fault, bytes)).ok()?;
    assert_round_trip(&rules.iter().collect::<Vec<_>>());
    assert_lines_follow(name, bytes, &rules);

    let sentinel = Sentinel::with_clock(MockClock::new());
    sentinel.load_as(Owner::Source(0), [Rule::rate("old", 1).build()]).unwrap();
    let load = || sentinel.load_set(Owner::Source(0), &rules);
    if load_whole(&sentinel, || load().inspect_err(|fault| assert_well_told(fault, bytes))) {
        for rule in rules.written().take(4) {
            call_a_few_times(&sentinel, rule.rule().resource().unwrap_or("any"));
        }
        load().expect("rules that loaded load again");
    }
    Some(rules)
}

/// A fault is one line of text, which cannot move a terminal's cursor, and names a line that is there.
fn assert_well_told(fault: &RuleError, bytes: &[u8]) {
    let message = fault.to_string();
    assert!(!message.contains(char::is_control), "{message:?}");
    let lines = bytes.split(|&byte| byte == b'\n').count() as u64;
    assert!(fault.line().is_none_or(|line| (1..=lines).contains(&line)), "{message}");
}

/// A blank line at the top moves every rule down by one, and changes nothing else.
fn assert_lines_follow(name: &str, bytes: &[u8], rules: &RuleSet) {
    // A byte-order mark has to stay first.
    if bytes.first().is_some_and(u8::is_ascii) && bytes[0] != b'\n' {
        let moved = parse(name, &[b"\n", bytes].concat()).unwrap();
        assert_eq!(meaning(&moved), meaning(rules));
        assert!(
            moved.written().zip(rules.written()).all(|(new, old)| new.line() == old.line() + 1)
        );
    }
}

fn check_json(bytes: &[u8]) -> bool {
    let Some(rules) = check("rules.json", bytes) else { return false };
    if serde_json::from_slice::<serde_json::Value>(bytes).is_ok() {
        let whole = bytes.trim_ascii_end();
        assert!(parse("rules.json", &whole[..whole.len() - 1]).is_err(), "it was cut short");
        // YAML takes nearly all of plain JSON, and must not give it another meaning.
        if let Ok(as_yaml) = parse("rules.yaml", bytes) {
            assert_eq!(meaning(&as_yaml), meaning(&rules));
        }
    }
    true
}
