//! What a node holds to answer a service.

use super::{Endpoints, Robot};
use crate::engine::{Context, Result, Setup};
use crate::message::{Message, ServiceType};
use crate::protocol::{Command, EndpointId, EndpointKind};
use std::sync::Arc;

/// Requests wait until a tick takes them.
pub(crate) struct ServiceServer {
    server: EndpointId,
    service: Arc<ServiceType>,
}

impl ServiceServer {
    pub fn new(setup: &mut Setup, name: &str, type_name: &str) -> Result<Self> {
        let endpoints = Endpoints::of(setup)?;
        let service = endpoints.interfaces.service(type_name)?;
        let server = endpoints.declare(name, EndpointKind::ServiceServer(service.clone()))?;
        Ok(ServiceServer { server, service })
    }

    /// `answer` is given a response of defaults for each request that waits.
    pub fn serve(
        &self,
        cx: &mut Context,
        mut answer: impl FnMut(Message) -> Result<Message>,
    ) -> Result<()> {
        let robot = Robot::of(cx)?;
        while let Some(call) = robot.states[self.server.0].requests.pop_front() {
            let response = answer(Message::default(&self.service.response))?;
            robot.commands.push(Command::Respond { server: self.server, call, response });
        }
        Ok(())
    }
}
