//! The messages of a tick that ends at a breakpoint, which wait until the tree goes on.

use crate::message::Message;
use crate::protocol::{Command, EndpointId};

pub(super) struct HeldMessage {
    pub owner: u32,
    pub publisher: EndpointId,
    pub message: Message,
    /// What its node must send after it in the end.
    pub last: Option<Message>,
}

#[derive(Default)]
pub(super) struct HeldMessages {
    /// During a tick that may end at a breakpoint: what nodes have published in it.
    pub of_this_tick: Option<Vec<HeldMessage>>,
    /// How many calls had been asked for before that tick.
    pub earlier_calls: u64,
    pub held: Vec<HeldMessage>,
    /// During the tick after a pause: what was held, and is among the commands unless that tick halts it.
    pub released: Vec<HeldMessage>,
}

/// Takes `messages` out of `commands`.
pub(super) fn take_back<'a>(
    messages: impl IntoIterator<Item = &'a HeldMessage>,
    commands: &mut Vec<Command>,
) {
    for HeldMessage { publisher, message, .. } in messages {
        let own = Command::Publish { publisher: *publisher, message: message.clone() };
        if let Some(place) = commands.iter().rposition(|command| *command == own) {
            commands.remove(place);
        }
    }
}
