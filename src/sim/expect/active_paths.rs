//! Where in the tree a run is, for the account of a failure.

use crate::engine::{NodeInfo, Status};
use crate::mission::{Mission, NamedChange, RootState};

#[derive(Default)]
pub(super) struct ActivePaths {
    /// The path to each innermost running node, after the last tick that left any running.
    pub active: Vec<String>,
    version: Option<u64>,
}

impl ActivePaths {
    pub fn follow(&mut self, mission: &Mission) {
        let version = Some(mission.node_states_version());
        if mission.state() != RootState::Running || self.version == version {
            return;
        }
        self.version = version;
        let mut innermost: Vec<NodeInfo> = Vec::new();
        for (node, _) in mission.tree().nodes().filter(|(_, status)| *status == Status::Running) {
            innermost.pop_if(|outer| is_parent(*outer, node));
            innermost.push(node);
        }
        self.active = innermost.into_iter().map(path_to).collect();
    }
}

fn is_parent(outer: NodeInfo, node: NodeInfo) -> bool {
    node.parent().is_some_and(|parent| parent.uid() == outer.uid())
}

/// The names from the root down to `node`.
fn path_to(node: NodeInfo) -> String {
    let upwards = std::iter::successors(Some(node), |node| node.parent());
    let mut names: Vec<_> = upwards.map(NodeInfo::name).collect();
    names.reverse();
    names.join(" > ")
}

/// `None` for a node of a tree that has been replaced since.
fn node_of<'a>(named: &NamedChange, mission: &'a Mission) -> Option<NodeInfo<'a>> {
    mission.tree().node(named.change.uid).filter(|node| node.id() == &*named.id)
}

pub(super) fn path_of(named: &NamedChange, mission: &Mission) -> Option<String> {
    node_of(named, mission).map(path_to)
}

/// Where the last failure among `changes` began, before the nodes above passed it on.
pub(super) fn origin_of_failure<'a>(
    changes: &'a [NamedChange],
    mission: &Mission,
) -> Option<&'a NamedChange> {
    let mut failures = changes.iter().rev().filter(|named| named.change.status == Status::Failure);
    let mut origin = failures.next()?;
    for inner in failures {
        let pair = node_of(origin, mission).zip(node_of(inner, mission));
        if !pair.is_some_and(|(outer, inner)| is_parent(outer, inner)) {
            break;
        }
        origin = inner;
    }
    Some(origin)
}
