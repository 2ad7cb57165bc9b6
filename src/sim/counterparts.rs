//! Pairs the endpoints of a replayed tree, which may have been changed, with those recorded.

use super::full_name;
use crate::robot::EndpointName;
use crate::robot::protocol::{Endpoint, EndpointId, Event, Role};

#[derive(Default)]
pub(super) struct Counterparts {
    pub recorded: Vec<EndpointName>,
    /// For each of the replay's endpoints, the recorded one whose events it gets.
    sources: Vec<Option<EndpointId>>,
}

impl Counterparts {
    /// Takes in the endpoints that have come on either side. A server that the recorded tree did
    /// not use is taken to be up, so that what is sent to it shows: these are the events given.
    pub fn update(&mut self, recorded: Vec<EndpointName>, own: &[Endpoint]) -> Vec<Event> {
        let known = self.sources.len();
        if recorded.is_empty() && known == own.len() {
            return Vec::new();
        }
        self.recorded.extend(recorded);
        self.sources = own.iter().map(|endpoint| self.source_of(endpoint)).collect();
        let mut events = Vec::new();
        for (index, Endpoint { name, role }) in own.iter().enumerate().skip(known) {
            match role {
                _ if self.sources[index].is_some() => {}
                Role::ActionClient(_) | Role::ServiceClient(_) => {
                    events.push(Event::ServerUp { client: EndpointId(index) });
                }
                Role::Subscription(schema, _) => log::warn!(
                    "the tree hears nothing on `{name}`: the recorded one read no {} there",
                    schema.name()
                ),
                _ => {}
            }
        }
        events
    }

    /// The very same, or else one that differs only in its QoS or in how its name is spelt.
    fn source_of(&self, endpoint: &Endpoint) -> Option<EndpointId> {
        let own = EndpointName::of(endpoint);
        let is_alike = |other: &EndpointName| {
            (full_name(&other.name), &other.role, &other.type_name)
                == (full_name(&own.name), &own.role, &own.type_name)
        };
        let same = self.recorded.iter().position(|other| *other == own);
        same.or_else(|| self.recorded.iter().position(is_alike)).map(EndpointId)
    }

    /// A recorded event, once for each endpoint of the replay that it concerns.
    pub fn translate(&self, mut event: Event) -> Vec<Event> {
        let Some(&mut source) = event.endpoint_mut() else { return vec![event] };
        let own = self.sources.iter().enumerate().filter(|(_, other)| **other == Some(source));
        own.map(|(index, _)| {
            event.endpoint_mut().into_iter().for_each(|endpoint| *endpoint = EndpointId(index));
            event.clone()
        })
        .collect()
    }
}
