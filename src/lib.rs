//! Behavior trees for ROS 2.

mod engine;
pub mod message;
mod nodes;
mod xml;
mod script;

pub use engine::{Custom, FieldError, Path, Shape, Step, Structured, Value};
