//! A result that an operator puts in place of a node's next one.

use serde::{Deserialize, Serialize};

use super::Refusal;
use super::node_name::{exact_name, is_named};
use crate::engine::{NodeInfo, Status, Tree};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ForcedResult {
    /// As a breakpoint names it. Of several nodes, the first is meant.
    pub node: String,
    /// IDLE takes it back.
    pub status: Status,
}

impl ForcedResult {
    pub(super) fn all_in(tree: &Tree) -> Vec<ForcedResult> {
        tree.forced()
            .map(|(node, status)| ForcedResult { node: exact_name(node), status })
            .collect()
    }

    /// The uid of its node.
    pub(super) fn find(&self, tree: &Tree) -> Result<u32, Refusal> {
        let nodes = || tree.nodes().map(|(node, _)| node);
        let found = nodes().find(|node| is_named(&self.node, &node.path(), node.id(), node.uid()));
        let unknown =
            || Refusal::no_such_node(&self.node, &Vec::from_iter(nodes().map(NodeInfo::path)));
        found.map(NodeInfo::uid).ok_or_else(unknown)
    }

    pub(super) fn apply(&self, tree: &mut Tree) -> Result<(), Refusal> {
        if matches!(self.status, Status::Running | Status::Skipped) {
            return Err(Refusal::NotAResult);
        }
        tree.force(self.find(tree)?, Some(self.status).filter(|status| status.is_finished()));
        Ok(())
    }
}
