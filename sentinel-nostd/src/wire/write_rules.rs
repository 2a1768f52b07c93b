//! From rules to bytes.

use super::{
    EncodeError,
    frame::{self, Kind},
    tags,
    writer::Writer,
};
use crate::rule::{
    Access, AuthorityRule, BreakerPolicy, BreakerRule, Callers, Cluster, Decimal, FlowLimit,
    FlowRule, Key, KeyLimit, KeyPolicy, KeyRoom, KeyRule, Rule, Scope, SystemRule, Trip,
};

/// Writes `rules` at the start of `buffer`, and returns that part. They are validated when they load.
///
/// If the buffer is too small, the error says how long it must be.
pub fn encode_rules<'a, 'b>(
    rules: impl IntoIterator<Item = Rule<'a>>,
    buffer: &'b mut [u8],
) -> Result<&'b [u8], EncodeError> {
    frame::write(Kind::RULES, buffer, |out| rules.into_iter().for_each(|rule| out.rule(rule)))
}

// Patterns name every field, so that a new one cannot be left out of the format unnoticed.
impl Writer<'_> {
    fn rule(&mut self, rule: Rule<'_>) {
        let mark = |mark, is_set| if is_set { mark } else { 0 };
        let is_shared = rule.cluster().is_some();
        self.u32(
            mark(tags::mark::DRY_RUN, rule.is_dry_run()) | mark(tags::mark::SHARED, is_shared),
        );
        if let Some(Cluster { id, window, buckets, is_per_client, falls_back }) = rule.cluster() {
            self.u64(id);
            self.u32(window.0);
            self.u32(buckets.into());
            self.flag(is_per_client);
            self.flag(falls_back);
        }
        match rule {
            Rule::Authority(rule) => self.authority(rule),
            Rule::System(rule) => self.system(rule),
            Rule::HotParam(rule) => self.hot_param(rule),
            Rule::Flow(rule) => self.flow(rule),
            Rule::Degrade(rule) => self.breaker(rule),
        }
    }

    fn authority(&mut self, rule: AuthorityRule<'_>) {
        let AuthorityRule { resource, access, origins, dry_run: _ } = rule;
        self.named_case(tags::rule::AUTHORITY, resource);
        self.flag(match access {
            Access::Allow => false,
            Access::Deny => true,
        });
        self.text(origins);
    }

    fn system(&mut self, rule: SystemRule) {
        let SystemRule { rate, concurrency, response_time, load, cpu, dry_run: _ } = rule;
        self.u32(tags::rule::SYSTEM);
        self.optional(rate, Self::u64);
        self.optional(concurrency, Self::u32);
        self.optional(response_time.map(|time| time.0), Self::u32);
        self.optional(load, Self::decimal);
        self.optional(cpu.map(|ratio| ratio.billionths()), Self::u32);
    }

    fn hot_param(&mut self, rule: KeyRule<'_>) {
        use tags::key_limit::*;
        let KeyRule { resource, policy, exceptions, cluster: _, dry_run: _ } = rule;
        let KeyPolicy { argument, count, limit, room } = policy;
        self.named_case(tags::rule::HOT_PARAM, resource);
        self.i64(argument.into());
        self.u64(count);
        match limit {
            KeyLimit::Concurrency => self.case(CONCURRENCY, &[]),
            KeyLimit::Tokens { period, burst } => self.case(TOKENS, &[period.0, burst]),
            KeyLimit::Paced { period, max_wait } => self.case(PACED, &[period.0, max_wait.0]),
        }
        self.room(room);
        let mut measure = Writer::new(&mut []);
        measure.exceptions(exceptions);
        self.u64(measure.len() as u64);
        self.exceptions(exceptions);
    }

    fn exceptions(&mut self, exceptions: &[(Key<'_>, u64)]) {
        for &(key, count) in exceptions {
            self.key(key);
            self.u64(count);
        }
    }

    fn key(&mut self, key: Key<'_>) {
        match key {
            Key::Absent => self.u32(tags::key::ABSENT),
            Key::Unsigned(value) => {
                self.u32(tags::key::UNSIGNED);
                self.u64(value);
            }
            Key::Signed(value) => {
                self.u32(tags::key::SIGNED);
                self.i64(value);
            }
            Key::Bytes(bytes) => {
                self.u32(tags::key::BYTES);
                self.bytes(bytes);
            }
        }
    }

    fn flow(&mut self, rule: FlowRule<'_>) {
        use tags::flow_limit::*;
        let FlowRule { resource, callers, scope, count, limit, cluster: _, dry_run: _ } = rule;
        self.named_case(tags::rule::FLOW, resource);
        match callers {
            Callers::All => self.u32(tags::callers::ALL),
            Callers::Origin(origin) => self.named_case(tags::callers::ORIGIN, origin),
            Callers::Others(room) => {
                self.u32(tags::callers::OTHERS);
                self.room(room);
            }
        }
        match scope {
            Scope::Direct => self.u32(tags::scope::DIRECT),
            Scope::Related(resource) => self.named_case(tags::scope::RELATED, resource),
            Scope::Context(context) => self.named_case(tags::scope::CONTEXT, context),
        }
        self.decimal(count);
        match limit {
            FlowLimit::Concurrency => self.case(CONCURRENCY, &[]),
            FlowLimit::Reject => self.case(REJECT, &[]),
            FlowLimit::WarmUp { over } => self.case(WARM_UP, &[over.0]),
            FlowLimit::Strict { period } => self.case(STRICT, &[period.0]),
            FlowLimit::Paced { period, max_wait } => self.case(PACED, &[period.0, max_wait.0]),
            FlowLimit::WarmUpPaced { over, max_wait } => {
                self.case(WARM_UP_PACED, &[over.0, max_wait.0]);
            }
        }
    }

    fn breaker(&mut self, rule: BreakerRule<'_>) {
        use tags::trip::*;
        let BreakerRule { resource, policy, dry_run: _ } = rule;
        let BreakerPolicy { trip, window, min_calls, open_for } = policy;
        self.named_case(tags::rule::BREAKER, resource);
        match trip {
            Trip::ErrorCount(count) => self.case(ERROR_COUNT, &[count]),
            Trip::ErrorRatio(ratio) => self.case(ERROR_RATIO, &[ratio.billionths()]),
            Trip::SlowRatio { slower_than, ratio } => {
                self.case(SLOW_RATIO, &[ratio.billionths(), slower_than.0]);
            }
        }
        self.u32(window.0);
        self.u32(min_calls);
        self.u32(open_for.0);
    }

    fn room(&mut self, KeyRoom { max_keys, pass_when_full }: KeyRoom) {
        self.optional(max_keys, Self::u32);
        self.flag(pass_when_full);
    }

    fn decimal(&mut self, decimal: Decimal) {
        self.u64(decimal.floor());
        self.u32(decimal.billionths());
    }

    fn case(&mut self, tag: u32, fields: &[u32]) {
        self.u32(tag);
        fields.iter().for_each(|&field| self.u32(field));
    }

    fn named_case(&mut self, tag: u32, name: &str) {
        self.u32(tag);
        self.text(name);
    }
}
