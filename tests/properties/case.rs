//! One seeded run: an instance, and the steps that are put to it.

use std::{
    collections::{BTreeMap, VecDeque},
    env, thread,
};

use sentinel_std::{Decimal, LoadError, Outcome, Owner, Refusal, Rule, percent};

use crate::{
    random::Random,
    rules::{Dice, PATTERNS},
    steps::{Forcing, Step},
    subject::{Ending, SUBJECTS, Subject},
};

const USUAL_CASES: u64 = 1000;
const STEPS: usize = 400;
const OWNERS: [Owner; 2] = [Owner::Program, Owner::Source(1)];

/// Runs `check` on each case. It gives how often it found its subject, which must be `least` for each case on average.
pub fn for_each_case(subject: &str, least: u64, check: impl Fn(&mut Case) -> u64) {
    let setting = |name, usual| env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (first, cases) = (setting("FIRST_SEED", 0), setting("CASES", USUAL_CASES));
    let found: u64 = (first..first + cases).map(|seed| check(&mut Case::new(seed))).sum();
    println!("{cases} cases, {found} {subject}");
    assert!(cases < USUAL_CASES || found >= least * cases, "too few {subject} to show anything");
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Admitted { number: usize, start: u64 },
    Refused(Refusal),
    Loaded(Result<(), LoadError>),
    Other,
}

pub struct Case {
    seed: u64,
    pub subject: Box<dyn Subject>,
    pub dice: Dice,
    /// The clock's latest reading, which is the time while it reads less.
    pub now: u64,
    reading: u64,
    /// On the heap, each resource knows only the readings that it has seen. With this, all see the latest
    /// before a step back, and no new one comes until the clock has caught up.
    pub keeps_one_time: bool,
    pub allows: fn(&Rule<'_>) -> bool,
    is_plain: bool,
    pub has_had_patterns: bool,
    pub rules: BTreeMap<Owner, Vec<Rule<'static>>>,
    running: BTreeMap<usize, Ending>,
    admitted: usize,
    planned: VecDeque<Step>,
    pub log: Vec<(Step, Event)>,
}

impl Case {
    fn new(seed: u64) -> Self {
        let mut random = Random(seed);
        let (is_extreme, is_plain) = (random.one_in(3), random.one_in(5));
        Self {
            seed,
            subject: Self::subject_of(seed).1(),
            dice: Dice { random, is_extreme },
            now: 0,
            reading: 0,
            keeps_one_time: true,
            allows: |_| true,
            is_plain,
            has_had_patterns: false,
            rules: BTreeMap::new(),
            running: BTreeMap::new(),
            admitted: 0,
            planned: VecDeque::new(),
            log: Vec::new(),
        }
    }

    fn subject_of(seed: u64) -> (&'static str, fn() -> Box<dyn Subject>) {
        SUBJECTS[(seed % SUBJECTS.len() as u64) as usize]
    }

    /// The same instance, before any step.
    pub fn twin(&self) -> Self {
        Self::new(self.seed)
    }

    pub fn running(&self) -> Vec<usize> {
        self.running.keys().copied().collect()
    }

    /// The step to take next, until the case is over.
    pub fn next_step(&mut self) -> Option<Step> {
        if self.log.is_empty() {
            let start = Step::Clock(self.dice.first_tick(self.subject.hz()));
            self.planned = [start, self.reload(), self.reload()].into();
        }
        (self.log.len() < STEPS).then(|| self.planned.pop_front().unwrap_or_else(|| self.roll()))
    }

