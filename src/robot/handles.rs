//! What a node holds to send goals, call services, and read and write topics.

use std::sync::Arc;
use std::time::Duration;

use super::calls::NO_OWNER;
use super::goals::{Route, Ticket};
use super::link::Link;
use super::protocol::{CallId, Command, EndpointId, Role};
use super::{Ending, Qos, Timeouts};
use crate::engine::{Context, Result, Setup};
use crate::message::{ActionType, Interfaces, Message, Schema, ServiceType};

pub(super) const NO_HOST: &str =
    "this node talks to ROS, so it needs `tickwood::ros::main` or `tickwood::cli::main`";

pub(super) fn link(cx: &mut Context) -> Result<&mut Link> {
    Ok(cx.resource_mut().ok_or(NO_HOST)?)
}

pub(super) fn interfaces(setup: &mut Setup) -> Result<Interfaces> {
    Ok(setup.resource::<Link>().ok_or(NO_HOST)?.interfaces.clone())
}

fn open(setup: &mut Setup, name: &str, role: Role) -> Result<EndpointId> {
    Ok(setup.resource::<Link>().ok_or(NO_HOST)?.endpoint(name, role)?)
}

/// `message` as the endpoint's own type.
fn conform(message: Message, schema: &Arc<Schema>) -> Result<Message> {
    if Arc::ptr_eq(message.schema(), schema) {
        Ok(message)
    } else {
        Ok(Message::from_value(schema, &message.into())?)
    }
}

/// Sends one goal at a time to an action server, without ever blocking.
///
/// The goal belongs to the node that sent it, and is cancelled as soon as that node is not RUNNING.
///
/// ```
/// use tickwood::message::Message;
/// use tickwood::prelude::*;
/// use tickwood::robot::{ActionClient, Outcome, Timeouts};
/// use tickwood::{Behavior, Model, NodeKind};
///
/// struct Undock(ActionClient);
///
/// impl Action for Undock {
///     fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
///         let goal = Message::default(&self.0.action_type().goal);
///         self.0.send(cx, goal, Timeouts::default())?;
///         Ok(Status::Running)
///     }
///
///     fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
///         Ok(match self.0.poll(cx)? {
///             None => Status::Running,
///             Some(ending) if ending.outcome == Outcome::Succeeded => Status::Success,
///             Some(ending) => cx.fail(ending.reason),
///         })
///     }
///
///     fn on_halted(&mut self, cx: &mut Context) {
///         self.0.cancel(cx);
///     }
/// }
///
/// let mut registry = Registry::new();
/// registry.builder(Model::new("Undock", NodeKind::Action), |setup| {
///     let client = ActionClient::new(setup, "undock_robot", "nav2_msgs/action/UndockRobot")?;
///     Ok(Behavior::action(Undock(client)))
/// })?;
/// # Ok::<(), tickwood::Error>(())
/// ```
#[derive(Debug)]
pub struct ActionClient {
    client: EndpointId,
    name: Arc<str>,
    action_type: Arc<ActionType>,
    ticket: Option<Ticket>,
}

impl ActionClient {
    /// Loads the type and opens the client. The server need not be there yet.
    pub fn new(setup: &mut Setup, name: &str, type_name: &str) -> Result<Self> {
        setup.binder.sends_goals = true;
        let action_type = interfaces(setup)?.action(type_name)?;
        let client = open(setup, name, Role::ActionClient(action_type.clone()))?;
        Ok(ActionClient { client, name: name.into(), action_type, ticket: None })
    }

    /// The action's type.
    pub fn action_type(&self) -> &Arc<ActionType> {
        &self.action_type
    }

