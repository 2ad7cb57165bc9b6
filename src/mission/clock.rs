//! From the host's two clocks to the times that trees, goals and topics run on.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::protocol::Clocks;
use crate::robot::Now;

#[derive(Default, Clone, Debug, Serialize, Deserialize)]
pub(super) struct MissionClock {
    follows_ros: bool,
    last_ros: Option<Duration>,
    now: Now,
}

impl MissionClock {
    pub fn new(use_sim_time: bool) -> Self {
        MissionClock { follows_ros: use_sim_time, ..MissionClock::default() }
    }

    pub fn advance(&mut self, clocks: Clocks, is_paused: bool) -> Now {
        let passed = match (self.follows_ros, self.last_ros, clocks.ros) {
            (false, ..) => clocks.steady.saturating_sub(self.now.steady),
            (true, Some(last), Some(ros)) => ros.checked_sub(last).unwrap_or_else(|| {
                log::warn!(
                    "/clock jumped back by {:.3} s; timers keep the time that they had left",
                    (last - ros).as_secs_f64()
                );
                Duration::ZERO
            }),
            // The first message on /clock says what the time is, not that any has passed.
            (true, ..) => Duration::ZERO,
        };
        self.last_ros = clocks.ros;
        self.now = Now {
            ros: clocks.ros.unwrap_or_default(),
            steady: clocks.steady.max(self.now.steady),
            robot: self.now.robot + passed,
            tree: self.now.tree + if is_paused { Duration::ZERO } else { passed },
        };
        self.now
    }

    pub fn now(&self) -> Now {
        self.now
    }

    /// The readings of the host's ROS and steady clocks at which a robot time and a steady time
    /// come. [`Duration::MAX`] is never.
    pub fn readings_at(
        &self,
        robot: Duration,
        steady: Duration,
    ) -> (Option<Duration>, Option<Duration>) {
        let some = |time: Duration| (time != Duration::MAX).then_some(time);
        let wait = some(robot).map(|robot| robot.saturating_sub(self.now.robot));
        match wait {
            Some(wait) if self.follows_ros && !wait.is_zero() => {
                (Some(self.now.ros.saturating_add(wait)), some(steady))
            }
            Some(wait) => (None, Some(steady.min(self.now.steady.saturating_add(wait)))),
            None => (None, some(steady)),
        }
    }
}
