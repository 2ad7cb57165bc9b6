//! What a host can learn of a mission. Nothing here changes what the mission does.

use std::collections::BTreeSet;
use std::task::Waker;
use std::time::Duration;

use super::{Mission, NamedChange, NodeError, NodeNames, NodeState, RootState, Sources};
use crate::config::OnBusy;
use crate::engine::{Expression, Result, Slot, Stopwatch, TimeSpent, Tree, Value};
use crate::load::Files;
use crate::protocol::{Command, EndpointId};
use crate::robot::{CancelState, Cancels, Endpoints, LiveGoal};
use crate::script::{Probe, Script};

impl Mission {
    pub fn take_commands(&mut self) -> impl Iterator<Item = Command> {
        self.active.robot_mut().commands.drain(..)
    }

    /// Each state since the last call, the first IDLE included.
    pub fn take_state_changes(&mut self) -> impl Iterator<Item = RootState> {
        self.states.changes.drain(..)
    }

    /// The transitions since the last call: a list for each tick or halt that had any.
    pub fn take_transitions(&mut self) -> impl Iterator<Item = Vec<NamedChange>> {
        self.active.transitions.drain(..)
    }

    /// The first error in a tick since the last call.
    pub fn take_error(&mut self) -> Option<NodeError> {
        self.active.error.take()
    }

    /// Has `waker` called, from any thread, when a node wants a step.
    pub fn set_waker(&mut self, waker: Waker) {
        self.active.set_waker(waker);
    }

    /// From now on, [`Self::take_time_spent`] tells which nodes take the time.
    pub fn time_nodes(&mut self, stopwatch: Stopwatch) {
        self.active.time_nodes(stopwatch);
    }

    /// The time that the tree's nodes have taken since the last call.
    pub fn take_time_spent(&mut self) -> TimeSpent {
        self.active.tree.take_time_spent()
    }

    pub fn tick_period(&self) -> Duration {
        self.schedule.period
    }

    /// The root entries that the config file's `keep` lists.
    pub fn kept_keys(&self) -> &[String] {
        &self.project.kept_keys
    }

    /// The readings of the ROS clock and of the steady one, at either of which to step again.
    pub fn next_step(&self) -> (Option<Duration>, Option<Duration>) {
        let (robot, tree, never) = (self.active.robot(), &self.active.tree, Duration::MAX);
        let (steady, goal_timer) = robot.next_deadlines();
        let mut steady = steady.min(self.next_serving_deadline());
        let mut due = if self.schedule.will_start { self.schedule.next_tick } else { never };
        if self.state() == RootState::Running {
            if let Some(end) = self.topics.wait_end(robot) {
                steady = steady.min(end);
            } else {
                let timer = tree.next_timer().unwrap_or(never).min(goal_timer);
                let regular = if self.schedule.needs_tick {
                    robot.now.robot
                } else {
                    self.schedule.next_tick
                };
                due = regular.min(timer.saturating_add(robot.now.robot - robot.now.tree));
            }
        }
        self.clock.readings_at(due.min(self.topics.next_expiry(robot, tree.blackboard())), steady)
    }

    /// Whether a message on that topic can wait for the next tick. As Nav2's, the navigator reads tf
    /// and odometry at its own pace, since a tick for each message would double its work.
    pub fn only_samples(&self, topic: EndpointId) -> bool {
        const LONGEST_WAIT: Duration = Duration::from_millis(20);
        self.settings.sources.navigator.is_some()
            && self.state() == RootState::Running
            && self.schedule.period <= LONGEST_WAIT
            && self.endpoints().is_stream(topic)
    }

    /// The code to exit with, once the run is over and halted goals have ended or had their time.
    pub fn exit_code(&self) -> Option<u8> {
        self.exit_code.filter(|_| !self.is_stopping())
    }

    /// Whether a goal holds anything up because its server has been silent or away.
    pub fn has_goal_in_doubt(&self) -> bool {
        self.active.robot().goals.has_goal_in_doubt()
    }

    /// The goals that have not ended, and the calls and messages that a pause holds.
    pub fn live_sends(&self) -> Vec<LiveGoal> {
        let held = self.active.robot().held_sends().map(|(endpoint, owner, message)| LiveGoal {
            server: self.endpoints().all()[endpoint.0].name.as_str().into(),
            progress: "held",
            id: None,
            owner,
            message: Some(message.clone()),
        });
        self.active.robot().goals.live().into_iter().chain(held).collect()
    }

    pub fn endpoints(&self) -> &Endpoints {
        self.active.robot().endpoints()
    }

    pub fn state(&self) -> RootState {
        self.states.current
    }

