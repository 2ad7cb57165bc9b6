//! The files of one start of the node, each of which begins with a load.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::file::RecordingFile;
use super::folder::{Destination, LimitedFile};
use crate::engine::{Error, Result};
use crate::mission::{Input, JournalEntry, JournalWish};

/// A folder with a limit holds about this many files, so that little goes with the oldest.
const FILES_IN_A_FOLDER: u64 = 10;

pub(super) struct RecordingSeries {
    destination: Destination,
    /// The first file, which the start of the node has made.
    first: Option<io::Result<LimitedFile>>,
    /// `None` after a failure.
    file: Option<RecordingFile>,
    path: PathBuf,
    /// The size of the file's load and checkpoint, once it is known.
    head_size: Option<u64>,
    /// The system's time when the steady clock read 0.
    origin: Duration,
    pub load_count: u64,
    pub wish: JournalWish,
}

impl RecordingSeries {
    pub fn new(path: &str, destination: Destination, first: io::Result<LimitedFile>) -> Self {
        RecordingSeries {
            destination,
            first: Some(first),
            file: None,
            path: path.into(),
            head_size: None,
            origin: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            load_count: 0,
            wish: JournalWish::More,
        }
    }

    pub fn append(&mut self, entry: JournalEntry) {
        match entry.input {
            Input::Load { .. } => {
                self.finish();
                (self.load_count, self.wish, self.head_size) =
                    (self.load_count + 1, JournalWish::More, None);
                self.file = self.begin(entry.clocks.steady).map_err(|error| self.fail(&error)).ok();
            }
            Input::Checkpoint(_) => self.head_size = None,
            _ => {
                self.with_file(|file| file.append(entry));
                return self.check_size();
            }
        }
        // The head goes to the disk at once, for nothing replays without it.
        self.with_file(|file| file.append(entry));
        self.sync();
    }

    fn begin(&mut self, steady: Duration) -> Result<RecordingFile> {
        let file = self.first.take().unwrap_or_else(|| self.destination.create())?;
        self.path = file.path.clone();
        // So that the new name outlives a loss of power. Not every file system can do it.
        let _ = File::open(self.path.with_file_name(".")).and_then(|folder| folder.sync_all());
        if self.destination.is_folder {
            log::info!("recording to `{}`", self.path.display());
        }
        RecordingFile::new(file, self.origin, steady)
    }

    pub fn sync(&mut self) {
        self.with_file(RecordingFile::sync);
        self.check_size();
    }

    fn check_size(&mut self) {
        if let Some(limit) = self.folder_limit()
            && let Some(size) = self.with_file(|file| file.size())
            && size.saturating_sub(*self.head_size.get_or_insert(size)) >= limit / FILES_IN_A_FOLDER
        {
            self.wish = JournalWish::RestartBetweenRuns;
        }
    }

    pub fn finish(&mut self) {
        self.with_file(RecordingFile::finish);
        self.file.take().into_iter().for_each(RecordingFile::close);
    }

    fn folder_limit(&self) -> Option<u64> {
        self.destination.limit.filter(|_| self.destination.is_folder)
    }

    fn with_file<T>(&mut self, work: impl FnOnce(&mut RecordingFile) -> Result<T>) -> Option<T> {
        work(self.file.as_mut()?).map_err(|error| self.fail(&error)).ok()
    }

    fn fail(&mut self, error: &Error) {
        // The `mcap` crate's own text does not say that the disk is full.
        let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        log::error!(
            "the recording `{}` ends here, and the mission goes on: {cause}",
            self.path.display()
        );
        self.file.take().into_iter().for_each(RecordingFile::close);
        // A file with no more than its head would fail again, and again for every run.
        let may_go_on = self.folder_limit().is_some() && self.head_size.is_some();
        self.wish = if may_go_on { JournalWish::RestartAtNextRun } else { JournalWish::End };
    }
}
