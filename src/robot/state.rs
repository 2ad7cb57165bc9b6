//! The robot as a mission knows it: its endpoints, the last word from each, and the commands to go.
//!
//! It outlives trees, and lives in the context of the one that runs.

use std::collections::VecDeque;
use std::time::Duration;

use super::calls::Calls;
use super::endpoints::NoHost;
use super::goals::Goals;
use super::held_messages::HeldMessages;
use super::last_messages::LastMessages;
use super::run_outputs::RunOutputs;
use super::tf_buffer::TfBuffer;
use super::{Endpoints, Now};
use crate::engine::{Context, Out, PortValue, Result};
use crate::message::Message;
use crate::protocol::{CallId, Command, EndpointId, EndpointKind, Event, PluginAnswer};

const MAX_WAITING_REQUESTS: usize = 100;

/// What the events so far have said of an endpoint.
#[derive(Default)]
pub(crate) struct EndpointState {
    pub(super) is_server_up: bool,
    /// The newest message, and the robot time at which it came.
    pub newest: Option<(Message, Duration)>,
    pub message_count: u64,
    /// The last messages, newest first, if a node wants them.
    pub recent: VecDeque<Message>,
    /// The requests that a node has yet to answer.
    pub(super) requests: VecDeque<CallId>,
}

pub(crate) struct Robot {
    endpoints: Endpoints,
    /// By endpoint.
    pub(super) states: Vec<EndpointState>,
    /// The endpoints that a reload has dropped, and that are still open.
    dropped: Vec<EndpointId>,
    pub goals: Goals,
    pub(super) calls: Calls,
    pub(super) tf: Option<TfBuffer>,
    pub(super) last_messages: LastMessages,
    pub(super) held: HeldMessages,
    pub run_outputs: RunOutputs,
    pub commands: Vec<Command>,
    /// What plugins have answered during this input, if a journal wants it.
    pub answers: Option<Vec<PluginAnswer>>,
    /// What they answered when the input was recorded, and a replay has yet to use.
    pub recorded_answers: VecDeque<PluginAnswer>,
    pub now: Now,
}

impl Robot {
    pub fn new(endpoints: Endpoints, goal_seed: u128) -> Self {
        let mut robot = Robot {
            endpoints,
            states: Vec::new(),
            dropped: Vec::new(),
            goals: Goals::new(goal_seed),
            calls: Calls::default(),
            tf: None,
            last_messages: LastMessages::default(),
            held: HeldMessages::default(),
            run_outputs: RunOutputs::default(),
            commands: Vec::new(),
            answers: None,
            recorded_answers: VecDeque::new(),
            now: Now::default(),
        };
        robot.edit_endpoints(|_| {});
        robot
    }

    /// The robot of the tree that is being ticked.
    pub fn of(cx: &mut Context) -> Result<&mut Self, NoHost> {
        cx.resource_mut().ok_or(NoHost)
    }

    pub fn begin_input(&mut self, now: Now) {
        self.now = now;
        self.last_messages.begin_input(&self.commands);
    }

    /// The endpoint of a node that is given its name as it starts.
    pub(super) fn name_endpoint(
        &mut self,
        name: &str,
        kind: EndpointKind,
    ) -> crate::Result<EndpointId> {
        Ok(self.edit_endpoints(|endpoints| endpoints.declare_later(name, kind))?)
    }

    pub fn endpoints(&self) -> &Endpoints {
        &self.endpoints
    }

    /// Lends the list of endpoints, for a tree to be built on it.
    pub fn edit_endpoints<T>(&mut self, edit: impl FnOnce(&mut Endpoints) -> T) -> T {
        let result = edit(&mut self.endpoints);
        self.states.resize_with(self.endpoints.all().len(), EndpointState::default);
        self.dropped = self.endpoints.dropped();
        if self.tf.as_ref().map(|buffer| buffer.subscriptions) != self.endpoints.tf {
            self.tf = self.endpoints.tf.map(TfBuffer::new);
        }
        result
    }

    /// Closes the endpoints that a reload dropped, each once it has no goal left. `is_serving`
    /// tells that of a served action.
    pub fn close_dropped_endpoints(&mut self, is_serving: impl Fn(EndpointId) -> bool) {
        for id in self.dropped.extract_if(.., |id| !self.goals.has_goal_on(*id) && !is_serving(*id))
        {
            self.endpoints.close(id);
            self.states[id.0] = EndpointState::default();
        }
    }

    pub fn is_server_up(&self, client: EndpointId) -> bool {
        self.states[client.0].is_server_up
    }

