//! The clients of actions and services, against scripted servers.

use serde_json::{Value, json};

use crate::harness::{Run, errors, path, pose, run, set, xs};

const POSE: &str = "0;map;1;2;0;0;0;0;1";

fn against(tree: &str, server: &str, reply: Value) -> Run {
    run(tree, json!({"blackboard": {"path": path(&[1.0, 2.0])}, "servers": {server: [reply]}}))
}

/// Whether `found` has all that `expected` has. Numbers are as close as a `float32` allows.
fn has(found: &Value, expected: &Value) -> bool {
    match expected {
        Value::Object(fields) => fields.iter().all(|(name, field)| has(&found[name], field)),
        Value::Array(items) => {
            items.iter().enumerate().all(|(index, item)| has(&found[index], item))
        }
        Value::Number(number) => {
            found.as_f64().is_some_and(|found| (found - number.as_f64().unwrap()).abs() < 1e-6)
        }
        _ => found == expected,
    }
}

#[test]
fn each_client_makes_its_goal_or_request_and_counts_recoveries() {
    let (pose, seconds) = (pose(1.0, 2.0), |sec: u32| json!({"sec": sec, "nanosec": 0}));
    let cases = [
        ("Spin".into(), "spin", json!({"target_yaw": 1.57, "time_allowance": seconds(10)}), 1),
        (
            "Spin spin_dist='-1' is_recovery='false' server_name='turn'".into(),
            "turn",
            json!({"target_yaw": -1}),
            0,
        ),
        (
            "BackUp".into(),
            "backup",
            json!({"target": {"x": 0.15, "y": 0}, "speed": 0.025, "time_allowance": seconds(10)}),
            1,
        ),
        (
            "DriveOnHeading dist_to_travel='-2' time_allowance='3'".into(),
            "drive_on_heading",
            json!({"target": {"x": -2}, "speed": 0.025, "time_allowance": seconds(3)}),
            0,
        ),
        ("Wait".into(), "wait", json!({"time": seconds(1)}), 1),
        (
            "Wait wait_duration='-2.5'".into(),
            "wait",
            json!({"time": {"sec": 2, "nanosec": 500_000_000}}),
            1,
        ),
        ("AssistedTeleop".into(), "assisted_teleop", json!({"time_allowance": seconds(10)}), 0),
        ("AssistedTeleop is_recovery='true'".into(), "assisted_teleop", json!({}), 1),
        (
            format!("NavigateToPose goal='{POSE}' behavior_tree='a.xml'"),
            "navigate_to_pose",
            json!({"pose": pose, "behavior_tree": "a.xml"}),
            0,
        ),
        (
            format!("NavigateThroughPoses goals='{POSE};{POSE}'"),
            "navigate_through_poses",
            json!({"poses": [pose, pose]}),
            0,
        ),
        (
            "DockRobot dock_id='home'".into(),
            "dock_robot",
            json!({"use_dock_id": true, "dock_id": "home", "navigate_to_staging_pose": true}),
            0,
        ),
        (
            format!("DockRobot use_dock_id='false' dock_pose='{POSE}' dock_type='x'"),
            "dock_robot",
            json!({"use_dock_id": false, "dock_pose": pose, "dock_type": "x", "max_staging_time": 1000}),
            0,
        ),
        (
            "UndockRobot dock_type='x'".into(),
            "undock_robot",
            json!({"dock_type": "x", "max_undocking_time": 30}),
            0,
        ),
        (
            format!("ComputePathToPose goal='{POSE}' start='{{unset}}' planner_id='p'"),
            "compute_path_to_pose",
            json!({"goal": pose, "use_start": false, "planner_id": "p"}),
            0,
        ),
        (
            format!("ComputePathToPose goal='{POSE}' start='{POSE}'"),
            "compute_path_to_pose",
            json!({"start": pose, "use_start": true}),
            0,
        ),
        (
            format!("ComputePathToPose goal='{POSE}' start='{POSE}' use_start='false'"),
            "compute_path_to_pose",
            json!({"use_start": false}),
            0,
        ),
        (
            format!("ComputePathThroughPoses goals='{POSE}' start='{POSE}'"),
            "compute_path_through_poses",
            json!({"goals": [pose], "start": pose, "use_start": true}),
            0,
        ),
        (
            "FollowPath path='{path}' goal_checker_id='g'".into(),
            "follow_path",
            json!({"path": path(&[1.0, 2.0]), "controller_id": "", "goal_checker_id": "g"}),
            0,
        ),
        (
            "SmoothPath unsmoothed_path='{path}'".into(),
            "smooth_path",
            json!({"path": path(&[1.0, 2.0]), "max_smoothing_duration": seconds(3)}),
            0,
        ),
        (
            "ComputeRoute start_id='3' goal_id='4'".into(),
            "compute_route",
            json!({"start_id": 3, "goal_id": 4, "use_poses": false}),
            0,
        ),
        (
            format!("ComputeAndTrackRoute use_poses='true' goal='{POSE}'"),
            "compute_and_track_route",
            json!({"goal": pose, "use_poses": true, "use_start": false}),
            0,
        ),
        ("ClearEntireCostmap service_name='clear'".into(), "clear", json!({}), 1),
        (
            "ClearCostmapExceptRegion service_name='clear'".into(),
            "clear",
            json!({"reset_distance": 1}),
            1,
        ),
        (
            "ClearCostmapAroundRobot service_name='clear' reset_distance='2'".into(),
            "clear",
            json!({"reset_distance": 2}),
            1,
        ),
        (
            format!("ClearCostmapAroundPose service_name='clear' pose='{POSE}'"),
            "clear",
            json!({"pose": pose, "reset_distance": 1}),
            1,
        ),
        ("ReinitializeGlobalLocalization service_name='forget'".into(), "forget", json!({}), 0),
    ];
    for (node, server, expected, recoveries) in cases {
        let run = against(&format!("<Repeat num_cycles='2'><{node}/></Repeat>"), server, json!({}));
        let sent = run.sent(server);
        assert!(
            run.status() == "SUCCESS" && sent.len() == 2 && has(sent[0], &expected),
            "{node}: {sent:?}"
        );
        assert_eq!(
            run.entry("number_recoveries").as_f64().unwrap_or(0.0),
            f64::from(2 * recoveries),
            "{node}"
        );
    }
}

