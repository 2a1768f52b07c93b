//! Java's `FlowRule`.

use sentinel_nostd::rule::{Callers, FlowLimit, KeyRoom, Millis, Scope};

use super::{BOOKKEEPING, MAX_KEYS, cluster::CLUSTER, key_room};
use crate::rule_set::dialect::{
    Field, Fields, Grammar, OwnedRule, RuleError,
    shared::{
        EVERY_RULE, METRICS, Metric, PASS_WHEN_FULL, RESOURCE, flow_rule, rate_limit, reference,
        resource,
    },
    spec::{Code, Shape, Spec},
};

pub(super) const GRAMMAR: Grammar =
    Grammar { specs: &[RESOURCE, FIELDS, CLUSTER, EVERY_RULE, BOOKKEEPING], read };

const FIELDS: &[Spec] = &[
    Spec::required("count", Shape::Amount, "The limit; 0 blocks."),
    Spec::optional("grade", Shape::Code(&METRICS), "What is limited; qps if absent."),
    Spec::optional("limitApp", Shape::Text, "default for all calls, an origin's name, or other."),
    Spec::optional(
        "strategy",
        Shape::Code(&STRATEGIES),
        "Whose calls are counted; direct if absent.",
    ),
    Spec::optional("refResource", Shape::Text, "The related resource, or the chain's context."),
    Spec::optional(
        "controlBehavior",
        Shape::Code(&BEHAVIORS),
        "How a rate is enforced; reject if absent.",
    ),
    Spec::optional("warmUpPeriodSec", Shape::Whole, "Seconds to warm up; 10 if absent."),
    Spec::optional(
        "maxQueueingTimeMs",
        Shape::Whole,
        "The longest wait under pacing; 500 if absent.",
    ),
    Spec::optional("statIntervalInMs", Shape::Whole, "Makes count a strict limit for this period."),
    MAX_KEYS,
    PASS_WHEN_FULL,
];

#[derive(Clone, Copy, Default, PartialEq)]
struct Behavior {
    warms_up: bool,
    is_paced: bool,
}

const BEHAVIORS: [Code<Behavior>; 4] = [
    (0, &["reject", "default"], Behavior { warms_up: false, is_paced: false }),
    (1, &["warmUp"], Behavior { warms_up: true, is_paced: false }),
    (2, &["pacing", "rateLimiter", "throttling"], Behavior { warms_up: false, is_paced: true }),
    (3, &["warmUpPacing", "warmUpRateLimiter"], Behavior { warms_up: true, is_paced: true }),
];

const STRATEGIES: [Code<Scope<()>>; 3] = [
    (0, &["direct"], Scope::Direct),
    (1, &["relate", "related"], Scope::Related(())),
    (2, &["chain"], Scope::Context(())),
];

fn read(fields: Fields<'_>) -> Result<OwnedRule, RuleError> {
    let resource = resource(fields)?;
    let count = fields.get("count").required(Field::decimal)?;
    Ok(flow_rule(resource, callers(fields)?, scope(fields)?, count, limit(fields)?))
}

fn callers(fields: Fields<'_>) -> Result<Callers<Box<str>>, RuleError> {
    let room = key_room(fields)?;
    let origin = fields.get("limitApp").text()?.filter(|origin| !origin.trim().is_empty());
    match origin.as_deref() {
        Some("other") => Ok(Callers::Others(room)),
        _ if room != KeyRoom::DEFAULT => {
            let given = if room.max_keys.is_some() { "maxKeys" } else { "passWhenFull" };
            Err(fields.get(given).fault(r#"applies only when limitApp is "other""#))
        }
        None | Some("default") => Ok(Callers::All),
        // Taken for an origin's name, it would limit nobody.
        Some(origin) if resembles_keyword(origin) => {
            Err(fields.get("limitApp").fault(r#"write "default" or "other" exactly so"#))
        }
        Some(origin) => Ok(Callers::Origin(origin.into())),
    }
}

fn resembles_keyword(origin: &str) -> bool {
    ["default", "other"].iter().any(|keyword| origin.trim().eq_ignore_ascii_case(keyword))
}

fn scope(fields: Fields<'_>) -> Result<Scope<Box<str>>, RuleError> {
    Ok(match fields.get("strategy").code(&STRATEGIES)?.unwrap_or(Scope::Direct) {
        Scope::Direct => Scope::Direct,
        Scope::Related(()) => Scope::Related(reference(fields)?),
        Scope::Context(()) => Scope::Context(reference(fields)?),
    })
}

fn behavior(fields: Fields<'_>) -> Result<Behavior, RuleError> {
    fields.get("controlBehavior").code(&BEHAVIORS).map(Option::unwrap_or_default)
}

pub(super) fn asks_for_shaping(fields: Fields<'_>) -> Result<bool, RuleError> {
    Ok(behavior(fields)? != Behavior::default())
}

fn limit(fields: Fields<'_>) -> Result<FlowLimit, RuleError> {
    let Behavior { warms_up, is_paced } = behavior(fields)?;
    let interval = fields.get("statIntervalInMs").unless_zero();
    match fields.get("grade").code(&METRICS)?.unwrap_or(Metric::Rate) {
        Metric::Concurrency if interval.is_given() => {
            Err(interval.fault("cannot be set on a concurrency rule"))
        }
        Metric::Concurrency => Ok(FlowLimit::Concurrency),
        Metric::Rate => {
            let over =
                || fields.get("warmUpPeriodSec").seconds().map(|t| t.unwrap_or(Millis(10_000)));
            let wait =
                || fields.get("maxQueueingTimeMs").millis().map(|t| t.unwrap_or(Millis(500)));
            let (over, wait) = (warms_up.then(over).transpose()?, is_paced.then(wait).transpose()?);
            rate_limit(fields, interval.millis()?, over, wait)
        }
    }
}
