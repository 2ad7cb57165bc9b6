//! Where recordings go: one file, or a folder that gets a new one each time and has a limit.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const FULL: &str = "this run alone has filled `record_max_mb`";

#[derive(Clone)]
pub(super) struct Destination {
    path: PathBuf,
    pub is_folder: bool,
    /// In bytes.
    pub limit: Option<u64>,
}

impl Destination {
    pub fn new(path: &str, limit: Option<u64>) -> Self {
        Destination { path: path.into(), is_folder: Path::new(path).is_dir(), limit }
    }

    pub fn create(&self) -> io::Result<LimitedFile> {
        if !self.is_folder && self.path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(io::Error::other("there is no such folder"));
        }
        let (file, path) = if self.is_folder {
            self.create_next()?
        } else {
            (File::create_new(&self.path)?, self.path.clone())
        };
        // So that another node with this folder leaves it alone. Not every file system can do it.
        let _ = file.try_lock();
        Ok(LimitedFile { file, path, destination: self.clone(), written: 0, room: 0 })
    }

    /// The number gives the order, since a robot's clock may be wrong at boot.
    fn create_next(&self) -> io::Result<(File, PathBuf)> {
        let time =
            humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "-");
        let mut number = self.recordings()?.last().map_or(0, |(number, ..)| *number);
        loop {
            number = number.wrapping_add(1);
            let path = self.path.join(format!("run_{number:06}_{time}.mcap"));
            match File::create_new(&path) {
                Err(taken) if taken.kind() == io::ErrorKind::AlreadyExists => {}
                created => return Ok((created?, path)),
            }
        }
    }

    /// The number, path and size of each that a node has written to the folder, oldest first.
    fn recordings(&self) -> io::Result<Vec<(u64, PathBuf, u64)>> {
        let recording = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let (number, time) =
                name.strip_prefix("run_")?.strip_suffix("Z.mcap")?.split_once('_')?;
            let size = entry
                .metadata()
                .ok()
                .filter(|it| it.is_file() && time.len() == "2000-01-01T00-00-00".len())?
                .len();
            Some((number.parse().ok()?, entry.path(), size))
        };
        let mut all = Vec::from_iter(fs::read_dir(&self.path)?.flatten().filter_map(recording));
        all.sort();
        Ok(all)
    }

    /// Removes the oldest recordings until `own` may have `size` bytes. Gives how many it may have.
    fn make_room(&self, own: &Path, size: u64) -> io::Result<u64> {
        let Some(limit) = self.limit else { return Ok(u64::MAX) };
        let mut others = if self.is_folder { self.recordings()? } else { Vec::new() };
        others.retain(|(_, path, _)| path != own);
        let mut used: u64 = others.iter().map(|(.., size)| size).sum();
        for (_, path, bytes) in others.iter().filter(|_| size <= limit) {
            let is_being_written = || {
                File::open(path)
                    .is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
            };
            if used + size > limit && !is_being_written() && fs::remove_file(path).is_ok() {
                used -= bytes;
            }
        }
        if used + size > limit {
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, FULL));
        }
        // Another node may be writing here too, so look again before long.
        Ok((limit - used).min(size + limit / 100))
    }
}

/// A file that makes room for itself before it grows.
pub(super) struct LimitedFile {
    pub file: File,
    pub path: PathBuf,
    destination: Destination,
    written: u64,
    room: u64,
}

impl LimitedFile {
    pub fn limit(&self) -> Option<u64> {
        self.destination.limit
    }
}

impl Write for LimitedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let size = self.written + bytes.len() as u64;
        if size > self.room {
            self.room = self.destination.make_room(&self.path, size)?;
        }
        self.file.write(bytes).inspect(|count| self.written += *count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// The writer asks for it, and only to learn its position.
impl Seek for LimitedFile {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.file.seek(place)
    }
}
