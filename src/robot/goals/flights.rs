//! Goals that a server may have, and the work of cancelling them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Fate, Fates, Route, Ticket};
use crate::robot::Outcome;
use crate::robot::calls::NO_OWNER;
use crate::robot::protocol::{CancelAnswer, Command, EndpointId, GoalId};

/// A cancel or its answer can be lost, so it is repeated: after this long, then twice as long.
const FIRST_REPEAT: Duration = Duration::from_millis(250);

/// How many goals that never ended are remembered, in case their servers turn up again.
const MAX_ABANDONED: usize = 10_000;

pub(super) struct Flight {
    pub ticket: Ticket,
    pub route: Route,
    cancel_timeout: Duration,
    /// A newer goal of the same request was sent, for which the server should give this one up.
    pub is_replaced: bool,
    is_accepted: bool,
    /// Cancels sent before the acceptance came, to which "unknown goal" may yet be the answer.
    early_cancels: u32,
    cancel: Option<Cancel>,
}

struct Cancel {
    stage: Stage,
    repeat_at: Duration,
    repeat_after: Duration,
    was_refused: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// The goal has until then to end.
    Waiting(Duration),
    Overdue,
    /// Its server is gone. If that was only cut off, the goal is cancelled when it is back.
    Lost,
}

/// The state of the halted goals, worst last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::robot) enum Cancels {
    Done,
    /// One is past its limit, and its server is known to have it.
    Failed,
    /// One still has time to end.
    Pending,
}

pub(super) struct Flights {
    flights: BTreeMap<GoalId, Flight>,
    next_id: u128,
    pub overdue_count: u64,
    pub fates: Fates,
}

impl Flight {
    /// How far it has come, in words.
    pub fn progress(&self) -> &'static str {
        match self.stage() {
            None if self.is_accepted => "accepted",
            None => "sent",
            Some(Stage::Waiting(_)) => "cancelling",
            Some(Stage::Overdue) => "cancel overdue",
            Some(Stage::Lost) => "server lost",
        }
    }

    fn send_cancel(
        &mut self,
        goal: GoalId,
        stage: Stage,
        steady: Duration,
        out: &mut Vec<Command>,
    ) {
        let was_refused = self.cancel.as_ref().is_some_and(|cancel| cancel.was_refused);
        self.cancel = Some(Cancel {
            stage,
            repeat_at: steady + FIRST_REPEAT,
            repeat_after: FIRST_REPEAT,
            was_refused,
        });
        self.early_cancels += u32::from(!self.is_accepted);
        out.push(Command::Cancel { client: self.route.client, goal });
    }

    fn stage(&self) -> Option<Stage> {
        self.cancel.as_ref().map(|cancel| cancel.stage)
    }

    fn waiting_from(&self, steady: Duration) -> Stage {
        Stage::Waiting(steady.saturating_add(self.cancel_timeout))
    }
}

impl Flights {
    pub fn new(seed: u128) -> Self {
        Flights {
            flights: BTreeMap::new(),
            next_id: seed,
            overdue_count: 0,
            fates: Fates::default(),
        }
    }

    /// The nodes that sent the goals so far are gone, and others have their uids.
    pub fn disown(&mut self) {
        self.flights.values_mut().for_each(|flight| flight.route.owner = NO_OWNER);
        self.fates.forget_all();
    }

    pub fn get(&self, goal: GoalId) -> Option<&Flight> {
        self.flights.get(&goal)
    }

    pub fn newest_first(&self) -> impl Iterator<Item = (&GoalId, &Flight)> {
        self.flights.iter().rev()
    }

    pub fn launch(&mut self, ticket: Ticket, route: Route, cancel_timeout: Duration) -> GoalId {
        // Never all zeros, which in a cancel request means every goal.
        self.next_id = self.next_id.checked_add(1).unwrap_or(1);
        let goal = GoalId(self.next_id.to_be_bytes());
        log::debug!("sending goal {goal} to `{}`", route.server);
        self.fates.forget(&route);
        self.flights.insert(
            goal,
            Flight {
                ticket,
                route,
                cancel_timeout,
                is_replaced: false,
                is_accepted: false,
                early_cancels: 0,
                cancel: None,
            },
        );
        goal
    }

