//! Goals that a server may have, and the work of cancelling them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::cancels::{CancelState, CancelStates, Cancels};
use crate::protocol::{CancelAnswer, Command, EndpointId, GoalId};
use crate::robot::Outcome;
use crate::robot::requester::Requester;

/// A cancel or its answer can be lost, so it is repeated: after this long, then twice as long.
const FIRST_REPEAT: Duration = Duration::from_millis(250);

/// How many goals that never ended are remembered, in case their servers turn up again.
const MAX_ABANDONED: usize = 10_000;

/// A node's handle on its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RequestId(pub(super) u64);

pub(super) struct SentGoal {
    pub request: RequestId,
    pub requester: Requester,
    cancel_timeout: Duration,
    /// A newer goal of the same request was sent, for which the server should give this one up.
    pub is_replaced: bool,
    is_accepted: bool,
    /// Cancels sent before the acceptance came, to which "unknown goal" may yet be the answer.
    early_cancels: u32,
    cancel: Option<Cancelling>,
}

struct Cancelling {
    phase: CancelPhase,
    repeat_at: Duration,
    repeat_after: Duration,
    was_refused: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum CancelPhase {
    /// The goal has until then to end.
    Waiting(Duration),
    Overdue,
    /// Its server is gone. If that was only cut off, the goal is cancelled when it is back.
    Lost,
}

pub(super) struct SentGoals {
    goals: BTreeMap<GoalId, SentGoal>,
    next_id: u128,
    pub overdue_count: u64,
    pub cancel_states: CancelStates,
}

impl SentGoal {
    /// How far it has come, in words.
    pub fn progress(&self) -> &'static str {
        match self.phase() {
            None if self.is_accepted => "accepted",
            None => "sent",
            Some(CancelPhase::Waiting(_)) => "cancelling",
            Some(CancelPhase::Overdue) => "cancel overdue",
            Some(CancelPhase::Lost) => "server lost",
        }
    }

    fn send_cancel(
        &mut self,
        goal: GoalId,
        phase: CancelPhase,
        steady: Duration,
        out: &mut Vec<Command>,
    ) {
        let was_refused = self.cancel.as_ref().is_some_and(|cancel| cancel.was_refused);
        self.cancel = Some(Cancelling {
            phase,
            repeat_at: steady + FIRST_REPEAT,
            repeat_after: FIRST_REPEAT,
            was_refused,
        });
        self.early_cancels += u32::from(!self.is_accepted);
        out.push(Command::Cancel { client: self.requester.client, goal });
    }

    fn phase(&self) -> Option<CancelPhase> {
        self.cancel.as_ref().map(|cancel| cancel.phase)
    }

    fn waiting_from(&self, steady: Duration) -> CancelPhase {
        CancelPhase::Waiting(steady.saturating_add(self.cancel_timeout))
    }
}

impl SentGoals {
    pub fn new(seed: u128) -> Self {
        SentGoals {
            goals: BTreeMap::new(),
            next_id: seed,
            overdue_count: 0,
            cancel_states: CancelStates::default(),
        }
    }

    /// The nodes that sent the goals so far are gone, and others have their uids.
    pub fn disown(&mut self) {
        self.goals.values_mut().for_each(|sent| sent.requester.owner = None);
        self.cancel_states.forget_all();
    }

    pub fn get(&self, goal: GoalId) -> Option<&SentGoal> {
        self.goals.get(&goal)
    }

    pub fn newest_first(&self) -> impl Iterator<Item = (&GoalId, &SentGoal)> {
        self.goals.iter().rev()
    }

