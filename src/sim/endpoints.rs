//! From the names and fields that a scenario gives to the tree's endpoints and their messages.

use std::sync::Arc;

use super::ScenarioError;
use crate::engine::{Value, nearest};
use crate::message::{Message, Schema};
use crate::protocol::{Endpoint, EndpointId, EndpointKind};

/// A name as the graph would have it, for a node called `tickwood` in the root namespace.
pub(super) fn full_name(name: &str) -> String {
    match name.strip_prefix('~') {
        Some(private) => format!("/tickwood{private}"),
        None => format!("/{}", name.trim_start_matches('/')),
    }
}

/// The endpoints of that name whose kind `is_wanted`. With none, an error that says there is no
/// such `what`.
pub(super) fn find_endpoints<'a>(
    endpoints: &'a [Endpoint],
    name: &str,
    what: &'static str,
    is_wanted: impl Fn(&EndpointKind) -> bool,
) -> Result<Vec<(EndpointId, &'a EndpointKind)>, ScenarioError> {
    let candidates =
        || endpoints.iter().enumerate().filter(|(_, endpoint)| is_wanted(&endpoint.kind));
    let named = candidates().filter(|(_, endpoint)| full_name(&endpoint.name) == full_name(name));
    let found: Vec<_> =
        named.map(|(index, endpoint)| (EndpointId(index), &endpoint.kind)).collect();
    if found.is_empty() {
        let similar = nearest(name, candidates().map(|(_, endpoint)| &*endpoint.name));
        return Err(ScenarioError::unknown(what, name, similar));
    }
    Ok(found)
}

pub(super) fn find_subscriptions<'a>(
    endpoints: &'a [Endpoint],
    topic: &str,
) -> Result<Vec<(EndpointId, &'a EndpointKind)>, ScenarioError> {
    find_endpoints(endpoints, topic, "subscription to", |kind| {
        matches!(kind, EndpointKind::Subscription(..))
    })
}

/// A message with the fields that a scenario gives, if it gives any.
pub(super) fn message_of(
    schema: &Arc<Schema>,
    fields: Option<&Value>,
) -> Result<Message, ScenarioError> {
    match fields {
        Some(fields) => Ok(Message::from_value(schema, fields)?),
        None => Ok(Message::default(schema)),
    }
}
