//! The series of the instance as a whole: inbound calls, the machine, full tables, tokens and set-up faults.

use sentinel_nostd::{Clock, storage::Storage};

use super::text::{Family, Labels, Page};
use crate::Engine;

const PASSED: Family =
    Family::counter("inbound_passed_total", "Admitted inbound calls, by weight.");
const REFUSED: Family =
    Family::counter("inbound_refused_total", "Refused inbound calls, by weight.");
const ACTIVE: Family =
    Family::gauge("inbound_active_calls", "Inbound calls that are running or waiting.");
const LOAD: Family = Family::gauge("load_average", "The load average that system rules go by.");
const CPU: Family = Family::gauge("cpu_use_ratio", "The CPU use that system rules go by.");
const OVERFLOW: Family = Family::counter("overflow_total", "What happened when a table was full.");
const TOKEN_ANSWERS: Family = Family::counter("token_answers_total", "The token source's answers.");

pub(super) fn write<C: Clock, H>(page: &mut Page, engine: &Engine<C, H>) {
    let inbound = engine.inbound();
    let totals = inbound.totals();
    page.single(PASSED, totals.map(|totals| totals.passed));
    page.single(REFUSED, totals.map(|totals| totals.refused));
    page.single(ACTIVE, Some(inbound.stats().active));
    page.single(LOAD, engine.load_average());
    page.single(CPU, engine.cpu_use().map(|used| f64::from(used.billionths()) / 1e9));

    let full = engine.overflow_counts();
    let events = [
        ("resource_without_room", full.resources),
        ("node_without_room", full.nodes),
        ("name_reclaimed", full.names_reclaimed),
        ("key_replaced", full.keys_replaced),
        ("key_refused", full.keys_refused),
        ("key_uncounted", full.keys_uncounted),
    ];
    page.family(OVERFLOW, events.map(|(event, count)| (Labels::new(&[("event", event)]), count)));
    let answers = engine.storage().token_source().into_iter().flat_map(|source| source.answers());
    page.family(
        TOKEN_ANSWERS,
        answers.map(|(answer, count)| (Labels::new(&[("answer", answer)]), count)),
    );
}

#[cfg(feature = "http")]
pub(super) fn write_setup_faults<C, H>(page: &mut Page, sentinel: &crate::Sentinel<C, H>) {
    const FAULTS: Family =
        Family::counter("setup_faults_total", "Requests whose client could not be told apart.");
    let series = crate::http::SetupFault::ALL
        .map(|fault| (Labels::new(&[("fault", fault.name())]), sentinel.setup_faults(fault)));
    page.family(FAULTS, series);
}
