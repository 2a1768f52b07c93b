//! A fixed capacity keeps all resources' rules in shared tables, and the heap keeps each resource's apart.
//! Through any run of loads and calls they must answer alike.

use std::time::Duration;

use sentinel_nostd::{
    Capacity, Entry, Features, Medium, Sentinel, Small, capacity, storage::Storage,
};
use sentinel_std::{
    Key, LoadError, MockClock, Outcome, Owner, Refusal, Rule, Sizes, ms, percent, rule::KeyRoom,
    secs,
};

use crate::{random::Random, support::with_rules};

const NAMES: [&str; 3] = ["a", "b", "c"];
const OWNERS: [Owner; 3] = [Owner::Program, Owner::Source(0), Owner::Source(1)];
const ORIGINS: [&str; 3] = ["", "app", "bot"];

capacity! {
    struct Everything(Sizes { rules: 12, holds: 512, ..Sizes::MEDIUM }, Features::ALL);
}

/// Few values for each field, so that loads often repeat or edit a rule.
fn random_rule(random: &mut Random, features: Features) -> Rule<'static> {
    const TWO_ORIGINS: KeyRoom = KeyRoom { max_keys: Some(2), pass_when_full: false };
    let (name, count) = (random.pick(&NAMES), random.pick(&[2, 3, 6]));
    let open_for = secs(random.pick(&[1, 3]));
    let rule = match random.below(if features.hot_param { 21 } else { 10 }) {
        0 => Rule::rate(name, 2 * count).build(),
        1 => Rule::concurrency(name, count).build(),
        2 | 3 => Rule::rate(name, 2 * count).paced(ms(200)).build(),
        4 => Rule::rate(name, 4 * count).warm_up(secs(2)).build(),
        5 => Rule::rate(name, 4 * count).per(secs(random.pick(&[3, 5]))).build(),
        6 => Rule::rate(name, 3 * count).related_to(random.pick(&NAMES)).build(),
        7 | 8 => Rule::error_count(name, count as u32 - 2).min_calls(1).open_for(open_for).build(),
        9 => Rule::slow_ratio(name, ms(200), percent(50)).min_calls(2).open_for(open_for).build(),
        10 => Rule::rate(name, count).for_origin("app").paced(ms(200)).build(),
        11 => Rule::rate(name, count).for_other_origins_in(TWO_ORIGINS).build(),
        12 => Rule::rate(name, count).per(secs(3)).for_other_origins_in(TWO_ORIGINS).build(),
        13 => Rule::concurrency(name, count).for_other_origins_in(TWO_ORIGINS).build(),
        14 => Rule::rate(name, count).in_context("web").build(),
        15 => Rule::key_rate(name, count).per(secs(3)).max_keys(random.pick(&[3, 28])).build(),
        16 => Rule::key_rate(name, count).except(&[(Key::Unsigned(0), 1)]).max_keys(4).build(),
        17 => Rule::key_concurrency(name, count - 1).max_keys(4).build(),
        18 => Rule::deny(name, random.pick(&["bot", "bot,cron"])),
        19 => Rule::allow(name, "app,bot"),
        _ => Rule::system().max_rate(4 * count).build(),
    };
    if features.dry_run && random.one_in(4) { rule.dry_run() } else { rule }
}

#[derive(Clone, Copy)]
struct Planned {
    name: &'static str,
    entrance: &'static str,
    origin: &'static str,
    key: u64,
    is_inbound: bool,
}

struct Side<'s, S: Storage> {
    sentinel: &'s Sentinel<MockClock, S>,
    running: Vec<Entry<'s, MockClock, S>>,
}

