//! The server of an action, spoken over its three services and two topics.
//!
//! r2r's own server takes only types known at compile time, and never lets a goal expire.

use std::sync::Arc;
use std::time::{Duration, Instant};

use r2r::action_msgs::msg::{GoalStatus, GoalStatusArray};
use r2r::action_msgs::srv::CancelGoal;
use r2r::{Node, QosProfile, ServiceRequest};

use super::action::{GoalState, Parts, UNKNOWN_STATE, cancel_response, goal_id, goal_info};
use crate::engine::FieldError;
use crate::message::{ActionType, Message};
use crate::robot::protocol::{CancelAnswer, EndpointId, Event, GoalEnd, GoalId};
use crate::ros::clock::{nanoseconds, stamp};
use crate::ros::error::{Result, decoded, sent};
use crate::ros::names::Names;
use crate::ros::wire::{Inbox, LATCHED_QOS, Publisher, Responder, SERVICE_QOS, Server};

/// How long a result waits for its client.
const RESULT_LIFETIME: Duration = Duration::from_secs(60);

/// How many results are kept. Every status message lists them all.
const RESULTS_KEPT: usize = 100;

pub(super) struct ActionServer {
    id: EndpointId,
    name: String,
    action: Arc<ActionType>,
    send_goal: Server,
    get_result: Server,
    cancel_goal: Inbox<ServiceRequest<CancelGoal::Service>>,
    feedback: Publisher,
    status: r2r::Publisher<GoalStatusArray>,
    /// Goals that the runner has yet to accept or reject.
    unanswered: Vec<(GoalId, Responder)>,
    goals: Vec<Goal>,
}

struct Goal {
    id: GoalId,
    accepted_at: Duration,
    state: GoalState,
    waiting_for_result: Vec<Responder>,
    result: Option<KeptResult>,
}

struct KeptResult {
    response: Vec<u8>,
    since: Instant,
    fetched_at: Option<Instant>,
}

impl ActionServer {
    pub fn open(
        node: &mut Node,
        names: &Names,
        id: EndpointId,
        name: &str,
        action: &Arc<ActionType>,
    ) -> Result<Self> {
        let parts = Parts::of(&names.resolve(name)?);
        let (feedback, qos) = (action.feedback_message.name(), QosProfile::default());
        Ok(ActionServer {
            id,
            name: name.into(),
            action: action.clone(),
            send_goal: Server::open(node, &parts.send_goal, &action.send_goal.name)?,
            get_result: Server::open(node, &parts.get_result, &action.get_result.name)?,
            cancel_goal: Inbox::new(node.create_service(&parts.cancel_goal, SERVICE_QOS)?),
            feedback: Publisher::open(node, &parts.feedback, feedback, qos)?,
            status: node.create_publisher(&parts.status, LATCHED_QOS)?,
            unanswered: Vec::new(),
            goals: Vec::new(),
        })
    }

    pub fn receive(&mut self, events: &mut Vec<Event>) {
        while let Some(request) = self.cancel_goal.take() {
            let response = self.cancel(&request.message, events);
            sent(&self.name, request.respond(response));
        }
        while let Some((cdr, responder)) = self.send_goal.take() {
            match decoded(&self.name, self.action.unwrap_goal_request(cdr)) {
                Some((id, message)) if !self.knows(GoalId(id)) => {
                    self.unanswered.push((GoalId(id), responder));
                    events.push(Event::GoalRequested {
                        server: self.id,
                        goal: GoalId(id),
                        message,
                    });
                }
                _ => self.send_answer(responder, false, Duration::ZERO),
            }
        }
        while let Some((cdr, responder)) = self.get_result.take() {
            let id = decoded(&self.name, self.action.unwrap_result_request(cdr)).map(GoalId);
            match self.goals.iter_mut().find(|goal| Some(goal.id) == id) {
                Some(goal) => {
                    goal.waiting_for_result.push(responder);
                    goal.send_result(&self.name);
                }
                None => {
                    let nothing = Message::default(&self.action.result);
                    let unknown = self.action.wrap_result_response(UNKNOWN_STATE, &nothing);
                    self.send(unknown, |cdr| responder.respond(cdr));
                }
            }
        }
    }

    pub fn answer(&mut self, id: GoalId, accept: bool, now: Duration) {
        let Some(index) = self.unanswered.iter().position(|(goal, _)| *goal == id) else { return };
        let (_, responder) = self.unanswered.remove(index);
        self.send_answer(responder, accept, now);
        if accept {
            let (state, waiting_for_result) = (GoalState::Accepted, Vec::new());
            self.goals.push(Goal { id, accepted_at: now, state, waiting_for_result, result: None });
            self.publish_status();
        }
    }

    pub fn execute(&mut self, id: GoalId) {
        if let Some(goal) = self.find(id).filter(|goal| goal.state == GoalState::Accepted) {
            goal.state = GoalState::Executing;
            self.publish_status();
        }
    }

