//! How far the cancels of halted goals have got.

use std::collections::BTreeMap;

use crate::robot::Outcome;
use crate::robot::requester::Requester;

/// The state of the halted goals, worst last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cancels {
    Done,
    /// One is past its limit, and may still be running.
    Failed,
    /// One still has time to end.
    Pending,
}

/// How far the cancel of a goal has got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CancelState {
    Pending,
    /// The goal has outlasted its limit, and may still be running.
    Overdue,
    Ended(Outcome),
}

impl CancelState {
    pub fn as_str(self) -> &'static str {
        match self {
            CancelState::Pending => "pending",
            CancelState::Overdue => Outcome::CancelFailed.as_str(),
            CancelState::Ended(outcome) => outcome.as_str(),
        }
    }
}

/// The state of each node's last halted goal, for `~/nodes`.
#[derive(Default, Clone, Debug)]
pub(crate) struct CancelStates {
    by_uid: BTreeMap<u32, CancelState>,
    /// Grows with each change.
    pub version: u64,
}

impl CancelStates {
    pub fn of(&self, uid: u32) -> Option<CancelState> {
        self.by_uid.get(&uid).copied()
    }

    pub(super) fn note(&mut self, requester: &Requester, state: CancelState) {
        if let Some(owner) = requester.owner {
            self.version += u64::from(self.by_uid.insert(owner, state) != Some(state));
        }
    }

    pub(super) fn forget(&mut self, requester: &Requester) {
        self.version +=
            u64::from(requester.owner.and_then(|owner| self.by_uid.remove(&owner)).is_some());
    }

    pub(super) fn forget_all(&mut self) {
        self.by_uid.clear();
        self.version += 1;
    }
}
