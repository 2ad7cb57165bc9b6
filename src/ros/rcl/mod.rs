//! A safe face for the few parts of rcl that the node needs, through r2r's bindings.
//!
//! r2r's own node takes only types that are known at compile time, cannot be woken, and never closes
//! an endpoint. Here types are loaded by name, messages are CDR bytes, and dropping an endpoint closes
//! it. Nothing waits: the middleware tells each endpoint of what has come, and wakes the host.

mod entity;
mod error;
mod node;
mod responses;
mod services;
mod topics;
mod type_support;
mod wakeup;

pub(super) use error::RclError;
pub(super) use node::{PublisherInfo, RclNode};
pub(super) use responses::{Responses, start_responder};
pub(super) use services::{RclClient, RclService, RequestHeader, TypedService};
pub(super) use topics::{
    LATCHED_QOS, LINGER, RclPublisher, RclSubscription, ReceivedMessage, can_connect,
};
pub(super) use type_support::{MessageSupport, ServiceSupport};
pub(super) use wakeup::{Pending, Wakeup};
