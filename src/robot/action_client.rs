//! What a node holds to send goals.

use std::sync::Arc;
use std::time::Duration;

use super::goals::RequestId;
use super::requester::Requester;
use super::{Ending, Endpoints, Naming, Robot, Timeouts};
use crate::engine::{Context, Result, Setup};
use crate::message::{ActionType, Message};
use crate::protocol::{EndpointId, EndpointKind};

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
    request: Option<RequestId>,
}

impl ActionClient {
    /// Loads the type and opens the client. The server need not be there yet.
    pub fn new(setup: &mut Setup, name: &str, type_name: &str) -> Result<Self> {
        Self::open(setup, Naming::Now(name), type_name)
    }

    pub(crate) fn rename(&mut self, cx: &mut Context, name: &str) -> Result<()> {
        let kind = EndpointKind::ActionClient(self.action_type.clone());
        (self.client, self.name) = (Robot::of(cx)?.name_endpoint(name, kind)?, name.into());
        Ok(())
    }

    pub(crate) fn open(setup: &mut Setup, naming: Naming, type_name: &str) -> Result<Self> {
        setup.binder.sends_goals = true;
        let endpoints = Endpoints::of(setup)?;
        let action_type = endpoints.interfaces.action(type_name)?;
        let client =
            endpoints.declare_as(naming, EndpointKind::ActionClient(action_type.clone()))?;
        Ok(ActionClient { client, name: naming.text(), action_type, request: None })
    }

    /// The action's type.
    pub fn action_type(&self) -> &Arc<ActionType> {
        &self.action_type
    }

    /// Cancels the goal before, if there is one, and sends this one once the tick is over, the
    /// server is there and no halted goal is left on it.
    pub fn send(&mut self, cx: &mut Context, goal: Message, timeouts: Timeouts) -> Result<()> {
        self.cancel(cx);
        let requester = Requester {
            client: self.client,
            server: self.name.clone(),
            owner: Some(cx.node().uid()),
        };
        let (goal, robot) = (goal.conformed_to(&self.action_type.goal)?, Robot::of(cx)?);
        self.request = Some(robot.goals.request(requester, goal, timeouts, robot.now));
        Ok(())
    }

    /// Sends `goal` in place of the one under way with no cancel, for a server that takes a new goal
    /// in its stride. It goes once that one is accepted, and only the newest goal's feedback and
    /// result count. A replaced goal that outlives the newest one is cancelled.
    pub fn update(&mut self, cx: &mut Context, goal: Message) -> Result<()> {
        let request = self.request.ok_or("there is no goal to update")?;
        Robot::of(cx)?.goals.update(request, goal.conformed_to(&self.action_type.goal)?);
        Ok(())
    }

    /// [`update`](Self::update), with another limit for the server to accept it.
    pub(crate) fn update_within(
        &mut self,
        cx: &mut Context,
        goal: Message,
        limit: Duration,
    ) -> Result<()> {
        self.update(cx, goal)?;
        let goals = &mut Robot::of(cx)?.goals;
        self.request.inspect(|request| goals.limit_acceptance(*request, limit));
        Ok(())
    }

    /// The newest feedback, if any has come since the last call.
    pub fn take_feedback(&mut self, cx: &mut Context) -> Option<Message> {
        Robot::of(cx).ok()?.goals.take_feedback(self.request?)
    }

    /// How the goal ended, once it has. It is an error if there is no goal.
    pub fn poll(&mut self, cx: &mut Context) -> Result<Option<Ending>> {
        let goals = &mut Robot::of(cx)?.goals;
        let request = self
            .request
            .filter(|request| goals.is_open(*request))
            .ok_or("there is no goal to wait for")?;
        Ok(goals.take_ending(request))
    }

    /// Cancels the goal, if there is one. It does not wait.
    pub fn cancel(&mut self, cx: &mut Context) {
        if let (Some(request), Ok(robot)) = (self.request.take(), Robot::of(cx)) {
            robot.goals.withdraw(request, robot.now, &mut robot.commands);
        }
    }
}
