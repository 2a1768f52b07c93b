//! Java's `GatewayFlowRule`, and the dashboard's entity for it.

use std::sync::Arc;

use sentinel_nostd::rule::{Field as EngineField, KeyLimit, KeyPolicy, Millis};

use super::param_item;
use crate::{
    gateway::{GatewayTarget, Part, Selector},
    rule_set::{
        dialect::{
            Dialect, Field, Fields, Meaning, OwnedRule, RuleError,
            fields::{countable, saturated},
            java::{
                BOOKKEEPING, MAX_KEYS, caveats,
                cluster::CLUSTER,
                key_room,
                param_flow::{DIRECT, IS_PACED},
            },
            shared::{DRY_RUN, METRICS, Metric, PASS_WHEN_FULL, resource},
            spec::{Code, Shape, Spec, Specs},
        },
        format::Node,
        owned::Exceptions,
        pattern::Compiler,
    },
};

pub(crate) const SPECS: Specs = &[FIELDS, CLUSTER, BOOKKEEPING];

const FIELDS: &[Spec] = &[
    Spec::required("resource", Shape::Text, "The name of a route or an API group."),
    Spec::optional("resourceMode", Shape::Code(&TARGETS), "What resource names; route if absent."),
    Spec::required("count", Shape::Amount, "The limit for each key; 0 blocks."),
    Spec::optional("grade", Shape::Code(&METRICS), "What is limited; qps if absent."),
    Spec::optional("intervalSec", Shape::Whole, "The period of the limit, in seconds."),
    Spec::optional("interval", Shape::Whole, "The period of the limit, in intervalUnit."),
    Spec::optional("intervalUnit", Shape::Code(&UNITS), "The unit of interval; second if absent."),
    Spec::optional("burst", Shape::Whole, "Tokens that a key can save beyond its limit."),
    Spec::optional(
        "controlBehavior",
        Shape::Code(&IS_PACED),
        "What happens over the limit; reject if absent.",
    ),
    Spec::optional(
        "maxQueueingTimeoutMs",
        Shape::Whole,
        "The longest wait under pacing; 500 if absent.",
    ),
    Spec::optional(
        "paramItem",
        Shape::Object(param_item::SPECS),
        "What is the key. Without it, all requests count together.",
    ),
    MAX_KEYS,
    PASS_WHEN_FULL,
    DRY_RUN,
    Spec::optional("strategy", Shape::Code(&DIRECT), "Left over from a flow rule."),
    Spec::ignored("limitApp"),
    Spec::ignored("id"),
];

const TARGETS: [Code<GatewayTarget>; 2] = [
    (0, &["route", "routeId"], GatewayTarget::Route),
    (1, &["apiGroup", "group", "customApiName"], GatewayTarget::ApiGroup),
];

/// In seconds.
const UNITS: [Code<u64>; 4] = [
    (0, &["second", "seconds"], 1),
    (1, &["minute", "minutes"], 60),
    (2, &["hour", "hours"], 3600),
    (3, &["day", "days"], 86_400),
];

const DEFAULT_MAX_WAIT: Millis = Millis(500);

pub(crate) fn read(object: &Node<'_>, patterns: &mut Compiler) -> Result<Meaning, RuleError> {
    let fields = Fields::of(object, SPECS)?;
    let name = resource(fields)?;
    let policy = KeyPolicy {
        argument: 0,
        count: countable(fields.get("count").required(Field::decimal)?.floor()),
        limit: limit(fields)?,
        room: key_room(fields)?,
    };
    fields.get("strategy").code(&DIRECT)?;
    let exceptions = Exceptions::shared(Vec::new());
    let rule = OwnedRule::HotParam { resource: name.clone(), policy, exceptions };
    rule.as_rule().validate().map_err(|invalid| {
        let field = match invalid {
            EngineField::Period if fields.get("interval").is_given() => Some("interval"),
            EngineField::Period => Some("intervalSec"),
            EngineField::MaxWait => Some("maxQueueingTimeoutMs"),
            _ => Dialect::Java.invalid_field(&rule.as_rule(), invalid),
        };
        fields.fault(field, invalid)
    })?;
    let mut caveats = caveats(&rule.as_rule(), fields)?;
    let (part, filter) = fields
        .get("paramItem")
        .object(param_item::SPECS, |item| param_item::read(item, patterns, &mut caveats))?
        .unwrap_or((Part::Whole, None));
    let target = fields.get("resourceMode").code(&TARGETS)?.unwrap_or(GatewayTarget::Route);
    Ok(Meaning {
        rule,
        is_dry_run: fields.get("dryRun").flag()?,
        cluster: None,
        pattern: None,
        selector: Some(Arc::new(Selector::new(target, name, part, filter))),
        dialect: Dialect::Java,
        caveats: caveats.into(),
    })
}

fn limit(fields: Fields<'_>) -> Result<KeyLimit, RuleError> {
    let is_paced = fields.get("controlBehavior").code(&IS_PACED)?.unwrap_or(false);
    Ok(match fields.get("grade").code(&METRICS)?.unwrap_or(Metric::Rate) {
        Metric::Concurrency => KeyLimit::Concurrency,
        Metric::Rate if is_paced => KeyLimit::Paced {
            period: period(fields)?,
            max_wait: fields.get("maxQueueingTimeoutMs").millis()?.unwrap_or(DEFAULT_MAX_WAIT),
        },
        Metric::Rate => KeyLimit::Tokens {
            period: period(fields)?,
            burst: fields.get("burst").small_whole()?.unwrap_or(0),
        },
    })
}

/// The rule's `intervalSec`, or the dashboard's `interval` and `intervalUnit`, which Java would overlook.
fn period(fields: Fields<'_>) -> Result<Millis, RuleError> {
    let (interval, plain) = (fields.get("interval"), fields.get("intervalSec"));
    let unit = fields.get("intervalUnit").code(&UNITS)?.unwrap_or(1);
    let seconds = match (interval.whole()?.map(|n| n.saturating_mul(unit)), plain.whole()?) {
        (None, _) if unit != 1 => return Err(interval.fault("is required with intervalUnit")),
        (Some(seconds), Some(other)) if seconds != other => {
            return Err(plain.fault(format_args!("is {other}, but interval makes {seconds} s")));
        }
        (seconds, other) => seconds.or(other).unwrap_or(1),
    };
    Ok(Millis(saturated(seconds.saturating_mul(1000))))
}
