//! A fixed capacity with a token source of its own.

use std::{
    future::{self, Ready},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use sentinel_nostd::{
    Cluster, Features, MockClock, Rule, Sentinel, Sizes, capacity, ms, rules, secs,
    tokens::{Lot, TokenAnswer, TokenRequest, TokenSource},
    wire,
};

static LEFT: AtomicU64 = AtomicU64::new(6);

struct Backhaul;

impl TokenSource for Backhaul {
    type Asking = Ready<TokenAnswer>;

    fn ask(&self, request: &TokenRequest<'_>) -> Self::Asking {
        future::ready(self.ask_blocking(request))
    }

    fn ask_blocking(&self, _: &TokenRequest<'_>) -> TokenAnswer {
        match LEFT.try_update(Relaxed, Relaxed, |left| left.checked_sub(2)) {
            Ok(_) => TokenAnswer::Granted {
                lot: Lot { tokens: 2, receipt: 0 },
                lasts: ms(500),
                left: None,
            },
            Err(_) => TokenAnswer::Unavailable { clients: 10, ask_after: secs(1) },
        }
    }
}

capacity! {
    struct Gateway(Sizes::SMALL, Features::BASIC) asks Backhaul;
}

#[test]
fn a_compiled_rule_spends_grants_and_then_the_rest_of_its_share() {
    static SENTINEL: Sentinel<MockClock, Gateway> = Sentinel::new(MockClock::new());
    let rules = rules![Rule::rate("uplink", 80).per(secs(60)).shared(Cluster::global(1))];
    SENTINEL.load_compiled(0, wire::encode_rules(rules, &mut [0; 64]).unwrap()).unwrap();
    let uplink = SENTINEL.resource("uplink").unwrap();
    assert_eq!((0..20).filter(|_| uplink.check().is_ok()).count(), 8);
    assert_eq!(LEFT.load(Relaxed), 0);
}