    /// Cancels the goal before, if there is one, and sends this one once the tick is over, the
    /// server is there and no halted goal is left on it.
    pub fn send(&mut self, cx: &mut Context, goal: Message, timeouts: Timeouts) -> Result<()> {
        self.cancel(cx);
        let route =
            Route { client: self.client, server: self.name.clone(), owner: cx.node().uid() };
        let (goal, link) = (conform(goal, &self.action_type.goal)?, link(cx)?);
        self.ticket = Some(link.goals.request(route, goal, timeouts, link.now));
        Ok(())
    }

    /// Sends `goal` in place of the one under way with no cancel, for a server that takes a new goal
    /// in its stride. It goes once that one is accepted, and only the newest goal's feedback and
    /// result count. A replaced goal that outlives the newest one is cancelled.
    pub fn update(&mut self, cx: &mut Context, goal: Message) -> Result<()> {
        let ticket = self.ticket.ok_or("there is no goal to update")?;
        link(cx)?.goals.update(ticket, conform(goal, &self.action_type.goal)?);
        Ok(())
    }

    /// The newest feedback, if any has come since the last call.
    pub fn take_feedback(&mut self, cx: &mut Context) -> Option<Message> {
        link(cx).ok()?.goals.take_feedback(self.ticket?)
    }

    /// How the goal ended, once it has. It is an error if there is no goal.
    pub fn poll(&mut self, cx: &mut Context) -> Result<Option<Ending>> {
        let goals = &mut link(cx)?.goals;
        let ticket = self
            .ticket
            .filter(|ticket| goals.is_open(*ticket))
            .ok_or("there is no goal to wait for")?;
        Ok(goals.take_ending(ticket))
    }

    /// Cancels the goal, if there is one. It does not wait.
    pub fn cancel(&mut self, cx: &mut Context) {
        if let (Some(ticket), Ok(link)) = (self.ticket.take(), link(cx)) {
            link.goals.withdraw(ticket, link.now, &mut link.commands);
        }
    }
}

/// Makes one service call at a time, without ever blocking.
///
/// ```
/// use tickwood::message::Message;
/// use tickwood::prelude::*;
/// use tickwood::robot::{ServiceClient, Timeouts};
/// use tickwood::{Behavior, Model, NodeKind, FieldPath};
///
/// struct CloseGripper(ServiceClient);
///
/// impl Action for CloseGripper {
///     fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
///         let blank = Message::default(&self.0.service_type().request);
///         let mut timeouts = Timeouts::default();
///         timeouts.work = Duration::from_secs(1);
///         self.0.call(cx, blank.with(&[(FieldPath::from("data"), true.into())])?, timeouts)?;
///         Ok(Status::Running)
///     }
///
///     fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
///         let Some(ending) = self.0.poll(cx)? else { return Ok(Status::Running) };
///         let Some(response) = ending.message else { return Ok(cx.fail(ending.reason)) };
///         Ok((response.get(&FieldPath::from("success"))? == Value::Bool(true)).into())
///     }
///
///     fn on_halted(&mut self, cx: &mut Context) {
///         self.0.forget(cx);
///     }
/// }
///
/// let mut registry = Registry::new();
/// registry.builder(Model::new("CloseGripper", NodeKind::Action), |setup| {
///     let client = ServiceClient::new(setup, "gripper/close", "std_srvs/srv/SetBool")?;
///     Ok(Behavior::action(CloseGripper(client)))
/// })?;
/// # Ok::<(), tickwood::Error>(())
/// ```
#[derive(Debug)]
pub struct ServiceClient {
    client: EndpointId,
    name: Arc<str>,
    service_type: Arc<ServiceType>,
    call: Option<CallId>,
}

impl ServiceClient {
    /// Loads the type and opens the client. The server need not be there yet.
    pub fn new(setup: &mut Setup, name: &str, type_name: &str) -> Result<Self> {
        let service_type = interfaces(setup)?.service(type_name)?;
        let client = open(setup, name, Role::ServiceClient(service_type.clone()))?;
        Ok(ServiceClient { client, name: name.into(), service_type, call: None })
    }

