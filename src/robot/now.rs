//! The times that trees, goals and topics run on.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The times of one step. All but `ros` never go back.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Now {
    /// For stamps in messages.
    pub ros: Duration,
    /// For limits that watch whether a server is alive.
    pub steady: Duration,
    /// Steady time, or under `use_sim_time` the sum of the steps forward of `/clock`.
    pub robot: Duration,
    /// Robot time less pauses.
    pub tree: Duration,
}
