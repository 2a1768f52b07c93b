//! A rule file as a source.
//!
//! Each poll opens the path afresh and compares content. So it does not matter how the file was
//! replaced, how many symbolic links lead to it, or what its size and timestamps say.

use std::{fs, path};

use super::{RuleSource, SourceResult};
use crate::{RuleError, RuleFile};

/// How many more polls must find the same content before a write counts as finished.
const POLLS_TO_SETTLE: u8 = 2;

#[derive(PartialEq)]
enum Content {
    Bytes(Vec<u8>),
    Unreadable(RuleError),
    /// A folder, or a pipe, which could be read only once and might never answer.
    NotAFile,
}

pub(crate) struct FileSource {
    file: RuleFile,
    seen: Content,
    /// The polls left until `seen` is reported, or 0 if it has been.
    polls_left: u8,
}

impl FileSource {
    pub fn new(file: RuleFile) -> Self {
        // Links stay unresolved: swapping one is how a ConfigMap changes.
        let file = match (path::absolute(file.path()), file.kind()) {
            (Ok(path), Some(kind)) => RuleFile::of_kind(kind, path),
            (Ok(path), None) => RuleFile::new(path),
            (Err(_), _) => file,
        };
        Self { file, seen: Content::NotAFile, polls_left: 0 }
    }

    #[cfg(feature = "dashboard")]
    pub fn file(&self) -> &RuleFile {
        &self.file
    }

    fn look(&self) -> Content {
        if fs::metadata(self.file.path()).is_ok_and(|found| !found.is_file()) {
            return Content::NotAFile;
        }
        self.file.read_bytes().map_or_else(Content::Unreadable, Content::Bytes)
    }

    fn parse_seen(&self) -> SourceResult {
        match &self.seen {
            Content::Bytes(bytes) => Ok(self.file.parse(bytes)?),
            Content::Unreadable(error) => Err(Box::new(error.clone())),
            Content::NotAFile => Err("only a regular file can be watched".into()),
        }
    }

    /// JSON that is cut short is never valid, where YAML and TOML often are.
    fn shows_its_end(&self) -> bool {
        self.file.path().extension().is_some_and(|extension| extension == "json")
    }
}

impl RuleSource for FileSource {
    fn name(&self) -> String {
        self.file.path().to_string_lossy().into_owned()
    }

    fn read(&mut self) -> SourceResult {
        (self.seen, self.polls_left) = (self.look(), 0);
        self.parse_seen()
    }

    fn poll(&mut self) -> Option<SourceResult> {
        let content = self.look();
        if content == self.seen {
            self.polls_left = self.polls_left.checked_sub(1)?;
            return (self.polls_left == 0).then(|| self.parse_seen());
        }
        (self.seen, self.polls_left) = (content, POLLS_TO_SETTLE);
        if !self.shows_its_end() {
            return None;
        }
        // The second look catches a read that raced a write, and got some of each version.
        let rules = self.parse_seen().ok().filter(|_| self.look() == self.seen)?;
        self.polls_left = 0;
        Some(Ok(rules))
    }
}

#[cfg(test)]
mod tests;
