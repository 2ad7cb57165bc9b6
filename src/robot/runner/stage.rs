//! The tree that the runner has now, with the link lent to it and a tracker watching it.

use std::task::Waker;

use serde::{Deserialize, Serialize};

use crate::engine::{TickError, Tree};
use crate::robot::Change;
use crate::robot::library::OpenLog;
use crate::robot::link::Link;
use crate::robot::tracker::Tracker;

/// A transition with its node's path and ID, which outlive a tree that is replaced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NamedChange {
    pub path: String,
    pub id: String,
    #[serde(flatten)]
    pub change: Change,
}

pub(super) struct Stage {
    pub tree: Tree,
    pub generation: u64,
    pub states_version: u64,
    pub transitions: Vec<Vec<NamedChange>>,
    keeps_transitions: bool,
    logs: Vec<OpenLog>,
    waker: Option<Waker>,
}

impl Stage {
    pub fn new(mut tree: Tree, link: Box<Link>) -> Self {
        *tree.resource() = Some(link);
        tree.observe(Tracker::new(tree.nodes().count()));
        Stage {
            tree,
            generation: 0,
            states_version: 0,
            transitions: Vec::new(),
            keeps_transitions: false,
            logs: Vec::new(),
            waker: None,
        }
    }

    /// The tree that is replaced must have been halted.
    pub fn replace(&mut self, mut tree: Tree) {
        let link = self.link();
        link.calls.withdraw_if(|_| true, &mut link.commands);
        link.goals.disown();
        *tree.resource() = self.tree.resource().take();
        tree.observe(Tracker::default());
        self.waker.iter().for_each(|waker| tree.set_waker(waker.clone()));
        self.tree = tree;
        self.generation += 1;
        self.forget_states();
    }

    /// Shows every node as IDLE again.
    pub fn forget_states(&mut self) {
        *self.tracker_mut() = Tracker::new(self.tree.nodes().count());
        self.keep_transitions(self.keeps_transitions);
        self.states_version += 1;
    }

    /// Logs an error and makes it its node's reason. It is no transition, so no observer has heard.
    pub fn report(&mut self, error: &TickError) {
        log::error!("{error}");
        let state = &mut self.tracker_mut().states[error.uid as usize - 1];
        state.reason = Some(error.cause.to_string().into());
        self.states_version += 1;
    }

    pub fn link(&mut self) -> &mut Link {
        self.tree.context_mut().resource_mut().expect("the stage gave its tree the link")
    }

    pub fn link_ref(&self) -> &Link {
        self.tree.context().resource().expect("the stage gave its tree the link")
    }

    /// Lends the link out of the tree, for building another from this one's blackboard.
    pub fn with_link<T>(&mut self, work: impl FnOnce(&Tree, &mut Link) -> T) -> T {
        let mut lent = self.tree.resource().take();
        let link = lent
            .as_mut()
            .and_then(|link| link.downcast_mut())
            .expect("the stage gave its tree the link");
        let result = work(&self.tree, link);
        *self.tree.resource() = lent;
        result
    }

    pub fn tracker(&self) -> &Tracker {
        self.tree.observer().expect("the stage gave its tree a tracker")
    }

    fn tracker_mut(&mut self) -> &mut Tracker {
        self.tree.observer_mut().expect("the stage gave its tree a tracker")
    }

    /// Ticks or halts the tree, and then cancels what nodes that no longer run have left behind.
    pub fn with_tree<T>(&mut self, work: impl FnOnce(&mut Tree) -> T) -> T {
        let result = work(&mut self.tree);
        self.settle();
        result
    }

    fn settle(&mut self) {
        self.with_link(|tree, link| {
            let tracker = tree.observer::<Tracker>();
            link.withdraw_orphans(|uid| tracker.is_some_and(|tracker| tracker.is_running(uid)));
        });
        self.states_version += u64::from(self.tracker_mut().settle());
        let changes = std::mem::take(&mut self.tracker_mut().changes);
        for index in (0..self.logs.len()).filter(|_| !changes.is_empty()) {
            let command = self.logs[index].command(&changes, &self.tree, self.link_ref().now);
            self.link().commands.extend(command);
        }
        if self.keeps_transitions && !changes.is_empty() {
            let named = changes.into_iter().filter_map(|change| {
                let node = self.tree.node(change.uid)?;
                Some(NamedChange { path: node.path(), id: node.id().into(), change })
            });
            self.transitions.push(named.collect());
        }
    }

    pub fn keep_transitions(&mut self, is_wanted: bool) {
        self.keeps_transitions = is_wanted;
        self.tracker_mut().keeps_changes = is_wanted || !self.logs.is_empty();
    }

    pub fn set_logs(&mut self, logs: &[OpenLog]) {
        self.logs = logs.to_vec();
        self.keep_transitions(self.keeps_transitions);
    }

    pub fn set_waker(&mut self, waker: Waker) {
        self.tree.set_waker(waker.clone());
        self.waker = Some(waker);
    }
}
