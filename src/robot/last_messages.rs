//! The message that a node which keeps publishing must send last, such as a velocity of zero.

use std::collections::BTreeMap;

use crate::message::Message;
use crate::protocol::{Command, EndpointId};

struct LastMessage {
    publisher: EndpointId,
    message: Message,
    /// The place among the commands after its node's newest message, if that is of this input.
    after: Option<usize>,
}

/// By their nodes' uids.
#[derive(Default)]
pub(super) struct LastMessages {
    owed: BTreeMap<u32, LastMessage>,
    /// Where the commands of this input begin.
    first: usize,
}

impl LastMessages {
    pub fn begin_input(&mut self, out: &[Command]) {
        self.first = out.len();
        self.owed.values_mut().for_each(|last| last.after = None);
    }

    /// For a node that has just published.
    pub fn owe(&mut self, owner: u32, publisher: EndpointId, message: Message, out: &[Command]) {
        self.owed.insert(owner, LastMessage { publisher, message, after: Some(out.len()) });
    }

    /// Sends those whose node `has_ended`. A reactive parent ticks the new branch before it halts the
    /// old, so each goes ahead of what other nodes have published since, and does not undo that.
    pub fn send(&mut self, has_ended: impl Fn(u32) -> bool, out: &mut Vec<Command>) {
        while let Some(owner) = self.owed.keys().copied().find(|owner| has_ended(*owner))
            && let Some(last) = self.owed.remove(&owner)
        {
            let place = last.after.unwrap_or(self.first).min(out.len());
            out.insert(
                place,
                Command::Publish { publisher: last.publisher, message: last.message },
            );
            let later = self.owed.values_mut().filter_map(|other| other.after.as_mut());
            later.filter(|after| **after > place).for_each(|after| *after += 1);
        }
    }
}
