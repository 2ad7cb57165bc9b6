//! Cancelling orphans: the goals that a node has left behind, for its guardian or its next start. No I/O.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::pacing::CancelQueue;
use super::{CancelAnswer, GoalId};

/// All that it takes to cancel a goal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GoalRecord {
    /// The action's full name.
    pub action: String,
    pub id: GoalId,
    pub cancel_timeout_ms: u64,
}

/// The orphans on one action server.
#[derive(Default)]
pub(crate) struct Orphans {
    /// Each with its limit, and the time at which that passes once the server has answered.
    goals: BTreeMap<GoalId, (Duration, Option<Duration>)>,
    cancels: CancelQueue,
}

impl Orphans {
    pub fn add(&mut self, goal: &GoalRecord) {
        self.goals.insert(goal.id, (Duration::from_millis(goal.cancel_timeout_ms), None));
    }

    /// For when the server has turned up.
    pub fn start_cancels(&mut self, now: Duration) {
        self.goals.keys().for_each(|goal| self.cancels.start(*goal, now));
    }

    pub fn pop_due(&mut self, now: Duration) -> Option<GoalId> {
        self.cancels.pop_due(now)
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.cancels.next_due()
    }

    /// Says whether the goal has turned out to be over. "Unknown" says so only after the goal's
    /// limit if it `may_be_new`, since the server may yet accept it.
    pub fn take_answer(
        &mut self,
        goal: GoalId,
        answer: CancelAnswer,
        may_be_new: bool,
        now: Duration,
    ) -> bool {
        self.cancels.window.count_answer();
        let Some((limit, deadline)) = self.goals.get_mut(&goal) else { return false };
        let deadline = *deadline.get_or_insert(now.saturating_add(*limit));
        answer == CancelAnswer::UnknownGoal && (!may_be_new || now >= deadline) && self.end(goal)
    }

    /// Says whether it was one of these.
    pub fn end(&mut self, goal: GoalId) -> bool {
        self.cancels.stop(goal);
        self.goals.remove(&goal).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.goals.is_empty()
    }

    /// When the last goal's limit passes, once the server has answered for each.
    pub fn deadline(&self) -> Option<Duration> {
        self.goals
            .values()
            .try_fold(Duration::ZERO, |last, (_, deadline)| Some(last.max((*deadline)?)))
    }
}
