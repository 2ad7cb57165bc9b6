//! Breakpoints, steps and forced results.

use crate::harness::*;

const SERVERS: &str = "servers: {work: [{run_ms: 100, cancel_ms: 10}], ask: [{run_ms: 20}]}";

/// What the tree did after `events`, as the lines of `simulate` without their padding.
fn lines(tree: &str, events: &str) -> Vec<String> {
    let folder = Folder::new(tree);
    folder.write_test(
        "a.yaml",
        &format!("limit_ms: 1000\n{SERVERS}\nblackboard: {{go: true, n: 0}}\nevents: [{events}]"),
    );
    let run = folder.run(&["simulate", "--scenario", "a.yaml"]);
    assert_ne!(run.code, Some(2), "{}", run.log);
    run.out.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
}

/// Such as `0.000 goal work` for what is sent, `0.000 at work` for a pause, and the last line's status.
fn story(tree: &str, events: &str) -> Vec<String> {
    let lines = lines(tree, events);
    let told = lines.iter().filter_map(|line| {
        let (time, what) = line.split_once(" s ")?;
        let what = what.strip_prefix("-> ").or(what.strip_prefix("log: paused "))?;
        let is_message = what.starts_with("publish");
        let words = what.split(' ').take(if is_message { 3 } else { 2 });
        Some(format!("{time} {}", Vec::from_iter(words).join(" ").replace(['`', '"'], "")))
    });
    told.chain(lines.last().and_then(|line| line.split(' ').next()).map(String::from)).collect()
}

fn at(names: &str) -> String {
    format!("{{at_ms: 0, breakpoints: [{names}]}}")
}

#[test]
fn a_breakpoint_holds_a_goal_a_call_or_a_message_until_the_resume() {
    for (node, name, sent) in [
        (&*work(""), "work", "goal work"),
        (ASK, "ask", "call ask"),
        (SAY, "say", "publish said {value:0.10000000149011612}"),
    ] {
        let paused = format!("0.000 at {name}");
        assert_eq!(story(node, &at(name)), [&*paused, "PAUSED"]);
        let resumed = story(node, &format!("{}, {{at_ms: 300, resume: true}}", at(name)));
        assert_eq!(resumed, [&*paused, &format!("0.300 {sent}"), "SUCCESS"]);
        let halted = story(node, &format!("{}, {{at_ms: 300, halt: true}}", at(name)));
        assert_eq!(halted, [&*paused, "HALTED"]);
    }
}

#[test]
fn it_cancels_the_goals_that_are_live() {
    let late = r#"<Delay delay_msec="50"><AlwaysSuccess name="late"/></Delay>"#;
    assert_eq!(
        story(
            &format!("<Parallel>{}{late}</Parallel>", work("")),
            &format!("{}, {{at_ms: 300, resume: true}}", at("late"))
        ),
        ["0.000 goal work", "0.050 cancel work", "0.050 at late", "0.300 goal work", "SUCCESS"]
    );
}

