//! The goal state machine: every goal that is sent either ends or is cancelled.
//!
//! A [`Request`] is what a node wants, and a [`Flight`] is a goal that a server may have. Halting a
//! node drops its request at once. The flight lives on until the server says that the goal has
//! ended, for only that proves it.

mod fates;
mod flights;
mod live;
#[cfg(test)]
mod tests;
mod updates;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::clock::Now;
use super::outcome::deadline;
use super::protocol::{CancelAnswer, Command, EndpointId, GoalEnd, GoalId};
use super::{Ending, Outcome, Timeouts};
use crate::message::Message;
pub(crate) use fates::Fate;
use fates::Fates;
pub(super) use flights::Cancels;
use flights::{Flight, Flights};
pub(crate) use live::LiveGoal;

/// A node's handle on its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(u64);

/// Who sends a goal or a call, and where.
#[derive(Clone, Debug)]
pub(super) struct Route {
    pub client: EndpointId,
    /// The action's or service's name.
    pub server: Arc<str>,
    /// The uid of the node.
    pub owner: u32,
}

struct Request {
    route: Route,
    message: Message,
    /// What replaces `message`, once that has been accepted.
    update: Option<Message>,
    timeouts: Timeouts,
    /// On the steady clock, until the goal is accepted.
    accept_by: Duration,
    /// On the tree's clock.
    end_by: Duration,
    /// Its goal, from when that is sent until the request is withdrawn or paused.
    flight: Option<GoalId>,
    is_waiting_for_cancel: bool,
    feedback: Option<Message>,
    ending: Option<Ending>,
}

pub(super) struct Goals {
    requests: BTreeMap<Ticket, Request>,
    flights: Flights,
    tickets: u64,
    is_paused: bool,
}

impl Goals {
    /// Goal IDs count up from `seed`, so that a run can be repeated.
    pub fn new(seed: u128) -> Self {
        Goals {
            requests: BTreeMap::new(),
            flights: Flights::new(seed),
            tickets: 0,
            is_paused: false,
        }
    }

    /// Asks for a goal, which [`Self::dispatch`] sends once the tick is over.
    pub fn request(
        &mut self,
        route: Route,
        message: Message,
        timeouts: Timeouts,
        now: Now,
    ) -> Ticket {
        self.tickets += 1;
        let request = Request {
            route,
            message,
            update: None,
            timeouts,
            accept_by: deadline(now.steady, timeouts.server),
            end_by: deadline(now.tree, timeouts.work),
            flight: None,
            is_waiting_for_cancel: false,
            feedback: None,
            ending: None,
        };
        self.requests.insert(Ticket(self.tickets), request);
        Ticket(self.tickets)
    }

    pub fn is_open(&self, ticket: Ticket) -> bool {
        self.requests.contains_key(&ticket)
    }

    /// The newest feedback, once.
    pub fn take_feedback(&mut self, ticket: Ticket) -> Option<Message> {
        self.requests.get_mut(&ticket)?.feedback.take()
    }

    /// How the request ended, which closes it.
    pub fn take_ending(&mut self, ticket: Ticket) -> Option<Ending> {
        let ending = self.requests.get_mut(&ticket)?.ending.take()?;
        self.requests.remove(&ticket);
        Some(ending)
    }

    /// Closes a request, and cancels its goal if that was sent.
    pub fn withdraw(&mut self, ticket: Ticket, now: Now, out: &mut Vec<Command>) {
        if let Some(goal) = self.requests.remove(&ticket).and_then(|request| request.flight) {
            self.flights.cancel(goal, now.steady, out);
        }
    }

    /// Withdraws the requests of nodes that are not running, whatever those nodes did or forgot.
    pub fn withdraw_orphans(
        &mut self,
        is_running: impl Fn(u32) -> bool,
        now: Now,
        out: &mut Vec<Command>,
    ) {
        for (_, request) in
            self.requests.extract_if(.., |_, request| !is_running(request.route.owner))
        {
            if let Some(goal) = request.flight {
                self.flights.cancel(goal, now.steady, out);
            }
        }
    }

