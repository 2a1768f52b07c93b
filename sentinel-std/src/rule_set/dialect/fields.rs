//! Typed reading of an object's fields. Null means absent, and a scalar may be quoted.

use std::{borrow::Cow, fmt::Display};

use sentinel_nostd::rule::{Decimal, Millis, Ratio};

use super::{
    hints,
    spec::{self, Choices, Code, Specs, is_same_word},
};
use crate::rule_set::{
    RuleError,
    format::{Node, Number, Value},
};

const BILLION: f64 = 1e9;

/// An object that holds only known fields, each once.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    object: &'a Node<'a>,
    specs: Specs,
}

impl<'a> Fields<'a> {
    /// Refuses any field that is not in `specs`.
    pub(super) fn of(object: &'a Node<'a>, specs: Specs) -> Result<Self, RuleError> {
        let Value::Map(entries) = &object.value else { return Err(must_be("an object", object)) };
        let mut seen = 0_u64;
        for (name, node) in entries {
            let fault = match spec::each(specs).position(|spec| spec.name == name) {
                Some(index) if seen & 1 << index == 0 => {
                    seen |= 1 << index;
                    continue;
                }
                Some(_) => given_twice(),
                None if hints::is_remark(name) => continue,
                None => hints::unknown_field(name, specs),
            };
            return Err(fault.under(&**name).at(node.at));
        }
        Ok(Self { object, specs })
    }

    pub(super) fn get(self, name: &'a str) -> Field<'a> {
        debug_assert!(spec::each(self.specs).any(|spec| spec.name == name), "{name} is undeclared");
        let node = self.object.get(name);
        Field { name, node, at: node.unwrap_or(self.object).at }
    }

    /// A fault of the field `name`, or else of the whole object.
    pub(super) fn fault(self, name: Option<&'a str>, reason: impl Display) -> RuleError {
        match name {
            Some(name) => self.get(name).fault(reason),
            None => RuleError::new(reason),
        }
    }
}

pub(super) fn given_twice() -> RuleError {
    RuleError::new("is given twice")
}

pub(super) fn must_be(wanted: &str, found: &Node<'_>) -> RuleError {
    RuleError::new(format_args!("must be {wanted}, not {}", found.value)).at(found.at)
}

/// One field, which may be absent.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    name: &'a str,
    node: Option<&'a Node<'a>>,
    /// Where it is, or else where its object is.
    at: usize,
}

type Read<T> = Result<Option<T>, RuleError>;

impl<'a> Field<'a> {
    pub(super) fn is_given(self) -> bool {
        self.node.is_some()
    }

    pub(super) fn fault(self, reason: impl Display) -> RuleError {
        RuleError::new(reason).under(self.name).at(self.at)
    }

    /// Reads the field with `read`, and refuses its absence.
    pub(super) fn required<T>(self, read: impl FnOnce(Self) -> Read<T>) -> Result<T, RuleError> {
        read(self)?.ok_or_else(|| self.fault("is required"))
    }

    fn read<T>(self, wanted: &str, convert: impl FnOnce(&'a Value<'a>) -> Option<T>) -> Read<T> {
        let read = |node: &'a Node<'a>| {
            convert(&node.value).ok_or_else(|| must_be(wanted, node).under(self.name))
        };
        self.node.map(read).transpose()
    }

