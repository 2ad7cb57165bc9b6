//! The goals that a server may be running, for those who must cancel them if the node dies.

use std::collections::BTreeMap;

use super::guardian::Guardian;
use crate::protocol::{GoalId, GoalRecord};

pub(super) struct GoalLedger {
    /// Each with its slot in the guardian's table.
    goals: BTreeMap<GoalId, (GoalRecord, usize)>,
    free_slots: Vec<usize>,
    guardian: Option<Guardian>,
    /// Grows with each change.
    pub version: u64,
}

impl GoalLedger {
    pub fn new(guardian: Option<Guardian>) -> Self {
        GoalLedger { goals: BTreeMap::new(), free_slots: Vec::new(), guardian, version: 0 }
    }

    /// It must come before the goal is sent.
    pub fn add(&mut self, goal: GoalRecord) {
        self.remove(goal.id);
        let slot = self.free_slots.pop().unwrap_or(self.goals.len());
        self.write(slot, Some(&goal));
        self.goals.insert(goal.id, (goal, slot));
    }

    pub fn remove(&mut self, id: GoalId) {
        if let Some((_, slot)) = self.goals.remove(&id) {
            self.write(slot, None);
            self.free_slots.push(slot);
        }
    }

    pub fn goals(&self) -> Vec<GoalRecord> {
        self.goals.values().map(|(goal, _)| goal.clone()).collect()
    }

    /// For an exit that has done all that the guardian would.
    pub fn dismiss_guardian(&mut self) {
        self.guardian.take().into_iter().for_each(Guardian::dismiss);
    }

    fn write(&mut self, slot: usize, goal: Option<&GoalRecord>) {
        self.version += 1;
        if let Some(Err(cause)) = self.guardian.as_mut().map(|guardian| guardian.write(slot, goal))
        {
            log::error!(
                "the guardian is lost, so goals would outlive a node that is killed: {cause}"
            );
            self.dismiss_guardian();
        }
    }
}
