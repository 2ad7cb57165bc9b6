//! The link between nodes and the host: endpoints, what is known of them, and the commands to go.
//!
//! It outlives trees. The runner lends it to a tree for each tick or halt.

use std::collections::VecDeque;
use std::mem::discriminant;
use std::time::Duration;

use super::calls::Calls;
use super::clock::Now;
use super::goals::Goals;
use super::protocol::{Command, Endpoint, EndpointId, Event, Role};
use super::tf::Frames;
use crate::engine::{Slot, Value};
use crate::message::{Interfaces, Message};

/// What has been heard of an endpoint.
#[derive(Default)]
pub(super) struct Heard {
    pub is_server_up: bool,
    /// The newest message, and the robot time at which it came.
    pub newest: Option<(Message, Duration)>,
    pub message_count: u64,
    /// The last messages, newest first, if a node wants them.
    pub kept: VecDeque<Message>,
    pub most_kept: usize,
}

pub(super) struct Link {
    pub interfaces: Interfaces,
    pub endpoints: Vec<Endpoint>,
    pub heard: Vec<Heard>,
    pub goals: Goals,
    pub calls: Calls,
    /// The tf buffer, from when a node first needs it.
    pub frames: Option<Frames>,
    /// The entries of the tree being built that return to a first value when they are cleared.
    pub first_values: Vec<(Slot, Value)>,
    pub commands: Vec<Command>,
    pub now: Now,
}

impl Link {
    pub fn new(interfaces: Interfaces, goal_seed: u128) -> Self {
        Link {
            interfaces,
            endpoints: Vec::new(),
            heard: Vec::new(),
            goals: Goals::new(goal_seed),
            calls: Calls::default(),
            frames: None,
            first_values: Vec::new(),
            commands: Vec::new(),
            now: Now::default(),
        }
    }

    /// The endpoint of that name and role, added unless a node or an earlier tree has it already.
    pub fn endpoint(&mut self, name: &str, role: Role) -> Result<EndpointId, String> {
        check_name(name).map_err(|cause| format!("`{name}` is no ROS name: {cause}"))?;
        let namesakes = || {
            self.endpoints.iter().enumerate().filter(|(_, known)| {
                known.name == name && discriminant(&known.role) == discriminant(&role)
            })
        };
        if let Some((_, known)) =
            namesakes().find(|(_, known)| known.role.type_name() != role.type_name())
        {
            return Err(format!("`{name}` is in use with the type {}", known.role.type_name()));
        }
        if let Some((index, _)) = namesakes().find(|(_, known)| known.role.qos() == role.qos()) {
            return Ok(EndpointId(index));
        }
        self.endpoints.push(Endpoint { name: name.into(), role });
        self.heard.push(Heard::default());
        Ok(EndpointId(self.endpoints.len() - 1))
    }

    /// Drops the endpoints that a failed load added.
    pub fn truncate(&mut self, count: usize) {
        self.endpoints.truncate(count);
        self.heard.truncate(count);
        self.frames.take_if(|frames| frames.subscriptions.iter().any(|topic| topic.0 >= count));
    }

    /// Takes an event for a client or a subscription.
    pub fn handle(&mut self, event: Event) {
        let Link { goals, calls, commands: out, now, .. } = self;
        match event {
            Event::ServerUp { client } => {
                self.heard[client.0].is_server_up = true;
                goals.on_server_up(client, *now, out);
            }
            Event::ServerDown { client } => {
                self.heard[client.0].is_server_up = false;
                goals.on_server_down(client, out);
                calls.on_server_down(client, out);
            }
            Event::GoalAccepted { goal } => goals.on_accepted(goal, *now, out),
            Event::GoalRejected { goal } => goals.on_rejected(goal, out),
            Event::Feedback { goal, feedback } => goals.on_feedback(goal, feedback, *now, out),
            Event::GoalEnded { goal, end, result } => goals.on_ended(goal, end, result, out),
            Event::CancelAnswered { goal, answer } => goals.on_cancel_answered(goal, answer, out),
            Event::Reply { call, response } => calls.on_reply(call, response),
            Event::Received { subscription, message } => {
                if let Some(frames) = &mut self.frames {
                    frames.hear(subscription, &message, now.ros);
                }
                let heard = &mut self.heard[subscription.0];
                if heard.most_kept > 0 {
                    heard.kept.truncate(heard.most_kept - 1);
                    heard.kept.push_front(message.clone());
                }
                heard.newest = Some((message, now.robot));
                heard.message_count += 1;
            }
            Event::GoalRequested { .. }
            | Event::CancelRequested { .. }
            | Event::Requested { .. } => {}
        }
    }

    /// Acts on the limits that have passed, and says whether a node has news.
    pub fn expire(&mut self) -> bool {
        self.goals.expire(self.now, &mut self.commands)
            | self.calls.expire(self.now, &mut self.commands)
    }

    pub fn withdraw_orphans(&mut self, is_running: impl Fn(u32) -> bool) {
        self.goals.withdraw_orphans(&is_running, self.now, &mut self.commands);
        self.calls.withdraw_orphans(&is_running, &mut self.commands);
    }

    /// Sends what the nodes asked for, after the tick's cancels. Says whether a node has news.
    pub fn dispatch(&mut self) -> bool {
        let is_up = |client: EndpointId| self.heard[client.0].is_server_up;
        let has_news = self.goals.dispatch(is_up, self.now, &mut self.commands);
        self.calls.dispatch(is_up, self.now, &mut self.commands);
        has_news
    }

    pub fn pause(&mut self) {
        self.goals.pause(self.now, &mut self.commands);
        self.calls.pause();
    }

    pub fn resume(&mut self) {
        self.goals.resume(self.now);
        self.calls.resume(self.now);
    }
}

/// ROS's rules for the name of a topic, service or action, so that `check` finds a bad one.
fn check_name(name: &str) -> Result<(), &'static str> {
    const SUBSTITUTIONS: [&str; 3] = ["{node}", "{ns}", "{namespace}"];
    let relative = name.strip_prefix("~/").or(name.strip_prefix('/')).unwrap_or(name);
    for part in relative.split('/').filter(|_| name != "~") {
        if part.is_empty() {
            return Err("it has an empty part");
        }
        if part.starts_with(|first: char| first.is_ascii_digit()) {
            return Err("a part begins with a digit");
        }
        let mut plain =
            SUBSTITUTIONS.iter().fold(part.to_owned(), |part, it| part.replace(it, "_"));
        plain.retain(|character| !character.is_ascii_alphanumeric() && character != '_');
        if plain.contains(['{', '}']) {
            return Err("ROS replaces only `{node}`, `{ns}` and `{namespace}`");
        }
        if !plain.is_empty() {
            return Err("it may hold only the letters a to z, digits, `_` and `/`");
        }
    }
    Ok(())
}

#[test]
fn a_name_may_hold_only_the_substitutions_that_ros_has() {
    for name in ["~", "~/a_1", "/a/{node}_b", "{ns}/a", "{namespace}/{node}"] {
        assert_eq!(check_name(name), Ok(()), "{name}");
    }
    for name in ["/{robot}/odom", "a/{node", "a}", "a/{}", "a/{n{ns}s}", "~a", "a/", "a/1"] {
        assert!(check_name(name).is_err(), "{name}");
    }
}
