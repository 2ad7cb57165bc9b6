//! Merging the blocks of all files into one stream, in time order.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::io::{self, Read};
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;
use std::time::Duration;

use zstd::zstd_safe::{self, DCtx};

use super::contents::{ChannelId, ChannelSet, LARGEST_MESSAGE, Sink, TimeSpan, Topic};
use super::error::{BagError, invalid, too_large};
use super::storage::{BagFile, Storage, StorageReader, ZSTD_MAGIC};

/// How many bytes of messages may wait for their turn. Only a bag that is far out of time order
/// needs more than a few blocks.
const MOST_WAITING: u64 = 512 << 20;

/// A file, and a block in it. Messages of the same time come in this order, then in the block's.
type BlockId = (usize, usize);

/// One message, not yet decoded.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    /// A place in the bag's topics.
    pub topic: usize,
    /// When the recorder received it, since the epoch.
    pub time: Duration,
    pub cdr: Vec<u8>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Waiting {
    time: u64,
    block: BlockId,
    position: usize,
    topic: usize,
    data: Vec<u8>,
}

impl Waiting {
    fn size(&self) -> u64 {
        (size_of::<Waiting>() + self.data.len()) as u64
    }
}

/// A stream of a bag's messages, from [`Bag::read`](super::Bag::read). It ends after an error.
pub(crate) struct Messages {
    parts: Arc<[BagFile]>,
    /// For each of the bag's topics.
    is_chosen: Vec<bool>,
    window: Range<u64>,
    /// The blocks not yet loaded, each with its first time. The next is the last.
    blocks: Vec<(u64, BlockId)>,
    /// For each file, how many of those are its own.
    blocks_left: Vec<usize>,
    open: HashMap<usize, (StorageReader, Arc<Storage>)>,
    waiting: BinaryHeap<Reverse<Waiting>>,
    waiting_size: u64,
    unpacker: DCtx<'static>,
}

impl Messages {
    pub(super) fn new(
        parts: &Arc<[BagFile]>,
        topics: &[Topic],
        chosen: &[usize],
        window: impl RangeBounds<Duration>,
    ) -> Result<Messages, BagError> {
        let mut messages = Messages {
            parts: Arc::clone(parts),
            is_chosen: (0..topics.len()).map(|topic| chosen.contains(&topic)).collect(),
            window: nanoseconds(window),
            blocks: Vec::new(),
            blocks_left: vec![0; parts.len()],
            open: HashMap::new(),
            waiting: BinaryHeap::new(),
            waiting_size: 0,
            unpacker: DCtx::create(),
        };
        for (span, block) in messages.blocks_with(&messages.is_chosen, &messages.window) {
            messages.blocks.push((span.start, block));
            messages.blocks_left[block.0] += 1;
        }
        messages.blocks.sort_unstable_by_key(|&block| Reverse(block));
        for (place, topic) in topics.iter().enumerate() {
            if topic.latched && messages.is_chosen[place] {
                messages.add_last_before_window(place)?;
            }
        }
        Ok(messages)
    }

    fn blocks_with(&self, is_chosen: &[bool], window: &Range<u64>) -> Vec<(TimeSpan, BlockId)> {
        let mut found = Vec::new();
        for (file, part) in self.parts.iter().enumerate() {
            let chosen = part.topics.iter().filter(|(_, topic)| is_chosen[**topic]);
            let channels: ChannelSet = chosen.map(|(channel, _)| *channel).collect();
            let blocks = part.blocks.iter().enumerate().filter(|(_, block)| {
                let TimeSpan { start, end } = block.span;
                block.channels.overlaps(channels) && start < window.end && end >= window.start
            });
            found.extend(blocks.map(|(place, block)| (block.span, (file, place))));
        }
        found
    }

    fn add_last_before_window(&mut self, topic: usize) -> Result<(), BagError> {
        let only_topic: Vec<bool> = (0..self.is_chosen.len()).map(|other| other == topic).collect();
        let before = 0..self.window.start;
        let mut blocks = self.blocks_with(&only_topic, &before);
        blocks.sort_unstable_by_key(|(span, block)| Reverse((span.end, *block)));
        let mut last: Option<Waiting> = None;
        for (span, block) in blocks {
            if last.as_ref().is_some_and(|last| (last.time, last.block) > (span.end, block)) {
                break;
            }
            last = self.load(block, &only_topic, &before)?.into_iter().chain(last).max();
        }
        self.add(last);
        Ok(())
    }

    fn load(
        &mut self,
        id @ (file, place): BlockId,
        is_chosen: &[bool],
        window: &Range<u64>,
    ) -> Result<Vec<Waiting>, BagError> {
        let part = &self.parts[file];
        let failed = BagError::in_file(&part.path);
        self.open.retain(|&other, _| other == file || self.blocks_left[other] > 0);
        let (mut reader, storage) = match self.open.remove(&file) {
            Some(open) => open,
            None => open(part).map_err(&failed)?,
        };
        let (block, size) = (&part.blocks[place], self.waiting_size);
        let (span, found) = (block.span, Vec::new());
        let mut loader =
            BlockLoader { part, id, span, is_chosen, window, wanted: (0, 0), found, size };
        reader.read(block, &mut loader).map_err(&failed)?;
        self.open.insert(file, (reader, storage));
        Ok(loader.found)
    }

