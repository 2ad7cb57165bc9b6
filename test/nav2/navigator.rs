//! The navigator offline. `test/ros/test_navigator.py` has it on a ROS graph.

use serde_json::{Value, json};

use crate::harness::{Run, Workspace, path, pose, robot_at, xs};

const PLAN: &str =
    r#"<ComputePathToPose goal="{goal}" path="{path}" error_code_id="{compute_path_error_code}"/>"#;
const FOLLOW: &str = r#"<FollowPath path="{path}" error_code_id="{follow_path_error_code}"/>"#;

fn goal(at_ms: u64, pose: Value) -> Value {
    json!({"at_ms": at_ms, "goal": {"action": "navigate_to_pose", "message": {"pose": pose}}})
}

fn navigate(release: &str, nodes: &str, events: &[Value], drives: Value) -> Run {
    let plan = json!([{"run_ms": 20, "result": {"path": path(&[1.0, 4.0])}}]);
    let servers = json!({
        "compute_path_to_pose": plan, "compute_path_through_poses": plan, "follow_path": drives,
        "spin": [{"run_ms": 500}], "wait": [{"run_ms": 500}],
    });
    let events = [&[robot_at(0, 1.0)], events].concat();
    let scenario =
        json!({"navigator": true, "servers": servers, "events": events, "limit_ms": 9000});
    Workspace::of(release).and_tree(nodes).simulate("tree.xml", &scenario)
}

/// How each served goal ended, with its result.
fn results(run: &Run) -> Vec<(&str, &Value)> {
    let ends = run.of_kind("result").into_iter();
    ends.map(|end| (end["outcome"].as_str().unwrap(), &end["message"])).collect()
}

#[test]
fn a_new_goal_updates_the_running_tree() {
    let nodes = format!(
        "<PipelineSequence><RateController hz='1'>{PLAN}</RateController>{FOLLOW}</PipelineSequence>"
    );
    let ahead = json!({"header": {"frame_id": "base_link"}, "pose": {"position": {"x": 2.0}}});
    let run = navigate(
        "jazzy",
        &nodes,
        &[goal(100, pose(4.0, 0.0)), goal(600, ahead)],
        json!([{"run_ms": 1500}]),
    );
    let planned = run.sent("compute_path_to_pose").into_iter().map(|it| it["goal"].clone());
    assert_eq!(xs(&planned.collect()), [4.0, 3.0]);
    assert!(!run.traffic().contains(&"cancel follow_path".into()));
    assert_eq!(Vec::from_iter(results(&run).iter().map(|end| end.0)), ["aborted", "succeeded"]);
    assert_eq!(run.of_kind("feedback").last().unwrap()["message"]["distance_remaining"], 3.0);
}

#[test]
fn nothing_of_a_cancelled_goal_reaches_the_next() {
    let recover = r#"<Sequence><WouldAControllerRecoveryHelp error_code="{follow_path_error_code}"/>
        <RoundRobin><Spin/><Wait/></RoundRobin></Sequence>"#;
    let nodes = format!(
        "<RecoveryNode number_of_retries='2'><Sequence>{PLAN}{FOLLOW}</Sequence>{recover}</RecoveryNode>"
    );
    let events = [
        goal(100, pose(4.0, 0.0)),
        json!({"at_ms": 900, "cancel": true}),
        goal(2000, pose(4.0, 0.0)),
    ];
    let run = navigate(
        "jazzy",
        &nodes,
        &events,
        json!([{"outcome": "aborted", "result": {"error_code": 105}}]),
    );
    assert_eq!(
        (run.sent_times("spin"), run.sent_times("wait")),
        (vec![120, 2020], vec![640, 2540])
    );
    let codes: Vec<_> =
        results(&run).iter().map(|(end, it)| (*end, it["error_code"].clone())).collect();
    assert_eq!(codes, [("canceled", json!(105)), ("aborted", json!(105))]);
}

#[test]
fn a_goal_that_tf_cannot_place_ends_as_in_each_release() {
    let events = [goal(100, json!({"header": {"frame_id": "moon"}})), goal(900, pose(4.0, 0.0))];
    for (release, outcome, code) in [
        ("humble", "succeeded", Value::Null),
        ("jazzy", "aborted", json!(0)),
        ("kilted", "aborted", json!(9002)),
    ] {
        let run = navigate(release, PLAN, &events, json!([{}]));
        let [(end, result), ("succeeded", _)] = results(&run)[..] else { panic!("{release}") };
        assert_eq!((end, &result["error_code"]), (outcome, &code), "{release}");
    }
}

#[test]
fn from_kilted_on_each_waypoint_has_a_status() {
    let drop_passed = r#"<RemovePassedGoals input_goals="{goals}" output_goals="{goals}"
        input_waypoint_statuses="{waypoint_statuses}" output_waypoint_statuses="{waypoint_statuses}"/>"#;
    let nodes = format!("<Sequence>{drop_passed}<AlwaysFailure/></Sequence>");
    let message = json!({"poses": {"goals": [pose(1.0, 0.0), pose(4.0, 0.0)]}});
    let event =
        json!({"at_ms": 100, "goal": {"action": "navigate_through_poses", "message": message}});
    let run = navigate("kilted", &nodes, &[event], json!([{}]));
    let statuses = results(&run)[0].1["waypoint_statuses"].as_array().unwrap();
    let (completed, failed) = (json!(1), json!(3));
    assert_eq!(
        Vec::from_iter(statuses.iter().map(|it| &it["waypoint_status"])),
        [&completed, &failed]
    );
}

#[test]
fn a_goal_whose_own_tree_lacks_a_server_moves_nothing() {
    let own = Workspace::with_tree(&format!("<Sequence>{PLAN}{FOLLOW}<BackUp/></Sequence>"));
    let mut named = goal(100, pose(4.0, 0.0));
    named["goal"]["message"]["behavior_tree"] = json!(own.path().join("tree.xml"));
    let run =
        navigate("jazzy", "<AlwaysSuccess/>", &[named, goal(2000, pose(4.0, 0.0))], json!([{}]));
    assert_eq!(results(&run)[0].1["error_msg"], "no server was found for `backup`");
    assert_eq!(run.sent("follow_path").len(), 0);
}
