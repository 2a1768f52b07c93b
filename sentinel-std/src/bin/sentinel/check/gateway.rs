//! Rules and API groups that miss each other.

use std::collections::BTreeSet;

use sentinel_std::{
    RuleSet,
    gateway::GatewayTarget,
    rule_set::{Reach, WrittenGroup, WrittenRule},
};

use super::findings::{Finding, Findings};

pub struct GroupNames<'a> {
    defined: BTreeSet<&'a str>,
    /// What gateway rules name.
    used: BTreeSet<&'a str>,
}

impl<'a> GroupNames<'a> {
    pub fn of(rules: &'a RuleSet) -> Self {
        let gateway_rules = rules.written().filter(|rule| rule.reach() == Reach::Gateway);
        Self {
            defined: rules.api_groups().iter().map(WrittenGroup::name).collect(),
            used: gateway_rules.filter_map(|rule| rule.rule().resource()).collect(),
        }
    }

    pub fn for_rule(&self, written: &WrittenRule) -> Vec<Finding> {
        let mut findings = Findings::default();
        let name = written.rule().resource().unwrap_or_default();
        let is_group = self.defined.contains(name);
        match written.gateway_target() {
            Some(GatewayTarget::ApiGroup) => {
                findings.warn_if(!is_group, "never applies: these files define no such API group");
            }
            Some(GatewayTarget::Route) => findings.note_if(
                !is_group && !name.starts_with('/'),
                "a route is named by its template, such as /users/{id}, unless the service names it",
            ),
            None => findings.warn_if(
                is_group && written.reach() == Reach::Exact,
                "it does not apply to the API group of this name: only gatewayFlow rules do",
            ),
        }
        findings.0
    }

    pub fn for_group(&self, group: &WrittenGroup) -> Vec<Finding> {
        let mut findings = Findings::default();
        for caveat in group.caveats() {
            findings.warn_if(true, caveat);
        }
        findings
            .note_if(!self.used.contains(group.name()), "no gateway rule in these files names it");
        findings.0
    }
}
