//! The goals that nodes want, from the asking to the ending.

use std::collections::BTreeMap;
use std::time::Duration;

use super::cancels::{CancelStates, Cancels};
use super::sent::{RequestId, SentGoal, SentGoals};
use crate::message::Message;
use crate::protocol::{CancelAnswer, Command, EndpointId, GoalEnd, GoalId};
use crate::robot::outcome::deadline;
use crate::robot::requester::Requester;
use crate::robot::{Ending, Now, Outcome, Timeouts};

pub(super) struct GoalRequest {
    pub requester: Requester,
    pub message: Message,
    /// What replaces `message`, once that has been accepted.
    pub update: Option<Message>,
    pub timeouts: Timeouts,
    /// On the steady clock, until the goal is accepted.
    pub accept_by: Duration,
    /// On the tree's clock.
    pub end_by: Duration,
    /// Its goal, from when that is sent until the request is withdrawn or paused.
    pub goal: Option<GoalId>,
    pub is_waiting_for_cancel: bool,
    pub feedback: Option<Message>,
    pub ending: Option<Ending>,
}

pub(crate) struct Goals {
    pub(super) requests: BTreeMap<RequestId, GoalRequest>,
    pub(in crate::robot) sent: SentGoals,
    pub(in crate::robot) request_count: u64,
    pub(super) is_paused: bool,
}

impl Goals {
    /// Goal IDs count up from `seed`, so that a run can be repeated.
    pub fn new(seed: u128) -> Self {
        Goals {
            requests: BTreeMap::new(),
            sent: SentGoals::new(seed),
            request_count: 0,
            is_paused: false,
        }
    }

    /// Asks for a goal, which [`Self::dispatch`] sends once the tick is over.
    pub fn request(
        &mut self,
        requester: Requester,
        message: Message,
        timeouts: Timeouts,
        now: Now,
    ) -> RequestId {
        self.request_count += 1;
        let request = GoalRequest {
            requester,
            message,
            update: None,
            timeouts,
            accept_by: deadline(now.steady, timeouts.server),
            end_by: deadline(now.tree, timeouts.work),
            goal: None,
            is_waiting_for_cancel: false,
            feedback: None,
            ending: None,
        };
        self.requests.insert(RequestId(self.request_count), request);
        RequestId(self.request_count)
    }

    pub fn has_requests(&self) -> bool {
        !self.requests.is_empty()
    }

    pub fn is_open(&self, id: RequestId) -> bool {
        self.requests.contains_key(&id)
    }

    /// The newest feedback, once.
    pub fn take_feedback(&mut self, id: RequestId) -> Option<Message> {
        self.requests.get_mut(&id)?.feedback.take()
    }

    /// How the request ended, which closes it.
    pub fn take_ending(&mut self, id: RequestId) -> Option<Ending> {
        let ending = self.requests.get_mut(&id)?.ending.take()?;
        self.requests.remove(&id);
        Some(ending)
    }

    /// Closes a request, and cancels its goal if that was sent.
    pub fn withdraw(&mut self, id: RequestId, now: Now, out: &mut Vec<Command>) {
        if let Some(goal) = self.requests.remove(&id).and_then(|request| request.goal) {
            self.sent.cancel(goal, now.steady, out);
        }
    }

    /// Withdraws the requests of nodes that are not running, whatever those nodes did or forgot.
    pub fn withdraw_orphans(
        &mut self,
        is_running: impl Fn(u32) -> bool,
        now: Now,
        out: &mut Vec<Command>,
    ) {
        for (_, request) in self
            .requests
            .extract_if(.., |_, request| !request.requester.owner.is_some_and(&is_running))
        {
            if let Some(goal) = request.goal {
                self.sent.cancel(goal, now.steady, out);
            }
        }
    }

    /// Cancels every live goal, and keeps its request for [`Self::resume`].
    pub fn pause(&mut self, now: Now, out: &mut Vec<Command>) {
        self.is_paused = true;
        for goal in self.requests.values_mut().filter_map(|request| request.goal.take()) {
            self.sent.cancel(goal, now.steady, out);
        }
    }

