//! Rules with any value in any field, valid or not.

use fastrand::Rng;
use sentinel_nostd::rule::*;

pub struct Random(Rng);

impl Random {
    pub fn rules(seed: u64) -> Vec<Rule<'static>> {
        let mut random = Self(Rng::with_seed(seed));
        (0..random.0.usize(..6)).map(|_| random.rule()).collect()
    }

    fn rule(&mut self) -> Rule<'static> {
        let (resource, dry_run) = (self.text(), self.0.bool());
        match self.0.u8(..5) {
            0 => {
                let access = self.one_of([Access::Allow, Access::Deny]);
                Rule::Authority(AuthorityRule { resource, access, origins: self.text(), dry_run })
            }
            1 => Rule::System(SystemRule {
                rate: self.maybe(Self::u64),
                concurrency: self.maybe(Self::u32),
                response_time: self.maybe(Self::millis),
                load: self.maybe(Self::decimal),
                cpu: self.maybe(Self::ratio),
                dry_run,
            }),
            2 => {
                let exceptions = (0..self.0.u8(..4)).map(|_| (self.key(), self.u64()));
                let exceptions = exceptions.collect::<Vec<_>>().leak();
                let (policy, cluster) = (self.key_policy(), self.maybe(Self::cluster));
                Rule::HotParam(KeyRule { resource, policy, exceptions, cluster, dry_run })
            }
            3 => {
                let (name, other, room) = (self.text(), self.text(), self.room());
                Rule::Flow(FlowRule {
                    resource,
                    callers: self.one_of([
                        Callers::All,
                        Callers::Origin(name),
                        Callers::Others(room),
                    ]),
                    scope: self.one_of([
                        Scope::Direct,
                        Scope::Related(other),
                        Scope::Context(other),
                    ]),
                    count: self.decimal(),
                    limit: self.flow_limit(),
                    cluster: self.maybe(Self::cluster),
                    dry_run,
                })
            }
            _ => Rule::Degrade(BreakerRule { resource, policy: self.breaker_policy(), dry_run }),
        }
    }

    fn cluster(&mut self) -> sentinel_nostd::Cluster {
        sentinel_nostd::Cluster {
            id: self.u64(),
            window: Millis(self.0.u32(..)),
            buckets: self.0.u16(..),
            is_per_client: self.0.bool(),
            falls_back: self.0.bool(),
        }
    }

    fn key_policy(&mut self) -> KeyPolicy {
        let (period, max_wait, burst) = (self.millis(), self.millis(), self.u32());
        let limit = self.one_of([
            KeyLimit::Concurrency,
            KeyLimit::Tokens { period, burst },
            KeyLimit::Paced { period, max_wait },
        ]);
        KeyPolicy { argument: self.u64() as i16, count: self.u64(), limit, room: self.room() }
    }

    fn key(&mut self) -> Key<'static> {
        let (number, text) = (self.u64(), self.text());
        self.one_of([
            Key::Absent,
            Key::Unsigned(number),
            Key::Signed(number as i64),
            Key::Signed(i64::MIN),
            Key::text(text),
            Key::Bytes(b"\xff\x00"),
        ])
    }

    fn flow_limit(&mut self) -> FlowLimit {
        let (span, max_wait) = (self.millis(), self.millis());
        self.one_of([
            FlowLimit::Concurrency,
            FlowLimit::Reject,
            FlowLimit::WarmUp { over: span },
            FlowLimit::Strict { period: span },
            FlowLimit::Paced { period: span, max_wait },
            FlowLimit::WarmUpPaced { over: span, max_wait },
        ])
    }

    fn breaker_policy(&mut self) -> BreakerPolicy {
        let (count, ratio, slower_than) = (self.u32(), self.ratio(), self.millis());
        let trip = self.one_of([
            Trip::ErrorCount(count),
            Trip::ErrorRatio(ratio),
            Trip::SlowRatio { slower_than, ratio },
        ]);
        BreakerPolicy {
            trip,
            window: self.millis(),
            min_calls: self.u32(),
            open_for: self.millis(),
        }
    }

    fn room(&mut self) -> KeyRoom {
        KeyRoom { max_keys: self.maybe(Self::u32), pass_when_full: self.0.bool() }
    }

    fn text(&mut self) -> &'static str {
        let long = "long ".repeat(30).leak();
        self.one_of(["", "a", "b", "radio", "x, y", "温度", "\u{10ffff}\0", long])
    }

    /// Of any length in bits, and often all ones.
    fn u64(&mut self) -> u64 {
        let bits = self.0.u64(..);
        self.one_of([bits, u64::MAX]).unbounded_shr(self.0.u32(..=64))
    }

    fn u32(&mut self) -> u32 {
        self.u64() as u32
    }

    fn millis(&mut self) -> Millis {
        Millis(self.u32())
    }

    fn ratio(&mut self) -> Ratio {
        Ratio::from_billionths(self.u32())
    }

    fn decimal(&mut self) -> Decimal {
        Decimal::new(self.u64(), self.u32())
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.0.bool().then(|| make(self))
    }

    fn one_of<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.0.usize(..N)]
    }
}
