//! The queue between a mission's journal and the thread that writes it.

use std::io;
use std::io::ErrorKind::{QuotaExceeded, StorageFull};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::folder::Destination;
use super::series::RecordingSeries;
use crate::mission::{Input, JournalEntry, JournalWish, Mission, NamedChange};
use crate::protocol::{PluginAnswer, SavedValue};

/// What is written reaches the disk this often, and so outlives a crash.
const SYNC_PERIOD: Duration = Duration::from_millis(500);

/// A recorder that falls this far behind ends the recording, not the mission.
const MAX_BACKLOG_BYTES: usize = 256 << 20;

/// How long an exit waits for a recorder that is behind.
const EXIT_WAIT: Duration = Duration::from_millis(1500);

/// An entry with its weight, or `None` for the end.
type Queued = Option<(JournalEntry, usize)>;

struct RecorderState {
    backlog_bytes: AtomicUsize,
    /// With how many loads had been written, since a wish is out of date once another is on its way.
    wish: Mutex<(u64, JournalWish)>,
    exit_by: OnceLock<Instant>,
}

/// Dropping it waits for the file to be finished.
pub(crate) struct Recorder {
    sender: Sender<Queued>,
    state: Arc<RecorderState>,
    thread: Option<JoinHandle<()>>,
}

impl Recorder {
    /// Records `mission` to a file that must not exist yet, or to a folder. `limit` is in bytes.
    pub fn start(path: &str, limit: Option<u64>, mission: &mut Mission) -> io::Result<Recorder> {
        let destination = Destination::new(path, limit);
        let first = match destination.create() {
            // The thread reports it, as it would a disk that fills later.
            Err(full) if matches!(full.kind(), StorageFull | QuotaExceeded) => Err(full),
            created => Ok(created?),
        };
        let series = RecordingSeries::new(path, destination, first);
        let (backlog_bytes, wish) = (AtomicUsize::new(0), Mutex::new((0, JournalWish::More)));
        let state = Arc::new(RecorderState { backlog_bytes, wish, exit_by: OnceLock::new() });
        let ((sender, receiver), shared) = (mpsc::channel(), state.clone());
        let thread = thread::Builder::new()
            .name("recorder".into())
            .spawn(move || write(series, receiver, &shared))?;
        let (name, entries, shared, mut load_count) =
            (path.to_owned(), sender.clone(), state.clone(), 0);
        mission.keep_journal(move |mut entry| {
            load_count += u64::from(matches!(entry.input, Input::Load { .. }));
            let weight = weight(&mut entry);
            if shared.backlog_bytes.fetch_add(weight, Ordering::Relaxed) > MAX_BACKLOG_BYTES {
                log::error!(
                    "the recording `{name}` ends here, and the mission goes on: 256 MiB wait to be written, so the run makes more than the disk or the processor can take"
                );
                return JournalWish::End;
            }
            match (entries.send(Some((entry, weight))), *shared.wish.lock().unwrap_or_else(PoisonError::into_inner)) {
                (Err(_), _) => JournalWish::End,
                (Ok(()), (count, wish)) if count == load_count => wish,
                (Ok(()), _) => JournalWish::More,
            }
        });
        Ok(Recorder { sender, state, thread: Some(thread) })
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.state.exit_by.get_or_init(|| Instant::now() + EXIT_WAIT);
        let _ = self.sender.send(None);
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            log::error!("the recorder's thread panicked");
        }
    }
}

/// About the memory that an entry holds on to.
fn weight(entry: &mut JournalEntry) -> usize {
    let transitions =
        entry.transitions.iter().map(Vec::len).sum::<usize>() * size_of::<NamedChange>();
    let writes = entry.answers.iter().flat_map(|answer| &answer.writes);
    let written =
        writes.filter_map(|write| write.value.as_ref()).map(SavedValue::weight).sum::<usize>();
    size_of::<JournalEntry>()
        + entry.answers.len() * size_of::<PluginAnswer>()
        + written
        + transitions
        + entry.messages_mut().map(|message| message.cdr().len()).sum::<usize>()
}

fn write(mut series: RecordingSeries, entries: Receiver<Queued>, state: &RecorderState) {
    // When what has been written is due on the disk.
    let mut sync_at: Option<Instant> = None;
    while series.wish != JournalWish::End {
        let wait =
            sync_at.map_or(Duration::MAX, |time| time.saturating_duration_since(Instant::now()));
        match entries.recv_timeout(wait) {
            Ok(Some(_)) if state.exit_by.get().is_some_and(|time| *time <= Instant::now()) => {
                log::error!(
                    "the recording lacks the end of the run: the exit does not wait for a recorder that is behind"
                );
                break;
            }
            Ok(Some((entry, weight))) => {
                series.append(entry);
                state.backlog_bytes.fetch_sub(weight, Ordering::Relaxed);
                sync_at.get_or_insert_with(|| Instant::now() + SYNC_PERIOD);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Ok(None) | Err(RecvTimeoutError::Disconnected) => break,
        }
        if sync_at.take_if(|time| *time <= Instant::now()).is_some() {
            series.sync();
        }
        *state.wish.lock().unwrap_or_else(PoisonError::into_inner) =
            (series.load_count, series.wish);
    }
    series.finish();
}
