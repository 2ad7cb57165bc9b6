//! What a node holds to read and write topics.

use std::sync::Arc;
use std::time::Duration;

use super::held_messages::HeldMessage;
use super::{Endpoints, Naming, Robot};
use crate::engine::{Context, Result, Setup};
use crate::message::{Message, Schema};
use crate::protocol::{Command, EndpointId, EndpointKind, Qos};

/// Keeps the newest message of a topic, from when the tree loads.
///
/// ```
/// use tickwood::prelude::*;
/// use tickwood::robot::{Qos, Subscription};
/// use tickwood::{Behavior, Model, NodeKind};
///
/// struct LidarIsAlive(Subscription);
///
/// impl Condition for LidarIsAlive {
///     fn check(&mut self, cx: &Context) -> Result<bool> {
///         Ok(self.0.newest(cx).is_some_and(|scan| scan.age < Duration::from_millis(500)))
///     }
/// }
///
/// let mut registry = Registry::new();
/// registry.builder(Model::new("LidarIsAlive", NodeKind::Condition), |setup| {
///     let scans = Subscription::new(setup, "scan", "sensor_msgs/msg/LaserScan", Qos::Auto)?;
///     Ok(Behavior::condition(LidarIsAlive(scans)))
/// })?;
/// # Ok::<(), tickwood::Error>(())
/// ```
#[derive(Debug)]
pub struct Subscription {
    subscription: EndpointId,
    schema: Arc<Schema>,
}

/// The newest message of a [`Subscription`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Received<'a> {
    /// The message.
    pub message: &'a Message,
    /// The time since it came, on the tree's clock. Pauses count.
    pub age: Duration,
    /// How many have come, this one included.
    pub count: u64,
}

impl Subscription {
    /// Loads the type and subscribes.
    pub fn new(setup: &mut Setup, topic: &str, type_name: &str, qos: Qos) -> Result<Self> {
        Self::open(setup, Naming::Now(topic), type_name, qos)
    }

    /// Tells the host that a message from before the first tick would be lost on this node.
    pub(crate) fn await_afresh(&self, setup: &mut Setup) -> Result<()> {
        let known = &mut Endpoints::of(setup)?.awaited_afresh;
        known.extend((!known.contains(&self.subscription)).then_some(self.subscription));
        Ok(())
    }

    pub(crate) fn rename(&mut self, cx: &mut Context, topic: &str, qos: Qos) -> Result<()> {
        self.subscription = Robot::of(cx)?
            .name_endpoint(topic, EndpointKind::Subscription(self.schema.clone(), qos))?;
        Ok(())
    }

    pub(crate) fn open(
        setup: &mut Setup,
        naming: Naming,
        type_name: &str,
        qos: Qos,
    ) -> Result<Self> {
        let endpoints = Endpoints::of(setup)?;
        let schema = endpoints.interfaces.message(type_name)?;
        Ok(Subscription {
            subscription: endpoints
                .declare_as(naming, EndpointKind::Subscription(schema.clone(), qos))?,
            schema,
        })
    }

    /// The topic's type.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Also keeps that many of the last messages, for [`recent`](Self::recent).
    pub fn keeping(self, setup: &mut Setup, count: usize) -> Result<Self> {
        Endpoints::of(setup)?.keep_messages(self.subscription, count);
        Ok(self)
    }

    /// The messages that are [kept](Self::keeping), newest first.
    pub fn recent<'a>(&self, cx: &'a Context) -> impl Iterator<Item = &'a Message> + use<'a> {
        let state = cx.resource::<Robot>().map(|robot| robot.state_of(self.subscription));
        state.into_iter().flat_map(|state| &state.recent)
    }

    /// The newest message, if any has come.
    pub fn newest<'a>(&self, cx: &'a Context) -> Option<Received<'a>> {
        let robot = cx.resource::<Robot>()?;
        let state = robot.state_of(self.subscription);
        let (message, came_at) = state.newest.as_ref()?;
        Some(Received { message, age: robot.now.robot - *came_at, count: state.message_count })
    }
}

/// Publishes on a topic.
///
/// ```
/// use tickwood::message::Message;
/// use tickwood::prelude::*;
/// use tickwood::robot::{Publisher, Qos};
/// use tickwood::{Behavior, Model, NodeKind};
///
/// struct Brake(Publisher);
///
/// impl SyncAction for Brake {
///     fn run(&mut self, cx: &mut Context) -> Result<bool> {
///         self.0.publish(cx, Message::default(self.0.schema()))?;
///         Ok(true)
///     }
/// }
///
/// let mut registry = Registry::new();
/// registry.builder(Model::new("Brake", NodeKind::Action), |setup| {
///     let speeds = Publisher::new(setup, "cmd_vel", "geometry_msgs/msg/Twist", Qos::Reliable)?;
///     Ok(Behavior::sync_action(Brake(speeds)))
/// })?;
/// # Ok::<(), tickwood::Error>(())
/// ```
#[derive(Debug)]
pub struct Publisher {
    publisher: EndpointId,
    schema: Arc<Schema>,
}

impl Publisher {
    /// Loads the type and advertises the topic.
    pub fn new(setup: &mut Setup, topic: &str, type_name: &str, qos: Qos) -> Result<Self> {
        Self::open(setup, Naming::Now(topic), type_name, qos)
    }

    pub(crate) fn rename(&mut self, cx: &mut Context, topic: &str, qos: Qos) -> Result<()> {
        self.publisher = Robot::of(cx)?
            .name_endpoint(topic, EndpointKind::Publisher(self.schema.clone(), qos))?;
        Ok(())
    }

    pub(crate) fn open(
        setup: &mut Setup,
        naming: Naming,
        type_name: &str,
        qos: Qos,
    ) -> Result<Self> {
        let endpoints = Endpoints::of(setup)?;
        let schema = endpoints.interfaces.message(type_name)?;
        Ok(Publisher {
            publisher: endpoints
                .declare_as(naming, EndpointKind::Publisher(schema.clone(), qos))?,
            schema,
        })
    }

    /// The topic's type.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Publishes `message` once the tick is over.
    pub fn publish(&self, cx: &mut Context, message: Message) -> Result<()> {
        let message = message.conformed_to(&self.schema)?;
        let (owner, publisher, is_halted) = (cx.node().uid(), self.publisher, cx.is_notifying);
        let robot = Robot::of(cx)?;
        // What a node sends as it is halted may be what stops the robot, so no breakpoint holds it.
        if let Some(holdable) = robot.held.of_this_tick.as_mut().filter(|_| !is_halted) {
            holdable.push(HeldMessage { owner, publisher, message: message.clone(), last: None });
        }
        robot.commands.push(Command::Publish { publisher, message });
        Ok(())
    }

    /// After a message: has this one sent once when the node stops running, or the tree is paused.
    pub(crate) fn publish_last(&self, cx: &mut Context, message: Message) -> Result<()> {
        let (owner, robot) = (cx.node().uid(), Robot::of(cx)?);
        if let Some(newest) = robot.held.of_this_tick.as_mut().and_then(|all| all.last_mut()) {
            newest.last = Some(message.clone());
        }
        robot.last_messages.owe(owner, self.publisher, message, &robot.commands);
        Ok(())
    }

    /// Sends that message now, unless it has gone.
    pub(crate) fn finish(&self, cx: &mut Context) {
        let uid = cx.node().uid();
        if let Ok(robot) = Robot::of(cx) {
            robot.last_messages.send(|owner| owner == uid, &mut robot.commands);
        }
    }
}