    pub fn send_feedback(&self, id: GoalId, feedback: &Message) {
        self.send(self.action.wrap_feedback(id.0, feedback), |cdr| self.feedback.publish(cdr));
    }

    pub fn end(&mut self, id: GoalId, end: GoalEnd, result: &Message) {
        let Some(goal) = self.goals.iter_mut().find(|goal| goal.id == id) else { return };
        goal.state = GoalState::Ended(end);
        let response = self.action.wrap_result_response(goal.state.code(), result);
        let response = sent(&self.name, response).unwrap_or_default();
        goal.result = Some(KeptResult { response, since: Instant::now(), fetched_at: None });
        goal.send_result(&self.name);
        if self.results().count() > RESULTS_KEPT {
            // A result that its client has had goes first.
            let older = self.results().filter(|&(other, _)| other != id);
            let least_needed =
                older.min_by_key(|(_, kept)| (kept.fetched_at.is_none(), kept.since));
            let dropped = least_needed.map(|(id, _)| id);
            self.goals.retain(|goal| Some(goal.id) != dropped);
        }
        self.publish_status();
    }

    pub fn drop_expired_results(&mut self) {
        let is_expired = |goal: &mut Goal| {
            goal.result.as_ref().is_some_and(|kept| kept.since.elapsed() > RESULT_LIFETIME)
        };
        if self.goals.extract_if(.., is_expired).count() > 0 {
            self.publish_status();
        }
    }

    /// When the last result went out, or will have been waiting for its client for `patience`.
    pub fn results_delivered_by(&self, patience: Duration) -> Option<Instant> {
        self.results().map(|(_, kept)| kept.fetched_at.unwrap_or(kept.since + patience)).max()
    }

    /// A request names one goal, those accepted up to a time, both, or with neither all goals.
    fn cancel(
        &mut self,
        request: &CancelGoal::Request,
        events: &mut Vec<Event>,
    ) -> CancelGoal::Response {
        let named = Some(goal_id(&request.goal_info)).filter(|id| id.0 != [0; 16]);
        let up_to = Some(nanoseconds(&request.goal_info.stamp)).filter(|&time| time != 0);
        let is_meant = |goal: &Goal| match (named, up_to) {
            (None, None) => true,
            _ => {
                named == Some(goal.id)
                    || up_to.is_some_and(|time| nanoseconds(&stamp(goal.accepted_at)) <= time)
            }
        };
        let mut canceling = Vec::new();
        for goal in self.goals.iter_mut().filter(|goal| goal.result.is_none() && is_meant(goal)) {
            if std::mem::replace(&mut goal.state, GoalState::Canceling) != GoalState::Canceling {
                events.push(Event::CancelRequested { goal: goal.id });
            }
            canceling.push(goal_info(goal.id, goal.accepted_at));
        }
        if !canceling.is_empty() {
            self.publish_status();
        }
        let answer = match named.filter(|_| canceling.is_empty()) {
            Some(id) if self.find(id).is_some() => CancelAnswer::AlreadyEnded,
            Some(_) => CancelAnswer::UnknownGoal,
            None => CancelAnswer::Accepted,
        };
        cancel_response(answer, canceling)
    }

    fn send_answer(&self, responder: Responder, accept: bool, now: Duration) {
        self.send(self.action.wrap_goal_response(accept, now), |cdr| responder.respond(cdr));
    }

    fn send(&self, cdr: Result<Vec<u8>, FieldError>, send: impl FnOnce(&[u8]) -> Result<()>) {
        sent(&self.name, cdr.map_err(Into::into).and_then(|cdr| send(&cdr)));
    }

    fn publish_status(&self) {
        let status = |goal: &Goal| GoalStatus {
            goal_info: goal_info(goal.id, goal.accepted_at),
            status: goal.state.code(),
        };
        let statuses = GoalStatusArray { status_list: self.goals.iter().map(status).collect() };
        sent(&self.name, self.status.publish(&statuses));
    }

    fn knows(&self, id: GoalId) -> bool {
        self.unanswered.iter().any(|(goal, _)| *goal == id)
            || self.goals.iter().any(|goal| goal.id == id)
    }

    fn find(&mut self, id: GoalId) -> Option<&mut Goal> {
        self.goals.iter_mut().find(|goal| goal.id == id)
    }

    fn results(&self) -> impl Iterator<Item = (GoalId, &KeptResult)> {
        self.goals.iter().filter_map(|goal| Some((goal.id, goal.result.as_ref()?)))
    }
}

impl Goal {
    /// Answers those who wait, if the goal has ended.
    fn send_result(&mut self, action: &str) {
        let Some(result) = &mut self.result else { return };
        for responder in self.waiting_for_result.drain(..) {
            sent(action, responder.respond(&result.response));
            result.fetched_at = Some(Instant::now());
        }
    }
}
