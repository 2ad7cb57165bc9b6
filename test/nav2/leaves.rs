//! The actions that need no server, and the text forms of poses and paths.

use serde_json::{Value, json};

use crate::harness::{Run, errors, link, mocks, path, pose, publish, robot_at, run, set, xs};

fn once(tree: &str, blackboard: Value, events: &[Value]) -> Run {
    run(tree, json!({"blackboard": blackboard, "events": events}))
}

#[test]
fn each_selector_writes_its_default_until_a_choice_comes_and_after_an_empty_one() {
    let selectors = [
        ("Planner", "planner"),
        ("Controller", "controller"),
        ("Smoother", "smoother"),
        ("GoalChecker", "goal_checker"),
        ("ProgressChecker", "progress_checker"),
    ];
    for (id, plugin) in selectors {
        let choice =
            |at, name: &str| publish(at, &format!("{plugin}_selector"), json!({"data": name}));
        let events =
            [choice(100, "Other"), json!({"before_tick": 3, "halt": true}), choice(300, "")];
        let tree =
            format!("<{id}Selector default_{plugin}='Usual' selected_{plugin}='{{chosen}}'/>");
        let run = run(&tree, json!({"ticks": 4, "events": events}));
        assert_eq!(
            [0, 1, 2, 3].map(|tick| run.entry_at(tick, "chosen").as_str().unwrap()),
            ["Usual", "Other", "Other", "Usual"]
        );
    }
}

#[test]
fn a_selector_with_no_choice_and_no_default_fails() {
    let events = [publish(100, "which", json!({"data": "Other"}))];
    assert_eq!(
        run("<PlannerSelector topic_name='which'/>", json!({"ticks": 2, "events": events}))
            .statuses(),
        "FS"
    );
}

#[test]
fn truncate_path_stops_short_and_faces_the_end() {
    let truncated = |input: &[f64]| {
        once(
            "<TruncatePath input_path='{in}' output_path='{out}'/>",
            json!({"in": path(input)}),
            &[],
        )
        .entry("out/poses")
        .clone()
    };
    let poses = truncated(&[4.0, 3.0, 1.0, 0.5, 0.0]);
    assert_eq!(xs(&poses), [4.0, 3.0, 1.0]);
    assert_eq!(poses[2]["pose"]["orientation"]["z"], 1.0);
    assert_eq!(xs(&truncated(&[0.0, 0.1, 0.2, 0.3])), [0.0, 0.1]);
    assert_eq!(truncated(&[]), json!([]));
}

