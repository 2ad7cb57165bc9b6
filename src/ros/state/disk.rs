//! A file that is replaced whole or not at all, and that only one process may have.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::engine::Result;
use crate::xml::Source;

const IN_USE: &str = "another node is using it";

pub(super) struct AtomicFile {
    path: PathBuf,
    /// The file that has the path now, locked.
    locked: Option<File>,
    /// Until there is such a file: its draft, locked.
    reserved: Option<File>,
}

impl AtomicFile {
    /// Gives the text too, if the file exists. It leaves none that was not there.
    pub fn open(path: &str) -> Result<(AtomicFile, Option<String>)> {
        let Some(metadata) = fs::metadata(path).map(Some).or_else(none_if_missing)? else {
            return Ok((AtomicFile::reserve(path)?, None));
        };
        if !metadata.is_file() {
            return Err("it is not a regular file".into());
        }
        let (path, locked) = (fs::canonicalize(path)?, File::open(path)?);
        let is_taken = matches!(locked.try_lock(), Err(TryLockError::WouldBlock));
        // Another node may have replaced it just now, and moved its lock to the new file.
        if is_taken || locked.metadata()?.ino() != fs::metadata(&path)?.ino() {
            return Err(IN_USE.into());
        }
        let text = Source::read("", &path)?.text;
        Ok((AtomicFile { path, locked: Some(locked), reserved: None }, Some(text)))
    }

    /// Returns once the disk has it.
    pub fn replace(&mut self, text: &str) -> Result<()> {
        // What could not be read again must not take the place of what can.
        Source::new("", text)?;
        let mut draft = self.reserved.take().map_or_else(|| File::create(self.draft()), Ok)?;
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

    fn reserve(path: &str) -> Result<AtomicFile> {
        if path.ends_with('/') {
            return Err("it names a folder".into());
        }
        // A link to a file that is yet to be made, as on a volume of its own.
        let path = fs::read_link(path)
            .map_or_else(|_| path.into(), |target| Path::new(path).with_file_name(target));
        let mut file = AtomicFile { path, locked: None, reserved: None };
        let draft = File::options().append(true).create(true).open(file.draft());
        let draft = draft.map_err(|cause| format!("its folder takes no file: {cause}"))?;
        if matches!(draft.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(IN_USE.into());
        }
        file.reserved.insert(draft).set_len(0)?;
        if file.path.exists() { Err(IN_USE.into()) } else { Ok(file) }
    }

    fn draft(&self) -> PathBuf {
        Path::with_added_extension(&self.path, "new")
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        // An empty draft that stays does no harm.
        let _ = self.reserved.as_ref().map(|_| fs::remove_file(self.draft()));
    }
}

fn none_if_missing<T>(error: io::Error) -> io::Result<Option<T>> {
    if error.kind() == io::ErrorKind::NotFound { Ok(None) } else { Err(error) }
}
