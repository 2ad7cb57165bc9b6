//! What the page is told. A frame holds all that there is to show, or only what has changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use crate::engine::{OwnEntry, ScopeId, Tree, Value};
use crate::mission::{Mission, NodeState};
use crate::robot::LiveGoal;
use crate::view::blackboards;
use crate::view::history::HistoryStep;

/// How much of a value's JSON is shown.
const VALUE_BYTES: usize = 2000;

/// What does not change in a tree.
#[derive(PartialEq, Serialize)]
pub(crate) struct PageOutline {
    id: String,
    /// In the order of their uids.
    nodes: Vec<PageNode>,
    #[serde(skip)]
    boards: BTreeMap<ScopeId, Arc<str>>,
}

#[derive(PartialEq, Serialize)]
struct PageNode {
    /// A uid, or 0 for the root.
    parent: u32,
    kind: &'static str,
    id: String,
    name: String,
    path: String,
    line: u32,
    ports: Vec<(String, String)>,
}

impl PageOutline {
    pub fn of(tree: &Tree) -> Self {
        let nodes = tree.nodes().map(|(node, _)| PageNode {
            parent: node.parent().map_or(0, |parent| parent.uid()),
            kind: node.kind().as_str(),
            id: node.id().into(),
            name: node.name().into(),
            path: node.path(),
            line: node.line(),
            ports: node.attributes().map(|(name, value)| (name.into(), value.into())).collect(),
        });
        let mut boards = BTreeMap::from([(ScopeId::ROOT, Arc::from(""))]);
        for (name, scope) in blackboards::instances(tree) {
            boards.entry(scope).or_insert_with(|| name.into());
        }
        PageOutline { id: tree.id().into(), nodes: nodes.collect(), boards }
    }

    /// `None` for an entry that no node of the tree can reach.
    pub(super) fn entry(&self, entry: &OwnEntry) -> Option<EntryRow> {
        Some(EntryRow {
            scope: entry.scope.number(),
            board: self.boards.get(&entry.scope)?.clone(),
            key: entry.key.clone(),
            value: entry.held.as_ref().map(|(value, _)| value.abridged_to(VALUE_BYTES).0),
        })
    }
}

#[derive(Clone, PartialEq, Serialize)]
pub(super) struct EntryRow {
    /// Two subtree instances may have one name.
    pub scope: u32,
    /// Empty for the root blackboard.
    pub board: Arc<str>,
    pub key: Arc<str>,
    /// `None` removes it.
    pub value: Option<String>,
}

#[derive(Clone, PartialEq, Serialize)]
pub(super) struct Goal {
    server: Arc<str>,
    progress: &'static str,
    id: Option<String>,
    uid: Option<u32>,
    message: Option<String>,
}

impl From<LiveGoal> for Goal {
    fn from(LiveGoal { server, progress, id, owner, message }: LiveGoal) -> Self {
        let message = message.map(|message| Value::from(message).abridged_to(VALUE_BYTES).0);
        Goal { server, progress, id: id.map(|id| id.to_string()), uid: owner, message }
    }
}

#[derive(Default, Serialize)]
pub(crate) struct Frame<'a> {
    /// Seconds since the node started, and the tick, in a replay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) at: Option<(f64, u64)>,
    /// Whether nodes and entries that it does not name are IDLE and gone, or are as before.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) whole: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) tree: Option<&'a PageOutline>,
    pub(super) state: &'static str,
    pub(super) nodes: Vec<(usize, &'static str, Option<crate::mission::Reason>)>,
    pub(super) entries: Vec<EntryRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) goals: Option<Vec<Goal>>,
    pub(super) steps: Vec<HistoryStep>,
}

/// A mission's state, copied cheaply so that another thread can make the frame.
pub(crate) struct Snapshot {
    pub outline: Arc<PageOutline>,
    state: &'static str,
    nodes: Vec<NodeState>,
    entries: Vec<OwnEntry>,
    goals: Vec<LiveGoal>,
    steps: Vec<HistoryStep>,
}

impl Snapshot {
    pub fn of(mission: &Mission, outline: Arc<PageOutline>, steps: Vec<HistoryStep>) -> Self {
        Snapshot {
            outline,
            state: mission.state().as_str(),
            nodes: mission.node_states().to_vec(),
            entries: mission.tree().blackboard().own_entries(),
            goals: mission.live_goals(),
            steps,
        }
    }

    /// Everything but the outline.
    pub fn into_frame(self) -> Frame<'static> {
        let nodes = (1..).zip(self.nodes).filter(|(_, state)| *state != NodeState::default());
        Frame {
            whole: true,
            state: self.state,
            nodes: nodes.map(|(uid, state)| (uid, state.shown_word(), state.reason)).collect(),
            entries: self.entries.iter().filter_map(|entry| self.outline.entry(entry)).collect(),
            goals: Some(self.goals.into_iter().map(Goal::from).collect()),
            steps: self.steps,
            ..Frame::default()
        }
    }
}
