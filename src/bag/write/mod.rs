//! Writing a recording, on a thread of its own so that no tick waits for the disk.

mod file;
mod payloads;
mod status;

use std::fs::File;
use std::io;
use std::io::ErrorKind::{QuotaExceeded, StorageFull};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::engine::Result;
use crate::mission::{Input, JournalEntry, Mission};
use file::RecordingFile;

/// What is written reaches the disk this often, and so outlives a crash.
const SYNC_PERIOD: Duration = Duration::from_millis(500);

/// A disk that falls this far behind ends the recording, not the mission.
const MAX_BACKLOG_BYTES: usize = 256 << 20;

/// An entry with its weight, or `None` for the end.
type Queued = Option<(JournalEntry, usize)>;

/// Dropping it waits for the file to be finished.
pub(crate) struct Recorder {
    sender: Sender<Queued>,
    thread: Option<JoinHandle<()>>,
}

impl Recorder {
    /// Records `mission` to a file that must not exist yet.
    pub fn start(path: &str, mission: &mut Mission) -> io::Result<Recorder> {
        let file = match File::create_new(path) {
            // The thread reports it, as it would a disk that fills later.
            Err(full) if matches!(full.kind(), StorageFull | QuotaExceeded) => Err(full),
            created => Ok(created?),
        };
        let (sender, receiver) = mpsc::channel();
        let backlog = Arc::new(AtomicUsize::new(0));
        let (name, written) = (path.to_owned(), backlog.clone());
        let thread = thread::Builder::new().name("recorder".into()).spawn(move || {
            sync_folder_of(name.as_ref());
            if let Err(error) = write(file, receiver, &written) {
                // The `mcap` crate's own text does not say that the disk is full.
                let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
                log::error!("the recording `{name}` ends here, and the mission goes on: {cause}");
            }
        })?;
        let (name, entries) = (path.to_owned(), sender.clone());
        mission.keep_journal(move |mut entry| {
            let weight = weight(&mut entry);
            if backlog.fetch_add(weight, Ordering::Relaxed) > MAX_BACKLOG_BYTES {
                log::error!("the recording `{name}` ends here, and the mission goes on: the disk is 256 MiB behind");
                return false;
            }
            entries.send(Some((entry, weight))).is_ok()
        });
        Ok(Recorder { sender, thread: Some(thread) })
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let _ = self.sender.send(None);
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            log::error!("the recorder's thread panicked");
        }
    }
}

/// So that a new file's name outlives a loss of power. Not every file system can do it.
fn sync_folder_of(file: &Path) {
    let _ = File::open(file.with_file_name(".")).and_then(|folder| folder.sync_all());
}

/// About the memory that an entry holds on to.
fn weight(entry: &mut JournalEntry) -> usize {
    const OF_A_TRANSITION: usize = 128;
    let transitions = entry.transitions.iter().map(Vec::len).sum::<usize>() * OF_A_TRANSITION;
    size_of::<JournalEntry>()
        + transitions
        + entry.messages_mut().map(|message| message.cdr().len()).sum::<usize>()
}

fn write(file: io::Result<File>, entries: Receiver<Queued>, backlog: &AtomicUsize) -> Result<()> {
    let mut file = RecordingFile::new(file?)?;
    // When what has been written is due on the disk.
    let mut sync_at: Option<Instant> = None;
    loop {
        let wait =
            sync_at.map_or(Duration::MAX, |time| time.saturating_duration_since(Instant::now()));
        match entries.recv_timeout(wait) {
            Ok(Some((entry, weight))) => {
                // The load goes to the disk at once, for nothing replays without it.
                let delay = if matches!(entry.input, Input::Load { .. }) {
                    Duration::ZERO
                } else {
                    SYNC_PERIOD
                };
                file.append(entry)?;
                backlog.fetch_sub(weight, Ordering::Relaxed);
                sync_at.get_or_insert_with(|| Instant::now() + delay);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Ok(None) | Err(RecvTimeoutError::Disconnected) => return file.finish(),
        }
        if sync_at.take_if(|time| *time <= Instant::now()).is_some() {
            file.sync()?;
        }
    }
}
