//! Keeps each owner's pattern rules for the engine, which asks which of them match a name.

use std::{
    fmt,
    sync::{Arc, RwLock},
};

pub use sentinel_nostd::storage::PatternRule;
use sentinel_nostd::{
    Owner,
    storage::{Empty, Patterns},
};
use spin::{RelaxStrategy, Yield};

use crate::sync;

/// One owner's pattern rules, compiled.
pub trait PatternSet: Send + Sync {
    /// Calls `found` for each rule that matches `name`, or for all of them if it is `None`.
    fn matching(&self, name: Option<&str>, found: &mut dyn FnMut(PatternRule<'_>));
}

type Sets = Vec<(Owner, Arc<dyn PatternSet>)>;

/// The sets in force, and those that a load is staging.
pub struct PatternBanks([RwLock<Option<Arc<Sets>>>; 2]);

impl PatternBanks {
    fn get(&self, bank: bool) -> Option<Arc<Sets>> {
        sync::read(&self.0[usize::from(bank)]).clone()
    }

    fn set(&self, bank: bool, sets: Option<Arc<Sets>>) {
        *sync::write(&self.0[usize::from(bank)]) = sets;
    }
}

impl Empty for PatternBanks {
    const EMPTY: Self = Self([RwLock::new(None), RwLock::new(None)]);
}

impl Patterns for PatternBanks {
    const EXIST: bool = true;

    type Set = Arc<dyn PatternSet>;

    fn stage(&self, bank: bool, owner: Owner, set: Option<Self::Set>) -> bool {
        let live = self.get(!bank).unwrap_or_default();
        let others = live.iter().filter(|(other, _)| *other != owner).cloned();
        let sets: Sets = others.chain(set.map(|set| (owner, set))).collect();
        let has_any = !sets.is_empty();
        self.set(bank, has_any.then(|| Arc::new(sets)));
        has_any
    }

    fn clear(&self, bank: bool) {
        self.set(bank, None);
    }

    fn matching(
        &self,
        bank: bool,
        name: Option<&str>,
        found: &mut dyn FnMut(Owner, PatternRule<'_>),
    ) {
        for (owner, set) in self.get(bank).iter().flat_map(|sets| sets.iter()) {
            set.matching(name, &mut |rule| found(*owner, rule));
        }
    }

    fn pause() {
        Yield::relax();
    }
}

impl fmt::Debug for PatternBanks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PatternBanks")
    }
}
