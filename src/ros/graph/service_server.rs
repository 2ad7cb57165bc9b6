//! The server of a service that the mission answers.

use std::sync::Arc;

use crate::message::{Message, ServiceType};
use crate::protocol::{CallId, EndpointId, Event};
use crate::ros::error::{Result, decoded};
use crate::ros::rcl::{RclNode, RclService, RequestHeader, ServiceSupport};

pub(super) struct LiveServiceServer {
    id: EndpointId,
    name: String,
    service: Arc<ServiceType>,
    server: RclService,
    last_call: u64,
    unanswered: Vec<(CallId, RequestHeader)>,
}

impl LiveServiceServer {
    pub fn open(
        node: &RclNode,
        id: EndpointId,
        name: &str,
        service: &Arc<ServiceType>,
    ) -> Result<Self> {
        Ok(LiveServiceServer {
            id,
            name: name.into(),
            service: service.clone(),
            server: RclService::open(node, name, ServiceSupport::load(&service.name)?)?,
            last_call: 0,
            unanswered: Vec::new(),
        })
    }

    pub fn receive(&mut self, events: &mut Vec<Event>) {
        if let Some((header, cdr)) = self.server.take() {
            let request = Message::from_cdr(&self.service.request, cdr);
            if let Some(request) = decoded(&self.name, request) {
                self.last_call += 1;
                let call = CallId(self.last_call);
                self.unanswered.push((call, header));
                events.push(Event::Requested { server: self.id, call, request });
            }
        }
    }

    pub fn respond(&mut self, call: CallId, response: &Message) {
        for (_, header) in self.unanswered.extract_if(.., |(id, _)| *id == call) {
            self.server.respond(header, response.cdr());
        }
    }
}
