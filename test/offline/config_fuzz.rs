//! No config file makes the program panic or hang. `PROPTEST_CASES` asks for more than the usual few.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::harness::*;

const SOUND: &str = r#"
enums: {DOCKED: 1}
trees: [types]
keep: [total]
nodes:
  Each:
    tree: |
      <ForEach items="{all}" item="{one}" name="北"><Children/></ForEach>
    ports: {all: {required: true}, one: {}}
  Either: {tree: "<Fallback><Child index=\"0\"/><Child index='1'/></Fallback>"}
  Count:
    service: "{camera}/count"
    type: demo/srv/Ask
    before: request.question := format('{}', camera)
    after: total := response.yes * factor
    set: {succeed_if: "!response.yes || factor", poll_ms: 5}
    ports: {camera: {default: front}, factor: {type: int, default: 1}, total: {direction: output}}
  Drive: {publish: speed, type: demo/msg/Level, set: {for_ms: 9, last: {value: 0}}, ports: {v: message.value}}
topics:
  level: {topic: level, type: demo/msg/Level, wait_ms: 0, on_message: "heard := [message.value]"}
"#;

const TREE: &str = r#"<Each all="a;b" one="{side}"><Either><Count camera="{side}" total="{total}"/><Drive v="1"/></Either></Each>"#;
const SCENARIO: &str = "limit_ms: 50\nservers: {a/count: [{}], b/count: [{}]}";

const PIECES: &[&str] = &[
    "",
    "",
    " ",
    "\n",
    "\r\n",
    "\"",
    "'",
    "\\",
    "\\u00e9",
    "{",
    "}",
    "[",
    "]",
    ":",
    "<",
    ">",
    "/",
    "&amp;",
    "北",
    "0",
    "99999999999999999999",
    "<Children/>",
    "<Child/>",
    "<Each/>",
    "{camera}",
    "{node}",
    "*",
    "@",
    ".",
    "entry(",
    "Each",
    "inout",
    "string",
];

#[test]
fn the_file_that_is_damaged_below_is_sound() {
    let run = Folder::new(TREE).simulate_with(SOUND, SCENARIO);
    assert_eq!(run.gives(0, &[]).entry("total"), "0.0");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_damage_makes_it_panic(edits in prop::collection::vec((0..SOUND.len(), 0..6_usize, select(PIECES)), 1..3)) {
        let mut config = SOUND.to_owned();
        for (at, length, piece) in edits {
            config.replace_range(config.floor_char_boundary(at)..config.floor_char_boundary(at + length), piece);
        }
        let run = Folder::new(TREE).simulate_with(&config, SCENARIO);
        prop_assert!(matches!(run.code, Some(0..=3)) && !run.log.contains("panicked"), "{config}\n{}", run.log);
    }
}
