//! The goals that have not ended, for viewers.

use std::sync::Arc;

use super::Goals;
use crate::message::Message;
use crate::protocol::GoalId;

/// Goals that never ended pile up, so only the newest are listed.
const MAX_LISTED: usize = 100;

pub(crate) struct LiveGoal {
    pub server: Arc<str>,
    pub progress: &'static str,
    /// `None` until it is sent.
    pub id: Option<GoalId>,
    /// The uid of its node and what that asked for, until the node is halted.
    pub owner: Option<u32>,
    pub message: Option<Message>,
}

impl Goals {
    pub fn live(&self) -> Vec<LiveGoal> {
        let unsent = self.requests.values();
        let unsent = unsent.filter(|request| request.goal.is_none() && request.ending.is_none());
        let unsent = unsent.map(|request| LiveGoal {
            server: request.requester.server.clone(),
            progress: match (self.is_paused, request.is_waiting_for_cancel) {
                (true, _) => "paused",
                (false, true) => "waiting for a cancel",
                (false, false) => "waiting for the server",
            },
            id: None,
            owner: request.requester.owner,
            message: Some(request.message.clone()),
        });
        let on_servers = self.sent.newest_first().map(|(id, sent)| {
            let request = self.requests.get(&sent.request);
            LiveGoal {
                server: sent.requester.server.clone(),
                progress: sent.progress(),
                id: Some(*id),
                owner: request.and_then(|request| request.requester.owner),
                message: request.map(|request| request.message.clone()),
            }
        });
        unsent.chain(on_servers).take(MAX_LISTED).collect()
    }
}
