//! What a node holds to call a service.

use std::sync::Arc;

use super::requester::Requester;
use super::{Ending, Endpoints, Naming, Robot, Timeouts};
use crate::engine::{Context, Result, Setup};
use crate::message::{Message, ServiceType};
use crate::protocol::{CallId, EndpointId, EndpointKind};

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
        Self::open(setup, Naming::Now(name), type_name)
    }

    pub(crate) fn rename(&mut self, cx: &mut Context, name: &str) -> Result<()> {
        let kind = EndpointKind::ServiceClient(self.service_type.clone());
        (self.client, self.name) = (Robot::of(cx)?.name_endpoint(name, kind)?, name.into());
        Ok(())
    }

    pub(crate) fn open(setup: &mut Setup, naming: Naming, type_name: &str) -> Result<Self> {
        let endpoints = Endpoints::of(setup)?;
        let service_type = endpoints.interfaces.service(type_name)?;
        let client =
            endpoints.declare_as(naming, EndpointKind::ServiceClient(service_type.clone()))?;
        Ok(ServiceClient { client, name: naming.text(), service_type, call: None })
    }

    /// The service's type.
    pub fn service_type(&self) -> &Arc<ServiceType> {
        &self.service_type
    }

    /// Forgets the call before, if there is one, and makes this one once the tick is over and the
    /// server is there.
    pub fn call(&mut self, cx: &mut Context, request: Message, timeouts: Timeouts) -> Result<()> {
        self.call_for(Some(cx.node().uid()), cx, request, timeouts)
    }

    /// [`call`](Self::call), but the reply is kept for the node even while that is not RUNNING.
    pub fn call_in_background(
        &mut self,
        cx: &mut Context,
        request: Message,
        timeouts: Timeouts,
    ) -> Result<()> {
        self.call_for(None, cx, request, timeouts)
    }

    fn call_for(
        &mut self,
        owner: Option<u32>,
        cx: &mut Context,
        request: Message,
        timeouts: Timeouts,
    ) -> Result<()> {
        self.forget(cx);
        let requester = Requester { client: self.client, server: self.name.clone(), owner };
        let (request, robot) = (request.conformed_to(&self.service_type.request)?, Robot::of(cx)?);
        self.call = Some(robot.calls.request(requester, request, timeouts, robot.now));
        Ok(())
    }

    /// How the call ended, once it has. It is an error if there is no call.
    pub fn poll(&mut self, cx: &mut Context) -> Result<Option<Ending>> {
        let calls = &mut Robot::of(cx)?.calls;
        let call =
            self.call.filter(|call| calls.is_open(*call)).ok_or("there is no call to wait for")?;
        Ok(calls.take_ending(call))
    }

    /// Stops waiting. A request that was sent cannot be taken back.
    pub fn forget(&mut self, cx: &mut Context) {
        if let (Some(call), Ok(robot)) = (self.call.take(), Robot::of(cx)) {
            robot.calls.withdraw(call, &mut robot.commands);
        }
    }
}
