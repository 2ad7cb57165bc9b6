//! The text of a state file. `docs/restarts.md` describes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::engine::Result;
use crate::protocol::{GoalRecord, StoredValue};

/// Raised when an older tickwood could not read a newer file. Every older version stays readable.
const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(super) struct SavedState {
    pub entries: BTreeMap<String, StoredValue>,
    pub goals: Vec<GoalRecord>,
}

/// What every version has.
#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct VersionOnly {
    format_version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StateDocument {
    format_version: u64,
    /// Whoever edits the file takes it out.
    crc32: Option<u32>,
    entries: BTreeMap<String, StoredValue>,
    goals: Vec<GoalRecord>,
}

impl SavedState {
    pub fn parse(text: &str) -> Result<SavedState> {
        let damaged = |cause| format!("it is damaged, or is no state file: {cause}");
        let VersionOnly { format_version } = serde_json::from_str(text).map_err(damaged)?;
        if format_version != FORMAT_VERSION {
            let known = format!("this tickwood reads up to {FORMAT_VERSION}");
            return Err(format!("its format version is {format_version}, and {known}").into());
        }
        let StateDocument { crc32, entries, goals, .. } =
            serde_json::from_str(text).map_err(damaged)?;
        let state = SavedState { entries, goals };
        if crc32.is_some_and(|stated| Some(stated) != state.checksum().ok()) {
            return Err(
                "it is damaged: its `crc32` does not match. If you edited it, remove that line"
                    .into(),
            );
        }
        // A cancel for that ID would stop every goal on the server.
        if state.goals.iter().any(|goal| goal.id.0 == [0; 16]) {
            return Err("it is damaged: a goal's ID is all zeros".into());
        }
        // A recording begins with the entries, and could not be read with deeper ones.
        for (key, stored) in &state.entries {
            stored.check_depth().map_err(|cause| format!("cannot keep `{key}`: {cause}"))?;
        }
        Ok(state)
    }

    pub fn to_text(&self) -> Result<String> {
        let SavedState { entries, goals } = self.clone();
        let document = StateDocument {
            format_version: FORMAT_VERSION,
            crc32: Some(self.checksum()?),
            entries,
            goals,
        };
        Ok(serde_json::to_string_pretty(&document)? + "\n")
    }

    /// Of the content, so that an editor's line ends and spaces do not matter.
    fn checksum(&self) -> Result<u32> {
        Ok(crc32fast::hash(&serde_json::to_vec(self)?))
    }
}