    pub fn cancel(&mut self, goal: GoalId, steady: Duration, out: &mut Vec<Command>) {
        if let Some(flight) = self.flights.get_mut(&goal) {
            log::debug!("cancelling goal {goal} on `{}`", flight.route.server);
            self.fates.note(&flight.route, Fate::Pending);
            flight.send_cancel(goal, flight.waiting_from(steady), steady, out);
        }
    }

    /// Marks a goal as replaced, if it has been accepted. Before that, the new goal could overtake it.
    pub fn replace(&mut self, goal: GoalId) -> bool {
        let accepted = self.flights.get_mut(&goal).filter(|flight| flight.is_accepted);
        accepted.map(|flight| flight.is_replaced = true).is_some()
    }

    /// Cancels the replaced goals that have outlived the newest goal of their request.
    pub fn cancel_replaced(
        &mut self,
        has_goal: impl Fn(Ticket) -> bool,
        steady: Duration,
        out: &mut Vec<Command>,
    ) {
        for (goal, flight) in &mut self.flights {
            if flight.is_replaced && flight.cancel.is_none() && !has_goal(flight.ticket) {
                flight.send_cancel(*goal, flight.waiting_from(steady), steady, out);
            }
        }
    }

    /// A cancel that arrives before the goal is accepted may do nothing, so it is sent again.
    pub fn on_accepted(&mut self, goal: GoalId, steady: Duration, out: &mut Vec<Command>) {
        let Some(flight) = self.flights.get_mut(&goal).filter(|flight| !flight.is_accepted) else {
            return;
        };
        flight.is_accepted = true;
        match flight.stage() {
            Some(stage @ Stage::Waiting(_)) => flight.send_cancel(goal, stage, steady, out),
            Some(Stage::Overdue | Stage::Lost) => {
                log::warn!(
                    "`{}` accepted the halted goal {goal} late; cancelling it",
                    flight.route.server
                );
                self.fates.note(&flight.route, Fate::Pending);
                flight.send_cancel(goal, flight.waiting_from(steady), steady, out);
            }
            None => {}
        }
    }

    /// Forgets a goal that has ended, and tells `how` if it was halted.
    pub fn land(
        &mut self,
        goal: GoalId,
        outcome: Outcome,
        how: &str,
        out: &mut Vec<Command>,
    ) -> Option<Flight> {
        let flight = self.flights.remove(&goal)?;
        if flight.cancel.is_some() {
            log::info!("the halted goal {goal} on `{}` {how}", flight.route.server);
            self.fates.note(&flight.route, Fate::Ended(outcome));
        }
        out.push(Command::Forget { client: flight.route.client, goal });
        Some(flight)
    }

    pub fn on_cancel_answered(
        &mut self,
        goal: GoalId,
        answer: CancelAnswer,
        out: &mut Vec<Command>,
    ) {
        let Some(Flight { route, is_accepted, early_cancels, cancel: Some(cancel), .. }) =
            self.flights.get_mut(&goal)
        else {
            return;
        };
        match answer {
            // A goal that has just ended is refused too, so this is no failure yet.
            CancelAnswer::Refused
                if *is_accepted && !std::mem::replace(&mut cancel.was_refused, true) =>
            {
                log::info!("`{}` refused to cancel goal {goal}", route.server);
            }
            CancelAnswer::UnknownGoal if *early_cancels > 0 => *early_cancels -= 1,
            // The server that came back is a new one.
            CancelAnswer::UnknownGoal if *is_accepted && cancel.stage == Stage::Lost => {
                self.land(goal, Outcome::ServerLost, "ended with its server", out);
            }
            CancelAnswer::Accepted | CancelAnswer::Refused
                if cancel.stage == Stage::Lost && *is_accepted =>
            {
                cancel.stage = Stage::Overdue;
                self.fates.note(route, Fate::Overdue);
            }
            _ => {}
        }
    }

