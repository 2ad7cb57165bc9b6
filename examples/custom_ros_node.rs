//! The ROS node with two Rust nodes of your own: one reads a topic, and one sends a goal.
//!
//! It takes the same parameters as `tickwood_node`. With the simulated robot running:
//!
//! ```text
//! custom_ros_node --ros-args -p tree_file:=examples/custom_ros_node.xml
//! ```

use std::process::ExitCode;

use tickwood::message::Message;
use tickwood::prelude::*;
use tickwood::robot::{ActionClient, Outcome, Qos, Subscription, Timeouts};
use tickwood::{Behavior, FieldPath, Model, NodeKind};

ports! {
    /// Succeeds while the battery is known to hold more than `share` of its charge.
    struct BatteryPorts { share: In<f64> = 0.2 }

    /// Drives to a point of the map.
    struct DrivePorts { x: In<f64>, y: In<f64>, remaining: Out<f64> }
}

struct BatteryAbove {
    ports: BatteryPorts,
    battery: Subscription,
    /// Parsed once, since a condition may be checked on every tick.
    percentage: FieldPath,
}

impl Condition for BatteryAbove {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let Some(newest) = self.battery.newest(cx) else {
            cx.explain("the battery has not reported yet");
            return Ok(false);
        };
        Ok(number(newest.message, &self.percentage)? > cx.get(self.ports.share)?)
    }
}

struct DriveTo {
    ports: DrivePorts,
    navigation: ActionClient,
}

impl Action for DriveTo {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        let goal = Message::default(&self.navigation.action_type().goal).with(&[
            (FieldPath::from("pose.header.frame_id"), "map".into()),
            (FieldPath::from("pose.pose.position.x"), cx.get(self.ports.x)?.into()),
            (FieldPath::from("pose.pose.position.y"), cx.get(self.ports.y)?.into()),
        ])?;
        self.navigation.send(cx, goal, Timeouts::default())?;
        Ok(Status::Running)
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        if let Some(feedback) = self.navigation.take_feedback(cx) {
            cx.set(
                self.ports.remaining,
                number(&feedback, &FieldPath::from("distance_remaining"))?,
            )?;
        }
        Ok(match self.navigation.poll(cx)? {
            None => Status::Running,
            Some(ending) if ending.outcome == Outcome::Succeeded => Status::Success,
            Some(ending) => cx.fail(ending.reason),
        })
    }

    /// The goal of a node that is no longer RUNNING is cancelled, so there is nothing to forget here.
    fn on_halted(&mut self, _: &mut Context) {
        log::info!("Giving up the drive");
    }
}

fn number(message: &Message, field: &FieldPath) -> Result<f64> {
    Ok(message.get(field)?.as_f64().ok_or("expected a number")?)
}

fn main() -> Result<ExitCode> {
    let mut registry = Registry::new();
    registry.builder(Model::of::<BatteryPorts>("BatteryAbove", NodeKind::Condition), |setup| {
        let battery_type = "sensor_msgs/msg/BatteryState";
        Ok(Behavior::condition(BatteryAbove {
            ports: setup.ports(),
            battery: Subscription::new(setup, "battery_state", battery_type, Qos::Auto)?,
            percentage: FieldPath::from("percentage"),
        }))
    })?;
    registry.builder(Model::of::<DrivePorts>("DriveTo", NodeKind::Action), |setup| {
        let action_type = "nav2_msgs/action/NavigateToPose";
        let navigation = ActionClient::new(setup, "navigate_to_pose", action_type)?;
        Ok(Behavior::action(DriveTo { ports: setup.ports(), navigation }))
    })?;
    Ok(tickwood::ros::main(registry))
}
