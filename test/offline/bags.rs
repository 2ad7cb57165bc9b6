//! Trees on bags.

use std::collections::BTreeMap;
use std::fs::{self, File};

use mcap::records::MessageHeader;

use crate::harness::*;

const START_NS: u64 = 1_700_000_000_000_000_000;

#[derive(Clone)]
struct Topic {
    name: &'static str,
    type_name: &'static str,
    definition: &'static str,
    is_latched: bool,
    /// Milliseconds and bytes.
    messages: Vec<(u64, Vec<u8>)>,
}

fn levels(name: &'static str, values: &[(u64, f32)]) -> Topic {
    let cdr = |value: f32| [[0, 1, 0, 0], value.to_le_bytes()].concat();
    let messages = values.iter().map(|&(time, value)| (time, cdr(value))).collect();
    Topic {
        name,
        type_name: "demo/msg/Level",
        definition: "float32 value",
        is_latched: false,
        messages,
    }
}

/// Writes `run/run_0.mcap`, with a chunk for each message.
fn record(folder: &Folder, topics: &[Topic]) {
    let file = File::create(folder.write("run/run_0.mcap", "").path("run/run_0.mcap")).unwrap();
    let options = mcap::WriteOptions::new().profile("ros2").compression(None);
    let mut writer = options.create(file).unwrap();
    for Topic { name, type_name, definition, is_latched, messages } in topics {
        let schema = writer.add_schema(type_name, "ros2msg", definition.as_bytes()).unwrap();
        let qos = format!("- durability: {}", if *is_latched { 1 } else { 2 });
        let metadata = BTreeMap::from([("offered_qos_profiles".into(), qos)]);
        let channel_id = writer.add_channel(schema, name, "cdr", &metadata).unwrap();
        for (time, cdr) in messages {
            let log_time = START_NS + time * 1_000_000;
            let header = MessageHeader { channel_id, sequence: 0, log_time, publish_time: 0 };
            writer.write_to_known_channel(&header, cdr).unwrap();
            writer.flush().unwrap();
        }
    }
    writer.finish().unwrap();
}

/// Keeps `level` up to date until that is negative.
fn watching(topics: &[Topic]) -> Folder {
    let until = r#"<Precondition if="level &lt; 0" else="RUNNING"><AlwaysSuccess/></Precondition>"#;
    let folder = Folder::new(&format!("<ReactiveSequence>{LISTEN}{until}</ReactiveSequence>"));
    record(&folder, topics);
    folder
}

fn falling(name: &'static str) -> Topic {
    levels(name, &[(0, 3.0), (105, 2.0), (205, 1.0), (305, -1.0)])
}

/// With no types but the bag's.
fn on_bag(folder: &Folder, bag: &str) -> Run {
    folder.run(&["simulate", "tree.xml", "--bag", bag, "--format", "jsonl"])
}

#[test]
fn each_message_comes_at_its_time_with_the_type_that_the_bag_embeds() {
    let folder = watching(&[falling("/level")]);
    for bag in ["run", "run/run_0.mcap"] {
        let run = on_bag(&folder, bag);
        assert_eq!(run.history("level"), ["0: 3.0", "105: 2.0", "205: 1.0", "305: -1.0"]);
        assert_eq!(run.gives(0, &[]).log, "");
    }
    assert_eq!(fs::read_dir(folder.path("run")).unwrap().count(), 1);
}

#[test]
fn a_message_that_is_replaced_at_once_is_still_seen() {
    let burst: Vec<_> =
        (0..1500).map(|index| (7, if index == 1400 { -1.0 } else { 1.0 })).collect();
    assert_eq!(on_bag(&watching(&[levels("/level", &burst)]), "run").end(), "0 SUCCESS");
}

#[test]
fn a_bag_that_ends_before_the_tree_gives_1() {
    let folder = watching(&[levels("/level", &[(0, 1.0)]), levels("/other", &[(250, 0.0)])]);
    on_bag(&folder, "run").fails(&["the bag ended at 0.250 s, with the tree RUNNING"]);
    folder.test("bag: run\nexpect: {status: SUCCESS}").fails(&["RUNNING: the bag ended"]);
    folder.test("bag: run\nexpect: {status: RUNNING}").passes();
}

