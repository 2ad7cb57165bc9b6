//! The node's two clocks.

use std::time::{Duration, Instant, SystemTime};

use r2r::builtin_interfaces::msg::Time;
use r2r::{Node, QosProfile, rosgraph_msgs};

use super::error::Result;
use super::wire::Inbox;
use crate::robot::protocol::Clocks;

pub(super) struct Clock {
    started: Instant,
    simulation: Option<Simulation>,
}

struct Simulation {
    updates: Inbox<rosgraph_msgs::msg::Clock>,
    time: Option<Duration>,
}

impl Clock {
    pub fn new(node: &mut Node, use_sim_time: bool) -> Result<Self> {
        let mut simulation = None;
        if use_sim_time {
            let updates = node.subscribe("/clock", QosProfile::sensor_data().keep_last(1))?;
            simulation = Some(Simulation { updates: Inbox::new(updates), time: None });
        }
        Ok(Clock { started: Instant::now(), simulation })
    }

    /// Takes in what `/clock` has said.
    pub fn receive(&mut self) {
        let Some(simulation) = &mut self.simulation else { return };
        while let Some(update) = simulation.updates.take() {
            simulation.time = Some(since_epoch(&update.clock));
        }
    }

    pub fn read(&self) -> Clocks {
        let ros = self.simulation.as_ref().map_or_else(|| Some(system_time()), |it| it.time);
        Clocks { ros, steady: self.started.elapsed() }
    }

    /// When the steady clock will read `time`, if it ever can.
    pub fn when_steady_is(&self, time: Duration) -> Option<Instant> {
        self.started.checked_add(time)
    }
}

pub(super) fn system_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub(super) fn stamp(time: Duration) -> Time {
    Time { sec: time.as_secs().try_into().unwrap_or(i32::MAX), nanosec: time.subsec_nanos() }
}

pub(super) fn nanoseconds(stamp: &Time) -> i64 {
    i64::from(stamp.sec) * 1_000_000_000 + i64::from(stamp.nanosec)
}

/// A stamp before the epoch counts as the epoch.
fn since_epoch(stamp: &Time) -> Duration {
    Duration::from_nanos(nanoseconds(stamp).try_into().unwrap_or(0))
}
