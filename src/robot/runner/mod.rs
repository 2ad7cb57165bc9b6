//! The runner: a mission, its tree and the link to the robot, stepped by a host.
//!
//! It reads no clock and does no I/O but for reading the mission's files. The host gives it the
//! time and [events](Event), and takes [commands](Command) and changes of state.

mod feeds;
mod inputs;
mod orders;
mod serving;
mod stage;

use std::collections::{HashSet, VecDeque};
use std::task::Waker;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::goals::{Cancels, Fate, LiveGoal};
use super::link::Link;
use super::protocol::{Clocks, Command, Endpoint, Event};
use super::serve::{Job, Run};
use super::{Mission, NodeState, Sources};
use crate::engine::{Blackboard, Status, TickError, Tree};
use crate::load::{Checks, LoadError, Registry, Report};
use crate::message::Interfaces;
pub(crate) use inputs::{EndpointName, Entry, Input, Reading};
pub(crate) use orders::Order;
pub(crate) use stage::NamedChange;
use stage::Stage;

/// What follows the end of the main tree.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum OnFinish {
    Exit,
    Idle,
    Repeat,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub sources: Sources,
    /// The longest time between two ticks of a running tree.
    pub tick_period: Duration,
    pub autostart: bool,
    pub on_finish: OnFinish,
    pub use_sim_time: bool,
    /// Random for a live run, so that no two runs share a goal ID.
    #[serde(with = "crate::robot::stored::hex")]
    pub goal_seed: u128,
}

/// What `~/status` says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RootState {
    Idle,
    Running,
    Paused,
    /// SUCCESS, FAILURE or SKIPPED.
    Done(Status),
    Halted,
    Error,
}

impl RootState {
    pub fn as_str(self) -> &'static str {
        match self {
            RootState::Idle => "IDLE",
            RootState::Running => "RUNNING",
            RootState::Paused => "PAUSED",
            RootState::Done(status) => status.as_str(),
            RootState::Halted => "HALTED",
            RootState::Error => "ERROR",
        }
    }

    pub fn is_under_way(self) -> bool {
        matches!(self, RootState::Running | RootState::Paused)
    }

    /// The exit code of a program that ends in this state.
    pub fn exit_code(self) -> u8 {
        match self {
            RootState::Done(Status::Success) => 0,
            RootState::Error => 3,
            _ => 1,
        }
    }
}

pub(crate) struct Runner {
    base: Registry,
    settings: Settings,
    mission: Mission,
    stage: Stage,
    clock: Clock,
    state: RootState,
    state_changes: Vec<RootState>,
    /// Whether something has happened that the tree has not seen.
    has_news: bool,
    /// The robot time of the next regular tick, or of the next start under `on_finish: repeat`.
    next_tick: Duration,
    starts_again: bool,
    tick_count: u64,
    topic_wait: feeds::Wait,
    run: Option<Run>,
    queue: VecDeque<Job>,
    /// The end of a served goal, held until the goals that its tree sent have ended.
    held_end: Option<Command>,
    /// How many halted goals had outlasted their limit when the last served goal started.
    overdue_before_run: u64,
    exit_code: Option<u8>,
    /// The entries that were set from outside to no use, each of which has had its warning.
    unused_entries: HashSet<String>,
    /// Whether the host takes transitions.
    is_watched: bool,
    journal: Option<inputs::Journal>,
}

impl Runner {
    /// Warnings go to the log.
    pub fn load(
        base: Registry,
        settings: Settings,
        interfaces: Interfaces,
    ) -> Result<Runner, LoadError> {
        let mut link = Box::new(Link::new(interfaces, settings.goal_seed));
        let mut report = Report::default();
        let loaded = Mission::load(
            &base,
            &settings.sources,
            None,
            Checks::default(),
            &mut link,
            &mut report,
        );
        let ((mission, tree), warnings) = report.into_result(loaded)?;
        warnings.iter().for_each(|warning| warning.log());
        let mut stage = Stage::new(tree, link);
        stage.set_logs(&mission.logs);
        let keys: Vec<_> = settings.sources.parameters.iter().map(|(key, _)| key.clone()).collect();
        let mut runner = Runner {
            stage,
            clock: Clock::new(settings.use_sim_time),
            state: RootState::Idle,
            state_changes: vec![RootState::Idle],
            has_news: false,
            next_tick: Duration::ZERO,
            starts_again: settings.autostart && mission.servers.is_empty(),
            tick_count: 0,
            topic_wait: feeds::Wait::NotBegun,
            run: None,
            queue: VecDeque::new(),
            held_end: None,
            overdue_before_run: 0,
            exit_code: None,
            unused_entries: HashSet::new(),
            is_watched: false,
            journal: None,
            base,
            settings,
            mission,
        };
        keys.iter().for_each(|key| runner.warn_if_unused(key));
        Ok(runner)
    }

