//! The robot's speed, and the leaves that watch it.

use super::lenient::condition;
use super::types::{field, seconds};
use crate::message::Message;
use crate::prelude::*;
use crate::robot::{Qos, Subscription};
use crate::{Behavior, Model, NodeKind, RegisterError, Setup};

pub const ODOMETRY_TYPE: &str = "nav_msgs/msg/Odometry";
/// Enough for the usual window at 800 Hz.
pub const ODOMETRY_KEPT: usize = 256;
/// In seconds: the speed is the mean over this long.
pub const SPEED_WINDOW: f64 = 0.3;
/// In metres a second squared. Brakes cannot do more, so it was a collision.
const HARDEST_BRAKING: f64 = 10.0;

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    for (id, kind) in [("IsStopped", NodeKind::Condition), ("CheckStopStatus", NodeKind::Action)] {
        registry.builder(Model::of::<StopPorts>(id, kind), |setup| {
            let (ports, odometry) = (setup.ports(), Odometry::new(setup)?);
            Ok(Behavior::action(IsStopped { ports, odometry, since: Duration::ZERO }))
        })?;
    }
    condition(registry, "IsStuck", |Stuck {}, setup| Odometry::new(setup).map(IsStuck))
}

ports! {
    /// Succeeds if `odom` shows the robot stopping faster than it can brake.
    struct Stuck {}

    /// Fails if the robot moves, and succeeds once it has stood still for a time.
    struct StopPorts {
        /// In metres or radians a second.
        velocity_threshold: In<f64> = 0.01,
        duration_stopped: In<Duration> = 1000,
    }
}

pub struct Odometry(Subscription);

struct Sample {
    time: f64,
    x: f64,
    y: f64,
}

impl Sample {
    fn of(message: &Message) -> Result<Sample> {
        let (x, y) =
            (field(message, "twist.twist.linear.x")?, field(message, "twist.twist.linear.y")?);
        Ok(Sample { time: seconds(message, "header.stamp")?, x, y })
    }
}

/// In x and y, as the mean of those `messages` that lie within `window` of the first, the newest.
pub fn smoothed_speed<'a>(messages: impl Iterator<Item = &'a Message>, window: f64) -> Result<f64> {
    let (mut newest, mut sum, mut count) = (None, [0.0; 2], 0.0_f64);
    for sample in messages.map(Sample::of) {
        let Sample { time, x, y } = sample?;
        if !(0.0..=window).contains(&(*newest.get_or_insert(time) - time)) {
            break;
        }
        (sum, count) = ([sum[0] + x, sum[1] + y], count + 1.0);
    }
    Ok(f64::hypot(sum[0], sum[1]) / count.max(1.0))
}

impl Odometry {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let topic = setup.first_value("odom_topic").unwrap_or_else(|| "odom".to_owned());
        Subscription::new(setup, &topic, ODOMETRY_TYPE, Qos::Auto)?
            .keeping(setup, ODOMETRY_KEPT)
            .map(Odometry)
    }

    pub fn is_heard(&self, cx: &Context) -> bool {
        self.0.newest(cx).is_some()
    }

    /// It is 0 before the first message.
    pub fn speed(&self, cx: &Context) -> Result<f64> {
        smoothed_speed(self.0.recent(cx), SPEED_WINDOW)
    }
}

struct IsStuck(Odometry);

impl Condition for IsStuck {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let mut samples = self.0.0.recent(cx).map(Sample::of);
        let (Some(now), Some(before)) = (samples.next().transpose()?, samples.next().transpose()?)
        else {
            return Ok(false);
        };
        Ok(now.time > before.time
            && (before.x - now.x) / (now.time - before.time) > HARDEST_BRAKING)
    }
}

struct IsStopped {
    ports: StopPorts,
    odometry: Odometry,
    since: Duration,
}

impl IsStopped {
    fn judge(&self, cx: &Context) -> Result<Status> {
        let threshold = cx.get(self.ports.velocity_threshold)?;
        for part in ["linear.x", "linear.y", "angular.z"] {
            let newest = self.odometry.0.newest(cx);
            let speed = newest
                .map_or(Ok(0.0_f64), |it| field(it.message, &format!("twist.twist.{part}")))?;
            if speed.abs() >= threshold {
                return Ok(Status::Failure);
            }
        }
        let has_stood = cx.now() - self.since > cx.get(self.ports.duration_stopped)?;
        Ok(if has_stood { Status::Success } else { Status::Running })
    }
}

impl Action for IsStopped {
    const RESTARTS: bool = true;

    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        self.since = cx.now();
        self.on_running(cx)
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        Ok(self.judge(cx).unwrap_or_else(|reason| cx.fail(reason)))
    }

    fn on_halted(&mut self, _: &mut Context) {}
}