#[test]
fn times_count_from_the_start_of_the_window() {
    let folder = watching(&[falling("/level")]);
    let run = folder.simulate(
        "bag: {path: run, start_ms: 100, end_ms: 300}
        events: [{at_ms: 50, publish: {topic: level, message: {value: 9}}}]",
    );
    assert_eq!(run.history("level"), ["5: 2.0", "50: 9.0", "105: 1.0"]);
    run.fails(&["the bag ended at 0.200 s"]);
    folder.simulate("bag: {path: run, start_ms: 400}").is_refused(&["ends at 305 ms"]);
}

#[test]
fn stamps_are_the_bags_own_time() {
    let folder = Folder::new(r#"<RosPublish topic="t" type="demo/msg/At" message.stamp="now"/>"#);
    record(
        folder.write("types/demo/msg/At.msg", "builtin_interfaces/Time stamp"),
        &[falling("/level")],
    );
    let stamp = "{stamp: {sec: 1700000000, nanosec: 100000000}}";
    folder.test(&format!("bag: {{path: run, start_ms: 100}}\nexpect: {{in_order: [{{publish: t, with: {stamp}}}]}}")).passes();
}

#[test]
fn what_was_latched_before_the_window_is_there_at_the_first_tick() {
    let read = |topic| {
        format!(
            r#"<RosSubscribe topic="{topic}" type="demo/msg/Level" message.value="{{{topic}}}"/>"#
        )
    };
    let folder = Folder::new(&sequence(&[&read("a"), &read("b")]));
    record(&folder, &["/a", "/b"].map(|name| Topic { is_latched: true, ..falling(name) }));
    folder
        .test(
            "bag: {path: run, start_ms: 150}\nexpect: {status: SUCCESS, blackboard: {a: 2, b: 2}}",
        )
        .passes();
}

#[test]
fn a_missing_topic_is_a_warning_with_the_nearest_names() {
    let folder = watching(&[falling("/robot1/level"), falling("/levels"), falling("/speed")]);
    let warning = "warning: the tree reads `/level`, but run has no topic `/level`";
    on_bag(&folder, "run").fails(&[warning, "`/levels` or `/robot1/level`", "and `/speed`"]);
    folder.test("bag: run\nexpect: {status: RUNNING}").gives(0, &[warning]);
    let published = "events: [{at_ms: 5, publish: {topic: level, message: {value: -1}}}]";
    folder.test(&format!("bag: run\n{published}\nexpect: {{status: SUCCESS}}")).passes();

    let silent = watching(&[levels("/level", &[]), falling("/speed")]);
    on_bag(&silent, "run").fails(&["the tree reads `/level`, but run has no message on it"]);
}

#[test]
fn a_test_fails_if_its_tree_never_ran_for_want_of_a_topic() {
    let folder = watching(&[falling("/robot1/level")]);
    folder.write("config.yaml", "topics: {charge: {topic: level, type: demo/msg/Level}}");
    folder.test("config: config.yaml\nbag: run\nexpect: {always: charge.value > 0}").fails(&[
        "expected the tree to be ticked",
        "the bag ended while it waited",
        "/robot1/level",
    ]);
}

#[test]
fn a_test_that_only_forbids_fails_if_the_bag_lacks_a_topic() {
    let folder = Folder::new(&sequence(&[LISTEN, SAY]));
    record(&folder, &[falling("/robot1/level")]);
    let test = |more: &str| {
        folder.test(&format!("bag: run\nexpect: {{never: [{{publish: said}}], {more}}}"))
    };
    test("").fails(&["expected the bag to have messages on `/level`"]);
    test("status: RUNNING").gives(0, &["has no topic `/level`"]);
}

#[test]
fn a_bag_whose_clock_jumped_is_refused_unless_a_part_is_chosen() {
    const YEAR_MS: u64 = 365 * 24 * 3_600_000;
    let folder = watching(&[levels("/level", &[(0, 1.0), (YEAR_MS, 2.0), (YEAR_MS + 5, -1.0)])]);
    on_bag(&folder, "run").is_refused(&["365 days", "the limit is 30", "`start_ms`"]);
    assert_eq!(
        folder.simulate(&format!("bag: {{path: run, start_ms: {YEAR_MS}}}")).end(),
        "5 SUCCESS"
    );
    assert_eq!(folder.simulate("bag: run\nlimit_ms: 20").end(), "20 RUNNING");
}

#[test]
fn static_transforms_before_the_window_are_found_through_remap() {
    let folder = Folder::new(&LISTEN.replace(r#"topic="level""#, r#"topic="/tf_static""#));
    record(&folder, &[levels("/robot1/tf_static", &[(0, 1.0)]), falling("/level")]);
    let run =
        folder.simulate("bag: {path: run, start_ms: 100, remap: {/robot1/tf_static: /tf_static}}");
    assert_eq!(run.end(), "0 SUCCESS");
}

#[test]
fn remap_gives_the_tree_another_topic_of_the_bag() {
    let folder = watching(&[falling("/robot1/level"), levels("/level", &[(0, 5.0)])]);
    let remap = |names: &str| folder.simulate(&format!("bag: {{path: run, remap: {{{names}}}}}"));
    assert_eq!(remap("/robot1/level: level").end(), "305 SUCCESS");
    remap("/robot2/level: level").is_refused(&["`remap`", "/robot1/level"]);
    remap("level: other").fails(&["`remap` gives that topic another name"]);
    remap("/robot1/level: levl").fails(&["no subscription to `levl`; did you mean `level`"]);
    remap("/robot1/level: level, /level: /level")
        .is_refused(&["both `/level` and `/robot1/level`"]);
}

#[test]
fn topics_that_the_tree_does_not_use_are_not_decoded() {
    let junk = Topic { messages: vec![(50, b"junk".into())], ..levels("/junk", &[]) };
    let unreadable =
        Topic { name: "/odd", type_name: "odd/msg/Odd", definition: "?", ..junk.clone() };
    let folder = watching(&[falling("/level"), junk, unreadable]);
    assert_eq!(on_bag(&folder, "run").gives(0, &[]).log, "");
    folder
        .simulate("bag: {path: run, remap: {junk: level}}")
        .is_refused(&["`/junk` at 50 ms", "--interfaces"]);
    folder
        .simulate("bag: {path: run, remap: {odd: level}}")
        .is_refused(&["`/odd` is a odd/msg/Odd"]);
}

#[test]
fn interfaces_win_over_a_wrong_definition_in_the_bag() {
    let folder = watching(&[Topic { definition: "float64 value", ..falling("/level") }]);
    on_bag(&folder, "run").is_refused(&["`/level` at 0 ms"]);
    assert_eq!(folder.simulate("bag: run").end(), "305 SUCCESS");
}

#[test]
fn a_bag_that_is_cut_off_gives_what_it_holds_with_a_warning() {
    let folder = watching(&[falling("/level")]);
    let whole = fs::read(folder.path("run/run_0.mcap")).unwrap();
    let last = &falling("").messages[3].1;
    let cut = whole.windows(last.len()).position(|bytes| bytes == last).unwrap() + 6;
    let run = on_bag(folder.write("cut.mcap", &whole[..cut]), "cut.mcap");
    assert_eq!(run.history("level"), ["0: 3.0", "105: 2.0", "205: 1.0"]);
    run.fails(&["warning: cut.mcap: the recording was cut off"]);
}

#[test]
fn what_is_no_bag_is_refused() {
    let folder = watching(&[]);
    on_bag(&folder, "absent").is_refused(&["absent"]);
    on_bag(&folder, "types").is_refused(&["is not a bag"]);
    on_bag(&folder, "tree.xml").is_refused(&["tree.xml"]);
}

#[test]
fn two_runs_print_the_same() {
    let (tree, test) = (
        format!("{ROOT}/trees/patrol.xml"),
        format!("{ROOT}/trees/tests/patrol_recharges.test.yaml"),
    );
    for format in ["text", "jsonl"] {
        let run =
            || Folder::new("").run(&["simulate", &tree, "--scenario", &test, "--format", format]);
        assert_eq!(run().gives(0, &["cancel", "dock", "SUCCESS"]), &run());
    }
}

fn hidden(name: &'static str, type_name: &'static str, messages: &[(u64, Vec<u8>)]) -> Topic {
    let messages = messages.iter().map(|(time, body)| (*time, [&[0, 1, 0, 0], &body[..]].concat()));
    Topic { name, type_name, definition: "", is_latched: false, messages: messages.collect() }
}

/// Of goals whose IDs repeat one byte, each with its status.
fn statuses(goals: &[(u8, u8)]) -> Vec<u8> {
    let mut bytes = Vec::from((goals.len() as u32).to_le_bytes());
    for &(id, status) in goals {
        bytes.extend([id; 16]);
        let stamp = 8;
        bytes.resize(bytes.len().next_multiple_of(4) + stamp, 0);
        bytes.push(status);
    }
    bytes
}

#[test]
fn an_action_answers_from_its_status_and_feedback_topics() {
    let (executing, succeeded, aborted) = (2, 4, 6);
    let status = [
        (0, statuses(&[(1, succeeded)])),
        (1000, statuses(&[(1, succeeded), (2, executing)])),
        (1700, statuses(&[(2, aborted)])),
        (2000, statuses(&[(3, executing)])),
        (2400, statuses(&[(3, succeeded)])),
    ];
    let feedback = [(1200, [&[2; 16][..], &40_i32.to_le_bytes()].concat())];
    let again = format!(
        r#"<RetryUntilSuccessful num_attempts="2">{}</RetryUntilSuccessful>"#,
        work(r#"feedback.percent="{percent}""#)
    );
    let folder = Folder::new(&again);
    record(
        &folder,
        &[
            Topic {
                definition: "GoalStatus[] status_list",
                ..hidden("/work/_action/status", "action_msgs/msg/GoalStatusArray", &status)
            },
            hidden("/work/_action/feedback", "demo/action/Work_FeedbackMessage", &feedback),
        ],
    );
    let run = folder.simulate("bag: run\nservers: {work: bag}");
    assert_eq!(
        (run.traffic(), run.end()),
        (vec!["0 goal work".into(), "700 goal work".into()], "1100 SUCCESS".into())
    );
    let heard = run.ticks().into_iter().find(|tick| tick["blackboard"]["percent"] == 40).unwrap();
    assert_eq!(heard["time_ms"], 200);
}

#[test]
fn a_service_answers_from_its_events_and_a_bag_without_them_says_what_to_do() {
    let info = |kind: u8| {
        [&[kind, 0, 0, 0][..], &[0; 8], &[7; 16], &[0; 4], &1_i64.to_le_bytes()].concat()
    };
    let (none, one) = (0_u32.to_le_bytes(), 1_u32.to_le_bytes());
    let events = [
        (500, [&info(1)[..], &none, &none].concat()),
        (530, [&info(2)[..], &none, &one, &[1]].concat()),
    ];
    let folder = Folder::new(&sequence(&[ASK, r#"<ScriptCondition code="yes"/>"#]));
    record(&folder, &[hidden("/ask/_service_event", "demo/srv/Ask_Event", &events)]);
    assert_eq!(folder.simulate("bag: run\nservers: {ask: bag}").end(), "30 SUCCESS");
    record(&folder, &[hidden("/r1/ask/_service_event", "demo/srv/Ask_Event", &events)]);
    let remapped = "bag: {path: run, remap: {/r1/ask: ask}}\nservers: {ask: bag}";
    assert_eq!(folder.simulate(remapped).end(), "30 SUCCESS");
    folder.simulate("servers: {ask: bag}").is_refused(&["a.yaml:1", "no `bag`"]);
    record(&folder, &[levels("/level", &[(0, 1.0)])]);
    folder.simulate("bag: run\nservers: {ask: bag}").is_refused(&["a.yaml:2", "introspection"]);
}
