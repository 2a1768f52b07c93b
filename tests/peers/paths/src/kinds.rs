//! A rule of each kind that is checked on every call and never refuses.

use std::future::{self, Ready};

use host::setting::{CONCURRENCY, ENTRANCE, ORIGIN, RATE};
use sentinel_std::{
    Cluster, Rule, Sentinel,
    cluster::{Lot, TokenAnswer, TokenRequest, TokenSource},
    ms, percent, secs,
};

/// What a call must bring for its rule to apply.
#[derive(Clone, Copy)]
pub enum Brings {
    Nothing,
    Origin,
    Entrance,
    Key,
    Inbound,
}

pub struct Kind {
    pub name: &'static str,
    pub brings: Brings,
    rule: fn(&str) -> Rule<'_>,
}

const MANY: u64 = RATE as u64;

pub const KINDS: [Kind; 14] = {
    use Brings::*;
    const fn kind(name: &'static str, brings: Brings, rule: fn(&str) -> Rule<'_>) -> Kind {
        Kind { name, brings, rule }
    }
    [
        kind("rate", Nothing, |name| Rule::rate(name, MANY).build()),
        kind("concurrency", Nothing, |name| Rule::concurrency(name, CONCURRENCY.into()).build()),
        kind("breaker", Nothing, |name| Rule::error_ratio(name, percent(50)).build()),
        kind("pacing", Nothing, |name| Rule::rate(name, MANY).paced(ms(500)).build()),
        kind("warm-up", Nothing, |name| Rule::rate(name, MANY).warm_up(secs(1)).build()),
        kind("strict", Nothing, |name| Rule::rate(name, MANY).per(secs(1)).build()),
        kind("relate", Nothing, |name| Rule::rate(name, MANY).related_to("payments").build()),
        kind("shared", Nothing, |name| Rule::rate(name, MANY).shared(Cluster::global(1)).build()),
        kind("key-rate", Key, |name| Rule::key_rate(name, MANY).build()),
        kind("key-concurrency", Key, |name| {
            Rule::key_concurrency(name, CONCURRENCY.into()).build()
        }),
        kind("chain", Entrance, |name| Rule::rate(name, MANY).in_context(ENTRANCE).build()),
        kind("other-origins", Origin, |name| Rule::rate(name, MANY).for_other_origins().build()),
        kind("authority", Origin, |name| Rule::allow(name, ORIGIN)),
        kind("system", Inbound, |_| Rule::system().max_rate(MANY).build()),
    ]
};

impl Kind {
    /// Leaked, so that workloads can keep handles.
    pub fn instance(&self, names: &[String]) -> &'static Sentinel {
        let sentinel = Box::leak(Box::new(Sentinel::builder().token_source(Generous).build()));
        let rules: Vec<_> = names.iter().map(|name| (self.rule)(name)).collect();
        sentinel.load(&rules).expect("valid rules");
        sentinel
    }
}

/// Leases without a round trip, which the `fleet` set times.
struct Generous;

impl TokenSource for Generous {
    type Asking = Ready<TokenAnswer>;

    fn ask(&self, request: &TokenRequest<'_>) -> Self::Asking {
        future::ready(self.ask_blocking(request))
    }

    fn ask_blocking(&self, request: &TokenRequest<'_>) -> TokenAnswer {
        TokenAnswer::Granted {
            lot: Lot { tokens: request.wanted, receipt: 0 },
            lasts: secs(1),
            left: None,
        }
    }
}
