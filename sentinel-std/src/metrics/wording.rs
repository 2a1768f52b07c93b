//! A rule in words, for its `rule` label.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
#[cfg(feature = "gateway")]
use std::{collections::BTreeMap, sync::Arc};

use sentinel_nostd::{Clock, Rule, view::LoadedRule};

use crate::{Sentinel, heap::Name};

/// Words the rules in force. It holds until the next load.
pub(super) struct Wording<'s, C, H> {
    sentinel: &'s Sentinel<C, H>,
    #[cfg(feature = "gateway")]
    selectors: BTreeMap<Box<str>, Arc<crate::gateway::Selector>>,
}

impl<'s, C: Clock, H> Wording<'s, C, H> {
    pub fn new(sentinel: &'s Sentinel<C, H>) -> Self {
        Self {
            sentinel,
            #[cfg(feature = "gateway")]
            selectors: sentinel.gateway().selectors(),
        }
    }

    /// It leaves out what other labels say.
    pub fn of(&self, loaded: &LoadedRule<Name>) -> String {
        let rule = loaded.rule();
        let whole = self.of_gateway_rule(rule).unwrap_or_else(|| rule.to_string());
        let resource = rule.resource().map(|name| format!("{name:?}: ")).unwrap_or_default();
        let rest = whole.strip_prefix(&resource).unwrap_or(&whole);
        let rest = rest.strip_suffix(" (dry run)").unwrap_or(rest);
        match rule {
            Rule::Authority(_) => with_summary(rest, self.sentinel.listed_origins(loaded)),
            _ => rest.to_owned(),
        }
    }

    #[cfg(feature = "gateway")]
    fn of_gateway_rule(&self, rule: Rule<'_>) -> Option<String> {
        match rule {
            Rule::HotParam(rule) => self.selectors.get(rule.resource)?.describe(rule),
            _ => None,
        }
    }

    #[cfg(not(feature = "gateway"))]
    fn of_gateway_rule(&self, _: Rule<'_>) -> Option<String> {
        None
    }
}

/// Tells lists apart, whatever their order, in a few bytes.
fn with_summary(wording: &str, origins: impl Iterator<Item = Name>) -> String {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    let (count, digest) = origins.fold((0_u32, 0_u32), |(count, digest), origin| {
        (count + 1, digest.wrapping_add(hasher.hash_one(&*origin) as u32))
    });
    format!("{wording} ({count}, digest {digest:08x})")
}
