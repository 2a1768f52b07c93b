//! The lines behind the live charts, read from each resource's minute window.

use std::{fmt::Write, sync::Mutex, time::SystemTime};

use sentinel_nostd::{Clock, Counts};

use super::nodes;
use crate::{Engine, sync::lock, view::NodeView};

const SECONDS_KEPT: u64 = 60;
/// Java's limits on a reply, with an end and without. The second that reaches one is finished.
const MAX_LINES: u64 = 100_000;
const MAX_OPEN_ENDED_LINES: u64 = 12_000;
const DEFAULT_OPEN_ENDED_LINES: u64 = 6000;
/// More than the half second that rounding leaves, so that jitter never moves the offset.
const MAX_DRIFT_MILLIS: u64 = 750;

/// Gives each of the engine's seconds the number of the nearest second on the wall clock.
///
/// The dashboard asks for each second once, so a second that changed its number would be lost or
/// counted twice. The offset moves only when the wall clock has.
#[derive(Default)]
pub(super) struct Calendar(Mutex<i64>);

impl Calendar {
    /// The seconds from the epoch to the clock's zero. A mock clock starts at the epoch.
    fn offset<C: Clock, H>(&self, engine: &Engine<C, H>) -> i64 {
        if C::IS_MOCK {
            return 0;
        }
        let wall = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64;
        self.follow(wall - millis(engine) as i64)
    }

    fn follow(&self, lead_millis: i64) -> i64 {
        let mut offset = lock(&self.0);
        if lead_millis.abs_diff(*offset * 1000) > MAX_DRIFT_MILLIS {
            *offset = (lead_millis + 500).div_euclid(1000);
        }
        *offset
    }

    /// Milliseconds since the epoch.
    pub fn now<C: Clock, H>(&self, engine: &Engine<C, H>) -> u64 {
        millis(engine).saturating_add_signed(self.offset(engine) * 1000)
    }
}

fn millis<C: Clock, H>(engine: &Engine<C, H>) -> u64 {
    (u128::from(engine.clock().now()) * 1000 / u128::from(C::TICKS_PER_SECOND)) as u64
}

fn this_second<C: Clock, H>(engine: &Engine<C, H>) -> u64 {
    engine.clock().now() / u64::from(C::TICKS_PER_SECOND)
}

/// Times are in milliseconds since the epoch, and both ends count.
pub(super) struct Query<'a> {
    pub start: u64,
    pub end: Option<u64>,
    pub max_lines: Option<u64>,
    pub resource: Option<&'a str>,
}

/// A line for each resource and finished second in which it was called, oldest first.
pub(super) fn lines<C: Clock, H>(
    engine: &Engine<C, H>,
    calendar: &Calendar,
    query: &Query<'_>,
) -> String {
    let (offset, now) = (calendar.offset(engine), this_second(engine));
    let asked = query.start / 1000..=query.end.unwrap_or(u64::MAX) / 1000;
    let max_lines = match query.end {
        Some(_) => MAX_LINES,
        None => query.max_lines.unwrap_or(DEFAULT_OPEN_ENDED_LINES).min(MAX_OPEN_ENDED_LINES),
    };
    let chosen =
        nodes::all(engine).filter(|(name, _)| query.resource.is_none_or(|one| one == name));
    // A name must not end its field or its line.
    let is_separator = |character: char| character == '|' || character.is_control();
    let nodes: Vec<_> =
        chosen.map(|(name, node)| (name.replace(is_separator, "_"), node)).collect();

    let (mut text, mut written) = (String::new(), 0);
    for second in now.saturating_sub(SECONDS_KEPT - 1)..now {
        let label = second.saturating_add_signed(offset);
        if !asked.contains(&label) || written >= max_lines {
            continue;
        }
        for (name, node) in &nodes {
            let Some(counts) = counts_in(engine, *node, second) else { continue };
            let (Counts { passed, refused, completed, failed, .. }, time) = (counts, label * 1000);
            let mean = nodes::mean_millis(counts);
            let _ = writeln!(
                text,
                "{time}|{name}|{passed}|{refused}|{completed}|{failed}|{mean}|0|0|0"
            );
            written += 1;
        }
    }
    text
}

/// `None` if the node was idle.
fn counts_in<C: Clock, H>(
    engine: &Engine<C, H>,
    node: NodeView<'_, C, H>,
    second: u64,
) -> Option<Counts> {
    loop {
        let now = this_second(engine);
        let counts = node.second(now.checked_sub(second)?.try_into().ok()?);
        // A node counts back from its own reading of the clock.
        if this_second(engine) == now {
            return counts.filter(|counts| *counts != Counts::default());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_offset_ignores_jitter_and_follows_a_step() {
        let calendar = Calendar::default();
        let leads = [100_499, 100_501, 100_499, 100_750, 100_751, 100_400, 40_000];
        assert_eq!(leads.map(|lead| calendar.follow(lead)), [100, 100, 100, 100, 101, 101, 40]);
    }
}
