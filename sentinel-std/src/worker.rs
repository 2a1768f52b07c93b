//! A background thread that lives as long as its handle.

use std::{
    io,
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread,
    time::Duration,
};

/// Dropping it ends the thread after any step that is under way. It does not wait for that: the
/// step may be stuck in a read, or be the very code that drops the handle.
#[derive(Debug)]
pub(crate) struct Worker {
    _keep_alive: Sender<!>,
}

impl Worker {
    /// Runs `step` after each `pause`.
    pub fn spawn(
        name: &str,
        pause: Duration,
        mut step: impl FnMut() + Send + 'static,
    ) -> io::Result<Self> {
        let (keep_alive, dropped) = mpsc::channel();
        thread::Builder::new().name(name.into()).spawn(move || {
            while dropped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                step();
            }
        })?;
        Ok(Self { _keep_alive: keep_alive })
    }
}
