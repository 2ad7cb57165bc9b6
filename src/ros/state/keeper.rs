//! Keeps the state file up with the mission, from a thread of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::disk::AtomicFile;
use super::format::SavedState;
use crate::engine::{self, Stamp, Value};
use crate::mission::Mission;
use crate::protocol::{GoalRecord, StoredValue};
use crate::ros::background::{Throttle, Worker};
use crate::ros::error::{Result, RosError};
use crate::ros::goal_ledger::GoalLedger;

/// A change is written at once. One to an entry waits until the last is this long ago.
const WRITE_PERIOD: Duration = Duration::from_millis(200);

#[derive(Default)]
struct StateSnapshot {
    /// `None` for an entry that is unset.
    entries: BTreeMap<String, Option<Value>>,
    goals: Vec<GoalRecord>,
}

/// Dropping it waits for the last write.
pub(crate) struct StateFile {
    at_start: SavedState,
    /// The last value of each entry that any tree since then has kept.
    newest: BTreeMap<String, Option<Value>>,
    worker: Worker<StateSnapshot>,
    /// The ledger's version, the tree's generation and the kept entries' stamps, as last posted.
    posted: Option<(u64, u64, Vec<Option<Stamp>>)>,
}

impl StateFile {
    /// Nothing is written before the first [`Self::follow`].
    pub fn open(path: String) -> Result<StateFile> {
        let read = || -> engine::Result<_> {
            let (file, text) = AtomicFile::open(&path)?;
            Ok((file, text.as_deref().map(SavedState::parse).transpose()?))
        };
        let (file, saved) =
            read().map_err(|cause| RosError::StateFile { path: path.clone(), cause })?;
        let at_start = saved.clone().unwrap_or_default();
        let (failures, refused) = Default::default();
        let mut writer = StateWriter { path, file, saved, failures, refused };
        let worker =
            Worker::start("state file", Arc::default(), move |snapshot| writer.save(snapshot))?;
        Ok(StateFile { at_start, newest: BTreeMap::new(), worker, posted: None })
    }

    pub fn entries(&self) -> BTreeMap<String, StoredValue> {
        let mut entries = self.at_start.entries.clone();
        for (key, value) in &self.newest {
            match value.as_ref().map(StoredValue::of) {
                Some(stored) => entries.extend(stored.ok().map(|stored| (key.clone(), stored))),
                None => drop(entries.remove(key)),
            }
        }
        entries
    }

    /// The goals that the last start left behind.
    pub fn orphans(&self) -> &[GoalRecord] {
        &self.at_start.goals
    }

    /// Has the file written if anything in it may have changed.
    pub fn follow(&mut self, mission: &Mission, ledger: &GoalLedger) {
        let (keys, blackboard) = (mission.kept_keys(), mission.tree().blackboard());
        let stamps = keys.iter().map(|key| blackboard.stamp(key)).collect();
        let now = Some((ledger.version, mission.tree_generation(), stamps));
        if self.posted != now {
            let goals_before =
                std::mem::replace(&mut self.posted, now).map(|(version, ..)| version);
            self.newest.extend(keys.iter().map(|key| (key.clone(), blackboard.get(key).ok())));
            let snapshot = StateSnapshot { entries: self.newest.clone(), goals: ledger.goals() };
            self.worker.mailbox.post(|newest| *newest = snapshot);
            if goals_before != Some(ledger.version) {
                self.worker.hurry();
            }
        }
    }
}

struct StateWriter {
    path: String,
    file: AtomicFile,
    /// What the disk has. Entries that the config file no longer lists stay in it.
    saved: Option<SavedState>,
    failures: Throttle,
    /// The entries whose value cannot be stored, each of which has had its error.
    refused: BTreeSet<String>,
}

impl StateWriter {
    fn save(&mut self, StateSnapshot { entries, goals }: StateSnapshot) {
        let with_old_entries = SavedState { goals, ..self.saved.clone().unwrap_or_default() };
        let mut state = with_old_entries.clone();
        for (key, value) in entries {
            match value.as_ref().map(StoredValue::of) {
                Some(Ok(stored)) => drop(state.entries.insert(key, stored)),
                Some(Err(cause)) if self.refused.insert(key.clone()) => {
                    log::error!("cannot keep `{key}`: {cause}")
                }
                Some(Err(_)) => {}
                None => drop(state.entries.remove(&key)),
            }
        }
        if self.saved.as_ref() == Some(&state) {
            return;
        }
        let started = Instant::now();
        // Entries that are too large must not keep the goals out of the file.
        if !self.write(state) && self.saved.as_ref() != Some(&with_old_entries) {
            self.write(with_old_entries);
        }
        std::thread::park_timeout(WRITE_PERIOD.saturating_sub(started.elapsed()));
    }

    /// Whether the disk has it.
    fn write(&mut self, state: SavedState) -> bool {
        let written = state.to_text().and_then(|text| self.file.replace(&text));
        match &written {
            Ok(()) => self.saved = Some(state),
            Err(cause) if self.failures.add(1).is_some() => {
                log::error!("cannot write the state file `{}`: {cause}", self.path)
            }
            Err(_) => {}
        }
        written.is_ok()
    }
}
