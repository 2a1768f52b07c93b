//! A rule as the dashboard sees it.
//!
//! Listed and pushed rules both come through here, so two rows are equal exactly when the dashboard
//! has changed nothing, however the rule is spelled and whichever fields it drops or fills in.

use sentinel_nostd::rule::{
    Access, AuthorityRule, BreakerRule, Callers, Decimal, FlowLimit, FlowRule, Key, KeyLimit,
    KeyRule, Millis, Ratio, Rule, Scope, SystemRule, Trip,
};
use serde_json::{Value as Json, json};

use super::cluster;
use crate::rule_set::{
    Reach,
    edit::{Object, Spelled},
};

/// What follows the resource's name if the dashboard cannot change the rule. Nothing else that
/// could carry a mark comes back in a push.
const LABEL: &str = " [read-only";

pub(super) const SYSTEM_LIMITS: [&str; 5] =
    ["highestSystemLoad", "avgRt", "maxThread", "qps", "highestCpuUsage"];

/// Java's fields of a rule, without those that its grade or behaviour leaves unused.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub fields: Object,
    /// Its rule's place in the array that pushes edit, unless it is read-only.
    pub index: Option<usize>,
}

/// How a rule stands towards the dashboard.
#[derive(Clone, Copy)]
pub(super) enum Standing {
    /// At this place in the array that pushes edit, or in a push.
    Editable(usize),
    /// Another owner's, among rules that can be edited.
    Foreign,
    /// On a port that takes no writes, where a label would say nothing.
    OnDisplay,
}

impl Row {
    /// A system rule gives a row for each of its limits, as the dashboard shows only one.
    pub fn of_spelled(spelled: Spelled<'_>, standing: Standing) -> Vec<Self> {
        let standing = match standing {
            // The dashboard's fields cannot be written into it.
            Standing::Editable(_) if spelled.is_in_go_dialect() => Standing::Foreign,
            standing => standing,
        };
        let is_pattern = spelled.written.reach() == Reach::Regex;
        Self::of(spelled.written.rule(), spelled.fields, is_pattern, standing)
    }

    /// `spelling` is the rule's object in its file, or else empty.
    pub fn of(
        rule: Rule<'_>,
        spelling: &Object,
        is_pattern: bool,
        standing: Standing,
    ) -> Vec<Self> {
        let (fields, is_whole) = match rule {
            // Its rows have no name to label, and unlabelled it would pass for a limit in force.
            Rule::System(_) if rule.is_dry_run() => return Vec::new(),
            Rule::System(rule) => {
                let index =
                    if let Standing::Editable(index) = standing { Some(index) } else { None };
                return system(rule).map(|fields| Self { fields, index }).collect();
            }
            Rule::Flow(rule) => flow(rule),
            Rule::Degrade(rule) => degrade(rule),
            Rule::Authority(rule) => (authority(rule), true),
            Rule::HotParam(rule) => hot_param(rule, spelling),
        };
        let resource = rule.resource().unwrap_or_default();
        let (name, index) = match standing {
            _ if !is_whole || is_pattern || rule.is_dry_run() => {
                let (words, lead) = (rule.to_string(), if is_pattern { "pattern, " } else { "" });
                let words = words.strip_prefix(&format!("{resource:?}: ")).unwrap_or(&words);
                (format!("{resource}{LABEL}: {lead}{words}]"), None)
            }
            Standing::Foreign => (format!("{resource}{LABEL}]"), None),
            Standing::OnDisplay => (resource.into(), None),
            Standing::Editable(index) => (resource.into(), Some(index)),
        };
        let mut fields = object(fields);
        fields.insert("resource".into(), name.into());
        fields.extend(rule.cluster().into_iter().flat_map(cluster::shown));
        vec![Self { fields, index }]
    }

    /// What the rule is about: its resource, or for a system rule its limit.
    pub fn subject(&self) -> &str {
        let resource = self.fields.get("resource").and_then(Json::as_str);
        resource.or_else(|| self.fields.keys().next().map(String::as_str)).unwrap_or_default()
    }

    /// Equal for two rows if the dashboard would show them alike.
    pub fn identity(&self) -> String {
        let mut fields = self.fields.clone();
        cluster::forget_id(&mut fields);
        Json::from(fields).to_string()
    }
}

pub(super) fn is_labelled(resource: &str) -> bool {
    resource.contains(LABEL) && resource.ends_with(']')
}

fn object(fields: Json) -> Object {
    let Json::Object(mut fields) = fields else { return Object::new() };
    fields.retain(|_, value| !value.is_null());
    fields
}

/// A larger number would not fit the dashboard's `int`.
fn int(number: impl Into<u64>) -> u64 {
    number.into().min(i32::MAX as u64)
}

fn double(number: Decimal) -> f64 {
    // By way of its digits, so that 0.1 is the double that prints as 0.1.
    number.to_string().parse().unwrap_or(f64::MAX)
}

fn share(ratio: Ratio) -> f64 {
    f64::from(ratio.billionths()) / 1e9
}

