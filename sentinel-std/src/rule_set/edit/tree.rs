//! What a file holds, whatever its layout: the measure by which an edit of its text is checked.

use serde_json::Value as Json;

use super::{Changes, Object, syntax::number_text};
use crate::rule_set::{
    RuleError,
    dialect::dashboard::NESTED,
    format::{Consumer, Format, Level, Node, Number, Value},
};

struct Whole;

impl Consumer for Whole {
    type Output = Json;

    fn take(&mut self, _: Level<'_>, _: &Node<'_>) -> bool {
        false
    }

    fn finish(self, tree: &Node<'_>) -> Result<Json, RuleError> {
        Ok(owned(tree))
    }
}

pub(super) fn read(format: Format, text: &str) -> Result<Json, RuleError> {
    format.read(text, |_| Whole)
}

fn owned(node: &Node<'_>) -> Json {
    match &node.value {
        Value::Null => Json::Null,
        Value::Flag(flag) => (*flag).into(),
        Value::Number(Number::Unsigned(number)) => (*number).into(),
        Value::Number(Number::Signed(number)) => (*number).into(),
        Value::Number(Number::Float(number)) => (*number).into(),
        Value::Text(text) => text.as_ref().into(),
        Value::List(items) => items.iter().map(owned).collect(),
        Value::Map(entries) => entries.iter().map(|(name, node)| (&**name, owned(node))).collect(),
    }
}

/// A rule's fields, which the dashboard's entities nest.
pub(super) fn fields_of(entity: &Json) -> Option<&Object> {
    entity.get(NESTED).unwrap_or(entity).as_object()
}

/// `tree` after `changes` to the array under `key`, or to the array that it is.
pub(super) fn changed(mut tree: Json, key: Option<&str>, changes: &Changes) -> Json {
    if key.is_some() && !tree.is_object() {
        tree = Object::new().into();
    }
    let array = match key {
        Some(key) => &mut tree[key],
        None => &mut tree,
    };
    let old = array.as_array_mut().map(std::mem::take).unwrap_or_default();
    let kept = old.into_iter().enumerate().filter(|(index, _)| !changes.removed.contains(index));
    let edited = kept.map(|(index, mut entity)| {
        for (name, value) in changes.edited.get(&index).into_iter().flatten() {
            if let Some(rule) = entity.get_mut(NESTED) {
                rule[name] = value.clone();
            }
            // An entity may repeat its rule's fields, and the two must agree.
            if entity.get(NESTED).is_none() || entity.get(name).is_some() {
                entity[name] = value.clone();
            }
        }
        entity
    });
    *array = edited.chain(changes.added.iter().cloned().map(Json::from)).collect();
    tree
}

/// Whether two trees read alike. A null field is absent, and YAML's scalars are all text.
pub(super) fn agree(one: &Json, other: &Json) -> bool {
    match (one, other) {
        (Json::Array(one), Json::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| agree(one, other))
        }
        (Json::Object(own), Json::Object(others)) => {
            own.iter().all(|(name, value)| agree(value, &other[name]))
                && others.iter().all(|(name, value)| value.is_null() || own.contains_key(name))
        }
        _ => one == other || scalar_text(one).is_some_and(|text| Some(text) == scalar_text(other)),
    }
}

fn scalar_text(value: &Json) -> Option<String> {
    match value {
        Json::Bool(flag) => Some(flag.to_string()),
        Json::Number(number) => Some(number_text(number)),
        Json::String(text) => Some(text.clone()),
        _ => None,
    }
}
