//! `RosPublish`.

use std::time::Duration;

use super::Bindings;
use super::failure::{FailureReason, status_of};
use super::fields::MessageInput;
use super::scripts::NodeScripts;
use super::template::NameTemplate;
use crate::engine::{
    Action, Behavior, Context, In, Model, NodeKind, Result, Status, SyncAction, Value,
};
use crate::message::Message;
use crate::ports;
use crate::robot::{Publisher, Qos};

// This gives the model. The ports are connected through `Bindings`, so the fields go unread.
ports! {
    /// Publishes a message, and succeeds.
    #[allow(dead_code)]
    struct PublishPorts {
        /// The topic's name.
        topic: In<String>,
        /// Its type, such as `std_msgs/msg/String`.
        r#type: In<String>,
        /// The whole message. `message.a.b` is one field.
        message: In<Value>,
        /// How often to publish it again, for as long as it runs.
        every_ms: In<Duration>,
        /// How long to run. 0 is until it is halted.
        for_ms: In<Duration>,
        /// A message to send once when it ends, however it does. `last.a.b` is one field.
        last: In<Value>,
        /// `auto` (reliable), `reliable`, `best_effort` or `latched`.
        qos: In<Qos> = "auto",
    }
}

pub(super) fn model() -> Model {
    Model::of::<PublishPorts>("RosPublish", NodeKind::Action).requiring(&["topic", "type"])
}

struct RosPublish {
    publisher: Publisher,
    topic: NameTemplate,
    qos: Qos,
    message: MessageInput,
    last: Option<MessageInput>,
    scripts: NodeScripts,
}

/// One with `every_ms` or `for_ms`.
struct RepeatedPublish {
    once: RosPublish,
    every: Option<In<Duration>>,
    length: Option<In<Duration>>,
    period: Duration,
    /// On the tree's clock, as is `end`.
    next: Duration,
    end: Duration,
}

pub(super) fn build(bindings: &mut Bindings) -> Result<Behavior> {
    let qos = bindings.literal("qos").unwrap_or_default();
    let (publisher, topic) = bindings
        .open("topic", |setup, topic, type_name| Publisher::open(setup, topic, type_name, qos))?;
    let schema = publisher.schema().clone();
    let [every, length] =
        ["every_ms", "for_ms"].map(|port| bindings.is_given(port).then(|| bindings.input(port)));
    let message = MessageInput::bind(bindings, "message", &schema);
    let last = (!bindings.fields("last").is_empty())
        .then(|| MessageInput::bind(bindings, "last", &schema));
    let scripts =
        NodeScripts::bind(bindings, Some(("message", &schema)), None, &schema.constants());
    let once =
        RosPublish { publisher, topic, qos, message: message?, last: last.transpose()?, scripts };
    if every.is_none() && length.is_none() {
        return Ok(Behavior::sync_action(once));
    }
    let zero = Duration::ZERO;
    Ok(Behavior::action(RepeatedPublish {
        once,
        every,
        length,
        period: zero,
        next: zero,
        end: zero,
    }))
}

impl RosPublish {
    /// The last message is made with each one before it, so that nothing can keep it from going.
    fn prepare(
        &mut self,
        is_start: bool,
        cx: &mut Context,
    ) -> Result<(Message, Option<Message>), FailureReason> {
        let message = self.scripts.start_with(&self.message, cx)?;
        if is_start {
            self.topic.follow(cx, |cx, topic| self.publisher.rename(cx, topic, self.qos))?;
        }
        Ok((message, self.last.as_ref().map(|last| last.read(cx)).transpose()?))
    }

    fn send(&self, (message, last): (Message, Option<Message>), cx: &mut Context) -> Result<()> {
        self.publisher.publish(cx, message)?;
        last.map_or(Ok(()), |last| self.publisher.publish_last(cx, last))
    }

    fn end(&self, verdict: Result<(), FailureReason>, cx: &mut Context) -> Result<Status> {
        self.publisher.finish(cx);
        let verdict = if verdict.is_ok() { self.scripts.finish(None, cx)? } else { verdict };
        Ok(status_of(verdict, cx))
    }
}

impl SyncAction for RosPublish {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let verdict = match self.prepare(true, cx) {
            Ok(messages) => Ok(self.send(messages, cx)?),
            Err(reason) => Err(reason),
        };
        Ok(self.end(verdict, cx)? == Status::Success)
    }
}

impl RepeatedPublish {
    fn prepare_start(
        &mut self,
        cx: &mut Context,
    ) -> Result<(Message, Option<Message>), FailureReason> {
        let messages = self.once.prepare(true, cx)?;
        let [period, length] = [self.every, self.length].map(|port| {
            let time = port.map(|port| cx.get(port)).transpose();
            time.map(|time| time.filter(|time| !time.is_zero()).unwrap_or(Duration::MAX))
        });
        (self.period, self.next, self.end) = (period?, cx.now(), cx.now().saturating_add(length?));
        Ok(messages)
    }

    fn publish(
        &mut self,
        prepared: Result<(Message, Option<Message>), FailureReason>,
        cx: &mut Context,
    ) -> Result<Status> {
        match prepared {
            Ok(messages) => self.once.send(messages, cx)?,
            Err(reason) => return self.once.end(Err(reason), cx),
        }
        // From when it was due, so that lateness does not add up, but with no burst to catch up.
        let next = self.next.saturating_add(self.period);
        self.next = if next > cx.now() { next } else { cx.now().saturating_add(self.period) };
        if self.next.min(self.end) != Duration::MAX {
            cx.set_timer(self.next.min(self.end));
        }
        Ok(Status::Running)
    }
}

impl Action for RepeatedPublish {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        let prepared = self.prepare_start(cx);
        self.publish(prepared, cx)
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        if cx.now() >= self.end {
            self.once.end(Ok(()), cx)
        } else if cx.now() >= self.next {
            let prepared = self.once.prepare(false, cx);
            self.publish(prepared, cx)
        } else {
            Ok(Status::Running)
        }
    }

    fn on_halted(&mut self, cx: &mut Context) {
        self.once.publisher.finish(cx);
    }
}
