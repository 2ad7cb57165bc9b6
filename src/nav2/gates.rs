//! The decorators that let their child start only now and then, and are RUNNING in between.

use super::conditions::laps;
use super::frames::{FramePorts, Locator};
use super::goal_watch::{GoalPorts, GoalWatch};
use super::lenient::TfWait;
use super::odometry::Odometry;
use super::types::distance;
use crate::RegisterError;
use crate::prelude::*;
use crate::{Behavior, Model, NodeKind, Ports, Setup};

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    gate(registry, "RateController", |ports, _| {
        Ok(Rate { ports, period: 0.0, since: Duration::ZERO })
    })?;
    gate(registry, "DistanceController", |(ports, frames): (_, FramePorts), setup| {
        Ok(Distance { ports, robot: Locator::new(frames, setup)?, origin: None, here: [0.0; 3] })
    })?;
    gate(registry, "SpeedController", |(_, goal): (SpeedPorts, GoalPorts), setup| {
        Speed::new(goal, setup)
    })?;
    gate(registry, "GoalUpdatedController", |(NewGoal {}, ports): (_, GoalPorts), setup| {
        Ok(GoalWatch::new(ports, setup))
    })
}

ports! {
    /// Starts its child at a rate, counted from when that last succeeded.
    struct RatePorts { hz: In<f64> = 10 }

    /// Starts its child each time that the robot has moved a distance.
    struct DistancePorts {
        /// In metres.
        distance: In<f64> = 1,
    }

    /// Starts its child at a rate that follows the robot's speed, and when the goal changes.
    #[allow(dead_code)] // They are read at load.
    struct SpeedPorts {
        min_rate: In<f64> = 0.1,
        max_rate: In<f64> = 1,
        min_speed: In<f64> = 0,
        max_speed: In<f64> = 0.5,
    }

    /// Starts its child when the goal changes.
    struct NewGoal {}
}

trait Trigger: Send + 'static {
    /// Whether to start the child. It is asked on every tick.
    fn holds(&mut self, is_fresh: bool, cx: &Context) -> Result<bool>;

    fn on_child_success(&mut self, _cx: &Context) {}
}

fn gate<P: Ports, T: Trigger>(
    registry: &mut Registry,
    id: &str,
    build: fn(P, &mut Setup) -> Result<T>,
) -> Result<(), RegisterError> {
    registry.builder(Model::of::<P>(id, NodeKind::Decorator), move |setup| {
        Ok(Behavior::decorator(Gate {
            trigger: build(setup.ports(), setup)?,
            tf: TfWait::default(),
        }))
    })
}

struct Gate<T> {
    trigger: T,
    tf: TfWait,
}

impl<T: Trigger> Decorator for Gate<T> {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let holds = match self.trigger.holds(cx.status() == Status::Idle, cx) {
            Ok(holds) => holds,
            Err(error) => return Ok(self.tf.status(error, cx)),
        };
        self.tf.end();
        if !holds && !child.is_running() {
            return Ok(Status::Running);
        }
        let status = child.tick(cx)?;
        if status == Status::Success {
            self.trigger.on_child_success(cx);
        }
        Ok(status)
    }
}

struct Rate {
    ports: RatePorts,
    period: f64,
    since: Duration,
}

impl Trigger for Rate {
    fn holds(&mut self, is_fresh: bool, cx: &Context) -> Result<bool> {
        if is_fresh {
            (self.period, self.since) = (cx.get(self.ports.hz)?.recip(), cx.now());
        }
        Ok(is_fresh || cx.now().saturating_sub(self.since).as_secs_f64() >= self.period)
    }

    fn on_child_success(&mut self, cx: &Context) {
        self.since = cx.now();
    }
}

struct Distance {
    ports: DistancePorts,
    robot: Locator,
    origin: Option<[f64; 3]>,
    here: [f64; 3],
}

impl Trigger for Distance {
    fn holds(&mut self, is_fresh: bool, cx: &Context) -> Result<bool> {
        self.origin.take_if(|_| is_fresh);
        self.here = self.robot.position(cx)?;
        let is_first = self.origin.is_none();
        let origin = *self.origin.get_or_insert(self.here);
        Ok(is_first || distance(origin, self.here) >= cx.get(self.ports.distance)?)
    }

    fn on_child_success(&mut self, _: &Context) {
        self.origin = Some(self.here);
    }
}

struct Speed {
    rates: [f64; 2],
    speeds: [f64; 2],
    watch: GoalWatch,
    odometry: Odometry,
    rate: f64,
    /// Whether `rate` is from a time at which odometry had yet to be discovered.
    is_guess: bool,
    since: Duration,
}

impl Speed {
    fn new(goal: GoalPorts, setup: &mut Setup) -> Result<Self> {
        let rates = ["min_rate", "max_rate"].map(|port| {
            let rate = setup.literal::<f64>(port).unwrap_or(1.0);
            if rate <= 0.0 || rate.is_nan() {
                setup.reject(port, format!("`{port}` must be more than 0"));
            }
            rate
        });
        Ok(Speed {
            rates,
            speeds: ["min_speed", "max_speed"].map(|port| setup.literal(port).unwrap_or_default()),
            watch: GoalWatch::new(goal, setup),
            odometry: Odometry::new(setup)?,
            rate: rates[1],
            is_guess: false,
            since: Duration::ZERO,
        })
    }
}

impl Trigger for Speed {
    fn holds(&mut self, is_fresh: bool, cx: &Context) -> Result<bool> {
        let ([min_rate, max_rate], [min_speed, max_speed]) = (self.rates, self.speeds);
        if self.watch.has_changed(cx) || is_fresh {
            (self.rate, self.since, self.is_guess) = (max_rate, cx.now(), false);
            return Ok(true);
        }
        let is_due = laps(&mut self.since, self.rate.recip(), cx);
        if is_due || self.is_guess {
            self.is_guess = !self.odometry.is_heard(cx);
            let share = (self.odometry.speed(cx)? - min_speed) / (max_speed - min_speed);
            self.rate = (min_rate + share * (max_rate - min_rate)).min(max_rate).max(min_rate);
        }
        Ok(is_due)
    }
}

impl Trigger for GoalWatch {
    fn holds(&mut self, is_fresh: bool, cx: &Context) -> Result<bool> {
        Ok(self.has_changed(cx) || is_fresh)
    }
}
