//! The series of each rule.
//!
//! A rule is labelled by what it says, not by its position. So its series lasts through a reload that
//! moves it, and an edit, which starts its counts again, starts a new series.

use std::collections::BTreeMap;

use sentinel_nostd::{
    BreakerState, Clock,
    view::{LoadedRule, OVERFLOW_RESOURCE},
};

use super::{
    text::{Family, Labels, Page, breaker_number},
    wording::Wording,
};
use crate::{Sentinel, heap::Name};

const REFUSED: Family = Family::counter(
    "rule_refused_total",
    "Calls that the rule refused or, as a dry run, would have refused.",
);
const DELAYED: Family =
    Family::counter("rule_would_delay_total", "Calls that the dry run would have made wait.");
const BREAKER: Family =
    Family::gauge("rule_breaker_state", "The rule's breaker: 0 closed, 1 half-open, 2 open.");

#[derive(Default)]
struct Figures {
    refused: u64,
    delayed: Option<u64>,
    breaker: Option<BreakerState>,
}

impl Figures {
    fn include(&mut self, loaded: &LoadedRule<Name>) {
        self.refused += loaded.refusals();
        if let Some(counts) = loaded.dry_run_counts() {
            *self.delayed.get_or_insert(0) += counts.delayed;
        }
        self.breaker = self.breaker.max(loaded.breaker_state());
    }
}

pub(super) fn write<C: Clock, H>(page: &mut Page, sentinel: &Sentinel<C, H>) {
    let mut rows = BTreeMap::<Labels, Figures>::new();
    // A load meanwhile could move a rule so that it is listed twice, and its count would jump and fall.
    sentinel.between_loads(|| {
        let wording = Wording::new(sentinel);
        for loaded in sentinel.rules() {
            rows.entry(labels_of(&loaded, &wording.of(&loaded))).or_default().include(&loaded);
        }
    });
    page.column(REFUSED, &rows, |row| Some(row.refused));
    page.column(DELAYED, &rows, |row| row.delayed);
    page.column(BREAKER, &rows, |row| row.breaker.map(breaker_number));
}

fn labels_of(loaded: &LoadedRule<Name>, wording: &str) -> Labels {
    let rule = loaded.rule();
    let resource = match rule.resource() {
        Some("") => OVERFLOW_RESOURCE,
        name => name.unwrap_or_default(),
    };
    Labels::new(&[
        ("resource", resource),
        ("kind", &rule.kind().to_string()),
        ("owner", &loaded.id.owner.to_string()),
        ("rule", wording),
        ("dry_run", if rule.is_dry_run() { "true" } else { "false" }),
    ])
}
