//! A set's gateway rules and API groups.

use std::{fmt, path::Path, sync::Arc};

use sentinel_nostd::Rule;

use super::{RuleError, RulePlace, RuleSet, WrittenRule, site::Site};
use crate::gateway::{Definitions, GatewayRule, GatewayTarget, Group, Selector};

/// An API group of a [`RuleSet`]. It prints as the paths that it holds, in plain words.
#[derive(Clone, Debug)]
pub struct WrittenGroup {
    pub(super) group: Arc<Group>,
    pub(super) caveats: Box<[&'static str]>,
    pub(super) site: Site,
}

impl WrittenGroup {
    /// The name by which gateway rules refer to it.
    pub fn name(&self) -> &str {
        &self.group.name
    }

    /// Its index within its own file.
    pub fn place(&self) -> RulePlace {
        self.site.place
    }

    /// Its file, unless it was given as text.
    pub fn file(&self) -> Option<&Path> {
        self.site.file.as_deref()
    }

    /// The line on which its fields start, from 1.
    pub fn line(&self) -> u64 {
        self.site.line
    }

    /// A sentence for each way in which its patterns match less than they seem to.
    pub fn caveats(&self) -> &[&'static str] {
        &self.caveats
    }

    /// An error that names this group with its file and line, for a fault found after reading.
    #[doc(hidden)]
    pub fn fault(&self, reason: impl fmt::Display) -> RuleError {
        self.site.fault(Some(self.name()), None, reason)
    }
}

impl fmt::Display for WrittenGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths: Vec<_> = self.group.paths.iter().map(ToString::to_string).collect();
        match &paths[..] {
            [] => write!(f, "{:?}: no path", self.name()),
            paths => write!(f, "{:?}: each path that {}", self.name(), paths.join(" or ")),
        }
    }
}

impl WrittenRule {
    /// What its resource names, if it is a gateway rule.
    pub fn gateway_target(&self) -> Option<GatewayTarget> {
        self.meaning.selector.as_ref().map(|selector| selector.target)
    }

    /// What it keeps a count for, in plain words, if it is a gateway rule.
    #[doc(hidden)]
    pub fn gateway_keys(&self) -> Option<String> {
        self.meaning.selector.as_deref().map(Selector::keys)
    }

    /// The engine's words for the rule, with what stands in its argument's place.
    pub(super) fn gateway_text(&self) -> Option<String> {
        let Rule::HotParam(rule) = self.rule() else { return None };
        self.meaning.selector.as_ref()?.describe(rule)
    }
}

impl RuleSet {
    /// Its API groups, as written. They are not rules, and have no position.
    pub fn api_groups(&self) -> &[WrittenGroup] {
        self.groups.as_deref().unwrap_or_default()
    }

    pub(super) fn gateway_definitions(&self) -> Definitions {
        let rules = (0..).zip(self.written()).filter_map(|(position, written)| {
            let selector = written.meaning.selector.clone()?;
            let Rule::HotParam(rule) = written.rule() else { return None };
            Some(GatewayRule { position, selector, policy: rule.policy, dry_run: rule.dry_run })
        });
        let groups = self.api_groups().iter().map(|written| Arc::clone(&written.group));
        Definitions { rules: rules.collect(), groups: groups.collect() }
    }
}
