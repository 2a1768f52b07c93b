//! The `fleet` set, and the run in which Redis fails.

mod failures;
mod overload;
#[path = "../../../../sentinel-std/tests/cluster/redis_server.rs"]
mod redis_server;
mod speed;
mod windows;
mod worker;

use std::{env, error::Error, fs};

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> Fallible<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--worker", url, index, seconds] => worker::work(url, index.parse()?, seconds.parse()?),
        ["--failures"] => failures::run(),
        [output] => {
            let mut figures = speed::measure()?;
            figures.append(overload::measure()?);
            figures.iter().for_each(|(name, number)| println!("{name:36}{number:14.3}"));
            Ok(fs::write(output, figures.to_string())?)
        }
        _ => Err("usage: fleet FIGURES.tsv | --failures".into()),
    }
}
