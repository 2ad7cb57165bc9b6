//! How other threads, the middleware's among them, tell the host that it has work.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::Wake;
use std::time::Duration;

/// What the host sleeps on. Parking the thread would not do: a node that blocks in its tick could
/// use the wake-up up.
#[derive(Default)]
pub(crate) struct Wakeup {
    is_due: Mutex<bool>,
    condvar: Condvar,
}

impl Wakeup {
    pub fn notify(&self) {
        let mut is_due = self.is_due.lock().unwrap_or_else(PoisonError::into_inner);
        if !std::mem::replace(&mut *is_due, true) {
            drop(is_due);
            self.condvar.notify_one();
        }
    }

    /// Returns at once if there has been a notification since the last call.
    pub fn wait(&self, limit: Duration) {
        let is_due = self.is_due.lock().unwrap_or_else(PoisonError::into_inner);
        let woken = self.condvar.wait_timeout_while(is_due, limit, |is_due| !*is_due);
        *woken.unwrap_or_else(PoisonError::into_inner).0 = false;
    }
}

/// More than any queue holds. Under a flood the count would grow for good, and take as long to undo.
const MAX_PENDING: usize = 1024;

/// How many things one source has for the host.
pub(crate) struct Pending {
    count: AtomicUsize,
    /// Whether they wait until something else wakes the host.
    is_quiet: AtomicBool,
    wakeup: Arc<Wakeup>,
}

impl Pending {
    pub fn new(wakeup: &Arc<Wakeup>) -> Arc<Self> {
        Arc::new(Pending {
            count: AtomicUsize::new(0),
            is_quiet: false.into(),
            wakeup: wakeup.clone(),
        })
    }

    pub fn add(&self, count: usize) {
        let add = |known: usize| Some(known.saturating_add(count).min(MAX_PENDING));
        let _ = self.count.fetch_update(Ordering::Release, Ordering::Relaxed, add);
        self.notify();
    }

    fn notify(&self) {
        if !self.is_quiet.load(Ordering::SeqCst) {
            self.wakeup.notify();
        }
    }

    pub fn set_quiet(&self, is_quiet: bool) {
        if self.is_quiet.swap(is_quiet, Ordering::SeqCst) && !is_quiet {
            self.wakeup.notify();
        }
    }

    pub fn has_any(&self) -> bool {
        self.count.load(Ordering::Acquire) > 0
    }

    /// Whether there were any.
    pub fn take_all(&self) -> bool {
        self.count.swap(0, Ordering::Acquire) > 0
    }

    /// The first thing that `take` finds. The count may be too high, since a full queue drops its
    /// oldest, and a client is told of the responses to others.
    pub(super) fn take_one<T>(&self, mut take: impl FnMut() -> Option<T>) -> Option<T> {
        while self.count.load(Ordering::Acquire) > 0 {
            if let Some(taken) = take() {
                // It stays counted, which brings the host back until nothing is left.
                self.notify();
                return Some(taken);
            }
            self.count.fetch_sub(1, Ordering::AcqRel);
        }
        None
    }
}

impl Wake for Pending {
    fn wake(self: Arc<Self>) {
        self.add(1);
    }
}
