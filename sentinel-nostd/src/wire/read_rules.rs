//! From bytes to rules.

use super::{
    DecodeError, UpdateError,
    frame::{self, Kind},
    reader::Reader,
    tags,
};
use crate::{
    chain::Sentinel,
    load::Load,
    rule::{
        Access, AuthorityRule, BreakerPolicy, BreakerRule, Callers, Cluster, Decimal, FlowLimit,
        FlowRule, Key, KeyLimit, KeyPolicy, KeyRoom, KeyRule, Millis, Owner, Ratio, Rule, Scope,
        SystemRule, Trip,
    },
    storage::{Features, Storage},
    time::Clock,
};

impl<C: Clock, S: Storage, H> Sentinel<C, S, H> {
    /// Replaces the rules of [`Owner::Source(source)`](Owner::Source) with [compiled](crate::wire) ones.
    ///
    /// The program's own rules and those of other sources stay in force. After an error, so do this
    /// source's old ones. The checksum is not authentication: check who sent `bytes` first.
    pub fn load_compiled(&self, source: u8, bytes: &[u8]) -> Result<(), UpdateError> {
        let mut payload = frame::open(Kind::RULES, bytes)?;
        let mut load = Load::begin(self, Owner::Source(source), None)?;
        let mut position = 0;
        while payload.has_more() {
            let decoded = payload.rule(S::FEATURES);
            payload.check()?;
            load.add_with_exceptions(&decoded.rule, position, &|each| {
                decoded.exceptions().for_each(|(key, count)| each(key, count))
            })?;
            position += 1;
        }
        Ok(load.commit()?)
    }
}

/// Reads compiled rules without loading them. The whole frame is checked first.
pub fn decode_rules(
    bytes: &[u8],
) -> Result<impl Iterator<Item = DecodedRule<'_>> + Clone, DecodeError> {
    let payload = frame::open(Kind::RULES, bytes)?;
    payload.check_records(|reader| reader.rule(Features::ALL))?;
    Ok(payload.records(|reader| reader.rule(Features::ALL)))
}

/// A rule that borrows its names from the bytes that it was read from.
#[derive(Clone, Debug)]
pub struct DecodedRule<'a> {
    /// The rule, without its [`exceptions`](Self::exceptions): there is no buffer to put them in.
    pub rule: Rule<'a>,
    exceptions: Reader<'a>,
}

impl<'a> DecodedRule<'a> {
    /// A hot-parameter rule's keys with a count of their own.
    pub fn exceptions(&self) -> impl Iterator<Item = (Key<'a>, u64)> + Clone + use<'a> {
        self.exceptions.clone().records(Reader::exception)
    }
}

// `up_to` faults on a case past the last, so the last arm of each match needs no test of its own.
impl<'a> Reader<'a> {
    /// A kind that is not among `features` comes out blank: the load refuses it by its kind alone, so
    /// firmware carries no code to read it.
    fn rule(&mut self, features: Features) -> DecodedRule<'a> {
        let marks = self.up_to(tags::mark::DRY_RUN | tags::mark::SHARED);
        let dry_run = marks & tags::mark::DRY_RUN != 0;
        let cluster = (marks & tags::mark::SHARED != 0).then(|| self.cluster());
        let kind = self.up_to(tags::rule::BREAKER);
        self.require(cluster.is_none() || matches!(kind, tags::rule::HOT_PARAM | tags::rule::FLOW));
        let resource = if kind == tags::rule::SYSTEM { "" } else { self.text() };
        let mut exceptions = Self::new(&[]);
        let rule = match kind {
            tags::rule::AUTHORITY if !features.authority => Rule::allow("", ""),
            tags::rule::SYSTEM if !features.system => Rule::system().build(),
            tags::rule::HOT_PARAM if !features.hot_param => Rule::key_rate("", 0).build(),
            tags::rule::FLOW if !features.flow => Rule::rate("", 0).build(),
            tags::rule::BREAKER if !features.degrade => Rule::error_count("", 0).build(),
            tags::rule::AUTHORITY => {
                let access = if self.flag() { Access::Deny } else { Access::Allow };
                Rule::Authority(AuthorityRule { resource, access, origins: self.text(), dry_run })
            }
            tags::rule::SYSTEM => Rule::System(SystemRule {
                rate: self.flag().then(|| self.u64()),
                concurrency: self.optional_u32(),
                response_time: self.optional_u32().map(Millis),
                load: self.flag().then(|| self.decimal()),
                cpu: self.optional_u32().map(Ratio::from_billionths),
                dry_run,
            }),
            tags::rule::HOT_PARAM => {
                let policy = self.key_policy();
                exceptions = self.exception_list();
                Rule::HotParam(KeyRule { resource, policy, exceptions: &[], cluster, dry_run })
            }
            tags::rule::FLOW => Rule::Flow(FlowRule {
                resource,
                callers: self.callers(),
                scope: self.scope(),
                count: self.decimal(),
                limit: self.flow_limit(),
                cluster,
                dry_run,
            }),
            _ => Rule::Degrade(BreakerRule { resource, policy: self.breaker_policy(), dry_run }),
        };
        DecodedRule { rule, exceptions }
    }

