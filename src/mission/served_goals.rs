//! The goals of served trees, which run one at a time.

use std::collections::VecDeque;

use super::served_actions::{EXECUTE_TREE, RunSlots, ServedAction};
use super::{Refusal, RootState};
use crate::config::OnBusy;
use crate::engine::{Blackboard, FieldPath, Status, Value};
use crate::message::Message;
use crate::protocol::{Command, EndpointId, GoalEnd, GoalId};
use crate::robot::{Cancels, Robot};

/// Past this many waiting goals, more are rejected.
const MAX_QUEUE: usize = 1000;

#[derive(Default)]
pub(super) struct ServedGoals {
    queue: VecDeque<AcceptedGoal>,
    running: Option<RunningGoal>,
    /// The end of a goal, held until the goals that its tree sent have ended.
    held_end: Option<Command>,
    /// How many halted goals had outlasted their limit when the last goal started.
    overdue_before_run: u64,
}

impl ServedGoals {
    /// Whether `server` takes another goal while the tree is in `state`.
    pub fn admit(&self, server: &ServedAction, state: RootState) -> Result<(), Refusal> {
        match server.on_busy {
            OnBusy::Reject if state.is_under_way() || self.has_queue() => Err(Refusal::Busy),
            OnBusy::Queue if self.queue.len() >= MAX_QUEUE => Err(Refusal::QueueFull),
            // Preempting would undo an operator's pause.
            OnBusy::Preempt if state == RootState::Paused => Err(Refusal::Paused),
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

    /// The goal to start next. None does while the end of the one before is held.
    pub fn take_next(&mut self) -> Option<AcceptedGoal> {
        self.queue.pop_front_if(|_| self.held_end.is_none())
    }

    pub fn start(
        &mut self,
        goal: AcceptedGoal,
        slots: RunSlots,
        robot: &Robot,
        blackboard: &mut Blackboard,
    ) {
        self.overdue_before_run = robot.goals.overdue_count();
        self.running = Some(RunningGoal::start(goal, slots, blackboard));
    }

    /// The feedback to publish, if the tree has written it since the last call.
    pub fn feedback(&mut self, blackboard: &Blackboard) -> Option<Command> {
        self.running.as_mut()?.feedback(blackboard)
    }

    /// Ends the running goal, if there is one, whose tree ended in `state`.
    pub fn end(&mut self, state: RootState, is_cancel: bool, why: &str, blackboard: &Blackboard) {
        let Some(running) = self.running.take() else { return };
        let (end, status) = match state {
            RootState::Done(Status::Success) => (GoalEnd::Succeeded, Status::Success),
            RootState::Done(status) => (GoalEnd::Aborted, status),
            RootState::Error => (GoalEnd::Aborted, Status::Idle),
            _ => (if is_cancel { GoalEnd::Canceled } else { GoalEnd::Aborted }, Status::Running),
        };
        self.held_end = Some(running.end(end, status, why, blackboard));
    }

    /// Tells the client of the last goal's end, once the robot has stopped.
    pub fn release_end(&mut self, robot: &mut Robot) {
        // An abort does not say that the robot has stopped, so it waits for no server that is away.
        let Some(mut command) = self.held_end.take_if(|command| match command {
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

pub(super) struct AcceptedGoal {
    pub server: ServedAction,
    pub goal: GoalId,
    pub message: Message,
}

impl AcceptedGoal {
    pub fn tree(&self) -> String {
        let named = || {
            self.message
                .get(&FieldPath::from("target_tree"))
                .map(|id| id.to_string())
                .unwrap_or_default()
        };
        self.server.tree.clone().unwrap_or_else(named)
    }

    /// The end of a goal whose tree never ran.
    pub fn end_unstarted(self, end: GoalEnd, why: &str) -> Command {
        let result = Message::default(&self.server.action.result);
        self.end(end, result, Status::Idle, why)
    }

    fn end(self, end: GoalEnd, mut result: Message, status: Status, why: &str) -> Command {
        log::info!("goal {} on `{}`: {why}", self.goal, self.server.name);
        if self.server.action.name == EXECUTE_TREE {
            let mut fields =
                vec![(FieldPath::from("node_status.status"), Value::Int(status as i64))];
            let text = FieldPath::from("return_message");
            if result.get(&text).is_ok_and(|text| text.as_str() == Some("")) {
                fields.push((text, why.into()));
            }
            result = result.with(&fields).unwrap_or(result);
        }
        Command::EndGoal { server: self.server.endpoint, goal: self.goal, end, result }
    }
}

/// A goal whose tree is running.
struct RunningGoal {
    accepted: AcceptedGoal,
    slots: RunSlots,
    feedback_writes: Option<u64>,
}

impl RunningGoal {
    pub fn start(
        accepted: AcceptedGoal,
        slots: RunSlots,
        blackboard: &mut Blackboard,
    ) -> RunningGoal {
        blackboard.replace(slots.goal, accepted.message.clone().into());
        RunningGoal {
            accepted,
            slots,
            feedback_writes: blackboard.stamp_of(slots.feedback).map(|stamp| stamp.writes),
        }
    }

    pub fn feedback(&mut self, blackboard: &Blackboard) -> Option<Command> {
        let writes = blackboard.stamp_of(self.slots.feedback)?.writes;
        if self.feedback_writes.replace(writes) == Some(writes) {
            return None;
        }
        let AcceptedGoal { server, goal, .. } = &self.accepted;
        let feedback =
            Message::from_value(&server.action.feedback, blackboard.held(self.slots.feedback)?);
        let feedback = feedback
            .map_err(|error| log::error!("`feedback` of `{}` is not sent: {error}", server.name))
            .ok()?;
        Some(Command::SendFeedback { server: server.endpoint, goal: *goal, feedback })
    }

    /// `status` is the root's last, and `why` says how the run ended.
    pub fn end(self, end: GoalEnd, status: Status, why: &str, blackboard: &Blackboard) -> Command {
        let schema = &self.accepted.server.action.result;
        match blackboard
            .held(self.slots.result)
            .map_or(Ok(Message::default(schema)), |result| Message::from_value(schema, result))
        {
            Ok(result) => self.accepted.end(end, result, status, why),
            Err(error) => {
                let why = format!("`result` is not of the action's type: {error}");
                log::error!("{why}");
                self.accepted.end_unstarted(GoalEnd::Aborted, &why)
            }
        }
    }
}
