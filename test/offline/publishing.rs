//! A `RosPublish` that repeats, and its last message.

use crate::harness::*;

fn drive(attributes: &str) -> String {
    format!(
        r#"<RosPublish topic="speed" type="demo/msg/Level" message.value="{{v}}" last.value="0" {attributes}/>"#
    )
}

/// Such as `20:1.0` for each message. `v` begins as 1.
fn speeds(tree: &str, events: &str) -> Vec<String> {
    let run = Folder::new(tree).simulate_with(
        "blackboard: {v: 1, go: true}",
        &format!("limit_ms: 500\nevents: [{events}]"),
    );
    run.messages()
        .iter()
        .map(|line| line.replace(r#" publish speed {"value""#, "").replace('}', ""))
        .collect()
}

#[test]
fn it_repeats_what_its_entries_hold_then_until_its_time_is_up() {
    assert_eq!(
        speeds(&drive(r#"every_ms="25" for_ms="75""#), "{at_ms: 30, set: {v: 2}}"),
        ["0:1.0", "25:1.0", "50:2.0", "75:0.0"]
    );
    assert_eq!(speeds(&drive(r#"for_ms="40""#), ""), ["0:1.0", "40:0.0"]);
    assert_eq!(speeds(&drive(""), ""), ["0:1.0", "0:0.0"]);
}

#[test]
fn the_last_message_goes_once_however_it_ends() {
    let forever = drive(r#"every_ms="300""#);
    let ends = [
        format!(r#"<Timeout msec="50">{forever}</Timeout>"#),
        format!(
            r#"<Parallel>{}<Delay delay_msec="40"><UnsetBlackboard key="v"/></Delay></Parallel>"#,
            drive(r#"every_ms="50""#)
        ),
    ];
    for tree in ends {
        assert_eq!(speeds(&tree, ""), ["0:1.0", "50:0.0"], "{tree}");
    }
}

#[test]
fn an_error_elsewhere_in_the_tree_sends_it() {
    let broken = r#"<Delay delay_msec="50"><Script code="a := lost"/></Delay>"#;
    let forever = drive(r#"every_ms="300""#).replace("{v}", "1");
    let run = Folder::new(&format!("<Parallel>{forever}{broken}</Parallel>")).run(&[
        "simulate",
        "tree.xml",
        "--interfaces",
        "types",
    ]);
    run.gives(3, &["lost"]);
    assert_eq!(run.out.matches("publish speed").count(), 2, "{}", run.out);
}

#[test]
fn a_pause_sends_it_and_a_resume_goes_on() {
    let folder = Folder::new(&drive(r#"every_ms="100" for_ms="150""#));
    folder.write("config.yaml", "blackboard: {v: 1}");
    let [stop, go] = [0, 1].map(|value| format!("publish: speed, with: {{value: {value}}}"));
    folder
        .test(&format!(
            "config: config.yaml\nservers: {{}}\nevents: [{{at_ms: 50, pause: true}}, {{at_ms: 1000, resume: true}}]
            expect: {{in_order: [{{{stop}, before_ms: 50}}, {{{go}, after_ms: 1050}}, {{{stop}, after_ms: 1100}}], never: [{{{go}, after_ms: 1, before_ms: 1000}}]}}"
        ))
        .passes();
}

#[test]
fn it_does_not_undo_the_first_message_of_the_branch_that_takes_over() {
    let back = drive(r#"for_ms="10" _skipIf="go""#).replace("{v}", "-1");
    let tree = format!("<ReactiveFallback>{back}{}</ReactiveFallback>", drive(r#"for_ms="0""#));
    assert_eq!(
        speeds(&tree, "{at_ms: 30, set: {go: false}}"),
        ["0:1.0", "30:0.0", "30:-1.0", "40:0.0"]
    );
}
