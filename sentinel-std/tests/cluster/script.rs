//! A token source that gives the answers it is handed, and notes its questions.

use std::{
    collections::VecDeque,
    pin::Pin,
    sync::{Arc, Mutex},
    task::{Context, Poll},
    time::Duration,
};

use sentinel_std::{
    MockClock, Rule, Sentinel,
    cluster::{Lot, Quota, TokenAnswer, TokenRequest, TokenSource},
    ms,
};

#[derive(Clone, Debug)]
pub struct Asked {
    pub quota: Quota,
    pub key: String,
    pub wanted: u64,
    pub unspent: Lot,
    pub unreported: u64,
    pub is_blocking: bool,
}

#[derive(Clone, Default)]
pub struct Script(Arc<Mutex<(VecDeque<TokenAnswer>, Vec<Asked>)>>);

impl Script {
    pub fn instance(rules: &[Rule<'_>]) -> (Sentinel<MockClock>, Self) {
        let script = Self::default();
        let sentinel =
            Sentinel::builder().clock(MockClock::new()).token_source(script.clone()).build();
        sentinel.load(rules).unwrap();
        sentinel.clock().advance(ms(5000));
        (sentinel, script)
    }

    pub fn answer(&self, answers: impl IntoIterator<Item = TokenAnswer>) {
        self.0.lock().unwrap().0.extend(answers);
    }

    /// The questions since this was last called.
    pub fn asked(&self) -> Vec<Asked> {
        std::mem::take(&mut self.0.lock().unwrap().1)
    }

    fn note(&self, request: &TokenRequest<'_>, is_blocking: bool) {
        self.0.lock().unwrap().1.push(Asked {
            quota: request.quota,
            key: format!("{:?}", request.key),
            wanted: request.wanted,
            unspent: request.unspent,
            unreported: request.unreported.iter().map(|(tokens, _)| tokens).sum(),
            is_blocking,
        });
    }

    fn next(&self) -> Option<TokenAnswer> {
        self.0.lock().unwrap().0.pop_front()
    }
}

impl TokenSource for Script {
    type Asking = Self;

    fn ask(&self, request: &TokenRequest<'_>) -> Self {
        self.note(request, false);
        self.clone()
    }

    fn ask_blocking(&self, request: &TokenRequest<'_>) -> TokenAnswer {
        self.note(request, true);
        self.next().expect("a question that the test did not expect")
    }
}

impl Future for Script {
    type Output = TokenAnswer;

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<TokenAnswer> {
        self.next().map_or(Poll::Pending, Poll::Ready)
    }
}

/// A lease of 100 ms.
pub fn grant(tokens: u64, receipt: u64) -> TokenAnswer {
    TokenAnswer::Granted { lot: Lot { tokens, receipt }, lasts: ms(100), left: None }
}

pub fn deny(retry_after: Duration) -> TokenAnswer {
    TokenAnswer::Denied { retry_after: Some(retry_after), ask_after: ms(50), left: None }
}

pub fn away(clients: u32, ask_after: Duration) -> TokenAnswer {
    TokenAnswer::Unavailable { clients, ask_after }
}
