//! `RosSubscribe`.

use std::time::Duration;

use super::Bindings;
use super::failure::status_of;
use super::fields::MessageOutput;
use super::scripts::NodeScripts;
use super::template::NameTemplate;
use crate::engine::{
    Action, Behavior, Context, In, Model, NodeKind, Out, PortValue, Result, Status, Value,
};
use crate::ports;
use crate::robot::{Qos, Subscription};

// This gives the model. The ports are connected through `Bindings`, so the fields go unread.
ports! {
    /// Succeeds with the newest message of a topic.
    #[allow(dead_code)]
    struct SubscribePorts {
        /// The topic's name.
        topic: In<String>,
        /// Its type, such as `sensor_msgs/msg/BatteryState`.
        r#type: In<String>,
        /// The message. `message.a.b` is one field.
        message: Out<Value>,
        /// `auto`, `reliable`, `best_effort` or `latched`.
        qos: In<Qos> = "auto",
        /// A message that came longer ago does not count. 0 is no limit.
        max_age_ms: In<Duration> = 0,
        /// Whether to run until there is a message, in place of failing.
        wait: In<bool> = false,
        /// Whether to run until a message comes after this node has started.
        fresh: In<bool> = false,
    }
}

impl PortValue for Qos {
    const TYPE_NAME: &str = "QoS";

    fn parse(text: &str) -> Result<Self> {
        match text.trim() {
            "auto" => Ok(Qos::Auto),
            "reliable" => Ok(Qos::Reliable),
            "best_effort" => Ok(Qos::BestEffort),
            "latched" => Ok(Qos::Latched),
            _ => Err("expected `auto`, `reliable`, `best_effort` or `latched`".into()),
        }
    }
}

pub(super) fn model() -> Model {
    Model::of::<SubscribePorts>("RosSubscribe", NodeKind::Action).requiring(&["topic", "type"])
}

struct RosSubscribe {
    subscription: Subscription,
    topic: NameTemplate,
    qos: Qos,
    scripts: NodeScripts,
    message: MessageOutput,
    max_age: In<Duration>,
    wait: In<bool>,
    fresh: In<bool>,
    count_at_start: u64,
}

pub(super) fn build(bindings: &mut Bindings) -> Result<Behavior> {
    let qos = bindings.literal("qos").unwrap_or_default();
    let (subscription, topic) = bindings.open("topic", |setup, topic, type_name| {
        Subscription::open(setup, topic, type_name, qos)
    })?;
    if bindings.is_given("fresh") {
        subscription.await_afresh(bindings.setup)?;
    }
    let (schema, may_run) =
        (subscription.schema().clone(), bindings.is_given("wait") || bindings.is_given("fresh"));
    let mut behavior = Behavior::action(RosSubscribe {
        message: MessageOutput::bind(bindings, "message", subscription.schema()),
        max_age: bindings.input("max_age_ms"),
        wait: bindings.input("wait"),
        fresh: bindings.input("fresh"),
        count_at_start: 0,
        subscription,
        topic,
        qos,
        scripts: NodeScripts::bind(bindings, None, Some(("message", &schema)), &schema.constants()),
    });
    behavior.may_run = may_run;
    Ok(behavior)
}

impl Action for RosSubscribe {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        let started = self.scripts.start(cx);
        if let Err(reason) = started.and_then(|()| {
            self.topic.follow(cx, |cx, topic| self.subscription.rename(cx, topic, self.qos))
        }) {
            return Ok(cx.fail(reason));
        }
        self.count_at_start = self.subscription.newest(cx).map_or(0, |newest| newest.count);
        self.on_running(cx)
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        let (max_age, wait, fresh) =
            match (cx.get(self.max_age), cx.get(self.wait), cx.get(self.fresh)) {
                (Ok(max_age), Ok(wait), Ok(fresh)) => (max_age, wait, fresh),
                (Err(error), ..) | (_, Err(error), _) | (.., Err(error)) => {
                    return Ok(cx.fail(error));
                }
            };
        let topic = &self.topic.current;
        let message = match self
            .subscription
            .newest(cx)
            .filter(|newest| !fresh || newest.count > self.count_at_start)
        {
            Some(newest) if max_age.is_zero() || newest.age <= max_age => newest.message.clone(),
            _ if wait || fresh => return Ok(Status::Running),
            Some(_) => {
                return Ok(cx.fail(format_args!(
                    "the last message on `{topic}` is older than {} ms",
                    max_age.as_millis()
                )));
            }
            None => return Ok(cx.fail(format_args!("no message has come on `{topic}`"))),
        };
        let verdict = match self.message.write(&message, cx) {
            Ok(()) => self.scripts.finish(Some(message), cx)?,
            failure => failure,
        };
        Ok(status_of(verdict, cx))
    }

    fn on_halted(&mut self, _: &mut Context) {}
}
