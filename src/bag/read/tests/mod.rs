#[cfg(feature = "ros")] // Where there is a ROS, there are the Python tools too.
mod against_rosbags;
mod damage;
mod reading;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use ::mcap::records::MessageHeader;
use ::mcap::{Compression, WriteOptions};
use rusqlite::{Connection, params};
use tempfile::TempDir;

use super::{Bag, BagError, Entry};

const ODOMETRY: usize = 0;
const MAP: usize = 1;

/// The names, and the QoS as old and as new bags spell it.
const TOPICS: [(&str, &str); 3] = [
    ("odometry", "- history: 3\n  durability: 2"),
    ("/robot/map", "- history: keep_last\n  durability: transient_local"),
    ("/mode", "- durability: 2\n- durability: 1"),
];

/// A message of the type `t/msg/Bytes`, with `size` bytes that depend on its time.
fn entry(topic: usize, time: u64, size: u32) -> Entry {
    let bytes = (0..size).map(|at| (time * 31 + u64::from(at)) as u8);
    let cdr = [0, 1, 0, 0].into_iter().chain(size.to_le_bytes()).chain(bytes).collect();
    Entry { topic, time: Duration::from_nanos(time), cdr }
}

fn entries(times: impl IntoIterator<Item = u64>, size: u32) -> Vec<Entry> {
    times.into_iter().map(|time| entry(ODOMETRY, time, size)).collect()
}

fn write_mcap(path: &Path, options: WriteOptions, entries: &[Entry]) {
    let mut writer = options.profile("ros2").create(File::create(path).unwrap()).unwrap();
    let schema = writer.add_schema("t/msg/Bytes", "ros2msg", b"uint8[] data").unwrap();
    let channels = TOPICS.map(|(name, qos)| {
        let metadata = BTreeMap::from([("offered_qos_profiles".into(), qos.into())]);
        writer.add_channel(schema, name, "cdr", &metadata).unwrap()
    });
    for entry in entries {
        let (channel_id, log_time) = (channels[entry.topic], entry.time.as_nanos() as u64);
        let header = MessageHeader { channel_id, sequence: 0, log_time, publish_time: 0 };
        writer.write_to_known_channel(&header, &entry.cdr).unwrap();
    }
    writer.finish().unwrap();
}

fn write_sqlite(path: &Path, journal: &str, entries: &[Entry]) -> Connection {
    let database = Connection::open(path).unwrap();
    let tables = format!(
        "PRAGMA journal_mode = {journal}; PRAGMA synchronous = OFF; BEGIN;
         CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format,
                             offered_qos_profiles);
         CREATE TABLE message_definitions(topic_type, encoding, encoded_message_definition);
         CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data);
         INSERT INTO message_definitions VALUES ('t/msg/Bytes', 'ros2msg', 'uint8[] data');"
    );
    database.execute_batch(&tables).unwrap();
    for (name, qos) in TOPICS {
        let sql = "INSERT INTO topics VALUES (NULL, ?, 't/msg/Bytes', 'cdr', ?)";
        database.execute(sql, [name, qos]).unwrap();
    }
    for Entry { topic, time, cdr } in entries {
        let row = params![*topic as i64 + 1, time.as_nanos() as i64, cdr];
        database.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", row).unwrap();
    }
    database.execute_batch("COMMIT").unwrap();
    database
}

fn chunks(compression: Option<Compression>) -> WriteOptions {
    WriteOptions::new().compression(compression).compression_threads(0).chunk_size(Some(2000))
}

/// The same messages in a file of each kind.
fn in_every_storage(entries: &[Entry]) -> (TempDir, Vec<PathBuf>) {
    // The name would mean something else in a URI.
    let folder = TempDir::with_prefix("é ?#%41").unwrap();
    let mut paths = Vec::new();
    for (name, options) in [
        ("plain", chunks(None)),
        (
            "unchecked",
            chunks(None).calculate_chunk_crcs(false).calculate_summary_section_crc(false),
        ),
        ("zstd", chunks(Some(Compression::Zstd))),
        ("lz4", chunks(Some(Compression::Lz4)).emit_message_indexes(false)),
        ("no_summary", chunks(Some(Compression::Zstd)).emit_summary_records(false)),
        ("no_chunks", chunks(None).use_chunks(false)),
    ] {
        paths.push(folder.path().join(format!("{name}.mcap")));
        write_mcap(paths.last().unwrap(), options, entries);
    }
    paths.push(folder.path().join("plain.db3"));
    write_sqlite(paths.last().unwrap(), "WAL", entries);
    (folder, paths)
}

/// Replaces a file by its packed copy, as a recorder does.
fn pack(path: &Path) -> PathBuf {
    let packed = path.with_added_extension("zstd");
    fs::write(&packed, zstd::encode_all(File::open(path).unwrap(), 1).unwrap()).unwrap();
    fs::remove_file(path).unwrap();
    packed
}

fn read_all(bag: &Bag) -> Result<Vec<Entry>, BagError> {
    bag.read(&Vec::from_iter(0..bag.topics.len()), ..)?.collect()
}

#[track_caller]
fn assert_refused(path: &Path, words: &str) {
    let read = Bag::open(path).and_then(|bag| read_all(&bag)).map(|entries| entries.len());
    let error = read.unwrap_err().to_string();
    assert!(error.contains(words), "expected {words:?} in {error:?}");
}
