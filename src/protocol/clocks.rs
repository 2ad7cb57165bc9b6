//! The time, as a host gives it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The two clocks, as read once for a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clocks {
    /// Since the epoch, or `/clock` under `use_sim_time`, where it is `None` until the first
    /// message and may stand still or jump back.
    pub ros: Option<Duration>,
    /// Since the host started. It never goes back.
    pub steady: Duration,
}
