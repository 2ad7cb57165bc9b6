//! The live goals, in a file in memory. Each has a slot, which one system call fills or clears.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::protocol::GoalRecord;

/// An action's name has at most 255 bytes. A slot lies within one page, so a kill cannot tear it.
const SLOT_BYTES: usize = 512;

pub(super) struct GoalTable(pub File);

impl GoalTable {
    pub fn write(&self, slot: usize, goal: Option<&GoalRecord>) -> io::Result<()> {
        let mut bytes = [b' '; SLOT_BYTES];
        serde_json::to_writer(&mut bytes[..], &goal)?;
        self.0.write_all_at(&bytes, (slot * SLOT_BYTES) as u64)
    }

    pub fn read(&self) -> io::Result<Vec<GoalRecord>> {
        let slots = serde_json::Deserializer::from_reader(io::BufReader::new(&self.0)).into_iter();
        Ok(slots.filter_map(Result::transpose).collect::<Result<_, _>>()?)
    }

    pub fn clear(&self) -> io::Result<()> {
        self.0.set_len(0)
    }
}
