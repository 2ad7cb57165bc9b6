//! An item of `~/nodes` or `~/transitions`, the same on the graph and in a recording.

use super::{NamedChange, NodeState, Reason};
use crate::robot::CancelState;

/// The levels of `diagnostic_msgs/DiagnosticStatus`.
const OK: u8 = 0;
const WARN: u8 = 1;
const ERROR: u8 = 2;

/// The fields of a `diagnostic_msgs/DiagnosticStatus`.
pub(crate) struct DiagnosticItem<'a> {
    pub level: u8,
    pub name: &'a str,
    pub hardware_id: String,
    pub message: &'static str,
    pub values: Vec<(&'static str, &'a str)>,
}

impl<'a> DiagnosticItem<'a> {
    pub fn of_node(path: &'a str, uid: u32, id: &'a str, state: &'a NodeState) -> Self {
        Self::new(path, uid, id, state.word, state.reason.as_ref())
    }

    pub fn of_transition(NamedChange { path, id, change }: &'a NamedChange) -> Self {
        let mut item = Self::new(path, change.uid, id, change.word(), change.reason.as_ref());
        item.values.push(("previous", change.previous.as_str()));
        item
    }

    pub fn with_cancel(mut self, cancel: Option<CancelState>) -> Self {
        self.values.extend(cancel.map(|cancel| ("cancel", cancel.as_str())));
        if cancel == Some(CancelState::Overdue) {
            self.level = ERROR;
        }
        self
    }

    fn new(
        name: &'a str,
        uid: u32,
        id: &'a str,
        message: &'static str,
        reason: Option<&'a Reason>,
    ) -> Self {
        let mut values = vec![("id", id)];
        values.extend(reason.map(|reason| ("reason", &**reason)));
        // A plain FAILURE or a false condition is how a tree makes choices. A fault is worth a look.
        let level = if reason.is_some_and(|reason| !reason.is_condition()) { WARN } else { OK };
        DiagnosticItem { level, name, hardware_id: uid.to_string(), message, values }
    }
}
