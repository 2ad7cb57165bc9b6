//! The warning for a tick that takes longer than its period.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::background::Throttle;
use crate::mission::Mission;

pub(super) struct Overruns(Throttle);

impl Overruns {
    pub fn watch(mission: &mut Mission) -> Self {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        mission.time_nodes(|| ORIGIN.elapsed());
        Overruns(Throttle::default())
    }

    /// For after each step.
    pub fn check(&mut self, mission: &mut Mission) {
        let (spent, period) = (mission.take_time_spent(), mission.tick_period());
        if spent.total > period
            && let Some(slowest) = mission.tree().node(spent.slowest_uid)
            && let Some(count) = self.0.add(1)
        {
            let shown = |time: Duration| format!("{time:.1?}");
            let (total, period, longest) =
                (shown(spent.total), shown(period), shown(spent.longest));
            let others = if count > 1 {
                format!(" ({count} overruns since the last warning)")
            } else {
                String::new()
            };
            log::warn!(
                "a tick took {total} and overran its period of {period}; the slowest node was `{}`, with {longest}{others}",
                slowest.path()
            );
        }
    }
}
