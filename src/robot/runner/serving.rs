//! Served goals, one at a time.

use super::orders::EXITING;
use super::{RootState, Runner};
use crate::engine::{Status, did_you_mean, nearest};
use crate::message::Message;
use crate::robot::config::OnBusy;
use crate::robot::goals::Cancels;
use crate::robot::protocol::{CallId, Command, EndpointId, GoalEnd, GoalId};
use crate::robot::serve::{Job, Run, loaded_trees};

/// Past this many waiting goals, more are rejected.
const MAX_QUEUE: usize = 1000;

impl Runner {
    fn send(&mut self, command: Command) {
        self.stage.link().commands.push(command);
    }

    pub(super) fn on_goal_requested(
        &mut self,
        endpoint: EndpointId,
        goal: GoalId,
        message: Message,
    ) {
        let server =
            self.mission.servers.iter().find(|server| server.endpoint == endpoint).cloned();
        let is_busy = self.state.is_under_way() || !self.queue.is_empty();
        let accepted = match server {
            _ if self.exit_code.is_some() => Err(EXITING),
            None => Err("the config file no longer serves it"),
            Some(server) if is_busy && server.on_busy == OnBusy::Reject => Err("a tree is running"),
            Some(server) if self.queue.len() >= MAX_QUEUE && server.on_busy == OnBusy::Queue => {
                Err("1,000 goals are waiting")
            }
            // Preempting would undo an operator's pause.
            Some(server)
                if self.state == RootState::Paused && server.on_busy == OnBusy::Preempt =>
            {
                Err("the tree is paused")
            }
            Some(server) => Ok(server),
        };
        self.send(Command::AnswerGoal { server: endpoint, goal, accept: accepted.is_ok() });
        match accepted {
            Ok(server) => {
                if server.on_busy == OnBusy::Preempt {
                    self.abort_queue("a newer goal took its place");
                    self.interrupt(false, "a newer goal took its place");
                }
                self.starts_again = false;
                self.queue.push_back(Job { server, goal, message });
            }
            Err(why) => {
                log::warn!("rejected goal {goal} on `{}`: {why}", self.endpoints()[endpoint.0].name)
            }
        }
    }

    pub(super) fn on_cancel_requested(&mut self, goal: GoalId) {
        let why = "the goal was cancelled";
        if self.run.as_ref().is_some_and(|run| run.job.goal == goal) {
            self.interrupt(true, why);
        } else if let Some(job) =
            self.queue.iter().position(|job| job.goal == goal).and_then(|at| self.queue.remove(at))
        {
            self.send(job.end_unstarted(GoalEnd::Canceled, why));
        }
    }

    pub(super) fn on_trees_requested(&mut self, server: EndpointId, call: CallId) {
        if let Some(response) =
            loaded_trees(&self.endpoints()[server.0].role, &self.mission.tree_ids)
        {
            self.send(Command::Respond { server, call, response });
        }
    }

    pub(super) fn abort_queue(&mut self, why: &str) {
        while let Some(job) = self.queue.pop_front() {
            self.send(job.end_unstarted(GoalEnd::Aborted, why));
        }
    }

    /// Ends the served goal, if there is one, whose tree ended in `state`.
    pub(super) fn end_run(&mut self, state: RootState, is_cancel: bool, why: &str) {
        let Some(run) = self.run.take() else { return };
        let (end, status) = match state {
            RootState::Done(Status::Success) => (GoalEnd::Succeeded, Status::Success),
            RootState::Done(status) => (GoalEnd::Aborted, status),
            RootState::Error => (GoalEnd::Aborted, Status::Idle),
            _ => (if is_cancel { GoalEnd::Canceled } else { GoalEnd::Aborted }, Status::Running),
        };
        self.held_end = Some(run.end(end, status, why, self.stage.tree.blackboard()));
    }

    /// Tells the client of the last goal's end once the robot has stopped, and starts the next.
    pub(super) fn serve_next(&mut self) {
        if self.held_end.is_some() {
            let goals = &self.stage.link_ref().goals;
            let (cancels, overdue) = (goals.cancels(), goals.overdue_count());
            let Some(mut command) = self.held_end.take_if(|_| cancels != Cancels::Pending) else {
                return;
            };
            if let Command::EndGoal { goal, end, .. } = &mut command
                && cancels == Cancels::Failed
                && overdue > self.overdue_before_run
            {
                // Any other end would tell the client that the robot has stopped.
                log::error!(
                    "goal {goal} is aborted, since a goal that its tree sent has not stopped"
                );
                *end = GoalEnd::Aborted;
            }
            self.send(command);
        }
        while !self.state.is_under_way()
            && let Some(job) = self.queue.pop_front()
        {
            self.start_job(job);
        }
    }

    fn start_job(&mut self, job: Job) {
        self.send(Command::ExecuteGoal { server: job.server.endpoint, goal: job.goal });
        let (id, known) = (job.tree(), &self.mission.tree_ids);
        let built = if known.contains(&id) {
            self.rebuild(Some((&id, &job.server.action)))
        } else {
            Err(format!(
                "there is no tree `{id}`{}",
                did_you_mean(nearest(&id, known.iter().map(String::as_str)))
            ))
        };
        match built {
            Ok(slots) => {
                self.overdue_before_run = self.stage.link_ref().goals.overdue_count();
                self.run =
                    slots.map(|slots| Run::start(job, slots, self.stage.tree.blackboard_mut()));
                self.begin();
            }
            Err(why) => self.send(job.end_unstarted(GoalEnd::Aborted, &why)),
        }
    }
}
