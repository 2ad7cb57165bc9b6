//! The least that a program on r2r can do: what the node's reactions are measured against.
//!
//! It echoes `ping` on `pong`, and cancels the goals of `work` when `allowed` turns false.

use std::time::Duration;

use futures::{FutureExt, StreamExt};
use r2r::action_msgs::srv::CancelGoal;
use r2r::std_msgs::msg::{Bool, UInt32};
use r2r::{Context, Node, QosProfile};

fn main() -> r2r::Result<()> {
    let mut node = Node::create(Context::create()?, "relay", "")?;
    let mut pings = node.subscribe::<UInt32>("ping", QosProfile::default())?;
    let pong = node.create_publisher::<UInt32>("pong", QosProfile::default())?;
    let mut permissions = node.subscribe::<Bool>("allowed", QosProfile::default())?;
    let cancel = node.create_client::<CancelGoal::Service>(
        "work/_action/cancel_goal",
        QosProfile::services_default(),
    )?;
    let mut every_goal = CancelGoal::Request::default();
    every_goal.goal_info.goal_id.uuid = vec![0; 16];
    loop {
        node.spin_once(Duration::from_secs(1));
        if let Some(ping) = pings.next().now_or_never().flatten() {
            pong.publish(&ping)?;
        }
        if permissions.next().now_or_never().flatten().is_some_and(|allowed| !allowed.data) {
            drop(cancel.request(&every_goal)?);
        }
    }
}
