//! How the robot holds a tick's sends at a breakpoint, and lets them go.

use super::Robot;
use super::held_messages::HeldMessage;
use crate::message::Message;
use crate::protocol::{Command, EndpointId};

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
