//! The offline host: the runner on a virtual clock, fed from mocks, scripted servers, a bag or a
//! recording.

mod bag_player;
mod counterparts;
mod expect;
mod mock_ports;
mod mocks;
mod occurrence;
mod parameter_file;
mod replay;
mod scenario;
mod servers;
mod simulation;
mod stimuli;

pub(crate) use expect::{Judge, Unmet};
pub(crate) use mocks::Call;
pub(crate) use occurrence::{Occurrence, Traffic};
pub(crate) use parameter_file::ParameterFile;
pub(crate) use replay::{Difference, Replay};
pub(crate) use scenario::{BagUse, Scenario};
pub(crate) use simulation::{End, Moment, Simulation};

use std::sync::Arc;

use crate::engine::{Value, did_you_mean, nearest};
use crate::message::{Message, Schema};
use crate::robot::protocol::{Endpoint, EndpointId, Role};

/// A name as the graph would have it, for a node called `tickwood` in the root namespace.
pub(crate) fn full_name(name: &str) -> String {
    match name.strip_prefix('~') {
        Some(private) => format!("/tickwood{private}"),
        None => format!("/{}", name.trim_start_matches('/')),
    }
}

/// The endpoints of that name whose role `is_wanted`. With none, an error that says there is no
/// such `what`.
fn find_endpoints<'a>(
    endpoints: &'a [Endpoint],
    name: &str,
    what: &str,
    is_wanted: impl Fn(&Role) -> bool,
) -> Result<Vec<(EndpointId, &'a Role)>, String> {
    let candidates =
        || endpoints.iter().enumerate().filter(|(_, endpoint)| is_wanted(&endpoint.role));
    let named = candidates().filter(|(_, endpoint)| full_name(&endpoint.name) == full_name(name));
    let found: Vec<_> =
        named.map(|(index, endpoint)| (EndpointId(index), &endpoint.role)).collect();
    if found.is_empty() {
        let similar = nearest(name, candidates().map(|(_, endpoint)| &*endpoint.name));
        return Err(format!("the tree has no {what} `{name}`{}", did_you_mean(similar)));
    }
    Ok(found)
}

fn find_subscriptions<'a>(
    endpoints: &'a [Endpoint],
    topic: &str,
) -> Result<Vec<(EndpointId, &'a Role)>, String> {
    find_endpoints(endpoints, topic, "subscription to", |role| {
        matches!(role, Role::Subscription(..))
    })
}

/// A message with the fields that a scenario gives, if it gives any.
fn message_of(schema: &Arc<Schema>, fields: Option<&Value>) -> Result<Message, String> {
    match fields {
        Some(fields) => Message::from_value(schema, fields).map_err(|error| error.to_string()),
        None => Ok(Message::default(schema)),
    }
}
