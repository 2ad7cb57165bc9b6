//! The conditions. Ticks are 100 ms apart.

use serde_json::{Value, json};

use crate::harness::{errors, link, mocks, odometry, path, pose, publish, robot_at, run, set};

/// The node's status at each tick of a run that never ends, and resets it after each.
#[track_caller]
fn gives(node: &str, events: &[Value], statuses: &str) {
    let tree = format!(
        r#"<KeepRunningUntilFailure><IfThenElse>
          {node}<Script code="said := 'S'"/><Script code="said := 'F'"/>
        </IfThenElse></KeepRunningUntilFailure>"#
    );
    let run = run(&tree, json!({"ticks": statuses.len(), "events": events}));
    let said = (0..run.ticks.len()).map(|tick| run.entry_at(tick, "said").as_str().unwrap());
    assert_eq!(said.collect::<String>(), statuses, "{node}");
}

/// The node, left out of the tick at 200 ms.
fn with_a_break(node: &str) -> String {
    format!(
        r#"<Sequence><Script code="n := has(n) ? n + 1 : 0"/><ScriptCondition code="n != 2"/>{node}</Sequence>"#
    )
}

#[test]
fn goal_updated_fails_when_fresh_and_succeeds_once_for_each_change() {
    let mut restamped = pose(2.0, 0.0);
    restamped["header"]["stamp"] = json!(7);
    let events = [
        set(0, "goal", pose(1.0, 0.0)),
        set(200, "goal", pose(2.0, 0.0)),
        set(400, "goal", restamped),
        set(500, "goals", [pose(1.0, 0.0)]),
    ];
    gives("<GoalUpdated/>", &events, "FFSFSSF");
}

