//! The leaves that are RUNNING in a host.

use std::thread;
use std::time::{Duration, Instant};

use foldhash::HashMap;

/// How things stood at a leaf's last call.
struct LastCall {
    wake_ups: u64,
    tree_time: Duration,
    real_time: Instant,
}

#[derive(Default)]
pub(super) struct RunningLeaves(HashMap<u32, LastCall>);

impl RunningLeaves {
    /// `wake_ups` is the host's count from before the call.
    pub fn note(&mut self, uid: u32, wake_ups: u64, tree_time: Duration) {
        self.0.insert(uid, LastCall { wake_ups, tree_time, real_time: Instant::now() });
    }

    pub fn forget(&mut self, uid: u32) {
        self.0.remove(&uid);
    }

    /// Whether the leaf runs, and its host has not asked for a tick since its last call.
    pub fn is_quiet(&self, uid: u32, wake_ups: u64) -> bool {
        self.0.get(&uid).is_some_and(|last| last.wake_ups == wake_ups)
    }

    /// Offline: lets the real clock, which the leaf reads, catch up with the virtual one.
    pub fn catch_up(&self, uid: u32, tree_time: Duration) {
        if let Some(last) = self.0.get(&uid) {
            let passed = tree_time.saturating_sub(last.tree_time);
            thread::sleep(passed.saturating_sub(last.real_time.elapsed()));
        }
    }
}
