//! What must hold over random rules, traffic, capacities and clocks.
//!
//! `CASES` sets how many cases each property gets, and `FIRST_SEED` where they start. A failure prints its
//! seed and every step that led to it.

#[path = "../engine/random.rs"]
mod random;

mod case;
mod history;
mod rules;
mod steps;
mod subject;

mod counts;
mod limits;
mod refusals;
mod strict;