    pub fn resume(&mut self, now: Now) {
        self.is_paused = false;
        for request in self.requests.values_mut() {
            request.accept_by = deadline(now.steady, request.timeouts.server);
        }
    }

    /// Puts a new goal in place of a live one, with no cancel between them. Of several that wait, only the last is sent.
    pub fn update(&mut self, id: RequestId, message: Message) {
        if let Some(request) = self.requests.get_mut(&id) {
            request.update = Some(message);
        }
    }

    /// For the goals that the request sends from now on.
    pub fn limit_acceptance(&mut self, id: RequestId, limit: Duration) {
        self.requests.entry(id).and_modify(|request| request.timeouts.server = limit);
    }

    /// Makes the requests whose update can go now unsent again, for the dispatch that follows.
    fn prepare_updates(
        &mut self,
        is_up: impl Fn(EndpointId) -> bool,
        now: Now,
        out: &mut Vec<Command>,
    ) {
        let Goals { requests, sent, .. } = self;
        let has_goal = |id| requests.get(&id).is_some_and(|request| request.goal.is_some());
        sent.cancel_replaced(has_goal, now.steady, out);

        for request in requests.values_mut().filter(|request| request.update.is_some()) {
            if let Some(goal) = request.goal {
                let client = request.requester.client;
                let is_clear = is_up(client) && sent.cancels_on(client) == Cancels::Done;
                if !is_clear || !sent.replace(goal) {
                    continue;
                }
                request.goal = None;
                request.accept_by = deadline(now.steady, request.timeouts.server);
            }
            if let Some(message) = request.update.take() {
                request.message = message;
            }
        }
    }

    /// Sends the goals that can go now, and says whether the tree needs a tick.
    pub fn dispatch(
        &mut self,
        is_up: impl Fn(EndpointId) -> bool,
        now: Now,
        out: &mut Vec<Command>,
    ) -> bool {
        self.prepare_updates(&is_up, now, out);
        // Sending a goal does not change it.
        let (mut has_ended, mut cancels_by_client) = (false, BTreeMap::new());
        let is_unsent = |request: &GoalRequest| request.goal.is_none() && request.ending.is_none();
        for (id, request) in
            self.requests.iter_mut().filter(|(_, request)| !self.is_paused && is_unsent(request))
        {
            let Requester { client, server, .. } = &request.requester;
            let was_waiting = std::mem::take(&mut request.is_waiting_for_cancel);
            match cancels_by_client.entry(*client).or_insert_with(|| self.sent.cancels_on(*client))
            {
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
                let goal = self.sent.add(*id, request.requester.clone(), request.timeouts.cancel);
                request.goal = Some(goal);
                out.push(Command::SendGoal {
                    client: *client,
                    goal,
                    message: request.message.clone(),
                    cancel_timeout: request.timeouts.cancel,
                });
            }
        }
        has_ended
    }

