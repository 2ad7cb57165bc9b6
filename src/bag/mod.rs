//! Bags on disk: reading rosbag2, and writing and reading recordings.
//!
//! A recording is an MCAP file. Each input of the mission is one JSON [`JournalEntry`](crate::mission::JournalEntry)
//! on [`RUN_TOPIC`], and the ROS messages of its event and commands come just before it, each on a
//! topic of its own type. No two messages share a time, so time order is that order. The status
//! topics are there for other tools, and replay does not read them. `docs/recordings.md` has the format.

#[cfg(feature = "cli")]
pub(crate) mod read;
#[cfg(feature = "cli")]
pub(crate) mod recording;
#[cfg(feature = "ros")]
pub(crate) mod write;

/// Raised when an older reader could not replay a newer file. Every older version stays readable.
const FORMAT_VERSION: u32 = 1;

/// Its one message, the first in the file, is [`FORMAT_VERSION`] as text.
const VERSION_TOPIC: &str = "/tickwood/format_version";
const RUN_TOPIC: &str = "/tickwood/run";

/// What the node received, but for the topics that can keep their names, and what it sent.
const RECEIVED: &str = "/tickwood/heard/";
const SENT: &str = "/tickwood/sent/";

/// Whether a topic holds messages of events or commands. Replay passes over every other topic under
/// `/tickwood/`, so that more can be added within a format version.
fn holds_payloads(topic: &str) -> bool {
    !topic.starts_with("/tickwood/") || topic.starts_with(RECEIVED) || topic.starts_with(SENT)
}
