//! The client of a service.

use std::sync::Arc;

use r2r::Node;

use super::presence::{Presence, Probe, Sight};
use crate::message::{Message, ServiceType};
use crate::robot::protocol::{CallId, EndpointId, Event};
use crate::ros::error::{Result, decoded, sent};
use crate::ros::wire::{Client, Response};

pub(super) struct ServiceClient {
    name: String,
    service: Arc<ServiceType>,
    client: Client,
    probe: Probe,
    presence: Presence,
    held: Vec<(CallId, Message)>,
    calls: Vec<(CallId, Response)>,
}

impl ServiceClient {
    pub fn open(
        node: &mut Node,
        id: EndpointId,
        name: &str,
        service: &Arc<ServiceType>,
    ) -> Result<Self> {
        Ok(ServiceClient {
            name: name.into(),
            service: service.clone(),
            client: Client::open(node, name, &service.name)?,
            probe: Probe::default(),
            presence: Presence::new(id),
            held: Vec::new(),
            calls: Vec::new(),
        })
    }

    /// The request goes out with the next look that finds the server.
    pub fn call(&mut self, call: CallId, request: Message) {
        self.held.push((call, request));
    }

    pub fn forget(&mut self, call: CallId) {
        self.held.retain(|(id, _)| *id != call);
        self.calls.retain(|(id, _)| *id != call);
    }

    pub fn holds_requests(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn receive(&mut self, events: &mut Vec<Event>) {
        self.calls.retain_mut(|(call, response)| {
            let Some(cdr) = response.take() else { return true };
            let response = cdr.map(|cdr| Message::from_cdr(&self.service.response, cdr));
            if let Some(response) = response.and_then(|message| decoded(&self.name, message)) {
                events.push(Event::Reply { call: *call, response });
            }
            false
        });
    }

    pub fn probe(&mut self) {
        self.probe.renew(|| self.client.probe());
    }

    pub fn look(&mut self, events: &mut Vec<Event>) {
        let sight = if self.probe.succeeded() { Sight::Present } else { Sight::Absent };
        let all_held = self.holds_requests() && self.calls.is_empty();
        if self.presence.report(sight, all_held, events) {
            self.calls.clear();
            self.held.clear();
        }
        if sight == Sight::Present {
            for (call, request) in self.held.drain(..) {
                let response = sent(&self.name, self.client.call(request.cdr()));
                self.calls.extend(response.map(|response| (call, response)));
            }
        }
    }
}
