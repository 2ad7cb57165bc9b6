//! `tickwood replay`, on a recording of each format version, which must stay readable for good.

use std::fs;

use crate::harness::*;

fn sample(name: &str) -> Vec<u8> {
    fs::read(format!("{ROOT}/test/offline/recordings/{name}")).unwrap()
}

/// Holds `run.mcap`, and none of the files or types that the node had.
fn folder() -> Folder {
    let folder = Folder::new("<AlwaysSuccess/>");
    folder.write("run.mcap", sample("version_1.mcap"));
    folder
}

/// Replays with one of the recorded files changed.
fn changed(option: &str, file: &str, from: &str, to: &str) -> Run {
    let text = String::from_utf8(sample(file)).unwrap();
    assert!(text.contains(from), "{file} has no {from:?}");
    let arguments = ["replay", "run.mcap", option, "changed", "--format", "quiet"];
    folder().write("changed", text.replace(from, to)).run(&arguments)
}

fn changed_tree(from: &str, to: &str) -> Run {
    changed("--tree", "job.xml", from, to)
}

/// The sample as the `mcap` crate writes it again, with `edit` saying what becomes of each message.
fn rewritten(edit: impl Fn(&str, &[u8]) -> Option<Vec<u8>>) -> Run {
    let (folder, original) = (folder(), sample("version_1.mcap"));
    let mut writer = mcap::Writer::new(fs::File::create(folder.path("new.mcap")).unwrap()).unwrap();
    for message in mcap::MessageStream::new(&original).unwrap().map(Result::unwrap) {
        if let Some(data) = edit(&message.channel.topic, &message.data) {
            writer.write(&mcap::Message { data: data.into(), ..message }).unwrap();
        }
    }
    writer.finish().unwrap();
    folder.run(&["replay", "new.mcap", "--format", "quiet"])
}

#[test]
fn version_1_replays_with_no_other_file() {
    let run = folder().run(&["replay", "run.mcap"]);
    run.gives(0, &["every transition and command is as recorded", "result double canceled"]);
    let run = folder().run(&["replay", "run.mcap", "--format", "jsonl"]);
    let traffic = run.gives(0, &[]).traffic();
    let untimed: Vec<_> = traffic.iter().map(|line| line.split_once(' ').unwrap().1).collect();
    let (goal, cancel) = ("goal work", "cancel work");
    assert_eq!(
        untimed[..7],
        ["call worker/books", goal, cancel, goal, cancel, goal, "publish ~/done"]
    );
    assert_eq!(run, folder().run(&["replay", "run.mcap", "--format", "jsonl"]));
}

#[test]
fn version_2_replays_and_so_does_a_file_that_begins_between_two_runs() {
    for (name, told) in
        [("version_2.mcap", "result double canceled"), ("version_2_later_file.mcap", "goal work")]
    {
        let run = folder().write("new.mcap", sample(name)).run(&["replay", "new.mcap"]);
        run.gives(0, &["every transition and command is as recorded", told]);
    }
}

/// Its server was killed with the goal, and `WaitForCancels` then succeeded.
#[test]
fn a_run_that_met_behaviour_since_corrected_says_so() {
    let folder = folder();
    let run =
        folder.write("old.mcap", sample("version_1_lost_server.mcap")).run(&["replay", "old.mcap"]);
    run.fails(&["recorded: stopped RUNNING -> SUCCESS", "behaviour that has since been corrected"]);
    assert!(!changed_tree(r#"order="5""#, r#"order="6""#).log.contains("corrected"));
}

#[test]
fn a_changed_goal_is_shown_by_its_first_field_that_differs() {
    changed_tree(r#"order="5""#, r#"order="6""#).fails(&[
        "the first command that differs is at ",
        "recorded: goal /work with order: 5\n",
        "replayed: goal /work with order: 6\n",
    ]);
}

#[test]
fn a_tree_that_would_not_have_cancelled_is_shown() {
    changed_tree(r#" _while="allowed""#, "").fails(&[
        "the first transition that differs",
        "recorded: first RUNNING -> HALTED\n  replayed: nothing\n",
        "recorded: cancel /work\n  replayed: nothing\n",
    ]);
}

#[test]
fn what_goes_to_a_server_that_the_recorded_tree_did_not_use_is_shown() {
    changed_tree("worker/books", "other/books")
        .fails(&["recorded: call /worker/books", "replayed: call /other/books"]);
}

