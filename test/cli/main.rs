//! The `tickwood` program, run as users run it, and the examples in the docs.

mod advice;
mod check;
mod check_folders;
mod completions;
// The examples use ROS's own message types.
#[cfg(feature = "ros")]
mod docs;
mod folder;
mod layers;
mod model;
mod reference;
mod render;
mod simulate;
#[path = "../surface/programs.rs"]
mod surface;
