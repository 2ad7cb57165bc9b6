//! The MCAP storage. The summary gives the blocks; without one, a pass over the file does.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Seek, SeekFrom};
use std::path::Path;

use super::contents::{
    BLOCK_SIZE, Block, BlockTally, CUT_OFF, ChannelId, ChannelSet, Contents, Sink, TimeSpan, Topic,
    definition, is_latched,
};
use super::error::{invalid, too_large};
use super::mcap_records::{BUFFER_SIZE, ByteRange, checked, opcode};

pub(super) const MAGIC: &[u8] = b"\x89MCAP0\r\n";
const MAGIC_SIZE: u64 = MAGIC.len() as u64;

/// The footer's opcode, length, two offsets and checksum.
const FOOTER_SIZE: u64 = 1 + 8 + 8 + 8 + 4;

/// The most bytes of names and definitions in one file.
const LARGEST_CATALOGUE: u64 = 64 << 20;

pub(super) struct Mcap {
    file: BufReader<File>,
    size: u64,
}

impl Mcap {
    pub fn open(path: &Path) -> io::Result<Mcap> {
        let file = File::open(path)?;
        Ok(Mcap { size: file.metadata()?.len(), file: BufReader::with_capacity(BUFFER_SIZE, file) })
    }

    pub fn contents(&mut self) -> io::Result<Contents> {
        let is_finished = self.size >= 2 * MAGIC_SIZE + FOOTER_SIZE
            && self.section(self.size - MAGIC_SIZE, self.size)?.rest()? == MAGIC;
        if !is_finished {
            return self.scan(self.size, false);
        }
        let summary = self.summary();
        if let Ok(Some(contents)) = summary {
            return Ok(contents);
        }
        let footer = self.size - MAGIC_SIZE - FOOTER_SIZE;
        let mut contents = self.scan(footer, true)?;
        if let Err(cause) = summary {
            contents.warn(&format!("its summary is damaged ({cause}), and was not used"));
        }
        Ok(contents)
    }

    pub fn read(&mut self, block: &Block, sink: &mut impl Sink) -> io::Result<()> {
        let (start, end) = block.place;
        let mut visit = |opcode, record: &mut ByteRange| {
            if opcode == opcode::MESSAGE {
                let (channel, time) = message_header(record)?;
                match sink.wants(channel, time) {
                    Ok(true) => sink.take(record.rest()?)?,
                    Ok(false) => {}
                    // A message that is cut off was never counted, so nothing about it is wrong.
                    Err(objection) => return record.skip_rest().and(Err(objection)),
                }
            }
            Ok(())
        };
        let mut section = self.section(start, end)?;
        while section.left > 0 {
            match section.header().and_then(|header| section.record(header, &mut visit)) {
                Err(error) if block.is_cut && error.kind() == ErrorKind::UnexpectedEof => break,
                read => read.map_err(|cause| near(start, cause))?,
            }
        }
        Ok(())
    }

    fn section(&mut self, start: u64, end: u64) -> io::Result<ByteRange<'_>> {
        if start > end || end > self.size {
            return Err(invalid("an offset points outside the file"));
        }
        self.file.seek(SeekFrom::Start(start))?;
        Ok(ByteRange { input: &mut self.file, left: end - start })
    }

    /// `None` if there is no summary, or it does not tell enough.
    fn summary(&mut self) -> io::Result<Option<Contents>> {
        let footer_end = self.size - MAGIC_SIZE;
        let footer_start = footer_end - FOOTER_SIZE;
        let mut footer = self.section(footer_start, footer_end)?;
        let (_, start, _, checksum) =
            (footer.header()?, footer.u64()?, footer.u64()?, footer.u32()?);
        if start == 0 {
            return Ok(None);
        }
        let length = self.section(start, footer_start)?.left;
        let (mut catalogue, mut blocks, mut statistics) = (Catalogue::default(), Vec::new(), None);
        let mut visit = |opcode, record: &mut ByteRange| {
            match opcode {
                opcode::CHUNK_INDEX => blocks.push(indexed_block(record)?),
                opcode::STATISTICS => statistics = Some(Statistics::read(record)?),
                _ => catalogue.note(opcode, record)?,
            }
            Ok(())
        };
        // The checksum also covers the footer, up to itself.
        checked(&mut self.file, length + FOOTER_SIZE - 4, checksum, &mut |summary| {
            summary.part(length)?.plain_records(&mut visit)
        })?;

        let Some(Statistics { messages, chunks, span, counts }) = statistics else {
            return Ok(None);
        };
        let (mut contents, mut counted) = (catalogue.contents, 0_u64);
        for (channel, topic) in &mut contents.channels {
            topic.count = counts.get(channel).copied().unwrap_or(0);
            counted = counted.saturating_add(topic.count);
        }
        let is_complete =
            counted == messages && blocks.len() == chunks && !catalogue.lacks_a_schema;
        (contents.span, contents.blocks) = ((messages > 0).then_some(span), blocks);
        Ok((is_complete && chunks > 0).then_some(contents))
    }

    /// Reads all records before `end`. In a file that was never finished, a fault is where the
    /// recording ends.
    fn scan(&mut self, end: u64, is_finished: bool) -> io::Result<Contents> {
        let mut section = self.section(MAGIC_SIZE, end)?;
        let (mut catalogue, mut tally) = (Catalogue::default(), BlockTally::default());
        let (mut block_start, mut fault) = (MAGIC_SIZE, None);
        while section.left > 0 && fault.is_none() {
            let (at, header) = (end - section.left, section.header());
            let is_chunk = matches!(header, Ok((opcode::CHUNK, _)));
            if is_chunk || at - block_start >= BLOCK_SIZE {
                catalogue.contents.end_block(&mut tally, (block_start, at), false);
                block_start = at;
            }
            let mut visit = |opcode, record: &mut ByteRange| match opcode {
                opcode::MESSAGE => {
                    let (channel, time) = message_header(record)?;
                    record.skip_rest().map(|()| tally.add(channel, time))
                }
                _ => catalogue.note(opcode, record),
            };
            let read = header.and_then(|header| section.record(header, &mut visit));
            fault = read.err().map(|cause| (at, is_chunk, cause));
        }

        let mut contents = catalogue.contents;
        match fault {
            Some((at, _, cause)) if is_finished => return Err(near(at, cause)),
            Some((at, is_chunk, cause)) => {
                let is_cut = cause.kind() == ErrorKind::UnexpectedEof;
                // The start of a chunk that is cut off is sound; that of a damaged one may not be.
                if is_cut || !is_chunk {
                    let block_end = if is_chunk { end } else { at };
                    contents.end_block(&mut tally, (block_start, block_end), is_chunk);
                }
                if !is_cut || end - at > 2 * BLOCK_SIZE {
                    contents.warn(&format!("its last {} bytes are damaged: {cause}", end - at));
                }
            }
            None => contents.end_block(&mut tally, (block_start, end), false),
        }
        if !is_finished {
            contents.warn(CUT_OFF);
        }
        Ok(contents)
    }
}

