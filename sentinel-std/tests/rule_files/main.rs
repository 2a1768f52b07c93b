//! Rule files, from their text to the engine.

mod dashboard;
mod faults;
mod files;
mod go;
mod loading;
mod meaning;
#[cfg(feature = "regex")]
mod patterns;
#[cfg(feature = "regex")]
mod patterns_in_force;
mod schema;
mod syntax;
#[cfg(feature = "toml")]
mod toml;
#[cfg(feature = "yaml")]
mod yaml;

use sentinel_std::{Rule, RuleError, RuleFile, RuleKind, RuleSet, rule_set::RulePlace};

/// Reads one rule, given as the inside of its object.
fn read(kind: RuleKind, fields: &str) -> Result<RuleSet, RuleError> {
    RuleSet::from_json_array(kind, &format!("[{{{fields}}}]"))
}

fn rules(set: &RuleSet) -> Vec<Rule<'_>> {
    set.iter().collect()
}

/// Reads `text` as if it were the file `name`, which may start with `KIND=`.
fn file(name: &str, text: impl AsRef<[u8]>) -> Result<RuleSet, RuleError> {
    name.parse::<RuleFile>()?.parse(text.as_ref())
}

#[track_caller]
fn refusal_of(name: &str, text: impl AsRef<[u8]>) -> String {
    file(name, text).unwrap_err().to_string()
}

/// Checks the rule for the resource `r` that has `fields`.
#[track_caller]
fn gives(kind: RuleKind, fields: &str, expected: Rule<'_>) {
    let set = read(kind, &format!(r#""resource": "r", {fields}"#)).unwrap();
    assert_eq!(rules(&set), [expected]);
}

/// Checks that the rule for the resource `r` that has `fields` is refused for `field`.
#[track_caller]
fn blames(kind: RuleKind, fields: &str, field: &str) -> String {
    let error = read(kind, &format!(r#""resource": "r", {fields}"#)).unwrap_err();
    assert_eq!(error.field().as_deref(), Some(field), "{error}");
    assert_eq!(error.rule(), Some(RulePlace { kind: kind.into(), index: 0 }));
    error.to_string()
}
