//! One goal that has gone out, followed to its end although any reply may be lost.

use std::sync::Arc;
use std::time::{Duration, Instant};

use r2r::action_msgs::srv::CancelGoal;

use super::action::{GoalState, cancel_answer, goal_info};
use crate::message::{ActionType, Message};
use crate::robot::protocol::{Event, GoalEnd, GoalId};
use crate::ros::error::{decoded, sent};
use crate::ros::wire::{Client, Pending, Response};

/// Once there is a sign that a goal has ended, how long to wait for its result before asking again.
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(300);

/// How long to wait in all, before the goal ends without its result. rclpy shows the end as soon as
/// a callback calls `succeed()`, but has the result only when that callback returns.
const GIVE_UP_AFTER: Duration = Duration::from_secs(10);

/// The same for a goal that was cancelled, whose end is awaited and whose result is not.
const GIVE_UP_AFTER_CANCEL: Duration = Duration::from_millis(1500);

/// The runner repeats a cancel until the goal ends. Only the latest answers are waited for.
const CANCELS_AWAITED: usize = 8;

/// The three services of an action's server.
pub(super) struct Server {
    pub name: String,
    pub action: Arc<ActionType>,
    pub send_goal: Client,
    pub get_result: Client,
    pub cancel_goal: r2r::Client<CancelGoal::Service>,
}

impl Server {
    pub fn send_goal(&self, id: GoalId, message: &Message) -> Option<Response> {
        let request = sent(&self.name, self.action.wrap_goal_request(id.0, message))?;
        sent(&self.name, self.send_goal.call(&request))
    }

    fn ask_for_result(&self, id: GoalId) -> Option<Response> {
        let request = sent(&self.name, self.action.wrap_result_request(id.0))?;
        sent(&self.name, self.get_result.call(&request))
    }

    pub fn cancel(&self, id: GoalId) -> Option<Pending<CancelGoal::Response>> {
        let request = CancelGoal::Request { goal_info: goal_info(id, Duration::ZERO) };
        sent(&self.name, self.cancel_goal.request(&request).map(Pending::new))
    }
}

/// The methods that return a `bool` say whether it is still to follow.
pub(super) struct SentGoal {
    pub id: GoalId,
    acceptance: Response,
    is_accepted: bool,
    /// The runner has been told that its server is gone.
    pub is_lost: bool,
    patience: Duration,
    results: Vec<Response>,
    cancels: Vec<Pending<CancelGoal::Response>>,
    ending: Option<Ending>,
}

/// A sign that a goal is over, while its result is still missing.
struct Ending {
    end: GoalEnd,
    seen: Instant,
    has_asked_again: bool,
}

impl SentGoal {
    pub fn new(id: GoalId, acceptance: Response) -> Self {
        SentGoal {
            id,
            acceptance,
            is_accepted: false,
            is_lost: false,
            patience: GIVE_UP_AFTER,
            results: Vec::new(),
            cancels: Vec::new(),
            ending: None,
        }
    }

    pub fn cancel(&mut self, server: &Server) {
        self.patience = GIVE_UP_AFTER_CANCEL;
        self.cancels.extend(server.cancel(self.id));
        self.cancels.drain(..self.cancels.len().saturating_sub(CANCELS_AWAITED));
    }

    fn accept(&mut self, server: &Server, events: &mut Vec<Event>) {
        if !std::mem::replace(&mut self.is_accepted, true) {
            self.results.extend(server.ask_for_result(self.id));
            events.push(Event::GoalAccepted { goal: self.id });
        }
    }

    /// The status topic stands in for either reply, should it be lost.
    pub fn listed_as(
        &mut self,
        state: Option<GoalState>,
        server: &Server,
        events: &mut Vec<Event>,
    ) {
        self.accept(server, events);
        if let Some(GoalState::Ended(end)) = state
            && self.ending.as_ref().is_none_or(|ending| ending.end != end)
        {
            self.ending = Some(Ending { end, seen: Instant::now(), has_asked_again: false });
        }
    }

    pub fn receive_acceptance(&mut self, server: &Server, events: &mut Vec<Event>) -> bool {
        let Some(cdr) = self.acceptance.take().flatten() else { return true };
        match decoded(&server.name, server.action.unwrap_goal_response(cdr)) {
            Some(true) => self.accept(server, events),
            Some(false) if !self.is_accepted => {
                events.push(Event::GoalRejected { goal: self.id });
                return false;
            }
            _ => {}
        }
        true
    }

    pub fn receive_end(&mut self, server: &Server, events: &mut Vec<Event>) -> bool {
        let goal = self.id;
        self.cancels.retain_mut(|cancel| {
            let answer = cancel.take().map(|response| cancel_answer(&response));
            events.extend(answer.map(|answer| Event::CancelAnswered { goal, answer }));
            answer.is_none()
        });
        let Some(cdr) = self.results.iter_mut().find_map(Pending::take) else { return true };
        let reply = cdr.map(|cdr| server.action.unwrap_result_response(cdr));
        if let Some((code, result)) = reply
            && let Some(GoalState::Ended(end)) = GoalState::from_code(code)
        {
            events.push(Event::GoalEnded { goal, end, result: decoded(&server.name, result) });
            return false;
        }
        // A server with several threads may announce a goal a moment before it can look it up, so
        // "unknown" is believed only the second time.
        let unknown =
            Ending { end: GoalEnd::Unknown, seen: Instant::now(), has_asked_again: false };
        let ending = self.ending.get_or_insert(unknown);
        !ending.has_asked_again || self.end_without_result(server, events)
    }

    pub fn chase_result(&mut self, server: &Server, events: &mut Vec<Event>) -> bool {
        let Some(ending) = &mut self.ending else { return true };
        let waited = ending.seen.elapsed();
        if ending.has_asked_again {
            // After "unknown", silence means that the server has found the goal and holds the request.
            if waited >= self.patience && ending.end != GoalEnd::Unknown {
                return self.end_without_result(server, events);
            }
        } else if waited >= ASK_AGAIN_AFTER {
            ending.has_asked_again = true;
            self.results.extend(server.ask_for_result(self.id));
        }
        true
    }

    fn end_without_result(&self, server: &Server, events: &mut Vec<Event>) -> bool {
        let end = self.ending.as_ref().map_or(GoalEnd::Unknown, |ending| ending.end);
        if end == GoalEnd::Unknown {
            // Of two servers with one name, the other may be running it.
            server.cancel(self.id);
        } else {
            log::warn!(
                "goal {} on `{}` has ended, but its result did not come",
                self.id,
                server.name
            );
        }
        events.push(Event::GoalEnded { goal: self.id, end, result: None });
        false
    }
}
