//! The tree that a mission has now, with the robot lent to it and a tracker watching it.

use std::cell::OnceCell;
use std::task::Waker;
use std::time::Duration;

use super::coverage::{Coverage, NodeCounts};
use super::failures::FailureLog;
use super::forced_result::ForcedResult;
use super::tracker::Tracker;
use super::transition_log::LogPublisher;
use super::{NamedChange, NodeNames, Reason};
use crate::engine::{Stopwatch, TickError, Tree};
use crate::load::Registry;
use crate::robot::Robot;

/// An error in a tick, as text.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: in `{path}`: {cause}")]
pub(crate) struct NodeError {
    /// `file:line`.
    pub place: String,
    pub path: String,
    pub cause: String,
}

pub(super) struct ActiveTree {
    pub tree: Tree,
    pub generation: u64,
    pub states_version: u64,
    pub transitions: Vec<Vec<NamedChange>>,
    /// The first since this was taken.
    pub error: Option<NodeError>,
    /// While nodes are counted, what those of earlier trees and runs have done.
    pub coverage: Option<Coverage>,
    names: OnceCell<NodeNames>,
    description: OnceCell<String>,
    keeps_transitions: bool,
    logs: Vec<LogPublisher>,
    waker: Option<Waker>,
    stopwatch: Option<Stopwatch>,
}

impl ActiveTree {
    pub fn new(mut tree: Tree, robot: Robot) -> Self {
        *tree.resource() = Some(Box::new(robot));
        tree.observe(Tracker::new(tree.nodes().count()));
        ActiveTree {
            tree,
            generation: 0,
            states_version: 0,
            transitions: Vec::new(),
            error: None,
            coverage: None,
            names: OnceCell::new(),
            description: OnceCell::new(),
            keeps_transitions: false,
            logs: Vec::new(),
            waker: None,
            stopwatch: None,
        }
    }

    /// The tree that is replaced must have been halted.
    pub fn replace(&mut self, mut tree: Tree) {
        self.collect_counts();
        self.robot_mut().disown_requests();
        *tree.resource() = self.tree.resource().take();
        tree.observe(Tracker::default());
        self.waker.iter().for_each(|waker| tree.set_waker(waker.clone()));
        self.stopwatch.inspect(|stopwatch| tree.time_nodes(*stopwatch));
        if let Some(log) = self.failures_mut() {
            tree.observe_at_once(log.for_another_tree());
        }
        // A served goal builds the tree anew, and may be what a result was forced for.
        ForcedResult::all_in(&self.tree).iter().for_each(|forced| drop(forced.apply(&mut tree)));
        if !tree.has_same_outline(&self.tree) {
            (self.names, self.description) = Default::default();
        }
        self.tree = tree;
        self.generation += 1;
        self.forget_states();
    }

    /// Shows every node as IDLE again.
    pub fn forget_states(&mut self) {
        self.collect_counts();
        *self.tracker_mut() = Tracker::new(self.tree.nodes().count());
        self.keep_transitions(self.keeps_transitions);
        self.states_version += 1;
    }

    /// Moves the tracker's counts into the coverage.
    pub fn collect_counts(&mut self) {
        if let Some(mut coverage) = self.coverage.take() {
            let none = vec![NodeCounts::default(); self.tracker().counts.len()];
            let counts = std::mem::replace(&mut self.tracker_mut().counts, none);
            if counts.iter().any(|counts| counts.starts > 0) {
                coverage.add_tree(&self.tree, &counts);
            }
            self.coverage = Some(coverage);
        }
    }

    /// Logs an error and makes it its node's reason. It is no transition, so no observer knows of it.
    pub fn report(&mut self, error: &TickError) {
        log::error!("{error}");
        let TickError { file, line, path, cause, .. } = error;
        let (place, path, cause) = (format!("{file}:{line}"), path.clone(), cause.to_string());
        self.error.get_or_insert(NodeError { place, path, cause });
        FailureLog::add_error(error, &mut self.tree);
        // A node that raises an error as it starts has no transition.
        let (tracker, index) = (self.tracker_mut(), error.uid as usize - 1);
        tracker.counts[index].starts = tracker.counts[index].starts.max(1);
        let state = &mut tracker.states[index];
        state.reason = Some(Reason::of_error(&error.cause));
        self.states_version += 1;
    }

    /// The uid and the reason of the node that best explains a failure since the last call.
    pub fn take_last_failure(&mut self) -> Option<(u32, Option<Reason>)> {
        self.tracker_mut().last_failure.take()
    }

