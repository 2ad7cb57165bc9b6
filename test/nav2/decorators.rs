//! The gates and the other decorators. Ticks are 100 ms apart.

use serde_json::{Value, json};

use crate::harness::{Run, errors, mocks, odometry, path, pose, publish, robot_at, run, set};

/// The decorator round `A`, in a pipeline that never ends and so never resets it.
fn piped(id: &str, ports: &str, script: &str, ticks: u64, events: &[Value]) -> Run {
    let tree = format!(
        r#"<PipelineSequence><{id} {ports}><A/></{id}><Sleep msec="99000"/></PipelineSequence>"#
    );
    run(&tree, json!({"ticks": ticks, "mocks": mocks(script), "events": events}))
}

#[test]
fn every_gate_ticks_its_child_when_fresh_and_while_that_runs_and_gives_its_status() {
    for id in [
        "RateController hz='0.1'",
        "DistanceController",
        "SpeedController",
        "GoalUpdatedController",
    ] {
        let tree = format!("<{id}><A/></{}>", id.split(' ').next().unwrap());
        let events: Vec<_> =
            (id == "DistanceController").then(|| robot_at(0, 0.0)).into_iter().collect();
        let story =
            run(&tree, json!({"ticks": 4, "mocks": mocks("A=RSFK"), "events": events})).story();
        assert_eq!(story, ["A=R > R", "A=S > S", "A=F > F", "A=K > K"], "{id}");
    }
}

#[test]
fn a_closed_gate_is_running() {
    let tree = r#"<PipelineSequence><RateController name="gate" hz="1" _onSuccess="passes += 1"><A/></RateController><B/></PipelineSequence>"#;
    let run =
        run(tree, json!({"ticks": 3, "blackboard": {"passes": 0}, "mocks": mocks("A=S B=R")}));
    assert_eq!(run.story(), ["A=S B=R > R", "B=R > R", "B=R > R"]);
    assert_eq!(run.entry("passes"), 1);
}

#[test]
fn a_rate_controller_counts_from_its_childs_last_success() {
    assert_eq!(piped("RateController", "hz='2'", "A=S", 12, &[]).call_times(), [0, 500, 1000]);
    assert_eq!(
        piped("RateController", "hz='2'", "A=RS", 14, &[]).call_times(),
        [0, 100, 600, 700, 1200, 1300]
    );
    assert_eq!(piped("RateController", "", "A=S", 3, &[]).call_times(), [0, 100, 200]);
}

#[test]
fn a_rate_controller_reads_its_rate_when_fresh() {
    let events = [set(0, "hz", 2.0), set(100, "hz", 10.0)];
    assert_eq!(piped("RateController", "hz='{hz}'", "A=S", 7, &events).call_times(), [0, 500]);
}

#[test]
fn a_distance_controller_measures_from_its_childs_last_success() {
    let events = [(0, 5.0), (100, 5.9), (200, 6.0), (300, 6.5), (400, 7.4), (500, 7.5)]
        .map(|(at, x)| robot_at(at, x));
    assert_eq!(
        piped("DistanceController", "", "A=SRSS", 7, &events).call_times(),
        [0, 200, 300, 500]
    );
}

#[test]
fn a_distance_controller_waits_for_its_first_pose_and_then_fails_without_one() {
    assert_eq!(
        piped("DistanceController", "", "A=S", 5, &[robot_at(300, 0.0)]).call_times(),
        [300]
    );
    assert_eq!(piped("DistanceController", "", "A=S", 51, &[]).statuses(), "R".repeat(50) + "F");

    let events = [robot_at(0, 0.0), set(0, "frame", "map"), set(200, "frame", "moon")];
    let run = piped("DistanceController", "global_frame='{frame}'", "A=S", 3, &events);
    assert_eq!(run.statuses(), "RRF");
    assert!(run.log.contains("tf has no pose of `base_link` in `moon`"));
}

const SPEEDS: &str = "min_rate='1' max_rate='5' min_speed='0' max_speed='1'";

#[test]
fn a_speed_controller_starts_at_its_fastest_and_then_follows_the_speed_within_its_range() {
    let times =
        |speed| piped("SpeedController", SPEEDS, "A=S", 13, &[odometry(0, speed)]).call_times();
    assert_eq!(times(0.0), [0, 200, 1200]);
    assert_eq!(times(-0.25), [0, 200, 700, 1200]);
    assert_eq!(times(9.0), [0, 200, 400, 600, 800, 1000, 1200]);
}

#[test]
fn a_speed_controller_takes_the_mean_of_the_last_300_ms() {
    let events = [odometry(100, 0.0), odometry(800, 9.0), odometry(1000, 0.0), odometry(1150, 0.5)];
    assert_eq!(
        piped("SpeedController", SPEEDS, "A=S", 18, &events).call_times(),
        [0, 200, 1200, 1700]
    );
}