    pub fn state_of(&self, endpoint: EndpointId) -> &EndpointState {
        &self.states[endpoint.0]
    }

    /// For when the tree is replaced: no node of the new one sent what is still out.
    pub fn disown_requests(&mut self) {
        self.calls.withdraw_if(|_| true, &mut self.commands);
        self.goals.disown();
    }

    /// Takes an event for a client or a subscription.
    pub fn handle(&mut self, event: Event) {
        let Robot { goals, calls, commands: out, now, .. } = self;
        match event {
            Event::ServerUp { client, is_back } => {
                self.states[client.0].is_server_up = true;
                goals.on_server_up(client, is_back, *now, out);
            }
            Event::ServerDown { client } => {
                self.states[client.0].is_server_up = false;
                goals.on_server_down(client, *now, out);
                calls.on_server_down(client, out);
            }
            Event::GoalAccepted { goal } => goals.on_accepted(goal, *now, out),
            Event::GoalRejected { goal } => goals.on_rejected(goal, out),
            Event::Feedback { goal, feedback } => goals.on_feedback(goal, feedback, *now, out),
            Event::GoalEnded { goal, end, result } => goals.on_ended(goal, end, result, out),
            Event::CancelAnswered { goal, answer } => goals.on_cancel_answered(goal, answer, out),
            Event::Reply { call, response } => calls.on_reply(call, response),
            Event::Received { subscription, message } => {
                if let Some(buffer) = &mut self.tf {
                    buffer.receive(subscription, &message, now.ros);
                }
                let state = &mut self.states[subscription.0];
                if let Some(older) = self.endpoints.messages_kept(subscription).checked_sub(1) {
                    state.recent.truncate(older);
                    state.recent.push_front(message.clone());
                }
                state.newest = Some((message, now.robot));
                state.message_count += 1;
            }
            Event::Requested { server, call, .. } => {
                let waiting = &mut self.states[server.0].requests;
                waiting.extend((waiting.len() < MAX_WAITING_REQUESTS).then_some(call));
            }
            Event::GoalRequested { .. } | Event::CancelRequested { .. } => {}
        }
    }

    /// Acts on the limits that have passed, and says whether the tree needs a tick.
    pub fn expire(&mut self) -> bool {
        self.goals.expire(self.now, &mut self.commands)
            | self.calls.expire(self.now, &mut self.commands)
    }

    /// When [`Self::expire`] next has work, on the steady clock and on the tree's.
    pub fn next_deadlines(&self) -> (Duration, Duration) {
        let (steady, tree) = self.goals.next_deadlines();
        (steady.min(self.calls.next_deadline()), tree)
    }

    pub fn withdraw_orphans(&mut self, is_running: impl Fn(u32) -> bool) {
        self.last_messages.send(|owner| !is_running(owner), &mut self.commands);
        self.goals.withdraw_orphans(&is_running, self.now, &mut self.commands);
        self.calls.withdraw_orphans(&is_running, &mut self.commands);
    }

    /// Sends what the nodes asked for, after the tick's cancels. Says whether the tree needs a tick.
    pub fn dispatch(&mut self) -> bool {
        let is_up = |client: EndpointId| self.states[client.0].is_server_up;
        let needs_tick = self.goals.dispatch(is_up, self.now, &mut self.commands);
        self.calls.dispatch(u64::MAX, is_up, self.now, &mut self.commands);
        needs_tick
    }

    pub fn pause(&mut self) {
        self.last_messages.send(|_| true, &mut self.commands);
        self.goals.pause(self.now, &mut self.commands);
        self.calls.pause();
    }

    pub fn resume(&mut self) {
        self.goals.resume(self.now);
        self.calls.resume(self.now);
    }
}

impl Context {
    /// The time for a stamp in a message: the system's, or that of `/clock` under `use_sim_time`.
    /// With no ROS host it is [`now`](Self::now).
    pub fn ros_time(&self) -> Duration {
        self.resource::<Robot>().map_or(self.now(), |robot| robot.now.ros)
    }
}

impl Context {
    /// Has the next run find `blank` in an output that the node has just written.
    pub(crate) fn reset_next_run<T: PortValue>(&mut self, port: Out<T>, blank: T) -> Result<()> {
        let stamp = self.blackboard.stamp_of(port.0);
        if port.is_connected() {
            Robot::of(self)?.run_outputs.note(port.0, stamp, blank.into_value());
        }
        Ok(())
    }

    /// Differs from one run of a mission to the next.
    pub(crate) fn run_number(&self) -> u64 {
        self.resource::<Robot>().map_or(0, |robot| robot.run_outputs.run)
    }
}
