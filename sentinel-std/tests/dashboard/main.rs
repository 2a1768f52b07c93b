//! The command port and the heartbeat, over loopback.

mod access;
mod figures;
mod heartbeat;
mod layouts;
mod listing;
mod pushes;
mod recorded;
mod saving;
mod stale_lists;
mod support;
mod top;
