//! The server of a service that the runner answers.

use std::sync::Arc;

use r2r::Node;

use crate::message::{Message, ServiceType};
use crate::robot::protocol::{CallId, EndpointId, Event};
use crate::ros::error::{Result, decoded, sent};
use crate::ros::wire::{Responder, Server};

pub(super) struct ServiceServer {
    id: EndpointId,
    name: String,
    service: Arc<ServiceType>,
    server: Server,
    last_call: u64,
    unanswered: Vec<(CallId, Responder)>,
}

impl ServiceServer {
    pub fn open(
        node: &mut Node,
        id: EndpointId,
        name: &str,
        service: &Arc<ServiceType>,
    ) -> Result<Self> {
        Ok(ServiceServer {
            id,
            name: name.into(),
            service: service.clone(),
            server: Server::open(node, name, &service.name)?,
            last_call: 0,
            unanswered: Vec::new(),
        })
    }

    pub fn receive(&mut self, events: &mut Vec<Event>) {
        while let Some((cdr, responder)) = self.server.take() {
            let request = Message::from_cdr(&self.service.request, cdr);
            if let Some(request) = decoded(&self.name, request) {
                self.last_call += 1;
                let call = CallId(self.last_call);
                self.unanswered.push((call, responder));
                events.push(Event::Requested { server: self.id, call, request });
            }
        }
    }

    pub fn respond(&mut self, call: CallId, response: &Message) {
        for (_, responder) in self.unanswered.extract_if(.., |(id, _)| *id == call) {
            sent(&self.name, responder.respond(response.cdr()));
        }
    }
}
