//! Entries as they are stored: with nothing spelt out twice, since most ticks repeat the last.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use crate::bag::format::{MAX_NUMBERED, RepeatedEntries, StoredChanges};
use crate::mission::{Input, JournalEntry, NamedChange, RootState};
use crate::protocol::{CallOutcome, Clocks};

/// The transitions that a file has spelt out.
#[derive(Default)]
pub(super) struct ChangeNumbers {
    changes: Vec<NamedChange>,
    numbers: HashMap<NamedChange, usize>,
}

impl ChangeNumbers {
    pub fn store(&mut self, changes: &[NamedChange]) -> Vec<StoredChanges> {
        let mut stored = Vec::new();
        for change in changes {
            if let Some(StoredChanges::Known(first, count)) = stored.last_mut()
                && self.changes.get(*first + *count) == Some(change)
            {
                *count += 1;
            } else if let Some(&number) = self.numbers.get(change) {
                stored.push(StoredChanges::Known(number, 1));
            } else {
                if self.changes.len() < MAX_NUMBERED {
                    self.numbers.insert(change.clone(), self.changes.len());
                    self.changes.push(change.clone());
                }
                stored.push(StoredChanges::New(change.clone()));
            }
        }
        stored
    }
}

/// All but the clocks of a step that sent nothing.
#[derive(PartialEq)]
struct QuietStep {
    ticked: bool,
    changes: Vec<Vec<StoredChanges>>,
    states: Vec<RootState>,
    answers: Vec<(Arc<str>, CallOutcome)>,
}

/// Gathers the entries that only repeat the one before.
#[derive(Default)]
pub(super) struct EntryRepeats {
    last: Option<QuietStep>,
    clocks: Clocks,
    last_step: i64,
    again: Vec<i64>,
}

impl EntryRepeats {
    /// Says whether it is a repeat. If not, it is to be written after [`Self::take`].
    pub fn gather(&mut self, entry: &JournalEntry, changes: &[Vec<StoredChanges>]) -> bool {
        let is_quiet = entry.commands.is_empty()
            && entry.endpoints.is_empty()
            && entry.new_tree.is_none()
            && entry.reads.is_empty()
            && entry.answers.iter().all(|it| it.writes.is_empty() && !it.is_creation);
        let step = match entry.input {
            Input::Step { ticked } if is_quiet => {
                let answers = entry.answers.iter().map(|it| (it.node.clone(), it.outcome.clone()));
                Some(QuietStep {
                    ticked,
                    changes: changes.to_vec(),
                    states: entry.states.clone(),
                    answers: answers.collect(),
                })
            }
            _ => None,
        };
        let is_same = step.is_some() && step == self.last;
        let (before, now) = (std::mem::replace(&mut self.clocks, entry.clocks), entry.clocks);
        self.last = step;
        let nanoseconds = |time: Duration| time.as_nanos() as i64;
        let steady = nanoseconds(now.steady) - nanoseconds(before.steady);
        let ros = match (before.ros, now.ros) {
            (Some(before), Some(now)) if is_same => nanoseconds(now) - nanoseconds(before),
            (None, None) if is_same => steady,
            _ => return false,
        };
        self.again.extend([steady - std::mem::replace(&mut self.last_step, steady), ros - steady]);
        true
    }

    pub fn take(&mut self) -> Option<RepeatedEntries> {
        self.last_step = 0;
        (!self.again.is_empty())
            .then(|| RepeatedEntries { again: Some(std::mem::take(&mut self.again)) })
    }
}
