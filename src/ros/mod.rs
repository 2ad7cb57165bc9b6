//! The ROS 2 node: a mission, run on a live graph.
//!
//! This is the only module that names r2r, and the only one with `unsafe`.

#![allow(unsafe_code)]

mod arguments;
mod background;
mod clock;
mod deadline;
mod error;
mod goal_ledger;
mod graph;
mod guardian;
mod help;
mod host;
mod lifecycle;
mod logging;
mod managed;
mod operations;
mod overruns;
mod page_control;
mod parameters;
mod program;
mod rcl;
mod send_backlog;
mod signals;
mod state;
mod status_topics;
mod traffic;

pub use program::{main, navigator_main};