    /// Cancels every live goal, and keeps its request for [`Self::resume`].
    pub fn pause(&mut self, now: Now, out: &mut Vec<Command>) {
        self.is_paused = true;
        for goal in self.requests.values_mut().filter_map(|request| request.flight.take()) {
            self.flights.cancel(goal, now.steady, out);
        }
    }

    pub fn resume(&mut self, now: Now) {
        self.is_paused = false;
        for request in self.requests.values_mut() {
            request.accept_by = deadline(now.steady, request.timeouts.server);
        }
    }

    /// Sends the goals that can go now, and says whether a node has news.
    pub fn dispatch(
        &mut self,
        is_up: impl Fn(EndpointId) -> bool,
        now: Now,
        out: &mut Vec<Command>,
    ) -> bool {
        self.prepare_updates(&is_up, now, out);
        let mut has_ended = false;
        let is_unsent = |request: &Request| request.flight.is_none() && request.ending.is_none();
        for (ticket, request) in
            self.requests.iter_mut().filter(|(_, request)| !self.is_paused && is_unsent(request))
        {
            let Route { client, server, .. } = &request.route;
            let was_waiting = std::mem::take(&mut request.is_waiting_for_cancel);
            match self.flights.cancels(Some(*client)) {
                Cancels::Pending => {
                    // The wait for another goal to stop has its own limit.
                    (request.is_waiting_for_cancel, request.accept_by) = (true, Duration::MAX);
                    continue;
                }
                Cancels::Failed => {
                    request.ending = Some(cancel_failed(server));
                    has_ended = true;
                    continue;
                }
                Cancels::Done if was_waiting => {
                    request.accept_by = deadline(now.steady, request.timeouts.server)
                }
                Cancels::Done => {}
            }
            if is_up(*client) {
                let goal =
                    self.flights.launch(*ticket, request.route.clone(), request.timeouts.cancel);
                request.flight = Some(goal);
                out.push(Command::SendGoal {
                    client: *client,
                    goal,
                    message: request.message.clone(),
                });
            }
        }
        has_ended
    }

    /// Acts on the limits that have passed, and says whether a node has news.
    pub fn expire(&mut self, now: Now, out: &mut Vec<Command>) -> bool {
        let mut has_news = false;
        self.flights.expire(now.steady, out, |client| {
            has_news = true;
            for request in self.requests.values_mut() {
                if request.is_waiting_for_cancel
                    && request.route.client == client
                    && !self.is_paused
                {
                    request.ending.get_or_insert_with(|| cancel_failed(&request.route.server));
                }
            }
        });
        for request in
            self.requests.values_mut().filter(|request| request.ending.is_none() && !self.is_paused)
        {
            let (server, Timeouts { server: to_accept, work, .. }) =
                (&request.route.server, request.timeouts);
            let (outcome, reason) = if now.steady >= request.accept_by {
                let what = if request.flight.is_some() {
                    "did not accept the goal"
                } else {
                    "was not found"
                };
                (
                    Outcome::NoServer,
                    format!(
                        "the action server `{server}` {what} within {} ms",
                        to_accept.as_millis()
                    ),
                )
            } else if now.tree >= request.end_by {
                (
                    Outcome::Timeout,
                    format!("the goal on `{server}` did not end within {} ms", work.as_millis()),
                )
            } else {
                continue;
            };
            request.ending = Some(Ending::new(outcome, reason));
            if let Some(goal) = request.flight.take() {
                self.flights.cancel(goal, now.steady, out);
            }
            has_news = true;
        }
        has_news
    }

    /// When [`Self::expire`] next has work, on the steady clock and on the tree's.
    pub fn next_deadlines(&self) -> (Duration, Duration) {
        let open =
            self.requests.values().filter(|request| request.ending.is_none() && !self.is_paused);
        open.fold((self.flights.next_deadline(), Duration::MAX), |(steady, tree), request| {
            (steady.min(request.accept_by), tree.min(request.end_by))
        })
    }

    /// The state of the halted goals on every server.
    pub fn cancels(&self) -> Cancels {
        self.flights.cancels(None)
    }

