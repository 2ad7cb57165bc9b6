//! A file that is replaced whole or not at all, and that only one process may have.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::engine::Result;
use crate::xml::Source;

pub(super) struct AtomicFile {
    path: PathBuf,
    /// The file that has the path now, locked.
    locked: Option<File>,
}

impl AtomicFile {
    /// Gives the text too, if the file exists. It makes none.
    pub fn open(path: &str) -> Result<(AtomicFile, Option<String>)> {
        let Some(metadata) = fs::metadata(path).map(Some).or_else(none_if_missing)? else {
            let file = AtomicFile { path: path.into(), locked: None };
            File::create(file.draft())
                .map_err(|cause| format!("its folder takes no file: {cause}"))?;
            fs::remove_file(file.draft())?;
            return Ok((file, None));
        };
        if !metadata.is_file() {
            return Err("it is not a regular file".into());
        }
        let (path, locked) = (fs::canonicalize(path)?, File::open(path)?);
        let is_taken = matches!(locked.try_lock(), Err(TryLockError::WouldBlock));
        // Another node may have replaced it just now, and moved its lock to the new file.
        if is_taken || locked.metadata()?.ino() != fs::metadata(&path)?.ino() {
            return Err("another node is using it".into());
        }
        let text = Source::read("", &path)?.text;
        Ok((AtomicFile { path, locked: Some(locked) }, Some(text)))
    }

    /// Returns once the disk has it.
    pub fn replace(&mut self, text: &str) -> Result<()> {
        // What could not be read again must not take the place of what can.
        Source::new("", text)?;
        let mut draft = File::create(self.draft())?;
        // Not every file system has locks.
        let _ = draft.try_lock();
        if let Some(old) = &self.locked {
            draft.set_permissions(old.metadata()?.permissions())?;
        }
        draft.write_all(text.as_bytes())?;
        draft.sync_all()?;
        fs::rename(self.draft(), &self.path)?;
        self.locked = Some(draft);
        Ok(File::open(self.path.with_file_name("."))?.sync_all()?)
    }

    fn draft(&self) -> PathBuf {
        Path::with_added_extension(&self.path, "new")
    }
}

fn none_if_missing<T>(error: io::Error) -> io::Result<Option<T>> {
    if error.kind() == io::ErrorKind::NotFound { Ok(None) } else { Err(error) }
}
