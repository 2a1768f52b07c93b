//! The `sentinel` command.

mod check;
mod columns;
mod compile;
mod failure;
mod input;
mod printable;
mod replay;
mod rule_files;
mod stats;
mod top;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Parser;
use failure::Failure;
use sentinel_std::RuleSet;

/// Tools for Sentinel's rules.
#[derive(Parser)]
#[command(name = "sentinel", version)]
enum Command {
    Check(check::Options),
    Replay(replay::Options),
    Compile(compile::Options),
    Stats(stats::Options),
    Top(top::Options),
    /// Print the JSON Schema of rule files, for editors.
    Schema,
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check(options) => check::run(&options),
        Command::Replay(options) => replay::run(&options),
        Command::Compile(options) => compile::run(&options),
        Command::Stats(options) => stats::run(&options),
        Command::Top(options) => top::run(&options),
        Command::Schema => print_schema(),
    };
    outcome.unwrap_or_else(Failure::report)
}

fn print_schema() -> Result<ExitCode, Failure> {
    Failure::unless_closed_pipe(io::stdout().write_all(RuleSet::json_schema().as_bytes()))?;
    Ok(ExitCode::SUCCESS)
}
