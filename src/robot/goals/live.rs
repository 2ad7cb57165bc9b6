//! The goals that have not ended, for viewers.

use std::sync::Arc;

use super::Goals;
use crate::message::Message;
use crate::robot::protocol::GoalId;

/// Goals that never ended pile up, so only the newest are listed.
const MAX_LISTED: usize = 100;

pub(crate) struct LiveGoal {
    pub server: Arc<str>,
    pub stage: &'static str,
    /// `None` until it is sent.
    pub id: Option<GoalId>,
    /// The uid of its node and what that asked for, until the node is halted.
    pub owner: Option<u32>,
    pub message: Option<Message>,
}

impl Goals {
    pub fn live(&self) -> Vec<LiveGoal> {
        let unsent = self.requests.values();
        let unsent = unsent.filter(|request| request.flight.is_none() && request.ending.is_none());
        let unsent = unsent.map(|request| LiveGoal {
            server: request.route.server.clone(),
            stage: match (self.is_paused, request.is_waiting_for_cancel) {
                (true, _) => "paused",
                (false, true) => "waiting for a cancel",
                (false, false) => "waiting for the server",
            },
            id: None,
            owner: Some(request.route.owner),
            message: Some(request.message.clone()),
        });
        let sent = self.flights.newest_first().map(|(id, flight)| {
            let request = self.requests.get(&flight.ticket);
            LiveGoal {
                server: flight.route.server.clone(),
                stage: flight.progress(),
                id: Some(*id),
                owner: request.map(|request| request.route.owner),
                message: request.map(|request| request.message.clone()),
            }
        });
        unsent.chain(sent).take(MAX_LISTED).collect()
    }
}
