//! The series of each resource.

use std::collections::BTreeMap;

use sentinel_nostd::{BreakerState, Clock, Counts, view::OVERFLOW_RESOURCE};

use super::text::{Family, Labels, Page, Seconds, breaker_number};
use crate::{Engine, view::NodeView};

const PASSED: Family = Family::counter("passed_total", "Admitted calls, by weight.");
const REFUSED: Family = Family::counter("refused_total", "Refused calls, by weight.");
const COMPLETED: Family =
    Family::counter("completed_total", "Calls that ended as a success or a failure, by weight.");
const FAILED: Family = Family::counter("failed_total", "Calls that ended as a failure, by weight.");
const ABANDONED: Family =
    Family::counter("abandoned_total", "Calls that were dropped or cancelled with no outcome.");
const RESPONSE_TIME: Family =
    Family::counter("response_time_seconds_total", "The sum of completed calls' response times.");
const ACTIVE: Family = Family::gauge("active_calls", "Calls that are running or waiting.");
const BREAKER: Family = Family::gauge(
    "breaker_state",
    "The resource's most restrictive breaker: 0 closed, 1 half-open, 2 open.",
);

#[derive(Default)]
struct Figures {
    totals: Counts,
    abandoned: u64,
    active: u64,
    breaker: Option<BreakerState>,
}

impl Figures {
    /// `None` if the resource has been reclaimed meanwhile.
    fn read<C: Clock, H>(node: NodeView<'_, C, H>) -> Option<Self> {
        let (abandoned, active, breaker) =
            (node.abandoned(), node.stats().active, node.breaker_state());
        // Read last, so that the zeros of a reclaimed node are never shown.
        Some(Self { totals: node.totals()?, abandoned, active, breaker })
    }

    fn include(&mut self, other: Self) {
        self.totals = self.totals + other.totals;
        self.abandoned += other.abandoned;
        self.active += other.active;
        self.breaker = self.breaker.max(other.breaker);
    }
}

pub(super) fn write<C: Clock, H>(page: &mut Page, engine: &Engine<C, H>) {
    let mut rows = BTreeMap::<Labels, Figures>::new();
    let mut add = |name: &str, node| {
        if let Some(figures) = Figures::read(node) {
            rows.entry(Labels::new(&[("resource", name)])).or_default().include(figures);
        }
    };
    engine.resources().for_each(|(name, node)| add(&name, node));
    add(OVERFLOW_RESOURCE, engine.overflow());

    page.column(PASSED, &rows, |row| Some(row.totals.passed));
    page.column(REFUSED, &rows, |row| Some(row.totals.refused));
    page.column(COMPLETED, &rows, |row| Some(row.totals.completed));
    page.column(FAILED, &rows, |row| Some(row.totals.failed));
    page.column(ABANDONED, &rows, |row| Some(row.abandoned));
    page.column(RESPONSE_TIME, &rows, |row| Some(Seconds(row.totals.response_time)));
    page.column(ACTIVE, &rows, |row| Some(row.active));
    page.column(BREAKER, &rows, |row| row.breaker.map(breaker_number));
}
