//! What became of each node's last halted goal, for `~/nodes`.

use std::collections::BTreeMap;

use super::Route;
use crate::robot::Outcome;
use crate::robot::calls::NO_OWNER;

/// How far the cancel of a goal has got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fate {
    Pending,
    /// The goal has outlasted its limit, and may still be running.
    Overdue,
    Ended(Outcome),
}

impl Fate {
    pub fn as_str(self) -> &'static str {
        match self {
            Fate::Pending => "pending",
            Fate::Overdue => Outcome::CancelFailed.as_str(),
            Fate::Ended(outcome) => outcome.as_str(),
        }
    }
}

#[derive(Default)]
pub(in crate::robot) struct Fates {
    by_uid: BTreeMap<u32, Fate>,
    /// Grows with each change.
    pub version: u64,
}

impl Fates {
    pub fn of(&self, uid: u32) -> Option<Fate> {
        self.by_uid.get(&uid).copied()
    }

    pub(super) fn note(&mut self, route: &Route, fate: Fate) {
        if route.owner != NO_OWNER {
            self.version += u64::from(self.by_uid.insert(route.owner, fate) != Some(fate));
        }
    }

    pub(super) fn forget(&mut self, route: &Route) {
        self.version += u64::from(self.by_uid.remove(&route.owner).is_some());
    }

    pub(super) fn forget_all(&mut self) {
        self.by_uid.clear();
        self.version += 1;
    }
}
