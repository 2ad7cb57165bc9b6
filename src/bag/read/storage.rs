//! A storage file of either format, made ready to read without a write to its folder.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use super::contents::{Block, CUT_OFF, ChannelId, Contents, Sink};
use super::error::{invalid, too_large};
use super::mcap::{self, Mcap};
use super::sqlite::{self, Sqlite};

pub(super) const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// A packed file may unpack to this much, and a thousand times its own size besides.
const ALWAYS_UNPACKED: u64 = 256 << 20;

/// One storage file of an opened bag.
#[derive(Debug)]
pub(super) struct BagFile {
    pub path: PathBuf,
    /// `None` if it must be unpacked again to be read.
    pub storage: Option<Arc<Storage>>,
    pub topics: HashMap<ChannelId, usize>,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub(super) struct Storage {
    path: PathBuf,
    format: StorageFormat,
    /// Holds `path`, if that is a copy.
    scratch: Option<TempDir>,
    is_cut: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum StorageFormat {
    Mcap,
    Sqlite,
    /// A recorder made the file, and was stopped before it wrote anything.
    Empty,
}

pub(super) enum StorageReader {
    Mcap(Mcap),
    Sqlite(Sqlite),
}

impl Storage {
    pub fn prepare(path: &Path) -> io::Result<Storage> {
        if !path.is_file() {
            return Err(invalid("it is not a regular file"));
        }
        let start = first_bytes(&mut File::open(path)?)?;
        let mut storage = if start.starts_with(ZSTD_MAGIC) {
            Storage::unpack(path)?
        } else {
            Storage {
                path: path.into(),
                format: StorageFormat::of(&start)?,
                scratch: None,
                is_cut: false,
            }
        };
        if storage.format == StorageFormat::Sqlite {
            storage.mend_sqlite()?;
        }
        Ok(storage)
    }

    fn unpack(packed: &Path) -> io::Result<Storage> {
        let file = File::open(packed)?;
        let limit = file.metadata()?.len().saturating_mul(1000).saturating_add(ALWAYS_UNPACKED);
        let (scratch, path) = scratch_file()?;
        let mut unpacked = zstd::Decoder::new(file)?.take(limit + 1);
        match io::copy(&mut unpacked, &mut File::create(&path)?) {
            Ok(size) if size > limit => return Err(too_large("unpacked, it", limit)),
            Ok(_) => {}
            // rosbag2 never ends the stream of a file whose size is a multiple of 128 KiB, so only
            // the storage can tell whether it is cut off.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {}
            Err(error) => {
                let place = scratch.path().display();
                return Err(invalid(format!("it cannot be unpacked into {place}: {error}")));
            }
        }
        let format = StorageFormat::of(&first_bytes(&mut File::open(&path)?)?)?;
        Ok(Storage { path, format, scratch: Some(scratch), is_cut: false })
    }

    /// Works on a copy in the two cases that need a change: sqlite writes beside a database to
    /// read its log, and would pad a page that is cut off with zeros.
    fn mend_sqlite(&mut self) -> io::Result<()> {
        let log = sqlite::log_of(&self.path);
        let has_log = fs::metadata(&log).is_ok_and(|log| log.len() > 0);
        let size = sqlite::DatabaseSize::of(&self.path)?;
        self.is_cut = size.actual < size.declared;
        if size.whole_pages == 0 {
            self.format = StorageFormat::Empty;
        } else if has_log || size.whole_pages < size.actual {
            let (scratch, path) = scratch_file()?;
            let mut pages = File::open(&self.path)?.take(size.whole_pages);
            io::copy(&mut pages, &mut File::create(&path)?)?;
            if has_log {
                io::copy(&mut File::open(log)?, &mut File::create(sqlite::log_of(&path))?)?;
            }
            (self.path, self.scratch) = (path, Some(scratch));
        }
        Ok(())
    }

    pub fn is_a_copy(&self) -> bool {
        self.scratch.is_some()
    }

    pub fn contents(&self) -> io::Result<Contents> {
        let mut contents = match self.format {
            StorageFormat::Empty => Contents::default(),
            StorageFormat::Mcap => Mcap::open(&self.path)?.contents()?,
            StorageFormat::Sqlite => {
                Sqlite::open(&self.path, self.is_a_copy())?.contents(self.is_cut)?
            }
        };
        if self.is_cut || self.format == StorageFormat::Empty {
            contents.warn(CUT_OFF);
        }
        Ok(contents)
    }

    pub fn reader(&self) -> io::Result<StorageReader> {
        match self.format {
            StorageFormat::Sqlite => {
                Sqlite::open(&self.path, self.is_a_copy()).map(StorageReader::Sqlite)
            }
            StorageFormat::Mcap | StorageFormat::Empty => {
                Mcap::open(&self.path).map(StorageReader::Mcap)
            }
        }
    }
}

impl StorageReader {
    pub fn read(&mut self, block: &Block, sink: &mut impl Sink) -> io::Result<()> {
        match self {
            StorageReader::Mcap(mcap) => mcap.read(block, sink),
            StorageReader::Sqlite(sqlite) => sqlite.read(block, sink),
        }
    }
}

impl StorageFormat {
    fn of(start: &[u8]) -> io::Result<StorageFormat> {
        match start {
            [] => Ok(StorageFormat::Empty),
            _ if start.starts_with(mcap::MAGIC) => Ok(StorageFormat::Mcap),
            _ if start.starts_with(sqlite::MAGIC) => Ok(StorageFormat::Sqlite),
            _ if start.starts_with(b"#ROSBAG") => {
                Err(invalid("it is a ROS 1 bag: convert it, with `rosbags-convert` for example"))
            }
            _ if start.starts_with(b"version https://") => {
                Err(invalid("it is a Git LFS pointer: get the bag itself with `git lfs pull`"))
            }
            _ => Err(invalid("it is neither MCAP nor sqlite3")),
        }
    }
}

fn first_bytes(file: &mut File) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(sqlite::MAGIC.len() as u64).read_to_end(&mut start)?;
    Ok(start)
}

fn scratch_file() -> io::Result<(TempDir, PathBuf)> {
    let scratch = TempDir::with_prefix("tickwood-")?;
    let path = scratch.path().join("storage");
    Ok((scratch, path))
}
