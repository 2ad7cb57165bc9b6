//! The client's side of ROS's action protocol, with no I/O: it follows each goal to its end,
//! although any request or reply may be lost.
//!
//! The live host gives it the mission's commands, the server's replies and the steady time. It gives
//! back events for the mission and requests for the server.

use std::collections::VecDeque;
use std::time::Duration;

use super::pacing::{CancelQueue, SendWindow};
use super::presence::ServerIdentity;
use super::{CancelAnswer, EndpointId, Event, GoalEnd, GoalId, GoalState, Presence, ServerView};
use crate::message::Message;

/// Once there is a sign that a goal has ended, how long to wait for its result before asking again.
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(300);

/// How long to wait in all, before the goal ends without its result. rclpy shows the end as soon as
/// a callback calls `succeed()`, but has the result only when that callback returns.
const GIVE_UP_AFTER: Duration = Duration::from_secs(10);

/// The same for a goal that was cancelled, whose end is awaited and whose result is not.
const GIVE_UP_AFTER_CANCEL: Duration = Duration::from_millis(1500);

/// How long before its limit an unanswered goal's request is withdrawn, for "unknown" to come in time.
const WITHDRAW_AHEAD: Duration = Duration::from_millis(200);

/// How long cancels go on being sent to a server that has left the graph. It may only seem lost.
const CANCEL_ABSENT_FOR: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub(crate) enum ActionRequest {
    /// With how long it will have to end once it is halted.
    SendGoal(GoalId, Message, Duration),
    GetResult(GoalId),
    /// With what its [answer](ActionReply::CancelAnswer) must bring back: whether "unknown" would
    /// be the server's last word, since the goal's own request cannot arrive after this one.
    Cancel(GoalId, bool),
    /// No request for a goal that was sent so far may arrive from now on. The middleware would go
    /// on trying, and start a halted goal when the link is back.
    WithdrawGoals,
    /// The goal is followed no more, so nothing need be kept for it.
    Forget(GoalId),
}

#[derive(Clone, Debug)]
pub(crate) enum ActionReply {
    Accepted,
    Rejected,
    /// The status topic lists the goal. That stands in for any reply, should it be lost.
    Listed(Option<GoalState>),
    Feedback(Message),
    /// With no result if that could not be decoded.
    Ended(GoalEnd, Option<Message>),
    /// The answer to a request for the result of a goal that the server does not have.
    Unknown,
    CancelAnswer(CancelAnswer, bool),
}

/// What has become of the request that carries a goal.
#[derive(Clone, Copy, PartialEq)]
enum Delivery {
    Unanswered,
    Withdrawn,
    Accepted,
}

struct FollowedGoal {
    id: GoalId,
    cancel_timeout: Duration,
    delivery: Delivery,
    /// The mission has been told that its server is gone.
    is_lost: bool,
    /// From its first cancel on: when to withdraw its request, if that is still unanswered.
    withdraw_at: Option<Duration>,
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
            (true, _) if self.withdraw_at.is_some() => GIVE_UP_AFTER_CANCEL,
            (true, _) => GIVE_UP_AFTER,
        };
        Some(sign.seen + wait)
    }
}

/// The goals on one action server.
pub(crate) struct GoalFollower {
    name: String,
    presence: Presence,
    identity: ServerIdentity,
    /// With its limit once it is halted.
    held: VecDeque<(GoalId, Message, Duration)>,
    window: SendWindow,
    goals: Vec<FollowedGoal>,
    cancels: CancelQueue,
    /// From the last cancels on: when they began, or one was last answered.
    last_cancels: Option<Duration>,
    requests: Vec<ActionRequest>,
}

impl GoalFollower {
    /// `name` is the action's full name.
    pub fn new(client: EndpointId, name: &str) -> Self {
        GoalFollower {
            name: name.into(),
            presence: Presence::new(client),
            identity: ServerIdentity::default(),
            held: VecDeque::new(),
            window: SendWindow::new(8, Duration::from_millis(250)),
            goals: Vec::new(),
            cancels: CancelQueue::default(),
            last_cancels: None,
            requests: Vec::new(),
        }
    }

