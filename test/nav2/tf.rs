//! `RosTransform` and the tf buffer.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;
use std::fs::File;

use serde_json::{Value, json};
use tickwood::message::{Interfaces, Message};

use crate::harness::{Run, STAND_INS, Workspace, link, publish, robot_at, run};

const WHERE: &str = "<RosTransform pose='{pose}'/>";

fn position(run: &Run, tick: usize) -> [f64; 2] {
    ["x", "y"].map(|axis| {
        (run.entry_at(tick, &format!("pose/pose/position/{axis}")).as_f64().unwrap() * 1e6).round()
            / 1e6
    })
}

fn ticks(tree: &str, count: u64, events: &[Value]) -> Run {
    run(tree, json!({"ticks": count, "events": events}))
}

#[test]
fn a_chain_is_followed_at_the_latest_time_that_all_its_links_cover() {
    let events = [
        publish(0, "/tf_static", link(0, "/base_link", "camera", 0.5, 0.0)),
        publish(0, "/tf", link(1000, "odom", "base_link", 0.0, 0.0)),
        publish(0, "/tf", link(3000, "odom", "base_link", 4.0, 0.0)),
        publish(0, "/tf", link(2000, "map", "odom", 10.0, FRAC_PI_2)),
    ];
    let run = ticks("<RosTransform frame='camera' pose='{pose}'/>", 1, &events);
    assert_eq!(position(&run, 0), [10.0, 2.5]);
    assert_eq!(
        run.entry("pose/header"),
        &json!({"stamp": {"sec": 2, "nanosec": 0}, "frame_id": "map"})
    );
    assert_eq!(
        position(
            &ticks("<RosTransform frame='odom' reference='camera' pose='{pose}'/>", 1, &events),
            0
        ),
        [-4.5, 0.0]
    );
}

#[test]
fn a_stamped_pose_is_given_in_the_reference_and_measured_from_the_robot() {
    let tree = |frame: &str| {
        let seen = format!(
            "seen.header.frame_id := &quot;{frame}&quot;; seen.pose.position.x := 2; seen.pose.orientation.yaw := 1"
        );
        let measure = "<RosTransform pose='{here}'/><Script code='far := distance(pose, here)'/>";
        format!(
            "<Sequence><Script code='{seen}'/><RosTransform of='{{seen}}' pose='{{pose}}'/>{measure}</Sequence>"
        )
    };
    let events = [publish(0, "/tf", link(0, "map", "base_link", 10.0, FRAC_PI_2))];
    let run = ticks(&tree("base_link"), 1, &events);
    assert_eq!(position(&run, 0), [10.0, 2.0]);
    let is_near = |path, wanted: f64| (run.entry(path).as_f64().unwrap() - wanted).abs() < 1e-9;
    assert!(
        is_near("pose/pose/orientation/z", ((1.0 + FRAC_PI_2) / 2.0).sin()) && is_near("far", 2.0)
    );
    assert_eq!(position(&ticks(&tree("map"), 1, &events), 0), [2.0, 0.0]);
}

#[test]
fn a_missing_or_old_transform_fails_with_the_reason_or_is_waited_for() {
    let events = [robot_at(100, 1.0)];
    let run = ticks("<RosTransform max_age_ms='100'/>", 4, &events);
    assert_eq!(run.statuses(), "FSSF");
    assert!(
        run.log.contains("tf has no pose of `base_link` in `map`")
            && run.log.contains("older than 100 ms")
    );
    assert_eq!(
        ticks("<RosTransform wait='true' max_age_ms='100'/>", 4, &events).statuses(),
        "RSSR"
    );
}

#[test]
fn a_frame_can_change_its_parent() {
    let events = [
        publish(0, "/tf_static", link(0, "map", "lift", 5.0, 0.0)),
        robot_at(0, 1.0),
        publish(100, "/tf", link(100, "lift", "base_link", 2.0, 0.0)),
    ];
    let run = ticks(WHERE, 2, &events);
    assert_eq!([position(&run, 0), position(&run, 1)], [[1.0, 0.0], [7.0, 0.0]]);
}

#[test]
fn bad_transforms_are_ignored_with_one_warning() {
    let mut no_rotation = link(100, "map", "base_link", 9.0, 0.0);
    no_rotation["transforms"][0]["transform"]["rotation"] = json!({"w": 0});
    let bad = [
        no_rotation,
        link(100, "base_link", "map", 9.0, 0.0),
        link(100, "", "base_link", 9.0, 0.0),
        link(100, "base_link", "base_link", 9.0, 0.0),
    ];
    let events =
        [vec![robot_at(0, 1.0)], bad.map(|link| publish(100, "/tf", link)).into()].concat();
    let run = ticks(WHERE, 2, &events);
    assert_eq!((run.statuses().as_str(), position(&run, 1)), ("SS", [1.0, 0.0]));
    assert_eq!(run.log.matches("ignoring a transform").count(), 1);
}

#[test]
fn a_bag_feeds_tf_with_the_static_links_from_before_its_window() {
    let workspace =
        Workspace::with_tree("<RosTransform frame='camera' wait='true' pose='{pose}'/>");
    let schema = Interfaces::new(&[workspace.path().join("types"), STAND_INS.into()])
        .unwrap()
        .message("tf2_msgs/msg/TFMessage")
        .unwrap();
    let options = mcap::WriteOptions::new().profile("ros2");
    let mut bag = options.create(File::create(workspace.path().join("run.mcap")).unwrap()).unwrap();
    let schema_id = bag
        .add_schema(schema.name(), "ros2msg", b"geometry_msgs/TransformStamped[] transforms")
        .unwrap();
    let messages = [
        ("/tf_static", 1, link(0, "base_link", "camera", 0.5, 0.0)),
        ("/tf", 2, link(2000, "map", "base_link", 1.0, 0.0)),
        ("/tf", 4, link(4000, "map", "base_link", 2.0, 0.0)),
    ];
    for (topic, seconds, message) in messages {
        let channel_id = bag.add_channel(schema_id, topic, "cdr", &BTreeMap::new()).unwrap();
        let (time, value) = (seconds * 1_000_000_000, serde_json::from_value(message).unwrap());
        let header = mcap::records::MessageHeader {
            channel_id,
            sequence: 0,
            log_time: time,
            publish_time: time,
        };
        bag.write_to_known_channel(&header, Message::from_value(&schema, &value).unwrap().cdr())
            .unwrap();
    }
    bag.finish().unwrap();

    let run =
        workspace.simulate("tree.xml", &json!({"bag": {"path": "run.mcap", "start_ms": 2000}}));
    assert_eq!(position(&run, run.ticks.len() - 1), [2.5, 0.0]);
}
