//! The YAML files that set a mission up: the config file, with its declared nodes, and ROS's
//! parameter files.

mod declaration;
mod declaration_reader;
mod declared;
mod declared_ros;
mod declared_tree;
mod field_types;
mod file;
mod libraries;
mod parameter_file;
mod parameter_value;
mod plugins;
mod port_types;
#[cfg(feature = "cli")]
pub(crate) mod schema;
pub(crate) mod yaml;
mod yaml_events;

pub(crate) use declaration::PortFlow;
pub(crate) use file::{Config, ConfigAdditions, OnBusy, ServeSection, TopicSection};
pub(crate) use parameter_file::{ParameterFile, ParameterSection, applies_to};
pub(crate) use parameter_value::parse_parameter_value;
