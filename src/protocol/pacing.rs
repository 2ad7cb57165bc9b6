//! When to send and repeat requests, so that they get through a lossy link and a short queue.

use std::collections::BTreeMap;
use std::time::Duration;

use super::GoalId;

/// A cancel is repeated this often at first, and then ever less, but never less than the second.
const FASTEST_REPEAT: Duration = Duration::from_millis(50);
const SLOWEST_REPEAT: Duration = Duration::from_millis(500);

/// A limit on unanswered requests. A stock server keeps 10, and drops the oldest without a word.
pub(super) struct SendWindow {
    size: usize,
    /// After this long with no answer, those that are out count as lost.
    patience: Duration,
    unanswered: usize,
    last_sent: Duration,
}

impl SendWindow {
    pub fn new(size: usize, patience: Duration) -> Self {
        SendWindow { size, patience, unanswered: 0, last_sent: Duration::ZERO }
    }

    pub fn opens_at(&self) -> Duration {
        if self.unanswered < self.size { Duration::ZERO } else { self.last_sent + self.patience }
    }

    /// Whether a request may go now. If so, it is counted.
    pub fn admit(&mut self, now: Duration) -> bool {
        if now >= self.last_sent + self.patience {
            self.unanswered = 0;
        }
        let has_room = self.unanswered < self.size;
        if has_room {
            (self.unanswered, self.last_sent) = (self.unanswered + 1, now);
        }
        has_room
    }

    pub fn count_answer(&mut self) {
        self.unanswered = self.unanswered.saturating_sub(1);
    }
}

struct Repeats {
    since: Duration,
    due: Duration,
}

/// The cancels for one server, each repeated until it is stopped.
pub(super) struct CancelQueue {
    goals: BTreeMap<GoalId, Repeats>,
    pub window: SendWindow,
}

impl Default for CancelQueue {
    fn default() -> Self {
        CancelQueue { goals: BTreeMap::new(), window: SendWindow::new(4, FASTEST_REPEAT) }
    }
}

impl CancelQueue {
    /// Makes the goal's cancel due now, with quick repeats again.
    pub fn start(&mut self, goal: GoalId, now: Duration) {
        // One that is overdue keeps its place in the queue.
        let due = self.goals.get(&goal).map_or(now, |repeats| repeats.due.min(now));
        self.goals.insert(goal, Repeats { since: now, due });
    }

    /// Says whether it was being repeated.
    pub fn stop(&mut self, goal: GoalId) -> bool {
        self.goals.remove(&goal).is_some()
    }

    pub fn stop_those_started_before(&mut self, time: Duration) {
        self.goals.retain(|_, repeats| repeats.since >= time);
    }

    pub fn is_empty(&self) -> bool {
        self.goals.is_empty()
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.goals
            .values()
            .map(|repeats| repeats.due)
            .min()
            .map(|due| due.max(self.window.opens_at()))
    }

    /// The goal whose cancel is to go now. The one that has waited longest goes first.
    pub fn pop_due(&mut self, now: Duration) -> Option<GoalId> {
        let first = self.goals.iter_mut().min_by_key(|(_, repeats)| repeats.due);
        let (goal, repeats) = first.filter(|(_, it)| it.due <= now && self.window.admit(now))?;
        let wait = now.saturating_sub(repeats.since) / 16;
        repeats.due = now + wait.clamp(FASTEST_REPEAT, SLOWEST_REPEAT);
        Some(*goal)
    }
}
