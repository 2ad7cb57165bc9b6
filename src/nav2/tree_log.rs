//! `behavior_tree_log`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::types::with;
use crate::Transition;
use crate::message::{Message, Schema, stamp};
use crate::prelude::*;

pub fn message(schema: &Arc<Schema>, transitions: &[Transition], now: Duration) -> Result<Message> {
    let events = transitions.iter().map(|change| {
        let fields = [
            ("timestamp", stamp(now)),
            ("node_name", change.node.name().into()),
            // The field has 16 bits, and wraps as it does in BehaviorTree.CPP.
            ("uid", (change.node.uid() % (1 << 16)).into()),
            ("previous_status", change.previous.as_str().into()),
            ("current_status", change.status.as_str().into()),
        ];
        Value::Struct(Arc::new(BTreeMap::from(
            fields.map(|(name, value)| (name.to_owned(), value)),
        )))
    });
    with(
        &Message::default(schema),
        [("timestamp", stamp(now)), ("event_log", events.collect::<Vec<_>>().into())],
    )
}
