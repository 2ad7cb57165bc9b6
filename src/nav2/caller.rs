//! What Nav2's service nodes have in common: one call, which here does not block the tick.

use std::sync::Arc;

use super::client::ServerTimeout;
use super::lenient::name;
use crate::message::{Message, Schema};
use crate::prelude::*;
use crate::robot::{Ending, ServiceClient};
use crate::{Behavior, Setup};

pub trait ServiceCall: Send + 'static {
    fn request(&mut self, schema: &Arc<Schema>, cx: &mut Context) -> Result<Message>;

    /// Whether the node succeeds. An error is its reason to fail.
    fn judge(&mut self, _response: &Message, _cx: &mut Context) -> Result<bool> {
        Ok(true)
    }
}

ports! {
    #[allow(dead_code)] // The name is read at load.
    pub struct CallPorts {
        /// The service's name.
        service_name: In<String>,
        /// The time for the server to reply. Never less than 5000.
        server_timeout: In<ServerTimeout>,
    }
}

/// For a node with [`CallPorts`]. `type_name` is that of a service of `nav2_msgs`.
pub fn client_for(setup: &mut Setup, usual_name: &str, type_name: &str) -> Result<ServiceClient> {
    let service = name(setup, "service_name", usual_name);
    ServiceClient::new(setup, &service, &format!("nav2_msgs/srv/{type_name}"))
}

pub fn caller(call: impl ServiceCall, client: ServiceClient, setup: &mut Setup) -> Behavior {
    Behavior::action(Caller { call, client, timeout: setup.input("server_timeout") })
}

pub fn reply(ending: Ending) -> Result<Message> {
    Ok(ending.message.ok_or(ending.reason)?)
}

struct Caller<C> {
    call: C,
    client: ServiceClient,
    timeout: In<ServerTimeout>,
}

impl<C: ServiceCall> Action for Caller<C> {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        let mut ask = || {
            let request = self.call.request(&self.client.service_type().request, cx)?;
            self.client.call(cx, request, ServerTimeout::for_call(cx, self.timeout)?)
        };
        Ok(ask().map_or_else(|reason| cx.fail(reason), |()| Status::Running))
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        let Some(ending) = self.client.poll(cx)? else { return Ok(Status::Running) };
        Ok(match reply(ending).and_then(|response| self.call.judge(&response, cx)) {
            Ok(true) => Status::Success,
            Ok(false) => Status::Failure,
            Err(reason) => cx.fail(reason),
        })
    }

    fn on_halted(&mut self, cx: &mut Context) {
        self.client.forget(cx);
    }
}
