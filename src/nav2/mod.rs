//! Nav2's nodes, for a config file with `libraries: [nav2]`, and its navigator.
//!
//! The nodes that just map ports to a request are declared in `nodes.yaml`. `docs/nav2-nodes.md`
//! lists where they differ from Nav2's own.

mod behaviors;
mod caller;
mod client;
mod conditions;
mod controls;
mod costmaps;
mod decorators;
mod distributions;
mod fields;
mod frames;
mod gates;
mod goal_watch;
mod lenient;
mod navigator;
mod odometry;
mod paths;
mod pausing;
mod plain_clients;
mod planning;
mod progress;
mod services;
mod topics;
mod tree_log;
mod types;
mod waypoints;

pub(crate) use navigator::{NAVIGATOR_NAME, navigator_defaults};

use crate::robot::Library;
use crate::{RegisterError, Registry};

/// The library `nav2`, which `tickwood::ros::main` and `tickwood::cli::main` offer by themselves.
pub fn library() -> Library {
    Library::new("nav2", register)
        .with_declarations(include_str!("nodes.yaml"))
        .with_port_type::<types::PoseStamped>("PoseStamped")
        .with_port_type::<types::Poses>("PoseStamped[]")
        .with_port_type::<types::NavPath>("Path")
        .with_port_type::<client::ServerTimeout>("server_timeout")
        .with_log("behavior_tree_log", "nav2_msgs/msg/BehaviorTreeLog", tree_log::message)
}

/// Offers the library and the navigator.
pub(crate) fn offer(registry: &mut Registry) {
    registry.offer(library());
    navigator::offer_navigator(registry);
}

fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    behaviors::register(registry)?;
    conditions::register(registry)?;
    controls::register(registry)?;
    costmaps::register(registry)?;
    decorators::register(registry)?;
    frames::register(registry)?;
    gates::register(registry)?;
    odometry::register(registry)?;
    pausing::register(registry)?;
    plain_clients::register(registry)?;
    waypoints::register(registry)?;
    paths::register(registry)?;
    planning::register(registry)?;
    services::register(registry)?;
    topics::register(registry)
}
