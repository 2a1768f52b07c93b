//! `sentinel replay` and `sentinel compile`, at a usual size and at ten times that.

use std::{
    fs,
    process::{Command, Stdio},
    time::Instant,
};

use harness::median;

use crate::Fallible;

const ROUNDS: usize = 5;

pub fn measure(program: &str) -> Fallible<()> {
    let folder = tempfile::tempdir()?;
    let millis = |arguments: &[&str], text: String| -> Fallible<f64> {
        fs::write(folder.path().join("input.json"), text)?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::null());
        let run = |_| {
            let start = Instant::now();
            let has_worked = command.status().is_ok_and(|status| status.success());
            has_worked.then(|| start.elapsed().as_secs_f64() * 1000.0).ok_or("the command failed")
        };
        Ok(median(&(0..ROUNDS).map(run).collect::<Result<Vec<_>, _>>()?))
    };
    for lines in [100_000, 1_000_000] {
        println!(
            "replay of {lines} calls: {:.0} ms",
            millis(&["replay", "input.json"], scenario(lines))?
        );
    }
    for count in [1000, 10_000] {
        let arguments = ["compile", "input.json", "--output", "rules.bin"];
        println!("compile of {count} rules: {:.1} ms", millis(&arguments, rules(count))?);
    }
    Ok(())
}

fn rules(count: u32) -> String {
    let rules: Vec<_> =
        (0..count).map(|n| format!(r#"{{"resource": "r{n}", "count": {}}}"#, 5 + n % 9)).collect();
    format!(r#"{{"flow": [{}]}}"#, rules.join(","))
}

fn scenario(lines: u32) -> String {
    let call = |n: u32| {
        format!(
            r#"{{"t": {n}, "call": "r{}", "origin": "o{}", "took": {}}}"#,
            n * 7 % 100,
            n % 3,
            n % 50
        )
    };
    let first = format!(r#"{{"t": 0, "rules": {}}}"#, rules(100));
    [first].into_iter().chain((0..lines).map(call)).collect::<Vec<_>>().join("\n")
}
