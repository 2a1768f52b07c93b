//! Counts decisions for each resource, in memory that does not grow with the scenario.

use std::{cmp::Reverse, rc::Rc, time::Duration};

use foldhash::{HashMap, HashSet};
use sentinel_std::{RuleSet, rule_set::Reach};

use super::{
    dry_runs::Effect,
    player::Decision,
    timeline::{Timeline, Width},
};

/// Resources that no rule names get a row only while there are fewer than this.
const MAX_UNGUARDED_ROWS: usize = 200;
const MAX_ROWS: usize = 10_000;
const MAX_CAUSES: usize = 16;

/// A rule's place in its file, and what it does. It outlives the load that it came with.
type Cause = Rc<str>;

#[derive(Default)]
pub struct Row {
    pub passed: u64,
    pub waited: u64,
    pub blocked: u64,
    pub longest_wait: Duration,
    /// The first rules that had each effect, with how often they had it.
    pub causes: Vec<(Effect, Cause, u64)>,
    /// How often further dry runs would have blocked or delayed.
    pub unlisted_dry_runs: u64,
    pub timeline: Timeline,
}

impl Row {
    pub fn calls(&self) -> u64 {
        self.passed + self.waited + self.blocked
    }

    fn blame(&mut self, effect: Effect, cause: &Cause) {
        let mut listed = 0;
        for (_, known, count) in self.causes.iter_mut().filter(|(known, ..)| *known == effect) {
            if Rc::ptr_eq(known, cause) || known == cause {
                *count += 1;
                return;
            }
            listed += 1;
        }
        if listed < MAX_CAUSES {
            self.causes.push((effect, cause.clone(), 1));
        } else if effect != Effect::Blocked {
            self.unlisted_dry_runs += 1;
        }
    }
}

#[derive(Default)]
pub struct Tally {
    rows: Vec<(Box<str>, Row)>,
    row_of: HashMap<Box<str>, usize>,
    overflow: Row,
    guarded: HashSet<Box<str>>,
    /// Causes described so far, for the rules in force.
    causes: HashMap<u32, Cause>,
    /// The whole second in which the first call came, in milliseconds.
    start: Option<u64>,
    latest: u64,
}

/// The finished counts, with every timeline on one scale.
pub struct Summary {
    /// The busiest first.
    pub rows: Vec<(Box<str>, Row)>,
    /// Resources whose rules met no call, which is how a misspelt name shows.
    pub uncalled: Vec<Box<str>>,
    pub start: u64,
    pub width: Width,
    /// How many columns are in use.
    pub columns: usize,
}

impl Tally {
    pub fn new(rules: &RuleSet) -> Self {
        let mut tally = Self::default();
        tally.rules_changed(rules);
        tally
    }

    pub fn rules_changed(&mut self, rules: &RuleSet) {
        self.causes.clear();
        self.guarded = rules.iter().filter_map(|rule| rule.resource()).map(Box::from).collect();
    }

    pub fn count(
        &mut self,
        resource: &str,
        time: Duration,
        decision: Decision,
        dry_runs: &[(Effect, u32)],
        rules: &RuleSet,
    ) {
        let millis = time.as_millis() as u64;
        self.latest = millis - *self.start.get_or_insert(millis - millis % 1000);
        let row = match self.row_of.get(resource).copied().or_else(|| self.add_row(resource)) {
            Some(index) => &mut self.rows[index].1,
            None => &mut self.overflow,
        };
        let column = row.timeline.column_at(self.latest);
        let mut blocked_by = None;
        match decision {
            Decision::Admitted { wait } => {
                column.admitted += 1;
                *(if wait.is_zero() { &mut row.passed } else { &mut row.waited }) += 1;
                row.longest_wait = row.longest_wait.max(wait);
            }
            Decision::Blocked { rule, .. } => {
                column.blocked += 1;
                row.blocked += 1;
                blocked_by = rule.map(|position| (Effect::Blocked, position));
            }
        }
        for &(effect, position) in dry_runs.iter().chain(&blocked_by) {
            row.blame(
                effect,
                self.causes.entry(position).or_insert_with(|| describe(position, rules)),
            );
        }
    }

    fn add_row(&mut self, resource: &str) -> Option<usize> {
        let index = self.rows.len();
        let room = if self.guarded.contains(resource) { MAX_ROWS } else { MAX_UNGUARDED_ROWS };
        (index < room).then(|| {
            self.rows.push((resource.into(), Row::default()));
            self.row_of.insert(resource.into(), index);
            index
        })
    }

    pub fn into_summary(self, rules: &RuleSet) -> Summary {
        let width = Width::FINEST.reaching(self.latest);
        let has_rows_for_all = self.rows.len() < MAX_ROWS;
        let mut uncalled = Vec::from_iter(self.guarded);
        uncalled.retain(|name| has_rows_for_all && !self.row_of.contains_key(name));
        if self.overflow.calls() == 0 {
            let patterns = rules.written().filter(|rule| rule.reach() == Reach::Regex);
            let unmet = patterns.filter(|rule| !self.row_of.keys().any(|name| rule.matches(name)));
            uncalled.extend(unmet.filter_map(|rule| rule.rule().resource()).map(Box::from));
        }
        uncalled.sort();
        uncalled.dedup();
        let mut rows = self.rows;
        rows.sort_by_key(|(_, row)| Reverse(row.calls()));
        if self.overflow.calls() > 0 {
            rows.push(("(all others)".into(), self.overflow));
        }
        for (_, row) in &mut rows {
            row.timeline.widen_to(width);
            row.causes
                .sort_by_key(|&(effect, _, count)| (effect != Effect::Blocked, Reverse(count)));
        }
        let columns = (self.latest / width.0) as usize + 1;
        Summary { rows, uncalled, start: self.start.unwrap_or(0), width, columns }
    }
}

fn describe(position: u32, rules: &RuleSet) -> Cause {
    let described = rules.get(position).map(|rule| format!("{}: {rule}", rule.place()));
    described.unwrap_or_else(|| format!("rule {position}")).into()
}
