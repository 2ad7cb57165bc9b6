//! The client's side of ROS's action protocol, with no I/O: it follows each goal to its end,
//! although any reply may be lost.
//!
//! The live host gives it the mission's commands, the server's replies and the steady time. It gives
//! back events for the mission and requests for the server.

use std::time::Duration;

use super::{CancelAnswer, EndpointId, Event, GoalEnd, GoalId, GoalState, Presence, ServerView};
use crate::message::Message;

/// Once there is a sign that a goal has ended, how long to wait for its result before asking again.
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(300);

/// How long to wait in all, before the goal ends without its result. rclpy shows the end as soon as
/// a callback calls `succeed()`, but has the result only when that callback returns.
const GIVE_UP_AFTER: Duration = Duration::from_secs(10);

/// The same for a goal that was cancelled, whose end is awaited and whose result is not.
const GIVE_UP_AFTER_CANCEL: Duration = Duration::from_millis(1500);

#[derive(Debug)]
pub(crate) enum ActionRequest {
    SendGoal(Message),
    GetResult,
    Cancel,
}

#[derive(Clone, Debug)]
pub(crate) enum ActionReply {
    Accepted,
    Rejected,
    /// The status topic lists the goal. That stands in for either reply, should it be lost.
    Listed(Option<GoalState>),
    Feedback(Message),
    /// With no result if that could not be decoded.
    Ended(GoalEnd, Option<Message>),
    /// The answer to a request for the result of a goal that the server does not have.
    Unknown,
    CancelAnswer(CancelAnswer),
}

struct FollowedGoal {
    id: GoalId,
    is_accepted: bool,
    /// The mission has been told that its server is gone.
    is_lost: bool,
    is_cancelled: bool,
    sign: Option<SignOfEnd>,
}

/// A sign that a goal is over, while its result is still missing.
struct SignOfEnd {
    end: GoalEnd,
    seen: Duration,
    has_asked_again: bool,
}

impl FollowedGoal {
    /// When to ask for its result again, or to give that up.
    fn deadline(&self) -> Option<Duration> {
        let sign = self.sign.as_ref()?;
        let wait = match (sign.has_asked_again, sign.end) {
            (false, _) => ASK_AGAIN_AFTER,
            // After "unknown", silence means that the server has found the goal and holds the request.
            (true, GoalEnd::Unknown) => return None,
            (true, _) if self.is_cancelled => GIVE_UP_AFTER_CANCEL,
            (true, _) => GIVE_UP_AFTER,
        };
        Some(sign.seen + wait)
    }
}

/// The goals on one action server.
pub(crate) struct GoalFollower {
    name: String,
    presence: Presence,
    held: Vec<(GoalId, Message)>,
    goals: Vec<FollowedGoal>,
    requests: Vec<(GoalId, ActionRequest)>,
}

impl GoalFollower {
    pub fn new(client: EndpointId, name: &str) -> Self {
        GoalFollower {
            name: name.into(),
            presence: Presence::new(client),
            held: Vec::new(),
            goals: Vec::new(),
            requests: Vec::new(),
        }
    }

    /// The goal goes out with the next view that finds the server.
    pub fn send_goal(&mut self, id: GoalId, message: Message) {
        self.held.push((id, message));
    }

    pub fn cancel(&mut self, id: GoalId, events: &mut Vec<Event>) {
        if self.held.extract_if(.., |(held, _)| *held == id).count() > 0 {
            return events.push(Event::GoalRejected { goal: id });
        }
        self.goals
            .iter_mut()
            .filter(|goal| goal.id == id)
            .for_each(|goal| goal.is_cancelled = true);
        self.requests.push((id, ActionRequest::Cancel));
    }

    pub fn cancel_all(&mut self) {
        self.requests.extend(self.goals.iter().map(|goal| (goal.id, ActionRequest::Cancel)));
    }

    pub fn forget(&mut self, id: GoalId) {
        self.held.retain(|(held, _)| *held != id);
        self.goals.retain(|goal| goal.id != id);
    }

