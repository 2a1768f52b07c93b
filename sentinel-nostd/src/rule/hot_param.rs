//! Hot-parameter rules: a limit for each value of an argument.

use core::{marker::PhantomData, time::Duration};

use super::{Cluster, Field, Key, Millis, Rule, is_countable, shape};

/// A limit for each value of one of the call's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct KeyRule<'a> {
    /// The resource that it guards.
    pub resource: &'a str,
    /// What each key is allowed.
    pub policy: KeyPolicy,
    /// Keys with a count of their own. If a key is listed twice, the later count holds.
    pub exceptions: &'a [(Key<'a>, u64)],
    /// How a fleet shares the limit, if one does.
    pub cluster: Option<Cluster>,
    /// Whether it only reports what it would refuse or delay. See [`Rule::dry_run`].
    pub dry_run: bool,
}

/// What a [`KeyRule`] allows each key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct KeyPolicy {
    /// Which argument is the key. A negative index counts from the end.
    pub argument: i16,
    /// The limit for each key. 0 blocks.
    pub count: u64,
    /// What `count` measures.
    pub limit: KeyLimit,
    /// How many keys it keeps.
    pub room: KeyRoom,
}

/// What a [`KeyPolicy`]'s count measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum KeyLimit {
    /// A token bucket that holds `count + burst` and gains `count` each period.
    Tokens {
        /// The period.
        period: Millis,
        /// Tokens beyond `count` that a key can save up.
        burst: u32,
    },
    /// Calls spaced evenly, `count` each period.
    Paced {
        /// The period.
        period: Millis,
        /// A call that would wait longer is refused.
        max_wait: Millis,
    },
    /// Calls running at once.
    Concurrency,
}

/// How many keys or origins a rule keeps apart, and what happens to one more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct KeyRoom {
    /// The capacity; `None` takes the instance's default.
    pub max_keys: Option<u32>,
    /// Whether a newcomer that finds no place passes uncounted. Otherwise it is refused.
    pub pass_when_full: bool,
}

impl KeyRoom {
    /// The instance's default capacity, and a refusal when it is full.
    pub const DEFAULT: Self = Self { max_keys: None, pass_when_full: false };

    pub(super) fn validate(self) -> Result<(), Field> {
        Field::MaxKeys.require(self.max_keys != Some(0))
    }
}

impl KeyRule<'_> {
    pub(super) fn validate(&self) -> Result<(), Field> {
        let KeyPolicy { count, limit, room, .. } = self.policy;
        Field::Count.require(is_countable(count))?;
        if let KeyLimit::Tokens { period, .. } | KeyLimit::Paced { period, .. } = limit {
            Field::Period.require(period.is_period())?;
        }
        if let KeyLimit::Paced { max_wait, .. } = limit {
            Field::MaxWait.require(max_wait.is_within_range())?;
        }
        let is_valid =
            |&(key, count): &(Key<'_>, u64)| !matches!(key, Key::Absent) && is_countable(count);
        Field::Exception.require(self.exceptions.iter().all(is_valid))?;
        room.validate()?;
        self.cluster.map_or(Ok(()), |cluster| cluster.validate(self.can_be_shared()))
    }

    /// Whether it counts a rate, as a rule with a [`Cluster`] must.
    pub const fn can_be_shared(&self) -> bool {
        !matches!(self.policy.limit, KeyLimit::Concurrency)
    }
}

/// Builds a [`KeyRule`]. `Shape` decides which refinements are on offer.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct KeyBuilder<'a, Shape> {
    rule: KeyRule<'a>,
    shape: PhantomData<Shape>,
}

impl<'a> Rule<'a> {
    /// At most `count` a second for each value of the first argument.
    pub const fn key_rate(resource: &'a str, count: u64) -> KeyBuilder<'a, shape::Rate> {
        KeyBuilder::new(resource, count, KeyLimit::Tokens { period: Millis::SECOND, burst: 0 })
    }

    /// At most `count` calls at once for each value of the first argument.
    pub const fn key_concurrency(resource: &'a str, count: u64) -> KeyBuilder<'a, shape::Final> {
        KeyBuilder::new(resource, count, KeyLimit::Concurrency)
    }
}

impl<'a> KeyBuilder<'a, shape::Rate> {
    /// Counts per `period` instead of per second.
    pub const fn per(mut self, period: Duration) -> Self {
        self.rule.policy.limit = KeyLimit::Tokens { period: Millis::of(period), burst: 0 };
        self
    }

    /// Lets a key save up `burst` tokens beyond its count.
    pub const fn burst(self, burst: u32) -> KeyBuilder<'a, shape::Final> {
        let period = self.period();
        self.finish(KeyLimit::Tokens { period, burst })
    }

    /// Spaces each key's calls evenly, and lets a call wait up to `max_wait` for its turn.
    pub const fn paced(self, max_wait: Duration) -> KeyBuilder<'a, shape::Final> {
        let period = self.period();
        self.finish(KeyLimit::Paced { period, max_wait: Millis::of(max_wait) })
    }

    const fn period(&self) -> Millis {
        match self.rule.policy.limit {
            KeyLimit::Tokens { period, .. } | KeyLimit::Paced { period, .. } => period,
            KeyLimit::Concurrency => Millis::SECOND,
        }
    }

    const fn finish(mut self, limit: KeyLimit) -> KeyBuilder<'a, shape::Final> {
        self.rule.policy.limit = limit;
        KeyBuilder { rule: self.rule, shape: PhantomData }
    }
}

impl<'a, Shape> KeyBuilder<'a, Shape> {
    const fn new(resource: &'a str, count: u64, limit: KeyLimit) -> Self {
        let policy = KeyPolicy { argument: 0, count, limit, room: KeyRoom::DEFAULT };
        Self {
            rule: KeyRule { resource, policy, exceptions: &[], cluster: None, dry_run: false },
            shape: PhantomData,
        }
    }

    /// Takes the key from the argument at `index`. A negative index counts from the end.
    pub const fn argument(mut self, index: i16) -> Self {
        self.rule.policy.argument = index;
        self
    }

    /// Gives some keys a count of their own.
    pub const fn except(mut self, exceptions: &'a [(Key<'a>, u64)]) -> Self {
        self.rule.exceptions = exceptions;
        self
    }

    /// Sets how many keys the rule keeps.
    pub const fn max_keys(mut self, keys: u32) -> Self {
        self.rule.policy.room.max_keys = Some(keys);
        self
    }

    /// Lets a new key pass uncounted when every kept key is running or at its limit.
    pub const fn pass_when_full(mut self) -> Self {
        self.rule.policy.room.pass_when_full = true;
        self
    }

    /// Makes the rate one limit for a whole fleet.
    pub const fn shared(mut self, cluster: Cluster) -> Self {
        self.rule.cluster = Some(cluster);
        self
    }

    /// The finished rule.
    pub const fn build(self) -> Rule<'a> {
        Rule::HotParam(self.rule)
    }
}
