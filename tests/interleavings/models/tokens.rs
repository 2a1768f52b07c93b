//! Calls that race for the tokens of a shared rule, and let go of the lock to ask for them.

use std::future::{Ready, ready};

use loom::sync::Mutex;
use sentinel_std::{
    Cluster, Rule,
    cluster::{Lot, TokenAnswer, TokenRequest, TokenSource},
    rules, secs,
};

use crate::{
    instance::{Instance, adapter, count},
    search::explore,
};

/// Grants what it has left, one call's worth at a time.
struct Server(Mutex<u64>);

impl TokenSource for Server {
    type Asking = Ready<TokenAnswer>;

    fn ask(&self, request: &TokenRequest<'_>) -> Self::Asking {
        ready(self.ask_blocking(request))
    }

    fn ask_blocking(&self, request: &TokenRequest<'_>) -> TokenAnswer {
        let (mut left, tokens) = (self.0.lock().unwrap(), request.needed.into());
        let Some(rest) = left.checked_sub(tokens) else {
            return TokenAnswer::Denied {
                retry_after: Some(secs(1)),
                ask_after: secs(1),
                left: None,
            };
        };
        *left = rest;
        TokenAnswer::Granted { lot: Lot { tokens, receipt: 1 }, lasts: secs(1), left: None }
    }
}

#[test]
fn each_token_that_is_granted_is_spent_once() {
    explore(|| {
        let adapter = adapter().token_source(Server(Mutex::new(2))).build();
        adapter.load(&rules![Rule::rate("db", 2).shared(Cluster::global(1))]).unwrap();
        let sentinel = Instance::from(adapter);
        let passed = sentinel.race(["db"; 3], |sentinel, name| sentinel.passes(name));
        let stats = sentinel.stats("db").unwrap();
        assert_eq!((count(passed), stats.passed, stats.refused), (2, 2, 1));
    });
}