    pub fn holds_goals(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn take_requests(&mut self) -> Vec<(GoalId, ActionRequest)> {
        std::mem::take(&mut self.requests)
    }

    /// Takes what the graph says of the server now.
    pub fn see_server(&mut self, view: ServerView, events: &mut Vec<Event>) {
        let all_held = self.holds_goals() && self.goals.iter().all(|goal| goal.is_lost);
        if self.presence.report(view, all_held, events) {
            events.extend(self.held.drain(..).map(|(goal, _)| Event::GoalRejected { goal }));
            for goal in &mut self.goals {
                // It may only seem lost, and the node may exit before a server is back.
                if !std::mem::replace(&mut goal.is_lost, true) {
                    self.requests.push((goal.id, ActionRequest::Cancel));
                }
            }
        }
        for (id, message) in self.held.extract_if(.., |_| view.is_ready()) {
            self.requests.push((id, ActionRequest::SendGoal(message)));
            let (is_accepted, is_lost, is_cancelled) = (false, false, false);
            self.goals.push(FollowedGoal { id, is_accepted, is_lost, is_cancelled, sign: None });
        }
    }

    /// Takes a reply. The server's topics also carry those for other clients' goals.
    pub fn receive(
        &mut self,
        id: GoalId,
        reply: ActionReply,
        now: Duration,
        events: &mut Vec<Event>,
    ) {
        let Some(goal) = self.goals.iter_mut().find(|goal| goal.id == id) else { return };
        if matches!(reply, ActionReply::Accepted | ActionReply::Listed(_))
            && !std::mem::replace(&mut goal.is_accepted, true)
        {
            self.requests.push((id, ActionRequest::GetResult));
            events.push(Event::GoalAccepted { goal: id });
        }
        let sign = |end| SignOfEnd { end, seen: now, has_asked_again: false };
        match reply {
            ActionReply::Rejected if !goal.is_accepted => {
                events.push(Event::GoalRejected { goal: id });
                self.forget(id);
            }
            ActionReply::Listed(Some(GoalState::Ended(end)))
                if goal.sign.as_ref().is_none_or(|sign| sign.end != end) =>
            {
                goal.sign = Some(sign(end));
            }
            ActionReply::Feedback(feedback) => events.push(Event::Feedback { goal: id, feedback }),
            ActionReply::Ended(end, result) => {
                events.push(Event::GoalEnded { goal: id, end, result });
                self.forget(id);
            }
            // A server with several threads may announce a goal a moment before it can look it up,
            // so "unknown" is believed only the second time.
            ActionReply::Unknown => {
                let sign = goal.sign.get_or_insert(sign(GoalEnd::Unknown));
                if let SignOfEnd { end, has_asked_again: true, .. } = *sign {
                    self.end_without_result(id, end, events);
                }
            }
            ActionReply::CancelAnswer(answer) => {
                events.push(Event::CancelAnswered { goal: id, answer });
            }
            ActionReply::Accepted | ActionReply::Rejected | ActionReply::Listed(_) => {}
        }
    }

    /// When [`Self::expire`] next has work.
    pub fn next_deadline(&self) -> Option<Duration> {
        self.goals.iter().filter_map(FollowedGoal::deadline).min()
    }

    pub fn expire(&mut self, now: Duration, events: &mut Vec<Event>) {
        let is_due = |goal: &&mut FollowedGoal| goal.deadline().is_some_and(|time| time <= now);
        while let Some(FollowedGoal { id, sign: Some(sign), .. }) =
            self.goals.iter_mut().find(is_due)
        {
            let (id, end) = (*id, sign.end);
            if std::mem::replace(&mut sign.has_asked_again, true) {
                self.end_without_result(id, end, events);
            } else {
                self.requests.push((id, ActionRequest::GetResult));
            }
        }
    }

    fn end_without_result(&mut self, id: GoalId, end: GoalEnd, events: &mut Vec<Event>) {
        if end == GoalEnd::Unknown {
            // Of two servers with one name, the other may be running it.
            self.requests.push((id, ActionRequest::Cancel));
        } else {
            log::warn!("goal {id} on `{}` has ended, but its result did not come", self.name);
        }
        events.push(Event::GoalEnded { goal: id, end, result: None });
        self.forget(id);
    }
}
