//! `--rules [KIND=]FILE`, as every command takes it.

use std::io::{self, Read};

use sentinel_std::{RuleError, RuleFile, RuleSet, rule_set::Reach};

use crate::{
    failure::Failure,
    input::{STDIN_NAME, is_stdin, refuse_shared_stdin},
};

#[derive(clap::Args)]
pub struct RuleFiles {
    /// A rule file in JSON, YAML or TOML, or - for JSON on standard input. Several add up.
    ///
    /// For a file that is one array, name its kind: flow, degrade, system, authority, paramFlow,
    /// gatewayFlow or apiGroup.
    #[arg(long, value_name = "[KIND=]FILE", value_parser = str::parse::<RuleFile>)]
    pub rules: Vec<RuleFile>,
}

/// The same for a command that takes no other file, and so needs no `--rules` before them.
#[derive(clap::Args)]
pub struct OnlyRuleFiles {
    /// The same as --rules.
    #[arg(value_name = "[KIND=]FILE", value_parser = str::parse::<RuleFile>, required_unless_present = "rules")]
    files: Vec<RuleFile>,
    #[command(flatten)]
    flagged: RuleFiles,
}

impl OnlyRuleFiles {
    pub fn all(&self) -> Vec<RuleFile> {
        [&self.files[..], &self.flagged.rules[..]].concat()
    }
}

/// The rules of all the files together.
pub fn read(files: &[RuleFile]) -> Result<RuleSet, Failure> {
    refuse_shared_stdin(files.iter().map(RuleFile::path))?;
    files.iter().map(read_one).collect()
}

/// Refuses the first gateway rule or API group, for a command that cannot honour them.
pub fn refuse_gateway(rules: &RuleSet, reason: &str) -> Result<(), RuleError> {
    let rule = rules.written().find(|rule| rule.reach() == Reach::Gateway);
    let fault = rule.map(|rule| rule.fault(None, reason));
    fault
        .or_else(|| rules.api_groups().first().map(|group| group.fault(reason)))
        .map_or(Ok(()), Err)
}

fn read_one(file: &RuleFile) -> Result<RuleSet, Failure> {
    if !is_stdin(file.path()) {
        return Ok(file.read()?);
    }
    let mut bytes = Vec::new();
    // One byte past the limit is enough to be refused as too long.
    let mut stdin = io::stdin().take(RuleSet::MAX_TEXT_LEN as u64 + 1);
    stdin.read_to_end(&mut bytes).map_err(|error| Failure::in_file(STDIN_NAME, error))?;
    let named = match file.kind() {
        Some(kind) => RuleFile::of_kind(kind, STDIN_NAME),
        None => RuleFile::new(STDIN_NAME),
    };
    Ok(named.parse(&bytes)?)
}
