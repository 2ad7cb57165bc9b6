//! The topics of a recording.

/// Raised when an older reader could not replay a newer file. Every older version stays readable.
pub(super) const FORMAT_VERSION: u32 = 1;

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
