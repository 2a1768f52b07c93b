//! JSON as Java Sentinel reads it: with comments and trailing commas.

use std::{borrow::Cow, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Consumer, Level, Node, Number, RuleError, Value, empty, limits::Budget, syntax_error};

pub(super) fn read<C: Consumer>(text: &str, start: impl Fn() -> C) -> Result<C::Output, RuleError> {
    // Large files are written by programs, and need no cleaning.
    match strict(text, start()) {
        Ok(outcome) => return outcome,
        Err(error) if error.is_data() => return Err(explain(&error, text)),
        Err(_) => {}
    }
    let json = without_comments(text)?;
    if json.trim_ascii().is_empty() {
        return Err(empty("{} or []"));
    }
    strict(&json, start()).map_err(|error| explain(&error, text))?
}

fn strict<C: Consumer>(
    json: &str,
    consumer: C,
) -> serde_json::Result<Result<C::Output, RuleError>> {
    let mut format = serde_json::Deserializer::from_str(json);
    let at = json.len() - json.trim_ascii_start().len();
    let mut reading = Reading { json, budget: Budget::default(), consumer };
    let top = Builder { reading: &mut reading, level: Level::Top, at, depth: 0 };
    let tree = Node { at, value: top.deserialize(&mut format)? };
    format.end().map(|()| reading.consumer.finish(&tree))
}

/// Blanks out comments and trailing commas, and leaves all else in its line and column.
pub(crate) fn without_comments(text: &str) -> Result<String, RuleError> {
    let mut json = text.as_bytes().to_vec();
    let stripped = json_strip_comments::strip_slice(&mut json);
    // The line breaks within a block comment were blanked with it.
    for (byte, original) in json.iter_mut().zip(text.bytes()) {
        *byte = if original == b'\n' { original } else { *byte };
    }
    if stripped.is_err() {
        // The stray slash is the last byte that was blanked.
        let slash = json.iter().zip(text.bytes()).rposition(|(&byte, original)| byte != original);
        return Err(syntax_error("JSON", "a / starts no comment", text, slash.unwrap_or(0)));
    }
    // A comment is blanked whole, so no character is cut in two.
    String::from_utf8(json).map_err(RuleError::new)
}

fn explain(error: &serde_json::Error, text: &str) -> RuleError {
    let message = error.to_string();
    let reason = message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason);
    let earlier_lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    match error {
        _ if error.is_data() => RuleError::new(reason).at(offset),
        _ if error.is_eof() => RuleError::new("not valid JSON: the text ends too early").at(offset),
        _ => syntax_error("JSON", reason, text, offset),
    }
}

struct Reading<'a, C> {
    json: &'a str,
    budget: Budget,
    consumer: C,
}

/// Builds one value. Serde gives no positions, but a name that it borrows lies within the text.
struct Builder<'a, 'r, C> {
    reading: &'r mut Reading<'a, C>,
    level: Level<'r>,
    /// The position of the nearest name that leads to the value.
    at: usize,
    depth: u32,
}

impl<'a, C> Builder<'a, '_, C> {
    fn child<'r>(&'r mut self, level: Level<'r>, at: usize) -> Builder<'a, 'r, C> {
        Builder { reading: self.reading, level, at, depth: self.depth + 1 }
    }
}

impl<'a, C: Consumer> DeserializeSeed<'a> for Builder<'a, '_, C> {
    type Value = Value<'a>;

    fn deserialize<D: Deserializer<'a>>(self, format: D) -> Result<Value<'a>, D::Error> {
        self.reading.budget.spend(self.depth).map_err(de::Error::custom)?;
        format.deserialize_any(self)
    }
}

impl<'a, C: Consumer> Visitor<'a> for Builder<'a, '_, C> {
    type Value = Value<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value<'a>, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value<'a>, E> {
        Ok(Value::Flag(flag))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value<'a>, E> {
        Ok(Value::Number(Number::Unsigned(number)))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value<'a>, E> {
        Ok(Value::Number(Number::Signed(number)))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value<'a>, E> {
        Ok(Value::Number(Number::Float(number)))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Value<'a>, E> {
        Ok(Value::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value<'a>, E> {
        Ok(Value::Text(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut list: A) -> Result<Value<'a>, A::Error> {
        let mut items = Vec::new();
        while let Some(value) = list.next_element_seed(self.child(Level::Deeper, self.at))? {
            let mut item = Node { at: self.at, value };
            item.at = item.entries().first().map_or(item.at, |(_, first)| first.at);
            if !self.reading.consumer.take(self.level, &item) {
                items.push(item);
            }
        }
        Ok(Value::List(items.into()))
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Value<'a>, A::Error> {
        #[derive(serde::Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

        let (mut entries, mut at) = (Vec::new(), self.at);
        while let Some(Name(name)) = map.next_key()? {
            if let Cow::Borrowed(name) = name {
                at = name.as_ptr().addr() - self.reading.json.as_ptr().addr();
            }
            let value = map.next_value_seed(self.child(self.level.under(&name), at))?;
            entries.push((name, Node { at, value }));
        }
        Ok(Value::Map(entries.into()))
    }
}
