//! From a request's route and path to the selectors that it meets.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::{GatewayRequest, GatewayTarget, Selector, TextMatch, normalized};

/// A name for a set of paths.
#[derive(Debug)]
pub(crate) struct Group {
    pub name: Box<str>,
    pub paths: Vec<TextMatch>,
}

type Selectors = Vec<Arc<Selector>>;

#[derive(Default)]
pub(super) struct Table {
    by_route: HashMap<Box<str>, Selectors, foldhash::fast::RandomState>,
    /// Only the groups that a rule names.
    by_group: Vec<(Vec<TextMatch>, Selectors)>,
}

impl Table {
    /// Groups of one name add up.
    pub fn new<'a>(
        selectors: impl Iterator<Item = &'a Arc<Selector>>,
        groups: impl Iterator<Item = &'a Arc<Group>>,
    ) -> Self {
        let mut table = Self::default();
        let mut by_group = BTreeMap::<&str, (Vec<_>, Vec<_>)>::new();
        for group in groups {
            by_group.entry(&group.name).or_default().0.extend_from_slice(&group.paths);
        }
        for selector in selectors {
            if let Some((_, selectors)) = by_group.get_mut(&*selector.name) {
                selectors.push(Arc::clone(selector));
            }
            if selector.target == GatewayTarget::Route {
                table.by_route.entry(selector.name.clone()).or_default().push(Arc::clone(selector));
            }
        }
        table.by_group.extend(by_group.into_values().filter(|(_, rules)| !rules.is_empty()));
        table
    }

    pub fn is_empty(&self) -> bool {
        self.by_route.is_empty() && self.by_group.is_empty()
    }

    /// Calls `found` for each selector of the request's route and groups.
    pub fn find<'t>(
        &'t self,
        route: &str,
        request: &impl GatewayRequest,
        mut found: impl FnMut(&'t Arc<Selector>),
    ) {
        self.by_route.get(route).into_iter().flatten().for_each(&mut found);
        if self.by_group.is_empty() {
            return;
        }
        // A router may take `/a/../b` for `/a/..` or for `/b`, so it is in the groups of both.
        let sent = request.path();
        let normal = normalized(sent);
        let fits = |path: &TextMatch| path.matches(sent) || normal != sent && path.matches(&normal);
        let groups = self.by_group.iter().filter(|(paths, _)| paths.iter().any(fits));
        groups.flat_map(|(_, selectors)| selectors).for_each(found);
    }
}
