//! Names of servers and topics that hold ports and entries.

use crate::config::check;
use crate::harness::*;

const COUNT: &str = r#"nodes: {Count: {service: "{camera}/count", type: demo/srv/Ask, ports: {camera: {default: front}}}}"#;

#[test]
fn a_literal_names_it_at_load_and_an_entry_at_each_start() {
    let each =
        r#"<ForEach items="left;right;left" item="{side}"><Count camera="{side}"/></ForEach>"#;
    let folder = Folder::new(&sequence(&["<Count/>", each, r#"<Count camera="arm/{side}"/>"#]));
    let run = folder.simulate_with(
        COUNT,
        "servers: {front/count: [{}], /left/count: [{}], right/count: [{}], arm/left/count: [{}]}",
    );
    assert_eq!(
        run.gives(0, &[]).traffic(),
        ["front", "left", "right", "left", "arm/left"].map(|name| format!("0 call {name}/count"))
    );
    check(&Folder::new(r#"<Count camera="2nd"/>"#), COUNT)
        .is_refused(&["`2nd/count` is no ROS name"]);
}

#[test]
fn a_test_may_name_whatever_fits_and_nothing_else() {
    let nodes = [
        r#"<Script code="n := 1 + 1"/>"#,
        &LISTEN.replace(r#"topic="level""#, r#"topic="robot{n}/level""#),
        &SAY.replace("said", "{node}/robot{n}"),
        &work("").replace(r#"action="work""#, r#"action="{job}""#),
    ];
    let folder = Folder::new(&sequence(&nodes));
    let test = |topic: &str| {
        folder.test(&format!(
            "servers: {{lift: [{{}}]}}
            events: [{{at_ms: 0, set: {{job: lift}}}}, {{at_ms: 5, publish: {{topic: robot2/level, message: {{value: 1}}}}}}]
            expect: {{status: SUCCESS, in_order: [{{publish: '{topic}'}}, {{goal: lift}}], never: [{{publish: '{{node}}/robot3'}}]}}"
        ))
    };
    test("{node}/robot2").passes();
    test("elsewhere").is_refused(&["the tree has no publisher on `elsewhere`"]);
}

#[test]
fn an_entry_that_gives_no_name_fails_the_node_with_the_reason() {
    let folder = Folder::new(r#"<Count camera="{side}"/>"#);
    folder.simulate_with(COUNT, "").gives(1, &["cannot name the server or topic", "`side`"]);
    folder
        .simulate_with(&format!("{COUNT}\nblackboard: {{side: a b}}"), "")
        .gives(1, &["`a b/count` is no ROS name"]);
}

#[test]
fn a_tree_cannot_open_topics_without_end() {
    let say = SAY.replace("said", "t{n}");
    let folder = Folder::new(&format!(
        r#"<Repeat num_cycles="-1"><Sequence><Script code="n := has(n) ? n + 1 : 0"/>{say}</Sequence></Repeat>"#
    ));
    assert_eq!(folder.simulate("servers: {}").gives(1, &["which is the limit"]).entry("n"), "1000");
}

#[test]
fn a_port_in_a_name_must_be_given_and_must_not_be_named_like_a_substitution() {
    let without_default = COUNT.replace("default: front", "");
    check(&Folder::new("<Count/>"), &without_default)
        .is_refused(&["`Count` needs its port `camera`"]);
    check(&Folder::new("<Count/>"), &COUNT.replace("camera", "node"))
        .gives(0, &["rename the port"]);
}
