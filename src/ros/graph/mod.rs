//! The mission's endpoints on the live graph: its commands become traffic, and traffic its events.

mod action;
mod action_client;
mod action_server;
mod cancel_client;
mod endpoints;
mod orphans;
mod publisher;
mod service_client;
mod service_server;
mod subscription;

pub(super) use endpoints::{DISCOVERY, LiveEndpoints};
pub(super) use orphans::LiveOrphans;
