//! What a storage file holds, in the same terms for both formats.

use std::collections::BTreeMap;
use std::io;

use serde::Deserialize;

use crate::engine::Value;

/// The most bytes in a message, once unpacked.
pub(super) const LARGEST_MESSAGE: u64 = 256 << 20;

/// Where blocks are ours to choose, one ends once it has this many bytes.
pub(super) const BLOCK_SIZE: u64 = 1 << 20;

pub(super) const CUT_OFF: &str = "the recording was cut off, so its last messages may be missing";

/// A topic's number within one file.
pub(super) type ChannelId = i64;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Topic {
    /// With a leading `/`.
    pub name: String,
    pub type_name: String,
    /// How the messages are serialized. Only `cdr` can be read.
    pub encoding: String,
    /// Text for `Interfaces::add_definitions`, if the bag has it.
    pub definition: Option<String>,
    pub count: u64,
    /// Whether a publisher was transient local.
    pub latched: bool,
}

#[derive(Default)]
pub(super) struct Contents {
    pub channels: BTreeMap<ChannelId, Topic>,
    pub blocks: Vec<Block>,
    /// `None` if there are no messages.
    pub span: Option<TimeSpan>,
    pub warnings: Vec<String>,
}

/// The first and the last of some times, in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct TimeSpan {
    pub start: u64,
    pub end: u64,
}

impl TimeSpan {
    fn joined(self, other: Option<TimeSpan>) -> Option<TimeSpan> {
        let other = other.unwrap_or(self);
        Some(TimeSpan { start: self.start.min(other.start), end: self.end.max(other.end) })
    }
}

/// Messages that lie together in a file, and are loaded together.
#[derive(Clone, Debug)]
pub(super) struct Block {
    /// The first byte and the one after the last, or the first row and the last.
    pub place: (u64, u64),
    pub span: TimeSpan,
    pub channels: ChannelSet,
    /// The file ends inside it.
    pub is_cut: bool,
}

/// A set of fixed size, which may claim a channel that was never put in, but loses none.
#[derive(Clone, Copy, Debug)]
pub(super) struct ChannelSet(u128);

impl ChannelSet {
    pub const ALL: ChannelSet = ChannelSet(u128::MAX);

    pub fn overlaps(self, other: ChannelSet) -> bool {
        self.0 & other.0 != 0
    }
}

impl FromIterator<ChannelId> for ChannelSet {
    fn from_iter<I: IntoIterator<Item = ChannelId>>(channels: I) -> Self {
        ChannelSet(channels.into_iter().fold(0, |set, channel| set | 1 << (channel & 127)))
    }
}

/// The messages seen since the last block ended.
#[derive(Default)]
pub(super) struct BlockTally {
    counts: BTreeMap<ChannelId, u64>,
    span: Option<TimeSpan>,
}

impl BlockTally {
    pub fn add(&mut self, channel: ChannelId, time: u64) {
        *self.counts.entry(channel).or_default() += 1;
        self.span = TimeSpan { start: time, end: time }.joined(self.span);
    }
}

impl Contents {
    /// Makes a block of what `tally` has seen, and empties it.
    pub fn end_block(&mut self, tally: &mut BlockTally, place: (u64, u64), is_cut: bool) {
        let BlockTally { counts, span: Some(span) } = std::mem::take(tally) else { return };
        let channels = counts.keys().copied().collect();
        self.blocks.push(Block { place, span, channels, is_cut });
        self.span = span.joined(self.span);
        for (channel, count) in counts {
            match self.channels.get_mut(&channel) {
                Some(topic) => topic.count += count,
                None => self.warn("messages that belong to no topic are left out"),
            }
        }
    }

    pub fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|given| given == warning) {
            self.warnings.push(warning.into());
        }
    }
}

/// Takes the messages of a block.
pub(super) trait Sink {
    /// Asked before a message's bytes are touched.
    fn wants(&mut self, channel: ChannelId, time: u64) -> io::Result<bool>;

    /// The bytes of the message last wanted.
    fn take(&mut self, data: Vec<u8>) -> io::Result<()>;
}

/// Text for `Interfaces::add_definitions`, from a definition as a bag stores it.
pub(super) fn definition(type_name: &str, encoding: &str, text: String) -> Option<String> {
    match encoding {
        "ros2msg" => Some(text),
        // Jazzy marks the text of a service so, if it uses no other type.
        "unknown" if !text.is_empty() => Some(text),
        // IDL is not read, but the heading lets an error say that there was some.
        "ros2idl" => Some(format!("IDL: {type_name}")),
        _ => None,
    }
}

/// Whether one of the offered QoS profiles, which are YAML, is transient local.
pub(super) fn is_latched(profiles: &str) -> bool {
    #[derive(Deserialize)]
    struct Profile {
        durability: Value,
    }
    // Policies are numbers in older bags and names in newer ones.
    let transient_local = [Value::Int(1), "transient_local".into()];
    serde_saphyr::from_str::<Vec<Profile>>(profiles)
        .is_ok_and(|profiles| profiles.iter().any(|one| transient_local.contains(&one.durability)))
}