    /// The goal goes out with the next view that finds the server.
    pub fn send_goal(&mut self, id: GoalId, message: Message, cancel_timeout: Duration) {
        self.held.push_back((id, message, cancel_timeout));
    }

    pub fn cancel(&mut self, id: GoalId, now: Duration, events: &mut Vec<Event>) {
        if let Some(place) = self.held.iter().position(|(held, ..)| *held == id) {
            self.held.remove(place);
            events.push(Event::GoalRejected { goal: id });
        } else if let Some(goal) = self.goals.iter_mut().find(|goal| goal.id == id) {
            let limit = goal.cancel_timeout;
            goal.withdraw_at
                .get_or_insert(now.saturating_add(limit - WITHDRAW_AHEAD.min(limit / 2)));
            self.cancels.start(id, now);
        }
    }

    /// For the exit: cancels each goal once more, whatever the server has said of it so far.
    pub fn send_last_cancels(&mut self, now: Duration) {
        self.last_cancels = Some(now);
        self.held.clear();
        for goal in &mut self.goals {
            goal.withdraw_at = Some(now);
            self.cancels.start(goal.id, now);
        }
    }

    /// While a server that is there has yet to answer the last cancels: since when it is silent.
    pub fn silent_since(&self) -> Option<Duration> {
        self.last_cancels.filter(|_| !self.cancels.is_empty() && self.presence.is_up())
    }

    pub fn goals(&self) -> impl Iterator<Item = GoalId> {
        self.goals.iter().map(|goal| goal.id)
    }

    /// Whether a goal that was halted or lost has yet to end.
    pub fn has_halted_goals(&self) -> bool {
        self.goals.iter().any(|goal| goal.withdraw_at.is_some())
    }

    pub fn forget(&mut self, id: GoalId) {
        self.held.retain(|(held, ..)| *held != id);
        let followed = self.goals.extract_if(.., |goal| goal.id == id);
        self.requests.extend(followed.map(|goal| ActionRequest::Forget(goal.id)));
        self.cancels.stop(id);
    }

    pub fn holds_goals(&self) -> bool {
        !self.held.is_empty()
    }

