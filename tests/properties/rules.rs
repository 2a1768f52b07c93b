//! Random rules. Each field has few values, so that rules meet, repeat and edit each other.

use std::sync::LazyLock;

use sentinel_std::{
    DEFAULT_CONTEXT, Decimal, Key, Rule, RuleSet, percent,
    rule::{
        BreakerPolicy, BreakerRule, Callers, FlowLimit, FlowRule, KeyLimit, KeyPolicy, KeyRoom,
        KeyRule, Millis, Scope, SystemRule, Trip,
    },
};

use crate::random::Random;

pub const RESOURCES: [&str; 3] = ["a", "b", "c"];

const MONTH: u32 = 31 * 86_400_000;
const WORD: u64 = u32::MAX as u64;

/// Pattern rules for the names that only traffic brings.
pub static PATTERNS: LazyLock<[RuleSet; 3]> = LazyLock::new(|| {
    let rule = |pattern, fields| format!(r#"{{"resource": "{pattern}", "regex": true, {fields}}}"#);
    let strict = rule("s.*", r#""count": 3, "statIntervalInMs": 2000"#);
    let running = rule("s[12]", r#""count": 2, "grade": 0, "limitApp": "other""#);
    let breaker = rule("s.*", r#""grade": 2, "count": 0, "minRequestAmount": 1, "timeWindow": 1"#);
    let keys = rule("s[23]", r#""grade": 0, "count": 1, "paramIdx": 0, "maxKeys": 2"#);
    [
        "{}".to_owned(),
        format!(r#"{{"flow": [{strict}, {running}]}}"#),
        format!(r#"{{"flow": [{running}], "degrade": [{breaker}], "paramFlow": [{keys}]}}"#),
    ]
    .map(|text| RuleSet::from_json(&text).unwrap())
});

/// The source of a case's choices.
pub struct Dice {
    pub random: Random,
    /// Whether values at the edge of their range come up.
    pub is_extreme: bool,
}

impl Dice {
    pub fn pick<T: Copy>(&mut self, usual: &[T], extreme: &[T]) -> T {
        let choices = if self.is_extreme && self.random.one_in(3) { extreme } else { usual };
        self.random.pick(choices)
    }

    /// Mostly the first, so that several rules apply to one call.
    pub fn resource(&mut self) -> &'static str {
        RESOURCES[self.random.pick(&[0, 0, 0, 0, 1, 1, 2])]
    }

    fn count(&mut self) -> u64 {
        self.pick(&[1, 2, 3, 5, 8, 20], &[0, WORD / 2, WORD, WORD + 1, 1 << 40, u64::MAX])
    }

    fn period(&mut self) -> Millis {
        Millis(self.pick(&[100, 1000, 1000, 1001, 3000], &[1, 7, MONTH, Millis::MAX.0]))
    }

    fn max_wait(&mut self) -> Millis {
        Millis(self.pick(&[0, 200, 1500, 20_000], &[1, Millis::MAX.0]))
    }

    fn room(&mut self) -> KeyRoom {
        let max_keys = self.pick(&[None, None, Some(1), Some(2), Some(3)], &[Some(u32::MAX), None]);
        KeyRoom { max_keys, pass_when_full: self.random.one_in(5) }
    }

    /// A few are invalid, and fail their load.
    pub fn rule(&mut self) -> Rule<'static> {
        let rule = match self.random.below(16) {
            0..=8 => Rule::Flow(self.flow_rule()),
            9..=11 => Rule::HotParam(self.key_rule()),
            12 | 13 => Rule::Degrade(self.breaker()),
            14 => Rule::System(self.system_rule()),
            _ if self.random.one_in(3) => Rule::allow(self.resource(), "app,bot,o1"),
            _ => Rule::deny(self.resource(), "bot"),
        };
        if self.random.one_in(8) { rule.dry_run() } else { rule }
    }

    /// The same rule with another count or room.
    pub fn edit(&mut self, mut rule: Rule<'static>) -> Rule<'static> {
        let edits_room = self.random.one_in(2);
        match &mut rule {
            Rule::Flow(FlowRule { callers: Callers::Others(room), .. }) if edits_room => {
                *room = self.room();
            }
            Rule::HotParam(rule) if edits_room => rule.policy.room = self.room(),
            Rule::Flow(rule) => rule.count = Decimal::whole(self.count()),
            Rule::HotParam(rule) => rule.policy.count = self.count(),
            Rule::Degrade(rule) => rule.policy.open_for = self.period(),
            Rule::System(_) | Rule::Authority(_) => {}
        }
        rule
    }

    fn flow_rule(&mut self) -> FlowRule<'static> {
        let (period, max_wait) = (self.period(), self.max_wait());
        let over = Millis(self.pick(&[1000, 3000], &[Millis::MAX.0]));
        let limit = self.random.pick(&[
            FlowLimit::Concurrency,
            FlowLimit::Reject,
            FlowLimit::Reject,
            FlowLimit::WarmUp { over },
            FlowLimit::Paced { period, max_wait },
            FlowLimit::WarmUpPaced { over, max_wait },
            FlowLimit::Strict { period },
            FlowLimit::Strict { period },
        ]);
        let callers = match self.random.below(5) {
            0 => Callers::Origin(self.random.pick(&["app", "bot"])),
            1 => Callers::Others(self.room()),
            _ => Callers::All,
        };
        let scope = match self.random.below(7) {
            0 => Scope::Related(self.resource()),
            1 => Scope::Context(self.random.pick(&["web", DEFAULT_CONTEXT])),
            _ => Scope::Direct,
        };
        let count = match self.random.below(8) {
            0 => Decimal::new(0, self.pick(&[300_000_000], &[1, 999_999_999])),
            1 => Decimal::new(self.count(), self.pick(&[500_000_000], &[1, 999_999_999])),
            _ => Decimal::whole(self.count()),
        };
        FlowRule {
            resource: self.resource(),
            callers,
            scope,
            count,
            limit,
            cluster: None,
            dry_run: false,
        }
    }

    fn key_rule(&mut self) -> KeyRule<'static> {
        const EXCEPTIONS: [&[(Key, u64)]; 3] =
            [&[], &[(Key::Unsigned(0), 4)], &[(Key::Unsigned(0), WORD), (Key::Unsigned(1), 0)]];
        let (period, max_wait) = (self.period(), self.max_wait());
        let burst = self.pick(&[0, 0, 3, 10], &[u32::MAX]);
        let limit = self.random.pick(&[
            KeyLimit::Tokens { period, burst },
            KeyLimit::Paced { period, max_wait },
            KeyLimit::Concurrency,
        ]);
        let argument = self.pick(&[0, 0, 0, 1, -1], &[0, i16::MIN, i16::MAX]);
        let policy = KeyPolicy { argument, count: self.count(), limit, room: self.room() };
        let exceptions = EXCEPTIONS[self.pick(&[0, 0, 1], &[2])];
        KeyRule { resource: self.resource(), policy, exceptions, cluster: None, dry_run: false }
    }

    fn breaker(&mut self) -> BreakerRule<'static> {
        let ratio = percent(self.random.pick(&[0, 50, 100]));
        let trips = [
            Trip::SlowRatio { slower_than: self.max_wait(), ratio },
            Trip::ErrorRatio(ratio),
            Trip::ErrorCount(self.pick(&[0, 1], &[u32::MAX])),
        ];
        let policy = BreakerPolicy {
            trip: self.random.pick(&trips),
            window: self.period(),
            min_calls: self.pick(&[1, 2], &[u32::MAX]),
            open_for: self.period(),
        };
        BreakerRule { resource: self.resource(), policy, dry_run: false }
    }

    fn system_rule(&mut self) -> SystemRule {
        SystemRule {
            rate: self.random.one_in(2).then(|| self.count()),
            concurrency: self.random.one_in(2).then(|| self.pick(&[2, 5], &[0, u32::MAX])),
            response_time: self.random.one_in(3).then(|| self.max_wait()),
            load: self.random.one_in(4).then(|| Decimal::whole(self.count())),
            cpu: self.random.one_in(4).then(|| percent(self.pick(&[50], &[0, 100]))),
            dry_run: false,
        }
    }
}
