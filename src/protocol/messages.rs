//! Events and commands.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::stored::detached;
use super::{CancelAnswer, EndpointId, GoalEnd, GoalId};
use crate::message::Message;

/// Pairs a service request with its reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct CallId(pub u64);

/// Something that happened on the graph. Events may come late, twice or never, and in any order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    /// The server of an action or service client can be reached, in all its parts.
    ServerUp {
        client: EndpointId,
        /// It is the action server that went away, and not a new one: it may still have our goals.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_back: bool,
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
    /// "Unknown" for a goal that was never accepted means that its request can no longer arrive.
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
    /// A client wants a served tree to run. The mission answers with [`Command::AnswerGoal`].
    GoalRequested {
        server: EndpointId,
        goal: GoalId,
        #[serde(with = "detached")]
        message: Message,
    },
    /// A client cancelled an accepted goal. The mission ends it with [`Command::EndGoal`].
    CancelRequested {
        goal: GoalId,
    },
    /// A client called one of our services. The mission answers with [`Command::Respond`].
    Requested {
        server: EndpointId,
        call: CallId,
        #[serde(with = "detached")]
        request: Message,
    },
}

/// Something for the host to do, in order and without waiting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Command {
    /// Sent only after [`Event::ServerUp`]. The host asks for the result on acceptance.
    SendGoal {
        client: EndpointId,
        goal: GoalId,
        #[serde(with = "detached")]
        message: Message,
        /// How long it will have to end once it is halted. Only the live host needs to know.
        #[serde(skip)]
        cancel_timeout: Duration,
    },
    /// May be repeated for one goal.
    Cancel {
        client: EndpointId,
        goal: GoalId,
    },
    /// The mission has no more interest in the goal: the host drops what it keeps for it.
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
    /// The goal of ours that it tells of.
    pub fn goal(&self) -> Option<GoalId> {
        match *self {
            Event::GoalAccepted { goal }
            | Event::GoalRejected { goal }
            | Event::Feedback { goal, .. }
            | Event::GoalEnded { goal, .. }
            | Event::CancelAnswered { goal, .. } => Some(goal),
            _ => None,
        }
    }

    pub fn endpoint(&self) -> Option<EndpointId> {
        match *self {
            Event::ServerUp { client, .. } | Event::ServerDown { client } => Some(client),
            Event::Received { subscription, .. } => Some(subscription),
            Event::GoalRequested { server, .. } | Event::Requested { server, .. } => Some(server),
            _ => None,
        }
    }

    pub fn endpoint_mut(&mut self) -> Option<&mut EndpointId> {
        match self {
            Event::ServerUp { client, .. } | Event::ServerDown { client } => Some(client),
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
    /// Whether it answers a client of one of the mission's own servers.
    pub fn is_for_a_client(&self) -> bool {
        use Command::*;
        matches!(
            self,
            AnswerGoal { .. }
                | ExecuteGoal { .. }
                | SendFeedback { .. }
                | EndGoal { .. }
                | Respond { .. }
        )
    }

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
