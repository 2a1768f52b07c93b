//! The `paths` set. It prints a table: a row for each kind, size and number of threads.

mod commands;
mod interfaces;
mod kinds;

use std::{env, error::Error};

use harness::{Workload, median, nanos_between_calls};
use host::{peers::port, setting::resources};
use interfaces::{INTERFACES, workloads};
use kinds::KINDS;

type Fallible<T> = Result<T, Box<dyn Error>>;

const ROUNDS: usize = 5;

fn main() -> Fallible<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    if let [flag, program] = &arguments[..]
        && flag == "--commands"
    {
        return commands::measure(program);
    }
    println!("kind\tresources\tthreads\t{}\tport", INTERFACES.join("\t"));
    for count in [1, 10_000] {
        let port = port::by_name(count);
        port.warm_up();
        for kind in KINDS
            .iter()
            .filter(|kind| arguments.is_empty() || arguments.iter().any(|name| name == kind.name))
        {
            let ours = workloads(kind.instance(resources(count).all()), kind.brings, count);
            ours.iter().for_each(Workload::warm_up);
            for threads in [1, 2, 16] {
                let round = |_| {
                    Vec::from_iter(
                        ours.iter().chain([&port]).map(|work| nanos_between_calls(work, threads)),
                    )
                };
                let rounds = Vec::from_iter((0..ROUNDS).map(round));
                let column =
                    |place: usize| median(&Vec::from_iter(rounds.iter().map(|round| round[place])));
                let cells = Vec::from_iter(
                    (0..=INTERFACES.len()).map(|place| format!("{:.0}", column(place))),
                );
                println!("{}\t{count}\t{threads}\t{}", kind.name, cells.join("\t"));
            }
        }
    }
    Ok(())
}
