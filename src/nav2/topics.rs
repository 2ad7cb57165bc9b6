//! The leaves that listen to a topic: the selectors and the battery.

use super::lenient::{condition, name, optional};
use super::types::{field, part};
use crate::RegisterError;
use crate::prelude::*;
use crate::robot::{Qos, Subscription};
use crate::{Behavior, Direction, Model, NodeKind, Port, Setup};

const SELECTORS: [(&str, &str); 6] = [
    ("PlannerSelector", "planner"),
    ("ControllerSelector", "controller"),
    ("SmootherSelector", "smoother"),
    ("GoalCheckerSelector", "goal_checker"),
    ("ProgressCheckerSelector", "progress_checker"),
    ("PathHandlerSelector", "path_handler"),
];

const BATTERY_TOPIC: &str = "/battery_status";
const POWER_SUPPLY_STATUS_CHARGING: u8 = 1;

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    for (id, plugin) in SELECTORS {
        register_selector(registry, id, plugin)?;
    }
    condition(registry, "IsBatteryLow", |(ports, _): (_, BatteryTopic), setup| {
        Ok(IsBatteryLow { ports, battery: battery(setup)? })
    })?;
    condition(registry, "IsBatteryCharging", |(Charging {}, _): (_, BatteryTopic), setup| {
        battery(setup).map(IsBatteryCharging)
    })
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