#[test]
fn a_new_goal_restarts_a_speed_controller() {
    let events = [set(400, "goal", pose(1.0, 0.0))];
    assert_eq!(
        piped("SpeedController", SPEEDS, "A=S", 13, &events).call_times(),
        [0, 200, 400, 600]
    );
}

#[test]
fn a_speed_controller_with_no_rate_does_not_load() {
    let tree = "<SpeedController min_rate='0' max_rate='-1'><AlwaysSuccess/></SpeedController>";
    assert_eq!(errors(tree), ["`min_rate` must be more than 0", "`max_rate` must be more than 0"]);
}

#[test]
fn a_goal_updated_controller_opens_when_either_goal_entry_changes() {
    let events = [
        set(0, "goal", pose(1.0, 0.0)),
        set(100, "goal", pose(1.0, 0.0)),
        set(200, "goal", pose(2.0, 0.0)),
        set(400, "goals", [pose(3.0, 0.0)]),
    ];
    assert_eq!(piped("GoalUpdatedController", "", "A=S", 6, &events).call_times(), [0, 200, 400]);
}

#[test]
fn a_goal_updater_passes_on_only_an_update_with_a_later_stamp() {
    let stamped =
        |stamp: f64, x: f64| json!({"header": {"stamp": stamp}, "pose": {"position": {"x": x}}});
    let updates = [(100, 0.0, 2.0), (200, 5.0, 3.0), (300, 5.5, 4.0)];
    let events = updates.map(|(at, stamp, x)| publish(at, "goal_update", stamped(stamp, x)));
    let tree = r#"<GoalUpdater input_goal="{goal}" output_goal="{out}"><A/></GoalUpdater>"#;
    let run = run(
        tree,
        json!({"ticks": 4, "blackboard": {"goal": stamped(5.0, 1.0)}, "mocks": mocks("A=RSFS"), "events": events}),
    );
    assert_eq!(run.statuses(), "RSFS");
    assert_eq!(
        [0, 1, 2, 3].map(|tick| run.entry_at(tick, "out/pose/position/x").as_f64().unwrap()),
        [1.0, 1.0, 1.0, 4.0]
    );
}

/// The story of a path that changes once, after the first tick.
fn approach(old: &[f64], new: &[f64], script: &str, ticks: u64) -> Vec<String> {
    let tree = r#"<PathLongerOnApproach path="{path}"><A/></PathLongerOnApproach>"#;
    let events = [set(0, "path", path(old)), set(100, "path", path(new))];
    run(tree, json!({"ticks": ticks, "mocks": mocks(script), "events": events})).story()
}

#[test]
fn a_detour_near_the_goal_runs_the_child_until_that_finishes() {
    let (old, new) = ([1.0, 0.0], [1.0, 3.0, 0.0]);
    assert_eq!(approach(&old, &new, "A=RKF", 5), ["> S", "A=R > R", "A=K > K", "A=F > F", "> S"]);
    assert_eq!(approach(&old, &new, "A=S", 3), ["> S", "A=S > S", "> S"]);
}

#[test]
fn a_path_that_misses_any_mark_of_a_detour_succeeds_without_the_child() {
    let cases: [(&str, &[f64], &[f64]); 6] = [
        ("no old poses", &[], &[1.0, 3.0, 0.0]),
        ("no new poses", &[1.0, 0.0], &[]),
        ("as many poses", &[1.0, 0.0], &[5.0, 0.0]),
        ("another end", &[1.0, 0.0], &[1.0, 3.0, 0.1]),
        ("far from the goal", &[3.0, 0.0], &[3.0, 9.0, 0.0]),
        ("only twice as long", &[1.0, 0.0], &[1.0, 1.5, 0.0]),
    ];
    for (case, old, new) in cases {
        assert_eq!(approach(old, new, "A=F", 2), ["> S", "> S"], "{case}");
    }
}

#[test]
fn a_detour_that_goes_away_halts_the_child() {
    let tree = r#"<PathLongerOnApproach path="{path}"><A/></PathLongerOnApproach>"#;
    let events = [
        set(0, "path", path(&[1.0, 0.0])),
        set(100, "path", path(&[1.0, 3.0, 0.0])),
        set(200, "path", path(&[0.9, 0.0])),
    ];
    let story = run(tree, json!({"ticks": 3, "mocks": mocks("A=R"), "events": events})).story();
    assert_eq!(story, ["> S", "A=R > R", "A=halt > S"]);
}

#[test]
fn a_single_trigger_runs_its_child_to_the_end_once_until_it_is_reset() {
    assert_eq!(
        piped("SingleTrigger", "", "A=RS", 4, &[]).story(),
        ["A=R > R", "A=S > R", "> F", "A=R > R"]
    );
}
