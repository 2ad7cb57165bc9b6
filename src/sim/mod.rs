//! The offline host: the mission on a virtual clock, fed from mocks, scripted servers, a bag or a
//! recording.

mod bag_player;
mod endpoint_map;
mod endpoints;
mod error;
mod expect;
mod mocks;
mod moment;
mod occurrence;
mod origin;
mod parameters;
mod replay;
mod scenario;
mod servers;
mod simulation;
mod stimuli;
#[cfg(test)]
mod tests;

use endpoints::{
    expect_endpoints, find_endpoints, find_subscriptions, fitting_endpoints, full_name, message_of,
};
use error::ScenarioError;
pub(crate) use expect::{Judge, Unmet};
pub(crate) use mocks::Call;
pub(crate) use moment::Moment;
pub(crate) use occurrence::{Occurrence, Traffic};
pub(crate) use replay::{Difference, Replay};
pub(crate) use scenario::{BagUse, Scenario};
pub(crate) use simulation::{End, Simulation};
