//! Java Sentinel's field names and codes, one module for each kind of rule.

mod authority;
pub(super) mod cluster;
mod degrade;
mod flow;
#[cfg(feature = "gateway")]
pub(crate) mod gateway;
mod param_flow;
mod system;

use sentinel_nostd::rule::{FlowLimit, KeyRoom, Rule, RuleKind};

use super::{
    Fields, Grammar, RuleError,
    spec::{Shape, Spec},
};

/// What the dashboard saves with a rule. None of it bears on a decision.
const BOOKKEEPING: &[Spec] = &[
    Spec::ignored("app"),
    Spec::ignored("ip"),
    Spec::ignored("port"),
    Spec::ignored("gmtCreate"),
    Spec::ignored("gmtModified"),
];

const MAX_KEYS: Spec =
    Spec::optional("maxKeys", Shape::Whole, "How many keys or other origins are kept apart.");

pub(super) fn grammar(kind: RuleKind) -> Grammar {
    match kind {
        RuleKind::Authority => authority::GRAMMAR,
        RuleKind::System => system::GRAMMAR,
        RuleKind::HotParam => param_flow::GRAMMAR,
        RuleKind::Flow => flow::GRAMMAR,
        RuleKind::Degrade => degrade::GRAMMAR,
    }
}

/// What the rule's author asked for and does not get.
pub(super) fn caveats(rule: &Rule<'_>, fields: Fields<'_>) -> Result<Vec<&'static str>, RuleError> {
    let names = |name| {
        let text = fields.get(name).text()?;
        Ok::<_, RuleError>(text.is_some_and(|text| !matches!(text.trim(), "" | "default")))
    };
    let mut caveats = Vec::new();
    let can_ask = matches!(rule, Rule::Flow(_) | Rule::HotParam(_));
    if can_ask && rule.cluster().is_none() && fields.get("clusterMode").flag()? {
        caveats.push(
            "clusterMode is ignored: a fleet shares only the rate of one named resource, so each \
             instance applies the whole count on its own",
        );
    }
    if !matches!(rule, Rule::Flow(_) | Rule::Authority(_)) && names("limitApp")? {
        caveats.push("limitApp is ignored: this kind of rule applies to every origin");
    }
    if matches!(rule, Rule::System(_)) && names("resource")? {
        caveats.push("resource is ignored: a system rule applies to all inbound calls");
    }
    if matches!(rule, Rule::Flow(rule) if rule.limit == FlowLimit::Concurrency)
        && flow::asks_for_shaping(fields)?
    {
        caveats.push("controlBehavior is ignored: a concurrency rule neither queues nor warms up");
    }
    Ok(caveats)
}

fn key_room(fields: Fields<'_>) -> Result<KeyRoom, RuleError> {
    Ok(KeyRoom {
        max_keys: fields.get("maxKeys").small_whole()?,
        pass_when_full: fields.get("passWhenFull").flag()?,
    })
}
