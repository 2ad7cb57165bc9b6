//! Bags on disk: reading rosbag2, and writing and reading recordings.
//!
//! A recording is an MCAP file. Each call of the runner is one JSON [`Entry`](crate::robot::Entry)
//! on [`RUN_TOPIC`], and the ROS messages of its event and commands come just before it, each on a
//! topic of its own type. No two messages share a time, so time order is that order. The status
//! topics are there for other tools, and replay does not read them.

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

/// The topics that hold no message of an event or a command.
const OWN_TOPICS: [&str; 6] = [
    VERSION_TOPIC,
    RUN_TOPIC,
    "/tickwood/status",
    "/tickwood/nodes",
    "/tickwood/transitions",
    "/tickwood/description",
];
