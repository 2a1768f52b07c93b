//! What Redis last said of each long window, kept to give back if it restarts empty.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

/// Past this many limits and keys, newer ones are not remembered.
const MOST: usize = 100_000;
const SWEEP_EVERY: Duration = Duration::from_secs(5);

/// Each expiry on the server's clock, and the tokens that count until then.
pub(super) type Counts = Vec<(u64, u64)>;

pub(super) struct Ledger {
    limits: HashMap<String, (Instant, Counts)>,
    swept: Instant,
}

impl Ledger {
    pub fn new() -> Self {
        Self { limits: HashMap::new(), swept: Instant::now() }
    }

    pub fn remember(&mut self, key: String, counts: Counts, lifetime: Duration) {
        if !counts.is_empty() && (self.limits.len() < MOST || self.limits.contains_key(&key)) {
            self.limits.insert(key, (Instant::now() + lifetime, counts));
        }
    }

    pub fn sweep(&mut self) {
        let now = Instant::now();
        if now >= self.swept + SWEEP_EVERY {
            self.limits.retain(|_, (until, _)| *until > now);
            self.limits.shrink_to(self.limits.len() * 2);
            self.swept = now;
        }
    }

    pub fn all(&self) -> Vec<(String, Counts)> {
        self.limits.iter().map(|(key, (_, counts))| (key.clone(), counts.clone())).collect()
    }
}
