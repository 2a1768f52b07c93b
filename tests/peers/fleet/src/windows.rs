//! Counting admitted calls in a limit's windows.

use crate::worker::{Limit, Start};

pub const SECOND: u64 = 1_000_000;
const BUCKET: u64 = SECOND / 10;

/// The most calls that certainly began in one window: any ten buckets, or any span of a strict period.
pub fn fullest(limit: &Limit, starts: &[Start]) -> u64 {
    let mut openings: Vec<_> = starts.iter().map(|start| start.asked).collect();
    if limit.period.is_none() {
        openings.iter_mut().for_each(|at| *at -= *at % BUCKET);
        openings.dedup();
    }
    let length = limit.period.unwrap_or(1) * SECOND;
    openings.into_iter().map(|from| within(starts, from, from + length)).max().unwrap_or(0)
}

pub fn within(starts: &[Start], from: u64, to: u64) -> u64 {
    let later = starts[starts.partition_point(|start| start.asked < from)..].iter();
    later.take_while(|start| start.asked < to).filter(|start| start.admitted < to).count() as u64
}
