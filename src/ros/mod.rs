//! The ROS 2 node: a mission, run on a live graph.
//!
//! This is the only module that names r2r, and the only one with `unsafe`.

#![allow(unsafe_code)]

mod arguments;
mod clock;
mod deadline;
mod error;
mod graph;
mod help;
mod host;
mod logging;
mod parameters;
mod program;
mod rcl;
mod signals;
mod status_topics;

pub use program::main;
