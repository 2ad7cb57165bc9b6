//! What does not change in a tree, as the page is told it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use crate::engine::{ScopeId, Tree};
use crate::view::blackboards;

#[derive(PartialEq, Serialize)]
pub(crate) struct PageOutline {
    id: String,
    /// In the order of their uids.
    nodes: Vec<PageNode>,
    files: Vec<String>,
    /// The name of each blackboard, which is empty for the root's.
    #[serde(skip)]
    pub(super) boards: BTreeMap<ScopeId, Arc<str>>,
}

#[derive(PartialEq, Serialize)]
struct PageNode {
    /// A uid, or 0 for the root.
    parent: u32,
    kind: &'static str,
    id: String,
    name: String,
    path: String,
    /// Its place among the files.
    file: usize,
    line: u32,
    ports: Vec<(String, String)>,
}

impl PageOutline {
    pub fn of(tree: &Tree) -> Self {
        let mut files = Vec::from_iter(tree.nodes().map(|(node, _)| node.file()));
        files.sort_unstable();
        files.dedup();
        let nodes = tree.nodes().map(|(node, _)| PageNode {
            parent: node.parent().map_or(0, |parent| parent.uid()),
            kind: node.kind().as_str(),
            id: node.id().into(),
            name: node.name().into(),
            path: node.path(),
            file: files.partition_point(|file| *file < node.file()),
            line: node.line(),
            ports: node.attributes().map(|(name, value)| (name.into(), value.into())).collect(),
        });
        let mut boards = BTreeMap::from([(ScopeId::ROOT, Arc::from(""))]);
        for (name, scope) in blackboards::instances(tree) {
            boards.entry(scope).or_insert_with(|| name.into());
        }
        let (nodes, files) = (nodes.collect(), files.into_iter().map(String::from).collect());
        PageOutline { id: tree.id().into(), nodes, files, boards }
    }
}
