//! Holds the reader against the Python library `rosbags`, on the bags of the example trees or
//! on those in another folder. Types that a bag does not embed come from the sourced ROS.
//!
//! ```sh
//! TICKWOOD_BAGS=FOLDER cargo test --lib against_rosbags -- --nocapture
//! ```

use std::env;
use std::process::{Command, Stdio};

use super::*;
use crate::engine::Value;
use crate::message::{Interfaces, Message};

const OWN_BAGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/trees/tests");

/// A topic, a time, and the fields as JSON has them, unless the bytes do not fit the definition.
type Decoded = (String, u64, Option<serde_json::Value>);

fn by_rosbags(path: &Path) -> Vec<Decoded> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/decode_bag.py");
    let output = Command::new("python3").arg(script).arg(path).stderr(Stdio::inherit()).output();
    let output = output.unwrap();
    assert!(output.status.success(), "rosbags cannot read {path:?}");
    String::from_utf8(output.stdout).unwrap().lines().map(parse).collect()
}

fn by_tickwood(bag: &Bag) -> Vec<Decoded> {
    let interfaces = Interfaces::from_env(&[]).unwrap();
    bag.add_definitions_to(&interfaces);
    let decode = |entry: Entry| {
        let topic = &bag.topics[entry.topic];
        let fields = match interfaces.message(&topic.type_name) {
            Ok(schema) => Message::from_cdr(&schema, entry.cdr).map_err(|error| error.to_string()),
            Err(error) => Err(error.to_string()),
        };
        let fields = fields.map(|message| parse(&Value::from(message).to_string()));
        if let Err(error) = &fields {
            assert!(error.contains(&topic.type_name), "{error}");
        }
        (topic.name.clone(), entry.time.as_nanos() as u64, fields.ok())
    };
    read_all(bag).unwrap().into_iter().map(decode).collect()
}

/// Both sides pass through here, so that their reals are rounded alike.
fn parse<T: serde::de::DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).unwrap()
}

#[test]
fn every_bag_in_a_folder_decodes_as_rosbags_decodes_it() {
    let folder = env::var_os("TICKWOOD_BAGS").unwrap_or(OWN_BAGS.into());
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    paths.retain(|path| {
        walkdir::WalkDir::new(path).max_depth(1).into_iter().any(|entry| {
            let name = entry.unwrap().file_name().to_string_lossy().into_owned();
            [".mcap", ".db3", ".zstd"].iter().any(|end| name.ends_with(end))
        })
    });
    paths.sort();
    assert!(!paths.is_empty(), "the folder holds no bag");
    for path in paths {
        let bag = Bag::open(&path).unwrap();
        let (ours, theirs) = (by_tickwood(&bag), by_rosbags(&path));
        let counted: u64 = bag.topics.iter().map(|topic| topic.count).sum();
        assert_eq!((ours.len(), counted as usize), (theirs.len(), theirs.len()), "{path:?}");
        ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{path:?}"));

        let refused = ours.iter().filter(|(_, _, fields)| fields.is_none()).count();
        println!("{}: {} equal, {refused} refused by both", path.display(), ours.len() - refused);
    }
}
