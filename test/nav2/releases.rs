//! What differs between Nav2's releases, and the nodes that came after Jazzy.

use serde_json::{Value, json};

use crate::harness::{Run, Workspace, mocks, odometry, path, pose, robot_at, xs};

fn run_in(release: &str, nodes: &str, scenario: Value) -> Run {
    Workspace::of(release).and_tree(nodes).simulate("tree.xml", &scenario)
}

fn goals(xs: &[f64]) -> Value {
    json!({"goals": xs.iter().map(|x| pose(*x, 0.0)).collect::<Vec<_>>()})
}

#[test]
fn a_goal_has_the_fields_of_the_installed_release() {
    let scenario = json!({
        "blackboard": {"path": path(&[0.0, 1.0]), "goals": [pose(1.0, 0.0)]},
        "servers": {"follow_path": [{}], "compute_path_through_poses": [{}]},
    });
    let nodes = r#"<Sequence><FollowPath path="{path}"/>
        <ComputePathThroughPoses goals="{goals}" path="{plan}"/></Sequence>"#;
    for (release, fields, list) in [
        ("humble", 3, "/goals"),
        ("jazzy", 4, "/goals"),
        ("kilted", 4, "/goals/goals"),
        ("lyrical", 5, "/goals/goals"),
    ] {
        let run = run_in(release, nodes, scenario.clone());
        assert_eq!(run.status(), "SUCCESS", "{release}");
        assert_eq!(run.sent("follow_path")[0].as_object().unwrap().len(), fields, "{release}");
        assert_eq!(xs(run.sent("compute_path_through_poses")[0].pointer(list).unwrap()), [1.0]);
    }
}

