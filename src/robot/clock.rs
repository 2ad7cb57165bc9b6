//! From the host's two clocks to the times that trees, goals and topics run on.

use std::time::Duration;

use super::protocol::Clocks;

/// The times of one step. All but `ros` never go back.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Now {
    /// For stamps in messages.
    pub ros: Duration,
    /// For limits that watch whether a server is alive.
    pub steady: Duration,
    /// Steady time, or under `use_sim_time` the sum of the steps forward of `/clock`.
    pub robot: Duration,
    /// Robot time less pauses.
    pub tree: Duration,
}

#[derive(Default)]
pub(super) struct Clock {
    follows_ros: bool,
    last_ros: Option<Duration>,
    now: Now,
}

impl Clock {
    pub fn new(use_sim_time: bool) -> Self {
        Clock { follows_ros: use_sim_time, ..Clock::default() }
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

/// The period for a `tick_hz`, if that is in range.
pub(crate) fn tick_period(rate: f64) -> Option<Duration> {
    (0.001..=10_000.0).contains(&rate).then(|| Duration::from_secs_f64(rate.recip()))
}
