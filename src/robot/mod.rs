//! Actions, services and topics for nodes, with no I/O of their own.
//!
//! A node holds an [`ActionClient`], [`ServiceClient`], [`Subscription`] or [`Publisher`], made in
//! its [builder](crate::Registry::builder). The `Ros*` nodes are written with these, and yours get
//! the same promise: a goal whose node is no longer RUNNING is cancelled, whatever the node does.
//! They work under `tickwood::ros::main` and `tickwood::cli::main`, which carry the traffic.
//! `examples/custom_ros_node.rs` is a whole program.

mod calls;
mod clock;
mod config;
mod diagnostic_item;
mod goals;
mod handles;
mod library;
mod link;
mod mission;
mod nodes;
mod outcome;
mod parameters;
pub(crate) mod protocol;
mod runner;
mod sections;
mod serve;
mod stored;
mod tf;
mod tracker;
pub(crate) mod yaml;

pub(crate) use clock::tick_period;
pub(crate) use diagnostic_item::DiagnosticItem;
pub(crate) use goals::LiveGoal;
pub use handles::{ActionClient, Publisher, Received, ServiceClient, Subscription};
pub use library::Library;
pub(crate) use mission::{Mission, Sources};
pub use outcome::{Ending, Outcome, Timeouts};
pub use protocol::Qos;
pub(crate) use runner::{
    EndpointName, Entry, Input, NamedChange, OnFinish, Order, Reading, RootState, Runner, Settings,
};
pub(crate) use sections::applies_to;
pub use tf::{Transform, TransformError, Transforms};
pub(crate) use tracker::{Change, FAILURE_LOG_TARGET, NodeState};
