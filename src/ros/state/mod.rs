//! The state file: the entries and live goals that one start of the node leaves for the next.

mod disk;
mod format;
mod keeper;

pub(super) use keeper::StateFile;
