//! From the names and fields that a scenario gives to the tree's endpoints and their messages.

use std::sync::Arc;

use super::ScenarioError;
use crate::engine::{Value, nearest};
use crate::message::{Message, Schema};
use crate::mission::Mission;
use crate::protocol::{Endpoint, EndpointId, EndpointKind};

/// A name as the graph would have it, for a node called `tickwood` in the root namespace.
pub(super) fn full_name(name: &str) -> String {
    match name.strip_prefix('~') {
        Some(private) => format!("/tickwood{private}"),
        None => format!("/{}", name.trim_start_matches('/')),
    }
}

/// The endpoints that nodes could give that name as they run, each spelt as its node would.
pub(super) fn fitting_endpoints(mission: &Mission, name: &str) -> Vec<Endpoint> {
    let full = full_name(name);
    let spellings =
        [name.into(), full[1..].into(), full.clone(), full.replacen("/tickwood", "~", 1)];
    let fitting =
        mission.endpoints().patterns().iter().flat_map(|Endpoint { name: pattern, kind }| {
            let fits = |spelling: &&String| fits(pattern, spelling) && full_name(spelling) == full;
            Vec::from_iter(
                spellings
                    .iter()
                    .filter(fits)
                    .map(|name| Endpoint { name: name.clone(), kind: kind.clone() }),
            )
        });
    fitting.collect()
}

/// A `*` in `pattern` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((first, later)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = later.rsplit_once('*').unwrap_or(("", later));
    let inner = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inner
        .and_then(|inner| {
            middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))
        })
        .is_some()
}

/// Opens those that `is_wanted` of the endpoints that could have these names.
pub(super) fn expect_endpoints<'a>(
    mission: &mut Mission,
    names: impl Iterator<Item = &'a String>,
    is_wanted: impl Fn(&str, &EndpointKind) -> bool,
) {
    for name in names {
        let wanted = fitting_endpoints(mission, name)
            .into_iter()
            .filter(|endpoint| is_wanted(name, &endpoint.kind));
        wanted.for_each(|endpoint| mission.expect_endpoint(endpoint));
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
