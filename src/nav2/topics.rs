//! The leaves that listen to a topic: the selectors, the battery and the odometry.

use super::lenient::{condition, name, optional};
use super::types::{field, part, seconds};
use crate::RegisterError;
use crate::message::Message;
use crate::prelude::*;
use crate::robot::{Qos, Subscription};
use crate::{Behavior, Direction, Model, NodeKind, Port, Setup};

const SELECTORS: [(&str, &str); 5] = [
    ("PlannerSelector", "planner"),
    ("ControllerSelector", "controller"),
    ("SmootherSelector", "smoother"),
    ("GoalCheckerSelector", "goal_checker"),
    ("ProgressCheckerSelector", "progress_checker"),
];

const BATTERY_TOPIC: &str = "/battery_status";
const POWER_SUPPLY_STATUS_CHARGING: u8 = 1;

/// In seconds: the speed is the mean over this long.
const SPEED_WINDOW: f64 = 0.3;
/// Enough for that at 800 Hz.
const ODOMETRY_KEPT: usize = 256;
/// In metres a second squared. Brakes cannot do more, so it was a collision.
const HARDEST_BRAKING: f64 = 10.0;

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    for (id, plugin) in SELECTORS {
        register_selector(registry, id, plugin)?;
    }
    condition(registry, "IsBatteryLow", |(ports, _): (_, BatteryTopic), setup| {
        Ok(IsBatteryLow { ports, battery: battery(setup)? })
    })?;
    condition(registry, "IsBatteryCharging", |(Charging {}, _): (_, BatteryTopic), setup| {
        battery(setup).map(IsBatteryCharging)
    })?;
    condition(registry, "IsStuck", |Stuck {}, setup| Odometry::new(setup).map(IsStuck))
}

ports! {
    #[allow(dead_code)] // It is read at load.
    struct BatteryTopic { battery_topic: In<String> = BATTERY_TOPIC }

    /// Succeeds if the battery is at or under a level. Fails until it has been heard.
    struct LowPorts {
        /// From 0 to 1, or in volts.
        min_battery: In<f64>,
        is_voltage: In<bool> = false,
    }

    /// Succeeds if the battery says that it is charging.
    struct Charging {}

    /// Succeeds if `odom` shows the robot stopping faster than it can brake.
    struct Stuck {}
}

fn register_selector(registry: &mut Registry, id: &str, plugin: &str) -> Result<(), RegisterError> {
    let (topic, default, selected) =
        (format!("{plugin}_selector"), format!("default_{plugin}"), format!("selected_{plugin}"));
    let model = Model::new(id, NodeKind::Action)
        .described("Writes the name that was last published on a latched topic, or else a default.")
        .with_port(Port::new::<String>("topic_name", Direction::Input).with_default(&topic))
        .with_port(Port::new::<String>(&default, Direction::Input))
        .with_port(Port::new::<String>(&selected, Direction::Output));
    registry.builder(model, move |setup| {
        let topic = name(setup, "topic_name", &topic);
        Ok(Behavior::sync_action(TopicSelector {
            default: setup.input(&default),
            selected: setup.output(&selected),
            choices: Subscription::new(setup, &topic, "std_msgs/msg/String", Qos::Latched)?,
            received: 0,
            choice: String::new(),
        }))
    })
}

struct TopicSelector {
    default: In<String>,
    selected: Out<String>,
    choices: Subscription,
    received: u64,
    choice: String,
}

impl SyncAction for TopicSelector {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        if let Some(newest) = self.choices.newest(cx).filter(|newest| newest.count != self.received)
        {
            self.received = newest.count;
            match part(newest.message, "data") {
                Ok(text) => self.choice = text.as_str().unwrap_or_default().into(),
                Err(cause) => log::warn!("`{}` ignores a choice: {cause}", cx.node().path()),
            }
        }
        if self.choice.is_empty() {
            self.choice = cx.get(self.default).unwrap_or_default();
        }
        if self.choice.is_empty() {
            cx.explain("nothing has been chosen, and there is no default");
            return Ok(false);
        }
        cx.set_str(self.selected, &self.choice)?;
        Ok(true)
    }
}

fn battery(setup: &mut Setup) -> Result<Subscription> {
    let topic = name(setup, "battery_topic", BATTERY_TOPIC);
    Subscription::new(setup, &topic, "sensor_msgs/msg/BatteryState", Qos::Auto)
}

struct IsBatteryLow {
    ports: LowPorts,
    battery: Subscription,
}

impl Condition for IsBatteryLow {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let Some(state) = self.battery.newest(cx) else { return Ok(false) };
        let level: f64 = field(
            state.message,
            if cx.get(self.ports.is_voltage)? { "voltage" } else { "percentage" },
        )?;
        // The message has a float32, in which 0.2 is a little more than the port's 0.2.
        Ok(level as f32 <= optional(cx, self.ports.min_battery)?.unwrap_or(0.0) as f32)
    }
}

struct IsBatteryCharging(Subscription);

impl Condition for IsBatteryCharging {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let Some(state) = self.0.newest(cx) else { return Ok(false) };
        Ok(field::<u8>(state.message, "power_supply_status")? == POWER_SUPPLY_STATUS_CHARGING)
    }
}

pub struct Odometry(Subscription);

struct Sample {
    time: f64,
    x: f64,
    y: f64,
}

impl Odometry {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        Subscription::new(setup, "odom", "nav_msgs/msg/Odometry", Qos::Auto)?
            .keeping(setup, ODOMETRY_KEPT)
            .map(Odometry)
    }

    /// The velocities, newest first.
    fn samples(&self, cx: &Context) -> impl Iterator<Item = Result<Sample>> {
        self.0.recent(cx).map(|message: &Message| {
            let (x, y) =
                (field(message, "twist.twist.linear.x")?, field(message, "twist.twist.linear.y")?);
            Ok(Sample { time: seconds(message, "header.stamp")?, x, y })
        })
    }

    /// In x and y, smoothed. It is 0 before the first message.
    pub fn speed(&self, cx: &Context) -> Result<f64> {
        let (mut newest, mut sum, mut count) = (None, [0.0; 2], 0.0_f64);
        for sample in self.samples(cx) {
            let Sample { time, x, y } = sample?;
            if !(0.0..=SPEED_WINDOW).contains(&(*newest.get_or_insert(time) - time)) {
                break;
            }
            (sum, count) = ([sum[0] + x, sum[1] + y], count + 1.0);
        }
        Ok(f64::hypot(sum[0], sum[1]) / count.max(1.0))
    }
}

struct IsStuck(Odometry);

impl Condition for IsStuck {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let mut samples = self.0.samples(cx);
        let (Some(now), Some(before)) = (samples.next().transpose()?, samples.next().transpose()?)
        else {
            return Ok(false);
        };
        Ok(now.time > before.time
            && (before.x - now.x) / (now.time - before.time) > HARDEST_BRAKING)
    }
}
