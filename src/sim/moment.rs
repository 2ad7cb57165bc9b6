//! What one step of an offline run did.

use std::time::Duration;

use super::{Call, Occurrence, Turn};
use crate::mission::{NamedChange, NodeError};

#[derive(Default)]
pub(crate) struct Moment {
    pub time: Duration,
    /// The number of the tick, counted from 1, if the step ticked.
    pub tick: Option<u64>,
    pub calls: Vec<Call>,
    /// Empty unless the mission watches transitions.
    pub changes: Vec<NamedChange>,
    pub traffic: Vec<Occurrence>,
    pub error: Option<NodeError>,
    pub(super) turns: Vec<Turn>,
    /// Whether one of the scenario's events came.
    pub(super) has_event: bool,
    /// Whether anything changed, or a timer was set or was due.
    pub(super) is_change: bool,
}