    fn cluster(&mut self) -> Cluster {
        Cluster {
            id: self.u64(),
            window: self.millis(),
            buckets: self.up_to(u16::MAX.into()) as u16,
            is_per_client: self.flag(),
            falls_back: self.flag(),
        }
    }

    fn key_policy(&mut self) -> KeyPolicy {
        let (argument, count) = (self.i16(), self.u64());
        let limit = match self.up_to(tags::key_limit::PACED) {
            tags::key_limit::CONCURRENCY => KeyLimit::Concurrency,
            tags::key_limit::TOKENS => {
                KeyLimit::Tokens { period: self.millis(), burst: self.u32() }
            }
            _ => KeyLimit::Paced { period: self.millis(), max_wait: self.millis() },
        };
        KeyPolicy { argument, count, limit, room: self.room() }
    }

    /// Reads through the list once, so that going over it again cannot fail.
    fn exception_list(&mut self) -> Self {
        let list = Self::new(self.bytes());
        self.require(list.check_records(Self::exception).is_ok());
        list
    }

    #[inline(never)]
    fn exception(&mut self) -> (Key<'a>, u64) {
        let key = match self.up_to(tags::key::BYTES) {
            tags::key::ABSENT => Key::Absent,
            tags::key::UNSIGNED => Key::Unsigned(self.u64()),
            tags::key::SIGNED => Key::Signed(self.i64()),
            _ => Key::Bytes(self.bytes()),
        };
        (key, self.u64())
    }

    fn callers(&mut self) -> Callers<&'a str> {
        match self.up_to(tags::callers::OTHERS) {
            tags::callers::ALL => Callers::All,
            tags::callers::ORIGIN => Callers::Origin(self.text()),
            _ => Callers::Others(self.room()),
        }
    }

    fn scope(&mut self) -> Scope<&'a str> {
        match self.up_to(tags::scope::CONTEXT) {
            tags::scope::DIRECT => Scope::Direct,
            tags::scope::RELATED => Scope::Related(self.text()),
            _ => Scope::Context(self.text()),
        }
    }

    fn flow_limit(&mut self) -> FlowLimit {
        use tags::flow_limit::*;
        let case = self.up_to(WARM_UP_PACED);
        let span = if case >= WARM_UP { self.millis() } else { Millis(0) };
        let max_wait = if case >= PACED { self.millis() } else { Millis(0) };
        match case {
            CONCURRENCY => FlowLimit::Concurrency,
            REJECT => FlowLimit::Reject,
            WARM_UP => FlowLimit::WarmUp { over: span },
            STRICT => FlowLimit::Strict { period: span },
            PACED => FlowLimit::Paced { period: span, max_wait },
            _ => FlowLimit::WarmUpPaced { over: span, max_wait },
        }
    }

    fn breaker_policy(&mut self) -> BreakerPolicy {
        let (case, threshold) = (self.up_to(tags::trip::SLOW_RATIO), self.u32());
        let ratio = Ratio::from_billionths(threshold);
        let trip = match case {
            tags::trip::ERROR_COUNT => Trip::ErrorCount(threshold),
            tags::trip::ERROR_RATIO => Trip::ErrorRatio(ratio),
            _ => Trip::SlowRatio { ratio, slower_than: self.millis() },
        };
        BreakerPolicy {
            trip,
            window: self.millis(),
            min_calls: self.u32(),
            open_for: self.millis(),
        }
    }

    fn room(&mut self) -> KeyRoom {
        KeyRoom { max_keys: self.optional_u32(), pass_when_full: self.flag() }
    }

    fn decimal(&mut self) -> Decimal {
        Decimal::new(self.u64(), self.billionths())
    }

    fn millis(&mut self) -> Millis {
        Millis(self.u32())
    }
}
