//! The offline host: the mission on a virtual clock, fed from mocks, scripted servers, a bag or a
//! recording.

mod bag_player;
mod bag_source;
mod document;
mod endpoint_map;
mod endpoints;
mod error;
mod exchanges;
mod expect;
mod exploration;
mod explore;
mod mocks;
mod moment;
mod occurrence;
mod origin;
mod parameters;
mod replay;
mod replies;
mod run_start;
mod scenario;
mod servers;
mod simulation;
mod stimuli;
mod test_of_run;
#[cfg(test)]
mod tests;
mod turn;
mod written_fields;

use endpoints::{
    expect_endpoints, find_endpoints, find_subscriptions, fitting_endpoints, full_name, message_of,
};
use error::ScenarioError;
use expect::UnmetKind;
pub(crate) use expect::{Judge, Unmet};
pub(crate) use explore::{Exploration, Finding, explore};
pub(crate) use mocks::Call;
pub(crate) use moment::Moment;
pub(crate) use occurrence::{Occurrence, Traffic};
pub(crate) use replay::{Difference, Replay};
pub(crate) use scenario::{BagUse, Scenario};
pub(crate) use simulation::{End, Simulation};
pub(crate) use test_of_run::RecordedRun;
use turn::{Turn, TurnTaker};
