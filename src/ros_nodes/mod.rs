//! The nodes that talk to ROS from XML: `RosAction` and its kin.
//!
//! Each is built from [`Bindings`], which come from its own attributes or, for a node of the config
//! file, from that node's declaration.

mod action;
mod binding;
mod bindings;
mod catalog;
mod exchange;
mod failure;
mod fields;
mod logging;
mod port_slots;
mod publish;
mod script_node;
mod scripts;
mod service;
mod subscribe;
mod template;
mod transform;

pub(crate) use binding::Binding;
pub(crate) use bindings::{Bindings, DeclaredScripts, RosNode};
pub(crate) use catalog::{ACTION, LOG, PUBLISH, SERVICE, SUBSCRIBE, register, writes_field};
pub(crate) use fields::path_check;
pub(crate) use port_slots::{PortRules, PortSlots};
pub(crate) use script_node::build_script;
