//! What a plugin's node answered, as a recording keeps it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::SavedValue;
use crate::engine::Status;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PluginAnswer {
    /// The node's path.
    pub node: Arc<str>,
    /// Whether it is the constructor's. That is kept only if it wrote or failed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_creation: bool,
    pub outcome: CallOutcome,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<EntryWrite<SavedValue>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CallOutcome {
    /// A halt and a constructor give IDLE.
    Done(Status),
    /// FAILURE, with its reason.
    Failed(String),
    /// The call goes on once the child has been ticked,
    TickChild(usize),
    /// or halted.
    HaltChild(usize),
    Error(String),
    /// The host gave up on the call, for a halt or a signal that it will pass on next.
    Interrupted,
}

/// A change to an entry, on its way to a plugin or from it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct EntryWrite<V> {
    /// Whether the key is the root blackboard's, and not the node's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_root: bool,
    pub key: Arc<str>,
    /// `None` unsets it.
    pub value: Option<V>,
}

impl<V> EntryWrite<V> {
    pub fn map<W>(self, convert: impl FnOnce(V) -> Option<W>) -> EntryWrite<W> {
        EntryWrite { is_root: self.is_root, key: self.key, value: self.value.and_then(convert) }
    }
}
