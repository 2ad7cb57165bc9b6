//! When the tree is next ticked or started.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Schedule {
    /// The longest time between two ticks of a running tree.
    pub period: Duration,
    /// The robot time of the next regular tick, or of the next start.
    pub next_tick: Duration,
    /// Whether something has happened that the tree has not seen.
    pub needs_tick: bool,
    /// Whether the tree starts at `next_tick`, for `autostart` or `on_finish: repeat`.
    pub will_start: bool,
    pub tick_count: u64,
}

impl Schedule {
    pub fn new(period: Duration, will_start: bool) -> Self {
        Schedule { period, next_tick: Duration::ZERO, needs_tick: false, will_start, tick_count: 0 }
    }

    /// A regular tick counts from when it was due, so that a timer's lateness does not add up.
    pub fn count_tick(&mut self, now: Duration) {
        let lateness = now.checked_sub(self.next_tick).filter(|late| *late < self.period / 2);
        let lateness = lateness.filter(|_| !self.next_tick.is_zero()).unwrap_or_default();
        self.next_tick = now.saturating_add(self.period - lateness);
        self.tick_count += 1;
    }
}
