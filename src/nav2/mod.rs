//! The nodes of Nav2 Jazzy, for a config file with `libraries: [nav2]`.
//!
//! They use only what any crate can. Those that just map ports to a goal or a request are declared
//! in `nodes.yaml`. `docs/nav2.md` lists where they differ from Nav2's own.

mod behaviors;
mod client;
mod conditions;
mod controls;
mod decorators;
mod frames;
mod gates;
mod goal_watch;
mod lenient;
mod paths;
mod planning;
mod services;
mod topics;
mod tree_log;
mod types;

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

fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    behaviors::register(registry)?;
    conditions::register(registry)?;
    controls::register(registry)?;
    decorators::register(registry)?;
    frames::register(registry)?;
    gates::register(registry)?;
    paths::register(registry)?;
    planning::register(registry)?;
    services::register(registry)?;
    topics::register(registry)
}
