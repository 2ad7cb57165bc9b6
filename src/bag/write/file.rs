//! The MCAP file of a recording.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufWriter;
use std::mem::ManuallyDrop;
use std::time::Duration;

use mcap::records::MessageHeader;
use mcap::{Compression, WriteOptions, Writer};

use super::entries::{ChangeNumbers, EntryRepeats};
use super::folder::LimitedFile;
use super::payloads::PayloadTopics;
use super::status::RecordedStatus;
use crate::bag::format::{FORMAT_VERSION, RUN_TOPIC, StoredEntry, VERSION_TOPIC};
use crate::engine::Result;
use crate::message::Message;
use crate::mission::{Input, JournalEntry};
use crate::protocol::Clocks;

/// Their listeners ask for transient local, and would hear nothing of a player that did not offer it.
const LATCHED_TOPICS: [&str; 4] =
    ["/tickwood/status", "/tickwood/description", "/tickwood/nodes", "/tf_static"];

/// Reliable and transient local, in the numbers that every version of rosbag2 reads.
const LATCHED_QOS: &str = "\
- history: 1
  depth: 1
  reliability: 1
  durability: 1
  deadline: {sec: 0, nsec: 0}
  lifespan: {sec: 0, nsec: 0}
  liveliness: 1
  liveliness_lease_duration: {sec: 0, nsec: 0}
  avoid_ros_namespace_conventions: false";

pub(super) struct RecordingFile {
    /// Its own `Drop` would try to finish the file, and panic on the disk that has just failed.
    writer: ManuallyDrop<Writer<BufWriter<LimitedFile>>>,
    /// The same file, to sync.
    file: File,
    /// By topic and type.
    channels: BTreeMap<(String, String), u16>,
    numbers: ChangeNumbers,
    repeats: EntryRepeats,
    topics: PayloadTopics,
    status: RecordedStatus,
    /// The system's time when the steady clock read 0.
    origin: Duration,
    /// `origin` is a guess until an entry has both clocks.
    awaits_origin: bool,
    /// In nanoseconds since the epoch.
    last_time: u64,
}

impl RecordingFile {
    /// `origin` is the system's time when the steady clock read 0, and `steady` that of the load.
    pub fn new(file: LimitedFile, origin: Duration, steady: Duration) -> Result<Self> {
        let options = WriteOptions::new()
            .profile("ros2")
            .library(concat!("tickwood ", env!("CARGO_PKG_VERSION")))
            .compression(Some(Compression::Zstd));
        // Without seeking, a chunk is written whole or not at all.
        let options = options.compression_threads(0).disable_seeking(true);
        // Small enough for a limit to be seen coming.
        let options = options.chunk_size(Some(
            file.limit().map_or(u64::MAX, |limit| limit / 20).min(WriteOptions::DEFAULT_CHUNK_SIZE),
        ));
        let mut recording = RecordingFile {
            file: file.file.try_clone()?,
            writer: ManuallyDrop::new(options.create(BufWriter::new(file))?),
            numbers: ChangeNumbers::default(),
            repeats: EntryRepeats::default(),
            channels: BTreeMap::new(),
            topics: PayloadTopics::default(),
            status: RecordedStatus::new()?,
            origin,
            awaits_origin: false,
            last_time: (origin + steady).as_nanos() as u64,
        };
        recording.put(VERSION_TOPIC, &recording.status.text(FORMAT_VERSION.to_string())?)?;
        Ok(recording)
    }

    fn put(&mut self, topic: &str, message: &Message) -> Result<()> {
        let schema = message.schema();
        let key = (topic.to_owned(), schema.name().to_owned());
        let channel_id = match self.channels.get(&key) {
            Some(channel) => *channel,
            None => {
                let schema = self.writer.add_schema(
                    schema.name(),
                    "ros2msg",
                    schema.ros2msg().as_bytes(),
                )?;
                let is_latched = LATCHED_TOPICS.contains(&topic) || self.topics.is_latched(topic);
                let qos = if is_latched { LATCHED_QOS } else { "" };
                let metadata = BTreeMap::from([("offered_qos_profiles".into(), qos.into())]);
                *self
                    .channels
                    .entry(key)
                    .or_insert(self.writer.add_channel(schema, topic, "cdr", &metadata)?)
            }
        };
        self.last_time += 1;
        let header = MessageHeader {
            channel_id,
            sequence: 0,
            log_time: self.last_time,
            publish_time: self.last_time,
        };
        Ok(self.writer.write_to_known_channel(&header, message.cdr())?)
    }

    pub fn append(&mut self, mut entry: JournalEntry) -> Result<()> {
        let Clocks { ros, steady } = entry.clocks;
        if let Input::Load { settings, .. } = &entry.input {
            self.awaits_origin = !settings.use_sim_time;
        } else if let Some(ros) = ros.filter(|_| std::mem::take(&mut self.awaits_origin)) {
            self.origin = ros.saturating_sub(steady);
        }
        let transitions = std::mem::take(&mut entry.transitions);
        let changes = Vec::from_iter(transitions.iter().map(|changes| self.numbers.store(changes)));
        let is_repeat = self.repeats.gather(&entry, &changes);
        if !is_repeat {
            self.put_repeats()?;
        }
        self.last_time = self.last_time.max((self.origin + steady).as_nanos() as u64);
        if is_repeat {
            return Ok(());
        }
        self.topics.add(&entry.endpoints);
        let stored = StoredEntry { entry, changes };
        let (json, mut entry) = (self.status.text(serde_json::to_string(&stored)?)?, stored.entry);
        if let Input::Event(event) = &mut entry.input
            && let Some((topic, message)) = self.topics.of_event(event)
        {
            self.put(&topic, &message)?;
        }
        for command in &mut entry.commands {
            if let Some((topic, message)) = self.topics.of_command(command) {
                self.put(&topic, &message)?;
            }
        }
        self.put(RUN_TOPIC, &json)?;
        let status = self.status.follow(JournalEntry { transitions, ..entry })?;
        status.iter().try_for_each(|(topic, message)| self.put(topic, message))
    }

    fn put_repeats(&mut self) -> Result<()> {
        let Some(repeats) = self.repeats.take() else { return Ok(()) };
        self.put(RUN_TOPIC, &self.status.text(serde_json::to_string(&repeats)?)?)
    }

    /// How many bytes the disk has been given.
    pub fn size(&self) -> Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    /// Ends the open chunk, and waits for the disk to have it.
    pub fn sync(&mut self) -> Result<()> {
        self.put_repeats()?;
        self.status
            .changed_nodes()?
            .iter()
            .try_for_each(|(topic, message)| self.put(topic, message))?;
        self.writer.flush()?;
        Ok(self.file.sync_data()?)
    }

    /// Writes the index and the end.
    pub fn finish(&mut self) -> Result<()> {
        self.sync()?;
        self.writer.finish()?;
        Ok(self.file.sync_all()?)
    }

    /// Lets go of the file and writes nothing. One that is not finished replays up to where it ends.
    pub fn close(self) {
        drop(ManuallyDrop::into_inner(self.writer).into_inner());
    }
}
