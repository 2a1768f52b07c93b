//! What a rule does, in plain words. Names are quoted and escaped.

use core::fmt::{self, Display, Formatter};

use super::{
    Access, AuthorityRule, BreakerRule, Callers, FlowLimit, FlowRule, KeyLimit, KeyRule, Ratio,
    Rule, Scope, SystemRule, Trip,
};

impl Display for Rule<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(resource) = self.resource() {
            write!(f, "{resource:?}: ")?;
        }
        match self {
            Self::Authority(rule) => authority(rule, f),
            Self::System(rule) => system(rule, f),
            Self::HotParam(rule) => hot_param(rule, f),
            Self::Flow(rule) => flow(rule, f),
            Self::Degrade(rule) => breaker(rule, f),
        }?;
        if let Some(cluster) = self.cluster() {
            let whose = if cluster.is_per_client { "each process of" } else { "all of" };
            write!(f, ", for {whose} the fleet (id {})", cluster.id)?;
        }
        if self.is_dry_run() { f.write_str(" (dry run)") } else { Ok(()) }
    }
}

fn authority(rule: &AuthorityRule<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    let verb = match rule.access {
        Access::Allow => "admit only",
        Access::Deny => "refuse",
    };
    match rule.origins {
        "" => write!(f, "{verb} listed origins"),
        origins => write!(f, "{verb} origins {origins:?}"),
    }
}

fn system(rule: &SystemRule, f: &mut Formatter<'_>) -> fmt::Result {
    let mut separator = "inbound calls: ";
    let mut part = |before: &str, value: Option<&dyn Display>, after: &str| {
        let Some(value) = value else { return Ok(()) };
        write!(f, "{}{before}{value}{after}", core::mem::replace(&mut separator, "; "))
    };
    if *rule == (SystemRule { dry_run: rule.dry_run, ..SystemRule::default() }) {
        return part("", Some(&"no limit"), "");
    }
    part("at most ", rule.rate.as_ref().map(|value| value as _), " a second")?;
    part("at most ", rule.concurrency.as_ref().map(|value| value as _), " at once")?;
    part("mean response time up to ", rule.response_time.as_ref().map(|value| value as _), "")?;
    part("held back above load ", rule.load.as_ref().map(|value| value as _), "")?;
    part("shed above ", rule.cpu.as_ref().map(|value| value as _), " CPU")
}

fn hot_param(rule: &KeyRule<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    let count = rule.policy.count;
    match rule.policy.limit {
        KeyLimit::Tokens { period, burst: 0 } => write!(f, "{count} per {period}"),
        KeyLimit::Tokens { period, burst } => {
            write!(f, "{count} per {period}, with a burst of {burst} more,")
        }
        KeyLimit::Paced { period, max_wait } => {
            write!(f, "{count} per {period}, evenly spaced, waiting up to {max_wait},")
        }
        KeyLimit::Concurrency => write!(f, "at most {count} at once"),
    }?;
    write!(f, " for each value of argument {}", rule.policy.argument)?;
    match rule.exceptions.len() {
        0 => Ok(()),
        exceptions => write!(f, " (exceptions: {exceptions})"),
    }
}

fn flow(rule: &FlowRule<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    let count = rule.count;
    match rule.limit {
        FlowLimit::Concurrency => write!(f, "at most {count} at once"),
        FlowLimit::Reject => write!(f, "at most {count} a second"),
        FlowLimit::WarmUp { over } => write!(f, "up to {count} a second, warming up over {over}"),
        FlowLimit::Paced { period, max_wait } => {
            write!(f, "{count} per {period}, evenly spaced, waiting up to {max_wait}")
        }
        FlowLimit::WarmUpPaced { over, max_wait } => write!(
            f,
            "up to {count} a second, warming up over {over}, evenly spaced, waiting up to {max_wait}"
        ),
        FlowLimit::Strict { period } => write!(f, "at most {count} in any {period}"),
    }?;
    match rule.callers {
        Callers::All => Ok(()),
        Callers::Origin(origin) => write!(f, ", for origin {origin:?}"),
        Callers::Others(_) => f.write_str(", for each other origin"),
    }?;
    match rule.scope {
        Scope::Direct => Ok(()),
        Scope::Related(resource) => write!(f, ", counting the calls of {resource:?}"),
        Scope::Context(context) => write!(f, ", in context {context:?}"),
    }
}

fn breaker(rule: &BreakerRule<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    let policy = rule.policy;
    write!(f, "open for {} when ", policy.open_for)?;
    match policy.trip {
        Trip::SlowRatio { ratio: Ratio::ONE, .. } | Trip::ErrorRatio(Ratio::ONE) => {
            f.write_str("all")
        }
        Trip::SlowRatio { ratio, .. } | Trip::ErrorRatio(ratio) => write!(f, "over {ratio}"),
        Trip::ErrorCount(count) => write!(f, "over {count}"),
    }?;
    write!(f, " of at least {} calls in {} ", policy.min_calls, policy.window)?;
    match policy.trip {
        Trip::SlowRatio { slower_than, .. } => write!(f, "take over {slower_than}"),
        Trip::ErrorRatio(_) | Trip::ErrorCount(_) => f.write_str("fail"),
    }
}
