//! The `service` set. It prints its figures, and writes them to the file that it is given.

mod dashboard;
mod layer;
mod observing;
mod reload;
mod rule_text;

use std::{env, error::Error, fs, process::Command};

use harness::Figures;

type Part = fn() -> Result<Figures, Box<dyn Error>>;

const PARTS: [(&str, Part); 5] = [
    ("layer", layer::measure),
    ("reload", reload::measure),
    ("observing", observing::measure),
    ("dashboard", dashboard::measure),
    ("tail", tail_latency),
];
const USAGE: &str = "usage: service FIGURES.tsv | --only layer|reload|observing|dashboard|tail";

fn main() -> Result<(), Box<dyn Error>> {
    match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [flag, name] if flag == "--only" => {
            let (_, part) = PARTS.iter().find(|(known, _)| known == name).ok_or(USAGE)?;
            measure(*part).map(drop)
        }
        [output] => {
            let mut figures = Figures::default();
            for (_, part) in PARTS {
                figures.append(measure(part)?);
            }
            Ok(fs::write(output, figures.to_string())?)
        }
        _ => Err(USAGE.into()),
    }
}

fn measure(part: Part) -> Result<Figures, Box<dyn Error>> {
    let figures = part()?;
    for (name, number) in figures.iter() {
        println!("{name:32}{number:8.2}");
    }
    Ok(figures)
}

/// The `host` set's comparison, from its program beside this one.
fn tail_latency() -> Result<Figures, Box<dyn Error>> {
    let host = env::current_exe()?.with_file_name("host");
    Ok(Figures::printed_by(Command::new(host).args(["--pair", "p999_16t"]))?)
}
