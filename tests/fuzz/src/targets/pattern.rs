//! The translation of Java's and Go's patterns. An input is a pattern, a line break and a name.

use sentinel_std::{RuleKind, RuleSet};
use serde_json::json;

use super::Target;
use crate::support::{parts, seeds};

pub const PATTERN: Target = Target {
    name: "pattern",
    seeds: || {
        seeds(&[
            "/users/\\d+(/[\\w&&[^_]]{1,3})?\n/users/7/a",
            "(?i)\\Qa.b\\E|\\p{Alpha}*\\b\\x{41}\nA.B",
            "^(?<n>[]a-c~-]|\\S\\<)+?[[:alpha:]]$\n]a",
        ])
    },
    check,
};

/// The field that holds the limit decides the dialect.
const JAVA: &str = "count";
const GO: &str = "threshold";

fn matches(dialect: &str, pattern: &str, name: &str) -> Option<bool> {
    let text = json!([{"resource": pattern, "regex": true, dialect: 1}]).to_string();
    let rules = RuleSet::from_json_array(RuleKind::Flow, &text).ok()?;
    Some(rules.get(0).unwrap().matches(name))
}

fn check(input: &[u8]) -> bool {
    let [Ok(pattern), Ok(name)] = parts(input, b'\n').map(str::from_utf8) else { return false };
    let (java, go) = (matches(JAVA, pattern, name), matches(GO, pattern, name));

    // The dialects differ in classes, and in that Go's patterns match any part of a name.
    if java == Some(true) && !pattern.contains('[') {
        assert_ne!(go, Some(false));
    }
    // Java's match the whole name, whatever their alternatives and flags.
    if java.is_some() && !pattern.contains("\\Q") {
        let wrapped = matches(JAVA, &format!("\\A(?:{pattern})\\z"), name);
        assert!(wrapped.is_none() || wrapped == java);
    }
    if !pattern.contains("\\E") && pattern.len() < 100 {
        let quoted = format!("\\Q{pattern}\\E");
        assert_eq!(matches(JAVA, &quoted, pattern), Some(true));
        assert_eq!(matches(GO, &quoted, name), Some(name.contains(pattern)));
    }
    java.is_some()
}
