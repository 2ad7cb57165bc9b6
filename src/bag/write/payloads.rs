//! The topics that the messages of events and commands go on.
//!
//! Replay goes by their order alone. The names are for people, and give each topic one type.

use std::collections::{BTreeMap, BTreeSet};

use crate::bag::format::{RECEIVED, SENT, holds_payloads};
use crate::message::Message;
use crate::protocol::EndpointName;
use crate::protocol::{CallId, Command, EndpointId, Event, GoalId, Qos};

#[derive(Default)]
pub(super) struct PayloadTopics {
    /// Each endpoint's name, with no leading `/`.
    names: Vec<String>,
    /// Events name only the goal or call that they answer.
    goals: BTreeMap<GoalId, EndpointId>,
    calls: BTreeMap<CallId, EndpointId>,
    /// Those that the tree reads or writes as latched.
    latched: BTreeSet<String>,
    /// The type of each topic's first message.
    types: BTreeMap<String, String>,
}

impl PayloadTopics {
    pub fn add(&mut self, endpoints: &[EndpointName]) {
        for endpoint in endpoints {
            let name = endpoint.name.replace('~', "tickwood").trim_start_matches('/').to_owned();
            if endpoint.qos == Some(Qos::Latched) {
                let is_sent = endpoint.kind == "publisher";
                self.latched.insert(if is_sent { format!("{SENT}{name}") } else { heard(&name) });
            }
            self.names.push(name);
        }
    }

    pub fn is_latched(&self, topic: &str) -> bool {
        self.latched.contains(topic)
    }

    pub fn of_event(&mut self, event: &mut Event) -> Option<(String, Message)> {
        let message = event.message_mut()?.clone();
        let (endpoint, part) = match event {
            Event::Received { subscription, .. } => (Some(*subscription), ""),
            Event::Feedback { goal, .. } => (self.goals.get(goal).copied(), "/feedback"),
            Event::GoalEnded { goal, .. } => (self.goals.get(goal).copied(), "/result"),
            Event::Reply { call, .. } => (self.calls.remove(call), "/response"),
            Event::GoalRequested { server, .. } => (Some(*server), "/goal"),
            _ => (event.endpoint_mut().copied(), "/request"),
        };
        let topic = match endpoint.map(|endpoint| &self.names[endpoint.0]) {
            Some(name) if part.is_empty() => heard(name),
            Some(name) => format!("{RECEIVED}{name}{part}"),
            None => format!("{RECEIVED}{}", message.schema().name()),
        };
        Some(self.with_one_type(topic, message))
    }

    pub fn of_command(&mut self, command: &mut Command) -> Option<(String, Message)> {
        let endpoint = *command.endpoint_mut();
        match command {
            Command::SendGoal { goal, .. } => self.goals.insert(*goal, endpoint),
            Command::Forget { goal, .. } => self.goals.remove(goal),
            Command::Call { call, .. } => self.calls.insert(*call, endpoint),
            Command::ForgetCall { call, .. } => self.calls.remove(call),
            _ => None,
        };
        let part = match command {
            Command::SendGoal { .. } => "/goal",
            Command::Call { .. } => "/request",
            Command::SendFeedback { .. } => "/feedback",
            Command::EndGoal { .. } => "/result",
            Command::Respond { .. } => "/response",
            _ => "",
        };
        let message = command.message_mut()?.clone();
        Some(self.with_one_type(format!("{SENT}{}{part}", self.names[endpoint.0]), message))
    }

    /// rosbag2 drops a topic that has two types, so a later type gets a topic of its own.
    fn with_one_type(&mut self, topic: String, message: Message) -> (String, Message) {
        let type_name = message.schema().name();
        if *self.types.entry(topic.clone()).or_insert_with(|| type_name.into()) == type_name {
            return (topic, message);
        }
        let other = if topic.starts_with(SENT) || topic.starts_with(RECEIVED) {
            format!("{topic}/{type_name}")
        } else {
            format!("{RECEIVED}{}/{type_name}", topic.trim_start_matches('/'))
        };
        if self.is_latched(&topic) {
            self.latched.insert(other.clone());
        }
        self.with_one_type(other, message)
    }
}

/// The topic of a subscription. Under its own name, it serves for `simulate --bag` too.
fn heard(name: &str) -> String {
    let own = format!("/{name}");
    if holds_payloads(&own) { own } else { format!("{RECEIVED}{name}") }
}
