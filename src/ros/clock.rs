//! The node's two clocks.

use std::time::{Duration, Instant, SystemTime};

use r2r::builtin_interfaces::msg::Time;
use r2r::rosgraph_msgs::msg::Clock as ClockMessage;
use r2r::{QosProfile, WrappedTypesupport};

use super::error::{Result, decoded};
use super::rcl::{MessageSupport, RclNode, RclSubscription};
use crate::protocol::Clocks;

pub(super) struct Clock {
    started: Instant,
    simulation: Option<SimulatedTime>,
}

struct SimulatedTime {
    updates: RclSubscription,
    time: Option<Duration>,
}

impl Clock {
    pub fn new(node: &RclNode, use_sim_time: bool) -> Result<Self> {
        let mut simulation = None;
        if use_sim_time {
            let (support, qos) = (MessageSupport::of::<ClockMessage>(), QosProfile::sensor_data());
            let updates = RclSubscription::open(node, "/clock", &support, qos.keep_last(1))?;
            simulation = Some(SimulatedTime { updates, time: None });
        }
        Ok(Clock { started: Instant::now(), simulation })
    }

    /// Takes in a message of `/clock`, and says whether there was one.
    pub fn receive(&mut self) -> bool {
        let Some(SimulatedTime { updates, time }) = &mut self.simulation else { return false };
        let update = updates
            .take()
            .and_then(|sample| decoded("/clock", ClockMessage::from_serialized_bytes(&sample.cdr)));
        update.map(|update| *time = Some(since_epoch(&update.clock))).is_some()
    }

    pub fn read(&self) -> Clocks {
        let system = || Some(whole_microseconds(system_time()));
        let ros = self.simulation.as_ref().map_or_else(system, |it| it.time);
        Clocks { ros, steady: self.steady() }
    }

    pub fn steady(&self) -> Duration {
        whole_microseconds(self.started.elapsed())
    }
}

/// The nanoseconds are noise, which would be most of a recording.
fn whole_microseconds(time: Duration) -> Duration {
    Duration::new(time.as_secs(), time.subsec_micros() * 1000)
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