#[test]
fn goal_updated_prefers_its_ports_to_the_entries() {
    let events = [
        set(0, "mine", pose(1.0, 0.0)),
        set(100, "goal", pose(2.0, 0.0)),
        set(200, "mine", pose(3.0, 0.0)),
    ];
    gives(r#"<GoalUpdated goal="{mine}"/>"#, &events, "FFS");
}

#[test]
fn only_global_updated_goal_remembers_a_goal_across_a_break() {
    let events = [set(0, "goal", pose(1.0, 0.0)), set(200, "goal", pose(2.0, 0.0))];
    gives(&with_a_break("<GoalUpdated/>"), &events, "FFFFF");
    gives(&with_a_break("<GlobalUpdatedGoal/>"), &events, "SFFSF");
}

#[test]
fn a_halt_does_not_make_global_updated_goal_forget() {
    gives("<GlobalUpdatedGoal/>", &[json!({"before_tick": 2, "halt": true})], "SF");
}

#[test]
fn a_path_expires_once_a_period_whatever_resets_it_unless_it_changes() {
    let timer = r#"<PathExpiringTimer seconds="0.3" path="{path}"/>"#;
    gives(&with_a_break(timer), &[set(0, "path", path(&[0.0]))], "FFFSFFS");
    gives(timer, &[set(0, "path", path(&[0.0])), set(200, "path", path(&[1.0]))], "FFFFFS");
}

#[test]
fn time_expires_once_a_period_and_starts_again_after_a_break() {
    gives("<TimeExpired seconds='0.2'/>", &[], "FFSFS");
    gives(&with_a_break("<TimeExpired seconds='0.2'/>"), &[], "FFFFFS");
}

#[test]
fn a_new_run_starts_the_watching_conditions_afresh() {
    let halt = || json!({"before_tick": 3, "halt": true});
    gives("<TimeExpired seconds='0.2'/>", &[halt()], "FFFFS");
    gives("<GoalUpdated/>", &[set(200, "goal", pose(1.0, 0.0)), halt()], "FFFF");
    gives("<DistanceTraveled/>", &[robot_at(0, 0.0), robot_at(200, 1.0), halt()], "FFFF");
    assert_eq!(run("<TimeExpired seconds='0.1'/>", json!({"ticks": 3})).statuses(), "FFF");
}

#[test]
fn each_recovery_condition_succeeds_for_its_own_codes_alone() {
    let codes: Vec<u64> =
        [0..1, 100..108, 200..209, 300..310, 500..506].into_iter().flatten().collect();
    let events: Vec<_> =
        codes.iter().zip(1..).map(|(code, tick)| set(tick * 100, "code", *code)).collect();
    let cases: [(&str, &[u64]); 4] = [
        ("WouldAControllerRecoveryHelp", &[100, 104, 105, 106]),
        ("WouldAPlannerRecoveryHelp", &[200, 207, 208, 300, 307, 308]),
        ("WouldASmootherRecoveryHelp", &[500, 502, 503, 504]),
        ("AreErrorCodesPresent", &[101, 309]),
    ];
    for (id, helped) in cases {
        let statuses: String =
            codes.iter().map(|code| if helped.contains(code) { 'S' } else { 'F' }).collect();
        // The first tick has no code at all.
        gives(
            &format!("<{id} error_code='{{code}}' error_codes_to_check='101;309'/>"),
            &events,
            &format!("F{statuses}"),
        );
    }
}

#[test]
fn initial_pose_received_reads_its_port_or_else_the_entry() {
    let events = [set(100, "initial_pose_received", true)];
    gives("<InitialPoseReceived/>", &events, "FS");
    gives("<InitialPoseReceived initial_pose_received='false'/>", &events, "FF");
}

#[test]
fn the_battery_is_low_at_or_under_its_level_and_not_before_it_is_heard() {
    let state = |at, percentage: f64, voltage: f64| {
        publish(at, "/battery_status", json!({"percentage": percentage, "voltage": voltage}))
    };
    let events = [state(100, 0.21, 11.0), state(200, 0.2, 12.5), state(300, 0.1, 12.0)];
    gives("<IsBatteryLow min_battery='0.2'/>", &events, "FFSS");
    gives("<IsBatteryLow min_battery='12' is_voltage='true'/>", &events, "FSFS");
}

#[test]
fn the_battery_charges_when_it_says_so() {
    let events = [(100, 1), (200, 4)]
        .map(|(at, status)| publish(at, "pack", json!({"power_supply_status": status})));
    gives("<IsBatteryCharging battery_topic='pack'/>", &events, "FSF");
}

#[test]
fn the_robot_is_stuck_when_it_stops_faster_than_it_can_brake() {
    let events = [(50, 2.0), (100, 1.6), (150, 1.6), (200, 1.0), (300, 1.0)]
        .map(|(at, speed)| odometry(at, speed));
    gives("<IsStuck/>", &events, "FFSF");
}

#[test]
fn the_goal_is_reached_within_the_tolerance() {
    let events = [
        set(0, "goal", pose(1.0, 0.0)),
        robot_at(100, 0.7),
        robot_at(200, 0.75),
        set(300, "goal_reached_tol", 0.1),
    ];
    gives("<GoalReached goal='{goal}'/>", &events, "FFSF");
}

#[test]
fn distance_traveled_succeeds_for_each_stretch_and_starts_again_after_a_break() {
    let events = [(0, 0.0), (100, 0.9), (200, 1.0), (300, 1.9), (400, 2.0), (500, 2.9)]
        .map(|(at, x)| robot_at(at, x));
    gives("<DistanceTraveled/>", &events, "FFSFSF");
    gives(&with_a_break("<DistanceTraveled distance='0.95'/>"), &events, "FFFFFS");
}

#[test]
fn poses_are_compared_in_their_own_frame_or_else_in_the_global_one() {
    let near = |target| {
        format!(
            "<ArePosesNear ref_pose='0;odom;1;0;0;0;0;0;1' target_pose='0;{target};0;0;0;0;1'/>"
        )
    };
    gives(&near("odom;1.5;0"), &[], "S");
    gives(&near("odom;1.6;0"), &[], "F");
    let turned = publish(100, "/tf", link(100, "map", "odom", 2.0, std::f64::consts::FRAC_PI_2));
    gives(&near("map;2;1.4"), &[turned], "FS");
}

#[test]
fn a_transform_is_available_from_when_tf_has_it() {
    gives("<TransformAvailable child='base_link' parent='map'/>", &[robot_at(100, 0.0)], "FS");
    assert_eq!(errors("<TransformAvailable child='base_link'/>"), ["`parent` must name a frame"]);
}

fn validity(answers: &[bool]) -> Value {
    let replies: Vec<_> = answers
        .iter()
        .map(|is_valid| json!({"run_ms": 20, "response": {"is_valid": is_valid}}))
        .collect();
    json!({"blackboard": {"path": path(&[1.0, 2.0])}, "servers": {"is_path_valid": replies}})
}

#[test]
fn a_path_is_valid_only_if_the_planner_says_so_in_time() {
    let tree = "<IsPathValid path='{path}'/>";
    let valid = run(tree, validity(&[true]));
    assert_eq!(valid.statuses(), "RRS");
    assert_eq!(crate::harness::xs(&valid.sent("is_path_valid")[0]["path"]["poses"]), [1.0, 2.0]);
    assert_eq!(run(tree, validity(&[false])).statuses(), "RRF");

    let mut late = validity(&[true]);
    late["servers"]["is_path_valid"][0]["run_ms"] = json!(6000);
    assert_eq!(run(tree, late.clone()).status(), "FAILURE");
    assert_eq!(
        run("<IsPathValid path='{path}' server_timeout='7000'/>", late.clone()).status(),
        "SUCCESS"
    );
    late["servers"] = json!({});
    assert!(run(tree, late).log.contains("`is_path_valid` was not found"));
}

#[test]
fn asking_again_whether_a_path_is_valid_does_not_halt_the_work_that_it_guards() {
    let mut scenario = validity(&[true, true, false]);
    scenario["mocks"] = mocks("A=R");
    let run =
        run("<ReactiveSequence><IsPathValid path='{path}'/><A/></ReactiveSequence>", scenario);
    assert_eq!(run.sent_times("is_path_valid"), [0, 120, 240]);
    let halts: Vec<_> = run.story().into_iter().filter(|tick| tick.contains("halt")).collect();
    assert_eq!(halts, ["A=halt > F"]);
}

#[test]
fn a_new_run_does_not_start_its_work_on_the_last_runs_answer() {
    let mut scenario = validity(&[true, false]);
    scenario["mocks"] = mocks("A=S");
    let tree = "<ReactiveSequence><IsPathValid path='{path}'/><A/></ReactiveSequence>";
    scenario["ticks"] = json!(6);
    let run = run(tree, scenario);
    assert_eq!(run.statuses(), "RRSRRF");
}

#[test]
fn a_path_with_no_poses_is_invalid_whatever_the_planner_would_say() {
    let mut scenario = validity(&[true]);
    scenario["blackboard"]["path"] = crate::harness::path(&[]);
    let run = run("<IsPathValid path='{path}'/>", scenario);
    assert_eq!((run.status(), run.traffic().len()), ("FAILURE", 0));
}