/// One that is declared, and one that is written in Rust.
const CLIENTS: [(&str, &str); 2] = [("Spin", "spin"), ("FollowPath path='{path}'", "follow_path")];

#[test]
fn a_goals_end_gives_the_status_and_the_error_code() {
    let ends = [
        ("succeeded", 0, "SUCCESS", json!(0)),
        ("aborted", 703, "FAILURE", json!(703)),
        ("canceled", 0, "SUCCESS", json!(0)),
        ("rejected", 0, "FAILURE", Value::Null),
    ];
    for (node, server) in CLIENTS {
        for (outcome, code, status, written) in &ends {
            let tree = format!(
                "<Sequence><Script code='code := 1'/><{node} error_code_id='{{code}}'/></Sequence>"
            );
            let run =
                against(&tree, server, json!({"outcome": outcome, "result": {"error_code": code}}));
            assert_eq!((run.status(), run.entry("code")), (*status, written), "{node} {outcome}");
        }
    }
}

#[test]
fn a_server_timeout_can_only_lengthen_the_wait() {
    for (node, server) in CLIENTS {
        let status = |limit: u64, accept_ms: u64| {
            against(
                &format!("<{node} server_timeout='{limit}'/>"),
                server,
                json!({"accept_ms": accept_ms, "run_ms": 10}),
            )
            .status()
            .to_owned()
        };
        assert_eq!(
            [status(10, 4900), status(10, 5100), status(6000, 5100)],
            ["SUCCESS", "FAILURE", "SUCCESS"]
        );
    }
}

#[test]
fn a_halt_before_acceptance_still_cancels() {
    for (node, server) in CLIENTS {
        let tree =
            format!("<Fallback><Timeout msec='50'><{node}/></Timeout><WaitForCancels/></Fallback>");
        let run = against(&tree, server, json!({"accept_ms": 300, "run_ms": 60000}));
        assert_eq!(run.traffic(), [format!("goal {server}"), format!("cancel {server}")]);
        assert_eq!(run.status(), "SUCCESS");
    }
}

#[test]
fn an_input_that_cannot_be_read_fails_with_the_reason_and_sends_nothing() {
    for (node, server) in
        [("NavigateToPose", "navigate_to_pose"), ("ComputePathToPose", "compute_path_to_pose")]
    {
        let run = against(&format!("<{node} goal='{{nowhere}}'/>"), server, json!({}));
        assert!(
            run.statuses() == "F"
                && run.traffic().is_empty()
                && run.log.contains("`nowhere` is not set")
        );
    }
    assert_eq!(
        errors("<ClearEntireCostmap/>"),
        ["`ClearEntireCostmap` needs its port `service_name`"]
    );
}

