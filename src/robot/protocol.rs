//! What passes between the runner and its host: events in, commands out.
//!
//! The ROS host fills these in from a live graph, the offline host from mocks, a bag or a
//! recording. Nothing else crosses, which is what makes a run repeatable. Recordings store these
//! under their names here, so add to them but do not rename them.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::stored::{detached, hex_bytes};
use crate::message::{ActionType, Message, Schema, ServiceType};

/// The two clocks, as read once for a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clocks {
    /// Since the epoch, or `/clock` under `use_sim_time`, where it is `None` until the first
    /// message and may stand still or jump back.
    pub ros: Option<Duration>,
    /// Since the host started. It never goes back.
    pub steady: Duration,
}

/// A place in the runner's list of endpoints. The list only grows, so an ID holds across reloads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct EndpointId(pub usize);

/// One end of an action, service or topic, which the host opens when a tree that uses it loads.
#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    /// As the user wrote it: not yet expanded or remapped.
    pub name: String,
    pub role: Role,
}

#[derive(Clone, Debug)]
pub(crate) enum Role {
    ActionClient(Arc<ActionType>),
    ActionServer(Arc<ActionType>),
    ServiceClient(Arc<ServiceType>),
    /// The runner answers at once, from what it knows.
    ServiceServer(Arc<ServiceType>),
    Subscription(Arc<Schema>, Qos),
    Publisher(Arc<Schema>, Qos),
}

impl Role {
    pub fn type_name(&self) -> &str {
        match self {
            Role::ActionClient(action) | Role::ActionServer(action) => &action.name,
            Role::ServiceClient(service) | Role::ServiceServer(service) => &service.name,
            Role::Subscription(schema, _) | Role::Publisher(schema, _) => schema.name(),
        }
    }

    pub fn qos(&self) -> Option<Qos> {
        if let Role::Subscription(_, qos) | Role::Publisher(_, qos) = self {
            Some(*qos)
        } else {
            None
        }
    }
}

/// The quality of service of a topic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Qos {
    /// A subscription matches the reliability and durability of the publishers, those that appear
    /// later too. A publisher is reliable.
    #[default]
    Auto,
    /// Reliable and volatile.
    Reliable,
    /// Best effort and volatile.
    BestEffort,
    /// Reliable and transient local: a late subscriber gets the last message.
    Latched,
}

/// A goal's UUID. The runner chooses it, so that a goal can be cancelled before it is accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct GoalId(#[serde(with = "hex_bytes")] pub [u8; 16]);

impl fmt::Display for GoalId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// Pairs a service request with its reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct CallId(pub u64);

/// How a goal ended at its server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum GoalEnd {
    Succeeded,
    Aborted,
    Canceled,
    /// The server does not know the goal, or gave a status that is no end.
    Unknown,
}

/// A server's answer to a cancel request. Only the result proves that the goal has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CancelAnswer {
    Accepted,
    Refused,
    UnknownGoal,
    AlreadyEnded,
}

/// Something that happened on the graph. Events may come late, twice or never, and in any order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    /// The server of an action or service client can be reached, in all its parts.
    ServerUp {
        client: EndpointId,
    },
    /// It is gone. A restart is `ServerDown`, then `ServerUp`.
    ServerDown {
        client: EndpointId,
    },
    /// The server said so in its reply, or lists the goal on its status topic.
    GoalAccepted {
        goal: GoalId,
    },
    GoalRejected {
        goal: GoalId,
    },
    Feedback {
        goal: GoalId,
        #[serde(with = "detached")]
        feedback: Message,
    },
    /// `result` is absent if it did not come or could not be decoded.
    GoalEnded {
        goal: GoalId,
        end: GoalEnd,
        #[serde(with = "detached")]
        result: Option<Message>,
    },
    CancelAnswered {
        goal: GoalId,
        answer: CancelAnswer,
    },
    Reply {
        call: CallId,
        #[serde(with = "detached")]
        response: Message,
    },
    Received {
        subscription: EndpointId,
        #[serde(with = "detached")]
        message: Message,
    },
    /// A client wants a served tree to run. The runner answers with [`Command::AnswerGoal`].
    GoalRequested {
        server: EndpointId,
        goal: GoalId,
        #[serde(with = "detached")]
        message: Message,
    },
    /// A client cancelled an accepted goal. The runner ends it with [`Command::EndGoal`].
    CancelRequested {
        goal: GoalId,
    },
    /// A client called one of our services. The runner answers with [`Command::Respond`].
    Requested {
        server: EndpointId,
        call: CallId,
        #[serde(with = "detached")]
        request: Message,
    },
}