fn seconds(time: Millis) -> u32 {
    time.0.div_ceil(1000)
}

fn is_whole_seconds(time: Millis) -> bool {
    time.0.is_multiple_of(1000)
}

/// The fields, and whether they say all that the rule does.
fn flow(rule: FlowRule<'_>) -> (Json, bool) {
    let (period, warm_up, max_wait) = match rule.limit {
        FlowLimit::Concurrency | FlowLimit::Reject => (None, None, None),
        FlowLimit::Strict { period } => (Some(period), None, None),
        FlowLimit::WarmUp { over } => (None, Some(over), None),
        FlowLimit::WarmUpPaced { over, max_wait } => (None, Some(over), Some(max_wait)),
        FlowLimit::Paced { period, max_wait } => {
            (Some(period).filter(|&period| period != Millis::SECOND), None, Some(max_wait))
        }
    };
    let (strategy, reference) = match rule.scope {
        Scope::Direct => (0, None),
        Scope::Related(resource) => (1, Some(resource)),
        Scope::Context(context) => (2, Some(context)),
    };
    let fields = json!({
        "limitApp": match rule.callers {
            Callers::All => "default",
            Callers::Others(_) => "other",
            Callers::Origin(origin) => origin,
        },
        "grade": u8::from(rule.limit != FlowLimit::Concurrency),
        "count": double(rule.count),
        "strategy": strategy,
        "refResource": reference,
        "controlBehavior": u8::from(warm_up.is_some()) + 2 * u8::from(max_wait.is_some()),
        "warmUpPeriodSec": warm_up.map(seconds),
        "maxQueueingTimeMs": max_wait.map(|wait| int(wait.0)),
    });
    (fields, period.is_none() && warm_up.is_none_or(is_whole_seconds))
}

fn degrade(BreakerRule { policy, .. }: BreakerRule<'_>) -> (Json, bool) {
    let (grade, count, slow_ratio) = match policy.trip {
        Trip::SlowRatio { slower_than, ratio } => (0, slower_than.0.into(), Some(share(ratio))),
        Trip::ErrorRatio(ratio) => (1, share(ratio), None),
        Trip::ErrorCount(count) => (2, count.into(), None),
    };
    let fields = json!({
        // The dashboard refuses to save a breaker without it.
        "limitApp": "default",
        "grade": grade,
        "count": count,
        "slowRatioThreshold": slow_ratio,
        "timeWindow": seconds(policy.open_for),
        "minRequestAmount": int(policy.min_calls),
        "statIntervalMs": int(policy.window.0),
    });
    (fields, is_whole_seconds(policy.open_for))
}

fn authority(rule: AuthorityRule<'_>) -> Json {
    json!({"limitApp": rule.origins, "strategy": u8::from(rule.access == Access::Deny)})
}

fn system(rule: SystemRule) -> impl Iterator<Item = Object> {
    let limits: [Option<Json>; 5] = [
        rule.load.map(|load| double(load).into()),
        rule.response_time.map(|mean| mean.0.into()),
        rule.concurrency.map(Json::from),
        rule.rate.map(|rate| (rate as f64).into()),
        rule.cpu.map(|cpu| share(cpu).into()),
    ];
    let named = SYSTEM_LIMITS.into_iter().zip(limits);
    named.filter_map(|(name, limit)| Some(Object::from_iter([(name.into(), limit?)])))
}

fn hot_param(rule: KeyRule<'_>, spelling: &Object) -> (Json, bool) {
    let (period, burst, max_wait) = match rule.policy.limit {
        KeyLimit::Concurrency => (None, None, None),
        KeyLimit::Tokens { period, burst } => (Some(period), Some(burst), None),
        KeyLimit::Paced { period, max_wait } => (Some(period), None, Some(max_wait)),
    };
    let spelled_items = spelling.get("paramFlowItemList").unwrap_or(&Json::Null);
    let items = rule.exceptions.iter().enumerate().map(|(index, &(key, count))| {
        let (key, class) = match key {
            Key::Signed(integer) => (integer.to_string(), "long"),
            Key::Unsigned(integer) => (integer.to_string(), "long"),
            Key::Bytes(text) => (String::from_utf8_lossy(text).into(), "java.lang.String"),
            Key::Absent => (String::new(), "java.lang.String"),
        };
        // Java, which may read the same file, tells an int from a long.
        let class = spelled_items[index]["classType"].as_str().unwrap_or(class);
        json!({"object": key, "classType": class, "count": int(count)})
    });
    let fields = json!({
        "paramIdx": rule.policy.argument,
        "grade": u8::from(period.is_some()),
        "count": rule.policy.count as f64,
        "controlBehavior": 2 * u8::from(max_wait.is_some()),
        "durationInSec": period.map(seconds),
        "burstCount": burst.map(int),
        "maxQueueingTimeMs": max_wait.map(|wait| int(wait.0)),
        "paramFlowItemList": items.collect::<Json>(),
    });
    (fields, period.is_none_or(is_whole_seconds))
}