    pub(super) fn text(self) -> Read<Cow<'a, str>> {
        self.read("text", text)
    }

    /// Names with commas between them, written so or as an array.
    pub(super) fn names(self) -> Read<Cow<'a, str>> {
        self.read("text or an array of names", |value| match value {
            Value::List(items) => {
                let names: Option<Vec<_>> = items.iter().map(|item| text(&item.value)).collect();
                Some(names?.join(",").into())
            }
            _ => text(value),
        })
    }

    /// An absent flag is false.
    pub(super) fn flag(self) -> Result<bool, RuleError> {
        let flag = self.read("true or false", |value| match value {
            Value::Flag(flag) => Some(*flag),
            _ => match &*text(value)?.trim().to_ascii_lowercase() {
                "true" | "yes" | "on" | "1" => Some(true),
                "false" | "no" | "off" | "0" => Some(false),
                _ => None,
            },
        });
        flag.map(|flag| flag.unwrap_or(false))
    }

    /// Reads a nested object.
    pub(super) fn object<T>(
        self,
        specs: Specs,
        read: impl FnOnce(Fields<'a>) -> Result<T, RuleError>,
    ) -> Read<T> {
        let object = self.node.map(|node| Fields::of(node, specs).and_then(read));
        object.transpose().map_err(|fault| fault.under(self.name))
    }

    /// Reads each object of an array. An absent array is empty.
    pub(super) fn objects<T>(
        self,
        specs: Specs,
        mut read: impl FnMut(Fields<'a>) -> Result<T, RuleError>,
    ) -> Result<Vec<T>, RuleError> {
        let items = self.read("an array", |value| match value {
            Value::List(items) => Some(&items[..]),
            _ => None,
        })?;
        let objects = items.unwrap_or_default().iter().enumerate().map(|(index, item)| {
            let object = Fields::of(item, specs).and_then(&mut read);
            object.map_err(|fault| fault.under(index).under(self.name))
        });
        objects.collect()
    }

    /// A whole number that `T` can hold. `wanted` says which those are.
    pub(super) fn integer<T: TryFrom<i128>>(self, wanted: &str) -> Read<T> {
        self.read(wanted, |value| integer(value)?.try_into().ok())
    }

    /// The index of an argument.
    pub(super) fn argument(self) -> Read<i16> {
        self.integer("a whole number from -32768 to 32767")
    }

    /// A whole number from 0, which saturates.
    pub(super) fn whole(self) -> Read<u64> {
        self.read("a whole number, 0 or more", |value| {
            integer(value).filter(|&whole| whole >= 0).map(|whole| whole.try_into().unwrap_or(!0))
        })
    }

    /// As [`whole`](Self::whole), but saturating at 32 bits.
    pub(super) fn small_whole(self) -> Read<u32> {
        Ok(self.whole()?.map(saturated))
    }

    pub(super) fn millis(self) -> Read<Millis> {
        Ok(self.small_whole()?.map(Millis))
    }

    pub(super) fn seconds(self) -> Read<Millis> {
        Ok(self.small_whole()?.map(|seconds| Millis(seconds.saturating_mul(1000))))
    }

    /// A number from 0, which saturates.
    pub(super) fn decimal(self) -> Read<Decimal> {
        self.read("a number, 0 or more", |value| match number(value)? {
            Number::Unsigned(whole) => Some(Decimal::whole(whole)),
            Number::Signed(whole) => whole.try_into().ok().map(Decimal::whole),
            Number::Float(number) if number > 0.0 => {
                let rounded =
                    Decimal::new(number as u64, (number.fract() * BILLION).round() as u32);
                // However small, it is not the 0 that blocks everything.
                Some(rounded.max(Decimal::new(0, 1)))
            }
            Number::Float(number) => (number == 0.0).then_some(Decimal::ZERO),
        })
    }

    pub(super) fn ratio(self) -> Read<Ratio> {
        self.read("a number from 0 to 1", |value| {
            let share = Some(number(value)?.as_float()).filter(|x| (0.0..=1.0).contains(x))?;
            Some(Ratio::from_billionths((share * BILLION).round() as u32))
        })
    }

    /// What the field's numeric code, or the word in its place, stands for.
    pub(super) fn code<T: Copy, const N: usize>(self, codes: &[Code<T>; N]) -> Read<T> {
        let Some(node) = self.node else { return Ok(None) };
        let given = integer(&node.value);
        let found = codes.iter().find(|(code, words, _)| match (given, &node.value) {
            (Some(given), _) => given == (*code).into(),
            (None, Value::Text(text)) => words.iter().any(|word| is_same_word(word, text)),
            (None, _) => false,
        });
        match found {
            Some(&(.., meaning)) => Ok(Some(meaning)),
            None => Err(must_be(&codes.listed(), node).under(self.name)),
        }
    }

    /// The field, but absent if it is negative: Java's way to leave a limit unset.
    pub(super) fn unless_negative(self) -> Self {
        self.unless(|number| number < 0.0)
    }

    /// The field, but absent if it is 0: Go's way to leave it unset.
    pub(super) fn unless_zero(self) -> Self {
        self.unless(|number| number == 0.0)
    }

    fn unless(self, is_unset: impl Fn(f64) -> bool) -> Self {
        let is_set =
            |node: &&Node<'_>| !number(&node.value).is_some_and(|n| is_unset(n.as_float()));
        Self { node: self.node.filter(is_set), ..self }
    }
}

fn text<'a>(value: &'a Value<'a>) -> Option<Cow<'a, str>> {
    match value {
        Value::Text(text) => Some(Cow::Borrowed(text)),
        Value::Flag(_) | Value::Number(Number::Unsigned(_) | Number::Signed(_)) => {
            Some(value.to_string().into())
        }
        _ => None,
    }
}

pub(super) fn saturated(whole: u64) -> u32 {
    whole.try_into().unwrap_or(u32::MAX)
}

/// Holds a strict or per-key count to what the engine's counters can reach.
pub(super) fn countable(count: u64) -> u64 {
    count.min(usize::MAX as u64)
}

impl Number {
    fn as_float(self) -> f64 {
        match self {
            Self::Unsigned(number) => number as f64,
            Self::Signed(number) => number as f64,
            Self::Float(number) => number,
        }
    }
}

fn number(value: &Value<'_>) -> Option<Number> {
    let number = match value {
        Value::Number(number) => *number,
        Value::Text(text) => {
            let text = text.trim();
            let integer = text.parse().map(Number::Unsigned).or(text.parse().map(Number::Signed));
            integer.or_else(|_| text.parse().map(Number::Float)).ok()?
        }
        _ => return None,
    };
    number.as_float().is_finite().then_some(number)
}

fn integer(value: &Value<'_>) -> Option<i128> {
    match number(value)? {
        Number::Unsigned(number) => Some(number.into()),
        Number::Signed(number) => Some(number.into()),
        Number::Float(number) => (number.fract() == 0.0).then_some(number as i128),
    }
}