#[test]
fn a_port_whose_field_the_release_lacks_is_a_load_error() {
    for (node, lacking, having) in [
        (r#"<FollowPath path="{path}" progress_checker_id="a"/>"#, "humble", "jazzy"),
        (r#"<Spin disable_collision_checks="true"/>"#, "jazzy", "kilted"),
        (r#"<ClearEntireCostmap service_name="c" plugins="a;b"/>"#, "kilted", "lyrical"),
    ] {
        let errors = |release| Workspace::of(release).and_tree(node).errors("tree.xml");
        assert!(errors(lacking).concat().contains("cannot take"), "{node}");
        assert_eq!(errors(having), [""; 0], "{node}");
    }
}

#[test]
fn round_robin_wraps_round_until_lyrical_or_as_the_config_file_says() {
    let nodes = r#"<Repeat num_cycles="3"><RoundRobin><A/><B/></RoundRobin></Repeat>"#;
    let status = |release, config| {
        let workspace = Workspace::of(release).and_tree(nodes);
        workspace.write("config.yaml", &format!("libraries: [nav2]\n{config}"));
        workspace.simulate("tree.xml", &json!({"mocks": mocks("A=S B=S")})).status().to_owned()
    };
    assert_eq!([status("kilted", ""), status("lyrical", "")], ["SUCCESS", "FAILURE"]);
    assert_eq!(status("kilted", "distribution: lyrical"), "FAILURE");
    assert_eq!(status("lyrical", "distribution: jazzy"), "SUCCESS");
}

#[test]
fn a_missing_server_gives_the_code_for_a_time_out_from_kilted_on() {
    let node = r#"<FollowPath path="{path}" error_code_id="{code}"/>"#;
    let scenario = json!({"blackboard": {"path": path(&[0.0])}, "servers": {}});
    assert_eq!(run_in("jazzy", node, scenario.clone()).entry("code"), &Value::Null);
    assert_eq!(run_in("kilted", node, scenario).entry("code"), &json!(107));
}

#[test]
fn a_clearing_fails_if_its_reply_says_so() {
    let node = r#"<ClearEntireCostmap service_name="clear" plugins="a;b"/>"#;
    for (success, status) in [(true, "SUCCESS"), (false, "FAILURE")] {
        let scenario = json!({"servers": {"clear": [{"response": {"success": success}}]}});
        let run = run_in("lyrical", node, scenario);
        assert_eq!((run.status(), &run.sent("clear")[0]["plugins"]), (status, &json!(["a", "b"])));
    }
}

#[test]
fn goals_are_appended_taken_and_dropped_where_they_are_blocked() {
    let nodes = r#"<Sequence>
        <AppendGoalPoseToGoals input_goals="{goals}" goal_pose="{last}" output_goals="{all}"/>
        <RemoveInCollisionGoals input_goals="{all}" output_goals="{free}" service_name="costs"/>
        <GetNextFewGoals input_goals="{free}" num_goals="2" output_goals="{next}"/></Sequence>"#;
    let reply = json!({"response": {"costs": [254, 255, 0, 0], "success": true}});
    let scenario = json!({
        "blackboard": {"goals": goals(&[1.0, 2.0, 3.0]), "last": pose(4.0, 0.0)},
        "servers": {"costs": [reply]},
    });
    let run = run_in("kilted", nodes, scenario);
    assert_eq!(xs(run.entry("free/goals")), [2.0, 3.0, 4.0]);
    assert_eq!(xs(run.entry("next/goals")), [2.0, 3.0]);
}

#[test]
fn a_pose_is_occupied_from_the_threshold_on_but_unknown_only_on_request() {
    for (cost, minds_unknown, status) in [
        (253, false, "FAILURE"),
        (254, false, "SUCCESS"),
        (255, false, "FAILURE"),
        (255, true, "SUCCESS"),
    ] {
        let node = format!(
            r#"<CheckPoseOccupancy pose="{{pose}}" service_name="costs" consider_unknown_as_obstacle="{minds_unknown}"/>"#
        );
        let reply = json!({"response": {"costs": [cost], "success": true}});
        let scenario =
            json!({"blackboard": {"pose": pose(1.0, 0.0)}, "servers": {"costs": [reply]}});
        assert_eq!(run_in("lyrical", &node, scenario).status(), status, "{cost}");
    }
}

#[test]
fn is_stopped_waits_out_its_time_and_fails_on_a_move() {
    let node = r#"<IsStopped duration_stopped="500"/>"#;
    let run = |events| run_in("kilted", node, json!({"servers": {}, "events": events}));
    let still = run(json!([odometry(0, 0.001)]));
    assert_eq!((still.status(), &still.ticks.last().unwrap()["time_ms"]), ("SUCCESS", &json!(510)));
    assert_eq!(run(json!([odometry(0, 0.0), odometry(300, 0.2)])).status(), "FAILURE");
}

#[test]
fn a_goal_is_nearby_if_little_of_the_path_is_left() {
    let node = r#"<IsGoalNearby path="{path}" proximity_threshold="2.5"/>"#;
    for (x, status) in [(0.0, "FAILURE"), (2.1, "SUCCESS")] {
        let blackboard = json!({"path": path(&[0.0, 2.0, 4.0])});
        let scenario = json!({"blackboard": blackboard, "servers": {}, "events": [robot_at(0, x)]});
        assert_eq!(run_in("lyrical", node, scenario).status(), status);
    }
}

#[test]
fn the_tracking_bounds_differ_to_the_left_and_the_right() {
    let node = r#"<IsWithinPathTrackingBounds tracking_feedback="{it}" max_error_left="0.2" max_error_right="0.6"/>"#;
    for (error, status) in
        [(0.1, "SUCCESS"), (0.4, "FAILURE"), (-0.4, "SUCCESS"), (-0.7, "FAILURE")]
    {
        let feedback = json!({"position_tracking_error": error, "heading_tracking_error": 0.0});
        assert_eq!(
            run_in("lyrical", node, json!({"blackboard": {"it": feedback}})).status(),
            status
        );
    }
}

#[test]
fn the_sequences_of_lyrical() {
    let story = |nodes: &str, script| {
        run_in("lyrical", nodes, json!({"mocks": mocks(script), "blackboard": {"at": 1}})).story()
    };
    assert_eq!(
        story("<NonblockingSequence><A/><B/></NonblockingSequence>", "A=RS B=RRS"),
        ["A=R B=R > R", "A=S B=R > R", "B=S > S"]
    );
    assert_eq!(
        story(
            r#"<PersistentSequence current_child_idx="{at}"><A/><B/></PersistentSequence>"#,
            "A=S B=RS"
        ),
        ["B=R > R", "B=S > S"]
    );
}
