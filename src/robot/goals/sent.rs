//! Goals that a server may have, and the work of cancelling them.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cancels::{CancelState, CancelStates, Cancels};
use crate::protocol::stored::hex;
use crate::protocol::{CancelAnswer, Command, EndpointId, GoalId};
use crate::robot::Outcome;
use crate::robot::requester::Requester;

/// A cancel or its answer can be lost, so it is repeated: after this long, then twice as long.
const FIRST_REPEAT: Duration = Duration::from_millis(250);

/// How many goals that never ended are remembered, in case their servers turn up again.
const MAX_ABANDONED: usize = 10_000;

/// A node's handle on its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct RequestId(pub(super) u64);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::robot) struct SentGoal {
    pub request: RequestId,
    pub requester: Requester,
    cancel_timeout: Duration,
    /// A newer goal of the same request was sent, for which the server should give this one up.
    pub is_replaced: bool,
    is_accepted: bool,
    /// The server has said that it does not know the goal, which it had not accepted.
    is_disowned: bool,
    contact: Contact,
    /// Cancels sent before the acceptance came, to which "unknown goal" may yet be the answer.
    early_cancels: u32,
    cancel: Option<Cancelling>,
}

/// Whether a goal's server has stayed within reach.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Contact {
    Unbroken,
    /// It may only be cut off, and go on with the goal.
    Lost,
    Restored,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Cancelling {
    phase: CancelPhase,
    repeat_at: Duration,
    repeat_after: Duration,
    was_refused: bool,
}

#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum CancelPhase {
    /// The goal has until then to end.
    Waiting(Duration),
    Overdue,
    /// The server that is there now does not have it. It holds nothing up, and is cancelled all the
    /// same.
    Dismissed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::robot) struct SentGoals {
    goals: BTreeMap<GoalId, SentGoal>,
    #[serde(with = "hex")]
    next_id: u128,
    pub overdue_count: u64,
    #[serde(skip)]
    pub cancel_states: CancelStates,
}

