//! Writing a recording, on a thread of its own so that no tick waits for the disk.

mod file;
mod status;

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::engine::Result;
use crate::robot::{Entry, Runner};
use file::RecordingFile;

/// What is written reaches the disk this often, and so outlives a crash.
const SYNC_PERIOD: Duration = Duration::from_millis(500);

/// A disk that falls this far behind ends the recording, not the mission.
const MAX_BACKLOG_BYTES: usize = 256 << 20;

/// Dropping it, after the runner, waits for the file to be finished.
pub(crate) struct Recorder(Option<JoinHandle<()>>);

impl Recorder {
    /// Records `runner` to a file that must not exist yet.
    pub fn start(path: &str, runner: &mut Runner) -> io::Result<Recorder> {
        let file = File::create_new(path)?;
        let (sender, receiver) = mpsc::channel();
        let backlog = Arc::new(AtomicUsize::new(0));
        let (name, written) = (path.to_owned(), backlog.clone());
        let thread = thread::Builder::new().name("recorder".into()).spawn(move || {
            if let Err(cause) = write(file, receiver, &written) {
                log::error!("the recording `{name}` ends here, and the mission goes on: {cause}");
            }
        })?;
        let name = path.to_owned();
        runner.keep_journal(move |mut entry| {
            let weight = weight(&mut entry);
            if backlog.fetch_add(weight, Ordering::Relaxed) > MAX_BACKLOG_BYTES {
                log::error!("the recording `{name}` ends here, and the mission goes on: the disk is 256 MiB behind");
                return false;
            }
            sender.send((entry, weight)).is_ok()
        });
        Ok(Recorder(Some(thread)))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if self.0.take().is_some_and(|thread| thread.join().is_err()) {
            log::error!("the recorder's thread panicked");
        }
    }
}

/// About the memory that an entry holds on to.
fn weight(entry: &mut Entry) -> usize {
    const OF_A_TRANSITION: usize = 128;
    let transitions = entry.transitions.iter().map(Vec::len).sum::<usize>() * OF_A_TRANSITION;
    size_of::<Entry>()
        + transitions
        + entry.messages_mut().map(|message| message.cdr().len()).sum::<usize>()
}

fn write(file: File, entries: Receiver<(Entry, usize)>, backlog: &AtomicUsize) -> Result<()> {
    let mut file = RecordingFile::new(file)?;
    // When what has been written is due on the disk.
    let mut sync_at: Option<Instant> = None;
    loop {
        let wait =
            sync_at.map_or(Duration::MAX, |time| time.saturating_duration_since(Instant::now()));
        match entries.recv_timeout(wait) {
            Ok((entry, weight)) => {
                file.append(entry)?;
                backlog.fetch_sub(weight, Ordering::Relaxed);
                sync_at.get_or_insert_with(|| Instant::now() + SYNC_PERIOD);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return file.finish(),
        }
        if sync_at.take_if(|time| *time <= Instant::now()).is_some() {
            file.sync()?;
        }
    }
}
