//! The `libraries:` key, typed ports in the config file, and `behavior_tree_log`.

use serde_json::json;

use crate::harness::{Workspace, mocks, run};

fn with_config(config: &str, nodes: &str) -> Workspace {
    let workspace = Workspace::with_tree(nodes);
    workspace.write("config.yaml", config);
    workspace
}

#[test]
fn the_nodes_are_there_only_if_the_config_file_names_the_library() {
    let errors = |config| with_config(config, "<Spin/>").errors("tree.xml");
    assert_eq!(errors("libraries: []"), ["there is no node `Spin`"]);
    assert_eq!(errors("libraries: [nav]")[0], "there is no library `nav`");
    assert_eq!(errors("libraries: [nav2, nav2]"), [""; 0]);
}

#[test]
fn a_users_node_or_a_mock_takes_the_place_of_the_librarys() {
    let workspace = with_config(
        "libraries: [nav2]\nnodes: {Spin: {script: spun := true}}",
        "<Sequence><Spin/><FollowPath/></Sequence>",
    );
    let run = workspace.simulate("tree.xml", &json!({"mocks": mocks("FollowPath=S")}));
    assert_eq!(
        (run.story(), run.entry("spun")),
        (vec!["FollowPath=S > S".to_owned()], &json!(true))
    );
}

#[test]
fn only_a_tree_that_needs_nav2_msgs_misses_it() {
    let simulate =
        |nodes| Workspace::with_tree(nodes).bare(&["simulate", "tree.xml"]).output().unwrap();
    let unaffected = simulate("<RoundRobin><AlwaysSuccess/></RoundRobin>");
    let said = String::from_utf8([unaffected.stdout, unaffected.stderr].concat()).unwrap();
    assert!(unaffected.status.success() && !said.contains("nav2_msgs"), "{said}");
    for node in ["<Spin/>", "<FollowPath/>"] {
        let output = simulate(node);
        assert_eq!(output.status.code(), Some(2));
        assert!(
            str::from_utf8(&output.stderr)
                .unwrap()
                .contains("source the workspace that has `nav2_msgs`")
        );
    }
}

#[test]
fn each_tick_that_changes_a_status_is_logged_and_so_is_the_last() {
    let run = run("<RoundRobin name='turns'><A/></RoundRobin>", json!({"mocks": mocks("A=RRS")}));
    assert_eq!(run.sent_times("behavior_tree_log"), [0, 200]);
    let last = run.sent("behavior_tree_log")[1];
    let stamp = json!({"sec": 0, "nanosec": 200_000_000});
    assert_eq!(last["timestamp"], stamp);
    assert_eq!(
        last["event_log"][2],
        json!({"timestamp": stamp, "node_name": "turns", "uid": 1, "previous_status": "RUNNING", "current_status": "SUCCESS"})
    );
}

#[test]
fn the_text_of_a_simulation_shows_goals_and_leaves_out_the_log() {
    let workspace = Workspace::with_tree("<Spin/>");
    workspace.write("scenario.yaml", "servers: {spin: [{}]}");
    let output = workspace.output(&["simulate", "tree.xml", "--scenario", "scenario.yaml"]);
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("goal spin") && !text.contains("behavior_tree_log"), "{text}");
}

#[test]
fn a_subtree_may_remap_nav2s_handles_and_its_recoveries_count_at_the_root() {
    let workspace = Workspace::new();
    let tree = r#"<root BTCPP_format="4" main_tree_to_execute="Main">
      <BehaviorTree ID="Main">
        <SubTree ID="Recover" node="{node}" tf_buffer="{tf_buffer}" server_timeout="{server_timeout}"/>
      </BehaviorTree>
      <BehaviorTree ID="Recover">
        <Sequence><Spin/><AssistedTeleop is_recovery="true"/><Wait/></Sequence>
      </BehaviorTree>
    </root>"#;
    workspace.write("tree.xml", tree);
    let servers = json!({"spin": [{}], "assisted_teleop": [{}], "wait": [{}]});
    let run = workspace.simulate("tree.xml", &json!({"servers": servers}));
    assert_eq!((run.status(), run.entry("number_recoveries").as_f64()), ("SUCCESS", Some(3.0)));
}

#[test]
fn a_declared_port_has_a_type_that_a_script_sees_and_changes_without_touching_the_entry() {
    let config = "
libraries: [nav2]
nodes:
  GoNear:
    action: go
    type: nav2_msgs/action/NavigateToPose
    before: place.pose.position.x -= gap
    ports: {place: {field: goal.pose, type: PoseStamped}, gap: {type: double, default: 0.5}}";
    let text = "0;map;2;0;0;0;0;0;1";
    let scenario = json!({"blackboard": {"door": text}, "servers": {"go": [{}]}});
    let run = with_config(config, "<GoNear place='{door}'/>").simulate("tree.xml", &scenario);
    assert_eq!(run.sent("go")[0]["pose"]["pose"]["position"]["x"], 1.5);
    assert_eq!(run.entry("door"), text);
}

#[test]
fn a_mistake_in_a_typed_port_is_reported() {
    let error = |node: &str| {
        with_config(&format!("nodes: {{N: {{{node}}}}}"), "<AlwaysSuccess/>")
            .errors("tree.xml")
            .join("\n")
    };
    assert_eq!(
        error("action: a, type: b/C, ports: {p: {type: PoseStamped}}"),
        "there is no port type `PoseStamped`"
    );
    assert!(
        error("action: a, type: b/C, ports: {p: {field: goal, lookup: t, type: int}}")
            .contains("not both")
    );
    assert!(error("script: y := 1, before: x := 1").contains("is a script, so it has no"));
}
