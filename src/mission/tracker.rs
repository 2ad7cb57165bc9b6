//! What each node last did, for `~/nodes`, `~/transitions` and the log.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Reason;
use super::coverage::NodeCounts;
use crate::engine::{NodeKind, Observer, ReasonForm, Status, Transition};

/// Marks the log records that only repeat the reason of a transition.
pub(crate) const FAILURE_LOG_TARGET: &str = "tickwood::failures";

/// A condition that keeps turning false is logged no more often than this.
const CONDITION_LOG_PERIOD: Duration = Duration::from_secs(1);

/// A node's latest status. A return to IDLE does not show, unless it is a halt.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NodeState {
    /// A status, or `HALTED`.
    pub word: &'static str,
    pub reason: Option<Reason>,
}

impl NodeState {
    /// The word for people.
    pub fn shown_word(&self) -> &'static str {
        if self.reason.as_ref().is_some_and(Reason::is_error) { "ERROR" } else { self.word }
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
    pub reason: Option<Reason>,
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

pub(super) struct NodeStart {
    pub uid: u32,
    /// Whether it started in the tick before too.
    pub is_repeat: bool,
}

#[derive(Clone, Default)]
struct Tracked {
    /// The tick after that of its last start.
    next_tick: u64,
    is_running: bool,
    is_touched: bool,
    /// Its latest reason and the one before, whose memory the next takes.
    reasons: [Option<Reason>; 2],
    /// The last reason that was logged. A node that fails on every tick is logged once.
    logged: Option<Reason>,
    /// When a false condition may next be logged.
    quiet_until: Duration,
}

impl Tracked {
    /// Says whether it is another text than the last.
    fn take_reason(&mut self, text: &str, form: ReasonForm) -> bool {
        let is_new = self.reasons[0].as_deref() != Some(text);
        if is_new {
            self.reasons.reverse();
            self.reasons[0].get_or_insert_default().rewrite(text, form);
        }
        is_new
    }

    fn log(&mut self, reason: &Reason, &Transition { node, time, .. }: &Transition) {
        if self.logged.as_ref() == Some(reason) || reason.is_condition() && time < self.quiet_until
        {
            return;
        }
        let level = if reason.is_condition() { log::Level::Info } else { log::Level::Warn };
        log::log!(target: FAILURE_LOG_TARGET, level, "`{}` failed: {reason}", node.path());
        (self.logged, self.quiet_until) = (Some(reason.clone()), time + CONDITION_LOG_PERIOD);
    }
}

#[derive(Default)]
pub(super) struct Tracker {
    pub states: Vec<NodeState>,
    tracked: Vec<Tracked>,
    /// The nodes that have changed since [`Self::settle`], as they were then.
    touched: Vec<(usize, NodeState)>,
    /// Since this was taken: the last node that failed by a fault, or else the last leaf or condition that failed.
    pub last_failure: Option<(u32, Option<Reason>)>,
    /// Changes with the text of any reason, be it only in its values.
    pub reasons_version: u64,
    pub counts: Vec<NodeCounts>,
    /// The number of the mission's tick, and the nodes that have started in it if they are wanted.
    pub tick: u64,
    pub starts: Option<Vec<NodeStart>>,
    pub halts: Option<Vec<u32>>,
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

    /// Whether the log has that reason of that node, with these very values.
    pub fn has_logged(&self, uid: u32, reason: &str) -> bool {
        self.tracked[uid as usize - 1].logged.as_deref() == Some(reason)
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
        if !tracked.is_running && !matches!(status, Status::Idle | Status::Skipped) {
            counts.starts += 1;
            let is_repeat = std::mem::replace(&mut tracked.next_tick, self.tick + 1) >= self.tick;
            self.starts
                .iter_mut()
                .for_each(|all| all.push(NodeStart { uid: node.uid(), is_repeat }));
        }
        self.halts.iter_mut().filter(|_| halted).for_each(|all| all.push(node.uid()));
        counts.successes += u64::from(status == Status::Success);
        counts.failures += u64::from(status == Status::Failure);
        tracked.is_running = status == Status::Running;
        let reason = transition.reason.and_then(|text| {
            self.reasons_version += u64::from(tracked.take_reason(text, transition.form));
            tracked.reasons[0].clone()
        });
        if let Some(reason) = &reason {
            tracked.log(reason, transition);
        } else if status == Status::Success {
            tracked.logged = None;
        }
        if status == Status::Failure {
            let is_fault =
                |reason: &Option<Reason>| reason.as_ref().is_some_and(|it| !it.is_condition());
            let is_origin =
                reason.is_some() || matches!(node.kind(), NodeKind::Action | NodeKind::Condition);
            let has_fault = self.last_failure.as_ref().is_some_and(|(_, last)| is_fault(last));
            if is_fault(&reason) || is_origin && !has_fault {
                self.last_failure = Some((node.uid(), reason.clone()));
            }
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
