//! Bags on disk: reading rosbag2, and writing and reading recordings.
//!
//! A recording is an MCAP file. The entries of the mission's journal are JSON texts on
//! `/tickwood/run`, and the ROS messages of an entry come just before it, each on a
//! topic of its own type. No two messages share a time, so time order is that order. The status
//! topics are there for other tools, and replay does not read them. `docs/recordings.md` has the format.

#[cfg(feature = "cli")]
mod entry_reader;
mod format;
#[cfg(feature = "cli")]
pub(crate) mod read;
#[cfg(feature = "cli")]
pub(crate) mod recording;
#[cfg(feature = "ros")]
pub(crate) mod write;
