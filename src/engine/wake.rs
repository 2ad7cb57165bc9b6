//! Asking for a tick from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Wake, Waker};

/// Asks the tree's host to tick again soon. It can be cloned and sent to any thread.
///
/// ```
/// # use tickwood::prelude::*;
/// # let mut tree = Registry::new().load_str("<root><BehaviorTree><AlwaysSuccess/></BehaviorTree></root>")?;
/// let handle = tree.wake_handle();
/// std::thread::spawn(move || handle.wake()).join().unwrap();
/// assert!(tree.take_wake_up());
/// # Ok::<(), tickwood::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct WakeHandle(Arc<Signal>);

#[derive(Debug, Default)]
struct Signal {
    raised: AtomicBool,
    host: Mutex<Option<Waker>>,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.raised.store(true, Ordering::Release);
        if let Some(host) = &*self.host.lock().unwrap_or_else(PoisonError::into_inner) {
            host.wake_by_ref();
        }
    }
}

impl WakeHandle {
    /// Raises the tree's wake-up flag, and cuts its host's pause short.
    pub fn wake(&self) {
        self.0.wake_by_ref();
    }

    pub(super) fn waker(&self) -> Waker {
        self.0.clone().into()
    }

    pub(super) fn set_host(&self, waker: Waker) {
        *self.0.host.lock().unwrap_or_else(PoisonError::into_inner) = Some(waker);
    }

    pub(super) fn take(&self) -> bool {
        self.0.raised.load(Ordering::Relaxed) && self.0.raised.swap(false, Ordering::Acquire)
    }
}
