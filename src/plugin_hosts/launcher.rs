//! Starts the right host for each plugin.

use std::sync::Arc;

use rmpv::Value as Packed;

use super::child::Endings;
use super::connection::HostConnection;
use super::socket::Attendant;
use super::wire::{list, map, packed};
use super::{cpp, python};
use crate::engine::{Result, Value};
use crate::plugin::{Connection, Language, Launcher, PluginSpec};
use crate::robot::Robot;

/// Humble does not know the first, so there this machine and a domain that robots seldom use have
/// to do.
const OFF_THE_GRAPH: [(&str, &str); 2] =
    [("ROS_AUTOMATIC_DISCOVERY_RANGE", "OFF"), ("ROS_DOMAIN_ID", "101")];

/// What a plugin's own ROS node takes from ours.
#[derive(Clone)]
pub(crate) struct RosSettings {
    pub full_name: String,
    /// Each is `from:=to`.
    pub remappings: Vec<String>,
    pub parameters: Vec<(String, Value)>,
    /// Whether those are declared, and not only there for a plugin to declare.
    pub declares_all: bool,
}

/// Once it and all its connections are dropped, their processes have ended.
pub(crate) struct HostLauncher {
    /// `None` offline.
    attendant: Option<Arc<dyn Attendant>>,
    ros: RosSettings,
    endings: Arc<Endings>,
}

impl HostLauncher {
    pub fn offline() -> Arc<Self> {
        let ros = RosSettings {
            full_name: "/tickwood".into(),
            remappings: Vec::new(),
            parameters: Vec::new(),
            declares_all: false,
        };
        Arc::new(HostLauncher { attendant: None, ros, endings: Arc::default() })
    }

    pub fn live(attendant: Arc<dyn Attendant>, ros: RosSettings) -> Arc<Self> {
        Arc::new(HostLauncher { attendant: Some(attendant), ros, endings: Arc::default() })
    }

    fn settings(&self, language: Language) -> Packed {
        let RosSettings { full_name, remappings, parameters, declares_all } = &self.ros;
        let (namespace, name) = full_name.rsplit_once('/').unwrap_or(("", full_name));
        let name =
            format!("{name}_{}", if language == Language::Python { "python" } else { "cpp" });
        map([
            ("name", name.into()),
            ("namespace", namespace.into()),
            ("remappings", list(remappings.iter().map(|rule| &**rule))),
            ("parameters", map(parameters.iter().map(|(name, value)| (&**name, packed(value))))),
            ("declares_all", (*declares_all).into()),
            ("is_live", self.attendant.is_some().into()),
        ])
    }
}

impl Launcher for HostLauncher {
    fn process_key(&self, plugin: &PluginSpec) -> Result<String> {
        Ok(match plugin.language {
            Language::Python => python::command(plugin)?.get_program().display().to_string(),
            Language::Cpp => cpp::host_of(plugin)?.display().to_string(),
        })
    }

    fn start(&self, plugin: &PluginSpec, robot: Option<&Robot>) -> Result<Box<dyn Connection>> {
        let mut command = match plugin.language {
            Language::Python => python::command(plugin)?,
            Language::Cpp => cpp::command(plugin)?,
        };
        // A test must not drive the robot that happens to be on the network.
        if self.attendant.is_none() {
            // After Humble, `ROS_LOCALHOST_ONLY=1` would overrule `OFF`.
            let is_humble = std::env::var_os("ROS_DISTRO").is_some_and(|name| name == "humble");
            command
                .env_remove("ROS_LOCALHOST_ONLY")
                .envs(is_humble.then_some(("ROS_LOCALHOST_ONLY", "1")))
                .envs(OFF_THE_GRAPH)
                .env_remove("ROS_STATIC_PEERS")
                .env_remove("ROS_DISCOVERY_SERVER");
        }
        let (settings, attendant) = (self.settings(plugin.language), self.attendant.clone());
        Ok(Box::new(HostConnection::open(
            plugin,
            command,
            settings,
            attendant,
            self.endings.clone(),
            robot,
        )?))
    }
}