    pub fn add(
        &mut self,
        request: RequestId,
        requester: Requester,
        cancel_timeout: Duration,
    ) -> GoalId {
        // Never all zeros, which in a cancel request means every goal.
        self.next_id = self.next_id.checked_add(1).unwrap_or(1);
        let goal = GoalId(self.next_id.to_be_bytes());
        log::debug!("sending goal {goal} to `{}`", requester.server);
        self.cancel_states.forget(&requester);
        self.goals.insert(
            goal,
            SentGoal {
                request,
                requester,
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
        if let Some(sent) = self.goals.get_mut(&goal) {
            log::debug!("cancelling goal {goal} on `{}`", sent.requester.server);
            self.cancel_states.note(&sent.requester, CancelState::Pending);
            sent.send_cancel(goal, sent.waiting_from(steady), steady, out);
        }
    }

    /// Marks a goal as replaced, if it has been accepted. Before that, the new goal could overtake it.
    pub fn replace(&mut self, goal: GoalId) -> bool {
        let accepted = self.goals.get_mut(&goal).filter(|sent| sent.is_accepted);
        accepted.map(|sent| sent.is_replaced = true).is_some()
    }

    /// Cancels the replaced goals that have outlived the newest goal of their request.
    pub fn cancel_replaced(
        &mut self,
        has_goal: impl Fn(RequestId) -> bool,
        steady: Duration,
        out: &mut Vec<Command>,
    ) {
        for (goal, sent) in &mut self.goals {
            if sent.is_replaced && sent.cancel.is_none() && !has_goal(sent.request) {
                sent.send_cancel(*goal, sent.waiting_from(steady), steady, out);
            }
        }
    }

    /// A cancel that arrives before the goal is accepted may do nothing, so it is sent again.
    pub fn on_accepted(&mut self, goal: GoalId, steady: Duration, out: &mut Vec<Command>) {
        let Some(sent) = self.goals.get_mut(&goal).filter(|sent| !sent.is_accepted) else {
            return;
        };
        sent.is_accepted = true;
        match sent.phase() {
            Some(phase @ CancelPhase::Waiting(_)) => sent.send_cancel(goal, phase, steady, out),
            Some(CancelPhase::Overdue | CancelPhase::Lost) => {
                log::warn!(
                    "`{}` accepted the halted goal {goal} late; cancelling it",
                    sent.requester.server
                );
                self.cancel_states.note(&sent.requester, CancelState::Pending);
                sent.send_cancel(goal, sent.waiting_from(steady), steady, out);
            }
            None => {}
        }
    }

    /// Forgets a goal that has ended, and tells `how` if it was halted.
    pub fn remove(
        &mut self,
        goal: GoalId,
        outcome: Outcome,
        how: &str,
        out: &mut Vec<Command>,
    ) -> Option<SentGoal> {
        let sent = self.goals.remove(&goal)?;
        if sent.cancel.is_some() {
            log::info!("the halted goal {goal} on `{}` {how}", sent.requester.server);
            self.cancel_states.note(&sent.requester, CancelState::Ended(outcome));
        }
        out.push(Command::Forget { client: sent.requester.client, goal });
        Some(sent)
    }

    pub fn on_cancel_answered(
        &mut self,
        goal: GoalId,
        answer: CancelAnswer,
        out: &mut Vec<Command>,
    ) {
        let Some(SentGoal { requester, is_accepted, early_cancels, cancel: Some(cancel), .. }) =
            self.goals.get_mut(&goal)
        else {
            return;
        };
        match answer {
            // A goal that has just ended is refused too, so this is no failure yet.
            CancelAnswer::Refused
                if *is_accepted && !std::mem::replace(&mut cancel.was_refused, true) =>
            {
                log::info!("`{}` refused to cancel goal {goal}", requester.server);
            }
            CancelAnswer::UnknownGoal if *early_cancels > 0 => *early_cancels -= 1,
            // The server that came back is a new one.
            CancelAnswer::UnknownGoal if *is_accepted && cancel.phase == CancelPhase::Lost => {
                self.remove(goal, Outcome::ServerLost, "ended with its server", out);
            }
            CancelAnswer::Accepted | CancelAnswer::Refused
                if cancel.phase == CancelPhase::Lost && *is_accepted =>
            {
                cancel.phase = CancelPhase::Overdue;
                self.cancel_states.note(requester, CancelState::Overdue);
            }
            _ => {}
        }
    }

    pub fn on_server_down(&mut self, client: EndpointId, out: &mut Vec<Command>) {
        for (goal, sent) in
            self.goals.iter_mut().filter(|(_, sent)| sent.requester.client == client)
        {
            if sent.phase() != Some(CancelPhase::Lost) {
                log::warn!(
                    "`{}` went away with goal {goal}; if it comes back, the goal is cancelled",
                    sent.requester.server
                );
            }
            self.cancel_states.note(&sent.requester, CancelState::Ended(Outcome::ServerLost));
            let never = Duration::MAX;
            sent.cancel = Some(Cancelling {
                phase: CancelPhase::Lost,
                repeat_at: never,
                repeat_after: never,
                was_refused: false,
            });
        }
        self.forget_the_oldest(out);
    }

    pub fn on_server_up(&mut self, client: EndpointId, steady: Duration, out: &mut Vec<Command>) {
        for (goal, sent) in
            self.goals.iter_mut().filter(|(_, sent)| sent.requester.client == client)
        {
            if sent.phase() == Some(CancelPhase::Lost) {
                sent.send_cancel(*goal, CancelPhase::Lost, steady, out);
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
        for (goal, sent) in &mut self.goals {
            let SentGoal { requester, cancel, cancel_timeout, is_accepted, early_cancels, .. } =
                sent;
            let Some(cancel) = cancel else { continue };
            if steady >= cancel.repeat_at {
                cancel.repeat_after = cancel.repeat_after.saturating_mul(2);
                cancel.repeat_at = steady.saturating_add(cancel.repeat_after);
                *early_cancels += u32::from(!*is_accepted);
                out.push(Command::Cancel { client: requester.client, goal: *goal });
            }
            if matches!(cancel.phase, CancelPhase::Waiting(end) if steady >= end) {
                let cause = match (*is_accepted, cancel.was_refused) {
                    (false, _) => {
                        "the server has not answered it, and it is cancelled if it ever does"
                    }
                    (true, true) => "the server refused to cancel it, so it may still be running",
                    (true, false) => "it may still be running",
                };
                let (server, limit) = (&requester.server, cancel_timeout.as_millis());
                log::error!(
                    "the halted goal {goal} on `{server}` did not end within {limit} ms: {cause}"
                );
                cancel.phase = CancelPhase::Overdue;
                self.overdue_count += 1;
                self.cancel_states.note(requester, CancelState::Overdue);
                on_overdue(requester.client);
            }
        }
        self.forget_the_oldest(out);
    }

    fn forget_the_oldest(&mut self, out: &mut Vec<Command>) {
        if self.goals.len() <= MAX_ABANDONED {
            return;
        }
        let is_abandoned = |sent: &SentGoal| {
            matches!(sent.phase(), Some(CancelPhase::Overdue | CancelPhase::Lost))
        };
        let abandoned: Vec<_> = self
            .goals
            .iter()
            .filter(|(_, sent)| is_abandoned(sent))
            .map(|(goal, _)| *goal)
            .collect();
        for goal in &abandoned[..abandoned.len().saturating_sub(MAX_ABANDONED)] {
            self.remove(*goal, Outcome::CancelFailed, "is given up, as too many never ended", out);
        }
    }

    pub fn next_deadline(&self) -> Duration {
        let deadlines =
            self.goals.values().filter_map(|sent| sent.cancel.as_ref()).map(|cancel| match cancel
                .phase
            {
                CancelPhase::Waiting(end) => end.min(cancel.repeat_at),
                CancelPhase::Overdue | CancelPhase::Lost => cancel.repeat_at,
            });
        deadlines.min().unwrap_or(Duration::MAX)
    }

    /// On one server, or on all. An overdue goal that was never accepted holds nothing up: its
    /// request may have been lost, and then it would do so for good.
    pub fn cancels(&self, client: Option<EndpointId>) -> Cancels {
        let goals = self
            .goals
            .values()
            .filter(|sent| client.is_none_or(|client| sent.requester.client == client));
        let states = goals.map(|sent| match sent.phase() {
            Some(CancelPhase::Waiting(_)) => Cancels::Pending,
            Some(CancelPhase::Overdue) if sent.is_accepted => Cancels::Failed,
            _ => Cancels::Done,
        });
        states.max().unwrap_or(Cancels::Done)
    }
}
