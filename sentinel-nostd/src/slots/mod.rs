//! The slots that a call passes through, one module each, in this order:
//! `select`, `authority`, `system`, `hot_param`, `flow`, `degrade`, `custom`, `statistics`, `log`.
//! `cluster` stands in for `hot_param` or `flow` where a fleet shares the rule.
//!
//! A rule's slot has one `judge` function. It decides, and if told to spend, also commits. The chain asks
//! every rule before it lets any spend, which makes admission all or nothing.

mod attempt;
pub(crate) mod authority;
pub(crate) mod cluster;
pub(crate) mod custom;
pub(crate) mod degrade;
pub(crate) mod flow;
pub(crate) mod hot_param;
pub(crate) mod keyed;
pub(crate) mod log;
mod pacing;
mod refusal;
pub(crate) mod select;
pub(crate) mod statistics;
pub(crate) mod system;
mod tables;
mod ticket;

pub(crate) use attempt::{
    Arguments, Attempt, Caller, Engine, Matched, Mode, Pause, Request, Selection, Site,
};
pub use refusal::{Cause, Refusal};
pub(crate) use refusal::{Denial, REFUSAL_MARK, Verdict};
pub(crate) use tables::{State, Tables};
pub use ticket::Outcome;
pub(crate) use ticket::{Ended, Ending, Ticket, Trail};