#[test]
fn a_name_a_path_or_an_id_is_a_breakpoint_and_any_other_is_refused() {
    let folder = Folder::new("");
    let leg = r#"<BehaviorTree ID="Leg"><Sleep name="nap" msec="5"/></BehaviorTree>"#;
    let main = r#"<BehaviorTree ID="Main"><Sequence><SubTree ID="Leg" name="out"/><SubTree ID="Leg" name="back"/></Sequence></BehaviorTree>"#;
    folder.write(
        "tree.xml",
        format!(r#"<root BTCPP_format="4" main_tree_to_execute="Main">{main}{leg}</root>"#),
    );
    let run = |name| {
        folder.write_test("a.yaml", &format!("limit_ms: 500\nevents: [{}]", at(name))).run(&[
            "simulate",
            "--scenario",
            "a.yaml",
        ])
    };
    for (name, place) in [
        ("nap", "out/nap"),
        ("Sleep", "out/nap"),
        ("back/nap", "back/nap"),
        ("back", "back"),
        ("back/nap::5", "back/nap"),
    ] {
        run(name).gives(1, &[&format!("paused at `{place}`")]);
    }
    run("napp").is_refused(&["a.yaml:2", "no node `napp`", "did you mean `nap`"]);
}

#[test]
fn each_step_lets_one_action_go_and_passes_over_guards() {
    let steps =
        (1..=3).map(|step| format!(", {{at_ms: {}, step: true}}", 200 * step)).collect::<String>();
    let guards = r#"<ScriptCondition code="go"/><Script name="count" code="n += 1"/>"#;
    let tree = format!(
        "<ReactiveSequence>{guards}{}</ReactiveSequence>",
        sequence(&[&work(""), ASK, r#"<AlwaysSuccess name="end"/>"#])
    );
    assert_eq!(
        story(&tree, &(at("work") + &steps)),
        [
            "0.000 at work",
            "0.200 goal work",
            "0.300 at ask",
            "0.400 call ask",
            "0.420 at end",
            "SUCCESS"
        ]
    );
}

#[test]
fn a_step_needs_a_pause() {
    assert!(
        lines(&work(""), "{at_ms: 50, step: true}")
            .iter()
            .any(|line| line.ends_with("the tree is not paused"))
    );
}

#[test]
fn a_breakpoint_that_is_met_in_every_tick_still_lets_a_call_go() {
    let tree = format!(
        r#"<ReactiveSequence><ScriptCondition name="guard" code="go"/>{ASK}</ReactiveSequence>"#
    );
    let story = story(&tree, &format!("{}, {{at_ms: 100, resume: true}}", at("guard")));
    assert_eq!(story, ["0.000 at guard", "0.100 call ask", "0.100 at guard", "PAUSED"]);
}

#[test]
fn a_last_message_is_not_held_and_follows_a_held_one() {
    let drive = r#"<RosPublish name="drive" topic="speed" type="demo/msg/Level" message.value="1" last.value="0" for_ms="500"/>"#;
    assert_eq!(
        story(
            drive,
            &format!("{}, {{at_ms: 100, resume: true}}, {{at_ms: 150, halt: true}}", at("drive"))
        ),
        [
            "0.000 publish speed {value:0.0}",
            "0.000 at drive",
            "0.100 publish speed {value:1.0}",
            "0.150 publish speed {value:0.0}",
            "HALTED"
        ]
    );
}

#[test]
fn a_guard_that_turns_false_during_the_pause_keeps_the_held_goal_from_the_robot() {
    let tree =
        format!(r#"<ReactiveSequence><ScriptCondition code="go"/>{}</ReactiveSequence>"#, work(""));
    let events =
        format!("{}, {{at_ms: 100, set: {{go: false}}}}, {{at_ms: 200, resume: true}}", at("work"));
    assert_eq!(story(&tree, &events), ["0.000 at work", "FAILURE"]);
}

#[test]
fn a_forced_result_halts_a_running_node_and_runs_its_postconditions() {
    let (tree, force) = (work(r#"_onFailure="n = 7""#), "{at_ms: 50, force: {work: FAILURE}}");
    assert_eq!(story(&tree, force), ["0.000 goal work", "0.050 cancel work", "FAILURE"]);
    let lines = lines(&tree, force);
    for line in ["0.050 s FAILURE work: its result was forced", "n = 7"] {
        assert!(lines.iter().any(|found| found == line), "{lines:?}");
    }
}

#[test]
fn it_counts_once_and_can_be_taken_back() {
    let tree = format!(r#"<Repeat num_cycles="2">{}</Repeat>"#, work(""));
    assert_eq!(story(&tree, "{at_ms: 0, force: {work: SUCCESS}}"), ["0.000 goal work", "SUCCESS"]);
    let taken_back =
        story(&tree, "{at_ms: 0, force: {work: SUCCESS}}, {at_ms: 0, force: {work: IDLE}}");
    assert_eq!(taken_back, ["0.000 goal work", "0.100 goal work", "SUCCESS"]);
    let folder = Folder::new(&tree);
    folder
        .simulate("servers: {}\nevents: [{at_ms: 0, force: {work: RUNNING}}]")
        .is_refused(&["SUCCESS or FAILURE"]);
    folder
        .simulate("servers: {}\nevents: [{at_ms: 0, force: {wrok: SUCCESS}}]")
        .is_refused(&["did you mean `work`"]);
}

#[test]
fn what_a_breakpoint_holds_is_never_sent_for_a_node_that_is_then_forced() {
    let drive = r#"<RosPublish name="drive" topic="speed" type="demo/msg/Level" message.value="1" every_ms="50"/>"#;
    for (node, name) in [(&*work(""), "work"), (ASK, "ask"), (drive, "drive")] {
        let events =
            format!("{}, {{at_ms: 100, force: {{{name}: SUCCESS}}, resume: true}}", at(name));
        assert_eq!(story(node, &events), [&format!("0.000 at {name}"), "SUCCESS"]);
    }
}

#[test]
fn a_guard_that_turns_false_during_the_pause_keeps_a_held_message_back_too() {
    let steps = sequence(&[SAY, r#"<Sleep msec="500"/>"#]);
    let tree =
        format!(r#"<ReactiveSequence><ScriptCondition code="go"/>{steps}</ReactiveSequence>"#);
    let events = format!("{}, {{at_ms: 100, set: {{go: false}}, resume: true}}", at("say"));
    assert_eq!(story(&tree, &events), ["0.000 at say", "FAILURE"]);
}

#[test]
fn a_step_passes_over_a_breakpoint_on_a_guard_while_an_action_goes_on() {
    let tree = format!(
        r#"<ReactiveSequence><ScriptCondition name="guard" code="go"/>{}</ReactiveSequence>"#,
        work("")
    );
    let story = story(&tree, &format!("{}, {{at_ms: 100, step: true}}", at("guard")));
    assert_eq!(story[..3], ["0.000 at guard", "0.100 goal work", "0.200 at guard"]);
}

#[test]
fn a_forced_result_ends_with_its_run() {
    let events = "{at_ms: 10, pause: true}, {at_ms: 50, force: {work: SUCCESS}, halt: true}, {at_ms: 200, start: true}";
    assert_eq!(
        story(&work(""), events),
        ["0.000 goal work", "0.010 cancel work", "0.200 goal work", "SUCCESS"]
    );
}

#[test]
fn a_node_that_has_ended_and_whose_message_is_held_cannot_be_forced() {
    let events =
        format!("servers: {{}}\nevents: [{}, {{at_ms: 10, force: {{say: SUCCESS}}}}]", at("say"));
    Folder::new(SAY).simulate(&events).is_refused(&["has ended already"]);
}
