//! The blackboards of a tree: the root one, and one for each subtree instance.

use crate::engine::{ScopeId, Tree};

/// Each instance's name and scope, the main tree first. That goes by its ID, and others by path.
pub(crate) fn instances(tree: &Tree) -> Vec<(String, ScopeId)> {
    let roots = tree.nodes().filter_map(|(node, _)| match node.parent() {
        None => Some((tree.id().into(), node.scope())),
        Some(parent) if parent.holds_tree() => Some((parent.instance_path(), node.scope())),
        Some(_) => None,
    });
    roots.collect()
}
