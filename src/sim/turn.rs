//! The points at which a script gives a result, and so could give another.

use std::sync::Arc;

use super::replies::ScriptedReply;
use crate::engine::Status;

/// A server or a mock has given the next result of its script.
#[derive(Clone)]
pub(super) struct Turn {
    pub name: Arc<str>,
    /// Among those of that name, from 1.
    pub number: usize,
    pub taker: TurnTaker,
}

#[derive(Clone)]
pub(super) enum TurnTaker {
    Server { script: Arc<ScriptedReply>, is_service: bool },
    Mock(Status),
}
