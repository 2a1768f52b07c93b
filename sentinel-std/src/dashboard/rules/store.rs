//! Where pushed rules are kept: in watched files, or else in memory.

use std::{
    fmt::Display,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use hyper::StatusCode;
use sentinel_nostd::{Clock, Owner, RuleKind};

use super::{intent::out_of_date, row::Standing, save};
use crate::{
    RuleError, RuleFile, Sentinel,
    dashboard::Denial,
    rule_set::{FileKind, edit::RuleText},
    sync::lock,
};

/// What has been pushed to an instance that watches no file. The instance keeps it, so that the
/// rules can still be edited after it has left the dashboard and joined again.
pub(crate) type UnsavedRules = Mutex<Option<Arc<RuleText>>>;

pub(super) enum Store {
    ReadOnly,
    /// The rules belong to the owner that one more watched source would be.
    Memory(Owner),
    /// The places of the files among the watched sources.
    Files(Vec<usize>),
}

/// The rules that a push of one kind edits, as they are now.
pub(super) struct Editable {
    pub owner: Owner,
    pub text: Arc<RuleText>,
    file: Option<(usize, RuleFile)>,
}

impl Store {
    pub fn new<C: Clock, H>(
        sentinel: &Sentinel<C, H>,
        allows_writes: bool,
        chosen: &[PathBuf],
    ) -> Result<Self, String> {
        let watches = sentinel.watches().iter().enumerate();
        let files: Vec<_> =
            watches.filter_map(|(place, watch)| Some((place, watch.file()?))).collect();
        let place_of = |path: &PathBuf| {
            let found = files.iter().find(|(_, file)| is_same_file(file.path(), path));
            let place = found.map(|&(place, _)| place);
            place.ok_or_else(|| {
                format!("{path:?} cannot be saved to: the instance does not watch it")
            })
        };
        let chosen: Vec<_> = chosen.iter().map(place_of).collect::<Result<_, _>>()?;
        Ok(match (allows_writes, chosen.is_empty(), files.is_empty()) {
            (false, ..) => Self::ReadOnly,
            (true, false, _) => Self::Files(chosen),
            (true, true, false) => Self::Files(files.iter().map(|&(place, _)| place).collect()),
            (true, true, true) => {
                let number = sentinel.watches().len().try_into();
                Self::Memory(Owner::Watched(
                    number.map_err(|_| "an instance takes at most 256 sources")?,
                ))
            }
        })
    }

    pub fn standing_of_others(&self) -> Standing {
        if let Self::ReadOnly = self { Standing::OnDisplay } else { Standing::Foreign }
    }

    /// A file is read afresh, so that an edit by hand counts even before the watcher has seen it.
    pub fn open<C: Clock, H>(
        &self,
        sentinel: &Sentinel<C, H>,
        kind: RuleKind,
    ) -> Result<Editable, Denial> {
        match self {
            Self::ReadOnly => Err(Denial::forbidden("this machine's rules are read-only")),
            Self::Memory(owner) => {
                let empty =
                    || RuleText::parse(RuleFile::new("pushed rules"), b"{}".into()).map(Arc::new);
                let text = lock(sentinel.unsaved_rules()).clone().map_or_else(empty, Ok);
                Ok(Editable { owner: *owner, text: text.map_err(Denial::conflict)?, file: None })
            }
            Self::Files(places) => {
                let watches = sentinel.watches();
                let found =
                    places.iter().find_map(|&place| Some((place, watches[place].file_for(kind)?)));
                let (place, file) = found.ok_or_else(|| {
                    let kind = FileKind::from(kind);
                    Denial::conflict(format_args!("this machine has no file for {kind} rules"))
                })?;
                let text = read(file).map_err(|fault| {
                    Denial::conflict(format_args!("mend the file first: {fault}"))
                })?;
                let owner = watches[place].status().owner;
                Ok(Editable { owner, text: Arc::new(text), file: Some((place, file.clone())) })
            }
        }
    }
}

impl Editable {
    /// Puts `new` in force and in the place of these rules, or does neither.
    pub fn replace<C: Clock, H>(
        &self,
        sentinel: &Sentinel<C, H>,
        new: RuleText,
    ) -> Result<(), Denial> {
        let load = || sentinel.load_set(self.owner, new.rules()).map_err(Denial::bad_request);
        let Some((place, file)) = &self.file else {
            let mut kept = lock(sentinel.unsaved_rules());
            if kept.as_ref().is_some_and(|kept| !Arc::ptr_eq(kept, &self.text)) {
                return Err(out_of_date());
            }
            load()?;
            *kept = Some(Arc::new(new));
            return Ok(());
        };
        // What is likely to fail comes first: writing, then loading. Only the rename is left after them.
        let draft = save::draft(file.path(), new.bytes()).map_err(|error| unsaved(file, error))?;
        sentinel.watches()[*place].rewrite(sentinel, || {
            load()?;
            let saved = match file.read_bytes() {
                Ok(bytes) if bytes == self.text.bytes() => {
                    draft.put_in_place().map_err(|error| unsaved(file, error))
                }
                _ => Err(out_of_date()),
            };
            saved.inspect_err(|_| drop(sentinel.load_set(self.owner, self.text.rules())))
        })
    }
}

pub(super) fn read(file: &RuleFile) -> Result<RuleText, RuleError> {
    // A pipe put in its place might never answer.
    if fs::metadata(file.path()).is_ok_and(|found| !found.is_file()) {
        return Err(RuleError::new("it is not a regular file").in_file(file.path()));
    }
    RuleText::parse(file.clone(), file.read_bytes()?)
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

fn unsaved(file: &RuleFile, cause: impl Display) -> Denial {
    Denial::new(StatusCode::INTERNAL_SERVER_ERROR, format_args!("{file} cannot be saved: {cause}"))
}
