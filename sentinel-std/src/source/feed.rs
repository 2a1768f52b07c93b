//! Carries one source's rules into an instance, and keeps its status.

use std::{
    any::Any,
    panic::{self, AssertUnwindSafe},
    sync::Mutex,
    time::SystemTime,
};

use sentinel_nostd::{Clock, LoadError, Owner};

use super::{RuleSource, SourceError, SourceResult, SourceStatus, error::Escaped};
use crate::{RuleError, RuleSet, Sentinel, events::reload, instance::WeakSentinel, sync::lock};

/// The longest rest of a source that keeps panicking, in polls: a minute.
const LONGEST_REST: u32 = 300;

pub(super) struct Feed {
    /// Held from reading to loading, so that older rules never overtake newer ones.
    reader: Mutex<Reader>,
    status: Mutex<SourceStatus>,
    /// Absent unless the source is a file.
    #[cfg(feature = "dashboard")]
    pub file: Option<crate::RuleFile>,
}

struct Reader {
    source: Box<dyn RuleSource>,
    /// Every panic prints a message, so the polls skipped after one double each time.
    last_rest: u32,
    rest_left: u32,
    postponed: Option<Postponed>,
}

/// Sound rules that the instance could not take when they came.
enum Postponed {
    /// Until the instance's load count moves on from this one: another load may make room.
    NoRoom(RuleSet, u64),
    /// Until the next poll: somebody was loading straight into the engine.
    Busy(RuleSet),
}

impl Postponed {
    fn of(rules: RuleSet, refused: &RuleError, load_count: u64) -> Option<Self> {
        match refused.load_error()? {
            LoadError::NoRoom { .. } => Some(Self::NoRoom(rules, load_count)),
            LoadError::Busy => Some(Self::Busy(rules)),
            _ => None,
        }
    }

    fn is_due(&self, load_count: u64) -> bool {
        !matches!(self, Self::NoRoom(_, then) if *then == load_count)
    }

    fn into_rules(self) -> RuleSet {
        let (Self::NoRoom(rules, _) | Self::Busy(rules)) = self;
        rules
    }
}

impl Reader {
    fn read(&mut self) -> SourceResult {
        self.rest_left = 0;
        let read = panic::catch_unwind(AssertUnwindSafe(|| self.source.read()));
        read.unwrap_or_else(|panic| self.rest_after(&*panic))
    }

    fn poll(&mut self) -> Option<SourceResult> {
        if self.rest_left > 0 {
            self.rest_left -= 1;
            // The panic may have swallowed a change.
            return (self.rest_left == 0).then(|| self.read());
        }
        match panic::catch_unwind(AssertUnwindSafe(|| self.source.poll())) {
            Ok(news) => {
                self.last_rest = 0;
                news
            }
            Err(panic) => Some(self.rest_after(&*panic)),
        }
    }

    fn rest_after(&mut self, panic: &(dyn Any + Send)) -> SourceResult {
        self.last_rest = (2 * self.last_rest).clamp(1, LONGEST_REST);
        self.rest_left = self.last_rest;
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or_else(|| panic.downcast_ref::<&str>().copied());
        Err(format!("the source panicked: {}", message.unwrap_or("no message")).into())
    }
}

impl Feed {
    /// Makes the first load. Its failure is the caller's to report, and is not logged.
    pub fn open<C: Clock, H>(
        owner: Owner,
        source: Box<dyn RuleSource>,
        sentinel: &Sentinel<C, H>,
    ) -> Result<Self, SourceError> {
        let status = SourceStatus {
            name: source.name(),
            owner,
            rules: 0,
            loaded_at: SystemTime::now(),
            loads: 0,
            failures: 0,
            error: None,
        };
        let feed = Self {
            #[cfg(feature = "dashboard")]
            file: super::rewriting::file_of(&*source),
            reader: Mutex::new(Reader { source, last_rest: 0, rest_left: 0, postponed: None }),
            status: Mutex::new(status),
        };
        let mut reader = lock(&feed.reader);
        feed.load(reader.read(), &mut reader, sentinel)?;
        drop(reader);
        Ok(feed)
    }

    pub fn status(&self) -> SourceStatus {
        lock(&self.status).clone()
    }

    pub fn reload<C: Clock, H>(&self, sentinel: &Sentinel<C, H>) -> Result<(), SourceError> {
        self.read_and_load(&mut lock(&self.reader), sentinel)
    }

    /// Holds off polls during `change`, and reloads if it succeeds.
    #[cfg(feature = "dashboard")]
    pub fn reload_after<C: Clock, H, E>(
        &self,
        sentinel: &Sentinel<C, H>,
        change: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let mut reader = lock(&self.reader);
        // A failure now is that of a later edit, and goes into the status.
        change().map(|()| drop(self.read_and_load(&mut reader, sentinel)))
    }

    fn read_and_load<C: Clock, H>(
        &self,
        reader: &mut Reader,
        sentinel: &Sentinel<C, H>,
    ) -> Result<(), SourceError> {
        let loaded = self.load(reader.read(), reader, sentinel);
        loaded.inspect_err(|error| self.note_failure(error))
    }

    pub fn poll<C: Clock, H>(&self, instance: &WeakSentinel<C, H>) {
        let mut reader = lock(&self.reader);
        // The instance is not held meanwhile: a source that hangs must not keep it alive.
        let news = reader.poll();
        if news.is_none() && reader.postponed.is_none() {
            return;
        }
        let Some(sentinel) = instance.upgrade() else { return };
        let retry = reader.postponed.take_if(|postponed| postponed.is_due(sentinel.load_count()));
        let Some(news) = news.or(retry.map(|retry| Ok(retry.into_rules()))) else { return };
        if let Err(error) = self.load(news, &mut reader, &sentinel) {
            self.note_failure(&error);
        }
    }

    fn load<C: Clock, H>(
        &self,
        news: SourceResult,
        reader: &mut Reader,
        sentinel: &Sentinel<C, H>,
    ) -> Result<(), SourceError> {
        let SourceStatus { name, owner, .. } = self.status();
        reader.postponed = None;
        let rules = news.map_err(|cause| SourceError::new(&name, cause))?;
        let loads_before = sentinel.load_count();
        if let Err(refused) = sentinel.load_set(owner, &rules) {
            reader.postponed = Postponed::of(rules, &refused, loads_before);
            return Err(SourceError::new(&name, refused));
        }
        let mut status = lock(&self.status);
        status.rules = rules.len();
        status.loaded_at = SystemTime::now();
        status.loads += 1;
        status.error = None;
        drop(status);
        reload::loaded(&self.status(), Escaped(&name));
        Ok(())
    }

    fn note_failure(&self, error: &SourceError) {
        if self.status().error.is_some_and(|standing| error.repeats(&standing)) {
            return;
        }
        let mut status = lock(&self.status);
        status.failures += 1;
        status.error = Some(error.clone());
        drop(status);
        reload::failed(&self.status());
    }
}

#[cfg(test)]
mod tests;
