//! `sentinel compile`: turns rule files into the bytes that firmware loads.

mod needs;
mod output;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use sentinel_nostd::{
    Sizes,
    wire::{self, MAX_FRAME_LEN},
};
use sentinel_std::{RuleSet, rule_set::Reach};

use crate::{
    failure::Failure,
    printable::{counted, printable},
    rule_files::{self, OnlyRuleFiles},
};
use needs::{Defaults, Needs};

/// Turn rules into the compact form that firmware loads, and show the capacity they need.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    files: OnlyRuleFiles,
    /// The file to write. It is replaced whole or not at all.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The firmware's capacity for a paramFlow rule that states no maxKeys.
    #[arg(long, value_name = "N", default_value_t = Sizes::MEDIUM.keys_per_rule, value_parser = clap::value_parser!(u32).range(1..))]
    keys_per_rule: u32,
    /// The firmware's capacity for a rule for other origins that states no maxKeys.
    #[arg(long, value_name = "N", default_value_t = Sizes::MEDIUM.origins_per_rule, value_parser = clap::value_parser!(u32).range(1..))]
    origins_per_rule: u32,
}

pub fn run(options: &Options) -> Result<ExitCode, Failure> {
    let files = options.files.all();
    let rules = rule_files::read(&files)?;
    rule_files::refuse_gateway(&rules, "firmware has no gateway rules or API groups")?;
    if let Some(pattern) = rules.written().find(|rule| rule.reach() != Reach::Exact) {
        let reason = "firmware has no patterns or * breakers; write a rule for each resource";
        return Err(pattern.fault(Some("resource"), reason).into());
    }
    let defaults = Defaults { keys: options.keys_per_rule, origins: options.origins_per_rule };
    let needs = Needs::of(&rules, defaults).map_err(Failure::BadInput)?;
    let bytes = encode(&rules)?;

    let name = options.output.display().to_string();
    if files.iter().any(|file| output::is_same_file(&options.output, file.path())) {
        return Err(Failure::in_file(&name, "the output would replace the rules it is made from"));
    }
    output::replace(&options.output, &bytes).map_err(|error| Failure::in_file(&name, error))?;

    let (count, len) = (counted(rules.len(), "rule"), bytes.len());
    let report = format!("{}: {count} in {len} bytes\n\n{needs}", printable(&name));
    Failure::unless_closed_pipe(io::stdout().write_all(report.as_bytes()))?;
    Ok(ExitCode::SUCCESS)
}

fn encode(rules: &RuleSet) -> Result<Vec<u8>, Failure> {
    let mut buffer = vec![0; MAX_FRAME_LEN];
    let encoded = wire::encode_rules(rules.iter(), &mut buffer);
    encoded.map(<[u8]>::to_vec).map_err(|error| Failure::BadInput(error.to_string()))
}
