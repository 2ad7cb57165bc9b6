//! The node's parameters: its own, and the root blackboard's entries.

mod own;
mod services;
mod values;

pub(super) use own::{OwnParameters, Role};
pub(super) use services::{Parameters, SetError, SetPlan};
