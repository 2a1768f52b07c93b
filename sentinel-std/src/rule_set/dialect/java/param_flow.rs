//! Java's `ParamFlowRule`.

use sentinel_nostd::rule::{KeyLimit, KeyPolicy, Millis};

use super::{BOOKKEEPING, MAX_KEYS, cluster::CLUSTER, key_room};
use crate::rule_set::{
    dialect::{
        Field, Fields, Grammar, OwnedRule, RuleError,
        fields::countable,
        shared::{EVERY_RULE, KEY_RATE, METRICS, Metric, RESOURCE, key_rate_limit, resource},
        spec::{Code, Shape, Spec, Specs},
    },
    owned::{Exceptions, OwnedKey},
};

pub(super) const GRAMMAR: Grammar =
    Grammar { specs: &[RESOURCE, FIELDS, KEY_RATE, CLUSTER, EVERY_RULE, BOOKKEEPING], read };

const FIELDS: &[Spec] = &[
    Spec::required(
        "paramIdx",
        Shape::Integer,
        "The argument that is the key; negative counts from the end.",
    ),
    Spec::required("count", Shape::Amount, "The limit for each key; 0 blocks."),
    Spec::optional("grade", Shape::Code(&METRICS), "What is limited; qps if absent."),
    Spec::optional(
        "controlBehavior",
        Shape::Code(&IS_PACED),
        "What happens over the limit; reject if absent.",
    ),
    Spec::optional("paramFlowItemList", Shape::List(ITEM), "Keys with a limit of their own."),
    MAX_KEYS,
    Spec::optional("strategy", Shape::Code(&DIRECT), "Left over from a flow rule."),
    Spec::ignored("limitApp"),
];

const ITEM: Specs = &[&[
    Spec::required("object", Shape::Text, "The key."),
    Spec::optional("classType", Shape::Text, "int, long, short or byte make the key an integer."),
    Spec::required("count", Shape::Whole, "Its limit."),
]];

pub(super) const IS_PACED: [Code<bool>; 2] = [(0, &["reject"], false), (2, &["pacing"], true)];
pub(super) const DIRECT: [Code<()>; 1] = [(0, &["direct"], ())];

const INTEGER_CLASSES: &[&str] = &[
    "int",
    "long",
    "short",
    "byte",
    "java.lang.Integer",
    "java.lang.Long",
    "java.lang.Short",
    "java.lang.Byte",
];

fn read(fields: Fields<'_>) -> Result<OwnedRule, RuleError> {
    let resource = resource(fields)?;
    let policy = KeyPolicy {
        argument: fields.get("paramIdx").required(Field::argument)?,
        count: countable(fields.get("count").required(Field::decimal)?.floor()),
        limit: limit(fields)?,
        room: key_room(fields)?,
    };
    fields.get("strategy").code(&DIRECT)?;
    let exceptions = Exceptions::shared(fields.get("paramFlowItemList").objects(ITEM, exception)?);
    Ok(OwnedRule::HotParam { resource, policy, exceptions })
}

fn limit(fields: Fields<'_>) -> Result<KeyLimit, RuleError> {
    let is_paced = fields.get("controlBehavior").code(&IS_PACED)?.unwrap_or(false);
    match fields.get("grade").code(&METRICS)?.unwrap_or(Metric::Rate) {
        Metric::Concurrency => Ok(KeyLimit::Concurrency),
        Metric::Rate => {
            let period = fields.get("durationInSec").seconds()?.unwrap_or(Millis::SECOND);
            key_rate_limit(fields, period, is_paced)
        }
    }
}

fn exception(fields: Fields<'_>) -> Result<(OwnedKey, u64), RuleError> {
    let object = fields.get("object");
    let key = match fields.get("classType").text()? {
        Some(class) if INTEGER_CLASSES.contains(&class.trim()) => {
            OwnedKey::Integer(object.required(|key| key.integer("an integer, as classType says"))?)
        }
        _ => OwnedKey::Text(object.required(Field::text)?.into()),
    };
    Ok((key, countable(fields.get("count").required(Field::whole)?)))
}
