use std::io::Write;

use super::*;
use crate::bag::read::Topic;
use crate::message::{Interfaces, Message};

fn names_in(folder: &Path) -> Vec<PathBuf> {
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    names.sort();
    names
}

#[test]
fn every_storage_gives_its_messages_in_time_order_and_is_left_alone() {
    // Several blocks, out of order, with many messages of the same time.
    let scattered = |n: u64| entry(n as usize % 2, 100 + n * 7 % 200, 3000 + 4 * n as u32);
    let mut expected: Vec<_> = (0..600).map(scattered).collect();
    let (folder, paths) = in_every_storage(&expected);
    expected.sort_by_key(|entry| entry.time);
    let before = names_in(folder.path());
    for path in &paths {
        let bag = Bag::open(path).unwrap();
        assert!(read_all(&bag).unwrap() == expected, "{path:?}");
        assert_eq!((bag.start.as_nanos(), bag.end.as_nanos()), (100, 299));
        assert_eq!(bag.warnings, [""; 0]);
        let summary = |topic: &Topic| (topic.name.clone(), topic.count, topic.latched);
        assert_eq!(
            Vec::from_iter(bag.topics.iter().map(summary)),
            [("/odometry", 300, false), ("/robot/map", 300, true), ("/mode", 0, true)]
                .map(|(name, count, latched)| (name.into(), count, latched))
        );
        assert_eq!(names_in(folder.path()), before);
    }
}

#[test]
fn a_window_starts_with_the_last_earlier_message_of_a_latched_topic() {
    let mut written = entries(0..300, 10_000);
    for time in [250, 120, 20, 10] {
        written.insert(time, entry(MAP, time as u64, 1));
    }
    let (_folder, paths) = in_every_storage(&written);
    for path in &paths {
        let bag = Bag::open(path).unwrap();
        let read = |topics: &[usize], start, end| {
            let window = Duration::from_nanos(start)..Duration::from_nanos(end);
            let messages = bag.read(topics, window).unwrap().map(Result::unwrap);
            Vec::from_iter(messages.map(|entry| (entry.topic, entry.time.as_nanos())))
        };
        assert_eq!(read(&[ODOMETRY, MAP], 240, 242), [(MAP, 120), (0, 240), (0, 241)]);
        assert_eq!(read(&[MAP], 120, 900), [(MAP, 20), (MAP, 120), (MAP, 250)]);
        assert_eq!(read(&[ODOMETRY], 299, 900), [(ODOMETRY, 299)]);
        assert_eq!(read(&[], 0, 900), []);
    }
}

#[test]
fn embedded_definitions_decode_the_messages() {
    let (_folder, paths) = in_every_storage(&entries([0], 2));
    for path in &paths {
        let (bag, interfaces) = (Bag::open(path).unwrap(), Interfaces::default());
        bag.add_definitions_to(&interfaces);
        let schema = interfaces.message(&bag.topics[ODOMETRY].type_name).unwrap();
        let message = Message::from_cdr(&schema, read_all(&bag).unwrap().remove(0).cdr).unwrap();
        assert_eq!(message.get(&["data".into()]), Ok(vec![0, 1].into()));
    }
}

#[test]
fn an_old_database_has_no_qos_and_no_definitions() {
    let folder = TempDir::new().unwrap();
    let old = "DROP TABLE message_definitions; ALTER TABLE topics DROP offered_qos_profiles";
    write_sqlite(&folder.path().join("old.db3"), "MEMORY", &[]).execute_batch(old).unwrap();
    let bag = Bag::open(folder.path()).unwrap();
    assert_eq!((&bag.topics[MAP].definition, bag.topics[MAP].latched), (&None, false));
    assert_eq!((read_all(&bag).unwrap(), bag.end), (vec![], Duration::ZERO));
}

#[test]
fn a_missing_topic_is_reported_with_the_nearest_names() {
    let (_folder, paths) = in_every_storage(&[]);
    let bag = Bag::open(&paths[0]).unwrap();
    assert_eq!(bag.topic("robot/map").unwrap(), MAP);
    let error = |name| bag.topic(name).unwrap_err().to_string();
    assert!(error("map").ends_with("has no topic `/map`; did you mean `/robot/map`?"));
    assert!(error("/odometyr").ends_with("did you mean `/odometry`?"));
    assert!(error("/battery").ends_with("has no topic `/battery`"));
}

#[test]
fn parts_are_read_by_number_be_they_packed_or_not() {
    let folder = TempDir::new().unwrap();
    let expected: Vec<_> = (0..12).map(|part| entry(ODOMETRY, 5, part)).collect();
    for (part, entry) in expected.chunks(1).enumerate() {
        let path = folder.path().join(format!("run_{part}.db3"));
        write_sqlite(&path, "MEMORY", entry);
        if part < 11 {
            pack(&path);
        }
    }
    fs::write(folder.path().join("run_11.db3.zstd"), "half packed").unwrap();
    let bag = Bag::open(folder.path()).unwrap();
    assert_eq!((read_all(&bag).unwrap(), bag.topics[ODOMETRY].count), (expected, 12));
}