    fn take_event(&mut self, event: Event) {
        match event {
            Event::GoalRequested { server, goal, message } => {
                self.on_goal_requested(server, goal, message)
            }
            Event::CancelRequested { goal } => self.on_cancel_requested(goal),
            Event::Requested { server, call, .. } => self.on_trees_requested(server, call),
            Event::Received { subscription, ref message } => {
                self.feed(subscription, message);
                self.stage.link().handle(event);
            }
            _ => self.stage.link().handle(event),
        }
        self.has_news = true;
    }

    fn act(&mut self) {
        self.has_news |=
            self.stage.link().expire() | self.expire_feeds() | self.stage.tree.take_wake_up();
        let is_due = self.stage.link().now.robot >= self.next_tick;
        if self.starts_again && is_due {
            self.begin();
        }
        self.serve_next();
        if self.state == RootState::Running && !self.waits_for_topics() && (self.has_news || is_due)
        {
            self.tick(Tree::tick_through_yields);
            // What is still awake has had its extra ticks, and waits for the next regular one.
            self.has_news = self.stage.tree.take_wake_up_from_outside();
        }
        self.has_news |= self.stage.link().dispatch();
        self.serve_next();
    }

    /// One pass over the tree, whatever is due, starting it if it is not running.
    pub fn tick_exactly_once(&mut self, clocks: Clocks) {
        self.advance(clocks);
        self.stage.link().expire();
        self.expire_feeds();
        if !matches!(self.state, RootState::Error | RootState::Paused) {
            self.begin();
            self.tick(Tree::tick);
            self.stage.link().dispatch();
        }
    }

    /// Reads the clocks. The tree's timers fire now, so that a `Timeout` cancels on time.
    pub fn advance(&mut self, clocks: Clocks) {
        let now = self.clock.advance(clocks, self.state == RootState::Paused);
        self.stage.link().now = now;
        if let Err(error) = self.stage.with_tree(|tree| tree.advance(now.tree)) {
            self.fail(&error);
        }
    }

    fn tick(&mut self, tick: fn(&mut Tree, Duration) -> Result<Status, TickError>) {
        let now = self.stage.link().now;
        // A regular tick counts from when it was due, so that a timer's lateness does not add up.
        let period = self.settings.tick_period;
        let lateness = now.robot.checked_sub(self.next_tick).filter(|late| *late < period / 2);
        let lateness = lateness.filter(|_| !self.next_tick.is_zero()).unwrap_or_default();
        self.next_tick = now.robot.saturating_add(period - lateness);
        self.tick_count += 1;
        let ticked = self.stage.with_tree(|tree| tick(tree, now.tree));
        if let Some(feedback) =
            self.run.as_mut().and_then(|run| run.feedback(self.stage.tree.blackboard()))
        {
            self.stage.link().commands.push(feedback);
        }
        match ticked {
            Ok(Status::Running) => {}
            Ok(status) => self
                .finish(RootState::Done(status), &format!("Tree finished with status: {status}")),
            Err(error) => self.fail(&error),
        }
    }

    fn begin(&mut self) {
        (self.starts_again, self.has_news) = (false, true);
        self.set_state(RootState::Running);
    }

    fn fail(&mut self, error: &TickError) {
        self.stage.report(error);
        self.finish(RootState::Error, &error.to_string());
    }

    /// The tree has ended by itself.
    fn finish(&mut self, state: RootState, why: &str) {
        self.set_state(state);
        if self.run.is_some() {
            return self.end_run(state, false, why);
        }
        match self.settings.on_finish {
            OnFinish::Repeat => self.starts_again = state != RootState::Error,
            OnFinish::Exit if !self.serves() => self.exit_code = Some(state.exit_code()),
            OnFinish::Exit | OnFinish::Idle => {}
        }
    }

    fn set_state(&mut self, state: RootState) {
        let previous = std::mem::replace(&mut self.state, state);
        if previous == RootState::Paused {
            self.stage.link().resume();
        }
        if previous != state {
            self.state_changes.push(state);
        }
    }

