//! A mission between two runs, so that a recording can begin there and still replay alone.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::active_tree::ActiveTree;
use super::clock::MissionClock;
use super::forced_result::ForcedResult;
use super::kept_topics::FirstMessages;
use super::root_state::RootState;
use super::schedule::Schedule;
use super::server_entries::ServerEntries;
use crate::engine::{OwnEntry, ScopeId, Stamp};
use crate::nodes::memory_of;
use crate::protocol::SavedValue;
use crate::robot::RobotCheckpoint;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub(super) clock: MissionClock,
    pub(super) schedule: Schedule,
    pub(super) state: RootState,
    pub(super) first_messages: FirstMessages,
    pub(super) tree: TreeCheckpoint,
    pub robot: RobotCheckpoint,
    #[serde(default)]
    pub(super) is_inactive: bool,
    #[serde(default)]
    pub(super) is_stepping: bool,
    #[serde(default)]
    pub(super) server_entries: ServerEntries,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TreeCheckpoint {
    entries: Vec<SavedEntry>,
    random_seed: Option<u64>,
    /// Each with its node's uid and path.
    memories: Vec<(u32, (Arc<str>, u64))>,
    #[serde(default)]
    forced: Vec<ForcedResult>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedEntry {
    scope: ScopeId,
    key: Arc<str>,
    /// With when it was written, and how often.
    held: Option<(SavedValue, Duration, u64)>,
    is_typed: bool,
}

impl TreeCheckpoint {
    /// Of a tree that `is_rebuilt` for each run, only the root entries last.
    pub fn of(active: &mut ActiveTree, is_rebuilt: bool) -> Self {
        let mut entries = active.tree.blackboard().own_entries();
        entries.retain(|entry| !is_rebuilt || entry.scope == ScopeId::ROOT && entry.held.is_some());
        let entries = entries.into_iter().map(|OwnEntry { scope, key, held, is_typed }| {
            let held =
                held.map(|(value, stamp)| (SavedValue::Live(value), stamp.time, stamp.writes));
            SavedEntry { scope, key, held, is_typed }
        });
        let (names, random_seed) = (active.names().clone(), active.tree.blackboard().random_seed);
        let forced = ForcedResult::all_in(&active.tree);
        let nodes = active.tree.node_values().zip(names.iter()).zip(1..).filter(|_| !is_rebuilt);
        let memories = nodes.filter_map(|((node, (path, _)), uid)| {
            Some((uid, (path.clone(), memory_of(node)?.save())))
        });
        TreeCheckpoint {
            entries: entries.collect(),
            random_seed,
            forced,
            memories: memories.filter(|(_, (_, saved))| *saved > 0).collect(),
        }
    }

    pub fn restore(self, active: &mut ActiveTree) {
        let interfaces = active.robot().endpoints().interfaces.clone();
        let entries = self.entries.into_iter().map(|SavedEntry { scope, key, held, is_typed }| {
            let held = held.and_then(|(saved, time, writes)| {
                Some((saved.restore(&interfaces)?, Stamp { time, writes }))
            });
            OwnEntry { scope, key, held, is_typed }
        });
        active.tree.blackboard_mut().restore_own_entries(entries);
        active.tree.blackboard_mut().random_seed = self.random_seed;
        self.forced.iter().for_each(|forced| drop(forced.apply(&mut active.tree)));
        let (names, memories) = (active.names().clone(), BTreeMap::from_iter(self.memories));
        for ((node, (path, _)), uid) in active.tree.node_values().zip(names.iter()).zip(1..) {
            let saved = memories.get(&uid).filter(|(saved_path, _)| saved_path == path);
            if let Some((memory, (_, saved))) = memory_of(node).zip(saved) {
                memory.restore(*saved);
            }
        }
    }
}
