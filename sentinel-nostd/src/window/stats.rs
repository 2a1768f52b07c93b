//! Statistics as users read them.

use core::{iter::Sum, ops::Add, time::Duration};

/// A node's window: the current half-second bucket and the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Stats {
    /// The weight admitted.
    pub passed: u64,
    /// The weight refused.
    pub refused: u64,
    /// The weight that ended as a success or a failure.
    pub completed: u64,
    /// The weight that ended as a failure.
    pub failed: u64,
    /// The sum of response times, each call counted once.
    pub response_time: Duration,
    /// The least response time.
    pub fastest: Option<Duration>,
    /// The calls that are running or waiting now.
    pub active: u64,
}

/// What a node counted in some span of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Counts {
    /// The weight admitted.
    pub passed: u64,
    /// The weight refused.
    pub refused: u64,
    /// The weight that ended as a success or a failure.
    pub completed: u64,
    /// The weight that ended as a failure.
    pub failed: u64,
    /// The sum of response times, each call counted once.
    pub response_time: Duration,
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            passed: self.passed.saturating_add(other.passed),
            refused: self.refused.saturating_add(other.refused),
            completed: self.completed.saturating_add(other.completed),
            failed: self.failed.saturating_add(other.failed),
            response_time: self.response_time.saturating_add(other.response_time),
        }
    }
}

impl Sum for Stats {
    fn sum<I: Iterator<Item = Self>>(nodes: I) -> Self {
        nodes.fold(Self::default(), |total, node| Self {
            passed: total.passed.saturating_add(node.passed),
            refused: total.refused.saturating_add(node.refused),
            completed: total.completed.saturating_add(node.completed),
            failed: total.failed.saturating_add(node.failed),
            response_time: total.response_time.saturating_add(node.response_time),
            fastest: total.fastest.into_iter().chain(node.fastest).min(),
            active: total.active.saturating_add(node.active),
        })
    }
}
