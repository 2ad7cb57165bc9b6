//! The client of an action: carries a [`GoalFollower`]'s traffic over three services and two topics.
//!
//! rcl's own client is not used, since the node must cancel goals whose acceptance has been lost.

use std::sync::Arc;
use std::time::Duration;

use r2r::action_msgs::msg::GoalStatusArray;
use r2r::action_msgs::srv::CancelGoal;
use r2r::{QosProfile, WrappedTypesupport};

use super::action::{ActionNames, cancel_answer, goal_id, goal_info};
use crate::message::{ActionType, Message};
use crate::protocol::{
    ActionReply, ActionRequest, EndpointId, Event, GoalFollower, GoalId, GoalState, ServerIdentity,
    ServerView,
};
use crate::ros::error::{Result, decoded, sent};
use crate::ros::rcl::{
    LATCHED_QOS, LINGER, MessageSupport, RclClient, RclError, RclNode, RclSubscription,
    ServiceSupport,
};

pub(super) struct LiveActionClient {
    pub name: String,
    full_name: String,
    action: Arc<ActionType>,
    follower: GoalFollower,
    identity: ServerIdentity,
    status_topic: String,
    send_goal: RclClient<GoalId>,
    get_result: RclClient<GoalId>,
    cancel_goal: RclClient<GoalId>,
    feedback: RclSubscription,
    status: RclSubscription,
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
        let client = |name, support| RclClient::open(node, name, support);
        let feedback = MessageSupport::load(action.feedback_message.name())?;
        let status = MessageSupport::of::<GoalStatusArray>();
        Ok(LiveActionClient {
            name: name.into(),
            full_name,
            action: action.clone(),
            follower: GoalFollower::new(id, name),
            identity: ServerIdentity::default(),
            status_topic: node.resolve(&names.status)?,
            send_goal: client(&names.send_goal, ServiceSupport::load(&action.send_goal.name)?)?,
            get_result: client(&names.get_result, ServiceSupport::load(&action.get_result.name)?)?,
            cancel_goal: client(&names.cancel_goal, ServiceSupport::of::<CancelGoal::Service>())?,
            feedback: RclSubscription::open(
                node,
                &names.feedback,
                &feedback,
                QosProfile::default(),
            )?,
            status: RclSubscription::open(node, &names.status, &status, LATCHED_QOS)?,
        })
    }

    pub fn send_goal(
        &mut self,
        id: GoalId,
        message: Message,
        node: &RclNode,
        events: &mut Vec<Event>,
    ) {
        self.follower.send_goal(id, message);
        self.poll_graph(node, events);
    }

    pub fn cancel(&mut self, id: GoalId, events: &mut Vec<Event>) {
        self.follower.cancel(id, events);
        self.send_requests(events);
    }

    pub fn forget(&mut self, id: GoalId) {
        self.follower.forget(id);
        for client in [&mut self.send_goal, &mut self.get_result, &mut self.cancel_goal] {
            client.forget(|goal| *goal == id);
        }
    }

    pub fn holds_goals(&self) -> bool {
        self.follower.holds_goals()
    }

    pub fn next_deadline(&self) -> Option<Duration> {
        self.follower.next_deadline()
    }

    pub fn poll_graph(&mut self, node: &RclNode, events: &mut Vec<Event>) {
        let clients = [&self.send_goal, &self.get_result, &self.cancel_goal];
        let is_reachable = clients.iter().all(|client| client.is_server_available());
        let view = node.publishers_of(&self.status_topic).map_or(ServerView::Unsettled, |found| {
            let found = found.into_iter().map(|publisher| publisher.id).collect();
            self.identity.view(&self.full_name, found, is_reachable)
        });
        self.follower.see_server(view, events);
        self.send_requests(events);
    }

    pub fn receive(&mut self, now: Duration, events: &mut Vec<Event>) {
        let (name, action) = (&self.name, &self.action);
        let mut receive = |id, reply| self.follower.receive(id, reply, now, events);
        if let Some(sample) = self.status.take()
            && let Some(statuses) = decoded(name, decode::<GoalStatusArray>(&sample.cdr))
        {
            for status in statuses.status_list {
                let state = GoalState::from_code(status.status);
                receive(goal_id(&status.goal_info), ActionReply::Listed(state));
            }
        }
        if let Some((id, cdr)) = self.send_goal.take()
            && let Some(is_accepted) = decoded(name, action.unwrap_goal_response(cdr))
        {
            receive(id, if is_accepted { ActionReply::Accepted } else { ActionReply::Rejected });
        }
        if let Some(sample) = self.feedback.take()
            && let Some((id, feedback)) = decoded(name, action.unwrap_feedback(sample.cdr))
        {
            receive(GoalId(id), ActionReply::Feedback(feedback));
        }
        if let Some((id, cdr)) = self.cancel_goal.take()
            && let Some(response) = decoded(name, decode(&cdr))
        {
            receive(id, ActionReply::CancelAnswer(cancel_answer(&response)));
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
        self.follower.expire(now, events);
        self.send_requests(events);
    }

    fn send_requests(&mut self, events: &mut Vec<Event>) {
        for (id, request) in self.follower.take_requests() {
            let outcome = self.send(id, &request);
            if let (None, ActionRequest::SendGoal(_)) = (sent(&self.name, outcome), request) {
                self.follower.receive(id, ActionReply::Rejected, Duration::ZERO, events);
            }
        }
    }

    fn send(&mut self, id: GoalId, request: &ActionRequest) -> Result<()> {
        let (client, cdr) = match request {
            ActionRequest::SendGoal(goal) => {
                (&mut self.send_goal, self.action.wrap_goal_request(id.0, goal)?)
            }
            ActionRequest::GetResult => {
                (&mut self.get_result, self.action.wrap_result_request(id.0)?)
            }
            ActionRequest::Cancel => {
                let request = CancelGoal::Request { goal_info: goal_info(id, Duration::ZERO) };
                (&mut self.cancel_goal, request.to_serialized_bytes()?)
            }
        };
        Ok(client.send(id, &cdr)?)
    }
}

/// The mission catches a panic in a tick. After any other, this is the last chance to stop the goals.
impl Drop for LiveActionClient {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.follower.cancel_all();
            self.send_requests(&mut Vec::new());
            std::thread::sleep(LINGER);
        }
    }
}

fn decode<T: WrappedTypesupport>(cdr: &[u8]) -> Result<T, RclError> {
    Ok(T::from_serialized_bytes(cdr)?)
}
