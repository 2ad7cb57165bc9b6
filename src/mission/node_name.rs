//! How an operator names a node.

use crate::engine::NodeInfo;

/// Whether `given` is the node's ID, its path or the end of that, or its [exact name](exact_name).
pub(super) fn is_named(given: &str, path: &str, id: &str, uid: u32) -> bool {
    let is_whole = |above: &str| above.is_empty() || above.ends_with('/');
    given == id
        || path.strip_suffix(given).is_some_and(is_whole)
        || given.strip_prefix(path).and_then(|rest| rest.strip_prefix("::")?.parse().ok())
            == Some(uid)
}

/// Two nodes may have one path, but not one uid.
pub(super) fn exact_name(node: NodeInfo) -> String {
    format!("{}::{}", node.path(), node.uid())
}
