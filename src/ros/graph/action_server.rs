//! The server of an action, spoken over its three services and two topics.
//!
//! Like the client, it is not rcl's own, and so takes any type as bytes.

use std::sync::Arc;
use std::time::Duration;

use r2r::QosProfile;
use r2r::action_msgs::msg::{GoalStatus, GoalStatusArray};
use r2r::action_msgs::srv::CancelGoal;

use super::action::{ActionNames, UNKNOWN_STATE, cancel_response, goal_id, goal_info};
use crate::message::{ActionType, Message};
use crate::protocol::{CancelAnswer, EndpointId, Event, GoalEnd, GoalId, GoalState};
use crate::ros::clock::{nanoseconds, stamp};
use crate::ros::error::{Result, decoded, sent};
use crate::ros::rcl::{
    LATCHED_QOS, MessageSupport, RclNode, RclPublisher, RclService, RequestHeader, ServiceSupport,
    TypedService,
};

/// How many results are kept. Every status message lists them all.
const RESULTS_KEPT: usize = 100;

pub(super) struct LiveActionServer {
    id: EndpointId,
    name: String,
    action: Arc<ActionType>,
    send_goal: RclService,
    get_result: RclService,
    cancel_goal: TypedService<CancelGoal::Service>,
    feedback: RclPublisher,
    status: RclPublisher,
    /// Goals that the mission has yet to accept or reject.
    unanswered: Vec<(GoalId, RequestHeader)>,
    goals: Vec<ServerGoal>,
}

struct ServerGoal {
    id: GoalId,
    accepted_at: Duration,
    state: GoalState,
    waiting_for_result: Vec<RequestHeader>,
    result: Option<KeptResult>,
}

struct KeptResult {
    response: Vec<u8>,
    since: Duration,
    fetched_at: Option<Duration>,
}

impl LiveActionServer {
    pub fn open(
        node: &RclNode,
        id: EndpointId,
        name: &str,
        action: &Arc<ActionType>,
    ) -> Result<Self> {
        let names = ActionNames::of(&node.resolve(name)?);
        let service =
            |name, type_name| RclService::open(node, name, ServiceSupport::load(type_name)?);
        let feedback = MessageSupport::load(action.feedback_message.name())?;
        Ok(LiveActionServer {
            id,
            name: name.into(),
            action: action.clone(),
            send_goal: service(&names.send_goal, &action.send_goal.name)?,
            get_result: service(&names.get_result, &action.get_result.name)?,
            cancel_goal: TypedService::open(node, &names.cancel_goal)?,
            feedback: RclPublisher::open(node, &names.feedback, &feedback, QosProfile::default())?,
            status: RclPublisher::of::<GoalStatusArray>(node, &names.status, LATCHED_QOS)?,
            unanswered: Vec::new(),
            goals: Vec::new(),
        })
    }

    /// `now` is on the steady clock.
    pub fn receive(&mut self, now: Duration, events: &mut Vec<Event>) {
        if self.cancel_goal.serve(|request| cancel(&mut self.goals, request, events)) {
            self.publish_status();
        }
        if let Some((header, cdr)) = self.send_goal.take() {
            match decoded(&self.name, self.action.unwrap_goal_request(cdr)) {
                Some((id, message)) if !self.knows(GoalId(id)) => {
                    self.unanswered.push((GoalId(id), header));
                    events.push(Event::GoalRequested {
                        server: self.id,
                        goal: GoalId(id),
                        message,
                    });
                }
                _ => self.send_answer(header, false, Duration::ZERO),
            }
        }
        if let Some((header, cdr)) = self.get_result.take() {
            let id = decoded(&self.name, self.action.unwrap_result_request(cdr)).map(GoalId);
            match self.goals.iter_mut().find(|goal| Some(goal.id) == id) {
                Some(goal) => {
                    goal.waiting_for_result.push(header);
                    goal.send_result(&self.get_result, now);
                }
                None => {
                    let nothing = Message::default(&self.action.result);
                    let unknown = self.action.wrap_result_response(UNKNOWN_STATE, &nothing);
                    sent(&self.name, unknown).inspect(|cdr| self.get_result.respond(header, cdr));
                }
            }
        }
    }

