//! What a tree does to the world, in the words of test files and traces.

use std::fmt;

use serde::Serialize;

use crate::engine::Value;
use crate::protocol::{Command, Endpoint, GoalEnd};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Traffic {
    Goal,
    Cancel,
    Call,
    Publish,
    /// Of a served goal, as is `Result`.
    Feedback,
    Result,
}

impl Traffic {
    pub fn word(self) -> &'static str {
        ["goal", "cancel", "call", "publish", "feedback", "result"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Occurrence {
    pub kind: Traffic,
    /// The action, service or topic.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<GoalEnd>,
}

impl Occurrence {
    /// `None` for a command that is only bookkeeping.
    pub fn of(command: &Command, endpoints: &[Endpoint]) -> Option<Occurrence> {
        let (kind, outcome) = match command {
            Command::SendGoal { .. } => (Traffic::Goal, None),
            Command::Cancel { .. } => (Traffic::Cancel, None),
            Command::Call { .. } => (Traffic::Call, None),
            Command::Publish { .. } => (Traffic::Publish, None),
            Command::SendFeedback { .. } => (Traffic::Feedback, None),
            Command::EndGoal { end, .. } => (Traffic::Result, Some(*end)),
            _ => return None,
        };
        let mut command = command.clone();
        let name = endpoints.get(command.endpoint_mut().0)?.name.clone();
        Some(Occurrence {
            kind,
            name,
            message: command.message_mut().map(|message| message.clone().into()),
            outcome,
        })
    }
}

impl fmt::Display for Occurrence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.kind.word(), self.name)?;
        self.outcome
            .iter()
            .try_for_each(|outcome| write!(f, " {}", format!("{outcome:?}").to_lowercase()))?;
        self.message.iter().try_for_each(|message| write!(f, " {}", message.abridged()))
    }
}
