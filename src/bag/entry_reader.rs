//! Stored entries, made whole again.

use std::time::Duration;

use super::format::{MAX_NUMBERED, RepeatedEntries, StoredChanges, StoredEntry};
use crate::engine::Result;
use crate::mission::{Input, JournalEntry, NamedChange};

/// More than the engine lets a tick have, so only a damaged entry names more.
const MAX_TRANSITIONS: usize = 30_000_000;

#[derive(Default)]
pub(super) struct EntryReader {
    numbered: Vec<NamedChange>,
    /// The last entry, if it may be repeated.
    last: Option<JournalEntry>,
    again: std::vec::IntoIter<i64>,
    last_step: i64,
}

impl EntryReader {
    /// `None` for a text that stands for [repeats](Self::next_repeat).
    pub fn read(&mut self, json: &str) -> Result<Option<JournalEntry>> {
        if let RepeatedEntries { again: Some(again) } = serde_json::from_str(json)? {
            (self.again, self.last_step) = (again.into_iter(), 0);
            return Ok(None);
        }
        let StoredEntry { mut entry, changes } = serde_json::from_str(json)?;
        let mut room = MAX_TRANSITIONS;
        for stored in changes {
            entry.transitions.push(self.spell_out(stored, &mut room)?);
        }
        let is_quiet = matches!(entry.input, Input::Step { .. }) && entry.commands.is_empty();
        self.last = is_quiet.then(|| entry.clone());
        Ok(Some(entry))
    }

    fn spell_out(
        &mut self,
        stored: Vec<StoredChanges>,
        room: &mut usize,
    ) -> Result<Vec<NamedChange>> {
        let mut changes = Vec::new();
        for part in stored {
            match part {
                StoredChanges::Known(first, count) => {
                    let known = self.numbered.get(first..first.saturating_add(count));
                    *room = room.checked_sub(count).ok_or("it names too many transitions")?;
                    changes.extend_from_slice(
                        known.ok_or("it names a transition that the file lacks")?,
                    );
                }
                StoredChanges::New(change) => {
                    self.numbered
                        .extend((self.numbered.len() < MAX_NUMBERED).then(|| change.clone()));
                    changes.push(change);
                }
            }
        }
        Ok(changes)
    }

    pub fn next_repeat(&mut self) -> Result<Option<JournalEntry>> {
        let Some(longer) = self.again.next() else { return Ok(None) };
        let entry = self.last.as_mut().ok_or("it repeats what is no step")?;
        self.last_step = self.last_step.saturating_add(longer);
        let ros_step = self.last_step.saturating_add(self.again.next().ok_or("it lacks a time")?);
        let moved = |time: Duration, step: i64| {
            let nanoseconds = u64::try_from(time.as_nanos() as i128 + i128::from(step));
            nanoseconds.map(Duration::from_nanos).map_err(|_| "a time in it is out of range")
        };
        entry.clocks.steady = moved(entry.clocks.steady, self.last_step)?;
        entry.clocks.ros = entry.clocks.ros.map(|ros| moved(ros, ros_step)).transpose()?;
        Ok(Some(entry.clone()))
    }
}
