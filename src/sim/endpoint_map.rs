//! Pairs the endpoints of a replayed tree, which may have been changed, with those recorded.

use std::collections::BTreeMap;

use super::full_name;
use crate::protocol::{Endpoint, EndpointId, EndpointKind, EndpointName, Event};

#[derive(Default)]
pub(super) struct EndpointMap {
    pub recorded: Vec<EndpointName>,
    /// For each of the replay's endpoints, the recorded one whose events it gets.
    sources: Vec<Option<EndpointId>>,
    /// The last word from each recorded server and topic.
    latest: BTreeMap<EndpointId, Event>,
}

impl EndpointMap {
    /// Takes in the endpoints that have come on either side, and gives the events that the replay's
    /// new ones have missed. A server that the recorded tree did not use is taken to be up, so that
    /// what is sent to it shows.
    pub fn update(&mut self, recorded: Vec<EndpointName>, own: &[Endpoint]) -> Vec<Event> {
        let known = self.sources.len();
        if recorded.is_empty() && known == own.len() {
            return Vec::new();
        }
        self.recorded.extend(recorded);
        let names = Vec::from_iter(own.iter().map(EndpointName::of));
        self.sources = (0..own.len()).map(|index| self.source_of(index, &names)).collect();
        let mut events = Vec::new();
        for (id, Endpoint { name, kind }) in (0..).map(EndpointId).zip(own).skip(known) {
            match (self.sources[id.0], kind) {
                (Some(source), _) => {
                    events.extend(self.latest.get(&source).map(|event| addressed(event, id)));
                }
                (None, EndpointKind::ActionClient(_) | EndpointKind::ServiceClient(_)) => {
                    events.push(Event::ServerUp { client: id, is_back: false });
                }
                (None, EndpointKind::Subscription(schema, _)) => log::warn!(
                    "the tree hears nothing on `{name}`: the recorded one read no {} there",
                    schema.name()
                ),
                (None, _) => {}
            }
        }
        events
    }

    /// The very same, or else one that differs only in its QoS or in how its name is spelt. Of
    /// several, reloads have closed all but the last.
    fn source_of(&self, index: usize, names: &[EndpointName]) -> Option<EndpointId> {
        let own = &names[index];
        if names[index + 1..].contains(own) {
            return (self.recorded.get(index) == Some(own)).then_some(EndpointId(index));
        }
        let is_alike = |other: &EndpointName| {
            (full_name(&other.name), &other.kind, &other.type_name)
                == (full_name(&own.name), &own.kind, &own.type_name)
        };
        let same = self.recorded.iter().rposition(|other| other == own);
        same.or_else(|| self.recorded.iter().position(is_alike)).map(EndpointId)
    }

    /// The replay's endpoints that a recorded one stands for.
    pub fn own(&self, source: EndpointId) -> impl Iterator<Item = EndpointId> {
        let all = (0..).map(EndpointId).zip(&self.sources);
        all.filter(move |(_, other)| **other == Some(source)).map(|(id, _)| id)
    }

    /// A recorded event, once for each endpoint of the replay that it concerns.
    pub fn translate(&mut self, event: Event) -> Vec<Event> {
        let Some(source) = event.endpoint() else { return vec![event] };
        let events = self.own(source).map(|id| addressed(&event, id)).collect();
        if !matches!(event, Event::GoalRequested { .. } | Event::Requested { .. }) {
            self.latest.insert(source, event);
        }
        events
    }
}

fn addressed(event: &Event, to: EndpointId) -> Event {
    let mut event = event.clone();
    event.endpoint_mut().into_iter().for_each(|endpoint| *endpoint = to);
    event
}