    /// Takes what the graph says now: the IDs of the status topic's publishers, and whether the
    /// services can be reached. Goals that are held go out if they can, and `may_send`.
    pub fn see_server(
        &mut self,
        publishers: Vec<Vec<u8>>,
        is_reachable: bool,
        may_send: bool,
        now: Duration,
        events: &mut Vec<Event>,
    ) {
        let view = self.identity.view(&self.name, publishers, is_reachable);
        let is_back = view.is_ready() && self.identity.is_same_as_last();
        let all_held = self.holds_goals() && self.goals.iter().all(|goal| goal.is_lost);
        if self.presence.report(view, is_back, all_held, events) {
            events.extend(self.held.drain(..).map(|(goal, ..)| Event::GoalRejected { goal }));
            for goal in &mut self.goals {
                goal.withdraw_at = Some(now);
                // The node may exit before a server is back.
                if !std::mem::replace(&mut goal.is_lost, true) {
                    self.cancels.start(goal.id, now);
                }
            }
        }
        if view == ServerView::Absent {
            self.cancels.stop_those_started_before(now.saturating_sub(CANCEL_ABSENT_FOR));
        }
        while let Some((id, message, cancel_timeout)) =
            self.held.pop_front_if(|_| may_send && view.is_ready() && self.window.admit(now))
        {
            self.requests.push(ActionRequest::SendGoal(id, message, cancel_timeout));
            let (delivery, is_lost, withdraw_at) = (Delivery::Unanswered, false, None);
            self.goals.push(FollowedGoal {
                id,
                cancel_timeout,
                delivery,
                is_lost,
                withdraw_at,
                sign: None,
            });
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
            && std::mem::replace(&mut goal.delivery, Delivery::Accepted) != Delivery::Accepted
        {
            self.window.count_answer();
            self.requests.push(ActionRequest::GetResult(id));
            events.push(Event::GoalAccepted { goal: id });
        }
        let sign = |end| SignOfEnd { end, seen: now, has_asked_again: false };
        match reply {
            ActionReply::Rejected if goal.delivery != Delivery::Accepted => {
                self.window.count_answer();
                events.push(Event::GoalRejected { goal: id });
                self.forget(id);
            }
            ActionReply::Listed(Some(GoalState::Canceling)) => self.stop_cancels(id, now),
            ActionReply::Listed(Some(GoalState::Ended(end))) => {
                if goal.sign.as_ref().is_none_or(|sign| sign.end != end) {
                    goal.sign = Some(sign(end));
                }
                self.stop_cancels(id, now);
            }
            ActionReply::Feedback(feedback) => events.push(Event::Feedback { goal: id, feedback }),
            ActionReply::Ended(end, result) => {
                events.push(Event::GoalEnded { goal: id, end, result });
                self.stop_cancels(id, now);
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
            ActionReply::CancelAnswer(answer, is_last_word) => {
                self.cancels.window.count_answer();
                let is_unknown = answer == CancelAnswer::UnknownGoal;
                if is_unknown && !is_last_word {
                    return;
                }
                // The mission needs several "unknowns" to believe them of a goal that was accepted.
                if !is_unknown || goal.delivery != Delivery::Accepted || self.last_cancels.is_some()
                {
                    self.stop_cancels(id, now);
                }
                events.push(Event::CancelAnswered { goal: id, answer });
            }
            ActionReply::Accepted | ActionReply::Rejected | ActionReply::Listed(_) => {}
        }
    }

    fn stop_cancels(&mut self, id: GoalId, now: Duration) {
        if self.cancels.stop(id) {
            self.last_cancels.iter_mut().for_each(|heard| *heard = now);
        }
    }

    /// Requests are withdrawn all at once, so that waits for as long as one of them is wanted.
    fn withdraw_at(&self) -> Option<Duration> {
        let mut unanswered = self.goals.iter().filter(|goal| goal.delivery == Delivery::Unanswered);
        let first = unanswered.next()?.withdraw_at?;
        unanswered.try_fold(first, |soonest, goal| Some(goal.withdraw_at?.min(soonest)))
    }

    /// When [`Self::take_requests`] next has work.
    pub fn next_deadline(&self) -> Option<Duration> {
        let results = self.goals.iter().filter_map(FollowedGoal::deadline);
        results.chain(self.cancels.next_due()).chain(self.withdraw_at()).min()
    }

    /// Acts on the time, and gives all that is to be sent now.
    pub fn take_requests(&mut self, now: Duration, events: &mut Vec<Event>) -> Vec<ActionRequest> {
        let is_due = |goal: &&mut FollowedGoal| goal.deadline().is_some_and(|time| time <= now);
        while let Some(FollowedGoal { id, sign: Some(sign), .. }) =
            self.goals.iter_mut().find(is_due)
        {
            let (id, end) = (*id, sign.end);
            if std::mem::replace(&mut sign.has_asked_again, true) {
                self.end_without_result(id, end, events);
            } else {
                self.requests.push(ActionRequest::GetResult(id));
            }
        }
        if self.withdraw_at().is_some_and(|time| time <= now) {
            self.requests.push(ActionRequest::WithdrawGoals);
            for goal in self.goals.iter_mut().filter(|goal| goal.delivery == Delivery::Unanswered) {
                goal.delivery = Delivery::Withdrawn;
                self.cancels.start(goal.id, now);
            }
        }
        while let Some(id) = self.cancels.pop_due(now) {
            let is_open =
                |goal: &FollowedGoal| goal.id == id && goal.delivery == Delivery::Unanswered;
            self.requests.push(ActionRequest::Cancel(id, !self.goals.iter().any(is_open)));
        }
        std::mem::take(&mut self.requests)
    }

    fn end_without_result(&mut self, id: GoalId, end: GoalEnd, events: &mut Vec<Event>) {
        if end == GoalEnd::Unknown {
            // Of two servers with one name, the other may be running it.
            self.requests.push(ActionRequest::Cancel(id, true));
        } else {
            log::warn!("goal {id} on `{}` has ended, but its result did not come", self.name);
        }
        events.push(Event::GoalEnded { goal: id, end, result: None });
        self.forget(id);
    }
}
