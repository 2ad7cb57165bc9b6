//! The guardian: a second process, which cancels the node's goals if the node dies.
//!
//! It is forked before the node has any thread or middleware, and sleeps on a pipe that the kernel
//! closes when the node ends. The goals are in a table in memory that both share, so the guardian
//! is not woken for them. Only then does it join the graph.

mod cancelling;
mod process;
mod table;

pub(super) use process::Guardian;
