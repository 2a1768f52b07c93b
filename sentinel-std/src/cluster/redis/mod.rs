//! Tokens and rules from Redis or Valkey.

mod address;
mod ledger;
mod rules;
mod tokens;

pub use address::RedisAddress;
pub use rules::RedisRules;
