//! Writing recordings, on a thread of their own so that no tick waits for the disk.

mod entries;
mod file;
mod folder;
mod payloads;
mod recorder;
mod series;
mod status;

pub(crate) use recorder::Recorder;
