//! The messages of a tick that ends at a breakpoint, which wait until the tree goes on.

use super::Robot;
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
    earlier_calls: u64,
    held: Vec<HeldMessage>,
}

impl HeldMessages {
    /// Takes the messages of this tick out of `commands`.
    fn remove_from(&self, commands: &mut Vec<Command>) {
        for HeldMessage { publisher, message, .. } in self.of_this_tick.iter().flatten().rev() {
            let own = Command::Publish { publisher: *publisher, message: message.clone() };
            if let Some(place) = commands.iter().rposition(|command| *command == own) {
                commands.remove(place);
            }
        }
    }
}

impl Robot {
    /// Before each tick, and with `false` after it.
    pub fn prepare_to_hold(&mut self, may_hold: bool) {
        self.held.of_this_tick = may_hold.then(Vec::new);
        self.held.earlier_calls = self.calls.made;
    }

    /// The commands so far that need not wait for the end of the tick.
    pub fn sure_commands(&self) -> Vec<Command> {
        let mut commands = self.commands.clone();
        self.held.remove_from(&mut commands);
        commands
    }

    /// [`Self::pause`] at the end of a tick, whose messages and calls then wait. A call that an
    /// earlier breakpoint held goes out, or one that is met in every tick would hold it for good.
    pub fn hold(&mut self) {
        let is_up = |client: EndpointId| self.states[client.0].is_server_up;
        self.calls.dispatch(self.held.earlier_calls, is_up, self.now, &mut self.commands);
        self.pause();
        self.held.remove_from(&mut self.commands);
        self.held.held = self.held.of_this_tick.take().unwrap_or_default();
    }

    /// Sends the held messages of the nodes that are `wanted`, and drops the others.
    pub fn release(&mut self, wanted: impl Fn(u32) -> bool) {
        for HeldMessage { owner, publisher, message, last } in
            self.held.held.drain(..).filter(|it| wanted(it.owner))
        {
            self.commands.push(Command::Publish { publisher, message });
            last.into_iter()
                .for_each(|last| self.last_messages.owe(owner, publisher, last, &self.commands));
        }
    }

    /// Each message and call that is held, with its endpoint and its node.
    pub fn held_sends(&self) -> impl Iterator<Item = (EndpointId, Option<u32>, &Message)> {
        let messages = self.held.held.iter().map(|it| (it.publisher, Some(it.owner), &it.message));
        messages.chain(self.calls.held())
    }
}
