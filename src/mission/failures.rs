//! Where failures began, with the values that those nodes saw, and which of them failed the tree.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::Reason;
use crate::engine::{
    Blackboard, Direction, GUARDS, NodeInfo, NodeKind, Observer, Slot, Status, TickError,
    Transition, Tree, Value, entry_named,
};
use crate::script::UsedNames;

/// How many nodes are remembered, of those that had a fault and of those that only were false.
const NODES_KEPT: usize = 50;

/// The ports of the built-in nodes that hold a script.
const SCRIPT_PORTS: [&str; 3] = ["code", "if", "succeed_if"];

/// A node's latest failure that it did not just pass on from a child.
pub(crate) struct NodeFailure {
    pub uid: u32,
    pub path: Arc<str>,
    pub reason: Option<Reason>,
    /// Whether it is only a false condition.
    pub is_condition: bool,
    /// On the steady clock.
    pub time: Duration,
    /// How often the node has failed, this time included.
    pub count: u64,
    /// The entries that its ports and scripts name, as they were at that moment.
    pub values: Vec<(Arc<str>, Value)>,
}

struct WatchedNode {
    path: Arc<str>,
    entries: Vec<(Arc<str>, Slot)>,
}

#[derive(Default)]
pub(super) struct FailureLog {
    pub now: Duration,
    /// By uid and path, since they outlast the tree.
    latest: HashMap<(u32, Arc<str>), Arc<NodeFailure>>,
    /// What made the root fail, until it next succeeds. The newest is last.
    pub causes: Vec<Arc<NodeFailure>>,
    /// By parent and child: the causes of a child's failure, until its parent ends.
    passed_up: BTreeMap<(u32, u32), Vec<Arc<NodeFailure>>>,
    /// Those of this tree that have failed.
    nodes: HashMap<u32, WatchedNode>,
}

impl FailureLog {
    pub fn for_another_tree(&mut self) -> FailureLog {
        let latest = self.recent().into_iter().map(|it| ((it.uid, it.path.clone()), it)).collect();
        FailureLog {
            now: self.now,
            latest,
            causes: std::mem::take(&mut self.causes),
            ..FailureLog::default()
        }
    }

    /// An error is no transition.
    pub fn add_error(error: &TickError, tree: &mut Tree) {
        let Some(mut log) = tree.observer_mut::<FailureLog>().map(std::mem::take) else { return };
        let reason = Some(Reason::of_error(&error.cause));
        log.causes = Vec::from_iter(
            tree.node(error.uid).map(|node| log.add(node, reason, tree.blackboard())),
        );
        if let Some(place) = tree.observer_mut() {
            *place = log;
        }
    }

    fn add(
        &mut self,
        node: NodeInfo,
        reason: Option<Reason>,
        blackboard: &Blackboard,
    ) -> Arc<NodeFailure> {
        let uid = node.uid();
        let watch =
            || WatchedNode { path: node.path().into(), entries: named_entries(node, blackboard) };
        let WatchedNode { path, entries } = self.nodes.entry(uid).or_insert_with(watch);
        let value_of = |(key, slot): &(Arc<str>, Slot)| {
            Some((key.clone(), blackboard.value(*slot).ok()?.into_owned()))
        };
        let key = (uid, path.clone());
        let failure = Arc::new(NodeFailure {
            uid,
            path: path.clone(),
            is_condition: reason
                .as_ref()
                .map_or(node.kind() != NodeKind::Action, Reason::is_condition),
            reason,
            time: self.now,
            count: self.latest.get(&key).map_or(0, |before| before.count) + 1,
            values: entries.iter().filter_map(value_of).collect(),
        });
        self.latest.insert(key, failure.clone());
        failure
    }

    /// Faults before false conditions, and of each the newest first.
    pub fn recent(&self) -> Vec<Arc<NodeFailure>> {
        let mut all = Vec::from_iter(self.latest.values());
        all.sort_by_key(|it| (std::cmp::Reverse(it.time), it.uid));
        let newest = |is_condition| {
            all.iter().filter(move |it| it.is_condition == is_condition).take(NODES_KEPT)
        };
        newest(false).chain(newest(true)).map(|it| Arc::clone(it)).collect()
    }
}

impl Observer for FailureLog {
    fn on_transition(&mut self, transition: &Transition) {
        let &Transition { node, previous, status, blackboard, .. } = transition;
        if status == Status::Idle && previous != Status::Running {
            return;
        }
        let (uid, parent) = (node.uid(), node.parent().map_or(0, NodeInfo::uid));
        self.passed_up.remove(&(parent, uid));
        if status == Status::Running {
            return;
        }
        let below = self.passed_up.extract_if((uid, 0)..=(uid, u32::MAX), |_, _| true);
        let mut causes = Vec::from_iter(below.flat_map(|(_, causes)| causes));
        if status == Status::Failure && (causes.is_empty() || transition.reason.is_some()) {
            causes.push(self.add(node, Reason::of(transition), blackboard));
        }
        causes.drain(..causes.len().saturating_sub(NODES_KEPT));
        match (status, parent) {
            (Status::Failure, 0) => self.causes = causes,
            (Status::Success, 0) => self.causes.clear(),
            (Status::Failure, _) => drop(self.passed_up.insert((parent, uid), causes)),
            _ => {}
        }
    }
}

/// Those of a decorator's leaf too, since an `Inverter` fails for what that read.
fn named_entries(node: NodeInfo, blackboard: &Blackboard) -> Vec<(Arc<str>, Slot)> {
    let is_leaf = |child: &NodeInfo| matches!(child.kind(), NodeKind::Action | NodeKind::Condition);
    let leaf =
        node.first_child().filter(|child| node.kind() == NodeKind::Decorator && is_leaf(child));
    let mut entries: Vec<(Arc<str>, Slot)> = Vec::new();
    for node in std::iter::once(node).chain(leaf) {
        for key in keys_of(node) {
            let slot = blackboard.find(node.scope(), &key);
            let slot = slot.filter(|slot| !entries.iter().any(|(_, known)| known == slot));
            entries.extend(slot.map(|slot| (key.into(), slot)));
        }
    }
    entries
}

fn keys_of(node: NodeInfo) -> Vec<String> {
    let ports =
        node.model().ports.iter().filter(|port| {
            port.direction != Direction::Output && node.attribute(&port.name).is_none()
        });
    let defaults = ports.filter_map(|port| Some((&*port.name, port.default.as_deref()?)));
    let mut keys = Vec::new();
    for (port, text) in node.attributes().chain(defaults) {
        if let Some(key) = entry_named(text, port, node.dialect()) {
            keys.push(key.into());
        } else if SCRIPT_PORTS.contains(&port)
            || GUARDS.iter().any(|(name, guard)| *name == port && guard.is_precondition())
        {
            keys.extend(UsedNames::of(text).iter().map(|(name, _)| name.into()));
        }
    }
    keys
}