    /// Whether the tree goes on being ticked if nobody asks for anything.
    pub fn keeps_ticking(&self) -> bool {
        self.state() == RootState::Running || self.schedule.will_start
    }

    pub fn tree(&self) -> &Tree {
        &self.active.tree
    }

    pub fn tick_count(&self) -> u64 {
        self.schedule.tick_count
    }

    /// Whether the config file has a `serve` section.
    pub fn serves(&self) -> bool {
        !self.project.servers.is_empty()
    }

    /// The served actions on which a new goal halts the tree.
    pub fn preempting_servers(&self) -> impl Iterator<Item = EndpointId> {
        let servers = self.project.servers.iter();
        servers.filter(|server| server.on_busy == OnBusy::Preempt).map(|server| server.endpoint)
    }

    pub fn sources(&self) -> &Sources {
        &self.settings.sources
    }

    /// The servers that the trees for goals need, or `only` that one, and that are not up.
    pub fn missing_servers(&self, only: Option<&str>) -> Vec<&str> {
        let is_missing = |id: &EndpointId| !self.active.robot().is_server_up(*id);
        let missing = BTreeSet::from_iter(self.project.needed_servers(only).filter(is_missing));
        missing.into_iter().map(|id| &*self.endpoints().all()[id.0].name).collect()
    }

    /// Whether a halt has yet to end: its goals at their servers, or a served goal at its client.
    pub fn is_stopping(&self) -> bool {
        self.served.holds_end()
            || self.active.robot().goals.cancels_within_reach() == Cancels::Pending
    }

    pub fn has_plugins(&self) -> bool {
        !self.project.plugins.is_empty()
    }

    /// Whether an accepted goal is still to be run, or its end to be told.
    pub fn has_goal_to_answer(&self) -> bool {
        self.served.holds_end() || self.served.has_queue()
    }

    /// The path and the ID of each node, those of the trees that goals may run included.
    pub fn all_paths_and_ids(&self) -> Vec<String> {
        let own = self.tree().nodes().flat_map(|(node, _)| [node.path(), node.id().into()]);
        own.chain(self.project.served_nodes.iter().cloned()).collect()
    }

    /// The topics on which libraries publish the transitions.
    pub fn log_topics(&self) -> impl Iterator<Item = &str> {
        self.project.logs.iter().map(|log| &*self.endpoints().all()[log.publisher.0].name)
    }

    /// Changes whenever the tree is replaced.
    pub fn tree_generation(&self) -> u64 {
        self.active.generation
    }

    /// The tree as XML, with its subtrees expanded.
    pub fn description(&self) -> &str {
        self.active.description(&self.project.registry)
    }

    pub fn is_running(&self, uid: u32) -> bool {
        self.active.tracker().is_running(uid)
    }

    /// The text of all that it has read.
    pub fn files(&self) -> &Files {
        &self.project.files
    }

    pub fn node_names(&self) -> &NodeNames {
        self.active.names()
    }

    /// Each node's latest state, in the order of [`Tree::nodes`].
    pub fn node_states(&self) -> &[NodeState] {
        &self.active.tracker().states
    }

    /// What became of the last goal that a node had cancelled, until it sends another.
    pub fn cancel_state(&self, uid: u32) -> Option<CancelState> {
        self.active.robot().goals.cancel_states().of(uid)
    }

    /// Changes whenever [`Self::node_states`] or [`Self::cancel_state`] does.
    pub fn node_states_version(&self) -> u64 {
        self.active.states_version + self.active.robot().goals.cancel_states().version
    }

    /// Changes also when only the values in a node's reason do.
    pub fn reasons_version(&self) -> u64 {
        self.active.tracker().reasons_version
    }

    /// Warns, once for each entry, if no tree would see a value of that key.
    pub fn warn_if_unused(&mut self, key: &str) {
        if self.project.knows_all_keys {
            self.unused_entries.warn_if_unused(key, &self.project.used_keys);
        }
    }

    /// Compiles a condition on the root blackboard, which is good until the tree is replaced. It
    /// cannot assign.
    pub fn compile_condition(
        &mut self,
        text: &str,
        functions: &[&'static str],
    ) -> Result<(Script, Vec<Probe>)> {
        Ok(Script::question(text, functions, self.active.tree.blackboard_mut())?)
    }

    pub fn answer_probe(&mut self, slot: Slot, answer: Value) {
        *self.active.tree.blackboard_mut().held_mut(slot) = Some(answer);
    }

    pub fn holds(&mut self, condition: &Script) -> Result<bool> {
        condition.holds(self.active.tree.blackboard_mut())
    }
}
