//! Work that may have to wait for the network, the disk or the console, kept off the tick's thread.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How often a worker may say that it has dropped something.
const WARNING_PERIOD: Duration = Duration::from_secs(5);

/// Where work gathers, until the worker takes all of it at once.
#[derive(Default)]
pub(super) struct Mailbox<T> {
    state: Mutex<MailboxState<T>>,
    changed: Condvar,
}

#[derive(Default)]
struct MailboxState<T> {
    work: Option<T>,
    is_worker_busy: bool,
    is_closed: bool,
}

impl<T: Default> Mailbox<T> {
    /// Never waits for the worker. Once that has gone, it does nothing.
    pub fn post(&self, add: impl FnOnce(&mut T)) {
        let mut state = self.lock();
        if !state.is_closed {
            add(state.work.get_or_insert_default());
            drop(state);
            self.changed.notify_all();
        }
    }
}

impl<T> Mailbox<T> {
    /// Whether its worker has finished for good.
    pub fn is_done(&self) -> bool {
        let state = self.lock();
        state.is_closed && state.work.is_none() && !state.is_worker_busy
    }

    /// Waits for all that was posted to be done, but no longer than `limit`.
    pub fn flush(&self, limit: Duration) {
        let is_busy = |state: &mut MailboxState<T>| state.work.is_some() || state.is_worker_busy;
        drop(self.changed.wait_timeout_while(self.lock(), limit, is_busy));
    }

    fn lock(&self) -> MutexGuard<'_, MailboxState<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` once it is closed and empty.
    fn next_work(&self) -> Option<T> {
        let mut state = self.lock();
        state.is_worker_busy = false;
        self.changed.notify_all();
        let state =
            self.changed.wait_while(state, |state| state.work.is_none() && !state.is_closed);
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        state.is_worker_busy = state.work.is_some();
        state.work.take()
    }
}

/// A thread that empties a mailbox. Dropping it waits for the last of the work.
pub(super) struct Worker<T> {
    pub mailbox: Arc<Mailbox<T>>,
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Worker<T> {
    pub fn start(
        name: &str,
        mailbox: Arc<Mailbox<T>>,
        mut work: impl FnMut(T) + Send + 'static,
    ) -> io::Result<Self> {
        let own = mailbox.clone();
        let run = move || std::iter::from_fn(|| own.next_work()).for_each(&mut work);
        Ok(Worker { mailbox, thread: Some(thread::Builder::new().name(name.into()).spawn(run)?) })
    }
}

impl<T> Worker<T> {
    /// Ends a pause that the work takes by parking its thread.
    pub fn hurry(&self) {
        self.thread.iter().for_each(|thread| thread.thread().unpark());
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        self.mailbox.lock().is_closed = true;
        self.mailbox.changed.notify_all();
        self.hurry();
        // A panic there has been printed already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// A queue that drops its oldest items to weigh no more than `CAPACITY`. The newest always stays.
pub(super) struct BoundedQueue<T, const CAPACITY: usize> {
    items: VecDeque<(T, usize)>,
    weight: usize,
    pub dropped: usize,
}

impl<T, const CAPACITY: usize> Default for BoundedQueue<T, CAPACITY> {
    fn default() -> Self {
        BoundedQueue { items: VecDeque::new(), weight: 0, dropped: 0 }
    }
}

impl<T, const CAPACITY: usize> BoundedQueue<T, CAPACITY> {
    pub fn push(&mut self, item: T, weight: usize) {
        self.weight += weight;
        while let Some((_, oldest)) = self.items.pop_front_if(|_| self.weight > CAPACITY) {
            self.weight -= oldest;
            self.dropped += 1;
        }
        self.items.push_back((item, weight));
    }

    pub fn into_items(self) -> impl Iterator<Item = T> {
        self.items.into_iter().map(|(item, _)| item)
    }
}

/// Counts what keeps happening, so that it gets a warning at once and then only now and again.
#[derive(Default)]
pub(super) struct Throttle {
    count: usize,
    warned_at: Option<Instant>,
}

impl Throttle {
    /// When a warning is due, gives the count since the last.
    pub fn add(&mut self, count: usize) -> Option<usize> {
        self.count += count;
        let is_due =
            self.count > 0 && self.warned_at.is_none_or(|time| time.elapsed() >= WARNING_PERIOD);
        is_due.then(|| {
            self.warned_at = Some(Instant::now());
            std::mem::take(&mut self.count)
        })
    }
}

#[test]
fn a_stuck_worker_holds_up_no_post_and_then_gets_the_newest_that_fit() {
    use std::sync::mpsc::channel;

    let ((release, released), (report, reports)) = (channel::<()>(), channel());
    let work = move |queue: BoundedQueue<u32, 10>| {
        report.send((queue.dropped, Vec::from_iter(queue.into_items()))).unwrap();
        let _ = released.recv();
    };
    let worker = Worker::start("test", Arc::default(), work).unwrap();
    worker.mailbox.post(|queue| queue.push(0, 11));
    assert_eq!(reports.recv().unwrap(), (0, vec![0]));
    (1..=100).for_each(|item| worker.mailbox.post(|queue| queue.push(item, 3)));
    drop((release, worker));
    assert_eq!(Vec::from_iter(reports), [(97, vec![98, 99, 100])]);
}
