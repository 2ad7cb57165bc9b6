//! The `tickwood` command line. It needs no ROS.

mod check;
mod completions;
mod console;
mod coverage;
mod exports;
mod failure;
mod junit;
mod model;
mod options;
mod plugin_host;
mod program;
mod render;
mod replay;
mod schema;
mod simulate;
mod test;
mod test_run;
mod trace;

use failure::{BAD_INPUT, Failure};
pub use program::main;
