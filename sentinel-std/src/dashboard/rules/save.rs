//! Replacing a rule file, so that a reader or a restart finds the old content or the new.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

/// The new content, on disk beside the file. Dropping it leaves no trace.
pub(super) struct Draft {
    file: NamedTempFile,
    /// With links resolved, so that they stay links.
    target: PathBuf,
}

impl Draft {
    pub fn write(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        let target = path.canonicalize()?;
        let old = fs::metadata(&target)?;
        // A rename asks only the folder's permission, so the file's is asked here.
        if old.permissions().readonly() {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        File::options().append(true).open(&target)?;

        let folder = target.parent().unwrap_or(&target);
        let mut file = tempfile::Builder::new().prefix(".sentinel-").tempfile_in(folder)?;
        keep_owner(file.as_file(), &old)?;
        file.as_file().set_permissions(old.permissions())?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(Self { file, target })
    }

    pub fn put_in_place(self) -> io::Result<()> {
        self.file.persist(&self.target)?;
        // The file is replaced whatever comes of this, and not every platform can sync a folder.
        let _ = self.target.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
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
