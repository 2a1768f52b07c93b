//! Rules that never apply, or not as written, because of another rule.

use std::{collections::BTreeMap, ptr};

use sentinel_std::{
    Decimal, Rule, RuleKind, RuleSet,
    rule::{Access, Callers, FlowLimit, FlowRule, KeyLimit, KeyRule, Millis, Scope, SystemRule},
    rule_set::{Reach, WrittenRule},
};

use super::findings::Finding;

const MAX_REPLACED_NAMED: usize = 3;

/// Rules that meet the same calls: those of one kind on one resource or pattern, and for gateway
/// rules with one kind of key.
type Group<'a> = (RuleKind, bool, Option<&'a str>, Option<String>);

pub struct Overlaps<'a> {
    groups: BTreeMap<Group<'a>, Vec<&'a WrittenRule>>,
}

fn group_of(written: &WrittenRule) -> Group<'_> {
    let rule = written.rule();
    (rule.kind(), written.reach() == Reach::Exact, rule.resource(), written.gateway_keys())
}

impl<'a> Overlaps<'a> {
    pub fn among(rules: &'a RuleSet) -> Self {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for rule in rules.written() {
            groups.entry(group_of(rule)).or_default().push(rule);
        }
        Self { groups }
    }

    pub fn of(&self, written: &'a WrittenRule) -> Vec<Finding> {
        let (rule, group) = (written.rule(), &self.groups[&group_of(written)]);
        let name = |other: &WrittenRule| name_of(other, written);
        let earlier = || group.iter().take_while(|other| !ptr::eq(**other, written));
        if let Some(same) = earlier().find(|other| other.rule() == rule) {
            return vec![Finding::Warning(format!("adds nothing: it repeats {}", name(same)))];
        }
        let enforced = || group.iter().filter(|other| !other.rule().is_dry_run());
        let mut warnings = Vec::new();
        if let Some(count) = fleet_count(&rule) {
            let same = earlier().find(|other| fleet_count(&other.rule()) == Some(count));
            warnings.extend(same.map(|same| {
                format!(
                    "{} has the same flowId and window, which an instance with a token source refuses",
                    name(same)
                )
            }));
        }
        if let Rule::System(rule) = rule {
            for (index, (what, limit)) in system_limits(&rule).into_iter().enumerate() {
                let lower = enforced().find(|other| {
                    let Rule::System(other) = other.rule() else { return false };
                    system_limits(&other)[index].1.is_some_and(|other| Some(other) < limit)
                });
                warnings.extend(lower.map(|lower| {
                    format!("its {what} limit never applies: {} has a lower one", name(lower))
                }));
            }
        }
        // A dry run of a looser limit is how one tries out raising the tighter.
        if !rule.is_dry_run() {
            let tighter = enforced().find(|other| is_tighter(&other.rule(), &rule));
            warnings
                .extend(tighter.map(|other| {
                    format!("its limit is never reached: {} is tighter", name(other))
                }));
        }
        warnings.extend(
            self.barring_its_origin(written)
                .map(|authority| format!("never applies: {} refuses its origin", name(authority))),
        );
        warnings.into_iter().map(Finding::Warning).chain(self.replacements(written)).collect()
    }

    fn barring_its_origin(&self, written: &'a WrittenRule) -> Option<&'a WrittenRule> {
        let Rule::Flow(FlowRule { callers: Callers::Origin(origin), .. }) = written.rule() else {
            return None;
        };
        let (_, true, resource, _) = group_of(written) else { return None };
        self.groups.get(&(RuleKind::Authority, true, resource, None))?.iter().copied().find(
            |other| {
                let Rule::Authority(list) = other.rule() else { return false };
                let is_listed = list.origins.split(',').any(|name| name.trim_ascii() == origin);
                !list.dry_run && is_listed == (list.access == Access::Deny)
            },
        )
    }

    /// The resources that a pattern matches in vain, because they have rules of their own.
    fn replacements(&self, pattern: &WrittenRule) -> Option<Finding> {
        if pattern.reach() != Reach::Regex {
            return None;
        }
        let kind = pattern.rule().kind();
        let mut names = self
            .groups
            .range((kind, true, None, None)..)
            .take_while(|((other, ..), _)| *other == kind)
            .filter(|(_, rules)| rules.iter().any(|rule| !rule.rule().is_dry_run()))
            .filter_map(|((_, _, resource, _), _)| resource.filter(|name| pattern.matches(name)));
        let named: Vec<_> =
            names.by_ref().take(MAX_REPLACED_NAMED).map(|name| format!("{name:?}")).collect();
        let more = if names.next().is_some() { " and more" } else { "" };
        (!named.is_empty()).then(|| {
            Finding::Note(format!("rules of their own replace it on {}{more}", named.join(", ")))
        })
    }
}

