//! A load that races with calls gives what it would give between two of them, for many pairs of rules.

use std::{mem, ops::Range, sync::Arc};

use sentinel_nostd::{Guard, Outcome, Refusal, Rule, Stats, ms, rules, secs};
use sentinel_std::Heap;

use crate::{
    instance::{Fixed, Instance, Modelled, with_rules},
    search::{self, run_alone},
};

/// Each is replaced by itself and by the next two, so edits stand side by side.
const RULES: &[Rule] = &rules![
    Rule::rate("db", 2).per(secs(60)),
    Rule::rate("db", 3).per(secs(60)),
    Rule::rate("db", 10).paced(ms(200)),
    Rule::error_count("db", 0).min_calls(1),
    Rule::error_count("db", 1).min_calls(1),
    Rule::rate("db", 6).warm_up(secs(5)),
    Rule::key_concurrency("db", 1),
    Rule::key_concurrency("db", 2).max_keys(1),
    Rule::key_rate("db", 2),
    Rule::key_rate("db", 10).paced(ms(200)),
    Rule::concurrency("db", 1).for_other_origins(),
    Rule::concurrency("db", 2).for_other_origins(),
    Rule::rate("db", 2).for_origin("app"),
    Rule::rate("db", 1).in_context("web"),
    Rule::deny("db", "app"),
    Rule::system().max_concurrency(1),
    Rule::rate("db", 1).build().dry_run(),
];

/// The end of a running call, and then two new ones.
const STEPS: usize = 3;

#[derive(Debug, PartialEq)]
struct Seen {
    turns: Vec<Result<Option<u64>, Refusal>>,
    stats: Option<Stats>,
}

struct Caller<S: Modelled> {
    sentinel: Instance<S>,
    running: Vec<Guard<Instance<S>>>,
    turns: Vec<Result<Option<u64>, Refusal>>,
}

impl<S: Modelled> Caller<S> {
    fn under(rule: Rule<'_>) -> Self {
        let mut caller =
            Self { sentinel: with_rules(&[rule]), running: Vec::new(), turns: Vec::new() };
        caller.sentinel.resource("db").unwrap();
        caller.call();
        caller
    }

    fn call(&mut self) {
        let call = self.sentinel.named("db").entrance("web").origin("app").key(1_u64).inbound();
        self.turns.push(call.reserve().map(|reserved| {
            let turn = reserved.turn();
            self.running.extend(reserved.start().held_by(self.sentinel.clone()));
            turn
        }));
    }

    fn take(mut self, steps: Range<usize>) -> Self {
        for step in steps {
            match step {
                0 => self.running.drain(..).for_each(|call| call.end(Outcome::Failure)),
                _ => self.call(),
            }
        }
        self
    }

    /// More calls show what state the rules were left in.
    fn seen(self) -> Seen {
        let Self { sentinel, turns, .. } = &mut self.take(1..STEPS).take(0..STEPS);
        Seen { turns: mem::take(turns), stats: sentinel.stats("db") }
    }
}

fn search_pair<S: Modelled>(old: Rule<'static>, new: Rule<'static>) -> u64 {
    let in_order = |before| {
        run_alone(move || {
            let caller = Caller::<S>::under(old).take(0..before);
            caller.sentinel.load(&[new]).unwrap();
            caller.take(before..STEPS).seen()
        })
    };
    let orders: Arc<[Seen]> = (0..=STEPS).map(in_order).collect();

    search::count_schedules(move || {
        let caller = Caller::<S>::under(old);
        let sentinel = caller.sentinel.clone();
        let calling = sentinel.spawn(|_| caller.take(0..STEPS));
        sentinel.load(&[new]).unwrap();
        let seen = calling.join().unwrap().seen();
        assert!(orders.contains(&seen), "from {old} to {new}: {seen:?} is none of {orders:#?}");
    })
}

fn search_pairs<S: Modelled>() {
    let pairs =
        (0..RULES.len()).flat_map(|old| (old..old + 3).map(move |new| (old, new % RULES.len())));
    search::report(pairs.map(|(old, new)| search_pair::<S>(RULES[old], RULES[new])).sum());
}

#[test]
fn a_load_falls_between_two_steps_on_a_fixed_capacity() {
    search_pairs::<Fixed>();
}

#[test]
fn a_load_falls_between_two_steps_on_the_heap() {
    search_pairs::<Heap>();
}
