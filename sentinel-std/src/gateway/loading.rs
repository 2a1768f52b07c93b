//! Keeps the table of selectors in step with the engine's rules.
//!
//! While a load is under way, a request asks the old selectors and then the new. Whenever the load commits,
//! it has met all of the old rules or all of the new.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use arc_swap::ArcSwap;
use sentinel_nostd::{
    LoadError, Owner, Rule,
    rule::{KeyPolicy, KeyRule},
};

use super::{Group, Selector, table::Table};
use crate::sync::lock;

/// What one load says of the gateway.
#[derive(Clone, Default)]
pub(crate) struct Definitions {
    pub rules: Vec<GatewayRule>,
    pub groups: Vec<Arc<Group>>,
}

#[derive(Clone)]
pub(crate) struct GatewayRule {
    pub position: u32,
    pub selector: Arc<Selector>,
    pub policy: KeyPolicy,
    pub dry_run: bool,
}

impl GatewayRule {
    fn as_rule(&self) -> (u32, Rule<'_>) {
        let (resource, policy) =
            (self.selector.resource(), KeyPolicy { argument: 0, ..self.policy });
        let rule =
            KeyRule { resource, policy, exceptions: &[], cluster: None, dry_run: self.dry_run };
        (self.position, Rule::HotParam(rule))
    }
}

/// An instance's gateway rules, of all owners.
#[derive(Default)]
pub(crate) struct Gateway {
    owners: Mutex<BTreeMap<Owner, Definitions>>,
    /// The table in force, and after it that of any load under way.
    pub(super) tables: ArcSwap<Vec<Arc<Table>>>,
    is_in_use: AtomicBool,
}

impl Gateway {
    #[inline]
    pub(super) fn is_in_use(&self) -> bool {
        self.is_in_use.load(Ordering::Acquire)
    }

    /// Replaces `owner`'s definitions, if `load` puts the rules that it is given in force.
    pub fn around_load(
        &self,
        owner: Owner,
        new: &Definitions,
        load: impl FnOnce(&[(u32, Rule<'_>)]) -> Result<(), LoadError>,
    ) -> Result<(), LoadError> {
        let mut owners = lock(&self.owners);
        let is_empty = new.rules.is_empty() && new.groups.is_empty();
        if is_empty && !owners.contains_key(&owner) {
            return load(&[]);
        }
        let others = owners.iter().filter(|(other, _)| **other != owner).map(|(_, other)| other);
        let all = others.chain([new]);
        let selectors = all.clone().flat_map(|all| &all.rules).map(|rule| &rule.selector);
        let next = Arc::new(Table::new(selectors, all.flat_map(|all| &all.groups)));

        let live = Vec::clone(&self.tables.load());
        self.publish(live.iter().chain([&next]).cloned().collect());
        let loaded = load(&new.rules.iter().map(GatewayRule::as_rule).collect::<Vec<_>>());
        self.publish(if loaded.is_ok() { vec![next] } else { live });
        loaded?;
        if is_empty {
            owners.remove(&owner);
        } else {
            owners.insert(owner, new.clone());
        }
        Ok(())
    }

    /// The selectors in force, by their resources.
    #[cfg(feature = "prometheus")]
    pub fn selectors(&self) -> BTreeMap<Box<str>, Arc<Selector>> {
        let owners = lock(&self.owners);
        let selectors = owners.values().flat_map(|all| &all.rules).map(|rule| &rule.selector);
        selectors.map(|selector| (selector.resource().into(), Arc::clone(selector))).collect()
    }

    fn publish(&self, tables: Vec<Arc<Table>>) {
        let is_in_use = tables.iter().any(|table| !table.is_empty());
        self.tables.store(Arc::new(tables));
        self.is_in_use.store(is_in_use, Ordering::Release);
    }
}
