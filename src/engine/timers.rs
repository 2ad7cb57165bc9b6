//! The deadlines that nodes have set, at most one each.

use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Timer {
    deadline: Duration,
    node: u32,
}

/// Setting and cancelling take constant time, and allocate nothing once each timer has run.
pub(super) struct Timers {
    running: Vec<Timer>,
    /// Where each node's timer is in `running`.
    places: Vec<Option<u32>>,
    /// No timer is due before this. A cancel may leave it too early, which costs one scan.
    not_before: Duration,
    due: Vec<Timer>,
}

impl Default for Timers {
    fn default() -> Self {
        Timers {
            running: Vec::new(),
            places: Vec::new(),
            not_before: Duration::MAX,
            due: Vec::new(),
        }
    }
}

impl Timers {
    pub fn set(&mut self, node: u32, deadline: Duration) {
        self.cancel(node);
        if self.places.len() <= node as usize {
            self.places.resize(node as usize + 1, None);
        }
        self.places[node as usize] = Some(self.running.len() as u32);
        self.running.push(Timer { deadline, node });
        self.not_before = self.not_before.min(deadline);
    }

    /// Whether the node had a timer.
    pub fn cancel(&mut self, node: u32) -> bool {
        let Some(place) = self.places.get_mut(node as usize).and_then(Option::take) else {
            return false;
        };
        self.running.swap_remove(place as usize);
        if let Some(moved) = self.running.get(place as usize) {
            self.places[moved.node as usize] = Some(place);
        }
        true
    }

    pub fn next_deadline(&self) -> Option<Duration> {
        self.running.iter().map(|timer| timer.deadline).min()
    }

    #[inline]
    pub fn may_be_due(&self, now: Duration) -> bool {
        now >= self.not_before
    }

    /// Lines up the timers that are due, for [`Self::pop_due`].
    pub fn collect_due(&mut self, now: Duration) {
        self.not_before = Duration::MAX;
        for timer in &self.running {
            if timer.deadline <= now {
                self.due.push(*timer);
            } else {
                self.not_before = self.not_before.min(timer.deadline);
            }
        }
        self.due.sort_unstable_by(|a, b| b.cmp(a));
    }

    /// The node of the earliest due timer that an earlier one has not cancelled.
    pub fn pop_due(&mut self) -> Option<u32> {
        loop {
            let node = self.due.pop()?.node;
            if self.cancel(node) {
                return Some(node);
            }
        }
    }
}
