//! The processes that plugins run in: a small host for each language, and the socket to it.
//!
//! The program carries both hosts as source. `wire.rs` describes the protocol.

mod child;
mod connection;
mod cpp;
mod cpp_build;
mod launcher;
mod paths;
mod python;
mod running;
mod socket;
mod wire;

pub(crate) use cpp_build::build_cpp_host;
pub(crate) use launcher::{HostLauncher, RosSettings};
pub(crate) use socket::{Attendant, LIVE_LOG_TARGET};
