//! What one step of an offline run did.

use std::time::Duration;

use super::{Call, Occurrence};
use crate::mission::NamedChange;

#[derive(Default)]
pub(crate) struct Moment {
    pub time: Duration,
    /// The number of the tick, counted from 1, if the step ticked.
    pub tick: Option<u64>,
    pub calls: Vec<Call>,
    /// Empty unless the mission watches transitions.
    pub changes: Vec<NamedChange>,
    pub traffic: Vec<Occurrence>,
}
