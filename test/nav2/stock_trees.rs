//! Nav2's own trees and node model, unedited. `NAV2_TREES` names the folder that holds
//! `nav2_bt_navigator` and `nav2_behavior_tree`: a checkout of Nav2, or an installed `share`.
//!
//! The tests are of Jazzy, but for those named `in_any_release`. They use the `nav2_msgs` of that
//! folder, or where it has none the stand-ins for `NAV2_RELEASE`.

#[allow(dead_code)] // The other tests of this folder use the rest.
mod harness;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use quick_xml::events::Event;
use serde_json::{Value, json};

use crate::harness::{Run, Workspace, path, pose, publish, robot_at, set, xs};

const DEFAULT_TREE: &str = "navigate_to_pose_w_replanning_and_recovery";
const PLANNER: &str = "compute_path_to_pose";
const PLAN: &str = "goal compute_path_to_pose";
const FOLLOW: &str = "goal follow_path";
const CLEAR_GLOBAL: &str = "call global_costmap/clear_entirely_global_costmap";
const CLEAR_LOCAL: &str = "call local_costmap/clear_entirely_local_costmap";

fn nav2_file(name: &str) -> PathBuf {
    let folder = env::var_os("NAV2_TREES").expect("NAV2_TREES names the folder of Nav2's packages");
    fs::canonicalize(folder).expect("the folder that NAV2_TREES names is there").join(name)
}

fn stock_tree(name: &str) -> String {
    nav2_file(&format!("nav2_bt_navigator/behavior_trees/{name}.xml")).display().to_string()
}

/// A world in which all goes well, and a drive takes 3.5 s.
fn world() -> Value {
    let plan = json!([{"run_ms": 20, "result": {"path": path(&[0.0, 2.0, 4.0, 5.0])}}]);
    let short = json!([{"run_ms": 100}]);
    json!({
        "limit_ms": 20000,
        "blackboard": {"goal": pose(5.0, 0.0)},
        "servers": {
            "compute_path_to_pose": plan,
            "compute_path_through_poses": plan,
            "follow_path": [{"run_ms": 3500}],
            "is_path_valid": [{"run_ms": 10, "response": {"is_valid": true}}],
            "global_costmap/clear_entirely_global_costmap": short,
            "local_costmap/clear_entirely_local_costmap": short,
            "spin": short, "wait": short, "backup": short, "drive_on_heading": short,
        },
    })
}

fn drive(tree: &str, change: impl FnOnce(&mut Value)) -> Run {
    let mut scenario = world();
    change(&mut scenario);
    Workspace::new().simulate(&stock_tree(tree), &scenario)
}

fn aborted(code: u16) -> Value {
    json!({"run_ms": 20, "outcome": "aborted", "result": {"error_code": code}})
}

fn release() -> String {
    env::var("NAV2_RELEASE").unwrap_or_else(|_| "jazzy".into())
}

/// The world of [`world`], for the navigator of any release with a goal that suits `xml`.
fn navigators_world(xml: &str) -> Value {
    let mut world = world();
    let (is_lyrical, has_goals_message) = (release() == "lyrical", release().as_str() > "jazzy");
    let (line, poses) = (path(&[0.0, 2.0, 4.0, 5.0]), json!([pose(2.0, 0.0), pose(5.0, 0.0)]));
    let goal = match xml.contains("\"{goals}\"") {
        false => json!({"action": "navigate_to_pose", "message": {"pose": pose(5.0, 0.0)}}),
        true => {
            let poses = if has_goals_message { json!({"goals": poses}) } else { poses };
            json!({"action": "navigate_through_poses", "message": {"poses": poses}})
        }
    };
    let route = json!({"header": line["header"], "nodes": [{"position": {"x": 4}}]});
    let servers = world["servers"].as_object_mut().unwrap();
    let short_of_both_ends = path(&[1.0, 4.0]);
    servers.insert(
        "compute_route".into(),
        json!([{"result": {"path": short_of_both_ends, "route": route}}]),
    );
    servers.insert("smooth_path".into(), json!([{"result": {"path": line}}]));
    if is_lyrical {
        let replying =
            servers.iter_mut().filter(|(name, _)| name.contains("clear") || name.contains("valid"));
        replying.for_each(|(_, replies)| replies[0]["response"]["success"] = true.into());
    }
    json!({
        "navigator": true, "limit_ms": 20000, "servers": servers,
        "events": [robot_at(0, 0.0), {"at_ms": 100, "goal": goal}],
    })
}

