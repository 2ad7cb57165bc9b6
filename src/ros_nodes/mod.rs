//! The nodes that talk to ROS from XML: `RosAction` and its kin.
//!
//! Each is built from [`Bindings`], which come from its own attributes or, for a node of the config
//! file, from that node's declaration.

mod before;
mod binding;
mod bindings;
mod catalog;
mod failure;
mod fields;
mod logging;
mod requests;
mod topics;
mod transform;

pub(crate) use before::BeforeScript;
pub(crate) use binding::Binding;
pub(crate) use bindings::{Bindings, RosNode};
pub(crate) use catalog::{ACTION, LOG, PUBLISH, SERVICE, SUBSCRIBE, register};
pub(crate) use fields::path_check;
