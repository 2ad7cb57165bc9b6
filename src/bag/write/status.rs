//! The node's status topics as a recording holds them, for rosbag2 and Foxglove to show.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::{FieldPath, Result, Value};
use crate::message::{Interfaces, Message, Schema};
use crate::mission::{DiagnosticItem, JournalEntry, NamedChange, NodeState};

type Topical = (&'static str, Message);

pub(super) struct RecordedStatus {
    text: Arc<Schema>,
    diagnostics: Arc<Schema>,
    /// Each node's path, ID and latest state.
    nodes: Vec<(Arc<str>, Arc<str>, NodeState)>,
    have_nodes_changed: bool,
    last_changes: Vec<NamedChange>,
    stamp: Duration,
}

impl RecordedStatus {
    pub fn new() -> Result<Self> {
        let interfaces = Interfaces::from_env(&[])?;
        Ok(RecordedStatus {
            text: interfaces.message("std_msgs/msg/String")?,
            diagnostics: interfaces.message("diagnostic_msgs/msg/DiagnosticArray")?,
            nodes: Vec::new(),
            have_nodes_changed: false,
            last_changes: Vec::new(),
            stamp: Duration::ZERO,
        })
    }

    pub fn text(&self, text: String) -> Result<Message> {
        Ok(Message::default(&self.text).with(&[(FieldPath::from("data"), text.into())])?)
    }

    /// The messages that an entry brings, but for `nodes`.
    pub fn follow(&mut self, entry: JournalEntry) -> Result<Vec<Topical>> {
        let mut messages = Vec::new();
        self.stamp = entry.clocks.ros.unwrap_or_default();
        if let Some((description, names)) = entry.new_tree {
            messages.push(("/tickwood/description", self.text(description)?));
            self.nodes =
                names.iter().cloned().map(|(path, id)| (path, id, NodeState::default())).collect();
            self.have_nodes_changed = true;
            self.last_changes.clear();
        }
        for changes in entry.transitions {
            if changes == self.last_changes {
                continue;
            }
            let news = changes.iter().filter(|change| self.apply(change));
            let items = Vec::from_iter(news.map(DiagnosticItem::of_transition).map(to_value));
            if !items.is_empty() {
                self.have_nodes_changed = true;
                messages.push(("/tickwood/transitions", self.array(items)?));
            }
            self.last_changes = changes;
        }
        for state in entry.states {
            messages.push(("/tickwood/status", self.text(state.as_str().into())?));
        }
        Ok(messages)
    }

    /// Says whether it changes what its node shows.
    fn apply(&mut self, NamedChange { path, change, .. }: &NamedChange) -> bool {
        let Some(new) = change.state() else { return false };
        // The halt of a tree that is replaced comes in the same entry as the new one.
        let node = self.nodes.get_mut(change.uid as usize - 1).filter(|(own, ..)| own == path);
        node.is_none_or(|(.., state)| std::mem::replace(state, new) != *state)
    }

    /// The nodes' states, if they have changed since the last call.
    pub fn changed_nodes(&mut self) -> Result<Option<Topical>> {
        if !std::mem::take(&mut self.have_nodes_changed) {
            return Ok(None);
        }
        let items = self.nodes.iter().zip(1..).map(|((path, id, state), uid)| {
            to_value(DiagnosticItem::of_node(path, uid, id, state))
        });
        Ok(Some(("/tickwood/nodes", self.array(items.collect())?)))
    }

    fn array(&self, items: Vec<Value>) -> Result<Message> {
        let stamp = fields([
            ("sec", self.stamp.as_secs().into()),
            ("nanosec", self.stamp.subsec_nanos().into()),
        ]);
        let array = fields([("header", fields([("stamp", stamp)])), ("status", items.into())]);
        Ok(Message::from_value(&self.diagnostics, &array)?)
    }
}

fn fields<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Struct(Arc::new(
        fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
    ))
}

/// A ROS string cannot hold a NUL.
fn text(text: &str) -> Value {
    text.replace('\0', "").into()
}

fn to_value(item: DiagnosticItem) -> Value {
    let pair = |(key, value)| fields([("key", text(key)), ("value", text(value))]);
    fields([
        ("level", Value::Int(item.level.into())),
        ("name", text(item.name)),
        ("hardware_id", item.hardware_id.into()),
        ("message", text(item.message)),
        ("values", Vec::from_iter(item.values.into_iter().map(pair)).into()),
    ])
}