/// Something for the host to do, in order and without waiting.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Command {
    /// Sent only after [`Event::ServerUp`]. The host asks for the result on acceptance.
    SendGoal {
        client: EndpointId,
        goal: GoalId,
        #[serde(with = "detached")]
        message: Message,
    },
    /// May be repeated for one goal.
    Cancel {
        client: EndpointId,
        goal: GoalId,
    },
    /// The runner has no more interest in the goal: the host drops what it keeps for it.
    Forget {
        client: EndpointId,
        goal: GoalId,
    },
    /// Sent only after [`Event::ServerUp`].
    Call {
        client: EndpointId,
        call: CallId,
        #[serde(with = "detached")]
        request: Message,
    },
    /// The reply is no longer wanted.
    ForgetCall {
        client: EndpointId,
        call: CallId,
    },
    Publish {
        publisher: EndpointId,
        #[serde(with = "detached")]
        message: Message,
    },
    AnswerGoal {
        server: EndpointId,
        goal: GoalId,
        accept: bool,
    },
    /// An accepted goal's tree has started.
    ExecuteGoal {
        server: EndpointId,
        goal: GoalId,
    },
    SendFeedback {
        server: EndpointId,
        goal: GoalId,
        #[serde(with = "detached")]
        feedback: Message,
    },
    EndGoal {
        server: EndpointId,
        goal: GoalId,
        end: GoalEnd,
        #[serde(with = "detached")]
        result: Message,
    },
    Respond {
        server: EndpointId,
        call: CallId,
        #[serde(with = "detached")]
        response: Message,
    },
}

impl Event {
    pub fn endpoint_mut(&mut self) -> Option<&mut EndpointId> {
        match self {
            Event::ServerUp { client } | Event::ServerDown { client } => Some(client),
            Event::Received { subscription, .. } => Some(subscription),
            Event::GoalRequested { server, .. } | Event::Requested { server, .. } => Some(server),
            _ => None,
        }
    }

    pub fn message_mut(&mut self) -> Option<&mut Message> {
        match self {
            Event::Feedback { feedback: message, .. }
            | Event::GoalEnded { result: Some(message), .. }
            | Event::Reply { response: message, .. }
            | Event::Received { message, .. }
            | Event::GoalRequested { message, .. }
            | Event::Requested { request: message, .. } => Some(message),
            _ => None,
        }
    }
}

impl Command {
    pub fn endpoint_mut(&mut self) -> &mut EndpointId {
        match self {
            Command::SendGoal { client, .. }
            | Command::Cancel { client, .. }
            | Command::Forget { client, .. }
            | Command::Call { client, .. }
            | Command::ForgetCall { client, .. } => client,
            Command::Publish { publisher, .. } => publisher,
            Command::AnswerGoal { server, .. }
            | Command::ExecuteGoal { server, .. }
            | Command::SendFeedback { server, .. }
            | Command::EndGoal { server, .. }
            | Command::Respond { server, .. } => server,
        }
    }

    pub fn message_mut(&mut self) -> Option<&mut Message> {
        match self {
            Command::SendGoal { message, .. }
            | Command::Call { request: message, .. }
            | Command::Publish { message, .. }
            | Command::SendFeedback { feedback: message, .. }
            | Command::EndGoal { result: message, .. }
            | Command::Respond { response: message, .. } => Some(message),
            _ => None,
        }
    }
}