#[test]
fn a_topic_that_was_not_recorded_gets_a_warning() {
    changed_tree(r#"topic="order""#, r#"topic="other""#)
        .fails(&["the tree hears nothing on `other`", "replayed: listen IDLE -> RUNNING"]);
}

#[test]
fn a_change_that_no_server_would_notice_says_so() {
    // The node reloaded its tree with this factor.
    let same = ("goal.order * 2;", "goal.order * 20;");
    changed_tree(same.0, same.1).gives(0, &[]);
    let text = String::from_utf8(sample("job.xml")).unwrap().replace(same.0, same.1);
    folder()
        .write("new.xml", text.replace(r#"name="ask""#, r#"name="query""#))
        .run(&["replay", "run.mcap", "--tree", "new.xml"])
        .fails(&["recorded: ask IDLE -> RUNNING", "replayed: query", "every command is the same"]);
}

#[test]
fn the_config_file_can_be_changed_too() {
    changed("--config", "job.yaml", "action: work", "action: rest")
        .fails(&["recorded: goal /work", "replayed: goal /rest"]);
}

#[test]
fn a_recorded_command_that_the_tree_does_not_give_is_a_difference() {
    let nine = [0, 1, 0, 0, 9, 0, 0, 0];
    rewritten(|topic, data| Some(if topic.ends_with("/done") { &nine } else { data }.into()))
        .fails(&["recorded: publish /tickwood/done with data: 9", "with data: 3"]);
}

#[test]
fn a_recording_that_is_cut_anywhere_replays_what_it_holds() {
    let (folder, whole) = (folder(), sample("version_1.mcap"));
    let mut tick_counts = Vec::new();
    for cut in (0..whole.len()).step_by(whole.len() / 40) {
        // A loss of power may leave zeros where the last blocks should be.
        for tail in [0, 4096] {
            folder.write("cut.mcap", [&whole[..cut], &vec![0; tail]].concat());
            let run = folder.run(&["replay", "cut.mcap", "--format", "jsonl"]);
            if run.code == Some(2) && tick_counts.is_empty() {
                continue;
            }
            tick_counts.push(run.gives(0, &["cut off"]).ticks().len());
        }
    }
    let all = folder.run(&["replay", "run.mcap", "--format", "jsonl"]).ticks().len();
    assert!(tick_counts.len() > 40 && tick_counts[0] < all, "{tick_counts:?}");
    assert_eq!(tick_counts.last(), Some(&all));
}

#[test]
fn a_newer_format_is_refused_by_its_number() {
    let three = b"\0\x01\0\0\x02\0\0\x003\0";
    rewritten(|topic, data| Some(if topic.ends_with("_version") { three } else { data }.into()))
        .is_refused(&["its format version is 3, and this tickwood reads up to 2"]);
}

#[test]
fn a_filtered_recording_replays_only_if_it_lost_nothing_of_the_run() {
    let without = |name| rewritten(|topic, data| (topic != name).then(|| data.into()));
    without("/tickwood/transitions").gives(0, &[]);
    without("/order").is_refused(&["was the file filtered?"]);
}

#[test]
fn a_bag_is_no_recording_but_a_recording_is_a_bag() {
    let bag = format!("{ROOT}/trees/tests/patrol_bag");
    folder().run(&["replay", &bag]).is_refused(&["use `tickwood simulate --bag`"]);
    folder().run(&["replay", "tree.xml"]).is_refused(&["tree.xml"]);

    let listener = Folder::new(
        r#"<RosSubscribe topic="order" type="std_msgs/msg/Int32" message.data="{n}" wait="true"/>"#,
    );
    listener.write("run.mcap", sample("version_1.mcap"));
    listener.run(&["simulate", "tree.xml", "--bag", "run.mcap"]).gives(0, &["n = 3"]);
}

#[test]
fn another_tick_rate_is_not_passed_over_in_silence() {
    folder()
        .write("slow.yaml", "tickwood: {ros__parameters: {tick_hz: 0.5}}")
        .run(&["replay", "run.mcap", "--params", "slow.yaml", "--format", "quiet"])
        .gives(0, &["`tick_hz` is not applied"]);
}

#[test]
fn a_recording_that_is_cut_before_its_first_message_says_that_it_is_cut() {
    let folder = folder();
    folder.write("cut.mcap", &sample("version_1.mcap")[..60]);
    folder.run(&["replay", "cut.mcap"]).is_refused(&["cut off"]);
}

#[test]
fn the_page_does_not_overwrite_a_tree_or_another_recording() {
    for name in ["job.xml", "version_1.mcap"] {
        let folder = folder();
        let run = folder.write(name, sample(name)).run(&["replay", "run.mcap", "--html", name]);
        run.is_refused(&["it would overwrite"]);
        assert_eq!(fs::read(folder.path(name)).unwrap(), sample(name));
    }
}

#[test]
fn an_export_replaces_an_earlier_one_but_not_a_link_to_the_recording() {
    for (option, name) in [("--html", "run.html"), ("--btlog", "run.btlog")] {
        let folder = folder();
        let export = || folder.run(&["replay", "run.mcap", option, name]);
        fs::hard_link(folder.path("run.mcap"), folder.path(name)).unwrap();
        export().is_refused(&["it would overwrite"]);
        fs::remove_file(folder.path(name)).unwrap();
        assert_eq!(export().gives(0, &[]), &export());
    }
}

#[test]
fn a_test_made_of_each_sample_passes_with_no_other_file() {
    for name in ["version_1.mcap", "version_2.mcap"] {
        let folder = folder();
        folder.write("run.mcap", sample(name));
        folder
            .run(&["replay", "run.mcap", "--test", "made/run.test.yaml"])
            .gives(0, &["which passes\n"]);
        folder.run(&["test", "made"]).gives(0, &["1 passed"]);
    }
}

#[test]
fn a_test_made_of_a_run_outlasts_a_new_name_but_not_a_lost_goal() {
    let (folder, tree) = (folder(), String::from_utf8(sample("job.xml")).unwrap());
    folder.write("job.xml", tree.replace(r#"name="first""#, r#"name="renamed""#));
    folder
        .run(&["replay", "run.mcap", "--tree", "job.xml", "--test", "a.test.yaml"])
        .gives(0, &["passes"]);
    assert!(
        fs::read_to_string(folder.path("a.test.yaml")).unwrap().contains("{call: worker/books}")
    );
    let idle =
        r#"<root BTCPP_format="4"><BehaviorTree ID="Main"><AlwaysSuccess/></BehaviorTree></root>"#;
    assert_ne!(folder.write("job.xml", idle).run(&["test", "a.test.yaml"]).code, Some(0));
    folder.run(&["replay", "run.mcap", "--test", "job.xml"]).is_refused(&["would overwrite"]);
}