#[test]
fn in_any_release_each_tree_passes_the_check_and_drives_under_the_navigator() {
    let (workspace, folder) =
        (Workspace::of(&release()), nav2_file("nav2_bt_navigator/behavior_trees"));
    if nav2_file("nav2_msgs").exists() {
        let stand_ins = workspace.path().join("types/nav2_msgs");
        fs::remove_dir_all(&stand_ins).unwrap();
        std::os::unix::fs::symlink(nav2_file("nav2_msgs"), stand_ins).unwrap();
    }
    let trees: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(trees.len() >= 12);
    for tree in trees {
        let (xml, tree) = (fs::read_to_string(&tree).unwrap(), tree.to_str().unwrap());
        assert_eq!(workspace.errors(tree), [""; 0], "{tree}");
        let run = workspace.simulate(tree, &navigators_world(&xml));
        let is_endless = xml.contains("KeepRunningUntilFailure");
        assert_eq!(run.status(), if is_endless { "RUNNING" } else { "SUCCESS" }, "{tree}");
        assert_eq!(run.sent("follow_path").is_empty(), !xml.contains("<FollowPath"), "{tree}");
    }
}

#[test]
fn the_docking_example_undocks_works_and_docks() {
    let name = "opennav_docking_bt/behavior_trees/application_example.xml";
    let places = [nav2_file(&format!("nav2_docking/{name}")), nav2_file(name)];
    let tree = places.iter().find(|place| place.exists()).expect("the docking example is there");
    let workspace = Workspace::new();
    workspace.write("tree.xml", &fs::read_to_string(tree).unwrap());
    assert_eq!(workspace.errors("tree.xml"), [""; 0]);

    let short = json!([{"run_ms": 100}]);
    let scenario = json!({
        "blackboard": {
            "dock_type": "plate", "dock_id": "home",
            "picking_location": pose(1.0, 0.0), "placing_location": pose(2.0, 0.0),
        },
        "events": [publish(0, "/battery_status", json!({"power_supply_status": 1}))],
        "servers": {"undock_robot": short, "navigate_to_pose": short, "wait": short, "dock_robot": short},
    });
    let run = workspace.simulate("tree.xml", &scenario);
    let (go, wait) = ("goal navigate_to_pose", "goal wait");
    assert_eq!(run.traffic(), ["goal undock_robot", go, wait, go, wait, "goal dock_robot"]);
    assert_eq!(run.status(), "SUCCESS");
}

/// For each node, its kind, and for each of its ports the direction, the type and the default.
fn read_model(xml: &str) -> BTreeMap<String, BTreeMap<String, String>> {
    let (mut nodes, mut id) = (BTreeMap::<_, BTreeMap<_, _>>::new(), String::new());
    let mut reader = quick_xml::Reader::from_str(xml);
    loop {
        let element = match reader.read_event().unwrap() {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => return nodes,
            _ => continue,
        };
        let attribute = |name| {
            let value = element.try_get_attribute(name).unwrap()?.value;
            Some(quick_xml::escape::unescape(&value).unwrap().into_owned())
        };
        let tag = element.name().as_ref().to_owned();
        if let Some(node) = attribute("ID") {
            id = node;
            nodes.entry(id.clone()).or_default().insert(String::new(), tag);
        } else if let Some(port) = attribute("name") {
            let default = attribute("default").map(|text| {
                let text =
                    text.trim_matches('"').replace("numeric_limits<double>::infinity()", "inf");
                text.parse::<f64>().map_or(text, |number| number.to_string())
            });
            let port_type = match attribute("type").unwrap_or_default().as_str() {
                "chrono::milliseconds" => "milliseconds".into(),
                "unsigned int" => "unsigned".into(),
                "vector<int>" => "list".into(),
                "nav2_msgs::msg::Route" | "builtin_interfaces::msg::Duration" => "any".into(),
                other => other.to_owned(),
            };
            nodes
                .entry(id.clone())
                .or_default()
                .insert(port, format!("{tag} {port_type} {default:?}"));
        }
    }
}

fn models() -> [BTreeMap<String, BTreeMap<String, String>>; 2] {
    let theirs = fs::read_to_string(nav2_file("nav2_behavior_tree/nav2_tree_nodes.xml")).unwrap();
    let ours = Workspace::new().bare(&["model"]).output().unwrap().stdout;
    [read_model(&theirs), read_model(str::from_utf8(&ours).unwrap())]
}

