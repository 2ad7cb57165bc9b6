//! The client of an action: carries a [`GoalFollower`]'s traffic over three services and two topics.
//!
//! rcl's own client is not used, since the node must cancel goals whose acceptance has been lost.

use std::sync::Arc;
use std::time::Duration;

use r2r::QosProfile;

use super::action::ActionNames;
use super::cancel_client::CancelClient;
use crate::message::ActionType;
use crate::protocol::{
    ActionReply, ActionRequest, EndpointId, Event, GoalFollower, GoalId, GoalRecord, GoalState,
};
use crate::ros::error::{Result, decoded, sent};
use crate::ros::goal_ledger::GoalLedger;
use crate::ros::rcl::{MessageSupport, RclClient, RclNode, RclSubscription, ServiceSupport};

/// All times are on the steady clock.
pub(super) struct LiveActionClient {
    pub name: String,
    pub follower: GoalFollower,
    node: RclNode,
    full_name: String,
    action: Arc<ActionType>,
    send_goal: RclClient<GoalId>,
    /// Takes over when goals are withdrawn. A client that was opened only then, on a bad link, could
    /// get a goal through before the server had found the way back to it. The reply would fail, and
    /// rclpy would keep that goal without ever running or ending it.
    spare_send_goal: RclClient<GoalId>,
    get_result: RclClient<GoalId>,
    cancels: CancelClient<bool>,
    feedback: RclSubscription,
}

impl LiveActionClient {
    pub fn open(
        node: &RclNode,
        id: EndpointId,
        name: &str,
        action: &Arc<ActionType>,
    ) -> Result<Self> {
        let full_name = node.resolve(name)?;
        let names = ActionNames::of(&full_name);
        let feedback = MessageSupport::load(action.feedback_message.name())?;
        Ok(LiveActionClient {
            name: name.into(),
            follower: GoalFollower::new(id, &full_name),
            node: node.clone(),
            action: action.clone(),
            send_goal: open_send_goal(node, &full_name, action)?,
            spare_send_goal: open_send_goal(node, &full_name, action)?,
            get_result: RclClient::open(
                node,
                &names.get_result,
                ServiceSupport::load(&action.get_result.name)?,
            )?,
            cancels: CancelClient::open(node, &full_name)?,
            feedback: RclSubscription::open(
                node,
                &names.feedback,
                &feedback,
                QosProfile::default(),
            )?,
            full_name,
        })
    }

    /// Shows the follower its server. It may then send the goals that it holds, if `may_send`.
    pub fn poll_graph(
        &mut self,
        may_send: impl Fn(&str) -> bool,
        now: Duration,
        events: &mut Vec<Event>,
    ) {
        let is_reachable = self.send_goal.is_server_available()
            && self.get_result.is_server_available()
            && self.cancels.cancel_goal.is_server_available();
        if let Ok(found) = self.node.publishers_of(&self.cancels.status_topic) {
            let found = found.into_iter().map(|publisher| publisher.id).collect();
            self.follower.see_server(found, is_reachable, may_send(&self.full_name), now, events);
        }
    }

    pub fn receive(&mut self, now: Duration, events: &mut Vec<Event>) {
        let (name, action) = (&self.name, &self.action);
        let mut receive = |id, reply| self.follower.receive(id, reply, now, events);
        self.cancels.take_states().for_each(|(id, state)| receive(id, ActionReply::Listed(state)));
        if let Some((id, cdr)) = self.send_goal.take()
            && let Some(is_accepted) = decoded(name, action.unwrap_goal_response(cdr))
        {
            receive(id, if is_accepted { ActionReply::Accepted } else { ActionReply::Rejected });
        }
        // It awaits nothing, but the replies to other clients would pile up in it.
        self.spare_send_goal.take();
        if let Some(sample) = self.feedback.take()
            && let Some((id, feedback)) = decoded(name, action.unwrap_feedback(sample.cdr))
        {
            receive(GoalId(id), ActionReply::Feedback(feedback));
        }
        if let Some((id, is_last_word, answer)) = self.cancels.take_answer() {
            receive(id, ActionReply::CancelAnswer(answer, is_last_word));
        }
        if let Some((id, cdr)) = self.get_result.take() {
            let (code, result) = action.unwrap_result_response(cdr);
            receive(
                id,
                match GoalState::from_code(code) {
                    Some(GoalState::Ended(end)) => ActionReply::Ended(end, decoded(name, result)),
                    _ => ActionReply::Unknown,
                },
            );
        }
    }

    /// Sends what the follower has for the server. It follows each call that gives the follower news.
    pub fn send_requests(
        &mut self,
        ledger: &mut GoalLedger,
        now: Duration,
        events: &mut Vec<Event>,
    ) {
        for request in self.follower.take_requests(now, events) {
            let outcome = self.send(&request, ledger);
            if let (None, ActionRequest::SendGoal(id, ..)) = (sent(&self.name, outcome), request) {
                self.follower.receive(id, ActionReply::Rejected, now, events);
            }
        }
    }

    fn send(&mut self, request: &ActionRequest, ledger: &mut GoalLedger) -> Result<()> {
        match *request {
            ActionRequest::SendGoal(id, ref goal, limit) => {
                let cancel_timeout_ms = limit.as_millis().try_into().unwrap_or(u64::MAX);
                ledger.add(GoalRecord { action: self.full_name.clone(), id, cancel_timeout_ms });
                self.send_goal.send(id, &self.action.wrap_goal_request(id.0, goal)?)?;
            }
            ActionRequest::GetResult(id) => {
                self.get_result.send(id, &self.action.wrap_result_request(id.0)?)?
            }
            ActionRequest::Cancel(id, is_last_word) => self.cancels.cancel(id, is_last_word)?,
            // The middleware takes a request back only by closing its client.
            ActionRequest::WithdrawGoals => {
                let new = open_send_goal(&self.node, &self.full_name, &self.action)?;
                self.send_goal = std::mem::replace(&mut self.spare_send_goal, new);
            }
            ActionRequest::Forget(id) => {
                ledger.remove(id);
                self.send_goal.forget(|goal| *goal == id);
                self.get_result.forget(|goal| *goal == id);
            }
        }
        Ok(())
    }
}

fn open_send_goal(
    node: &RclNode,
    full_name: &str,
    action: &ActionType,
) -> Result<RclClient<GoalId>> {
    let support = ServiceSupport::load(&action.send_goal.name)?;
    Ok(RclClient::open(node, &ActionNames::of(full_name).send_goal, support)?)
}
