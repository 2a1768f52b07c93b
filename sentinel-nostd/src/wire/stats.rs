//! Statistics to bytes, and back.

use core::time::Duration;

use super::{
    DecodeError, EncodeError,
    frame::{self, Kind},
    reader::Reader,
    tags::breaker_state,
    writer::Writer,
};
use crate::{
    BreakerState, Clock, Hooks, Sentinel, Stats,
    storage::{Names, Storage},
    view::{OVERFLOW_RESOURCE, OverflowCounts},
};

/// One resource in a [`StatsReport`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ResourceStats<'a> {
    /// Its name. It can come from whoever sent the device traffic, so escape it before you print it.
    pub name: &'a str,
    /// Its second window, and the calls that were running.
    pub stats: Stats,
    /// How many of its calls were dropped or cancelled without an outcome.
    pub abandoned: u64,
    /// The state of its most restrictive breaker, if it has any.
    pub breaker: Option<BreakerState>,
}

/// What [`Sentinel::encode_stats`] wrote.
#[derive(Clone, Debug)]
pub struct StatsReport<'a> {
    /// How often each table was full. A count too large for this target reads as the largest.
    pub overflow: OverflowCounts,
    resources: Reader<'a>,
}

impl<'a> StatsReport<'a> {
    /// Each resource, and then [`OVERFLOW_RESOURCE`] if names that found no room have anything counted.
    pub fn resources(&self) -> impl Iterator<Item = ResourceStats<'a>> + Clone + use<'a> {
        self.resources.clone().records(Reader::resource_stats)
    }
}

/// Reads what [`Sentinel::encode_stats`] wrote. The whole frame is checked first.
pub fn decode_stats(bytes: &[u8]) -> Result<StatsReport<'_>, DecodeError> {
    let mut payload = frame::open(Kind::STATS, bytes)?;
    let mut overflow = OverflowCounts::default();
    for count in in_wire_order(&mut overflow) {
        *count = payload.u64().try_into().unwrap_or(usize::MAX);
    }
    payload.check_records(Reader::resource_stats)?;
    Ok(StatsReport { overflow, resources: payload })
}

impl<C: Clock, S: Storage, H: Hooks> Sentinel<C, S, H> {
    /// Writes every resource's statistics at the start of `buffer`, [encoded](crate::wire), and returns that part.
    ///
    /// Calls go on meanwhile, so each resource is read at a moment of its own. If the buffer is too small,
    /// the error says how long it would have had to be.
    pub fn encode_stats<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b [u8], EncodeError> {
        frame::write(Kind::STATS, buffer, |out| {
            for count in in_wire_order(&mut self.overflow_counts()) {
                out.u64(*count as u64);
            }
            for slot in self.slots() {
                let Some((key, name)) = self.names.in_slot(slot) else { continue };
                let resource = self.resource_at(key);
                let (node, breaker) = (resource.node(), resource.breaker_state());
                out.resource_stats(&name, &node.stats(), node.abandoned(), breaker);
            }
            let (stats, abandoned) = (self.overflow().stats(), self.overflow().abandoned());
            if stats.passed | stats.refused | stats.completed | stats.active | abandoned != 0 {
                out.resource_stats(OVERFLOW_RESOURCE, &stats, abandoned, None);
            }
        })
    }
}

fn in_wire_order(counts: &mut OverflowCounts) -> [&mut usize; 6] {
    [
        &mut counts.resources,
        &mut counts.nodes,
        &mut counts.names_reclaimed,
        &mut counts.keys_replaced,
        &mut counts.keys_refused,
        &mut counts.keys_uncounted,
    ]
}

impl Writer<'_> {
    fn resource_stats(
        &mut self,
        name: &str,
        stats: &Stats,
        abandoned: u64,
        breaker: Option<BreakerState>,
    ) {
        self.text(name);
        self.u64(stats.passed);
        self.u64(stats.refused);
        self.u64(stats.completed);
        self.u64(stats.failed);
        self.duration(stats.response_time);
        self.optional(stats.fastest, Self::duration);
        self.u64(stats.active);
        self.u64(abandoned);
        self.u32(match breaker {
            None => breaker_state::NONE,
            Some(BreakerState::Closed) => breaker_state::CLOSED,
            Some(BreakerState::HalfOpen) => breaker_state::HALF_OPEN,
            Some(BreakerState::Open) => breaker_state::OPEN,
        });
    }

    fn duration(&mut self, time: Duration) {
        self.u64(time.as_secs());
        self.u32(time.subsec_nanos());
    }
}

impl<'a> Reader<'a> {
    fn resource_stats(&mut self) -> ResourceStats<'a> {
        ResourceStats {
            name: self.text(),
            stats: Stats {
                passed: self.u64(),
                refused: self.u64(),
                completed: self.u64(),
                failed: self.u64(),
                response_time: self.duration(),
                fastest: self.flag().then(|| self.duration()),
                active: self.u64(),
            },
            abandoned: self.u64(),
            breaker: match self.up_to(breaker_state::OPEN) {
                breaker_state::NONE => None,
                breaker_state::CLOSED => Some(BreakerState::Closed),
                breaker_state::HALF_OPEN => Some(BreakerState::HalfOpen),
                _ => Some(BreakerState::Open),
            },
        }
    }

    fn duration(&mut self) -> Duration {
        Duration::new(self.u64(), self.billionths())
    }
}
