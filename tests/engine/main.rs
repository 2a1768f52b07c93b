//! The engine's behaviour, through the public API of `sentinel-std` and on the mock clock.

mod model;
mod random;
mod support;

mod authority;
mod breakers;
mod call_tree;
mod closures;
mod context;
mod defaults;
mod differential;
mod dry_runs;
mod edits;
mod fixed_against_heap;
mod flow;
mod forcing;
mod full_keys;
mod full_names;
mod futures;
mod guards;
mod hooks;
mod hot_param;
mod loading;
mod other_origins;
#[cfg(feature = "regex")]
mod patterns;
mod refusals;
mod statistics;
mod strict;
mod system;
mod threads;
mod waiting;
mod warm_up;
