//! One limit for many processes: where [shared](crate::Cluster) rules get their tokens.
//!
//! Give [`Builder::token_source`](crate::Builder::token_source) a `TokenClient` (features `redis` and `token-server`),
//! or a [`TokenSource`] of your own.

mod any_source;
#[cfg(any(feature = "redis", feature = "token-server"))]
mod client;
#[cfg(feature = "token-server")]
mod java;
#[cfg(feature = "redis")]
mod redis;

#[cfg(feature = "redis")]
pub use self::redis::{RedisAddress, RedisRules};
#[cfg(any(feature = "redis", feature = "token-server"))]
pub use client::{ConnectError, PendingAnswer, TokenClient, TokenClientBuilder, TokenStatus};

pub(crate) use any_source::AnySource;
pub use sentinel_nostd::tokens::{Lot, Quota, TokenAnswer, TokenRequest, TokenSource};
use sentinel_nostd::{Clock, Owner, Rule, storage::Storage};

use crate::Engine;

pub(crate) fn warn_of_local_runs<'a, C: Clock, H>(
    engine: &Engine<C, H>,
    owner: Owner,
    rules: impl Iterator<Item = &'a Rule<'a>>,
) {
    let mut shared = rules.filter(|rule| rule.cluster().is_some());
    if let Some(first) = shared.next().filter(|_| engine.storage().token_source().is_none()) {
        log::warn!(
            "no token source is set up, so the cluster rules of {owner} ({} in all, the first on {:?}) \
             run locally, each with its whole count; see `Builder::token_source`",
            shared.count() + 1,
            first.resource().unwrap_or_default(),
        );
    }
}

/// Stands for a key of any length. It is the same in every process and release.
#[cfg(any(feature = "redis", feature = "token-server"))]
fn digest(key: &[u8]) -> String {
    format!("{:032x}", siphasher::sip128::SipHasher13::new().hash(key).as_u128())
}
