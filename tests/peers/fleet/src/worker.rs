//! A process that overloads some shared limits at a steady rate, and the fleet of four that runs it.

use std::{
    env,
    io::{self, BufRead, BufReader, BufWriter, Write},
    process::{Child, ChildStdout, Command, Stdio},
    thread,
    time::{Duration, Instant, SystemTime},
};

use sentinel_std::{Cluster, Outcome, Rule, Sentinel, cluster::TokenClient, ms, secs};

use crate::Fallible;

const WORKERS: usize = 4;

pub struct Limit {
    pub name: &'static str,
    pub count: u64,
    /// In seconds, if it is a strict one.
    pub period: Option<u64>,
    /// The calls a second that each worker offers.
    offered: [u64; WORKERS],
}

pub const LIMITS: [Limit; 5] = [
    Limit { name: "fleet", count: 10_000, period: None, offered: [12_000, 9000, 6000, 3000] },
    // Shares alone would admit 70% of it.
    Limit { name: "lopsided", count: 2000, period: None, offered: [4000, 300, 300, 300] },
    Limit { name: "strict", count: 2000, period: Some(1), offered: [2400, 1800, 1200, 600] },
    Limit { name: "small", count: 100, period: None, offered: [120, 90, 60, 30] },
    Limit { name: "hourly", count: 2000, period: Some(3600), offered: [400, 50, 50, 50] },
];

/// An admitted call began between these two times, in microseconds on the machine's clock, which is Redis's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Start {
    pub asked: u64,
    pub admitted: u64,
}

pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().expect("a clock after 1970").as_micros() as u64
}

/// Says when it knows of the whole fleet, starts on a line of input, and prints what happened.
pub fn work(url: &str, index: usize, seconds: u64) -> Fallible<()> {
    let client = TokenClient::redis(url).connect()?;
    let sentinel = Sentinel::builder().token_source(client.clone()).build();
    let rules = LIMITS.iter().zip(1..).map(|(limit, id)| {
        let rate = Rule::rate(limit.name, limit.count).shared(Cluster::global(id));
        limit.period.map_or(rate.build(), |period| rate.per(secs(period)).build())
    });
    sentinel.load(&rules.collect::<Vec<_>>())?;
    while client.status().clients < WORKERS as u32 {
        thread::sleep(ms(10));
    }
    println!("ready");
    io::stdin().read_line(&mut String::new())?;

    let (start, mut made, mut starts) = (Instant::now(), [0; LIMITS.len()], Vec::new());
    let mut waits = Vec::new();
    while start.elapsed() < secs(seconds) {
        for (place, limit) in LIMITS.iter().enumerate() {
            while made[place]
                < limit.offered[index] * start.elapsed().as_micros() as u64 / 1_000_000
            {
                let asked = now();
                let entry = sentinel.named(limit.name).enter();
                let admitted = now();
                starts.extend(
                    entry
                        .map(|entry| entry.end(Outcome::Success))
                        .map(|()| (place, asked, admitted)),
                );
                waits.extend(Some(admitted - asked).filter(|wait| *wait > 15_000));
                made[place] += 1;
            }
        }
        thread::sleep(ms(1));
    }
    let mut out = BufWriter::new(io::stdout().lock());
    writeln!(
        out,
        "{} {} {}",
        client.status().outages,
        waits.len(),
        waits.iter().max().unwrap_or(&0)
    )?;
    Ok(starts
        .iter()
        .try_for_each(|(place, asked, admitted)| writeln!(out, "{place} {asked} {admitted}"))?)
}

pub struct Fleet {
    workers: Vec<(Child, BufReader<ChildStdout>)>,
    pub began: u64,
}

#[derive(Default)]
pub struct Record {
    /// For each of the limits, in order of time.
    pub starts: [Vec<Start>; LIMITS.len()],
    pub outages: u64,
    /// The calls that took over 15 ms.
    pub slow_calls: u64,
    pub longest_call: Duration,
}

impl Fleet {
    pub fn start(url: &str, seconds: u64) -> Fallible<Self> {
        let mut fleet = Self { workers: Vec::new(), began: 0 };
        for index in 0..WORKERS {
            let mut command = Command::new(env::current_exe()?);
            command.args(["--worker", url, &index.to_string(), &seconds.to_string()]);
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            let output = BufReader::new(child.stdout.take().ok_or("no output")?);
            fleet.workers.push((child, output));
        }
        for (_, output) in &mut fleet.workers {
            output.read_line(&mut String::new())?;
        }
        fleet.began = now();
        for (child, _) in &mut fleet.workers {
            writeln!(child.stdin.take().ok_or("no input")?)?;
        }
        Ok(fleet)
    }

    pub fn finish(mut self) -> Fallible<Record> {
        let mut record = Record::default();
        for (_, output) in &mut self.workers {
            let mut rows = output.lines().map(|line| -> Fallible<[u64; 3]> {
                let numbers: Vec<u64> =
                    line?.split(' ').map(str::parse).collect::<Result<_, _>>()?;
                Ok(numbers[..].try_into()?)
            });
            let [outages, slow_calls, longest] = rows.next().ok_or("a worker failed")??;
            record.outages += outages;
            record.slow_calls += slow_calls;
            record.longest_call = record.longest_call.max(Duration::from_micros(longest));
            for row in rows {
                let [place, asked, admitted] = row?;
                record.starts[place as usize].push(Start { asked, admitted });
            }
        }
        record.starts.iter_mut().for_each(|starts| starts.sort());
        Ok(record)
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        for (child, _) in &mut self.workers {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}
