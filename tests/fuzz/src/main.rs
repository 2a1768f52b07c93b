//! One libFuzzer program for every parser and decoder. `FUZZ_TARGET` names the one to run.
//!
//! Parsers that the public API does not reach are compiled in from their source files.
#![no_main]

#[path = "../../../sentinel-std/src/bin/sentinel/columns.rs"]
mod columns;
#[allow(dead_code)]
#[path = "../../../sentinel-std/src/bin/sentinel/failure.rs"]
mod failure;
#[path = "../../../sentinel-std/src/bin/sentinel/input.rs"]
mod input;
#[allow(dead_code)]
#[path = "../../../sentinel-std/src/bin/sentinel/printable.rs"]
mod printable;
#[path = "../../../sentinel-std/src/bin/sentinel/replay/mod.rs"]
mod replay;
#[allow(dead_code)]
#[path = "../../../sentinel-std/src/bin/sentinel/rule_files.rs"]
mod rule_files;
#[path = "../../../sentinel-std/src/bin/sentinel/top.rs"]
mod top;

mod support;
mod targets;

use std::{env, fs, path::Path, process, sync::LazyLock};

use targets::{TARGETS, Target, cluster};

static CHOSEN: LazyLock<&Target> = LazyLock::new(|| {
    let Ok(name) = env::var("FUZZ_TARGET") else {
        TARGETS.iter().for_each(|target| println!("{}", target.name));
        process::exit(0)
    };
    TARGETS.iter().find(|target| target.name == name).expect("no target has that name")
});

/// Writes the seeds to `FUZZ_CORPUS`. One that is refused would leave the target testing only errors.
fn plant_seeds(target: &Target) {
    for (number, seed) in (target.seeds)().iter().enumerate() {
        assert!((target.check)(seed), "seed {number} of {} is refused", target.name);
        if let Some(corpus) = env::var_os("FUZZ_CORPUS") {
            fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed).unwrap();
        }
    }
}

libfuzzer_sys::fuzz_target!(init: plant_seeds(&CHOSEN), |input: &[u8]| {
    (CHOSEN.check)(input);
});
