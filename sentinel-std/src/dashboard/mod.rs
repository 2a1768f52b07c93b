//! A place in the stock Sentinel dashboard: a heartbeat, and the port that answers its commands.
//!
//! ```no_run
//! use sentinel_std::{Sentinel, dashboard::Dashboard};
//!
//! let sentinel = Sentinel::builder().watch("rules.json").build()?;
//! let port = Dashboard::new("shop", "10.0.0.5:8080").allow_writes().join(&sentinel)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod commands;
mod heartbeat;
mod history;
mod nodes;
mod rules;
mod server;
mod setup;

use std::fmt;

use hyper::StatusCode;
pub use ipnet::IpNet;
pub(crate) use rules::UnsavedRules;
pub use setup::{CommandPort, Dashboard};

const LOG_TARGET: &str = "sentinel_std::dashboard";

/// The dashboard chooses its requests by this version of Java Sentinel, and ignores what follows the dash.
const VERSION: &str = "1.8.9-rust";

/// A command that was not carried out, and why.
#[derive(Debug)]
struct Denial {
    status: StatusCode,
    reason: String,
}

impl Denial {
    fn new(status: StatusCode, reason: impl fmt::Display) -> Self {
        Self { status, reason: reason.to_string() }
    }

    fn bad_request(reason: impl fmt::Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, reason)
    }

    fn forbidden(reason: impl fmt::Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, reason)
    }

    fn conflict(reason: impl fmt::Display) -> Self {
        Self::new(StatusCode::CONFLICT, reason)
    }
}
