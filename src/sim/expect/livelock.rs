//! Goals that are sent and cancelled without end.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::sim::{Moment, Traffic};

/// So many cancelled goals in a row end the run.
const ENDLESS: usize = 1000;
/// So many are enough if the time runs out while it goes on.
const AT_THE_LIMIT: usize = 5;

/// Goals on one server, of which each was cancelled before the next.
#[derive(Default)]
pub(super) struct CancelStreak {
    pub count: usize,
    /// The time of the second cancel, from which on the run only repeats itself.
    pub since: Duration,
    last: Duration,
    longest_gap: Duration,
    has_goal: bool,
}

#[derive(Default)]
pub(super) struct Livelocks(BTreeMap<String, CancelStreak>);

impl Livelocks {
    pub fn observe(&mut self, moment: &Moment) {
        // It is no livelock if the test itself keeps interrupting.
        if moment.has_event {
            self.0.clear();
        }
        for occurrence in &moment.traffic {
            if !matches!(occurrence.kind, Traffic::Goal | Traffic::Cancel) {
                continue;
            }
            let streak = self.0.entry(occurrence.name.clone()).or_default();
            match (occurrence.kind, streak.has_goal) {
                (Traffic::Goal, true) => {
                    *streak = CancelStreak { has_goal: true, ..CancelStreak::default() }
                }
                (Traffic::Goal, false) => streak.has_goal = true,
                (_, true) => streak.add(moment.time),
                (_, false) => {}
            }
        }
    }

    /// The server of one, if there is one. `limit` is the time at which the run was cut short.
    pub fn find(&self, limit: Option<Duration>) -> Option<(&String, &CancelStreak)> {
        self.0.iter().find(|(_, streak)| {
            let goes_on = |limit| limit <= streak.last + streak.longest_gap;
            streak.count >= if limit.is_some_and(goes_on) { AT_THE_LIMIT } else { ENDLESS }
        })
    }
}

impl CancelStreak {
    fn add(&mut self, now: Duration) {
        (self.count, self.has_goal) = (self.count + 1, false);
        if self.count > 1 {
            self.longest_gap = self.longest_gap.max(now - self.last);
        }
        if self.count == 2 {
            self.since = now;
        }
        self.last = now;
    }
}
