//! What does not change in a loaded tree: each node's name, place and attributes.

use std::fmt;
use std::sync::Arc;

use compact_str::CompactString;

use super::{Dialect, Model, NodeKind, ScopeId};

#[derive(Debug)]
pub(crate) struct AttributeInfo {
    pub name: Arc<str>,
    pub value: CompactString,
}

/// An XML element, kept once however many instances of its tree there are.
#[derive(Debug)]
pub(crate) struct ElementInfo {
    /// For a `SubTree`, its ID is that of the tree.
    pub model: Arc<Model>,
    pub name: Option<CompactString>,
    /// All but `ID` and `name`.
    pub attributes: Box<[AttributeInfo]>,
    pub file: Arc<str>,
    pub line: u32,
    pub dialect: Dialect,
    /// Whether a tree of its own is below it, as below a `SubTree`.
    pub holds_tree: bool,
}

#[derive(Debug)]
pub(crate) struct Placement {
    pub element: u32,
    /// The root is its own parent.
    pub parent: u32,
    /// The uid of the node whose tree it is written in, or 0 for the main tree.
    pub holder: u32,
    pub scope: ScopeId,
}

/// Nodes are numbered from 0, depth first, subtrees included.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub tree_id: String,
    /// Shared by all trees of one blueprint.
    pub elements: Arc<Vec<ElementInfo>>,
    pub nodes: Vec<Placement>,
}

impl Outline {
    pub fn node(&self, index: u32) -> NodeInfo<'_> {
        NodeInfo { outline: self, index }
    }
}

/// A node's name, place and attributes.
#[derive(Clone, Copy)]
pub struct NodeInfo<'a> {
    outline: &'a Outline,
    index: u32,
}

impl<'a> NodeInfo<'a> {
    fn placement(self) -> &'a Placement {
        &self.outline.nodes[self.index as usize]
    }

    fn element(self) -> &'a ElementInfo {
        &self.outline.elements[self.placement().element as usize]
    }

    /// Whether it is a `SubTree`, or a node that the config file declares as a piece of tree.
    pub(crate) fn holds_tree(self) -> bool {
        self.element().holds_tree
    }

    /// For one that holds a tree: a path that tells that tree from its other instances.
    pub(crate) fn instance_path(self) -> String {
        if self.kind() == NodeKind::SubTree {
            self.path()
        } else {
            format!("{}::{}", self.path(), self.uid())
        }
    }

    /// The same for each instance of one XML element.
    pub(crate) fn element_index(self) -> u32 {
        self.placement().element
    }

    /// The ID of the tree that it is written in.
    pub(crate) fn tree_id(self) -> &'a str {
        let holder = self.placement().holder.checked_sub(1);
        holder.map_or(&self.outline.tree_id, |index| self.outline.node(index).id())
    }

    pub(crate) fn scope(self) -> ScopeId {
        self.placement().scope
    }

    /// Its number in the tree: from 1, depth first, subtrees included.
    pub fn uid(self) -> u32 {
        self.index + 1
    }

    /// The ID that it was registered under, or for a `SubTree` that of its tree.
    pub fn id(self) -> &'a str {
        &self.model().id
    }

    /// Its `name` attribute, or else its ID.
    pub fn name(self) -> &'a str {
        self.element().name.as_deref().unwrap_or(self.id())
    }

    /// Its name after those of the subtrees round it: `leg/drive`. A subtree with no `name` is
    /// `ID::uid`, which tells its instances apart.
    pub fn path(self) -> String {
        let holder =
            |node: &NodeInfo<'a>| Some(self.outline.node(node.placement().holder.checked_sub(1)?));
        let subtrees = std::iter::successors(holder(&self), holder);
        let label = |node: NodeInfo| match (node.kind(), &node.element().name) {
            (NodeKind::SubTree, None) => format!("{}::{}", node.id(), node.uid()),
            _ => node.name().to_owned(),
        };
        let mut labels: Vec<_> = std::iter::once(self).chain(subtrees).map(label).collect();
        labels.reverse();
        labels.join("/")
    }

    /// Its kind.
    pub fn kind(self) -> NodeKind {
        self.model().kind
    }

    /// Its model.
    pub fn model(self) -> &'a Model {
        &self.element().model
    }

    /// The node above it, unless it is the root.
    pub fn parent(self) -> Option<NodeInfo<'a>> {
        (self.index > 0).then(|| self.outline.node(self.placement().parent))
    }

    pub(crate) fn first_child(self) -> Option<NodeInfo<'a>> {
        let next = self.outline.nodes.get(self.index as usize + 1)?;
        (next.parent == self.index).then(|| self.outline.node(self.index + 1))
    }

    pub(crate) fn dialect(self) -> Dialect {
        self.element().dialect
    }

    /// The file that it came from.
    pub fn file(self) -> &'a str {
        &self.element().file
    }

    /// Its line in that file, counted from 1.
    pub fn line(self) -> u32 {
        self.element().line
    }

    /// Its ports and its pre- and postconditions, as the XML gives them.
    pub fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.element().attributes.iter().map(|attribute| (&*attribute.name, &*attribute.value))
    }

    /// The text of one attribute, if the XML gives it.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.attributes().find(|(found, _)| *found == name).map(|(_, value)| value)
    }
}

impl fmt::Debug for NodeInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({}:{})", self.path(), self.file(), self.line())
    }
}