#[test]
fn a_planner_keeps_the_old_path_while_it_plans_and_empties_it_unless_it_succeeds() {
    for (node, server) in [
        ("ComputePathToPose goal", "compute_path_to_pose"),
        ("ComputePathThroughPoses goals", "compute_path_through_poses"),
    ] {
        let tree = format!("<Timeout msec='100'><{node}='{POSE}' path='{{path}}'/></Timeout>");
        let ends: [(&str, u64, &[f64]); 4] = [
            ("succeeded", 50, &[7.0]),
            ("aborted", 50, &[]),
            ("canceled", 50, &[]),
            ("succeeded", 500, &[]),
        ];
        for (outcome, run_ms, left) in ends {
            let run = against(
                &tree,
                server,
                json!({"outcome": outcome, "run_ms": run_ms, "result": {"path": path(&[7.0])}}),
            );
            assert_eq!(xs(run.entry_at(1, "path/poses")), [1.0, 2.0]);
            assert_eq!(xs(run.entry("path/poses")), left, "{node} {outcome} {run_ms}");
        }
    }
}

#[test]
fn a_smoother_writes_its_path_only_on_success() {
    let tree = "<SmoothPath unsmoothed_path='{path}' smoothed_path='{path}' smoothing_duration='{took}' was_completed='{done}'/>";
    let smooth = |outcome| {
        against(
            tree,
            "smooth_path",
            json!({"outcome": outcome, "result": {"path": path(&[7.0]), "smoothing_duration": 0.5, "was_completed": true}}),
        )
    };
    let run = smooth("succeeded");
    assert_eq!(
        (xs(run.entry("path/poses")), run.entry("took"), run.entry("done")),
        (vec![7.0], &json!(0.5), &json!(true))
    );
    assert_eq!(xs(smooth("aborted").entry("path/poses")), [1.0, 2.0]);
}

#[test]
fn an_aborted_teleop_fails_only_as_a_recovery() {
    let status =
        |tree| against(tree, "assisted_teleop", json!({"outcome": "aborted"})).status().to_owned();
    assert_eq!(
        [status("<AssistedTeleop/>"), status("<AssistedTeleop is_recovery='true'/>")],
        ["SUCCESS", "FAILURE"]
    );
}

#[test]
fn a_failed_docking_reports_its_result() {
    let result = json!({"success": false, "num_retries": 3, "error_code": 904});
    let run = against(
        "<DockRobot success='{ok}' num_retries='{tries}' error_code_id='{code}'/>",
        "dock_robot",
        json!({"outcome": "aborted", "result": result}),
    );
    assert_eq!(
        [run.entry("ok"), run.entry("tries"), run.entry("code")],
        [&json!(false), &json!(3), &json!(904)]
    );
}

#[test]
fn a_route_is_written_and_a_tracked_one_reports_progress_and_follows_its_goal() {
    let result = json!({"path": path(&[7.0]), "route": {"route_cost": 2.0}});
    let found = against(
        "<ComputeRoute start_id='1' goal_id='2' path='{path}' route='{route}'/>",
        "compute_route",
        json!({"result": result}),
    );
    assert_eq!(
        (xs(found.entry("path/poses")), found.entry("route/route_cost")),
        (vec![7.0], &json!(2.0))
    );

    let servers =
        json!({"compute_and_track_route": [{"run_ms": 400, "feedback": [{"next_node_id": 9}]}]});
    let tree = "<ComputeAndTrackRoute start_id='1' goal_id='{to}' next_node_id='{next}'/>";
    let tracked = run(
        tree,
        json!({"blackboard": {"to": 2}, "servers": servers, "events": [set(100, "to", 3)]}),
    );
    assert_eq!(
        tracked
            .sent("compute_and_track_route")
            .iter()
            .map(|goal| &goal["goal_id"])
            .collect::<Vec<_>>(),
        [2, 3]
    );
    assert_eq!([tracked.entry_at(tracked.ticks.len() - 2, "next"), tracked.entry("next")], [9, 0]);
}