/// Those of Nav2's ports, or kinds of node, that ours do not match.
fn unmatched(is_alike: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let [theirs, ours] = models();
    assert!(theirs.len() > 50);
    let ports = theirs.iter().flat_map(|(id, ports)| ports.iter().map(move |port| (id, port)));
    let ours = |id: &str, port: &str| ours.get(id)?.get(port);
    let unlike =
        ports.filter(|(id, (port, form))| !ours(id, port).is_some_and(|own| is_alike(own, form)));
    unlike
        .map(|(id, (port, form))| format!("{id} {port}: {form}, not {:?}", ours(id, port)))
        .collect()
}

#[test]
fn in_any_release_each_node_and_port_of_the_model_file_is_here() {
    let mut missing = unmatched(|_, _| true);
    // Kilted's file has this by mistake: its node calls the port `execution_duration`.
    missing.retain(|port| !port.starts_with("ComputeAndTrackRoute execution_time:"));
    assert_eq!(missing, [""; 0]);
}

#[test]
fn the_ports_have_the_directions_types_and_defaults_of_the_model_file() {
    assert_eq!(unmatched(|ours, theirs| ours == theirs), [""; 0]);
}

#[test]
fn the_trees_that_drive_to_a_pose_plan_at_their_own_pace_and_arrive() {
    let each_second: &[u64] = &[0, 1020, 2040, 3060];
    let trees: [(&str, &[u64]); 9] = [
        (DEFAULT_TREE, each_second),
        ("navigate_to_pose_w_replanning_goal_patience_and_recovery", each_second),
        ("navigate_w_replanning_time", each_second),
        ("navigate_w_replanning_distance", &[0, 2000]),
        ("navigate_w_replanning_speed", &[0, 1000]),
        ("navigate_w_replanning_only_if_goal_is_updated", &[0]),
        ("navigate_w_replanning_only_if_path_becomes_invalid", &[0]),
        ("navigate_w_recovery_and_replanning_only_if_path_becomes_invalid", &[0]),
        ("nav_to_pose_with_consistent_replanning_and_if_path_becomes_invalid", &[0]),
    ];
    for (tree, plans) in trees {
        let run = drive(tree, |world| {
            if tree.ends_with("distance") {
                world["events"] =
                    json!([robot_at(0, 0.0), robot_at(1000, 0.6), robot_at(2000, 1.2)]);
            }
        });
        assert_eq!((run.status(), &run.sent_times(PLANNER)[..]), ("SUCCESS", plans), "{tree}");
        assert_eq!(run.sent(PLANNER)[0]["planner_id"], "GridBased", "{tree}");
        let [goal] = run.sent("follow_path")[..] else { panic!("{tree}: {:?}", run.traffic()) };
        assert_eq!(
            (xs(&goal["path"]["poses"]), &goal["controller_id"]),
            (vec![0.0, 2.0, 4.0, 5.0], &json!("FollowPath"))
        );
        assert_eq!(run.sent("is_path_valid").is_empty(), !tree.ends_with("invalid"), "{tree}");
        assert_eq!(run.entry("number_recoveries"), &Value::Null, "{tree}");
    }
}

#[test]
fn the_tree_through_poses_drops_those_that_are_passed() {
    let run = drive("navigate_through_poses_w_replanning_and_recovery", |world| {
        world["blackboard"] = json!({"goals": [pose(2.0, 0.0), pose(5.0, 0.0)]});
        world["events"] = json!([robot_at(100, 0.0), robot_at(2000, 1.5)]);
    });
    let plans: Vec<_> =
        run.sent("compute_path_through_poses").iter().map(|goal| xs(&goal["goals"])).collect();
    assert_eq!((run.status(), plans), ("SUCCESS", vec![vec![2.0, 5.0], vec![5.0]]));
}

#[test]
fn the_tree_that_follows_a_point_keeps_a_metre_from_it_and_never_ends() {
    let run = drive("follow_point", |world| {
        let update = json!({"header": {"stamp": 1}, "pose": {"position": {"x": 6}}});
        world["events"] = json!([publish(500, "goal_update", update)]);
        world["limit_ms"] = json!(4000);
    });
    assert_eq!(run.status(), "RUNNING");
    assert_eq!(
        [0, 1].map(|plan| &run.sent(PLANNER)[plan]["goal"]["pose"]["position"]["x"]),
        [5.0, 6.0]
    );
    let paths: Vec<_> =
        run.sent("follow_path").iter().map(|goal| xs(&goal["path"]["poses"])).collect();
    assert_eq!(paths, [[0.0, 2.0, 4.0]; 2]);
}

#[test]
fn the_calibration_tree_drives_three_squares() {
    let run = drive("odometry_calibration", |_| {});
    assert_eq!(run.status(), "SUCCESS");
    assert_eq!(run.traffic(), ["goal drive_on_heading", "goal spin"].repeat(12));
    assert_eq!(run.entry("number_recoveries").as_f64(), Some(0.0));
}

