//! Flow rules: limits on rate and concurrency.

use core::{marker::PhantomData, time::Duration};

use super::{Cluster, Decimal, Field, KeyRoom, Millis, Rule, is_countable, is_name};

const LONGEST_PERIOD: Millis = Millis(31 * 86_400_000);

/// A limit on rate or concurrency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct FlowRule<'a> {
    /// The resource that it guards.
    pub resource: &'a str,
    /// Whose calls it applies to (Java's `limitApp`).
    pub callers: Callers<&'a str>,
    /// Whose statistics it reads (Java's `strategy`).
    pub scope: Scope<&'a str>,
    /// The limit, in the unit that `limit` gives it. 0 blocks.
    pub count: Decimal,
    /// How the limit is enforced.
    pub limit: FlowLimit,
    /// How a fleet shares the limit, if one does.
    pub cluster: Option<Cluster>,
    /// Whether it only reports what it would refuse or delay. See [`Rule::dry_run`].
    pub dry_run: bool,
}

/// Whose calls a [`FlowRule`] applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Callers<Name> {
    /// Every call.
    All,
    /// Calls from this origin.
    Origin(Name),
    /// Each origin that no flow rule of the resource names, on its own.
    Others(KeyRoom),
}

/// Whose statistics a [`FlowRule`] reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Scope<Name> {
    /// The resource's, or those of the caller's origin if the rule is not for all callers.
    Direct,
    /// Another resource's.
    Related(Name),
    /// The resource's within this context. Calls in other contexts are not limited.
    Context(Name),
}

/// How a [`FlowRule`] enforces its count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum FlowLimit {
    /// At most `count` calls run at once.
    Concurrency,
    /// At most `count` in the window of two half-second buckets.
    Reject,
    /// As `Reject`, but a cold resource starts at a third of the rate.
    WarmUp {
        /// How long it takes to warm up under load, in whole seconds.
        over: Millis,
    },
    /// Calls are spaced evenly, `count` each period.
    Paced {
        /// The period.
        period: Millis,
        /// A call that would wait longer is refused.
        max_wait: Millis,
    },
    /// Calls are spaced evenly at the rate that warm-up allows.
    WarmUpPaced {
        /// How long it takes to warm up under load, in whole seconds.
        over: Millis,
        /// A call that would wait longer is refused.
        max_wait: Millis,
    },
    /// No span of one period ever holds more than `count`.
    Strict {
        /// The period, up to 31 days.
        period: Millis,
    },
}

impl FlowRule<'_> {
    pub(super) fn validate(&self) -> Result<(), Field> {
        match self.callers {
            Callers::All => {}
            Callers::Origin(name) => Field::Origin.require(is_name(name))?,
            Callers::Others(room) => room.validate()?,
        }
        if let Scope::Related(name) | Scope::Context(name) = self.scope {
            Field::Reference.require(is_name(name))?;
        }
        if let FlowLimit::Paced { period, .. } | FlowLimit::Strict { period } = self.limit {
            Field::Period.require(period.is_period() && period <= LONGEST_PERIOD)?;
        }
        if let FlowLimit::Paced { max_wait, .. } | FlowLimit::WarmUpPaced { max_wait, .. } =
            self.limit
        {
            Field::MaxWait.require(max_wait.is_within_range())?;
        }
        if let FlowLimit::WarmUp { over } | FlowLimit::WarmUpPaced { over, .. } = self.limit {
            Field::WarmUp.require(over.is_period() && over.0 % 1000 == 0)?;
            Field::Count.require(self.count.floor() <= u64::from(u32::MAX))?;
        }
        if let FlowLimit::Strict { .. } = self.limit {
            Field::Scope.require(!matches!(self.scope, Scope::Related(_)))?;
            Field::StrictCount
                .require(self.count.floor() > 0 && is_countable(self.count.floor()))?;
        }
        self.cluster.map_or(Ok(()), |cluster| cluster.validate(self.can_be_shared()))
    }

    /// Whether it counts one rate of its own calls, as a rule with a [`Cluster`] must.
    pub const fn can_be_shared(&self) -> bool {
        !(matches!(self.limit, FlowLimit::Concurrency)
            || matches!(self.callers, Callers::Others(_))
            || matches!(self.scope, Scope::Related(_)))
    }
}

/// The states of the rule builders: each offers only the refinements that make sense for it.
pub mod shape {
    /// A plain rate.
    #[derive(Clone, Copy, Debug)]
    #[cfg_attr(feature = "defmt", derive(defmt::Format))]
    pub struct Rate;
    /// A rate with a warm-up.
    #[derive(Clone, Copy, Debug)]
    #[cfg_attr(feature = "defmt", derive(defmt::Format))]
    pub struct WarmUp;
    /// A count over a period.
    #[derive(Clone, Copy, Debug)]
    #[cfg_attr(feature = "defmt", derive(defmt::Format))]
    pub struct Period;
    /// A limit that takes no more shaping.
    #[derive(Clone, Copy, Debug)]
    #[cfg_attr(feature = "defmt", derive(defmt::Format))]
    pub struct Final;

    /// The shapes that can read another resource's statistics.
    pub trait Relatable {}
    impl Relatable for Rate {}
    impl Relatable for WarmUp {}
    impl Relatable for Final {}
}

/// Builds a [`FlowRule`]. `Shape` decides which refinements are on offer.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct FlowBuilder<'a, Shape> {
    rule: FlowRule<'a>,
    shape: PhantomData<Shape>,
}

