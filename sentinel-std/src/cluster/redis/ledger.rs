//! A bounded memory of entries for each of Redis's keys, which expire as those do.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

/// Past this many limits and keys, newer ones are not remembered.
const MOST: usize = 100_000;
const SWEEP_EVERY: Duration = Duration::from_secs(5);

pub(super) struct Ledger<T> {
    limits: HashMap<String, (Instant, Vec<T>)>,
    swept: Instant,
}

impl<T: Clone> Ledger<T> {
    pub fn new() -> Self {
        Self { limits: HashMap::new(), swept: Instant::now() }
    }

    pub fn remember(&mut self, key: String, entries: Vec<T>, lifetime: Duration) {
        if !entries.is_empty() && (self.limits.len() < MOST || self.limits.contains_key(&key)) {
            self.limits.insert(key, (Instant::now() + lifetime, entries));
        }
    }

    pub fn of(&self, key: &str) -> &[T] {
        self.limits.get(key).map_or(&[], |(_, entries)| entries)
    }

    pub fn forget(&mut self, key: &str) {
        self.limits.remove(key);
    }

    pub fn sweep(&mut self) {
        let now = Instant::now();
        if now >= self.swept + SWEEP_EVERY {
            self.limits.retain(|_, (until, _)| *until > now);
            self.limits.shrink_to(self.limits.len() * 2);
            self.swept = now;
        }
    }

    pub fn all(&self) -> Vec<(String, Vec<T>)> {
        self.limits.iter().map(|(key, (_, entries))| (key.clone(), entries.clone())).collect()
    }
}