    /// The service's type.
    pub fn service_type(&self) -> &Arc<ServiceType> {
        &self.service_type
    }

    /// Forgets the call before, if there is one, and makes this one once the tick is over and the
    /// server is there.
    pub fn call(&mut self, cx: &mut Context, request: Message, timeouts: Timeouts) -> Result<()> {
        self.call_for(cx.node().uid(), cx, request, timeouts)
    }

    /// [`call`](Self::call), but the reply is kept for the node even while that is not RUNNING.
    pub fn call_in_background(
        &mut self,
        cx: &mut Context,
        request: Message,
        timeouts: Timeouts,
    ) -> Result<()> {
        self.call_for(NO_OWNER, cx, request, timeouts)
    }

    fn call_for(
        &mut self,
        owner: u32,
        cx: &mut Context,
        request: Message,
        timeouts: Timeouts,
    ) -> Result<()> {
        self.forget(cx);
        let route = Route { client: self.client, server: self.name.clone(), owner };
        let (request, link) = (conform(request, &self.service_type.request)?, link(cx)?);
        self.call = Some(link.calls.request(route, request, timeouts, link.now));
        Ok(())
    }

    /// How the call ended, once it has. It is an error if there is no call.
    pub fn poll(&mut self, cx: &mut Context) -> Result<Option<Ending>> {
        let calls = &mut link(cx)?.calls;
        let call =
            self.call.filter(|call| calls.is_open(*call)).ok_or("there is no call to wait for")?;
        Ok(calls.take_ending(call))
    }

    /// Stops waiting. A request that was sent cannot be taken back.
    pub fn forget(&mut self, cx: &mut Context) {
        if let (Some(call), Ok(link)) = (self.call.take(), link(cx)) {
            link.calls.withdraw(call, &mut link.commands);
        }
    }
}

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
        let schema = interfaces(setup)?.message(type_name)?;
        Ok(Subscription {
            subscription: open(setup, topic, Role::Subscription(schema.clone(), qos))?,
            schema,
        })
    }

    /// The topic's type.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Also keeps that many of the last messages, for [`recent`](Self::recent).
    pub fn keeping(self, setup: &mut Setup, count: usize) -> Result<Self> {
        let heard = &mut setup.resource::<Link>().ok_or(NO_HOST)?.heard[self.subscription.0];
        heard.most_kept = heard.most_kept.max(count);
        Ok(self)
    }

    /// The messages that are [kept](Self::keeping), newest first.
    pub fn recent<'a>(&self, cx: &'a Context) -> impl Iterator<Item = &'a Message> + use<'a> {
        let heard = cx.resource::<Link>().map(|link| &link.heard[self.subscription.0]);
        heard.into_iter().flat_map(|heard| &heard.kept)
    }

    /// The newest message, if any has come.
    pub fn newest<'a>(&self, cx: &'a Context) -> Option<Received<'a>> {
        let link = cx.resource::<Link>()?;
        let heard = &link.heard[self.subscription.0];
        let (message, came_at) = heard.newest.as_ref()?;
        Some(Received { message, age: link.now.robot - *came_at, count: heard.message_count })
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
        let schema = interfaces(setup)?.message(type_name)?;
        Ok(Publisher {
            publisher: open(setup, topic, Role::Publisher(schema.clone(), qos))?,
            schema,
        })
    }

    /// The topic's type.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Publishes `message` once the tick is over.
    pub fn publish(&self, cx: &mut Context, message: Message) -> Result<()> {
        let message = conform(message, &self.schema)?;
        link(cx)?.commands.push(Command::Publish { publisher: self.publisher, message });
        Ok(())
    }
}

impl Context {
    /// The time for a stamp in a message: the system's, or that of `/clock` under `use_sim_time`.
    /// With no ROS host it is [`now`](Self::now).
    pub fn ros_time(&self) -> Duration {
        self.resource::<Link>().map_or(self.now(), |link| link.now.ros)
    }
}
