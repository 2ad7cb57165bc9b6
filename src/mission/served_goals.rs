//! The goals of served trees, which run one at a time.

use std::collections::VecDeque;
use std::time::Duration;

use super::goal_adapter::{GoalRun, OnOtherGoal, StartFault};
use super::served_actions::{EXECUTE_TREE, ServedAction};
use super::{Refusal, RootState};
use crate::config::OnBusy;
use crate::engine::{Blackboard, FieldPath, Status, Value};
use crate::message::Message;
use crate::protocol::{Command, EndpointId, GoalEnd, GoalId};
use crate::robot::{Cancels, Robot};

/// The names of a result's text for why the goal did not succeed. The first that it has counts.
const REASON_FIELDS: [&str; 6] =
    ["error_msg", "error_message", "error_string", "return_message", "reason", "message"];

/// Past this many waiting goals, more are rejected.
const MAX_QUEUE: usize = 1000;

#[derive(Default)]
pub(super) struct ServedGoals {
    queue: VecDeque<AcceptedGoal>,
    running: Option<RunningGoal>,
    /// The end of a goal, held until the goals that its tree sent have ended.
    held_end: Option<Command>,
    /// The steady time at which that is told all the same, if it is an abort with a limit.
    abort_by: Option<Duration>,
    /// How many halted goals had outlasted their limit when the last goal started.
    overdue_before_run: u64,
}

impl ServedGoals {
    /// Whether `server` takes another goal while the tree is in `state`.
    pub fn admit(&self, server: &ServedAction, state: RootState) -> Result<(), Refusal> {
        let is_other_busy = self.current().is_some_and(|(other, _)| other != server.endpoint);
        match server.on_busy {
            _ if is_other_busy && server.on_other_goal() == OnOtherGoal::IsRejected => {
                Err(Refusal::Busy)
            }
            OnBusy::Reject if state.is_under_way() || self.has_queue() => Err(Refusal::Busy),
            OnBusy::Queue if self.queue.len() >= MAX_QUEUE => Err(Refusal::QueueFull),
            // Preempting would undo an operator's pause.
            OnBusy::Preempt | OnBusy::Update if state == RootState::Paused => Err(Refusal::Paused),
            _ => Ok(()),
        }
    }

    pub fn enqueue(&mut self, goal: AcceptedGoal) {
        self.queue.push_back(goal);
    }

