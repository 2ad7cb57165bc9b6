//! Outputs that hold for one run only. They stay to be seen after it, and go as the next begins.

use foldhash::HashMap;

use crate::engine::{Blackboard, Slot, Stamp, Value};

#[derive(Default)]
pub(crate) struct RunOutputs {
    /// Grows with each new run.
    pub run: u64,
    /// Each with its stamp after the node's write, and what the next run is to find there.
    written: HashMap<Slot, (Option<Stamp>, Value)>,
}

impl RunOutputs {
    /// `blackboard` is that of the last run's tree. What someone else has written since stays.
    pub fn begin_run(&mut self, blackboard: &mut Blackboard) {
        self.run += 1;
        for (slot, (stamp, blank)) in self.written.drain() {
            if blackboard.stamp_of(slot) == stamp {
                let _ = blackboard.store(slot, blank);
            }
        }
    }

    pub fn note(&mut self, slot: Slot, stamp: Option<Stamp>, blank: Value) {
        self.written.insert(slot, (stamp, blank));
    }
}
