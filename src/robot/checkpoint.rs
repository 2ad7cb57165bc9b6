//! What the robot remembers from one run to the next, for a recording that begins between them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Robot;
use super::goals::SentGoals;
use super::state::EndpointState;
use crate::protocol::{EndpointId, SavedValue};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RobotCheckpoint {
    endpoints: Vec<SavedEndpoint>,
    goals: SentGoals,
    request_count: u64,
    call_count: u64,
    /// Whether each message is static, and the ROS time at which it came.
    tf: Vec<(bool, Duration, SavedValue)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedEndpoint {
    id: EndpointId,
    is_server_up: bool,
    newest: Option<(SavedValue, Duration)>,
    message_count: u64,
    recent: Vec<SavedValue>,
}

impl RobotCheckpoint {
    /// For a replay, whose endpoints have other numbers. `own` gives those for a recorded one.
    pub fn renumber(&mut self, own: impl Fn(EndpointId) -> Vec<EndpointId>) {
        let copies = |saved: SavedEndpoint| {
            own(saved.id).into_iter().map(move |id| SavedEndpoint { id, ..saved.clone() })
        };
        self.endpoints = self.endpoints.drain(..).flat_map(copies).collect();
        self.goals.renumber(|id| own(id).first().copied());
    }
}

impl Robot {
    /// `None` while a node's goal or call is open.
    pub fn checkpoint(&self) -> Option<RobotCheckpoint> {
        let endpoints = (0..).map(EndpointId).zip(&self.states).map(|(id, state)| SavedEndpoint {
            id,
            is_server_up: state.is_server_up,
            newest: state
                .newest
                .as_ref()
                .map(|(message, time)| (SavedValue::of_message(message), *time)),
            message_count: state.message_count,
            recent: state.recent.iter().map(SavedValue::of_message).collect(),
        });
        let tf = self.tf.iter().flat_map(|buffer| buffer.messages());
        (self.calls.are_all_answered() && !self.goals.has_requests()).then(|| RobotCheckpoint {
            endpoints: endpoints.collect(),
            goals: self.goals.sent.clone(),
            request_count: self.goals.request_count,
            call_count: self.calls.made,
            tf: tf
                .map(|kept| (kept.is_static, kept.ros_time, SavedValue::of_message(&kept.message)))
                .collect(),
        })
    }

    pub fn restore(&mut self, checkpoint: RobotCheckpoint) {
        let RobotCheckpoint { endpoints, goals, request_count, call_count, tf } = checkpoint;
        let interfaces = self.endpoints().interfaces.clone();
        let restore = |saved: SavedValue| saved.restore_message(&interfaces);
        for SavedEndpoint { id, is_server_up, newest, message_count, recent } in endpoints {
            let newest = newest.and_then(|(saved, time)| Some((restore(saved)?, time)));
            let recent = recent.into_iter().filter_map(restore).collect();
            self.states[id.0] = EndpointState {
                is_server_up,
                newest,
                message_count,
                recent,
                requests: Default::default(),
            };
        }
        (self.goals.sent, self.goals.request_count, self.calls.made) =
            (goals, request_count, call_count);
        for (is_static, ros_time, saved) in tf {
            if let Some((buffer, message)) = self.tf.as_mut().zip(restore(saved)) {
                buffer.receive(buffer.subscriptions[usize::from(is_static)], &message, ros_time);
            }
        }
    }
}
