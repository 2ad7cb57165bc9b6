//! Service calls that wait for their server or their reply.

use std::collections::BTreeMap;
use std::time::Duration;

use super::outcome::deadline;
use super::requester::Requester;
use super::{Ending, Now, Outcome, Timeouts};
use crate::message::Message;
use crate::protocol::{CallId, Command, EndpointId};

struct OpenCall {
    requester: Requester,
    /// Until it is sent.
    request: Option<Message>,
    timeouts: Timeouts,
    /// On the steady clock: for the server to be found, and then for its reply.
    deadline: Duration,
    ending: Option<Ending>,
}

impl OpenCall {
    fn limit(&self) -> Duration {
        if self.request.is_some() { self.timeouts.server } else { self.timeouts.work }
    }

    /// Tells the host to stop waiting for the reply, if it is.
    fn forget(&self, call: CallId, out: &mut Vec<Command>) {
        if self.request.is_none() && self.ending.is_none() {
            out.push(Command::ForgetCall { client: self.requester.client, call });
        }
    }

    fn fail(&mut self, call: CallId, outcome: Outcome, what: &str, out: &mut Vec<Command>) {
        self.forget(call, out);
        self.ending =
            Some(Ending::new(outcome, format!("the service `{}` {what}", self.requester.server)));
    }
}

#[derive(Default)]
pub(super) struct Calls {
    calls: BTreeMap<CallId, OpenCall>,
    pub made: u64,
    is_paused: bool,
}

impl Calls {
    pub fn are_all_answered(&self) -> bool {
        self.calls.values().all(|call| call.ending.is_some())
    }

    /// Asks for a call, which [`Self::dispatch`] sends once the tick is over.
    pub fn request(
        &mut self,
        requester: Requester,
        request: Message,
        timeouts: Timeouts,
        now: Now,
    ) -> CallId {
        self.made += 1;
        let deadline = deadline(now.steady, timeouts.server);
        self.calls.insert(
            CallId(self.made),
            OpenCall { requester, request: Some(request), timeouts, deadline, ending: None },
        );
        CallId(self.made)
    }

    pub fn is_open(&self, call: CallId) -> bool {
        self.calls.contains_key(&call)
    }

    /// How the call ended, which closes it.
    pub fn take_ending(&mut self, call: CallId) -> Option<Ending> {
        let ending = self.calls.get_mut(&call)?.ending.take()?;
        self.calls.remove(&call);
        Some(ending)
    }

    pub fn withdraw(&mut self, id: CallId, out: &mut Vec<Command>) {
        if let Some(call) = self.calls.remove(&id) {
            call.forget(id, out);
        }
    }

    pub fn withdraw_orphans(&mut self, is_running: impl Fn(u32) -> bool, out: &mut Vec<Command>) {
        self.withdraw_if(|owner| owner.is_some_and(|owner| !is_running(owner)), out);
    }

    pub fn withdraw_if(
        &mut self,
        owner_is_gone: impl Fn(Option<u32>) -> bool,
        out: &mut Vec<Command>,
    ) {
        for (id, call) in self.calls.extract_if(.., |_, call| owner_is_gone(call.requester.owner)) {
            call.forget(id, out);
        }
    }

    /// A call cannot be taken back, so one that was sent keeps its reply for after the pause.
    pub fn pause(&mut self) {
        self.is_paused = true;
    }

    pub fn resume(&mut self, now: Now) {
        self.is_paused = false;
        for call in self.calls.values_mut() {
            call.deadline = deadline(now.steady, call.limit());
        }
    }

    fn open(&mut self) -> impl Iterator<Item = (CallId, &mut OpenCall)> {
        self.calls
            .iter_mut()
            .filter(|(_, call)| call.ending.is_none())
            .map(|(id, call)| (*id, call))
    }

    /// The requests that a pause keeps from going out.
    pub fn held(&self) -> impl Iterator<Item = (EndpointId, Option<u32>, &Message)> {
        let waiting = self.calls.values().filter(|call| self.is_paused && call.ending.is_none());
        waiting.filter_map(|call| {
            Some((call.requester.client, call.requester.owner, call.request.as_ref()?))
        })
    }

    /// Sends those that can go now, among the first `count` that were asked for.
    pub fn dispatch(
        &mut self,
        count: u64,
        is_up: impl Fn(EndpointId) -> bool,
        now: Now,
        out: &mut Vec<Command>,
    ) {
        let is_paused = self.is_paused;
        for (id, call) in self
            .open()
            .filter(|(id, call)| id.0 <= count && !is_paused && is_up(call.requester.client))
        {
            if let Some(request) = call.request.take() {
                call.deadline = deadline(now.steady, call.limit());
                out.push(Command::Call { client: call.requester.client, call: id, request });
            }
        }
    }

    /// Acts on the limits that have passed, and says whether the tree needs a tick.
    pub fn expire(&mut self, now: Now, out: &mut Vec<Command>) -> bool {
        let (is_paused, mut needs_tick) = (self.is_paused, false);
        for (id, call) in self.open().filter(|(_, call)| !is_paused && now.steady >= call.deadline)
        {
            let (outcome, what) = match call.request {
                Some(_) => (Outcome::NoServer, "was not found"),
                None => (Outcome::Timeout, "did not reply"),
            };
            call.fail(id, outcome, &format!("{what} within {} ms", call.limit().as_millis()), out);
            needs_tick = true;
        }
        needs_tick
    }

    pub fn next_deadline(&self) -> Duration {
        let open = self.calls.values().filter(|call| call.ending.is_none() && !self.is_paused);
        open.map(|call| call.deadline).min().unwrap_or(Duration::MAX)
    }

    pub fn on_reply(&mut self, id: CallId, response: Message) {
        if let Some(call) = self.calls.get_mut(&id) {
            let reason = format!("the service `{}` replied", call.requester.server);
            call.ending.get_or_insert(Ending {
                outcome: Outcome::Succeeded,
                message: Some(response),
                reason,
            });
        }
    }

    pub fn on_server_down(&mut self, client: EndpointId, out: &mut Vec<Command>) {
        for (id, call) in self
            .open()
            .filter(|(_, call)| call.requester.client == client && call.request.is_none())
        {
            call.fail(id, Outcome::ServerLost, "went away before it replied", out);
        }
    }
}