    /// Acts on the limits that have passed, and says whether the tree needs a tick.
    pub fn expire(&mut self, now: Now, out: &mut Vec<Command>) -> bool {
        let mut needs_tick = false;
        self.sent.expire(now.steady, out, |client| {
            needs_tick = true;
            for request in self.requests.values_mut() {
                if request.is_waiting_for_cancel
                    && request.requester.client == client
                    && !self.is_paused
                {
                    request.ending.get_or_insert_with(|| cancel_failed(&request.requester.server));
                }
            }
        });
        for request in
            self.requests.values_mut().filter(|request| request.ending.is_none() && !self.is_paused)
        {
            let (server, Timeouts { server: to_accept, work, .. }) =
                (&request.requester.server, request.timeouts);
            let (outcome, reason) = if now.steady >= request.accept_by {
                let what = if request.goal.is_some() {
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
            if let Some(goal) = request.goal.take() {
                self.sent.cancel(goal, now.steady, out);
            }
            needs_tick = true;
        }
        needs_tick
    }

    /// When [`Self::expire`] next has work, on the steady clock and on the tree's.
    pub fn next_deadlines(&self) -> (Duration, Duration) {
        let open =
            self.requests.values().filter(|request| request.ending.is_none() && !self.is_paused);
        open.fold((self.sent.next_deadline(), Duration::MAX), |(steady, tree), request| {
            (steady.min(request.accept_by), tree.min(request.end_by))
        })
    }

    /// The state of the halted goals on every server.
    pub fn cancels(&self) -> Cancels {
        self.sent.cancels(|_| true)
    }

    /// The same without the servers that are away, which no cancel can reach.
    pub fn cancels_within_reach(&self) -> Cancels {
        self.sent.cancels(|sent| !sent.is_out_of_reach())
    }

    /// Whether a goal holds anything up because its server has been silent or away.
    pub fn has_goal_in_doubt(&self) -> bool {
        self.sent.cancels(SentGoal::is_in_doubt) != Cancels::Done
    }

    /// How many halted goals have outlasted their limit so far.
    pub fn overdue_count(&self) -> u64 {
        self.sent.overdue_count
    }

    pub fn cancel_states(&self) -> &CancelStates {
        &self.sent.cancel_states
    }

    /// Whether a goal that was sent to that server has not ended.
    pub fn has_goal_on(&self, client: EndpointId) -> bool {
        self.sent.newest_first().any(|(_, sent)| sent.requester.client == client)
    }

    /// For when the tree is replaced: no node of the new one sent the goals that are still out.
    pub fn disown(&mut self) {
        self.sent.disown();
    }

    /// The request that still wants this goal.
    fn request_of(&mut self, goal: GoalId) -> Option<&mut GoalRequest> {
        let id = self.sent.get(goal)?.request;
        self.requests.get_mut(&id).filter(|request| request.goal == Some(goal))
    }

    pub fn on_accepted(&mut self, goal: GoalId, now: Now, out: &mut Vec<Command>) {
        self.sent.on_accepted(goal, now.steady, out);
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
        if let Some(sent) = self.sent.remove(goal, Outcome::Rejected, "was not accepted", out) {
            let reason = format!("`{}` rejected the goal", sent.requester.server);
            self.end(goal, &sent, Ending::new(Outcome::Rejected, reason));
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
        if let Some(sent) = self.sent.remove(goal, outcome, how, out) {
            let reason = format!("the goal on `{}` {how}", sent.requester.server);
            self.end(
                goal,
                &sent,
                Ending { outcome, message: result.filter(|_| end != GoalEnd::Unknown), reason },
            );
        }
    }

    fn end(&mut self, goal: GoalId, sent: &SentGoal, ending: Ending) {
        let Some(request) = self.requests.get_mut(&sent.request) else { return };
        // A goal that was done before a pause could stop it must not be done again.
        let beat_the_pause = request.goal.is_none() && ending.outcome == Outcome::Succeeded;
        if request.goal == Some(goal) || (beat_the_pause && !sent.is_replaced) {
            request.goal = None;
            request.ending.get_or_insert(ending);
        }
    }

    pub fn on_cancel_answered(
        &mut self,
        goal: GoalId,
        answer: CancelAnswer,
        out: &mut Vec<Command>,
    ) {
        self.sent.on_cancel_answered(goal, answer, out);
    }

    pub fn on_server_up(
        &mut self,
        client: EndpointId,
        is_back: bool,
        now: Now,
        out: &mut Vec<Command>,
    ) {
        self.sent.on_server_up(client, is_back, now.steady, out);
    }

    pub fn on_server_down(&mut self, client: EndpointId, now: Now, out: &mut Vec<Command>) {
        for request in
            self.requests.values_mut().filter(|request| request.requester.client == client)
        {
            if request.goal.take().is_some() {
                let reason = format!("the action server `{}` went away", request.requester.server);
                request.ending = Some(Ending::new(Outcome::ServerLost, reason));
            }
        }
        self.sent.on_server_down(client, now.steady, out);
    }
}

fn cancel_failed(server: &str) -> Ending {
    Ending::new(
        Outcome::CancelFailed,
        format!("not sent, since a halted goal on `{server}` has not stopped"),
    )
}
