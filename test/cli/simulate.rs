//! `tickwood simulate` with a scenario of mocks.

use serde_json::json;

use crate::folder::{Folder, Output};

fn simulate(node: &str, scenario: &str, options: &str) -> Output {
    let folder = Folder::with_tree(node);
    folder.write("run.yaml", scenario);
    folder.run(&format!("simulate tree.xml --scenario run.yaml {options}"))
}

#[test]
fn the_exit_code_tells_how_the_tree_ended() {
    for (node, code) in [
        ("<AlwaysSuccess/>", 0),
        ("<AlwaysFailure/>", 1),
        ("<Nothing/>", 2),
        (r#"<Script code="x := unset"/>"#, 3),
    ] {
        let output = Folder::with_tree(node).run("simulate tree.xml --format quiet");
        assert_eq!(output.exits(code).stdout, "");
    }
}

#[test]
fn a_scenario_with_ticks_exits_with_0_once_they_have_run() {
    let output = simulate("<AlwaysFailure/>", "ticks: 3", "--format jsonl");
    assert_eq!(output.exits(0).json().len(), 3);
}

#[test]
fn jsonl_has_each_tick_with_its_calls_and_the_blackboard() {
    let scenario = "
        tick_ms: 50
        blackboard: {place: dock}
        mocks:
          Drive:
            returns: [RUNNING, SUCCESS]
            ports: {goal: {}, report: {direction: output, writes: arrived}}";
    let output = simulate(r#"<Drive goal="{place}" report="{news}"/>"#, scenario, "--format jsonl");
    let call = |call, returned| json!([{"node": "Drive", "call": call, "inputs": {"goal": "dock"}, "returned": returned}]);
    let lines = output.exits(0).json();
    assert_eq!(lines.len(), 2);
    assert_eq!(lines[0]["calls"], call("start", "RUNNING"));
    assert_eq!(lines[1]["calls"], call("running", "SUCCESS"));
    assert_eq!((&lines[1]["tick"], &lines[1]["time_ms"]), (&json!(2), &json!(50)));
    assert_eq!(lines[1]["blackboard"], json!({"place": "dock", "news": "arrived"}));
}

#[test]
fn an_event_can_halt_an_action() {
    let scenario = "
        blackboard: {allowed: true}
        mocks: {Drive: {returns: [RUNNING]}}
        events: [{before_tick: 2, set: {allowed: false}}]";
    let output = simulate(r#"<Drive _while="allowed"/>"#, scenario, "--format jsonl");
    let last = output.exits(1).json().pop().unwrap();
    assert_eq!((&last["status"], &last["calls"][0]["call"]), (&json!("SKIPPED"), &json!("halt")));
}

#[test]
fn a_mock_condition_cannot_return_running() {
    let scenario = "mocks: {IsClear: {kind: condition, returns: [RUNNING]}}";
    let output = simulate("<IsClear/>", scenario, "");
    assert!(output.code >= 2, "{output:?}");
    output.complains("RUNNING").complains("condition");
}

#[test]
fn a_tick_error_names_the_node_its_line_and_the_values() {
    simulate(r#"<Script name="halve" code="n /= 2"/>"#, "blackboard: {n: 5}", "")
        .exits(3)
        .complains("tree.xml:2")
        .complains("`halve`")
        .complains("2.5");
}

#[test]
fn a_misspelt_key_in_a_scenario_is_refused_with_its_line() {
    simulate("<AlwaysSuccess/>", "ticks: 1\ntick_sm: 5", "").exits(2).complains("run.yaml:2");
}

#[test]
fn text_is_plain_when_piped() {
    let output = simulate(r#"<Sleep name="nap" msec="250"/>"#, "{}", "");
    assert!(!output.exits(0).prints("nap").prints("SUCCESS").stdout.contains('\x1b'));
}

#[test]
fn a_log_line_shows_the_entries_that_it_names() {
    for (text, line) in [
        ("{tank.litres}", "2.5"),
        ("{place} has {tank.litres}", "dock has 2.5"),
        ("{{place}}, {} {a b} {é {unset}", "{dock}, {} {a b} {é {unset}"),
        ("{&quot;a&quot;: {tank.litres}}", r#"{"a": 2.5}"#),
        ("{unset}", "`RosLog` has nothing to log"),
    ] {
        let set = r#"<Script code="tank.litres := 2.5; place := 'dock'"/>"#;
        let folder =
            Folder::with_tree(&format!(r#"<Sequence>{set}<RosLog text="{text}"/></Sequence>"#));
        let output = folder.run("simulate tree.xml");
        assert!(output.exits(0).stdout.contains(line), "{text} gave {}", output.stdout);
    }
}

#[test]
fn a_scenario_may_name_the_tree_and_the_command_line_wins() {
    let folder = Folder::with_tree("<AlwaysSuccess/>");
    folder.write("named.yaml", "tree: tree.xml").write("bare.yaml", "limit_ms: 10");
    folder.write("other.xml", &crate::folder::tree("<AlwaysFailure/>"));
    folder.run("simulate --scenario named.yaml").exits(0);
    folder.run("simulate other.xml --scenario named.yaml").exits(1);
    folder.run("simulate --scenario bare.yaml").exits(2).complains("`tree`");
}

#[test]
fn a_declared_log_line_sees_its_ports_before_the_blackboard() {
    let folder = Folder::with_tree(r#"<Say place="dock" at="{pose}"/>"#);
    folder.write(
        "config.yaml",
        "nodes: {Say: {log: '{place} {at.x} {speed} {my-key}', ports: {place: , at: , speed: {default: 0.5}}}}\n\
         blackboard: {place: elsewhere, pose: {x: 2}, my-key: 7}",
    );
    folder.run("simulate tree.xml --config config.yaml").exits(0).prints("dock 2 0.5 7");
}
