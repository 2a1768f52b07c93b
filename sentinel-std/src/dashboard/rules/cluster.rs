//! A rule's cluster settings on their way through the dashboard.
//!
//! Each time that it lists rules, the dashboard overwrites every `flowId` with a number of its own.
//! Taking that back would part this machine's count from the fleet's, so it is never written.

use sentinel_nostd::Cluster;
use serde_json::{Value as Json, json};

use crate::rule_set::edit::Object;

pub(super) const MODE: &str = "clusterMode";
pub(super) const CONFIG: &str = "clusterConfig";
const ID: &str = "flowId";

/// The settings that the dashboard's pages show.
pub(super) fn shown(cluster: Cluster) -> [(String, Json); 2] {
    let config = json!({
        ID: cluster.id,
        "thresholdType": u8::from(!cluster.is_per_client),
        "fallbackToLocalWhenFail": cluster.falls_back,
    });
    [(MODE.into(), true.into()), (CONFIG.into(), config)]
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
        true => written.get(ID).is_none_or(Json::is_null),
        false => old.get(CONFIG).is_none_or(|old| old[name] != *value),
    });
    let mut config = written.clone();
    config.extend(changed.map(|(name, value)| (name.clone(), value.clone())));
    if config != written {
        patch.insert(CONFIG.into(), config.into());
    }
}
