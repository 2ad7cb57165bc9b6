//! Actions, services and topics for nodes, with no I/O of their own.
//!
//! A node holds an [`ActionClient`], [`ServiceClient`], [`Subscription`] or [`Publisher`], made in
//! its [builder](crate::Registry::builder). The `Ros*` nodes are written with these, and yours get
//! the same promise: a goal whose node is no longer RUNNING is cancelled, whatever the node does.
//! They work under `tickwood::ros::main` and `tickwood::cli::main`, which carry the traffic.
//! `examples/custom_ros_node.rs` is a whole program.

mod action_client;
mod calls;
mod checkpoint;
mod endpoints;
mod goals;
mod held_messages;
mod holding;
mod last_messages;
mod library;
mod now;
mod outcome;
mod requester;
mod run_outputs;
mod service_client;
mod service_server;
mod state;
mod tf_buffer;
mod topics;
mod transforms;

pub use action_client::ActionClient;
pub(crate) use checkpoint::RobotCheckpoint;
pub(crate) use endpoints::{Endpoints, Naming};
pub(crate) use goals::{CancelState, Cancels, LiveGoal};
pub use library::Library;
pub(crate) use library::{Distribution, TransitionLog};
pub(crate) use now::Now;
pub use outcome::{Ending, Outcome, Timeouts};
pub use service_client::ServiceClient;
pub(crate) use service_server::ServiceServer;
pub(crate) use state::Robot;
pub use tf_buffer::Transform;
pub use topics::{Publisher, Received, Subscription};
pub use transforms::{TransformError, Transforms};

pub use crate::protocol::Qos;
