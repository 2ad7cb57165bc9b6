//! How often each element of the XML has started, succeeded and failed.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use foldhash::HashMap;

use crate::engine::Tree;

#[derive(Clone, Copy, Default)]
pub(crate) struct NodeCounts {
    pub starts: u64,
    pub successes: u64,
    pub failures: u64,
}

impl AddAssign for NodeCounts {
    fn add_assign(&mut self, other: NodeCounts) {
        self.starts += other.starts;
        self.successes += other.successes;
        self.failures += other.failures;
    }
}

/// An element, which all instances of a subtree share.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ElementPlace {
    pub file: String,
    pub line: u32,
    /// Among the elements of that line, from 0.
    pub position: usize,
    /// The ID of the tree that it is written in.
    pub tree: String,
    pub id: String,
    pub name: String,
}

#[derive(Clone, Default)]
pub(crate) struct Coverage(pub BTreeMap<ElementPlace, NodeCounts>);

impl Coverage {
    /// `counts` are in the order of the nodes. A node past their end has not run.
    pub(super) fn add_tree(&mut self, tree: &Tree, counts: &[NodeCounts]) {
        let mut lines = HashMap::<_, HashMap<_, _>>::default();
        for (index, (node, _)) in tree.nodes().enumerate() {
            let elements = lines.entry((node.file(), node.line())).or_default();
            let next = elements.len();
            let place = ElementPlace {
                file: node.file().into(),
                line: node.line(),
                position: *elements.entry(node.element_index()).or_insert(next),
                tree: node.tree_id().into(),
                id: node.id().into(),
                name: node.name().into(),
            };
            *self.0.entry(place).or_default() += counts.get(index).copied().unwrap_or_default();
        }
    }

    pub fn add(&mut self, other: Coverage) {
        other.0.into_iter().for_each(|(place, counts)| *self.0.entry(place).or_default() += counts);
    }
}
