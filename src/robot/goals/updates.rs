//! A new goal in place of a live one, with no cancel between them.

use super::{Cancels, Goals, Ticket};
use crate::message::Message;
use crate::robot::clock::Now;
use crate::robot::outcome::deadline;
use crate::robot::protocol::{Command, EndpointId};

impl Goals {
    /// Of several updates that wait, only the last is sent.
    pub fn update(&mut self, ticket: Ticket, message: Message) {
        if let Some(request) = self.requests.get_mut(&ticket) {
            request.update = Some(message);
        }
    }

    /// Makes the requests whose update can go now unsent again, for the dispatch that follows.
    pub(super) fn prepare_updates(
        &mut self,
        is_up: impl Fn(EndpointId) -> bool,
        now: Now,
        out: &mut Vec<Command>,
    ) {
        let Goals { requests, flights, .. } = self;
        let has_goal =
            |ticket| requests.get(&ticket).is_some_and(|request| request.flight.is_some());
        flights.cancel_replaced(has_goal, now.steady, out);

        for request in requests.values_mut().filter(|request| request.update.is_some()) {
            if let Some(goal) = request.flight {
                let client = request.route.client;
                let is_clear = is_up(client) && flights.cancels(Some(client)) == Cancels::Done;
                if !is_clear || !flights.replace(goal) {
                    continue;
                }
                request.flight = None;
                request.accept_by = deadline(now.steady, request.timeouts.server);
            }
            if let Some(message) = request.update.take() {
                request.message = message;
            }
        }
    }
}
