//! Scenarios, through the whole of `sentinel replay`.

use std::{fs, process::ExitCode};

use super::{Target, rule_file::JAVA_RULES};
use crate::{
    failure::Failure,
    replay,
    support::{options, scratch},
};

pub const SCENARIO: Target = Target { name: "scenario", seeds, check };

const TRAFFIC: &str = r#"{"note": "x"}
{"t": 1, "call": "a", "count": 2, "origin": "o", "context": "t", "args": [7, "v", null], "took": 9}
{"t": "5", "call": "b", "inbound": true, "prioritized": "true", "error": true, "expect": "wait 1.5"}
{"t": 9e3, "load": 2.5, "cpu": 0.95, "stats": "a", "expect": "pass=0 block=0 complete=0 error=0 active=0"}
"#;

fn seeds() -> Vec<Vec<u8>> {
    let rules = format!("{{\"t\": 0, \"rules\": {}}}\n", JAVA_RULES.replace('\n', ""));
    vec![TRAFFIC.into(), (rules + TRAFFIC).into()]
}

fn replay(scenario: &[u8], flags: &[&str]) -> Result<ExitCode, String> {
    let file = scratch().join("scenario");
    fs::write(&file, scenario).unwrap();
    let options = options(flags.iter().copied().chain(file.to_str()));
    replay::run(&options).map_err(|failure| match failure {
        Failure::BadInput(message) => message,
        Failure::Output(error) => panic!("{error}"),
    })
}

fn check(scenario: &[u8]) -> bool {
    let verdict = replay(scenario, &[]);
    assert_eq!(replay(scenario, &["--answers"]), verdict);
    let Err(message) = verdict else { return true };
    let line = message.split_once(": line ").and_then(|(_, rest)| rest.split_once(':'));
    let line: usize = line.and_then(|(line, _)| line.parse().ok()).expect(&message);
    // The line that is named is the first bad one. UTF-16 has other line breaks.
    if scenario[0] < 0xfe {
        let mut lines = scenario.split_inclusive(|&byte| byte == b'\n');
        let before: Vec<_> = lines.by_ref().take(line - 1).collect();
        assert!(lines.next().is_some(), "{message}");
        assert!(replay(&before.concat(), &["--answers"]).is_ok(), "{message}");
    }
    false
}
