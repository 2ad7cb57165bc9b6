//! Each action of a built-in server has a blackboard of its own, as each of Nav2's navigators has.
//!
//! The root blackboard is that of the action which ran last. What came from outside is shared.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::engine::Blackboard;
use crate::message::Interfaces;
use crate::protocol::SavedValue;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct ServerEntries {
    current: Option<String>,
    /// By action, for the others.
    put_aside: BTreeMap<String, Vec<(String, SavedValue)>>,
    /// The keys that have been set while the mission ran.
    set_keys: BTreeSet<String>,
}

impl ServerEntries {
    pub fn note_set(&mut self, key: &str) {
        self.set_keys.insert(key.split('.').next().unwrap_or(key).into());
    }

    pub fn switch_to(
        &mut self,
        action: &str,
        shared: &BTreeSet<String>,
        blackboard: &mut Blackboard,
    ) {
        let Some(last) = self.current.replace(action.into()).filter(|last| last != action) else {
            return;
        };
        let is_own = |key: &&str| !shared.contains(*key) && !self.set_keys.contains(*key);
        let keys = Vec::from_iter(
            blackboard.entries().into_iter().map(|(key, _)| key).filter(is_own).map(String::from),
        );
        let entries = keys
            .into_iter()
            .filter_map(|key| Some((key.clone(), SavedValue::Live(blackboard.remove(&key)?))));
        self.put_aside.insert(last, entries.collect());
        for (key, saved) in self.put_aside.remove(action).unwrap_or_default() {
            if let (SavedValue::Live(value), true) = (saved, is_own(&&*key)) {
                let _ = blackboard.set(&key, value);
            }
        }
    }

    /// For one that a checkpoint has stored.
    pub fn restored(mut self, interfaces: &Interfaces) -> Self {
        for entries in self.put_aside.values_mut() {
            let restore = |(key, saved): (String, SavedValue)| {
                Some((key, SavedValue::Live(saved.restore(interfaces)?)))
            };
            *entries = entries.drain(..).filter_map(restore).collect();
        }
        self
    }
}