    pub fn on_server_down(&mut self, client: EndpointId, out: &mut Vec<Command>) {
        for (goal, flight) in
            self.flights.iter_mut().filter(|(_, flight)| flight.route.client == client)
        {
            if flight.stage() != Some(Stage::Lost) {
                log::warn!(
                    "`{}` went away with goal {goal}; if it comes back, the goal is cancelled",
                    flight.route.server
                );
            }
            self.fates.note(&flight.route, Fate::Ended(Outcome::ServerLost));
            let never = Duration::MAX;
            flight.cancel = Some(Cancel {
                stage: Stage::Lost,
                repeat_at: never,
                repeat_after: never,
                was_refused: false,
            });
        }
        self.forget_the_oldest(out);
    }

    pub fn on_server_up(&mut self, client: EndpointId, steady: Duration, out: &mut Vec<Command>) {
        for (goal, flight) in
            self.flights.iter_mut().filter(|(_, flight)| flight.route.client == client)
        {
            if flight.stage() == Some(Stage::Lost) {
                flight.send_cancel(*goal, Stage::Lost, steady, out);
            }
        }
    }

    /// Repeats the cancels that are due, and calls `on_overdue` for each goal that outlasts its limit.
    pub fn expire(
        &mut self,
        steady: Duration,
        out: &mut Vec<Command>,
        mut on_overdue: impl FnMut(EndpointId),
    ) {
        for (goal, flight) in &mut self.flights {
            let Flight { route, cancel, cancel_timeout, is_accepted, early_cancels, .. } = flight;
            let Some(cancel) = cancel else { continue };
            if steady >= cancel.repeat_at {
                cancel.repeat_after = cancel.repeat_after.saturating_mul(2);
                cancel.repeat_at = steady.saturating_add(cancel.repeat_after);
                *early_cancels += u32::from(!*is_accepted);
                out.push(Command::Cancel { client: route.client, goal: *goal });
            }
            if matches!(cancel.stage, Stage::Waiting(end) if steady >= end) {
                let cause = match (*is_accepted, cancel.was_refused) {
                    (false, _) => {
                        "the server has not answered it, and it is cancelled if it ever does"
                    }
                    (true, true) => "the server refused to cancel it, so it may still be running",
                    (true, false) => "it may still be running",
                };
                let (server, limit) = (&route.server, cancel_timeout.as_millis());
                log::error!(
                    "the halted goal {goal} on `{server}` did not end within {limit} ms: {cause}"
                );
                cancel.stage = Stage::Overdue;
                self.overdue_count += 1;
                self.fates.note(route, Fate::Overdue);
                on_overdue(route.client);
            }
        }
        self.forget_the_oldest(out);
    }

    fn forget_the_oldest(&mut self, out: &mut Vec<Command>) {
        if self.flights.len() <= MAX_ABANDONED {
            return;
        }
        let is_abandoned =
            |flight: &Flight| matches!(flight.stage(), Some(Stage::Overdue | Stage::Lost));
        let abandoned: Vec<_> = self
            .flights
            .iter()
            .filter(|(_, flight)| is_abandoned(flight))
            .map(|(goal, _)| *goal)
            .collect();
        for goal in &abandoned[..abandoned.len().saturating_sub(MAX_ABANDONED)] {
            self.land(*goal, Outcome::CancelFailed, "is given up, as too many never ended", out);
        }
    }

    pub fn next_deadline(&self) -> Duration {
        let deadlines =
            self.flights.values().filter_map(|flight| flight.cancel.as_ref()).map(|cancel| {
                match cancel.stage {
                    Stage::Waiting(end) => end.min(cancel.repeat_at),
                    Stage::Overdue | Stage::Lost => cancel.repeat_at,
                }
            });
        deadlines.min().unwrap_or(Duration::MAX)
    }

    /// On one server, or on all. An overdue goal that was never accepted holds nothing up: its
    /// request may have been lost, and then it would do so for good.
    pub fn cancels(&self, client: Option<EndpointId>) -> Cancels {
        let flights = self
            .flights
            .values()
            .filter(|flight| client.is_none_or(|client| flight.route.client == client));
        let states = flights.map(|flight| match flight.stage() {
            Some(Stage::Waiting(_)) => Cancels::Pending,
            Some(Stage::Overdue) if flight.is_accepted => Cancels::Failed,
            _ => Cancels::Done,
        });
        states.max().unwrap_or(Cancels::Done)
    }
}