impl<'a> Rule<'a> {
    /// At most `count` a second.
    pub const fn rate(resource: &'a str, count: u64) -> FlowBuilder<'a, shape::Rate> {
        Self::decimal_rate(resource, Decimal::whole(count))
    }

    /// At most `count` a second, where `count` is not whole. Below 1, calls are spaced evenly.
    pub const fn decimal_rate(resource: &'a str, count: Decimal) -> FlowBuilder<'a, shape::Rate> {
        FlowBuilder::new(resource, count, FlowLimit::Reject)
    }

    /// At most `count` calls at once.
    pub const fn concurrency(resource: &'a str, count: u64) -> FlowBuilder<'a, shape::Final> {
        FlowBuilder::new(resource, Decimal::whole(count), FlowLimit::Concurrency)
    }
}

impl<'a> FlowBuilder<'a, shape::Rate> {
    /// Makes the limit strict: no span of length `period` ever holds more than the count.
    ///
    /// ```
    /// # use sentinel_nostd::{MockClock, Rule, Sentinel, Small, ms, rules, secs};
    /// # let sentinel = Sentinel::<_, Small>::new(MockClock::new());
    /// sentinel.load(&rules![Rule::rate("plain", 10), Rule::rate("strict", 10).per(secs(1))])?;
    /// let burst = |name| (0..50).filter(|_| sentinel.named(name).check().is_ok()).count();
    ///
    /// sentinel.clock().set(ms(499));
    /// assert_eq!((burst("plain"), burst("strict")), (10, 10));
    /// sentinel.clock().set(ms(1000));
    /// assert_eq!((burst("plain"), burst("strict")), (10, 0));
    /// # Ok::<(), sentinel_nostd::LoadError>(())
    /// ```
    pub const fn per(self, period: Duration) -> FlowBuilder<'a, shape::Period> {
        self.with(FlowLimit::Strict { period: Millis::of(period) })
    }

    /// Starts at a third of the rate when cold, and reaches all of it after `over` under load.
    pub const fn warm_up(self, over: Duration) -> FlowBuilder<'a, shape::WarmUp> {
        self.with(FlowLimit::WarmUp { over: Millis::of(over) })
    }

    /// Spaces calls evenly, and lets a call wait up to `max_wait` for its turn.
    pub const fn paced(self, max_wait: Duration) -> FlowBuilder<'a, shape::Final> {
        self.pace(max_wait)
    }
}

impl<'a> FlowBuilder<'a, shape::WarmUp> {
    /// Spaces calls evenly at the rate that warm-up allows, with a wait of up to `max_wait`.
    pub const fn paced(self, max_wait: Duration) -> FlowBuilder<'a, shape::Final> {
        self.pace(max_wait)
    }
}

impl<'a> FlowBuilder<'a, shape::Period> {
    /// Spaces calls evenly over the period instead, with a wait of up to `max_wait`.
    pub const fn paced(self, max_wait: Duration) -> FlowBuilder<'a, shape::Final> {
        self.pace(max_wait)
    }
}

impl<'a, Shape: shape::Relatable> FlowBuilder<'a, Shape> {
    /// Compares the limit with the statistics of `resource`, so that this one yields to it.
    pub const fn related_to(mut self, resource: &'a str) -> Self {
        self.rule.scope = Scope::Related(resource);
        self
    }
}

impl<'a, Shape> FlowBuilder<'a, Shape> {
    const fn new(resource: &'a str, count: Decimal, limit: FlowLimit) -> Self {
        let rule = FlowRule {
            resource,
            callers: Callers::All,
            scope: Scope::Direct,
            count,
            limit,
            cluster: None,
            dry_run: false,
        };
        Self { rule, shape: PhantomData }
    }

    const fn with<Next>(self, limit: FlowLimit) -> FlowBuilder<'a, Next> {
        FlowBuilder { rule: FlowRule { limit, ..self.rule }, shape: PhantomData }
    }

    const fn pace(self, max_wait: Duration) -> FlowBuilder<'a, shape::Final> {
        let max_wait = Millis::of(max_wait);
        let limit = match self.rule.limit {
            FlowLimit::WarmUp { over } => FlowLimit::WarmUpPaced { over, max_wait },
            FlowLimit::Strict { period } => FlowLimit::Paced { period, max_wait },
            _ => FlowLimit::Paced { period: Millis::SECOND, max_wait },
        };
        self.with(limit)
    }

    /// Applies only to calls from `origin`.
    pub const fn for_origin(mut self, origin: &'a str) -> Self {
        self.rule.callers = Callers::Origin(origin);
        self
    }

    /// Applies to each origin that no flow rule of the resource names, on its own.
    pub const fn for_other_origins(self) -> Self {
        self.for_other_origins_in(KeyRoom::DEFAULT)
    }

    /// As [`for_other_origins`](Self::for_other_origins), with a say in how many are kept.
    pub const fn for_other_origins_in(mut self, room: KeyRoom) -> Self {
        self.rule.callers = Callers::Others(room);
        self
    }

    /// Applies only to calls that came through the entrance `context`, and counts only those.
    pub const fn in_context(mut self, context: &'a str) -> Self {
        self.rule.scope = Scope::Context(context);
        self
    }

    /// Makes the rate one limit for a whole fleet.
    pub const fn shared(mut self, cluster: Cluster) -> Self {
        self.rule.cluster = Some(cluster);
        self
    }

    /// The finished rule.
    pub const fn build(self) -> Rule<'a> {
        Rule::Flow(self.rule)
    }
}
