//! Why a load was refused.

use core::fmt;

/// A refused load. The rules in force stay as they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum LoadError {
    /// Another load is under way.
    Busy,
    /// A rule has a value that is out of range.
    Invalid {
        /// The rule's index in the load.
        position: u32,
        /// The field at fault.
        field: Field,
    },
    /// A rule does not fit the instance's capacity.
    NoRoom {
        /// The rule's index in the load.
        position: u32,
        /// What ran out.
        table: Table,
    },
    /// A system rule needs a reading that the machine cannot give. Only an adapter that samples says so.
    NoReading {
        /// The rule's index in the load.
        position: u32,
        /// The reading.
        reading: Reading,
    },
}

/// A reading of the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Reading {
    /// The load average.
    Load,
    /// CPU use.
    Cpu,
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Load => "load average",
            Self::Cpu => "reading of CPU use",
        })
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Busy => f.write_str("another load is under way"),
            Self::Invalid { position, field } => write!(f, "rule {position}: {field}"),
            Self::NoRoom { position, table } => write!(f, "rule {position}: {table}"),
            Self::NoReading { position, reading } => {
                write!(f, "rule {position}: this platform gives no {reading}")
            }
        }
    }
}

impl core::error::Error for LoadError {}

/// The field that makes a rule invalid. `Display` says what it must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Field {
    /// The resource's name.
    Resource,
    /// A flow rule's origin, or an authority rule's list.
    Origin,
    /// The related resource or the context that a flow rule names.
    Reference,
    /// Whose statistics a flow rule reads.
    Scope,
    /// The limit.
    Count,
    /// A strict rule's limit.
    StrictCount,
    /// The period that a limit counts over, or a breaker's window.
    Period,
    /// The longest wait in a queue.
    MaxWait,
    /// The warm-up period.
    WarmUp,
    /// The key capacity.
    MaxKeys,
    /// A breaker's ratio.
    Ratio,
    /// The response time above which a call is slow.
    ResponseTime,
    /// How long a breaker stays open.
    OpenFor,
    /// The fewest calls on which a breaker opens.
    MinCalls,
    /// A system rule's CPU use.
    Cpu,
    /// A key with a limit of its own.
    Exception,
    /// That a fleet is to share the rule.
    Cluster,
    /// A shared rule's id.
    ClusterId,
    /// A shared rule's window, or its buckets.
    ClusterWindow,
}

impl Field {
    pub(crate) fn require(self, holds: bool) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Resource => "the resource name must not be blank or over the name limit",
            Self::Origin => "an origin must be given, and must not be over the name limit",
            Self::Reference => {
                "the related resource or context must not be blank or over the name limit"
            }
            Self::Scope => "a strict period cannot read a related resource",
            Self::Count => "the count is too large for this kind of rule on this target",
            Self::StrictCount => "a strict count must be at least 1, and fit this target's word",
            Self::Period => "the period must be from 1 ms to 49 days (31 days for a flow rule)",
            Self::MaxWait => "the longest wait must be at most 49 days",
            Self::WarmUp => "the warm-up must be whole seconds, from 1 s to 49 days",
            Self::MaxKeys => "the key capacity must be at least 1",
            Self::Ratio => "the ratio must be from 0 to 1",
            Self::ResponseTime => "the response time must be at most 49 days",
            Self::OpenFor => "the time open must be from 1 ms to 49 days",
            Self::MinCalls => "the least number of calls must be at least 1",
            Self::Cpu => "CPU use must be from 0 to 1",
            Self::Cluster => {
                "a fleet can share a rate, but not concurrency, a related resource or other origins"
            }
            Self::ClusterId => "the id of a shared rule must be from 1 to 2^63 - 1",
            Self::ClusterWindow => {
                "a shared window must be from 1 ms to 49 days, in 1 to 1,000 buckets"
            }
            Self::Exception => {
                "an exception must have a key, and a limit that this target can count"
            }
        })
    }
}

/// The capacity that a load ran out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Table {
    /// The capacity leaves this kind of rule, or dry runs, out.
    Kind,
    /// Resources.
    Resources,
    /// Rules, of all owners together.
    Rules,
    /// Rules on one resource: 4,096.
    ResourceRules,
    /// Breakers on one resource: 16.
    ResourceBreakers,
    /// Shared rules of one kind on one resource with the same id and window: one.
    ClusterIds,
    /// Holds, without which a concurrency rule cannot count by key or origin.
    Holds,
    /// Context and origin nodes.
    Nodes,
    /// Keys of hot-parameter rules.
    Keys,
    /// Lanes: one for each strict or shared rule, or for each of its origins or keys.
    Lanes,
    /// Origins in authority lists, and keys with a limit of their own.
    Listed,
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kind => "the capacity leaves this kind of rule out",
            Self::Resources => "no room for another resource",
            Self::Rules => "no room for another rule",
            Self::ResourceRules => "a resource takes at most 4,096 rules",
            Self::ResourceBreakers => "a resource takes at most 16 breakers",
            Self::ClusterIds => {
                "another rule of the resource is shared under the same id and window"
            }
            Self::Holds => "no room to count running calls by key or origin",
            Self::Nodes => "no room for the context or origin that it names",
            Self::Keys => "no room for its keys",
            Self::Lanes => "no room for its strict count, its origins or its share",
            Self::Listed => "no room for its list",
        })
    }
}