impl<S: Storage> Side<'_, S> {
    fn call(&mut self, planned: Planned) -> (Result<Duration, Refusal>, Option<u64>) {
        let Planned { name, entrance, origin, key, is_inbound } = planned;
        let call = self.sentinel.named(name).entrance(entrance).origin(origin).key(key);
        let answer = if is_inbound { call.inbound() } else { call }.reserve().map(|reserved| {
            let wait = reserved.wait();
            self.running.push(reserved.start());
            wait
        });
        (answer, call.remaining())
    }

    fn pass_time(&mut self, time: Duration, ending: Option<Outcome>) {
        self.sentinel.clock().advance(time);
        if let Some(outcome) = ending.filter(|_| !self.running.is_empty()) {
            self.running.remove(0).end(outcome);
        }
    }

    fn listing(&self) -> Vec<String> {
        let rules = self.sentinel.rules();
        rules
            .map(|rule| format!("{rule:?} {:?} {:?}", rule.breaker_state(), rule.dry_run_counts()))
            .collect()
    }
}

/// Returns how many loads fitted, and how many did not.
fn compare<S: Capacity>(seed: u64) -> (u32, u32) {
    let (fixed, heap) = (Sentinel::<_, S>::new(MockClock::new()), with_rules(&[]));
    for name in NAMES {
        fixed.resource(name).unwrap();
        heap.resource(name).unwrap();
    }
    let mut fixed = Side { sentinel: &fixed, running: Vec::new() };
    let mut heap = Side { sentinel: &heap, running: Vec::new() };
    let (mut random, mut sets) = (Random(seed), OWNERS.map(|_| Vec::new()));
    let (mut fitted, mut refused) = (0, 0);
    for round in 0..120 {
        let owner = random.below(3) as usize;
        let mut rules: Vec<_> = sets[owner].iter().copied().filter(|_| !random.one_in(6)).collect();
        for _ in 0..random.below(u64::from(fixed.sentinel.sizes().rules) / 4 + 1) {
            let place = random.below(rules.len() as u64 + 1) as usize;
            rules.insert(place, random_rule(&mut random, S::FEATURES));
        }
        match fixed.sentinel.load_as(OWNERS[owner], rules.iter().copied()) {
            Ok(()) => {
                heap.sentinel.load_as(OWNERS[owner], rules.iter().copied()).unwrap();
                (sets[owner], fitted) = (rules, fitted + 1);
            }
            Err(LoadError::NoRoom { .. }) => {
                // What was refused must not fit a new instance either, or room has leaked.
                let fresh = Sentinel::<_, S>::new(MockClock::new());
                let mut loads =
                    (0..3).filter(|other| *other != owner).map(|other| (other, &sets[other]));
                assert!(
                    loads.all(|(other, set)| fresh.load_as(OWNERS[other], set.clone()).is_ok())
                );
                assert!(fresh.load_as(OWNERS[owner], rules).is_err(), "seed {seed}, round {round}");
                refused += 1;
            }
            Err(other) => panic!("{other}"),
        }
        for _ in 0..random.below(25) {
            let planned = Planned {
                name: random.pick(&NAMES),
                entrance: random.pick(&["", "web"]),
                origin: random.pick(&ORIGINS),
                key: random.below(4),
                is_inbound: random.one_in(2),
            };
            assert_eq!(fixed.call(planned), heap.call(planned), "seed {seed}, round {round}");
            let outcomes = [Outcome::Success, Outcome::Failure, Outcome::Ignored];
            let ending = (!random.one_in(3)).then(|| random.pick(&outcomes));
            let time = ms(random.below(120));
            fixed.pass_time(time, ending);
            heap.pass_time(time, ending);
        }
        assert_eq!(fixed.listing(), heap.listing(), "seed {seed}, round {round}");
        for name in NAMES {
            assert_eq!(fixed.sentinel.stats(name), heap.sentinel.stats(name), "seed {seed}");
        }
    }
    (fitted, refused)
}

fn compare_many<S: Capacity>() {
    let runs = (0..8).map(compare::<S>);
    let (fitted, refused) = runs.fold((0, 0), |sum, run| (sum.0 + run.0, sum.1 + run.1));
    assert!(fitted > 240 && refused > 60, "{fitted} loads fitted, and {refused} did not");
}

#[test]
fn small_answers_as_the_heap_does() {
    compare_many::<Small>();
}

#[test]
fn medium_answers_as_the_heap_does() {
    compare_many::<Medium>();
}

#[test]
fn a_capacity_with_dry_runs_answers_as_the_heap_does() {
    compare_many::<Everything>();
}
