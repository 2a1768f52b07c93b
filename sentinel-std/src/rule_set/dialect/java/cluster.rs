//! Java's `clusterMode` and `clusterConfig`.

use std::hash::Hasher;

use sentinel_nostd::rule::{Callers, Cluster, FlowLimit, KeyLimit, Rule, Scope};
use siphasher::sip::SipHasher13;

use crate::rule_set::dialect::{
    Fields, RuleError,
    spec::{Code, Shape, Spec, Specs},
};

pub(super) const CLUSTER: &[Spec] = &[
    Spec::optional("clusterMode", Shape::Flag, "Whether a fleet shares the rate."),
    Spec::optional("clusterConfig", Shape::Object(CONFIG), "How; it is read only in cluster mode."),
];

const CONFIG: Specs = &[&[
    Spec::optional("flowId", Shape::Whole, "Names the limit to the token server or to Redis."),
    Spec::optional(
        "thresholdType",
        Shape::Code(&IS_PER_CLIENT),
        "Whom count is for; each client on average if absent.",
    ),
    Spec::optional(
        "fallbackToLocalWhenFail",
        Shape::Flag,
        "Whether each process holds its share while the server is away; else all calls pass.",
    ),
    Spec::optional("windowIntervalMs", Shape::Whole, "The sliding window; 1000 if absent."),
    Spec::optional("sampleCount", Shape::Whole, "The window's buckets; 10 if absent."),
    // Java reads these only for concurrency, which its protocol cannot carry.
    Spec::ignored("strategy"),
    Spec::ignored("resourceTimeout"),
    Spec::ignored("resourceTimeoutStrategy"),
    Spec::ignored("acquireRefuseStrategy"),
    Spec::ignored("clientOfflineTime"),
]];

const IS_PER_CLIENT: [Code<bool>; 2] =
    [(0, &["perClient", "avgLocal"], true), (1, &["global"], false)];

/// How a fleet shares `rule`, if it is in cluster mode and can be shared.
pub(in crate::rule_set::dialect) fn read(
    rule: &Rule<'_>,
    fields: Fields<'_>,
    caveats: &mut Vec<&'static str>,
) -> Result<Option<Cluster>, RuleError> {
    let is_shaped = match rule {
        Rule::Flow(rule) if rule.can_be_shared() => {
            !matches!(rule.limit, FlowLimit::Reject | FlowLimit::Strict { .. })
        }
        Rule::HotParam(rule) if rule.can_be_shared() => {
            !matches!(rule.policy.limit, KeyLimit::Tokens { burst: 0, .. })
        }
        _ => return Ok(None),
    };
    if !fields.get("clusterMode").flag()? || fields.get("regex").flag()? {
        return Ok(None);
    }
    let usual = Cluster { falls_back: matches!(rule, Rule::Flow(_)), ..Cluster::per_client(0) };
    let given = fields.get("clusterConfig").object(CONFIG, |config| settings(config, usual))?;
    let mut cluster = given.unwrap_or(usual);
    if cluster.id == 0 {
        cluster.id = id_of(rule);
        caveats.push(
            "clusterConfig has no flowId: Redis goes by the resource's name, but Java's token \
             server cannot find the rule",
        );
    }
    if is_shaped {
        caveats.push(
            "a fleet shares only the count: pacing, warm-up and bursts apply where it runs locally",
        );
    }
    Ok(Some(cluster))
}

fn settings(config: Fields<'_>, usual: Cluster) -> Result<Cluster, RuleError> {
    let falls_back = config.get("fallbackToLocalWhenFail");
    let buckets = config.get("sampleCount").small_whole()?;
    Ok(Cluster {
        id: config.get("flowId").whole()?.unwrap_or(0),
        window: config.get("windowIntervalMs").millis()?.unwrap_or(usual.window),
        buckets: buckets.map_or(usual.buckets, |buckets| buckets.try_into().unwrap_or(u16::MAX)),
        is_per_client: config.get("thresholdType").code(&IS_PER_CLIENT)?.unwrap_or(true),
        falls_back: if falls_back.is_given() { falls_back.flag()? } else { usual.falls_back },
    })
}

/// The same in every process and release, and far above the ids that people choose.
fn id_of(rule: &Rule<'_>) -> u64 {
    let resource = rule.resource().unwrap_or_default();
    let counted = match rule {
        Rule::Flow(rule) => {
            let origin = if let Callers::Origin(name) = rule.callers { name } else { "" };
            let context = if let Scope::Context(name) = rule.scope { name } else { "" };
            format!("{resource}\0{origin}\0{context}")
        }
        Rule::HotParam(rule) => format!("{resource}\0{}", rule.policy.argument),
        _ => String::new(),
    };
    let mut hasher = SipHasher13::new();
    hasher.write(counted.as_bytes());
    hasher.finish() >> 2 | 1 << 62
}
