//! How a built-in server, such as Nav2's navigator, turns goals into entries and entries into results.
//!
//! The config file's `serve` needs none of this: its trees read and write the messages themselves.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::{Blackboard, Result, Value};
use crate::message::Message;
use crate::protocol::EndpointId;
use crate::robot::Robot;

#[derive(Clone)]
pub(crate) struct Adaptation {
    pub adapter: Arc<dyn GoalAdapter>,
    /// Each message there is a goal.
    pub goal_topic: Option<EndpointId>,
    /// How long a goal waits for [`GoalAdapter::entries_for`] to succeed.
    pub start_wait: Duration,
    /// How long it waits for the servers of a tree that it names.
    pub server_wait: Duration,
    /// How long an abort waits for the goals that the tree has halted.
    pub abort_wait: Duration,
    /// Whether a tree's file is read for each goal, and not only when its name changes.
    pub always_reads: bool,
    /// What a goal does to the goal of another action.
    pub on_other_goal: OnOtherGoal,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnOtherGoal {
    IsAborted,
    IsRejected,
    Preempts,
}

/// Why a goal's tree never ran for it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StartFault {
    Tree,
    Entries,
    Other,
}

pub(crate) trait GoalAdapter: Send + Sync {
    /// The root entries that a goal starts with, also under a tree that runs already.
    fn entries_for(&self, goal: &Message, robot: &Robot) -> Result<Vec<(String, Value)>>;

    fn begin(self: Arc<Self>, robot: &Robot) -> Box<dyn GoalRun>;

    fn unstarted_result(&self, fault: StartFault) -> Message;

    /// The goal that a message on the topic stands for.
    fn goal_of(&self, message: &Message) -> Result<Message>;

    /// Whether a tree can be put to use while that server is missing.
    fn is_optional(&self, server: &str) -> bool;
}

/// What one goal's client is told.
pub(crate) trait GoalRun: Send {
    /// After each tick.
    fn feedback(
        &mut self,
        is_running: bool,
        blackboard: &Blackboard,
        robot: &Robot,
    ) -> Result<Option<Message>>;

    fn result(&mut self, has_succeeded: bool, blackboard: &mut Blackboard) -> Result<Message>;
}
