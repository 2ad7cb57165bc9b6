//! `behavior_tree_log`.

use std::sync::Arc;

use super::types::with;
use crate::message::{Message, Schema, stamp};
use crate::prelude::*;
use crate::{FieldPath, Transition};

pub fn message(schema: &Arc<Schema>, transitions: &[Transition], now: Duration) -> Result<Message> {
    // Humble's have none.
    let has_uid = schema.field(&FieldPath::from("event_log.0.uid")).is_ok();
    let events = transitions.iter().map(|change| {
        let fields = [
            ("timestamp", stamp(now)),
            ("node_name", change.node.name().into()),
            // The field has 16 bits, and wraps as it does in BehaviorTree.CPP.
            ("uid", (change.node.uid() % (1 << 16)).into()),
            ("previous_status", change.previous.as_str().into()),
            ("current_status", change.status.as_str().into()),
        ];
        let known = fields.into_iter().filter(|(name, _)| has_uid || *name != "uid");
        Value::Struct(Arc::new(known.map(|(name, value)| (name.to_owned(), value)).collect()))
    });
    with(
        &Message::default(schema),
        [("timestamp", stamp(now)), ("event_log", events.collect::<Vec<_>>().into())],
    )
}
