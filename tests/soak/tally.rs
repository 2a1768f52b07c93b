//! What the threads saw, to set beside what the instance counted.

use std::{
    fmt, thread,
    time::{Duration, Instant},
};

use sentinel_std::{Outcome, Sentinel, ms, view::NodeView};

use crate::reloads::LASTING;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Totals {
    passed: u64,
    refused: u64,
    completed: u64,
    failed: u64,
}

impl Totals {
    /// The node's totals, once they are `self` or have had the time to become so. A call that borrowed
    /// is counted when its half second comes.
    fn read_from(self, node: NodeView<'_>) -> Self {
        let deadline = Instant::now() + Duration::from_secs(1);
        loop {
            let is_last = Instant::now() > deadline;
            let read = node.totals().unwrap();
            let (passed, refused, completed, failed) =
                (read.passed, read.refused, read.completed, read.failed);
            let read = Self { passed, refused, completed, failed };
            if read == self || is_last {
                return read;
            }
            thread::sleep(ms(10));
        }
    }

    fn add(&mut self, more: Self) {
        self.passed += more.passed;
        self.refused += more.refused;
        self.completed += more.completed;
        self.failed += more.failed;
    }
}

/// What of a call decides where it is counted.
#[derive(Clone, Copy)]
pub struct Account {
    /// Its place in [`LASTING`]. A new name's node may be gone by the time that it is read.
    pub resource: Option<usize>,
    pub is_inbound: bool,
    pub weight: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Call,
    Panic,
    Cancellation,
    Timeout,
    HandOver,
    Reload,
    RefusedReload,
    Scrape,
}

const EVENTS: [Event; 8] = {
    use Event::*;
    [Call, Panic, Cancellation, Timeout, HandOver, Reload, RefusedReload, Scrape]
};

#[derive(Default)]
pub struct Tally {
    resources: [Totals; LASTING.len()],
    abandoned: [u64; LASTING.len()],
    inbound: Totals,
    events: [u64; EVENTS.len()],
}

impl Tally {
    pub fn note(&mut self, event: Event) {
        self.events[event as usize] += 1;
    }

    fn count(&mut self, account: Account, more: Totals) {
        if let Some(resource) = account.resource {
            self.resources[resource].add(more);
        }
        if account.is_inbound {
            self.inbound.add(more);
        }
    }

    pub fn arrived(&mut self, account: Account, is_admitted: bool) {
        let weight = account.weight.into();
        let (passed, refused) = if is_admitted { (weight, 0) } else { (0, weight) };
        self.count(account, Totals { passed, refused, ..Totals::default() });
        self.note(Event::Call);
    }

    pub fn ended(&mut self, account: Account, outcome: Outcome) {
        let completed = if outcome == Outcome::Ignored { 0 } else { account.weight.into() };
        let failed = if outcome == Outcome::Failure { completed } else { 0 };
        self.count(account, Totals { completed, failed, ..Totals::default() });
    }

    pub fn abandoned(&mut self, account: Account) {
        if let Some(resource) = account.resource {
            self.abandoned[resource] += 1;
        }
    }

    pub fn add(&mut self, more: &Self) {
        self.resources.iter_mut().zip(more.resources).for_each(|(sum, more)| sum.add(more));
        self.abandoned.iter_mut().zip(more.abandoned).for_each(|(sum, more)| *sum += more);
        self.events.iter_mut().zip(more.events).for_each(|(sum, more)| *sum += more);
        self.inbound.add(more.inbound);
    }

    /// No call may be running.
    pub fn assert_matches(&self, sentinel: &Sentinel) {
        for ((name, totals), abandoned) in LASTING.iter().zip(self.resources).zip(self.abandoned) {
            let node = sentinel.node(name).unwrap();
            assert_eq!((totals.read_from(node), node.abandoned()), (totals, abandoned), "{name}");
        }
        assert_eq!(self.inbound.read_from(sentinel.inbound()), self.inbound, "inbound calls");

        for (name, node) in sentinel.resources() {
            let by_origin: u64 = node.origins().map(|origin| origin.stats.active).sum();
            assert_eq!((node.stats().active, by_origin), (0, 0), "calls still run on {name}");
        }
        let sums = [sentinel.inbound().stats(), sentinel.overflow().stats(), sentinel.root()];
        assert_eq!(sums.map(|stats| stats.active), [0; 3]);
    }

    pub fn assert_met_everything(&self) {
        assert!(!self.events.contains(&0), "{self}");
        assert!(self.inbound.refused > 0 && self.inbound.completed > self.inbound.failed, "{self}");
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:?}", Vec::from_iter(EVENTS.iter().zip(self.events)))?;
        for (name, totals) in LASTING.iter().zip(self.resources) {
            writeln!(f, "{name}: {totals:?}")?;
        }
        write!(f, "inbound: {:?}", self.inbound)
    }
}
