//! A rule's cluster settings on their way through the dashboard.
//!
//! Each time that it lists rules, the dashboard overwrites every `flowId` with a number of its own.
//! Taking that back would part this machine's count from the fleet's, so it is never written.

use sentinel_nostd::RuleKind;
use serde_json::{Value as Json, json};

use crate::rule_set::edit::Object;

pub(super) const MODE: &str = "clusterMode";
pub(super) const CONFIG: &str = "clusterConfig";
const ID: &str = "flowId";

/// A scalar in lower case, since a file may quote it or write a word for it.
fn word(value: &Json) -> Option<String> {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    (!value.is_null()).then_some(text)
}

fn flag(value: &Json) -> Option<bool> {
    word(value).map(|word| matches!(&*word, "true" | "yes" | "on" | "1"))
}

/// The settings that the dashboard's pages show, from a rule's object. A local rule has none.
pub(super) fn shown(kind: RuleKind, spelling: &Object) -> Vec<(String, Json)> {
    if spelling.get(MODE).and_then(flag) != Some(true) {
        return Vec::new();
    }
    let config = spelling.get(CONFIG).unwrap_or(&Json::Null);
    let is_global =
        word(&config["thresholdType"]).is_some_and(|word| matches!(&*word, "1" | "1.0" | "global"));
    let shown = json!({
        ID: word(&config[ID]).and_then(|id| id.parse::<i64>().ok()),
        "thresholdType": u8::from(is_global),
        "fallbackToLocalWhenFail": flag(&config["fallbackToLocalWhenFail"]).unwrap_or(kind == RuleKind::Flow),
    });
    vec![(MODE.into(), true.into()), (CONFIG.into(), shown)]
}

pub(super) fn forget_id(row: &mut Object) {
    if let Some(Json::Object(config)) = row.get_mut(CONFIG) {
        config.remove(ID);
    }
}

/// Turns the cluster fields of `patch`, which takes the row `old` to the row `new`, into those to
/// write over `spelling`: the settings that the dashboard does not show stay as they are.
pub(super) fn complete(patch: &mut Object, old: &Object, new: &Object, spelling: &Object) {
    patch.remove(CONFIG);
    let Some(Json::Object(wanted)) = new.get(CONFIG) else {
        if old.contains_key(MODE) {
            patch.insert(MODE.into(), false.into());
        }
        return;
    };
    let written = spelling.get(CONFIG).and_then(Json::as_object).cloned().unwrap_or_default();
    let changed = wanted.iter().filter(|&(name, value)| match name == ID {
        true => written.get(ID).is_none_or(Json::is_null) && !value.is_null(),
        false => old.get(CONFIG).is_none_or(|old| old[name] != *value),
    });
    let mut config = written.clone();
    config.extend(changed.map(|(name, value)| (name.clone(), value.clone())));
    if config != written {
        patch.insert(CONFIG.into(), config.into());
    }
}
