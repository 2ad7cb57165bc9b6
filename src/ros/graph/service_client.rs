//! The client of a service.

use std::sync::Arc;

use crate::message::{Message, ServiceType};
use crate::protocol::{CallId, EndpointId, Event, Presence, ServerView};
use crate::ros::error::{Result, decoded, sent};
use crate::ros::rcl::{RclClient, RclNode, ServiceSupport};

pub(super) struct LiveServiceClient {
    name: String,
    service: Arc<ServiceType>,
    client: RclClient<CallId>,
    presence: Presence,
    held: Vec<(CallId, Message)>,
}

impl LiveServiceClient {
    pub fn open(
        node: &RclNode,
        id: EndpointId,
        name: &str,
        service: &Arc<ServiceType>,
    ) -> Result<Self> {
        Ok(LiveServiceClient {
            name: name.into(),
            service: service.clone(),
            client: RclClient::open(node, name, ServiceSupport::load(&service.name)?)?,
            presence: Presence::new(id),
            held: Vec::new(),
        })
    }

    /// The request goes out once the graph has the server.
    pub fn call(&mut self, call: CallId, request: Message, events: &mut Vec<Event>) {
        self.held.push((call, request));
        self.poll_graph(events);
    }

    pub fn forget(&mut self, call: CallId) {
        self.held.retain(|(id, _)| *id != call);
        self.client.forget(|id| *id == call);
    }

    pub fn holds_requests(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn receive(&mut self, events: &mut Vec<Event>) {
        if let Some((call, cdr)) = self.client.take()
            && let Some(response) =
                decoded(&self.name, Message::from_cdr(&self.service.response, cdr))
        {
            events.push(Event::Reply { call, response });
        }
    }

    pub fn poll_graph(&mut self, events: &mut Vec<Event>) {
        let is_there = self.client.is_server_available();
        let view = if is_there { ServerView::Present } else { ServerView::Absent };
        let all_held = self.holds_requests() && !self.client.awaits_any();
        if self.presence.report(view, false, all_held, events) {
            self.client.forget(|_| true);
            self.held.clear();
        }
        for (call, request) in self.held.extract_if(.., |_| is_there) {
            sent(&self.name, self.client.send(call, request.cdr()));
        }
    }
}
