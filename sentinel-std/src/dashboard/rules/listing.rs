//! The rows of one kind, from every owner.

use std::collections::HashSet;

use sentinel_nostd::{Clock, Owner, Rule, RuleKind, rule::AuthorityRule};

use super::{
    row::{Row, Standing},
    store::{Editable, read},
};
use crate::{
    Engine, Sentinel,
    rule_set::edit::{Object, RuleText},
};

/// The rows of `editable`, and then those of the other owners, which stand as `others`.
pub(super) fn rows<C: Clock, H>(
    sentinel: &Sentinel<C, H>,
    kind: RuleKind,
    editable: Option<&Editable>,
    others: Standing,
) -> Vec<Row> {
    let (mut rows, mut listed) = (Vec::new(), Vec::new());
    if let Some(Editable { owner, text, .. }) = editable {
        rows.extend(of_text(text, kind, Standing::Editable));
        listed.push(*owner);
    }
    // A file says more than the engine keeps: patterns, and the keys that have limits of their own.
    for watch in sentinel.watches() {
        let status = watch.status();
        let is_in_force = status.error.is_none() && !listed.contains(&status.owner);
        let file = watch.file_for(kind).filter(|_| is_in_force);
        if let Some(text) = file.and_then(|file| read(file).ok()) {
            rows.extend(of_text(&text, kind, |_| others));
            listed.push(status.owner);
        }
    }
    rows.extend(of_engine(sentinel, kind, &listed, others));
    rows
}

fn of_text(
    text: &RuleText,
    kind: RuleKind,
    standing: impl Fn(usize) -> Standing,
) -> impl Iterator<Item = Row> {
    let rules = text.spelled(kind).enumerate();
    rules.flat_map(move |(index, spelled)| Row::of_spelled(spelled, standing(index)))
}

fn of_engine<C: Clock, H>(
    engine: &Engine<C, H>,
    kind: RuleKind,
    listed: &[Owner],
    standing: Standing,
) -> Vec<Row> {
    let (mut rows, mut ids) = (Vec::new(), HashSet::new());
    for loaded in engine.rules().filter(|loaded| !listed.contains(&loaded.id.owner)) {
        let rule = loaded.rule();
        #[cfg(feature = "gateway")]
        if rule.resource().is_some_and(|name| name.starts_with(crate::gateway::GATEWAY_PREFIX)) {
            continue;
        }
        // One copy of a pattern stands for all. That of the overflow node has no name to show.
        if rule.kind() != kind || rule.resource() == Some("") || !ids.insert(loaded.id) {
            continue;
        }
        let origins;
        let rule = match rule {
            Rule::Authority(rule) => {
                let names = engine.listed_origins(&loaded).map(|name| String::from(&*name));
                origins = names.collect::<Vec<_>>().join(",");
                Rule::Authority(AuthorityRule { origins: &origins, ..rule })
            }
            rule => rule,
        };
        rows.extend(Row::of(rule, &Object::new(), loaded.is_from_pattern, standing));
    }
    rows
}