#[test]
fn each_cancel_node_asks_its_server_to_cancel_all_older_goals() {
    let actions = [
        ("Control", "follow_path"),
        ("Spin", "spin"),
        ("BackUp", "backup"),
        ("Wait", "wait"),
        ("DriveOnHeading", "drive_on_heading"),
        ("AssistedTeleop", "assisted_teleop"),
        ("ComputeAndTrackRoute", "compute_and_track_route"),
    ];
    for (id, action) in actions {
        let service = format!("{action}/_action/cancel_goal");
        let run = against(
            &format!("<Delay delay_msec='1000'><Cancel{id}/></Delay>"),
            &service,
            json!({"response": {"return_code": 1}}),
        );
        let expected = json!({"goal_info": {"goal_id": {"uuid": vec![0; 16]}, "stamp": {"sec": 0, "nanosec": 990_000_000}}});
        assert_eq!((run.status(), run.sent(&service)), ("SUCCESS", vec![&expected]));
    }
    assert_eq!(run("<CancelSpin/>", json!({"servers": {}})).status(), "FAILURE");
}

/// Follows `{path}` for at most 900 ms, and waits for whatever that leaves to be cancelled.
fn follow(replies: Value, events: &[Value]) -> Run {
    let tree = "<Sequence>
        <ForceSuccess><Timeout msec='900'>
          <FollowPath path='{path}' controller_id='{controller}' error_code_id='{code}'/>
        </Timeout></ForceSuccess>
        <WaitForCancels/>
      </Sequence>";
    let run = run(
        tree,
        json!({"blackboard": {"path": path(&[1.0])}, "servers": {"follow_path": replies}, "events": events}),
    );
    assert_eq!(run.status(), "SUCCESS");
    run
}

fn followed(run: &Run) -> Vec<Vec<f64>> {
    run.sent("follow_path").iter().map(|goal| xs(&goal["path"]["poses"])).collect()
}

const GOAL: &str = "goal follow_path";
const CANCEL: &str = "cancel follow_path";

#[test]
fn a_new_path_is_a_new_goal_with_no_cancel_and_only_its_result_counts() {
    for outcome in ["aborted", "succeeded"] {
        let replies = json!([{"run_ms": 110, "outcome": outcome}, {"run_ms": 300, "outcome": "aborted", "result": {"error_code": 105}}]);
        let run = follow(replies, &[set(100, "path", path(&[2.0]))]);
        assert_eq!(run.traffic(), [GOAL, GOAL]);
        assert_eq!((followed(&run), run.entry("code")), (vec![vec![1.0], vec![2.0]], &json!(105)));
    }
}

#[test]
fn an_equal_or_emptied_path_is_no_update_but_another_controller_is() {
    let events = [
        set(100, "path", path(&[1.0])),
        set(200, "path", json!({})),
        set(300, "controller", "Other"),
    ];
    let run = follow(json!([{"run_ms": 400}]), &events);
    assert_eq!((run.sent_times("follow_path"), followed(&run)), (vec![0, 300], vec![vec![1.0]; 2]));
}

#[test]
fn updates_wait_for_the_acceptance_and_only_the_last_is_sent() {
    let events = [set(50, "path", path(&[2.0])), set(100, "path", path(&[3.0]))];
    let run = follow(json!([{"accept_ms": 200, "run_ms": 100}]), &events);
    assert_eq!(
        (run.sent_times("follow_path"), followed(&run)),
        (vec![0, 200], vec![vec![1.0], vec![3.0]])
    );
}

#[test]
fn a_replaced_goal_that_the_server_keeps_is_cancelled_however_the_newest_ends() {
    let update = [set(100, "path", path(&[2.0]))];
    let traffic = |newest: Value| follow(json!([{"run_ms": 60000}, newest]), &update).traffic();
    assert_eq!(traffic(json!({"run_ms": 100})), [GOAL, GOAL, CANCEL]);
    assert_eq!(traffic(json!({"outcome": "rejected"})), [GOAL, GOAL, CANCEL]);
    assert_eq!(traffic(json!({"run_ms": 60000})), [GOAL, GOAL, CANCEL, CANCEL]);
}

#[test]
fn a_pause_cancels_replaced_goals_too_and_the_newest_path_is_sent_again() {
    let events = [
        set(100, "path", path(&[2.0])),
        json!({"at_ms": 200, "pause": true}),
        json!({"at_ms": 400, "resume": true}),
    ];
    // The replaced goal succeeds during the pause, which must not pass for the newest one's success.
    let replies =
        json!([{"run_ms": 250, "refuses_cancel": true}, {"run_ms": 60000}, {"run_ms": 100}]);
    let run = follow(replies, &events);
    assert_eq!(run.traffic(), [GOAL, GOAL, CANCEL, CANCEL, GOAL]);
    assert_eq!(followed(&run)[2], [2.0]);
}
