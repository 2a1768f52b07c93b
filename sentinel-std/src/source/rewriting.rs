//! A watched file that the instance itself writes to.

use std::any::Any;

use sentinel_nostd::{Clock, RuleKind};

use super::{FileSource, RuleSource, SourceStatus, Watch};
use crate::{RuleFile, Sentinel};

pub(super) fn file_of(source: &dyn RuleSource) -> Option<RuleFile> {
    (source as &dyn Any).downcast_ref().map(FileSource::file).cloned()
}

impl Watch {
    pub fn status(&self) -> SourceStatus {
        self.feed.status()
    }

    pub fn file(&self) -> Option<&RuleFile> {
        self.feed.file.as_ref()
    }

    /// The file, if it can hold rules of `kind`.
    pub fn file_for(&self, kind: RuleKind) -> Option<&RuleFile> {
        self.file().filter(|file| file.kind().is_none_or(|only| only == kind.into()))
    }

    /// Lets `write` replace the file while the watcher looks away. The watcher then takes the new
    /// content as seen, and does not report it a second time.
    pub fn rewrite<C: Clock, H, E>(
        &self,
        sentinel: &Sentinel<C, H>,
        write: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        self.feed.reload_after(sentinel, write)
    }
}
