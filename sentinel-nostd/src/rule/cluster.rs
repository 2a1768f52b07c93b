//! What makes a rate one limit for a whole fleet.

use core::time::Duration;

use super::{Field, Millis};

/// Shares a flow or hot-parameter rule's rate among processes: Java's `clusterConfig`.
///
/// An instance with no [`TokenSource`](crate::tokens::TokenSource) runs the rule on its own, as does a dry
/// run. With one, the rule only counts: it has no pacing, warm-up or burst.
///
/// ```
/// use sentinel_nostd::{Cluster, Rule, rules, secs};
///
/// const RULES: &[Rule] = &rules![
///     Rule::rate("search", 5000).shared(Cluster::global(1)),
///     Rule::key_rate("login", 5).per(secs(60)).shared(Cluster::global(2)),
/// ];
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Cluster {
    /// Names the limit to the server: Java's `flowId`. It is from 1 to `i64::MAX`.
    pub id: u64,
    /// A count for each second is held over this sliding window. Any other period is its own window.
    pub window: Millis,
    /// The steps that the window slides in, from 1 to 1,000. A strict period has none.
    pub buckets: u16,
    /// Whether the count is for each process, so that the limit grows with the fleet.
    pub is_per_client: bool,
    /// Whether each process holds its share while the server is away. Otherwise every call passes then.
    pub falls_back: bool,
}

impl Cluster {
    /// The count is for all processes together.
    pub const fn global(id: u64) -> Self {
        Self { id, window: Millis::SECOND, buckets: 10, is_per_client: false, falls_back: true }
    }

    /// The fleet's limit is the count times the number of processes, however they divide it.
    pub const fn per_client(id: u64) -> Self {
        Self { is_per_client: true, ..Self::global(id) }
    }

    /// Sets the window, in place of one second in ten buckets.
    #[must_use]
    pub const fn window(self, window: Duration, buckets: u16) -> Self {
        Self { window: Millis::of(window), buckets, ..self }
    }

    /// Lets every call pass while the server is away.
    #[must_use]
    pub const fn pass_when_down(self) -> Self {
        Self { falls_back: false, ..self }
    }

    pub(super) fn validate(&self, is_one_rate: bool) -> Result<(), Field> {
        Field::Cluster.require(is_one_rate)?;
        Field::ClusterId.require(self.id as i64 > 0)?;
        Field::ClusterWindow.require(self.window.is_period() && (1..=1000).contains(&self.buckets))
    }
}