    fn roll(&mut self) -> Step {
        let (hz, running) = (self.subject.hz(), self.running());
        let dice = &mut self.dice;
        match dice.random.below(200) {
            0..=2 => self.reload(),
            3 => Step::Patterns(dice.random.below(PATTERNS.len() as u64) as usize),
            4 => {
                let load = Decimal::whole(dice.pick(&[0, 30], &[u64::MAX]));
                let cpu = percent(dice.pick(&[20, 90], &[0, u32::MAX]));
                Step::Readings(Some(load), (!dice.random.one_in(5)).then_some(cpu))
            }
            5 => {
                let forcings = [Forcing::Open, Forcing::Closed, Forcing::Released];
                let resource = dice.resource();
                self.planned.push_back(Step::Call(dice.request(self.is_plain)));
                self.planned.push_back(Step::Force(resource, Forcing::Released));
                Step::Force(resource, dice.random.pick(&forcings))
            }
            6 | 7 if self.keeps_one_time => {
                self.planned.push_back(Step::Clock(dice.earlier(self.reading, hz)));
                Step::Read
            }
            6 | 7 => Step::Clock(dice.earlier(self.reading, hz)),
            8 => Step::Read,
            9..=11 => Step::Clock(dice.later(self.reading, hz)),
            12..=39 => Step::Clock(dice.later(self.now, hz)),
            40..=84 if !running.is_empty() => {
                let outcomes = [Outcome::Success, Outcome::Failure, Outcome::Ignored].map(Some);
                let outcome = dice.random.pick(&outcomes).filter(|_| !dice.random.one_in(6));
                Step::End(dice.random.pick(&running), outcome)
            }
            _ => Step::Call(dice.request(self.is_plain)),
        }
    }

    /// Keeps, edits or drops each of an owner's rules, and adds a few.
    fn reload(&mut self) -> Step {
        let dice = &mut self.dice;
        let owner = dice.random.pick(&OWNERS);
        let mut rules = Vec::new();
        for &rule in self.rules.get(&owner).into_iter().flatten() {
            match dice.random.below(6) {
                0 => {}
                1 | 2 => rules.push(dice.edit(rule)),
                _ => rules.push(rule),
            }
        }
        for _ in 0..dice.random.below(4) {
            rules.insert(dice.random.below(rules.len() as u64 + 1) as usize, dice.rule());
        }
        rules.retain(self.allows);
        Step::Load(owner, rules)
    }

    pub fn take(&mut self, step: &Step) -> Event {
        let step = match *step {
            Step::Call(request)
                if self.keeps_one_time && request.is_stranger() && self.reading < self.now =>
            {
                &Step::Read
            }
            _ => step,
        };
        // Logged first, in case it panics.
        self.log.push((step.clone(), Event::Other));
        let event = self.apply(step);
        self.log.last_mut().unwrap().1 = event;
        event
    }

    fn apply(&mut self, step: &Step) -> Event {
        let subject = &self.subject;
        match *step {
            Step::Clock(tick) => {
                subject.set_clock(tick);
                (self.reading, self.now) = (tick, self.now.max(tick));
            }
            Step::Call(ref request) => {
                return subject.call(request).map_or_else(Event::Refused, |(turn, ending)| {
                    let number = self.admitted;
                    self.admitted += 1;
                    self.running.extend(ending.map(|ending| (number, ending)));
                    Event::Admitted { number, start: turn.unwrap_or(self.now) }
                });
            }
            Step::End(number, outcome) => self.running.remove(&number).unwrap()(outcome),
            Step::Load(owner, ref rules) => return Event::Loaded(self.load(owner, rules.clone())),
            Step::Patterns(set) => self.has_had_patterns |= subject.load_patterns(&PATTERNS[set]),
            Step::Readings(load, cpu) => subject.set_readings(load, cpu),
            Step::Force(resource, forcing) => subject.force(resource, forcing),
            Step::Read => drop(subject.nodes()),
        }
        Event::Other
    }

    /// A load that fails is tried again later without the rule that it names.
    fn load(&mut self, owner: Owner, mut rules: Vec<Rule<'static>>) -> Result<(), LoadError> {
        let loaded = self.subject.load(owner, &rules);
        match loaded {
            Ok(()) => drop(self.rules.insert(owner, rules)),
            Err(LoadError::Invalid { position, .. } | LoadError::NoRoom { position, .. }) => {
                rules.remove(position as usize);
                let call = Step::Call(self.dice.request(self.is_plain));
                self.planned.extend([call, Step::Load(owner, rules)]);
            }
            Err(other) => panic!("{other}"),
        }
        loaded
    }
}

impl Drop for Case {
    fn drop(&mut self) {
        if thread::panicking() {
            // Ending a call on a broken instance could panic again, and abort the tests.
            std::mem::forget(std::mem::take(&mut self.running));
            self.log.iter().for_each(|(step, event)| println!("{step:?}: {event:?}"));
            println!("FIRST_SEED={} CASES=1, on {}", self.seed, Self::subject_of(self.seed).0);
        }
    }
}
