//! What can be said of a rule without looking at any other.

use std::fmt;

use sentinel_std::{
    Decimal, Ratio, Rule,
    rule::{Callers, FlowLimit, FlowRule, Scope, SystemRule},
    rule_set::{Reach, WrittenRule},
};

use crate::printable::printable;

pub enum Finding {
    /// The rule, or a part of it, does not do what it seems to.
    Warning(String),
    /// It may well be meant, but is worth knowing.
    Note(String),
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Warning(text) => write!(f, "warning: {text}"),
            Self::Note(text) => write!(f, "note: {text}"),
        }
    }
}

pub fn alone(written: &WrittenRule) -> Vec<Finding> {
    let mut findings = Findings::default();
    for caveat in written.caveats() {
        findings.warn_if(true, caveat);
    }
    let (rule, is_gateway) = (written.rule(), written.reach() == Reach::Gateway);
    if let (Some(name), Reach::Exact | Reach::Gateway) = (rule.resource(), written.reach()) {
        findings.check_name("resource", name);
        let for_a_pattern = if is_gateway { "define an API group" } else { r#"set "regex": true"# };
        // A web framework may well call a route `/files/**`.
        findings.note_if(
            name.contains('*') && !name.contains(".*") && name != "*",
            "the * is no wildcard: the name is matched exactly",
        );
        findings.warn_if(
            name == "*" || name.contains(".*") || name.contains(".+") || name.starts_with('^'),
            format_args!("the name is matched exactly; for a pattern, {for_a_pattern}"),
        );
    }
    match rule {
        Rule::Flow(rule) => findings.check_flow(&rule),
        Rule::System(rule) => findings.check_system(&rule),
        Rule::HotParam(rule) => {
            let refuses_all = rule.policy.count == 0 && rule.exceptions.is_empty();
            findings.note_if(
                refuses_all && !is_gateway,
                "a limit of 0 refuses every call that has the argument",
            );
            findings.note_if(refuses_all && is_gateway, "a limit of 0 refuses every request that it counts; with no pattern, that is also those that lack the value");
        }
        Rule::Authority(rule) => {
            let has_wildcard = rule.origins.contains('*');
            findings.warn_if(has_wildcard, "the * is no wildcard: origins are matched exactly");
        }
        Rule::Degrade(_) => {}
    }
    findings.0
}

#[derive(Default)]
pub struct Findings(pub Vec<Finding>);

impl Findings {
    pub fn warn_if(&mut self, holds: bool, text: impl fmt::Display) {
        self.0.extend(holds.then(|| Finding::Warning(text.to_string())));
    }

    pub fn note_if(&mut self, holds: bool, text: &str) {
        self.0.extend(holds.then(|| Finding::Note(text.into())));
    }

    fn check_name(&mut self, field: &str, name: &str) {
        self.warn_if(
            name != name.trim(),
            format_args!("{field} starts or ends with a space, which a call's name must have too"),
        );
        let is_loose_accent = |letter| ('\u{300}'..='\u{36f}').contains(&letter);
        self.warn_if(
            name.contains(is_loose_accent) || printable(name) != name,
            format_args!(
                "{field} has an invisible character or a separate accent, \
                 which a call's name must have too"
            ),
        );
    }

    fn check_flow(&mut self, rule: &FlowRule<'_>) {
        if let Callers::Origin(origin) = rule.callers {
            self.check_name("limitApp", origin);
            self.warn_if(
                origin.contains([',', '*']),
                "limitApp is one origin's exact name here, not a list or a pattern",
            );
        }
        if let Scope::Related(name) | Scope::Context(name) = rule.scope {
            self.check_name("refResource", name);
        }
        let refuses_all = match rule.limit {
            FlowLimit::Concurrency => rule.count.floor() == 0,
            _ => rule.count == Decimal::ZERO,
        };
        self.note_if(refuses_all, "this limit refuses every call that it applies to");
    }

    fn check_system(&mut self, rule: &SystemRule) {
        let is_unset = *rule == SystemRule { dry_run: rule.dry_run, ..SystemRule::default() };
        self.warn_if(is_unset, "never applies: it sets no limit");
        self.warn_if(
            rule.cpu == Some(Ratio::ONE),
            "its CPU limit never applies: use is never above 100%",
        );
        self.note_if(
            rule.rate == Some(0) || rule.concurrency == Some(0),
            "a limit of 0 refuses every inbound call; -1 leaves a limit unset",
        );
        self.note_if(
            rule.load.is_some(),
            "in a container the load average is the host's, so other containers raise it; \
             CPU use is measured against the container's own quota",
        );
    }
}