#[test]
fn truncate_path_local_keeps_the_stretch_round_the_robot() {
    let tree = |more| {
        format!(
            "<TruncatePathLocal input_path='{{in}}' output_path='{{out}}' distance_forward='2' distance_backward='1' {more}/>"
        )
    };
    let input = json!({"in": path(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0])});
    let kept = |more| xs(once(&tree(more), input.clone(), &[robot_at(0, 2.9)]).entry("out/poses"));
    assert_eq!(kept(""), [2.0, 3.0, 4.0, 5.0]);
    assert_eq!(kept("pose='0;map;6;0;0;0;0;0;1'"), [5.0, 6.0]);
    assert_eq!(kept("max_robot_pose_search_dist='1'"), [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(
        once(&tree(""), json!({"in": path(&[])}), &[robot_at(0, 0.0)]).entry("out/poses"),
        &json!([])
    );
}

#[test]
fn truncate_path_local_can_tell_the_way_back_by_the_heading() {
    let there_and_back = "0;map; 0;map;0;0;0;0;0;0;1; 0;map;5;0;0;0;0;0;1; 0;map;0.1;0;0;0;0;1;0";
    let tree = format!(
        "<TruncatePathLocal input_path='{there_and_back}' output_path='{{out}}' pose='0;map;0;0;0;0;0;1;0'
            distance_forward='0' distance_backward='0' angular_distance_weight='1'/>"
    );
    assert_eq!(xs(once(&tree, json!({}), &[]).entry("out/poses")), [0.1]);
}

#[test]
fn paths_join_under_the_first_header_that_is_set() {
    let tree = "<ConcatenatePaths input_path1='{a}' input_path2='{b}' output_path='{out}'/>";
    let joined = once(tree, json!({"a": {"poses": [pose(1.0, 0.0)]}, "b": path(&[2.0, 3.0])}), &[]);
    assert_eq!(xs(joined.entry("out/poses")), [1.0, 2.0, 3.0]);
    assert_eq!(joined.entry("out/header/frame_id"), "map");
    assert_eq!(once(tree, json!({"a": path(&[])}), &[]).status(), "FAILURE");
}

#[test]
fn a_pose_is_picked_from_either_end_of_a_path_and_takes_its_frame() {
    let pick = |index: i32| {
        let path = "0;odom; 0;;1;0;0;0;0;0;1; 0;map;2;0;0;0;0;0;1";
        once(
            &format!("<GetPoseFromPath path='{path}' index='{index}' pose='{{out}}'/>"),
            json!({}),
            &[],
        )
    };
    assert_eq!(pick(0).entry("out/header/frame_id"), "odom");
    assert_eq!(pick(-1).entry("out/pose/position/x"), 2.0);
    assert_eq!([2, -2, -3].map(|index| pick(index).statuses()), ["F", "S", "F"]);
}

#[test]
fn passed_goals_are_dropped_from_the_front_but_never_the_last() {
    let tree = "<RemovePassedGoals input_goals='{goals}' output_goals='{goals}'/>";
    let left = |goals: &[f64]| {
        xs(once(tree, json!({"goals": path(goals)["poses"]}), &[robot_at(0, 1.0)]).entry("goals"))
    };
    assert_eq!(left(&[0.5, 1.2, 3.0, 1.0, 4.0]), [3.0, 1.0, 4.0]);
    assert_eq!(left(&[1.0, 1.1]), [1.1]);
    assert_eq!(once(tree, json!({"goals": []}), &[]).statuses(), "S");
    assert_eq!(
        once(tree, json!({"goals": [pose(0.0, 0.0)]}), &[]).statuses(),
        "R".repeat(50) + "F"
    );
}

#[test]
fn the_current_pose_is_in_the_frames_of_the_ports_or_else_of_the_root_entries() {
    let events = [publish(0, "/tf", link(0, "world", "body", 3.0, 0.0))];
    let frames = json!({"global_frame": "world", "robot_base_frame": "nothing"});
    let run = once(
        "<GetCurrentPose robot_base_frame='body' global_frame='' current_pose='{out}'/>",
        frames,
        &events,
    );
    assert_eq!(run.entry("out/header/frame_id"), "world");
    assert_eq!(run.entry("out/pose/position/x"), 3.0);
}

#[test]
fn a_local_action_runs_on_every_tick_of_a_pipeline() {
    let tree =
        "<PipelineSequence><GetPoseFromPath path='{path}' pose='{out}'/><A/></PipelineSequence>";
    let events = [set(0, "path", path(&[1.0])), set(100, "path", path(&[2.0]))];
    let run = run(tree, json!({"ticks": 2, "mocks": mocks("A=R"), "events": events}));
    assert_eq!(run.entry("out/pose/position/x"), 2.0);
}

#[test]
fn a_pose_in_text_keeps_every_field_and_json_serves_too() {
    let first = |path: &str| {
        once(&format!("<GetPoseFromPath path='{path}' pose='{{out}}'/>"), json!({}), &[])
            .entry("out")
            .clone()
    };
    let expected = json!({
        "header": {"stamp": {"sec": 1700000000, "nanosec": 123456789}, "frame_id": "odom"},
        "pose": {"position": {"x": 1.0, "y": 2.0, "z": 3.0}, "orientation": {"x": 4.0, "y": 5.0, "z": 6.0, "w": 7.0}},
    });
    assert_eq!(first("0;map;1700000000123456789;odom;1;2;3;4;5;6;7"), expected);
    assert_eq!(first(&format!("json:{}", json!({"poses": [expected]}))), expected);
}

#[test]
fn a_bad_pose_or_path_does_not_load() {
    let trees = [
        "<NavigateToPose goal='0;map;1;2'/>",
        "<NavigateToPose goal='soon;map;1;2;0;0;0;0;1'/>",
        "<NavigateToPose goal='json:{\"posse\": {}}'/>",
        "<NavigateThroughPoses goals='0;map;1;2;0;0;0;0;1;0'/>",
        "<FollowPath path='0'/>",
        "<FollowPath path='0;map;0;map;x;2;0;0;0;0;1'/>",
    ];
    for tree in trees {
        assert!(matches!(&errors(tree)[..], [error] if error.contains(" takes ")), "{tree}");
    }
}
