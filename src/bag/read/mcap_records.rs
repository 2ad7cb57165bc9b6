//! MCAP's records and chunks, as a stream.
//!
//! A length is held against what encloses it, and what is not wanted is passed over. The `mcap`
//! crate's `LinearReader` (0.26) does neither, even with a record length limit. It loads every
//! message, fills as much memory as a damaged length claims, and overflows on a record that outruns
//! its chunk. It also keeps back the last block of a zstd chunk that is cut off just after it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use super::contents::LARGEST_MESSAGE;
use super::error::{invalid, too_large};

pub(super) mod opcode {
    pub const SCHEMA: u8 = 3;
    pub const CHANNEL: u8 = 4;
    pub const MESSAGE: u8 = 5;
    pub const CHUNK: u8 = 6;
    pub const CHUNK_INDEX: u8 = 8;
    pub const STATISTICS: u8 = 11;
}

const LARGEST_CHUNK: u64 = 1 << 30;
pub(super) const BUFFER_SIZE: usize = 64 << 10;

pub(super) trait SkipRead: Read {
    fn skip(&mut self, count: u64) -> io::Result<()>;
}

/// It does not notice the file's end, so its [`ByteRange`] must end no later.
impl SkipRead for BufReader<File> {
    fn skip(&mut self, count: u64) -> io::Result<()> {
        self.seek_relative(count.cast_signed())
    }
}

/// Computes the checksum of what passes through.
struct Summing<R>(R, crc32fast::Hasher);

impl<R: Read> Read for Summing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.update(&buffer[..count]);
        Ok(count)
    }
}

impl<R: Read> SkipRead for BufReader<Summing<R>> {
    fn skip(&mut self, mut count: u64) -> io::Result<()> {
        while count > 0 {
            let step = count.min(self.fill_buf()?.len() as u64);
            if step == 0 {
                return Err(cut_off());
            }
            self.consume(step as usize);
            count -= step;
        }
        Ok(())
    }
}

/// The next so many bytes of an input: some records, or the fields of one.
pub(super) struct ByteRange<'a> {
    pub input: &'a mut dyn SkipRead,
    pub left: u64,
}

impl Read for ByteRange<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = self.left.min(buffer.len() as u64) as usize;
        let count = self.input.read(&mut buffer[..most])?;
        self.left -= count as u64;
        Ok(count)
    }
}

pub(super) type Visit<'a> = dyn FnMut(u8, &mut ByteRange) -> io::Result<()> + 'a;

impl ByteRange<'_> {
    /// The opcode and length of the next record.
    pub fn header(&mut self) -> io::Result<(u8, u64)> {
        match (self.array()?, self.u64()?) {
            ([0], _) => Err(invalid("there are zeros where a record should start")),
            ([opcode], length) => Ok((opcode, length)),
        }
    }

    /// Shows `visit` the record whose header was just read or, for a chunk, those inside it. If the
    /// record outruns this section, a chunk first gives what it holds.
    pub fn record(&mut self, (opcode, length): (u8, u64), visit: &mut Visit) -> io::Result<()> {
        let is_whole = length <= self.left;
        let mut body = self.part(length.min(self.left))?;
        match opcode {
            opcode::CHUNK => body.chunk(is_whole, visit)?,
            _ if is_whole => visit(opcode, &mut body)?,
            _ => {}
        }
        if is_whole { body.skip_rest() } else { Err(cut_off()) }
    }

    /// Shows `visit` each record of a section in which no chunk is opened.
    pub fn plain_records(&mut self, visit: &mut Visit) -> io::Result<()> {
        while self.left > 0 {
            let (opcode, length) = self.header()?;
            let mut body = self.part(length)?;
            visit(opcode, &mut body)?;
            body.skip_rest()?;
        }
        Ok(())
    }

    fn chunk(&mut self, is_whole: bool, visit: &mut Visit) -> io::Result<()> {
        let _times: [u8; 16] = self.array()?;
        let (size, checksum, compression) = (self.u64()?, self.u32()?, self.string()?);
        let packed_size = self.u64()?;
        // A writer may fill in the sizes only when the chunk is complete.
        let (size, packed_size) =
            if is_whole { (size, packed_size) } else { (LARGEST_CHUNK, self.left) };
        if size > LARGEST_CHUNK {
            return Err(too_large("a chunk", LARGEST_CHUNK));
        }
        let mut packed = self.part(packed_size)?;
        let mut records = |section: &mut ByteRange| section.plain_records(visit);
        match compression.as_str() {
            "" if checksum == 0 && is_whole => records(&mut packed),
            "" => checked(&mut packed, size, checksum, &mut records),
            "zstd" => checked(zstd::Decoder::new(&mut packed)?, size, checksum, &mut records),
            "lz4" => checked(lz4::Decoder::new(&mut packed)?, size, checksum, &mut records),
            other => Err(invalid(format!("chunks packed with {other:?} are not supported"))),
        }?;
        packed.skip_rest()
    }

    /// The next `length` bytes, all of which the caller must read or skip.
    pub fn part(&mut self, length: u64) -> io::Result<ByteRange<'_>> {
        self.left = self.left.checked_sub(length).ok_or_else(cut_off)?;
        Ok(ByteRange { input: self.input, left: length })
    }

    pub fn skip_rest(&mut self) -> io::Result<()> {
        self.input.skip(std::mem::take(&mut self.left))
    }

    pub fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.part(N as u64)?.input.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn u16(&mut self) -> io::Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> io::Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> io::Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// A string or map, which starts with its length.
    pub fn counted(&mut self) -> io::Result<ByteRange<'_>> {
        let length = self.u32()?;
        self.part(length.into())
    }

    pub fn string(&mut self) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.counted()?.rest()?).into_owned())
    }

    pub fn rest(&mut self) -> io::Result<Vec<u8>> {
        if self.left > LARGEST_MESSAGE {
            return Err(too_large("a record", LARGEST_MESSAGE));
        }
        // Inside a packed chunk the length is only a claim, so grow as the bytes arrive.
        let mut bytes = Vec::new();
        while self.left > 0 {
            let done = bytes.len();
            let step = self.left.min(done.max(4 << 20) as u64);
            bytes.reserve_exact(step as usize);
            bytes.resize(done + step as usize, 0);
            self.read_exact(&mut bytes[done..])?;
        }
        Ok(bytes)
    }
}

/// Lets `read` take `size` bytes of `source`, and holds them against `checksum`, unless that is 0.
pub(super) fn checked(
    source: impl Read,
    size: u64,
    checksum: u32,
    read: &mut dyn FnMut(&mut ByteRange) -> io::Result<()>,
) -> io::Result<()> {
    let summing = Summing(source.take(size), crc32fast::Hasher::new());
    let mut input = BufReader::with_capacity(BUFFER_SIZE, summing);
    let mut section = ByteRange { input: &mut input, left: size };
    read(&mut section)?;
    section.skip_rest()?;
    if checksum != 0 && checksum != input.into_inner().1.finalize() {
        return Err(invalid("a checksum is wrong"));
    }
    Ok(())
}

fn cut_off() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "a length reaches past the end of its data")
}