    /// A goal that came on a topic has no client to answer.
    pub fn answer(&mut self, id: GoalId, accept: bool, now: Duration) {
        if let Some(index) = self.unanswered.iter().position(|(goal, _)| *goal == id) {
            let (_, header) = self.unanswered.remove(index);
            self.send_answer(header, accept, now);
        }
        if accept {
            let (state, waiting_for_result) = (GoalState::Accepted, Vec::new());
            self.goals.push(ServerGoal {
                id,
                accepted_at: now,
                state,
                waiting_for_result,
                result: None,
            });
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
        let cdr = sent(&self.name, self.action.wrap_feedback(id.0, feedback));
        cdr.and_then(|cdr| sent(&self.name, self.feedback.publish_cdr(&cdr)));
    }

    pub fn end(&mut self, id: GoalId, end: GoalEnd, result: &Message, now: Duration) {
        // The protocol lets no goal end straight from ACCEPTED, as one halted in the queue would.
        self.execute(id);
        let Some(goal) = self.goals.iter_mut().find(|goal| goal.id == id) else { return };
        goal.state = GoalState::Ended(end);
        let response = self.action.wrap_result_response(goal.state.code(), result);
        let response = sent(&self.name, response).unwrap_or_default();
        goal.result = Some(KeptResult { response, since: now, fetched_at: None });
        goal.send_result(&self.get_result, now);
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

    pub fn drop_results_older_than(&mut self, lifetime: Duration, now: Duration) {
        let is_expired = |goal: &mut ServerGoal| {
            goal.result.as_ref().is_some_and(|kept| now - kept.since > lifetime)
        };
        if self.goals.extract_if(.., is_expired).count() > 0 {
            self.publish_status();
        }
    }

    /// When the last result went out, or will have been waiting for its client for `patience`.
    pub fn results_delivered_by(&self, patience: Duration) -> Duration {
        self.results()
            .map(|(_, kept)| kept.fetched_at.unwrap_or(kept.since + patience))
            .max()
            .unwrap_or_default()
    }

    fn send_answer(&self, header: RequestHeader, accept: bool, now: Duration) {
        let cdr = sent(&self.name, self.action.wrap_goal_response(accept, now));
        cdr.inspect(|cdr| self.send_goal.respond(header, cdr));
    }

    fn publish_status(&self) {
        let status = |goal: &ServerGoal| GoalStatus {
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

    fn find(&mut self, id: GoalId) -> Option<&mut ServerGoal> {
        self.goals.iter_mut().find(|goal| goal.id == id)
    }

    fn results(&self) -> impl Iterator<Item = (GoalId, &KeptResult)> {
        self.goals.iter().filter_map(|goal| Some((goal.id, goal.result.as_ref()?)))
    }
}

impl ServerGoal {
    /// Answers those who wait, if the goal has ended.
    fn send_result(&mut self, service: &RclService, now: Duration) {
        let Some(result) = &mut self.result else { return };
        for header in self.waiting_for_result.drain(..) {
            service.respond(header, &result.response);
            result.fetched_at = Some(now);
        }
    }
}

/// A request names one goal, those accepted up to a time, both, or with neither all goals.
fn cancel(
    goals: &mut [ServerGoal],
    request: &CancelGoal::Request,
    events: &mut Vec<Event>,
) -> CancelGoal::Response {
    let named = Some(goal_id(&request.goal_info)).filter(|id| id.0 != [0; 16]);
    let up_to = Some(nanoseconds(&request.goal_info.stamp)).filter(|&time| time != 0);
    let is_meant = |goal: &ServerGoal| match (named, up_to) {
        (None, None) => true,
        _ => {
            named == Some(goal.id)
                || up_to.is_some_and(|time| nanoseconds(&stamp(goal.accepted_at)) <= time)
        }
    };
    let mut canceling = Vec::new();
    for goal in goals.iter_mut().filter(|goal| goal.result.is_none() && is_meant(goal)) {
        if std::mem::replace(&mut goal.state, GoalState::Canceling) != GoalState::Canceling {
            events.push(Event::CancelRequested { goal: goal.id });
        }
        canceling.push(goal_info(goal.id, goal.accepted_at));
    }
    let answer = match named.filter(|_| canceling.is_empty()) {
        Some(id) if goals.iter().any(|goal| goal.id == id) => CancelAnswer::AlreadyEnded,
        Some(_) => CancelAnswer::UnknownGoal,
        None => CancelAnswer::Accepted,
    };
    cancel_response(answer, canceling)
}
