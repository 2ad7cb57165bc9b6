//! A goal's ID, and what a server says of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::stored::hex_bytes;

/// A goal's UUID. The mission chooses it, so that a goal can be cancelled before it is accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct GoalId(#[serde(with = "hex_bytes")] pub [u8; 16]);

impl fmt::Display for GoalId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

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

/// Where an accepted goal is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum GoalState {
    Accepted,
    Executing,
    Canceling,
    Ended(GoalEnd),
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
