//! Drives the engine: moves the clock, makes calls, and ends them when they are due.

use std::{
    cmp::Ordering,
    collections::{BinaryHeap, binary_heap::PeekMut},
    time::Duration,
};

use sentinel_std::{Entry, Key, MockClock, Outcome, Owner, RuleError, RuleKind, RuleSet, Sentinel};
use smallvec::SmallVec;

use super::{
    answer::Answer,
    dry_runs::DryRuns,
    line::Line,
    scalar::{Argument, Flag, Name},
};

const DEFAULT_CONTEXT: &str = "main";

type Hooks = ((), DryRuns);

#[derive(Clone, Copy)]
pub enum Decision {
    Admitted {
        wait: Duration,
    },
    /// `rule` is a position in the rules in force.
    Blocked {
        kind: RuleKind,
        rule: Option<u32>,
    },
}

impl From<Decision> for Answer {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Admitted { wait: Duration::ZERO } => Self::Pass,
            Decision::Admitted { wait } => Self::Wait(wait),
            Decision::Blocked { kind, .. } => Self::Block(kind),
        }
    }
}

pub struct Player<'a> {
    sentinel: &'a Sentinel<&'a MockClock, Hooks>,
    clock: &'a MockClock,
    now: Duration,
    rules: RuleSet,
    running: BinaryHeap<Running<'a>>,
    arrivals: u64,
}

impl<'a> Player<'a> {
    pub fn new(sentinel: &'a Sentinel<&'a MockClock, Hooks>, clock: &'a MockClock) -> Self {
        let (now, rules, running) = Default::default();
        Self { sentinel, clock, now, rules, running, arrivals: 0 }
    }

    pub fn rules(&self) -> &RuleSet {
        &self.rules
    }

    /// Replaces the kinds that `rules` names.
    pub fn load(&mut self, rules: RuleSet) -> Result<(), RuleError> {
        let reason = "a scenario has no HTTP requests, so it takes no gateway rules or API groups";
        crate::rule_files::refuse_gateway(&rules, reason)?;
        self.rules.replace_kinds(rules);
        self.sentinel.load_set(Owner::Source(0), &self.rules)
    }

    /// Ends every call that is due by `time`, each at its own time.
    pub fn advance_to(&mut self, time: Duration) -> Result<(), String> {
        if time < self.now {
            let (time, before) = (time.as_millis(), self.now.as_millis());
            return Err(format!("t: goes back from {before} to {time}; sort the lines by time"));
        }
        while let Some(due) = self.running.peek_mut().filter(|call| call.ends <= time) {
            let call = PeekMut::pop(due);
            self.clock.set(call.ends);
            call.entry.end(call.outcome);
        }
        self.now = time;
        self.clock.set(time);
        Ok(())
    }

    pub fn take_readings(&self, line: &Line<'_>) {
        if let Some(load) = line.load {
            self.sentinel.set_load_average(load.0);
        }
        if let Some(cpu) = line.cpu {
            self.sentinel.set_cpu_use(cpu.0);
        }
    }

    pub fn call(&mut self, resource: &str, line: &Line<'_>) -> Result<Decision, String> {
        if resource.trim_ascii().is_empty() {
            return Err("call: the resource name must not be blank".into());
        }
        let args: SmallVec<Key<'_>, 4> = line.args.iter().flatten().map(Argument::key).collect();
        let mut call = self.sentinel.named(resource).args(&args);
        call = call.weight(line.count.map_or(1, |weight| weight.0));
        call = call.entrance(given(&line.context).unwrap_or(DEFAULT_CONTEXT));
        if let Some(origin) = given(&line.origin) {
            call = call.origin(origin);
        }
        if is_set(line.inbound) {
            call = call.inbound();
        }
        if is_set(line.prioritized) {
            call = call.prioritized();
        }
        let reservation = match call.reserve() {
            Ok(reservation) => reservation,
            Err(refusal) => {
                // Only a user's slot refuses without a rule, and there is none here.
                let kind = refusal.kind().ok_or_else(|| format!("call: {refusal}"))?;
                return Ok(Decision::Blocked { kind, rule: refusal.rule().map(|id| id.position) });
            }
        };
        let wait = reservation.wait();
        let ends = self.now + wait + line.took.map_or(Duration::ZERO, |took| took.0);
        let outcome = if is_set(line.error) { Outcome::Failure } else { Outcome::Success };
        let entry = reservation.start();
        // Such a call would end before anything else happens, unless this line's stats must see it.
        if ends == self.now && line.stats().is_none() {
            entry.end(outcome);
        } else {
            self.arrivals += 1;
            self.running.push(Running { ends, arrival: self.arrivals, entry, outcome });
        }
        Ok(Decision::Admitted { wait })
    }

    pub fn stats(&self, resource: &str) -> Answer {
        let window = self.sentinel.stats(resource);
        Answer::Stats(
            window.map_or([0; 5], |w| [w.passed, w.refused, w.completed, w.failed, w.active]),
        )
    }
}

/// An empty name is none, as in Java.
fn given<'a>(name: &'a Option<Name<'_>>) -> Option<&'a str> {
    name.as_ref().map(|name| &*name.0).filter(|name| !name.is_empty())
}

fn is_set(flag: Option<Flag>) -> bool {
    flag == Some(Flag(true))
}

/// An admitted call. The one that must end first is the greatest.
struct Running<'a> {
    ends: Duration,
    arrival: u64,
    entry: Entry<'a, &'a MockClock, Hooks>,
    outcome: Outcome,
}

impl Ord for Running<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.ends, other.arrival).cmp(&(self.ends, self.arrival))
    }
}

impl PartialOrd for Running<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Running<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.arrival == other.arrival
    }
}

impl Eq for Running<'_> {}
