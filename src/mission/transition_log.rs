//! A topic on which a library publishes the transitions, as Nav2 does on `behavior_tree_log`.

use std::sync::Arc;

use super::Change;
use crate::engine::{Result, Transition, Tree};
use crate::message::Schema;
use crate::protocol::{Command, EndpointId, EndpointKind, Qos};
use crate::robot::{Endpoints, Now, TransitionLog};

#[derive(Clone)]
pub(super) struct LogPublisher {
    pub publisher: EndpointId,
    schema: Arc<Schema>,
    log: TransitionLog,
}

impl LogPublisher {
    /// `None` if its type is not installed.
    pub fn declare(log: TransitionLog, endpoints: &mut Endpoints) -> Option<Self> {
        let mut declare = || -> Result<Self> {
            let schema = endpoints.interfaces.message(log.type_name)?;
            let kind = EndpointKind::Publisher(schema.clone(), Qos::Reliable);
            Ok(LogPublisher { publisher: endpoints.declare(log.topic, kind)?, schema, log })
        };
        declare().map_err(|cause| log::debug!("`{}` is not published: {cause}", log.topic)).ok()
    }

    pub fn command(&self, changes: &[Change], tree: &Tree, now: Now) -> Option<Command> {
        let transitions = changes.iter().filter_map(|change| {
            let Change { uid, previous, status, halted, .. } = *change;
            let (node, reason) = (tree.node(uid)?, change.reason.as_deref());
            let (time, form, blackboard) = (now.tree, Default::default(), tree.blackboard());
            Some(Transition { node, previous, status, halted, reason, time, form, blackboard })
        });
        let message = (self.log.make)(&self.schema, &transitions.collect::<Vec<_>>(), now.ros);
        let message =
            message.map_err(|cause| log::warn!("cannot make a {}: {cause}", self.schema.name()));
        Some(Command::Publish { publisher: self.publisher, message: message.ok()? })
    }
}
