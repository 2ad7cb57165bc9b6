//! What passes between a mission and its host: events in, commands out.
//!
//! The ROS host fills these in from a live graph, the offline host from mocks, a bag or a
//! recording. Nothing else crosses, which is what makes a run repeatable. Recordings store these
//! under their names here, so add to them but do not rename them.

mod clocks;
mod endpoint;
mod goal;
mod goal_follower;
mod messages;
mod orphans;
mod pacing;
mod plugin_answer;
mod presence;
pub(crate) mod stored;
mod stored_value;

pub(crate) use clocks::Clocks;
pub use endpoint::Qos;
pub(crate) use endpoint::{Endpoint, EndpointId, EndpointKind, EndpointName};
pub(crate) use goal::{CancelAnswer, GoalEnd, GoalId, GoalState};
pub(crate) use goal_follower::{ActionReply, ActionRequest, GoalFollower};
pub(crate) use messages::{CallId, Command, Event};
pub(crate) use orphans::{GoalRecord, Orphans};
pub(crate) use plugin_answer::{CallOutcome, EntryWrite, PluginAnswer};
pub(crate) use presence::{Presence, ServerView};
pub(crate) use stored_value::{SavedValue, StoredValue};
