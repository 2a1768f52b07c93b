//! Replacing a file, so that a reader or a restart finds the old content or the new, and never a part.
//!
//! It is public only for the `sentinel` command, and no part of the API.

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    path::{self, Path, PathBuf},
};

use tempfile::NamedTempFile;

/// A file's new content, on disk beside it. Dropping it leaves no trace.
#[derive(Debug)]
pub struct Draft {
    file: NamedTempFile,
    /// With links resolved, so that they stay links.
    target: PathBuf,
    old_permissions: Option<Permissions>,
}

impl Draft {
    /// An empty draft of the file at `path`, which need not exist.
    pub fn beside(path: &Path) -> io::Result<Self> {
        let target = path.canonicalize().or_else(|_| path::absolute(path))?;
        let old_permissions = fs::metadata(&target).ok().map(|old| old.permissions());
        let folder = target.parent().unwrap_or(&target);
        let mut builder = tempfile::Builder::new();
        builder.prefix(".sentinel-");
        let file = match old_permissions {
            // Private until it gets those.
            Some(_) => builder.tempfile_in(folder)?,
            None => builder.make_in(folder, |path| File::create_new(path))?,
        };
        Ok(Self { file, target, old_permissions })
    }

    /// The draft on disk.
    pub fn as_file(&self) -> &File {
        self.file.as_file()
    }

    /// Gives it the old file's permissions and its content.
    pub fn write(mut self, bytes: &[u8]) -> io::Result<Self> {
        if let Some(permissions) = self.old_permissions.take() {
            self.as_file().set_permissions(permissions)?;
        }
        self.file.write_all(bytes)?;
        self.as_file().sync_all()?;
        Ok(self)
    }

    /// Renames it over the file.
    pub fn put_in_place(self) -> io::Result<()> {
        self.file.persist(&self.target)?;
        // The file is replaced whatever comes of this, and not every platform can sync a folder.
        let _ = self.target.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}
