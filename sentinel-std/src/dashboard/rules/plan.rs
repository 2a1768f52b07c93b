//! From what a push means to the changes in the file.

use std::collections::HashMap;

use sentinel_nostd::RuleKind;
use serde_json::{Value as Json, json};

use super::{
    cluster,
    intent::{Intent, Sender, out_of_date},
    row::{Row, SYSTEM_LIMITS, is_labelled},
};
use crate::{
    dashboard::Denial,
    rule_set::edit::{Changes, Object, Spelled},
};

/// One side of a push: the rules of the file or of the push itself, and their rows.
pub(super) struct Side<'a> {
    pub rules: Vec<Spelled<'a>>,
    pub rows: &'a [Row],
}

pub(super) fn changes(
    kind: RuleKind,
    intent: Intent<'_>,
    sender: Sender,
    current: &Side<'_>,
    pushed: &Side<'_>,
) -> Result<Changes, Denial> {
    let Intent { edited, mut added, removed } = intent;
    let mut places = Places::of(current.rows);
    let mut changes = Changes::default();
    // A script's list need not repeat the read-only rules. The dashboard's lacks one only on purpose.
    let refuse_if_meant = |row: &Row| match sender {
        Sender::Dashboard => Err(read_only(row)),
        Sender::Other => Ok(()),
    };

    for (old, new) in edited {
        match places.take(old)? {
            Some(index) => {
                let mut wanted = new.fields.clone();
                if sender == Sender::Dashboard || old.fields.contains_key(cluster::MODE) {
                    cluster::forget_id(&mut wanted);
                }
                let patch = patch(&old.fields, &wanted, current.rules[index].fields);
                changes.edited.entry(index).or_default().extend(patch);
            }
            None => added.push(refuse_if_meant(old).map(|()| new)?),
        }
    }
    let mut limits_left = HashMap::<_, usize>::new();
    current.rows.iter().for_each(|row| *limits_left.entry(row.index).or_default() += 1);
    for old in removed {
        let Some(index) = places.take(old)? else {
            refuse_if_meant(old)?;
            continue;
        };
        let left = limits_left.entry(Some(index)).or_default();
        *left -= 1;
        if *left == 0 {
            changes.edited.remove(&index);
            changes.removed.insert(index);
        } else {
            // One limit of a system rule that has several.
            let unset = Object::from_iter([(old.subject().into(), (-1).into())]);
            let patch = patch(&old.fields, &unset, current.rules[index].fields);
            changes.edited.entry(index).or_default().extend(patch);
        }
    }

    for new in added.into_iter().filter(|new| !places.holds(new)) {
        let spelled = pushed.rules[new.index.unwrap_or_default()];
        if spelled.written.rule().resource().is_some_and(is_labelled) {
            return Err(read_only(new));
        }
        let mut fields = match kind {
            RuleKind::System => new.fields.clone(),
            _ => without_defaults(kind, spelled),
        };
        if sender == Sender::Dashboard {
            cluster::forget_id(&mut fields);
        }
        changes.added.push(fields);
    }
    Ok(changes)
}

fn read_only(row: &Row) -> Denial {
    let reason =
        "is not the dashboard's to change; refresh the list, and change it where it is written";
    Denial::forbidden(format_args!("the rule for {:?} {reason}", row.subject()))
}

/// Where the rows that a sender saw are now.
struct Places(HashMap<String, Vec<Option<usize>>>);

impl Places {
    fn of(rows: &[Row]) -> Self {
        let mut places = HashMap::<_, Vec<_>>::new();
        rows.iter().for_each(|row| places.entry(row.identity()).or_default().push(row.index));
        places.values_mut().for_each(|alike| alike.sort_unstable());
        Self(places)
    }

    /// The index of the rule that gives `row`, or `None` if that is read-only.
    fn take(&mut self, row: &Row) -> Result<Option<usize>, Denial> {
        let place = self.0.get_mut(&row.identity()).and_then(Vec::pop);
        place.or(is_labelled(row.subject()).then_some(None)).ok_or_else(out_of_date)
    }

    /// Whether adding `row` would repeat a rule that stays.
    fn holds(&self, row: &Row) -> bool {
        self.0.get(&row.identity()).is_some_and(|alike| !alike.is_empty())
    }
}

/// The fields to write over `spelling`, so that its row is `new` instead of `old`.
fn patch(old: &Object, new: &Object, spelling: &Object) -> Object {
    let mut patch = new.clone();
    patch.retain(|name, value| old.get(name) != Some(value));
    cluster::complete(&mut patch, old, new, spelling);
    // The lower of the load's two names holds.
    if let Some(load) =
        patch.get(SYSTEM_LIMITS[0]).cloned().filter(|_| spelling.contains_key("avgLoad"))
    {
        patch.insert("avgLoad".into(), load);
    }
    patch
}

/// The dashboard writes out every field, and cluster settings even for a local rule.
fn without_defaults(kind: RuleKind, spelled: Spelled<'_>) -> Object {
    let mut fields = spelled.fields.clone();
    if spelled.is_in_go_dialect() {
        return fields;
    }
    let defaults = match kind {
        RuleKind::Flow => json!({
            "limitApp": "default", "grade": 1, "strategy": 0, "controlBehavior": 0,
            "warmUpPeriodSec": 10, "maxQueueingTimeMs": 500,
        }),
        RuleKind::HotParam => json!({
            "limitApp": "default", "grade": 1, "controlBehavior": 0, "burstCount": 0,
            "maxQueueingTimeMs": 0, "paramFlowItemList": [],
        }),
        RuleKind::Degrade => json!({"limitApp": "default", "slowRatioThreshold": 1.0}),
        RuleKind::Authority | RuleKind::System => Json::Null,
    };
    fields.retain(|name, value| *value != defaults[name] && *value != false);
    if !fields.contains_key(cluster::MODE) {
        fields.remove(cluster::CONFIG);
    }
    fields
}