impl SentGoal {
    /// How far it has come, in words.
    pub fn progress(&self) -> &'static str {
        match self.phase() {
            None if self.is_accepted => "accepted",
            None => "sent",
            Some(CancelPhase::Dismissed) => "server lost",
            Some(_) if self.is_out_of_reach() => "server lost",
            Some(CancelPhase::Waiting(_)) => "cancelling",
            Some(CancelPhase::Overdue) => "cancel overdue",
        }
    }

    pub fn is_out_of_reach(&self) -> bool {
        self.contact == Contact::Lost
    }

    /// Whether it holds anything up because its server has been silent or away.
    pub fn is_in_doubt(&self) -> bool {
        match self.state() {
            Cancels::Done => false,
            state => {
                self.contact != Contact::Unbroken || state == Cancels::Failed && !self.is_accepted
            }
        }
    }

    /// Silence proves nothing: the goal may have arrived, and only its acceptance been lost.
    fn state(&self) -> Cancels {
        match self.phase() {
            Some(CancelPhase::Waiting(_)) => Cancels::Pending,
            Some(CancelPhase::Overdue) if self.is_accepted || !self.is_disowned => Cancels::Failed,
            _ => Cancels::Done,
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
        let (repeat_at, repeat_after) = (steady + FIRST_REPEAT, FIRST_REPEAT);
        self.cancel = Some(Cancelling { phase, repeat_at, repeat_after, was_refused });
        self.early_cancels += u32::from(!self.is_accepted);
        out.push(Command::Cancel { client: self.requester.client, goal });
    }

    fn phase(&self) -> Option<CancelPhase> {
        self.cancel.as_ref().map(|cancel| cancel.phase)
    }

    fn waiting_from(&self, steady: Duration) -> CancelPhase {
        CancelPhase::Waiting(steady.saturating_add(self.cancel_timeout))
    }

    fn log_overdue(&self, goal: GoalId) {
        let was_refused = self.cancel.as_ref().is_some_and(|cancel| cancel.was_refused);
        let cause = match (self.is_accepted, was_refused) {
            _ if self.is_out_of_reach() => "the server is out of reach, so it may still be running",
            (false, _) => "the server has not answered it, and it is cancelled if it ever does",
            (true, true) => "the server refused to cancel it, so it may still be running",
            (true, false) => "it may still be running",
        };
        let (server, limit) = (&self.requester.server, self.cancel_timeout.as_millis());
        log::error!("the halted goal {goal} on `{server}` did not end within {limit} ms: {cause}");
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

    /// Gives each goal the client that `own` says, and drops those that have none.
    pub fn renumber(&mut self, own: impl Fn(EndpointId) -> Option<EndpointId>) {
        self.goals.retain(|_, sent| {
            own(sent.requester.client).map(|id| sent.requester.client = id).is_some()
        });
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
                is_disowned: false,
                contact: Contact::Unbroken,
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
            Some(CancelPhase::Overdue | CancelPhase::Dismissed) => {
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
        let Some(sent) = self.goals.get_mut(&goal) else { return };
        let Some(cancel) = &mut sent.cancel else { return };
        match answer {
            // A goal that has just ended is refused too, so this is no failure yet.
            CancelAnswer::Refused
                if sent.is_accepted && !std::mem::replace(&mut cancel.was_refused, true) =>
            {
                log::info!("`{}` refused to cancel goal {goal}", sent.requester.server);
            }
            CancelAnswer::UnknownGoal if !sent.is_accepted => {
                sent.early_cancels = sent.early_cancels.saturating_sub(1);
                sent.is_disowned = true;
                if sent.contact == Contact::Restored {
                    cancel.phase = CancelPhase::Dismissed;
                    self.cancel_states
                        .note(&sent.requester, CancelState::Ended(Outcome::ServerLost));
                }
            }
            CancelAnswer::UnknownGoal if sent.early_cancels > 0 => sent.early_cancels -= 1,
            // A server may accept a goal a moment before it can look it up, but not this long before.
            CancelAnswer::UnknownGoal
                if sent.contact != Contact::Unbroken || cancel.phase == CancelPhase::Overdue =>
            {
                self.remove(goal, Outcome::ServerLost, "is not known to the server", out);
            }
            CancelAnswer::Accepted | CancelAnswer::Refused
                if cancel.phase == CancelPhase::Dismissed && sent.is_accepted =>
            {
                cancel.phase = CancelPhase::Overdue;
                self.cancel_states.note(&sent.requester, CancelState::Overdue);
            }
            _ => {}
        }
    }

    /// Nothing can be sent now, but the limit on the goal's end runs as for any halt.
    pub fn on_server_down(&mut self, client: EndpointId, steady: Duration, out: &mut Vec<Command>) {
        for (goal, sent) in
            self.goals.iter_mut().filter(|(_, sent)| sent.requester.client == client)
        {
            if !sent.is_out_of_reach() && sent.phase() != Some(CancelPhase::Dismissed) {
                log::warn!(
                    "`{}` went away with goal {goal}; if it comes back, the goal is cancelled",
                    sent.requester.server
                );
            }
            self.cancel_states.note(&sent.requester, CancelState::Ended(Outcome::ServerLost));
            let (phase, never) = (sent.phase().unwrap_or(sent.waiting_from(steady)), Duration::MAX);
            sent.cancel = Some(Cancelling {
                phase,
                repeat_at: never,
                repeat_after: never,
                was_refused: false,
            });
            sent.contact = Contact::Lost;
        }
        self.forget_the_oldest(out);
    }

    /// The server that `is_back` gets the whole limit to end its goals. A new one has none of them.
    pub fn on_server_up(
        &mut self,
        client: EndpointId,
        is_back: bool,
        steady: Duration,
        out: &mut Vec<Command>,
    ) {
        let is_lost_here =
            |sent: &SentGoal| sent.requester.client == client && sent.is_out_of_reach();
        for (goal, sent) in self.goals.iter_mut().filter(|(_, sent)| is_lost_here(sent)) {
            let mut phase = CancelPhase::Dismissed;
            if is_back && sent.phase() != Some(CancelPhase::Dismissed) {
                self.cancel_states.note(&sent.requester, CancelState::Pending);
                phase = sent.waiting_from(steady);
            }
            sent.contact = Contact::Restored;
            sent.send_cancel(*goal, phase, steady, out);
        }
    }

    /// Repeats the cancels that are due, and calls `on_overdue` for each goal that outlasts its limit
    /// on a server within reach.
    pub fn expire(
        &mut self,
        steady: Duration,
        out: &mut Vec<Command>,
        mut on_overdue: impl FnMut(EndpointId),
    ) {
        for (goal, sent) in &mut self.goals {
            let Some(cancel) = &mut sent.cancel else { continue };
            if steady >= cancel.repeat_at {
                cancel.repeat_after = cancel.repeat_after.saturating_mul(2);
                cancel.repeat_at = steady.saturating_add(cancel.repeat_after);
                sent.early_cancels += u32::from(!sent.is_accepted);
                out.push(Command::Cancel { client: sent.requester.client, goal: *goal });
            }
            if matches!(cancel.phase, CancelPhase::Waiting(end) if steady >= end) {
                cancel.phase = CancelPhase::Overdue;
                sent.log_overdue(*goal);
                self.overdue_count += 1;
                if !sent.is_out_of_reach() {
                    self.cancel_states.note(&sent.requester, CancelState::Overdue);
                    on_overdue(sent.requester.client);
                }
            }
        }
        self.forget_the_oldest(out);
    }

    fn forget_the_oldest(&mut self, out: &mut Vec<Command>) {
        if self.goals.len() <= MAX_ABANDONED {
            return;
        }
        let is_abandoned = |sent: &SentGoal| {
            matches!(sent.phase(), Some(CancelPhase::Overdue | CancelPhase::Dismissed))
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
                CancelPhase::Overdue | CancelPhase::Dismissed => cancel.repeat_at,
            });
        deadlines.min().unwrap_or(Duration::MAX)
    }

    /// The worst state of the goals that count.
    pub fn cancels(&self, counts: impl Fn(&SentGoal) -> bool) -> Cancels {
        let states = self.goals.values().filter(|sent| counts(sent)).map(SentGoal::state);
        states.max().unwrap_or(Cancels::Done)
    }

    /// What a new goal for that server waits for. While the server is away, it waits for that first.
    pub fn cancels_on(&self, client: EndpointId) -> Cancels {
        self.cancels(|sent| sent.requester.client == client && !sent.is_out_of_reach())
    }
}
