//! Values as JSON, YAML or TOML writes them on one line.

use std::fmt::Write;

use serde_json::{Number, Value as Json};

use super::Object;
use crate::rule_set::format::Format;

/// The fields that say which rule it is come first. The rest follow by name.
const LEADING_FIELDS: [&str; 5] = ["resource", "object", "paramIdx", "grade", "count"];

impl Format {
    pub(super) fn value(self, value: &Json) -> String {
        match value {
            Json::Number(number) => number_text(number),
            Json::String(text) => quoted(text),
            Json::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| self.value(item)).collect();
                format!("[{}]", items.join(", "))
            }
            Json::Object(fields) => self.object(fields),
            Json::Null | Json::Bool(_) => value.to_string(),
        }
    }

    pub(super) fn object(self, fields: &Object) -> String {
        format!("{{{}}}", self.fields(fields).join(", "))
    }

    /// Each field that is not null, with its name.
    pub(super) fn fields(self, fields: &Object) -> Vec<String> {
        let mut given: Vec<_> = fields.iter().filter(|(_, value)| !value.is_null()).collect();
        given.sort_by_key(|(name, _)| {
            LEADING_FIELDS.iter().position(|leading| leading == name).unwrap_or(usize::MAX)
        });
        given.into_iter().map(|(name, value)| self.field(name, &self.value(value))).collect()
    }

    pub(super) fn field(self, name: &str, value: &str) -> String {
        let separator = if matches!(self, Self::Toml) { " = " } else { ": " };
        format!("{}{separator}{value}", self.name(name))
    }

    pub(super) fn name(self, name: &str) -> String {
        let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if is_word && !matches!(self, Self::Json) { name.into() } else { quoted(name) }
    }
}

/// Java writes every count with a fraction, which a whole one does without.
pub(super) fn number_text(number: &Number) -> String {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(float) => {
            let text = format!("{float:?}");
            text.strip_suffix(".0").unwrap_or(&text).into()
        }
        None => number.to_string(),
    }
}

/// The three formats share these escapes, and YAML takes the last few for line breaks or marks.
fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        let is_special =
            matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if character.is_control() || is_special => {
                let _ = write!(quoted, "\\u{:04x}", u32::from(character));
            }
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
