//! The sqlite3 storage. Rows are read in their own order: the index by time is the first thing
//! that a crash spoils, and following it would jump about the file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, Row};

use super::contents::{
    BLOCK_SIZE, Block, BlockTally, Contents, LARGEST_MESSAGE, Sink, Topic, definition, is_latched,
};
use super::error::{invalid, too_large};

pub(super) const MAGIC: &[u8] = b"SQLite format 3\0";

/// What a message counts for in a block, besides its data.
const ROW_SIZE: u64 = 64;

/// The write-ahead log, which holds the newest messages if the recorder was killed.
pub(super) fn log_of(database: &Path) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push("-wal");
    path.into()
}

/// The bytes of a database file.
pub(super) struct DatabaseSize {
    pub actual: u64,
    pub whole_pages: u64,
    pub declared: u64,
}

impl DatabaseSize {
    pub fn of(path: &Path) -> io::Result<DatabaseSize> {
        let (mut file, mut header) = (File::open(path)?, [0; 32]);
        let actual = file.metadata()?.len();
        if actual >= header.len() as u64 {
            file.read_exact(&mut header)?;
        }
        let page = match u16::from_be_bytes([header[16], header[17]]) {
            0 | 1 => 1 << 16,
            size => u64::from(size),
        };
        let pages = u32::from_be_bytes([header[28], header[29], header[30], header[31]]);
        Ok(DatabaseSize {
            actual,
            whole_pages: actual - actual % page,
            declared: page * u64::from(pages),
        })
    }
}

pub(super) struct Sqlite(Connection);

impl Sqlite {
    pub fn open(path: &Path, is_a_copy: bool) -> io::Result<Sqlite> {
        let path = std::path::absolute(path)?;
        let bytes = path.as_os_str().as_encoded_bytes();
        let escaped: String = bytes.iter().map(|byte| format!("%{byte:02x}")).collect();
        // Unless it is immutable, even reading a database may create files beside it.
        let uri = format!("file:{escaped}?immutable={}", u8::from(!is_a_copy));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(uri, flags).map_err(damaged)?;
        // Despite its name, this is what lets sqlite read a file shorter than its header says.
        connection.execute_batch("PRAGMA writable_schema = ON").map_err(damaged)?;
        Ok(Sqlite(connection))
    }

    pub fn contents(&self, is_cut: bool) -> io::Result<Contents> {
        let mut contents = Contents::default();
        let is_a_bag = self.has_table("topics").and_then(|t| Ok(t && self.has_table("messages")?));
        let scanned = match is_a_bag {
            Ok(false) => return Err(invalid("it has no tables `topics` and `messages`")),
            Ok(true) => self.topics(&mut contents).and_then(|()| self.scan(&mut contents, is_cut)),
            Err(error) => Err(error),
        };
        match scanned {
            Err(error) if !is_cut => Err(damaged(error)),
            _ => Ok(contents),
        }
    }

    fn has_table(&self, name: &str) -> rusqlite::Result<bool> {
        let sql = "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?";
        self.0.prepare(sql)?.exists([name])
    }

    fn topics(&self, contents: &mut Contents) -> rusqlite::Result<()> {
        let mut statement = self.0.prepare("SELECT * FROM topics")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            // The oldest bags have no such column.
            let profiles: String = row.get("offered_qos_profiles").unwrap_or_default();
            let topic = Topic {
                name: row.get("name")?,
                type_name: row.get("type")?,
                encoding: row.get("serialization_format")?,
                latched: is_latched(&profiles),
                ..Topic::default()
            };
            contents.channels.insert(row.get("id")?, topic);
        }
        if !self.has_table("message_definitions")? {
            return Ok(());
        }
        // rosbag2 copies the bytes of a `.msg` file, whose comments need not be UTF-8.
        let sql = "SELECT topic_type, encoding, CAST(encoded_message_definition AS BLOB) \
                   FROM message_definitions";
        let definitions: HashMap<String, (String, Vec<u8>)> = (self.0.prepare(sql)?)
            .query_map([], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?
            .collect::<Result<_, _>>()?;
        for topic in contents.channels.values_mut() {
            // `pkg/srv/Type_Event` is filed under `pkg/srv/Type`.
            let name = topic.type_name.as_str();
            let last_part = name.rfind('/').unwrap_or(0);
            let owner = name[last_part..].find('_').map_or(name, |end| &name[..last_part + end]);
            let stored = definitions.get(name).or_else(|| definitions.get(owner));
            topic.definition = stored.and_then(|(encoding, text)| {
                definition(name, encoding, String::from_utf8_lossy(text).into())
            });
        }
        Ok(())
    }

    /// Adds the blocks, as far as the rows can be read.
    fn scan(&self, contents: &mut Contents, is_cut: bool) -> rusqlite::Result<()> {
        // `length` alone does not touch the data, which a file that is cut off may lack.
        let size = if is_cut { "length(substr(data, 1))" } else { "length(data)" };
        let sql = format!("SELECT id, topic_id, timestamp, {size} FROM messages ORDER BY id");
        let mut statement = self.0.prepare(&sql)?;
        let (mut tally, mut first, mut last, mut bytes) = (BlockTally::default(), None, 0, 0);
        let scanned = statement.query([])?.mapped(numbers).try_for_each(|row| {
            let [id, channel, time, size] = row?;
            tally.add(channel.cast_signed(), time);
            let place = (*first.get_or_insert(id), id);
            (last, bytes) = (id, bytes + ROW_SIZE + size);
            if bytes >= BLOCK_SIZE {
                contents.end_block(&mut tally, place, false);
                (first, bytes) = (None, 0);
            }
            Ok(())
        });
        contents.end_block(&mut tally, (first.unwrap_or(last), last), false);
        scanned
    }

    pub fn read(&self, block: &Block, sink: &mut impl Sink) -> io::Result<()> {
        let (first, last) = (block.place.0.cast_signed(), block.place.1.cast_signed());
        // A message larger than a page is fetched apart, so that an unwanted one is never read.
        let sql = "SELECT id, topic_id, timestamp, length(data), \
                   CASE WHEN length(data) <= 4000 THEN data END \
                   FROM messages WHERE id >= ? ORDER BY id";
        let mut statement = self.0.prepare(sql).map_err(damaged)?;
        let mut fetch =
            self.0.prepare("SELECT data FROM messages WHERE id = ?").map_err(damaged)?;
        let mut rows = statement.query([first]).map_err(damaged)?;
        while let Some(row) = rows.next().map_err(damaged)? {
            let [id, channel, time, size] = numbers(row).map_err(damaged)?;
            if sink.wants(channel.cast_signed(), time)? {
                if size > LARGEST_MESSAGE {
                    return Err(too_large("a message", LARGEST_MESSAGE));
                }
                let data = match row.get(4).map_err(damaged)? {
                    Some(data) => data,
                    None => {
                        fetch.query_one([id.cast_signed()], |row| row.get(0)).map_err(damaged)?
                    }
                };
                sink.take(data)?;
            }
            // The next row may be where the file is cut off.
            if id.cast_signed() >= last {
                break;
            }
        }
        Ok(())
    }
}

/// A row's first four columns, none of which may be negative.
fn numbers(row: &Row) -> rusqlite::Result<[u64; 4]> {
    let number = |column| {
        let number: i64 = row.get(column)?;
        u64::try_from(number).map_err(|_| rusqlite::Error::IntegralValueOutOfRange(column, number))
    };
    Ok([number(0)?, number(1)?, number(2)?, number(3)?])
}

fn damaged(error: rusqlite::Error) -> io::Error {
    invalid(error.to_string())
}