    pub fn has_queue(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn running(&self) -> Option<GoalId> {
        self.running.as_ref().map(|running| running.accepted.goal)
    }

    pub fn holds_end(&self) -> bool {
        self.held_end.is_some()
    }

    /// Whether a goal of that server has yet to be told of its end.
    pub fn has_goal_on(&self, server: EndpointId) -> bool {
        let mut open = self.queue.iter().chain(self.running.iter().map(|run| &run.accepted));
        matches!(self.held_end, Some(Command::EndGoal { server: own, .. }) if own == server)
            || open.any(|goal| goal.server.endpoint == server)
    }

    pub fn cancel_queued(&mut self, goal: GoalId, why: &str, out: &mut Vec<Command>) {
        let place = self.queue.iter().position(|queued| queued.goal == goal);
        let queued = place.and_then(|place| self.queue.remove(place));
        out.extend(queued.map(|queued| queued.end_unstarted(GoalEnd::Canceled, why)));
    }

    pub fn abort_queue(&mut self, why: &str, out: &mut Vec<Command>) {
        out.extend(self.queue.drain(..).map(|queued| queued.end_unstarted(GoalEnd::Aborted, why)));
    }

    /// The server and the tree of the goal that runs, or else of the one that waits.
    pub fn current(&self) -> Option<(EndpointId, &str)> {
        let goal = self.running.as_ref().map(|running| &running.accepted).or(self.queue.front())?;
        Some((goal.server.endpoint, &goal.tree))
    }

    /// The goal to start next. None does while the end of the one before is held, nor under a
    /// running tree unless it updates that.
    pub fn take_next(&mut self, state: RootState) -> Option<AcceptedGoal> {
        let can_update = state == RootState::Running && self.running.is_some();
        self.queue.pop_front_if(|next| {
            self.held_end.is_none()
                && (!state.is_under_way() || can_update && next.server.on_busy == OnBusy::Update)
        })
    }

    /// For a goal that was taken, and cannot start yet.
    pub fn put_back(&mut self, goal: AcceptedGoal) {
        self.queue.push_front(goal);
    }

    /// The steady time at which a wait ends that no event need end.
    pub fn next_deadline(&self) -> Duration {
        let start =
            self.queue.front().and_then(|next| next.start_by).filter(|_| self.held_end.is_none());
        let abort = self.abort_by.filter(|_| self.held_end.is_some());
        start.or(abort).unwrap_or(Duration::MAX)
    }

    /// A goal that runs is aborted, and its tree goes on for the new one.
    pub fn start(&mut self, accepted: AcceptedGoal, run: Box<dyn GoalRun>, robot: &mut Robot) {
        match self.running.replace(RunningGoal { accepted, run }) {
            Some(old) => {
                robot.commands.push(old.accepted.end_unstarted(GoalEnd::Aborted, REPLACED))
            }
            None => self.overdue_before_run = robot.goals.overdue_count(),
        }
    }

    /// After each tick.
    pub fn send_feedback(&mut self, is_running: bool, blackboard: &Blackboard, robot: &mut Robot) {
        let Some(RunningGoal { accepted: AcceptedGoal { server, goal, .. }, run }) =
            &mut self.running
        else {
            return;
        };
        match run.feedback(is_running, blackboard, robot) {
            Ok(feedback) => robot.commands.extend(feedback.map(|feedback| Command::SendFeedback {
                server: server.endpoint,
                goal: *goal,
                feedback,
            })),
            Err(error) => log::error!("`feedback` of `{}` is not sent: {error}", server.name),
        }
    }

    /// Ends the running goal, if there is one, whose tree ended in `state`.
    pub fn end(
        &mut self,
        state: RootState,
        is_cancel: bool,
        why: &str,
        blackboard: &mut Blackboard,
        now: Duration,
    ) {
        let Some(RunningGoal { accepted, mut run }) = self.running.take() else { return };
        let (end, status) = match state {
            RootState::Done(Status::Success) => (GoalEnd::Succeeded, Status::Success),
            RootState::Done(status) => (GoalEnd::Aborted, status),
            RootState::Error => (GoalEnd::Aborted, Status::Idle),
            _ => (if is_cancel { GoalEnd::Canceled } else { GoalEnd::Aborted }, Status::Running),
        };
        let adaptation = accepted.server.adaptation.as_ref().filter(|_| end == GoalEnd::Aborted);
        self.abort_by = adaptation.map(|it| now.saturating_add(it.abort_wait));
        self.held_end = Some(match run.result(end == GoalEnd::Succeeded, blackboard) {
            Ok(result) => accepted.end(end, result, status, why),
            Err(error) => {
                let why = format!("`result` is not of the action's type: {error}");
                log::error!("{why}");
                accepted.end_unstarted(GoalEnd::Aborted, &why)
            }
        });
    }

    /// Tells the client of the last goal's end, once the robot has stopped.
    pub fn release_end(&mut self, robot: &mut Robot) {
        // An abort does not say that the robot has stopped, so it waits for no server that is away.
        let Some(mut command) = self.held_end.take_if(|command| match command {
            _ if self.abort_by.is_some_and(|time| time <= robot.now.steady) => Cancels::Done,
            Command::EndGoal { end: GoalEnd::Aborted, .. } => robot.goals.cancels_within_reach(),
            _ => robot.goals.cancels(),
        } != Cancels::Pending) else {
            return;
        };
        if let Command::EndGoal { goal, end, .. } = &mut command
            && *end != GoalEnd::Aborted
            && robot.goals.cancels() == Cancels::Failed
            && robot.goals.overdue_count() > self.overdue_before_run
        {
            // Any other end would tell the client that the robot has stopped.
            log::error!("goal {goal} is aborted, since a goal that its tree sent has not stopped");
            *end = GoalEnd::Aborted;
        }
        robot.commands.push(command);
    }
}

pub(super) const REPLACED: &str = "a newer goal took its place";

pub(super) struct AcceptedGoal {
    pub server: ServedAction,
    pub goal: GoalId,
    pub message: Message,
    pub tree: String,
    /// Once its tree is built: the steady time until which it may wait to start.
    pub start_by: Option<Duration>,
    /// Whether that wait is for the servers of its tree.
    pub awaits_servers: bool,
}

impl AcceptedGoal {
    /// The end of a goal that has no result of its tree's.
    pub fn end_unstarted(self, end: GoalEnd, why: &str) -> Command {
        self.end_by_fault(end, StartFault::Other, why)
    }

    pub fn end_by_fault(self, end: GoalEnd, fault: StartFault, why: &str) -> Command {
        let result = match &self.server.adaptation {
            Some(adaptation) => adaptation.adapter.unstarted_result(fault),
            None => Message::default(&self.server.action.result),
        };
        self.end(end, result, Status::Idle, why)
    }

    fn end(self, end: GoalEnd, result: Message, status: Status, why: &str) -> Command {
        log::info!("goal {} on `{}`: {why}", self.goal, self.server.name);
        let is_execute_tree = self.server.action.name == EXECUTE_TREE;
        let mut fields = Vec::new();
        fields.extend(
            is_execute_tree.then(|| ("node_status.status".into(), Value::Int(status as i64))),
        );
        let reason = reason_field(&result).filter(|(_, text)| text.is_empty());
        let reason = reason.filter(|_| is_execute_tree || end == GoalEnd::Aborted);
        fields.extend(reason.map(|(path, _)| (path, why.into())));
        let result = result.with(&fields).unwrap_or(result);
        Command::EndGoal { server: self.server.endpoint, goal: self.goal, end, result }
    }
}

/// The field of a result that says why, with its text.
pub(crate) fn reason_field(result: &Message) -> Option<(FieldPath, String)> {
    REASON_FIELDS.iter().map(|name| FieldPath::from(*name)).find_map(|path| {
        match result.get(&path) {
            Ok(Value::Text(text)) => Some((path, text)),
            _ => None,
        }
    })
}

/// A goal whose tree is running.
struct RunningGoal {
    accepted: AcceptedGoal,
    run: Box<dyn GoalRun>,
}