#[test]
fn the_metadata_chooses_the_files_if_it_can_be_read() {
    let folder = TempDir::new().unwrap();
    for part in [0, 2] {
        let path = folder.path().join(format!("run_{part}.mcap"));
        write_mcap(&path, chunks(None), &entries([part], 1));
    }
    let open = |metadata: &str| {
        fs::write(folder.path().join("metadata.yaml"), metadata).unwrap();
        let bag = Bag::open(&folder.path().join("metadata.yaml")).unwrap();
        (read_all(&bag).unwrap(), bag.warnings.join("\n"))
    };
    let (read, warnings) = open(
        "\u{feff}rosbag2_bagfile_information:\r\n  relative_file_paths: [old/run_0.mcap, run_1.mcap]",
    );
    assert_eq!(read, entries([0], 1));
    assert!(warnings.contains("`run_1.mcap`, which is missing"), "{warnings}");
    assert!(warnings.contains("`run_2.mcap`, which is left out"), "{warnings}");

    pack(&folder.path().join("run_2.mcap"));
    let listed =
        "rosbag2_bagfile_information: {relative_file_paths: [run_0.mcap.zstd, run_2.mcap]}";
    assert_eq!(open(listed), (entries([0, 2], 1), String::new()));

    let (read, warnings) = open("rosbag2_bagfile_information: [");
    assert_eq!(read, entries([0, 2], 1));
    assert!(warnings.contains("metadata.yaml: it is ignored"), "{warnings}");
}

#[test]
fn only_the_chosen_messages_are_unpacked() {
    let plain = entries([1, 2], 100);
    let written = [
        Entry { cdr: zstd::bulk::compress(&plain[0].cdr, 1).unwrap(), ..plain[0].clone() },
        Entry { cdr: zstd::encode_all(&*plain[1].cdr, 1).unwrap(), ..plain[1].clone() },
        Entry { cdr: b"\x28\xb5\x2f\xfd but no frame".into(), ..entry(MAP, 3, 0) },
    ];
    let (_folder, paths) = in_every_storage(&written);
    for path in &paths {
        let messages = Bag::open(path).unwrap().read(&[ODOMETRY], ..).unwrap();
        assert_eq!(messages.collect::<Result<Vec<_>, _>>().unwrap(), plain);
        assert_refused(path, "a message cannot be unpacked");
    }
}

#[test]
fn what_is_not_one_bag_is_refused() {
    let (several, paths) = in_every_storage(&[]);
    assert_refused(several.path(), "holds more than one bag");
    assert_refused(&several.path().join("absent"), "cannot read");
    assert_refused(TempDir::new().unwrap().path(), "has no .mcap or .db3 file");

    fs::write(&paths[0], "#ROSBAG V2.0\n").unwrap();
    assert_refused(&paths[0], "ROS 1");
    fs::write(&paths[0], "version https://git-lfs").unwrap();
    assert_refused(&paths[0], "git lfs pull");
    fs::write(&paths[0], "<root/>").unwrap();
    assert_refused(&paths[0], "neither MCAP nor sqlite3");

    let database = Connection::open(paths.last().unwrap()).unwrap();
    database.execute_batch("UPDATE topics SET serialization_format = 'json'").unwrap();
    assert_refused(paths.last().unwrap(), "is serialized as `json`");
    database.execute_batch("DROP TABLE messages").unwrap();
    assert_refused(paths.last().unwrap(), "has no tables");
}

#[test]
fn parts_may_be_named_by_their_number_and_their_time() {
    let folder = TempDir::new().unwrap();
    let expected: Vec<_> = (0..12).map(|part| entry(ODOMETRY, 5, part)).collect();
    for (part, entry) in expected.chunks(1).enumerate() {
        let name = format!("{part}_my_run_2026_01_31-23_{:02}_00.mcap", 59 - part);
        write_mcap(&folder.path().join(name), chunks(None), entry);
    }
    assert_eq!(read_all(&Bag::open(folder.path()).unwrap()).unwrap(), expected);
    write_mcap(&folder.path().join("12_other_2026_01_31-23_59_00.mcap"), chunks(None), &[]);
    assert_refused(folder.path(), "holds more than one bag");
}

#[test]
fn a_whole_file_in_a_stream_that_was_never_ended_is_not_cut_off() {
    let written = entries(0..10, 10);
    let (_folder, paths) = in_every_storage(&written);
    for path in [&paths[0], paths.last().unwrap()] {
        let packed = path.with_added_extension("zstd");
        let mut stream = zstd::Encoder::new(File::create(&packed).unwrap(), 1).unwrap();
        stream.write_all(&fs::read(path).unwrap()).and_then(|()| stream.flush()).unwrap();
        let bag = Bag::open(&packed).unwrap();
        assert_eq!((read_all(&bag).unwrap(), bag.warnings), (written.clone(), vec![]));
    }
}

#[test]
fn a_definition_may_have_a_comment_in_another_encoding_or_be_marked_unknown() {
    let folder = TempDir::new().unwrap();
    let database = write_sqlite(&folder.path().join("run.db3"), "MEMORY", &[]);
    let definition = |change: &str| {
        database.execute_batch(&format!("UPDATE message_definitions SET {change}")).unwrap();
        Bag::open(folder.path()).unwrap().topics.remove(0).definition
    };
    let in_gbk = definition("encoded_message_definition = 'uint8[] data # ' || x'b5e7b3d8'");
    assert!(in_gbk.as_ref().unwrap().starts_with("uint8[] data # "));
    assert_eq!(definition("encoding = 'unknown'"), in_gbk);
    assert_eq!(definition("encoded_message_definition = ''"), None);
}