    pub fn robot_mut(&mut self) -> &mut Robot {
        self.tree.context_mut().resource_mut().expect("a mission lends its tree the robot")
    }

    pub fn robot(&self) -> &Robot {
        self.tree.context().resource().expect("a mission lends its tree the robot")
    }

    /// Lends the robot out of the tree, to work on both.
    pub fn with_robot<T>(&mut self, work: impl FnOnce(&mut Tree, &mut Robot) -> T) -> T {
        let mut lent = self.tree.resource().take();
        let robot = lent
            .as_mut()
            .and_then(|robot| robot.downcast_mut())
            .expect("a mission lends its tree the robot");
        let result = work(&mut self.tree, robot);
        *self.tree.resource() = lent;
        result
    }

    pub fn names(&self) -> &NodeNames {
        let names = || self.tree.nodes().map(|(node, _)| (node.path().into(), node.id().into()));
        self.names.get_or_init(|| names().collect())
    }

    /// `registry` is the one that built the tree.
    pub fn description(&self, registry: &Registry) -> &str {
        self.description.get_or_init(|| registry.describe(&self.tree))
    }

    pub fn tracker(&self) -> &Tracker {
        self.tree.observer().expect("a mission gives its tree a tracker")
    }

    fn tracker_mut(&mut self) -> &mut Tracker {
        self.tree.observer_mut().expect("a mission gives its tree a tracker")
    }

    pub fn failures_mut(&mut self) -> Option<&mut FailureLog> {
        self.tree.observer_mut()
    }

    /// With `may_stop`, it notes what a breakpoint needs.
    pub fn begin_tick(&mut self, number: u64, may_stop: bool) {
        let has_released = self.robot_mut().prepare_to_hold(may_stop);
        let tracker = self.tracker_mut();
        (tracker.tick, tracker.starts, tracker.halts) =
            (number, may_stop.then(Vec::new), has_released.then(Vec::new));
    }

    /// Takes back the messages that a breakpoint had held, in the branches that this tick has halted.
    pub fn end_tick(&mut self) {
        let Some(halts) = self.tracker_mut().halts.take() else { return };
        self.with_robot(|tree, robot| {
            let upwards = |uid| std::iter::successors(tree.node(uid), |node| node.parent());
            robot.confirm_released(|uid| !upwards(uid).any(|node| halts.contains(&node.uid())));
        });
    }

    /// Ticks or halts the tree, and then cancels what nodes that no longer run have left behind.
    pub fn with_tree<T>(&mut self, work: impl FnOnce(&mut Tree) -> T) -> T {
        let result = work(&mut self.tree);
        self.settle();
        result
    }

    /// Moves the tree's time on. Unless a timer is due, it costs the same for any tree.
    pub fn advance(&mut self, now: Duration) -> Result<(), TickError> {
        if self.tree.may_have_timer_due(now) {
            self.with_tree(|tree| tree.advance(now))
        } else {
            self.tree.advance(now)
        }
    }

    fn settle(&mut self) {
        self.with_robot(|tree, robot| {
            let tracker = tree.observer::<Tracker>();
            robot.withdraw_orphans(|uid| tracker.is_some_and(|tracker| tracker.is_running(uid)));
        });
        self.states_version += u64::from(self.tracker_mut().settle());
        let changes = std::mem::take(&mut self.tracker_mut().changes);
        for index in (0..self.logs.len()).filter(|_| !changes.is_empty()) {
            let command = self.logs[index].command(&changes, &self.tree, self.robot().now);
            self.robot_mut().commands.extend(command);
        }
        if self.keeps_transitions && !changes.is_empty() {
            let names = self.names().clone();
            let named = changes.into_iter().map(|change| {
                let (path, id) = names[change.uid as usize - 1].clone();
                NamedChange { path, id, change }
            });
            self.transitions.push(named.collect());
        }
    }

    pub fn keep_transitions(&mut self, is_wanted: bool) {
        self.keeps_transitions = is_wanted;
        self.tracker_mut().keeps_changes = is_wanted || !self.logs.is_empty();
    }

    pub fn set_logs(&mut self, logs: &[LogPublisher]) {
        self.logs = logs.to_vec();
        self.keep_transitions(self.keeps_transitions);
    }

    pub fn time_nodes(&mut self, stopwatch: Stopwatch) {
        self.tree.time_nodes(stopwatch);
        self.stopwatch = Some(stopwatch);
    }

    pub fn set_waker(&mut self, waker: Waker) {
        self.tree.set_waker(waker.clone());
        self.waker = Some(waker);
    }
}
