//! What the page is told. A frame holds all that there is to show, or only what has changed.

use std::sync::Arc;

use serde::Serialize;

use super::values::{LongValues, ShownValue};
use super::{PageOutline, PageStep};
use crate::engine::OwnEntry;
use crate::mission::{ForcedResult, Mission, NodeFailure, NodeState};
use crate::robot::LiveGoal;

/// A uid, a status and a reason.
pub(super) type NodeRow = (u32, &'static str, Option<String>);

#[derive(Clone, PartialEq, Serialize)]
pub(super) struct EntryRow {
    /// Two subtree instances may have one name.
    pub scope: u32,
    /// Empty for the root blackboard.
    board: Arc<str>,
    pub key: Arc<str>,
    /// `None` removes it.
    #[serde(flatten)]
    pub value: Option<ShownValue>,
}

#[derive(Clone, PartialEq, Serialize)]
pub(super) struct GoalRow {
    server: Arc<str>,
    progress: &'static str,
    id: Option<String>,
    uid: Option<u32>,
    message: Option<ShownValue>,
}

#[derive(Clone, PartialEq, Serialize)]
pub(super) struct FailureRow {
    pub uid: u32,
    pub path: Arc<str>,
    /// `error`, `fault` or `condition`.
    kind: &'static str,
    reason: Option<String>,
    pub time: f64,
    count: u64,
    values: Vec<(Arc<str>, ShownValue)>,
}

#[derive(Clone, Default, PartialEq, Serialize)]
pub(super) struct DebuggerState {
    breakpoints: Vec<String>,
    forced: Vec<ForcedResult>,
    stopped: Option<u32>,
}

impl DebuggerState {
    pub fn of(mission: &Mission) -> Self {
        DebuggerState {
            breakpoints: mission.breakpoints().into(),
            forced: mission.forced_results(),
            stopped: mission.stopped_at(),
        }
    }
}

/// What is `None` or empty is as before.
#[derive(Default, Serialize)]
pub(crate) struct Frame {
    /// Seconds since the node started, and the tick, in a replay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) at: Option<(f64, u64)>,
    /// Whether nodes and entries that it does not name are IDLE and gone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) whole: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) tree: Option<Arc<PageOutline>>,
    pub(super) state: &'static str,
    pub(super) nodes: Vec<NodeRow>,
    pub(super) entries: Vec<EntryRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) goals: Option<Vec<GoalRow>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) failures: Vec<FailureRow>,
    /// Those that failed the last run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) causes: Option<Vec<FailureRow>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) debugger: Option<DebuggerState>,
    /// Whether the page may change anything.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub control: bool,
    pub(super) steps: Vec<PageStep>,
    /// In a replay, the whole text of long values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) wholes: Vec<(Arc<str>, String)>,
}

/// A mission's state, copied cheaply so that another thread can make the frame.
pub(crate) struct Snapshot {
    pub outline: Arc<PageOutline>,
    state: &'static str,
    nodes: Vec<NodeState>,
    entries: Vec<OwnEntry>,
    goals: Vec<LiveGoal>,
    failures: Vec<Arc<NodeFailure>>,
    causes: Vec<Arc<NodeFailure>>,
    debugger: DebuggerState,
    steps: Vec<PageStep>,
}

impl Snapshot {
    pub fn of(mission: &Mission, outline: Arc<PageOutline>, steps: Vec<PageStep>) -> Self {
        Snapshot {
            outline,
            state: mission.state().as_str(),
            nodes: mission.node_states().to_vec(),
            entries: mission.tree().blackboard().own_entries(),
            goals: mission.live_sends(),
            failures: mission.recent_failures(),
            causes: mission.failure_causes().into(),
            debugger: DebuggerState::of(mission),
            steps,
        }
    }

    /// Everything but the outline.
    pub fn into_frame(mut self, values: &mut LongValues) -> Frame {
        let nodes = (1..).zip(self.nodes).filter(|(_, state)| *state != NodeState::default());
        let node_row = |(uid, state): (_, NodeState)| {
            (uid, state.shown_word(), state.reason.as_deref().map(String::from))
        };
        self.entries.sort_by(|a, b| (a.scope, &a.key).cmp(&(b.scope, &b.key)));
        let entries =
            self.entries.into_iter().filter_map(|OwnEntry { scope, key, held, .. }| {
                // No node of the tree can reach an entry that is on none of its blackboards.
                let board = self.outline.boards.get(&scope)?.clone();
                let value = Some(values.show(("entry", scope, &key), &held?.0));
                Some(EntryRow { scope: scope.number(), board, key, value })
            });
        let frame = Frame {
            whole: true,
            state: self.state,
            nodes: nodes.map(node_row).collect(),
            entries: entries.collect(),
            goals: Some(
                self.goals
                    .into_iter()
                    .enumerate()
                    .map(|(place, goal)| goal_row(place, goal, values))
                    .collect(),
            ),
            failures: self.failures.iter().map(|it| failure_row("failure", it, values)).collect(),
            causes: Some(self.causes.iter().map(|it| failure_row("cause", it, values)).collect()),
            debugger: Some(self.debugger),
            steps: self.steps,
            ..Frame::default()
        };
        values.end_frame();
        frame
    }
}

fn goal_row(
    place: usize,
    LiveGoal { server, progress, id, owner, message }: LiveGoal,
    values: &mut LongValues,
) -> GoalRow {
    let message = message.map(|message| values.show(("goal", place), &message.into()));
    GoalRow { server, progress, id: id.map(|id| id.to_string()), uid: owner, message }
}

fn failure_row(list: &str, failure: &NodeFailure, values: &mut LongValues) -> FailureRow {
    let NodeFailure { uid, path, reason, is_condition, time, count, values: seen } = failure;
    FailureRow {
        uid: *uid,
        path: path.clone(),
        kind: match reason {
            Some(reason) if reason.is_error() => "error",
            _ if *is_condition => "condition",
            _ => "fault",
        },
        reason: reason.as_deref().map(String::from),
        time: time.as_secs_f64(),
        count: *count,
        values: Vec::from_iter(
            seen.iter()
                .map(|(key, value)| (key.clone(), values.show((list, uid, path, key), value))),
        ),
    }
}