#[test]
fn the_patient_tree_stops_and_waits_when_a_detour_appears_near_the_goal() {
    let run = drive("navigate_to_pose_w_replanning_goal_patience_and_recovery", |world| {
        let plans = [&[4.0, 5.0][..], &[4.0, 1.0, 5.0]]
            .map(|xs| json!({"run_ms": 20, "result": {"path": path(xs)}}));
        world["servers"][PLANNER] = json!(plans);
        world["servers"]["follow_path/_action/cancel_goal"] = json!([{}]);
    });
    let stop = ["cancel follow_path", "call follow_path/_action/cancel_goal", "goal wait", FOLLOW];
    assert_eq!(run.traffic()[3..7], stop);
    assert_eq!(run.status(), "SUCCESS");
}

#[test]
fn the_default_tree_replans_each_second_and_hands_each_new_path_over_without_a_stop() {
    let run = drive(DEFAULT_TREE, |world| {
        let plans =
            [0.0, 1.0, 2.0].map(|x| json!({"run_ms": 20, "result": {"path": path(&[x, 5.0])}}));
        world["servers"][PLANNER] = json!(plans);
        let preempted = json!({"run_ms": 1030, "outcome": "aborted"});
        world["servers"]["follow_path"] = json!([preempted, preempted, {"run_ms": 500}]);
    });
    assert_eq!((run.status(), run.sent_times(PLANNER)), ("SUCCESS", vec![0, 1020, 2040]));
    assert_eq!(run.traffic(), [PLAN, FOLLOW].repeat(3));
    assert_eq!(xs(&run.sent("follow_path")[2]["path"]["poses"]), [2.0, 5.0]);
}

#[test]
fn the_default_tree_clears_the_costmap_and_retries_after_a_planner_failure() {
    let run = drive(DEFAULT_TREE, |world| {
        world["servers"][PLANNER].as_array_mut().unwrap().insert(0, aborted(208))
    });
    assert_eq!(run.traffic()[..4], [PLAN, CLEAR_GLOBAL, PLAN, FOLLOW]);
    assert_eq!((run.status(), run.entry("number_recoveries").as_f64()), ("SUCCESS", Some(1.0)));
}

#[test]
fn the_default_tree_tries_its_recoveries_in_turn_and_gives_up_after_six() {
    let run = drive(DEFAULT_TREE, |world| world["servers"]["follow_path"] = json!([aborted(105)]));
    let (attempt, clear) = ([PLAN, FOLLOW, CLEAR_LOCAL, FOLLOW], [CLEAR_LOCAL, CLEAR_GLOBAL]);
    let recoveries: [&[&str]; 7] =
        [&clear, &["goal spin"], &["goal wait"], &["goal backup"], &clear, &["goal spin"], &[]];
    assert_eq!(run.traffic(), recoveries.map(|recovery| [&attempt, recovery].concat()).concat());
    assert_eq!((run.status(), run.entry("follow_path_error_code")), ("FAILURE", &json!(105)));
}

#[test]
fn the_default_tree_gives_up_at_once_where_no_recovery_would_help() {
    let run = drive(DEFAULT_TREE, |world| world["servers"][PLANNER] = json!([aborted(204)]));
    assert_eq!((run.status(), run.traffic()), ("FAILURE", vec![PLAN.to_owned()]));
}

#[test]
fn a_new_goal_interrupts_a_recovery_of_the_default_tree() {
    let run = drive(DEFAULT_TREE, |world| {
        world["servers"]["follow_path"] =
            json!([aborted(105), aborted(105), aborted(105), aborted(105), {"run_ms": 100}]);
        world["servers"]["spin"] = json!([{"run_ms": 60000}]);
        world["events"] = json!([set(2000, "goal", pose(9.0, 0.0))]);
    });
    assert_eq!(run.traffic()[10..], ["goal spin", "cancel spin", PLAN, FOLLOW]);
    assert_eq!((run.status(), run.sent_times(PLANNER)[2]), ("SUCCESS", 2000));
}

#[test]
fn a_halt_of_the_default_tree_cancels_the_drive() {
    let run = drive(DEFAULT_TREE, |world| {
        world["events"] = json!([{"at_ms": 1500, "halt": true}]);
        world["expect"] = json!({"status": "HALTED", "in_order": [{"cancel": "follow_path", "after_ms": 1500, "before_ms": 1500}]});
    });
    assert_eq!(run.traffic(), [PLAN, FOLLOW, PLAN]);
}