    /// The readings of the ROS clock and of the steady one, at either of which to step again.
    pub fn next_step(&self) -> (Option<Duration>, Option<Duration>) {
        let (link, never) = (self.stage.link_ref(), Duration::MAX);
        let (goal_steady, goal_tree) = link.goals.next_deadlines();
        let mut steady = goal_steady.min(link.calls.next_deadline());
        let mut robot = if self.starts_again { self.next_tick } else { never };
        if self.state == RootState::Running {
            if let Some(end) = self.topic_wait_end() {
                steady = steady.min(end);
            } else {
                let timer = self.stage.tree.next_timer().unwrap_or(never).min(goal_tree);
                let regular = if self.has_news { link.now.robot } else { self.next_tick };
                robot = regular.min(timer.saturating_add(link.now.robot - link.now.tree));
            }
        }
        self.clock.readings_at(robot.min(self.next_feed_expiry()), steady)
    }

    /// The code to exit with, once the run is over and halted goals have ended or had their time.
    pub fn exit_code(&self) -> Option<u8> {
        self.exit_code.filter(|_| self.held_end.is_none() && !self.has_pending_cancels())
    }

    pub fn has_pending_cancels(&self) -> bool {
        self.stage.link_ref().goals.cancels() == Cancels::Pending
    }

    pub fn live_goals(&self) -> Vec<LiveGoal> {
        self.stage.link_ref().goals.live()
    }

    /// The list only grows.
    pub fn endpoints(&self) -> &[Endpoint] {
        &self.stage.link_ref().endpoints
    }

    pub fn take_commands(&mut self) -> impl Iterator<Item = Command> {
        self.stage.link().commands.drain(..)
    }

    pub fn state(&self) -> RootState {
        self.state
    }

    /// Each state since the last call, the first IDLE included.
    pub fn take_state_changes(&mut self) -> impl Iterator<Item = RootState> {
        self.state_changes.drain(..)
    }

    /// Whether the tree goes on being ticked without a further order.
    pub fn keeps_ticking(&self) -> bool {
        self.state == RootState::Running || self.starts_again
    }

    pub fn tree(&self) -> &Tree {
        &self.stage.tree
    }

    pub fn blackboard_mut(&mut self) -> &mut Blackboard {
        self.stage.tree.blackboard_mut()
    }

    pub fn tick_count(&self) -> u64 {
        self.tick_count
    }

    /// Whether the config file has a `serve` section.
    pub fn serves(&self) -> bool {
        !self.mission.servers.is_empty()
    }

    /// The path and the ID of each node, those of the trees that goals may run included.
    pub fn node_names(&self) -> Vec<String> {
        let own = self.tree().nodes().flat_map(|(node, _)| [node.path(), node.id().into()]);
        own.chain(self.mission.served_nodes.iter().cloned()).collect()
    }

    /// Whether an accepted goal is still to be run, or its end to be told.
    pub fn has_goal_to_answer(&self) -> bool {
        self.held_end.is_some() || !self.queue.is_empty()
    }

    /// Changes whenever the tree is replaced.
    pub fn tree_generation(&self) -> u64 {
        self.stage.generation
    }

    /// The tree as XML, with its subtrees expanded.
    pub fn description(&self) -> String {
        self.mission.registry.describe(&self.stage.tree)
    }

    /// Each node's latest state, in the order of [`Tree::nodes`].
    pub fn node_states(&self) -> &[NodeState] {
        &self.stage.tracker().states
    }

    /// What became of the last goal that a node had cancelled, until it sends another.
    pub fn fate_of_cancel(&self, uid: u32) -> Option<Fate> {
        self.stage.link_ref().goals.fates().of(uid)
    }

    /// Changes whenever [`Self::node_states`] or [`Self::fate_of_cancel`] does.
    pub fn node_states_version(&self) -> u64 {
        self.stage.states_version + self.stage.link_ref().goals.fates().version
    }

    /// The transitions since the last call: a list for each tick or halt that had any.
    pub fn take_transitions(&mut self) -> impl Iterator<Item = Vec<NamedChange>> {
        self.stage.transitions.drain(..)
    }

    /// Has `waker` called, from any thread, when a node wants a step.
    pub fn set_waker(&mut self, waker: Waker) {
        self.stage.set_waker(waker);
    }
}
