//! Rules as users write them: plain data, `const` builders, and what makes one invalid.
//!
//! Start from a constructor on [`Rule`], refine it, and collect the results with [`rules!`](crate::rules):
//!
//! ```
//! use sentinel_nostd::{Rule, ms, percent, rules, secs};
//!
//! const RULES: &[Rule] = &rules![
//!     Rule::rate("uplink", 10).paced(ms(500)),
//!     Rule::error_ratio("modem", percent(50)).open_for(secs(30)),
//! ];
//! ```
//!
//! Each builder offers only what makes sense for it:
//!
//! ```compile_fail
//! use sentinel_nostd::{Rule, secs};
//!
//! Rule::concurrency("db", 10).warm_up(secs(5));
//! ```

mod authority;
mod breaker;
mod cluster;
mod describe;
mod error;
mod flow;
mod hot_param;
mod id;
mod key;
mod system;
mod units;

use core::fmt;

pub use authority::{Access, AuthorityRule};
pub use breaker::{BreakerPolicy, BreakerRule, Trip};
pub use cluster::Cluster;
pub use error::{Field, LoadError, Reading, Table};
pub use flow::{Callers, FlowBuilder, FlowLimit, FlowRule, Scope, shape};
pub use hot_param::{KeyBuilder, KeyLimit, KeyPolicy, KeyRoom, KeyRule};
pub(crate) use id::PackedId;
pub use id::{Owner, RuleId};
pub use key::Key;
pub(crate) use key::spelled_integer;
pub use system::SystemRule;
pub(crate) use units::BILLION;
pub use units::{Decimal, Millis, Ratio, ms, percent, secs};

/// An array of [`Rule`]s from builders of any kind. It can be used in a `const`.
#[macro_export]
macro_rules! rules {
    ($($rule:expr),* $(,)?) => { [$($rule.build()),*] };
}

/// One rule of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Rule<'a> {
    /// Who may call a resource.
    Authority(AuthorityRule<'a>),
    /// Limits on all inbound calls together.
    System(SystemRule),
    /// A limit for each value of an argument.
    HotParam(KeyRule<'a>),
    /// A limit on rate or concurrency.
    Flow(FlowRule<'a>),
    /// A circuit breaker.
    Degrade(BreakerRule<'a>),
}

impl<'a> Rule<'a> {
    /// The rule itself, so that [`rules!`](crate::rules) takes finished rules beside builders.
    pub const fn build(self) -> Self {
        self
    }

    /// Makes the rule count and report what it would refuse or delay, and do neither.
    ///
    /// ```
    /// # use sentinel_nostd::Rule;
    /// const TRIAL: Rule = Rule::rate("orders", 100).build().dry_run();
    /// ```
    pub const fn dry_run(mut self) -> Self {
        *self.dry_run_flag() = true;
        self
    }

    /// Whether it is a [dry run](Self::dry_run).
    pub const fn is_dry_run(mut self) -> bool {
        *self.dry_run_flag()
    }

    const fn dry_run_flag(&mut self) -> &mut bool {
        match self {
            Self::Authority(AuthorityRule { dry_run, .. })
            | Self::System(SystemRule { dry_run, .. })
            | Self::HotParam(KeyRule { dry_run, .. })
            | Self::Flow(FlowRule { dry_run, .. })
            | Self::Degrade(BreakerRule { dry_run, .. }) => dry_run,
        }
    }

    /// How a fleet shares it, if one does.
    pub const fn cluster(&self) -> Option<Cluster> {
        match self {
            Self::HotParam(KeyRule { cluster, .. }) | Self::Flow(FlowRule { cluster, .. }) => {
                *cluster
            }
            Self::Authority(_) | Self::System(_) | Self::Degrade(_) => None,
        }
    }

    /// Which kind of rule this is.
    pub const fn kind(&self) -> RuleKind {
        match self {
            Self::Authority(_) => RuleKind::Authority,
            Self::System(_) => RuleKind::System,
            Self::HotParam(_) => RuleKind::HotParam,
            Self::Flow(_) => RuleKind::Flow,
            Self::Degrade(_) => RuleKind::Degrade,
        }
    }

    /// The resource that the rule guards. A system rule has none.
    pub const fn resource(&self) -> Option<&'a str> {
        match self {
            Self::Authority(AuthorityRule { resource, .. })
            | Self::HotParam(KeyRule { resource, .. })
            | Self::Flow(FlowRule { resource, .. })
            | Self::Degrade(BreakerRule { resource, .. }) => Some(resource),
            Self::System(_) => None,
        }
    }

    /// Checks what a load checks before it looks for room, and names the first bad field.
    pub fn validate(&self) -> Result<(), Field> {
        Field::Resource.require(self.resource().is_none_or(is_name))?;
        match self {
            Self::Authority(rule) => rule.validate(),
            Self::System(rule) => rule.validate(),
            Self::HotParam(rule) => rule.validate(),
            Self::Flow(rule) => rule.validate(),
            Self::Degrade(rule) => rule.policy.validate(),
        }
    }
}

fn is_name(text: &str) -> bool {
    !text.trim_ascii().is_empty()
}

/// Counters are as wide as the target's word.
fn is_countable(count: u64) -> bool {
    usize::try_from(count).is_ok()
}

/// The five kinds of rule, in the order in which a call meets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum RuleKind {
    /// An [`AuthorityRule`].
    Authority,
    /// A [`SystemRule`].
    System,
    /// A [`KeyRule`].
    HotParam,
    /// A [`FlowRule`].
    Flow,
    /// A [`BreakerRule`].
    Degrade,
}

impl RuleKind {
    /// Every kind, in chain order.
    pub const ALL: [Self; 5] =
        [Self::Authority, Self::System, Self::HotParam, Self::Flow, Self::Degrade];
}

impl fmt::Display for RuleKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Authority => "authority",
            Self::System => "system",
            Self::HotParam => "param",
            Self::Flow => "flow",
            Self::Degrade => "degrade",
        })
    }
}
