//! A node together with its minute window.

use core::ops::Range;

use super::{Counts, Node, minute::Minute};
use crate::{
    storage::{Empty, Storage},
    time::Hz,
};

/// The statistics of a resource, or of all inbound calls.
#[repr(C)]
pub(crate) struct Meter<S: Storage> {
    pub node: Node,
    minute: S::Minute<Minute>,
}

impl<S: Storage> Empty for Meter<S> {
    const EMPTY: Self = Self { node: Node::EMPTY, minute: Empty::EMPTY };
}

impl<S: Storage> Meter<S> {
    /// Makes the current bucket the one that holds `now`.
    #[inline(always)]
    pub fn catch_up(&self, now: u64, hz: Hz) -> &Node {
        if S::FEATURES.minute && !self.node.is_current(now) {
            self.file_finished_buckets(now, hz);
        }
        self.node.catch_up(now, hz)
    }

    #[cold]
    #[inline(never)]
    fn file_finished_buckets(&self, now: u64, hz: Hz) {
        let Some(minute) = self.minute.as_ref().first() else { return };
        let usage = self.node.usage();
        minute.add(hz.whole_seconds(usage.start(hz)), self.node.current_counts(hz));
        // A bucket that was borrowed from can be over without ever having been the current one.
        if usage.borrowed > 0 && now >= usage.next_end(hz) {
            let borrowed = Counts { passed: usage.borrowed as u64, ..Counts::default() };
            minute.add(hz.whole_seconds(usage.end), borrowed);
        }
    }

    /// The counts of the seconds that lie `ago` before the current one.
    pub fn seconds(&self, ago: Range<u64>, hz: Hz) -> Option<Counts> {
        let minute = self.minute.as_ref().first()?;
        let this_second = hz.whole_seconds(self.node.usage().start(hz));
        let unfiled =
            if ago.contains(&0) { self.node.current_counts(hz) } else { Counts::default() };
        let filed = ago.filter_map(|ago| this_second.checked_sub(ago));
        Some(filed.fold(unfiled, |total, second| total + minute.second(second)))
    }

    pub fn totals(&self, hz: Hz) -> Option<Counts> {
        Some(self.minute.as_ref().first()?.totals() + self.node.current_counts(hz))
    }

    pub fn clear(&self) {
        self.node.copy(&const { Node::EMPTY });
        self.minute.as_ref().iter().for_each(Minute::clear);
    }
}
