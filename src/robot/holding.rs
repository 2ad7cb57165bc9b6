//! How the robot holds a tick's sends at a breakpoint, and lets them go.

use super::Robot;
use super::held_messages::{HeldMessage, take_back};
use crate::message::Message;
use crate::protocol::{Command, EndpointId};

impl Robot {
    /// Before each tick. It puts what was held ahead of that tick's own messages, and says whether
    /// there was any, which then needs [`Self::confirm_released`].
    pub fn prepare_to_hold(&mut self, may_hold: bool) -> bool {
        self.held.of_this_tick = may_hold.then(Vec::new);
        self.held.earlier_calls = self.calls.made;
        self.held.released = std::mem::take(&mut self.held.held);
        for HeldMessage { owner, publisher, message, last } in &self.held.released {
            self.commands
                .push(Command::Publish { publisher: *publisher, message: message.clone() });
            if let Some(last) = last.clone() {
                self.last_messages.owe(*owner, *publisher, last, &self.commands);
            }
        }
        !self.held.released.is_empty()
    }

    /// Takes back the released messages of the nodes that are not `wanted`.
    pub fn confirm_released(&mut self, wanted: impl Fn(u32) -> bool) {
        let released = std::mem::take(&mut self.held.released);
        take_back(released.iter().filter(|it| !wanted(it.owner)), &mut self.commands);
    }

    /// After each tick.
    pub fn stop_holding(&mut self) {
        self.held.of_this_tick = None;
    }

    pub fn drop_held(&mut self) {
        self.held.held.clear();
    }

    /// The commands so far that need not wait for the end of the tick.
    pub fn sure_commands(&self) -> Vec<Command> {
        let mut commands = self.commands.clone();
        take_back(
            self.held.of_this_tick.iter().flatten().chain(&self.held.released),
            &mut commands,
        );
        commands
    }

    /// [`Self::pause`] at the end of a tick, whose messages and calls then wait. A call that an
    /// earlier breakpoint held goes out, or one that is met in every tick would hold it for good.
    pub fn hold(&mut self) {
        let is_up = |client: EndpointId| self.states[client.0].is_server_up;
        self.calls.dispatch(self.held.earlier_calls, is_up, self.now, &mut self.commands);
        self.pause();
        self.held.held = self.held.of_this_tick.take().unwrap_or_default();
        take_back(&self.held.held, &mut self.commands);
    }

    /// Each message and call that is held, with its endpoint and its node.
    pub fn held_sends(&self) -> impl Iterator<Item = (EndpointId, Option<u32>, &Message)> {
        let messages = self.held.held.iter().map(|it| (it.publisher, Some(it.owner), &it.message));
        messages.chain(self.calls.held())
    }
}
