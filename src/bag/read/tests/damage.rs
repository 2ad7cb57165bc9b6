use std::io::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;

#[test]
fn a_file_cut_anywhere_gives_its_first_messages_and_a_warning() {
    let sizes = [100, 100, 100, 100, 5000].into_iter().cycle();
    let written: Vec<_> = (0..60).zip(sizes).map(|(time, n)| entry(ODOMETRY, time, n)).collect();
    let (_folder, paths) = in_every_storage(&written);
    for path in &paths {
        let (whole, mut most) = (fs::read(path).unwrap(), 0);
        for length in (0..whole.len()).step_by(whole.len() / 97) {
            fs::write(path, &whole[..length]).unwrap();
            let bag = Bag::open(path).unwrap();
            let read = read_all(&bag).unwrap();
            assert!(written.starts_with(&read) && read.len() >= most, "{path:?} cut at {length}");
            assert_eq!(bag.topics.first().map_or(0, |topic| topic.count), read.len() as u64);
            assert!(matches!(&*bag.warnings, [one] if one.contains("cut off")), "{bag:?}");
            most = read.len();
        }
        assert!(most >= 55, "{path:?} gave {most}");
    }
}

#[test]
fn a_packed_file_that_is_cut_off_gives_its_first_messages() {
    let written = entries(0..500, 1000);
    let (_folder, paths) = in_every_storage(&written);
    for path in [pack(&paths[0]), pack(paths.last().unwrap())] {
        let whole = fs::read(&path).unwrap();
        fs::write(&path, &whole[..whole.len() * 3 / 4]).unwrap();
        let bag = Bag::open(&path).unwrap();
        let read = read_all(&bag).unwrap();
        assert!(!read.is_empty() && written.starts_with(&read), "{path:?}");
        assert_eq!(bag.warnings.len(), 1);
    }
}

#[test]
fn a_chunk_that_was_flushed_but_never_ended_gives_all_its_messages() {
    let (folder, written) = (TempDir::new().unwrap(), entries(0..3000, 100));
    let path = folder.path().join("run.mcap");
    write_mcap(&path, chunks(None).chunk_size(None), &written);
    let plain = fs::read(&path).unwrap();
    let length_at = |at: usize| u64::from_le_bytes(*plain[at..].first_chunk().unwrap()) as usize;
    // The chunk follows the magic and the header record.
    let compression = 17 + length_at(9) + 37;
    let records = &plain[compression + 12..][..length_at(compression + 4)];

    let start = [&plain[..compression], b"\x04\0\0\0zstd", &[0; 8]].concat();
    let mut stream = zstd::Encoder::new(start, 1).unwrap();
    stream.write_all(records).and_then(|()| stream.flush()).unwrap();
    fs::write(&path, stream.get_ref()).unwrap();
    let bag = Bag::open(&path).unwrap();
    assert!(read_all(&bag).unwrap() == written);
    assert!(matches!(&*bag.warnings, [one] if one.contains("cut off")), "{:?}", bag.warnings);
}

#[test]
fn zeros_after_a_power_loss_end_the_recording() {
    let written = entries(0..100, 100);
    let (_folder, paths) = in_every_storage(&written);
    let mut bytes = fs::read(&paths[0]).unwrap();
    let half = bytes.len() / 2;
    bytes[half..].fill(0);
    fs::write(&paths[0], bytes).unwrap();
    let bag = Bag::open(&paths[0]).unwrap();
    let read = read_all(&bag).unwrap();
    assert!(read.len() > 30 && written.starts_with(&read));
    assert!(bag.warnings[0].contains("bytes are damaged"), "{:?}", bag.warnings);
}

#[test]
fn the_log_of_a_killed_recorder_is_read_and_left_alone() {
    let (live, killed) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let written = entries(0..10, 10);
    let _still_open = write_sqlite(&live.path().join("run.db3"), "WAL", &written);
    let names = ["run.db3", "run.db3-wal"];
    for name in names {
        fs::copy(live.path().join(name), killed.path().join(name)).unwrap();
    }
    assert_eq!(read_all(&Bag::open(killed.path()).unwrap()).unwrap(), written);
    assert_eq!(fs::read_dir(killed.path()).unwrap().count(), 2);
    for name in names {
        assert!(fs::read(killed.path().join(name)).ok() == fs::read(live.path().join(name)).ok());
    }
}

#[test]
fn damage_in_a_finished_file_is_an_error_unless_only_the_summary_has_it() {
    let written = entries([1], 100);
    let (_folder, paths) = in_every_storage(&written);
    let (path, whole) = (&paths[0], fs::read(&paths[0]).unwrap());
    let overwrite = |at: usize, bytes: &[u8]| {
        fs::write(path, [&whole[..at], bytes, &whole[at + bytes.len()..]].concat()).unwrap();
    };
    let cdr = whole.windows(108).position(|bytes| bytes == written[0].cdr).unwrap();
    overwrite(cdr + 20, b"?");
    assert_refused(path, "a checksum is wrong");
    overwrite(cdr - 22 - 8, &(1_u64 << 40).to_le_bytes());
    assert_refused(path, "a length reaches past the end");

    overwrite(whole.windows(8).rposition(|bytes| bytes == b"odometry").unwrap(), b"?");
    let bag = Bag::open(path).unwrap();
    assert_eq!((read_all(&bag).unwrap(), bag.topic("odometry").unwrap()), (written, ODOMETRY));
    assert!(bag.warnings[0].contains("its summary is damaged"));
}

#[test]
fn a_compression_bomb_is_refused() {
    // A frame of unstated size, whose blocks each repeat one byte 128 Ki times: 1 GiB in all.
    let mut bomb = vec![0x28, 0xb5, 0x2f, 0xfd, 0, 0x38];
    bomb.extend([0x02, 0, 0x10, 0].repeat(8191));
    bomb.extend([0x03, 0, 0x10, 0]);
    let (_folder, paths) = in_every_storage(&[Entry { cdr: bomb, ..entry(ODOMETRY, 1, 0) }]);
    assert_refused(&paths[0], "a message is larger than the limit of 256 MiB");
}

#[test]
fn random_damage_gives_an_error_or_messages_in_order() {
    let (_folder, paths) = in_every_storage(&entries(0..40, 100));
    let files: Vec<_> = paths.iter().map(|path| (path, fs::read(path).unwrap())).collect();
    let config = ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let damage = vec((any::<Index>(), prop_oneof![Just(0), Just(255), any::<u8>()]), 1..6);
    let outcome = TestRunner::new(config).run(&(any::<Index>(), damage), |(file, damage)| {
        let (path, mut bytes) = file.get(&files).clone();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        fs::write(path, bytes)?;
        if let Ok(read) = Bag::open(path).and_then(|bag| read_all(&bag)) {
            prop_assert!(read.is_sorted_by_key(|entry| entry.time));
        }
        Ok(())
    });
    outcome.unwrap();
}
