//! A result that an operator puts in place of a node's next one.

use serde::{Deserialize, Serialize};

use super::Refusal;
use crate::engine::{NodeInfo, Status, Tree};

/// What a node is to give when it is next ticked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ForcedResult {
    pub path: String,
    /// It tells nodes of one path apart. With none, or one that has another path, the first is meant.
    pub uid: Option<u32>,
    /// IDLE takes it back.
    pub status: Status,
}

impl ForcedResult {
    pub(super) fn all_in(tree: &Tree) -> Vec<ForcedResult> {
        let of = |(node, status): (NodeInfo, _)| ForcedResult {
            path: node.path(),
            uid: Some(node.uid()),
            status,
        };
        tree.forced().map(of).collect()
    }

    /// Gives the node's uid.
    pub(super) fn apply(&self, tree: &mut Tree) -> Result<u32, Refusal> {
        if matches!(self.status, Status::Running | Status::Skipped) {
            return Err(Refusal::NotAResult);
        }
        let mut nodes = self
            .uid
            .and_then(|uid| tree.node(uid))
            .into_iter()
            .chain(tree.nodes().map(|(node, _)| node));
        let uid = nodes.find(|node| node.path() == self.path).map(NodeInfo::uid);
        drop(nodes);
        let uid = uid.ok_or_else(|| {
            Refusal::no_such_node(
                &self.path,
                &Vec::from_iter(tree.nodes().map(|(node, _)| node.path())),
            )
        })?;
        tree.force(uid, Some(self.status).filter(|status| status.is_finished()));
        Ok(uid)
    }
}
