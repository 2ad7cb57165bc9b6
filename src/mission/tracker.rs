//! What each node last did, for `~/nodes`, `~/transitions` and the log.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::coverage::NodeCounts;
use crate::engine::{NodeKind, Observer, Status, Transition};

/// Marks the log records that only repeat the reason of a transition.
pub(crate) const FAILURE_LOG_TARGET: &str = "tickwood::failures";

/// A node's latest status. A return to IDLE does not show, unless it is a halt.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NodeState {
    /// A status, or `HALTED`.
    pub word: &'static str,
    pub reason: Option<Arc<str>>,
}

impl NodeState {
    /// The word for people. A reason without a failure is the cause of an error in a tick.
    pub fn shown_word(&self) -> &'static str {
        let is_error = self.reason.is_some() && self.word != Status::Failure.as_str();
        if is_error { "ERROR" } else { self.word }
    }
}

impl Default for NodeState {
    fn default() -> Self {
        NodeState { word: Status::Idle.as_str(), reason: None }
    }
}

/// A transition that outlives its tick.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Eq, Hash)]
pub(crate) struct Change {
    pub uid: u32,
    pub previous: Status,
    pub status: Status,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub halted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Arc<str>>,
}

impl Change {
    /// The new status, or `HALTED`.
    pub fn word(&self) -> &'static str {
        if self.halted { "HALTED" } else { self.status.as_str() }
    }

    /// The node's state after this, unless this does not show.
    pub fn state(&self) -> Option<NodeState> {
        let word = match (self.previous, self.status, self.halted) {
            (Status::Running, Status::Idle, false) => Status::Skipped.as_str(),
            (_, Status::Idle, false) => return None,
            _ => self.word(),
        };
        Some(NodeState { word, reason: self.reason.clone() })
    }
}

/// A transition with its node's path and ID, which outlive a tree that is replaced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Eq, Hash)]
pub(crate) struct NamedChange {
    pub path: Arc<str>,
    pub id: Arc<str>,
    #[serde(flatten)]
    pub change: Change,
}

/// The path and the ID of each node of a tree, in the order of their uids.
pub(crate) type NodeNames = Arc<[(Arc<str>, Arc<str>)]>;

#[derive(Clone, Default)]
struct Tracked {
    is_running: bool,
    is_touched: bool,
    /// The last reason that was logged. A node that fails on every tick is logged once.
    logged: Option<Arc<str>>,
}

#[derive(Default)]
pub(super) struct Tracker {
    pub states: Vec<NodeState>,
    tracked: Vec<Tracked>,
    /// The nodes that have changed since [`Self::settle`], as they were then.
    touched: Vec<(usize, NodeState)>,
    /// Since this was taken: the last node that failed with a reason, or else the last leaf that failed.
    pub last_failure: Option<(u32, Option<Arc<str>>)>,
    pub counts: Vec<NodeCounts>,
    pub keeps_changes: bool,
    pub changes: Vec<Change>,
}

impl Tracker {
    pub fn new(node_count: usize) -> Self {
        Tracker {
            states: vec![NodeState::default(); node_count],
            tracked: vec![Tracked::default(); node_count],
            counts: vec![NodeCounts::default(); node_count],
            ..Tracker::default()
        }
    }

    pub fn is_running(&self, uid: u32) -> bool {
        self.tracked.get(uid as usize - 1).is_some_and(|tracked| tracked.is_running)
    }

    /// Whether any node's state differs from what it was at the last call.
    pub fn settle(&mut self) -> bool {
        self.touched.drain(..).fold(false, |differs, (index, before)| {
            self.tracked[index].is_touched = false;
            differs || before != self.states[index]
        })
    }
}

impl Observer for Tracker {
    fn on_transition(&mut self, transition: &Transition) {
        let &Transition { node, previous, status, halted, .. } = transition;
        let index = node.uid() as usize - 1;
        let (tracked, counts) = (&mut self.tracked[index], &mut self.counts[index]);
        counts.starts +=
            u64::from(!tracked.is_running && !matches!(status, Status::Idle | Status::Skipped));
        counts.successes += u64::from(status == Status::Success);
        counts.failures += u64::from(status == Status::Failure);
        tracked.is_running = status == Status::Running;
        if let Some(reason) =
            transition.reason.filter(|reason| tracked.logged.as_deref() != Some(reason))
        {
            log::warn!(target: FAILURE_LOG_TARGET, "`{}` failed: {reason}", node.path());
            tracked.logged = Some(reason.into());
        } else if status == Status::Success {
            tracked.logged = None;
        }
        let reason = transition.reason.and_then(|_| tracked.logged.clone());
        let is_leaf = || matches!(node.kind(), NodeKind::Action | NodeKind::Condition);
        let is_explained = matches!(self.last_failure, Some((_, Some(_))));
        if reason.is_some() || status == Status::Failure && !is_explained && is_leaf() {
            self.last_failure = Some((node.uid(), reason.clone()));
        }
        let change = Change { uid: node.uid(), previous, status, halted, reason };
        if let Some(state) = change.state() {
            let before = std::mem::replace(&mut self.states[index], state);
            if !std::mem::replace(&mut tracked.is_touched, true) {
                self.touched.push((index, before));
            }
        }
        if self.keeps_changes {
            self.changes.push(change);
        }
    }
}
