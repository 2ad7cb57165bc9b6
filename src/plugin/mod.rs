//! Nodes that live in another process: what they are, and how a tick reaches them.
//!
//! A plugin describes its nodes in a manifest, which is kept among the files that were read. Each
//! call then goes through a [`Connection`] that the host supplies, and its answer into the journal.
//! So a replay needs no process at all.

mod connection;
mod manifest;
mod mirror;
mod node;
mod plugins;
mod ports;
mod process;
mod value_type;

pub(crate) use connection::{
    CallKind, CallLimits, Connection, Interrupted, Language, Launcher, ModuleError, NodeCall,
    NodeSpec, PluginReply, PluginSpec,
};
pub(crate) use plugins::{MANIFEST, Plugins};