    /// How many halted goals have outlasted their limit so far.
    pub fn overdue_count(&self) -> u64 {
        self.flights.overdue_count
    }

    pub fn fates(&self) -> &Fates {
        &self.flights.fates
    }

    /// For when the tree is replaced: no node of the new one sent the goals that are still out.
    pub fn disown(&mut self) {
        self.flights.disown();
    }

    /// The request that still wants this goal.
    fn request_of(&mut self, goal: GoalId) -> Option<&mut Request> {
        let ticket = self.flights.get(goal)?.ticket;
        self.requests.get_mut(&ticket).filter(|request| request.flight == Some(goal))
    }

    pub fn on_accepted(&mut self, goal: GoalId, now: Now, out: &mut Vec<Command>) {
        self.flights.on_accepted(goal, now.steady, out);
        if let Some(request) = self.request_of(goal) {
            request.accept_by = Duration::MAX;
        }
    }

    pub fn on_feedback(
        &mut self,
        goal: GoalId,
        feedback: Message,
        now: Now,
        out: &mut Vec<Command>,
    ) {
        // Feedback can overtake the acceptance, and proves it as well.
        self.on_accepted(goal, now, out);
        if let Some(request) = self.request_of(goal) {
            request.feedback = Some(feedback);
        }
    }

    pub fn on_rejected(&mut self, goal: GoalId, out: &mut Vec<Command>) {
        if let Some(flight) = self.flights.land(goal, Outcome::Rejected, "was not accepted", out) {
            let reason = format!("`{}` rejected the goal", flight.route.server);
            self.end(goal, &flight, Ending::new(Outcome::Rejected, reason));
        }
    }

    pub fn on_ended(
        &mut self,
        goal: GoalId,
        end: GoalEnd,
        result: Option<Message>,
        out: &mut Vec<Command>,
    ) {
        let (outcome, how) = match end {
            GoalEnd::Succeeded => (Outcome::Succeeded, "succeeded"),
            GoalEnd::Aborted => (Outcome::Aborted, "was aborted"),
            GoalEnd::Canceled => (Outcome::Canceled, "was cancelled"),
            GoalEnd::Unknown => (Outcome::ServerLost, "is not known to the server"),
        };
        if let Some(flight) = self.flights.land(goal, outcome, how, out) {
            let reason = format!("the goal on `{}` {how}", flight.route.server);
            self.end(
                goal,
                &flight,
                Ending { outcome, message: result.filter(|_| end != GoalEnd::Unknown), reason },
            );
        }
    }

    fn end(&mut self, goal: GoalId, flight: &Flight, ending: Ending) {
        let Some(request) = self.requests.get_mut(&flight.ticket) else { return };
        // A goal that was done before a pause could stop it must not be done again.
        let beat_the_pause = request.flight.is_none() && ending.outcome == Outcome::Succeeded;
        if request.flight == Some(goal) || (beat_the_pause && !flight.is_replaced) {
            request.flight = None;
            request.ending.get_or_insert(ending);
        }
    }

    pub fn on_cancel_answered(
        &mut self,
        goal: GoalId,
        answer: CancelAnswer,
        out: &mut Vec<Command>,
    ) {
        self.flights.on_cancel_answered(goal, answer, out);
    }

    pub fn on_server_up(&mut self, client: EndpointId, now: Now, out: &mut Vec<Command>) {
        self.flights.on_server_up(client, now.steady, out);
    }

    pub fn on_server_down(&mut self, client: EndpointId, out: &mut Vec<Command>) {
        for request in self.requests.values_mut().filter(|request| request.route.client == client) {
            if request.flight.take().is_some() {
                let reason = format!("the action server `{}` went away", request.route.server);
                request.ending = Some(Ending::new(Outcome::ServerLost, reason));
            }
        }
        self.flights.on_server_down(client, out);
    }
}

fn cancel_failed(server: &str) -> Ending {
    Ending::new(
        Outcome::CancelFailed,
        format!("not sent, since a halted goal on `{server}` has not stopped"),
    )
}
