//! The topics and entries of a recording.

use serde::{Deserialize, Serialize};

use crate::mission::{JournalEntry, NamedChange};

/// Raised when an older reader could not replay a newer file. Every older version stays readable.
pub(super) const FORMAT_VERSION: u32 = 2;

/// Its one message, the first in the file, is [`FORMAT_VERSION`] as text.
pub(super) const VERSION_TOPIC: &str = "/tickwood/format_version";
pub(super) const RUN_TOPIC: &str = "/tickwood/run";

/// What the node received, but for the topics that can keep their names, and what it sent.
pub(super) const RECEIVED: &str = "/tickwood/heard/";
pub(super) const SENT: &str = "/tickwood/sent/";

/// Whether a topic holds messages of events or commands. Replay passes over every other topic under
/// `/tickwood/`, so that more can be added within a format version.
pub(super) fn holds_payloads(topic: &str) -> bool {
    !topic.starts_with("/tickwood/") || topic.starts_with(RECEIVED) || topic.starts_with(SENT)
}

/// How many of the transitions that a file spells out get a number, in their order.
pub(super) const MAX_NUMBERED: usize = 100_000;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredEntry {
    /// Only version 1 has its `transitions`.
    #[serde(flatten)]
    pub entry: JournalEntry,
    /// A list for each tick or halt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Vec<StoredChanges>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum StoredChanges {
    /// The number of the first, and how many follow in order with it.
    Known(usize, usize),
    New(NamedChange),
}

/// Stands for entries that differ from the one before only in their clocks.
#[derive(Serialize, Deserialize)]
pub(super) struct RepeatedEntries {
    /// Two numbers for each, in nanoseconds: how much longer the steady clock's step was than the
    /// last in this list, and how much longer the ROS clock's was than that.
    pub again: Option<Vec<i64>>,
}