/// Gathers the schemas and channels.
#[derive(Default)]
struct Catalogue {
    /// A type's name and definition.
    schemas: HashMap<u16, (String, Option<String>)>,
    contents: Contents,
    lacks_a_schema: bool,
    size: u64,
}

impl Catalogue {
    fn note(&mut self, opcode: u8, record: &mut ByteRange) -> io::Result<()> {
        let size = record.left;
        match opcode {
            opcode::SCHEMA => {
                let id = record.u16()?;
                // A channel's 0 stands for no schema.
                if id != 0 && !self.schemas.contains_key(&id) {
                    self.grow(size)?;
                    let (name, encoding) = (record.string()?, record.string()?);
                    let definition = definition(&name, &encoding, record.string()?);
                    self.schemas.insert(id, (name, definition));
                }
            }
            opcode::CHANNEL => {
                let id = record.u16()?.into();
                if !self.contents.channels.contains_key(&id) {
                    self.grow(size)?;
                    let topic = self.channel(record)?;
                    self.contents.channels.insert(id, topic);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn channel(&mut self, record: &mut ByteRange) -> io::Result<Topic> {
        let schema_id = record.u16()?;
        let schema = self.schemas.get(&schema_id).cloned();
        self.lacks_a_schema |= schema.is_none() && schema_id != 0;
        let (type_name, definition) = schema.unwrap_or_default();
        self.grow((type_name.len() + definition.as_ref().map_or(0, String::len)) as u64)?;
        let (name, encoding, mut latched) = (record.string()?, record.string()?, false);
        let mut metadata = record.counted()?;
        while metadata.left > 0 {
            let (key, value) = (metadata.string()?, metadata.string()?);
            latched |= key == "offered_qos_profiles" && is_latched(&value);
        }
        Ok(Topic { name, type_name, encoding, definition, count: 0, latched })
    }

    fn grow(&mut self, bytes: u64) -> io::Result<()> {
        self.size = self.size.saturating_add(bytes);
        match self.size {
            ..=LARGEST_CATALOGUE => Ok(()),
            _ => Err(too_large("the list of topics and types", LARGEST_CATALOGUE)),
        }
    }
}

struct Statistics {
    messages: u64,
    chunks: usize,
    span: TimeSpan,
    counts: HashMap<ChannelId, u64>,
}

impl Statistics {
    fn read(record: &mut ByteRange) -> io::Result<Statistics> {
        let messages = record.u64()?;
        let _counts_of_other_records: [u8; 14] = record.array()?;
        let chunks = record.u32()? as usize;
        let span = TimeSpan { start: record.u64()?, end: record.u64()? };
        Ok(Statistics { messages, chunks, span, counts: by_channel(record)? })
    }
}

fn indexed_block(record: &mut ByteRange) -> io::Result<Block> {
    let span = TimeSpan { start: record.u64()?, end: record.u64()? };
    let (start, length) = (record.u64()?, record.u64()?);
    let channels = match by_channel(record)? {
        not_indexed if not_indexed.is_empty() => ChannelSet::ALL,
        offsets => offsets.into_keys().collect(),
    };
    Ok(Block { place: (start, start.saturating_add(length)), span, channels, is_cut: false })
}

fn by_channel(record: &mut ByteRange) -> io::Result<HashMap<ChannelId, u64>> {
    let (mut pairs, mut numbers) = (record.counted()?, HashMap::new());
    while pairs.left > 0 {
        numbers.insert(pairs.u16()?.into(), pairs.u64()?);
    }
    Ok(numbers)
}

/// A message's channel and receive time.
fn message_header(record: &mut ByteRange) -> io::Result<(ChannelId, u64)> {
    let (channel, _sequence) = (record.u16()?, record.u32()?);
    let (log_time, _publish_time) = (record.u64()?, record.u64()?);
    Ok((channel.into(), log_time))
}

fn near(offset: u64, cause: io::Error) -> io::Error {
    invalid(format!("from byte {offset} on, {cause}"))
}
