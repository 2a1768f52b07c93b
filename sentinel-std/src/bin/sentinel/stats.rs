//! `sentinel stats`: prints the statistics that a device encoded.

use std::{
    io::{self, BufWriter, Read, Write},
    path::PathBuf,
    process::ExitCode,
    time::Duration,
};

use sentinel_nostd::wire::{self, DecodeError, MAX_FRAME_LEN, ResourceStats, StatsReport};
use sentinel_std::view::OverflowCounts;

use crate::{columns, failure::Failure, input::Input, printable::printable};

const HEADINGS: [&str; 10] = [
    "resource",
    "pass",
    "block",
    "complete",
    "error",
    "total ms",
    "fastest ms",
    "active",
    "abandoned",
    "breaker",
];

/// Print the statistics that a device wrote with encode_stats.
#[derive(clap::Args)]
pub struct Options {
    /// The encoded statistics, or - for standard input.
    file: PathBuf,
}

pub fn run(options: &Options) -> Result<ExitCode, Failure> {
    let Input { name, bytes: input, .. } = Input::open(&options.file)?;
    let mut bytes = Vec::new();
    // One byte past the limit is enough to be refused as too long.
    let read = input.take(MAX_FRAME_LEN as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| Failure::in_file(&name, error))?;
    let report = wire::decode_stats(&bytes).map_err(|error| match error {
        DecodeError::WrongKind => Failure::in_file(&name, "these are not encoded statistics"),
        error => Failure::in_file(&name, error),
    })?;
    match write(&mut BufWriter::new(io::stdout().lock()), &report).map_err(Failure::Output) {
        Err(failure) if !failure.is_closed_pipe() => Err(failure),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn write(out: &mut impl Write, report: &StatsReport<'_>) -> io::Result<()> {
    columns::write(out, HEADINGS, report.resources().map(cells))?;
    write_overflow(out, &report.overflow)?;
    out.flush()
}

fn cells(resource: ResourceStats<'_>) -> [String; HEADINGS.len()] {
    let stats = resource.stats;
    [
        printable(resource.name),
        stats.passed.to_string(),
        stats.refused.to_string(),
        stats.completed.to_string(),
        stats.failed.to_string(),
        millis(stats.response_time),
        stats.fastest.map_or("-".into(), millis),
        stats.active.to_string(),
        resource.abandoned.to_string(),
        resource.breaker.map_or("-".into(), |state| state.to_string()),
    ]
}

fn millis(time: Duration) -> String {
    format!("{}.{:03}", time.as_millis(), time.subsec_micros() % 1000)
}

fn write_overflow(out: &mut impl Write, counts: &OverflowCounts) -> io::Result<()> {
    if *counts == OverflowCounts::default() {
        return writeln!(out, "\nno table has been full");
    }
    writeln!(out)?;
    let lines = [
        ("calls whose resource found no room", counts.resources),
        ("calls whose context or origin found no room", counts.nodes),
        ("names that gave up their place", counts.names_reclaimed),
        ("keys replaced with something spent", counts.keys_replaced),
        ("calls refused for want of a place for their key", counts.keys_refused),
        ("calls passed uncounted for want of a place for their key", counts.keys_uncounted),
    ];
    let mut lines = lines.into_iter().filter(|&(_, count)| count > 0);
    lines.try_for_each(|(what, count)| writeln!(out, "{what}: {count}"))
}
