//! The state of the tree as a whole.

use serde::{Deserialize, Serialize};

use crate::engine::Status;

/// What `~/status` says.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RootState {
    Idle,
    Running,
    Paused,
    /// SUCCESS, FAILURE or SKIPPED.
    Done(Status),
    Halted,
    Error,
}

impl RootState {
    pub fn as_str(self) -> &'static str {
        match self {
            RootState::Idle => "IDLE",
            RootState::Running => "RUNNING",
            RootState::Paused => "PAUSED",
            RootState::Done(status) => status.as_str(),
            RootState::Halted => "HALTED",
            RootState::Error => "ERROR",
        }
    }

    pub fn is_under_way(self) -> bool {
        matches!(self, RootState::Running | RootState::Paused)
    }

    /// The exit code of a program that ends in this state.
    pub fn exit_code(self) -> u8 {
        match self {
            RootState::Done(Status::Success) => 0,
            RootState::Error => 3,
            _ => 1,
        }
    }
}

/// The state, and each one that the host has yet to take.
pub(super) struct RootStates {
    pub current: RootState,
    pub changes: Vec<RootState>,
}

impl RootStates {
    pub fn new() -> Self {
        RootStates { current: RootState::Idle, changes: vec![RootState::Idle] }
    }

    /// Gives the state before.
    pub fn set(&mut self, state: RootState) -> RootState {
        if self.current != state {
            self.changes.push(state);
        }
        std::mem::replace(&mut self.current, state)
    }
}
