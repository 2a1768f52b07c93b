//! Saving a rule file only if its permissions allow that, and under its old owner.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind},
    path::Path,
};

use crate::draft::Draft;

pub(super) fn draft(path: &Path, bytes: &[u8]) -> io::Result<Draft> {
    let old = fs::metadata(path)?;
    // A rename asks only the folder's permission, so the file's is asked here.
    if old.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    File::options().append(true).open(path)?;

    let draft = Draft::beside(path)?;
    keep_owner(draft.as_file(), &old)?;
    draft.write(bytes)
}

/// Only root can give a file away. Anybody else keeps at least its group.
#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let new = file.metadata()?;
    if (new.uid(), new.gid()) == (old.uid(), old.gid()) {
        return Ok(());
    }
    let kept = fchown(file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(file, None, Some(old.gid())));
    // The group makes no difference if it may do just what everybody may.
    let group_matters = (old.mode() >> 3 ^ old.mode()) & 0o7 != 0;
    if group_matters { kept } else { Ok(()) }
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) -> io::Result<()> {
    Ok(())
}