    fn add(&mut self, messages: impl IntoIterator<Item = Waiting>) {
        for message in messages {
            self.waiting_size += message.size();
            self.waiting.push(Reverse(message));
        }
    }

    fn next_entry(&mut self) -> Result<Option<Entry>, BagError> {
        while let Some(&(start, block)) = self.blocks.last()
            && self.waiting.peek().is_none_or(|next| (start, block) < (next.0.time, next.0.block))
        {
            self.blocks.pop();
            let loaded = self.load(block, &self.is_chosen.clone(), &self.window.clone())?;
            self.blocks_left[block.0] -= 1;
            self.add(loaded);
        }
        let Some(Reverse(message)) = self.waiting.pop() else { return Ok(None) };
        self.waiting_size -= message.size();
        let Waiting { time, block: (file, _), topic, data, .. } = message;
        let cdr =
            unpack(data, &mut self.unpacker).map_err(BagError::in_file(&self.parts[file].path))?;
        Ok(Some(Entry { topic, time: Duration::from_nanos(time), cdr }))
    }
}

impl Iterator for Messages {
    type Item = Result<Entry, BagError>;

    fn next(&mut self) -> Option<Self::Item> {
        let entry = self.next_entry();
        if entry.is_err() {
            self.blocks.clear();
            self.waiting.clear();
        }
        entry.transpose()
    }
}

/// Picks the wanted messages out of one block.
struct BlockLoader<'a> {
    part: &'a BagFile,
    id: BlockId,
    span: TimeSpan,
    is_chosen: &'a [bool],
    window: &'a Range<u64>,
    /// The topic and time of the message last wanted.
    wanted: (usize, u64),
    found: Vec<Waiting>,
    /// Of all waiting messages, those found included.
    size: u64,
}

impl Sink for BlockLoader<'_> {
    fn wants(&mut self, channel: ChannelId, time: u64) -> io::Result<bool> {
        if time < self.span.start || time > self.span.end {
            return Err(invalid("a message's time contradicts the file's index"));
        }
        let Some(&topic) = self.part.topics.get(&channel) else { return Ok(false) };
        self.wanted = (topic, time);
        Ok(self.is_chosen[topic] && self.window.contains(&time))
    }

    fn take(&mut self, data: Vec<u8>) -> io::Result<()> {
        let (topic, time) = self.wanted;
        let message = Waiting { time, block: self.id, position: self.found.len(), topic, data };
        self.size += message.size();
        if self.size > MOST_WAITING {
            return Err(too_large("what must be sorted by time at once", MOST_WAITING));
        }
        self.found.push(message);
        Ok(())
    }
}

fn open(part: &BagFile) -> io::Result<(StorageReader, Arc<Storage>)> {
    let storage = match &part.storage {
        Some(storage) => Arc::clone(storage),
        None => Arc::new(Storage::prepare(&part.path)?),
    };
    Ok((storage.reader()?, storage))
}

/// Undoes the packing of single messages. CDR starts with a zero, so the two cannot be confused.
fn unpack(data: Vec<u8>, context: &mut DCtx<'static>) -> io::Result<Vec<u8>> {
    if !data.starts_with(ZSTD_MAGIC) {
        return Ok(data);
    }
    let failed = |cause: &str| invalid(format!("a message cannot be unpacked: {cause}"));
    // A frame need not give its size. Then it is measured before any of it is kept.
    let size = match zstd_safe::get_frame_content_size(&data) {
        Ok(Some(size)) => size,
        _ => {
            let mut unpacked =
                zstd::Decoder::with_context(&*data, context).take(LARGEST_MESSAGE + 1);
            io::copy(&mut unpacked, &mut io::sink()).map_err(|cause| failed(&cause.to_string()))?
        }
    };
    if size > LARGEST_MESSAGE {
        return Err(too_large("a message", LARGEST_MESSAGE));
    }
    let mut cdr = Vec::with_capacity(size as usize);
    context.decompress(&mut cdr, &data).map_err(|code| failed(zstd_safe::get_error_name(code)))?;
    Ok(cdr)
}

fn nanoseconds(window: impl RangeBounds<Duration>) -> Range<u64> {
    let nanos = |time: &Duration, extra| u64::try_from(time.as_nanos() + extra).unwrap_or(u64::MAX);
    let start = match window.start_bound() {
        Bound::Included(time) => nanos(time, 0),
        Bound::Excluded(time) => nanos(time, 1),
        Bound::Unbounded => 0,
    };
    let end = match window.end_bound() {
        Bound::Included(time) => nanos(time, 1),
        Bound::Excluded(time) => nanos(time, 0),
        Bound::Unbounded => u64::MAX,
    };
    start..end
}