/// Names `other` in a finding about `subject`.
fn name_of(other: &WrittenRule, subject: &WrittenRule) -> String {
    let file = other.file().filter(|&file| Some(file) != subject.file());
    let file = file.map(|file| format!(" of {}", file.display())).unwrap_or_default();
    format!("{} on line {}{file}", other.place(), other.line())
}

/// The id and the window that a token server counts a rule's calls under.
fn fleet_count(rule: &Rule<'_>) -> Option<(u64, Millis)> {
    let cluster = rule.cluster().filter(|_| !rule.is_dry_run())?;
    let period = match rule {
        Rule::Flow(rule) => match rule.limit {
            FlowLimit::Strict { period } => return Some((cluster.id, period)),
            FlowLimit::Paced { period, .. } => period,
            _ => Millis::SECOND,
        },
        Rule::HotParam(rule) => match rule.policy.limit {
            KeyLimit::Tokens { period, .. } | KeyLimit::Paced { period, .. } => period,
            KeyLimit::Concurrency => Millis::SECOND,
        },
        _ => return None,
    };
    Some((cluster.id, if period == Millis::SECOND { cluster.window } else { period }))
}

fn system_limits(rule: &SystemRule) -> [(&'static str, Option<Decimal>); 5] {
    let whole = |limit: u32| Decimal::whole(limit.into());
    [
        ("rate", rule.rate.map(Decimal::whole)),
        ("concurrency", rule.concurrency.map(whole)),
        ("response-time", rule.response_time.map(|mean| whole(mean.0))),
        ("load", rule.load),
        ("CPU", rule.cpu.map(|share| whole(share.billionths()))),
    ]
}

/// Whether `tight` refuses every call that `loose` would, on the same resource.
fn is_tighter(tight: &Rule<'_>, loose: &Rule<'_>) -> bool {
    match (tight, loose) {
        (Rule::Flow(tight), Rule::Flow(loose)) => is_tighter_flow(tight, loose),
        (Rule::HotParam(tight), Rule::HotParam(loose)) => is_tighter_for_keys(tight, loose),
        _ => false,
    }
}

fn is_tighter_flow(tight: &FlowRule<'_>, loose: &FlowRule<'_>) -> bool {
    // Queues and warm-ups have effects below their limit, and a rate below 1 is a queue.
    let is_plain_count = tight.limit == loose.limit
        && tight.count.floor() > 0
        && matches!(
            tight.limit,
            FlowLimit::Reject | FlowLimit::Concurrency | FlowLimit::Strict { .. }
        );
    let counts_the_same = (tight.callers, tight.scope) == (loose.callers, loose.scope);
    let counts_more = (tight.callers, tight.scope) == (Callers::All, Scope::Direct)
        && !matches!(loose.scope, Scope::Related(_));
    is_plain_count && tight.count < loose.count && (counts_the_same || counts_more)
}

fn is_tighter_for_keys(tight: &KeyRule<'_>, loose: &KeyRule<'_>) -> bool {
    (tight.policy.argument, tight.policy.limit) == (loose.policy.argument, loose.policy.limit)
        && !matches!(tight.policy.limit, KeyLimit::Paced { .. })
        && tight.exceptions.is_empty()
        && loose.exceptions.is_empty()
        && tight.policy.count < loose.policy.count
}
