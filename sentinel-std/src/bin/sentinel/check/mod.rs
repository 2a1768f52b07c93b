//! `sentinel check`: loads rule files, says what each rule does, and points out likely mistakes.

mod findings;
mod gateway;
mod overlaps;

use std::{
    io::{self, BufWriter, Write},
    path::Path,
    process::ExitCode,
};

use sentinel_std::{MockClock, Owner, RuleSet, Sentinel, rule_set::RulePlace};

use crate::{
    failure::Failure,
    printable::{counted, printable},
    rule_files::{self, OnlyRuleFiles},
};
use findings::Finding;
use gateway::GroupNames;
use overlaps::Overlaps;

/// Validate rule files, say what each rule does, and point out rules that can never apply.
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if the rules load, 1 on a warning under --strict, 2 if they do not load."
)]
pub struct Options {
    #[command(flatten)]
    files: OnlyRuleFiles,
    /// Exit with 1 if there is a warning.
    #[arg(long)]
    strict: bool,
}

pub fn run(options: &Options) -> Result<ExitCode, Failure> {
    let rules = rule_files::read(&options.files.all())?;
    Sentinel::with_clock(MockClock::new()).load_set(Owner::Source(0), &rules)?;
    let reviews = review(&rules);
    let findings = reviews.iter().flat_map(|review| &review.findings);
    let warnings = findings.filter(|finding| matches!(finding, Finding::Warning(_))).count();
    let written = write(&mut BufWriter::new(io::stdout().lock()), &reviews, &rules, warnings);
    Failure::unless_closed_pipe(written)?;
    Ok(ExitCode::from(u8::from(options.strict && warnings > 0)))
}

/// A rule or an API group, with what was found.
struct Review<'a> {
    file: Option<&'a Path>,
    line: u64,
    place: RulePlace,
    text: String,
    findings: Vec<Finding>,
}

/// By file and line.
fn review(rules: &RuleSet) -> Vec<Review<'_>> {
    let (overlaps, names) = (Overlaps::among(rules), GroupNames::of(rules));
    let of_rules = rules.written().map(|rule| {
        let mut findings = findings::alone(rule);
        findings.extend(overlaps.of(rule));
        findings.extend(names.for_rule(rule));
        let (file, line, place) = (rule.file(), rule.line(), rule.place());
        Review { file, line, place, text: rule.to_string(), findings }
    });
    let of_groups = rules.api_groups().iter().map(|group| {
        let (file, line, place) = (group.file(), group.line(), group.place());
        Review { file, line, place, text: group.to_string(), findings: names.for_group(group) }
    });
    let mut reviews: Vec<_> = of_rules.chain(of_groups).collect();
    reviews.sort_by_key(|review| (review.file, review.line));
    reviews
}

fn write(
    out: &mut impl Write,
    reviews: &[Review<'_>],
    rules: &RuleSet,
    warnings: usize,
) -> io::Result<()> {
    for of_one_file in reviews.chunk_by(|a, b| a.file == b.file) {
        if let Some(file) = of_one_file[0].file {
            writeln!(out, "{}", printable(&file.display().to_string()))?;
        }
        for Review { line, place, text, findings, .. } in of_one_file {
            writeln!(out, "  line {line}: {place}: {}", printable(text))?;
            for finding in findings {
                writeln!(out, "    {}", printable(&finding.to_string()))?;
            }
        }
        writeln!(out)?;
    }
    write!(out, "{}, ", counted(rules.len(), "rule"))?;
    if !rules.api_groups().is_empty() {
        write!(out, "{}, ", counted(rules.api_groups().len(), "API group"))?;
    }
    writeln!(out, "{}", counted(warnings, "warning"))?;
    out.flush()
}
