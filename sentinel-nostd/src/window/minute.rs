//! The minute window and the running totals. They are written only when a bucket is finished.

use core::time::Duration;

use portable_atomic::{AtomicU32, Ordering::Relaxed};

use super::{Counts, cell::Wide};
use crate::storage::Empty;

pub(crate) const SECONDS_KEPT: u64 = 60;

/// A 64-bit number in 32 bits: exact below 2^26, and to one part in 2^25 above. It never fills up.
struct Compact(AtomicU32);

impl Empty for Compact {
    const EMPTY: Self = Self(AtomicU32::new(0));
}

impl Compact {
    const DIGITS: u32 = 26;

    fn get(&self) -> u64 {
        let bits = self.0.load(Relaxed);
        u64::from(bits & ((1 << Self::DIGITS) - 1)) << (bits >> Self::DIGITS)
    }

    fn set(&self, value: u64) {
        let shift = (u64::BITS - value.leading_zeros()).saturating_sub(Self::DIGITS);
        self.0.store(shift << Self::DIGITS | (value >> shift) as u32, Relaxed);
    }
}

/// The fields of [`Counts`], with response time in microseconds.
type Fields = [u64; 5];

fn fields(counts: Counts) -> Fields {
    let micros = (counts.response_time.as_nanos() + 500) / 1000;
    let micros = u64::try_from(micros).unwrap_or(u64::MAX);
    [counts.passed, counts.refused, counts.completed, counts.failed, micros]
}

fn counts([passed, refused, completed, failed, micros]: Fields) -> Counts {
    Counts { passed, refused, completed, failed, response_time: Duration::from_micros(micros) }
}

pub(crate) struct Minute {
    /// The latest second that has been written.
    latest: Wide,
    totals: [Wide; 5],
    seconds: [[Compact; 5]; SECONDS_KEPT as usize],
}

impl Empty for Minute {
    const EMPTY: Self = Self { latest: Wide::EMPTY, totals: Empty::EMPTY, seconds: Empty::EMPTY };
}

impl Minute {
    fn cells(&self, second: u64) -> impl Iterator<Item = &Compact> {
        self.seconds.get((second % SECONDS_KEPT) as usize).into_iter().flatten()
    }

    /// Adds a finished bucket to `second`, which is never before the latest one.
    pub fn add(&self, second: u64, bucket: Counts) {
        let skipped = second.saturating_sub(self.latest.get()).min(SECONDS_KEPT);
        (0..skipped).flat_map(|back| self.cells(second - back)).for_each(|cell| cell.set(0));
        self.latest.set(second);
        for ((cell, total), amount) in self.cells(second).zip(&self.totals).zip(fields(bucket)) {
            cell.set(cell.get().saturating_add(amount));
            total.set(total.get().saturating_add(amount));
        }
    }

    pub fn second(&self, second: u64) -> Counts {
        let mut found = Fields::default();
        if self.latest.get().checked_sub(second).is_some_and(|age| age < SECONDS_KEPT) {
            found.iter_mut().zip(self.cells(second)).for_each(|(field, cell)| *field = cell.get());
        }
        counts(found)
    }

    pub fn totals(&self) -> Counts {
        counts(self.totals.each_ref().map(Wide::get))
    }

    pub fn clear(&self) {
        self.latest.set(0);
        self.totals.iter().for_each(|total| total.set(0));
        self.seconds.iter().flatten().for_each(|cell| cell.set(0));
    }
}
