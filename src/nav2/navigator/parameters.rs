//! The parameters of Nav2's navigator, of all its releases.

use crate::config::ConfigAdditions;
use crate::mission::ServerPreset;
use crate::prelude::*;

const TREES: &str = "package://nav2_bt_navigator/behavior_trees";

/// The libraries of Nav2's own nodes, which stand for ours.
const OWN_LIBRARIES: &str = include_str!("own_libraries.txt");

/// The parameters that nodes read as root entries of the same name.
const ENTRIES: [&str; 7] = [
    "global_frame",
    "robot_base_frame",
    "odom_topic",
    "goal_updater_topic",
    "goals_updater_topic",
    "goal_reached_tol",
    "bt_loop_duration",
];

/// The same for those with another name there.
const RENAMED_ENTRIES: [(&str, &str); 3] = [
    ("default_server_timeout", "server_timeout"),
    ("default_cancel_timeout", "cancel_timeout"),
    ("wait_for_service_timeout", "wait_for_service_timeout"),
];

/// What the node declares when it is given nothing.
pub(crate) fn navigator_defaults() -> Vec<(String, Value)> {
    let tree = |name| Value::from(format!("{TREES}/{name}_w_replanning_and_recovery.xml"));
    let defaults = [
        ("global_frame", "map".into()),
        ("robot_base_frame", "base_link".into()),
        ("transform_tolerance", 0.1.into()),
        ("odom_topic", "odom".into()),
        ("bt_loop_duration", 10.into()),
        ("default_server_timeout", 20.into()),
        ("default_cancel_timeout", 20.into()),
        ("wait_for_service_timeout", 1000.into()),
        ("action_server_result_timeout", 900.0.into()),
        ("default_nav_to_pose_bt_xml", tree("navigate_to_pose")),
        ("default_nav_through_poses_bt_xml", tree("navigate_through_poses")),
        ("always_reload_bt_xml", false.into()),
        ("navigators", vec!["navigate_to_pose", "navigate_through_poses"].into()),
        ("navigate_to_pose.plugin", "nav2_bt_navigator::NavigateToPoseNavigator".into()),
        (
            "navigate_through_poses.plugin",
            "nav2_bt_navigator::NavigateThroughPosesNavigator".into(),
        ),
        ("navigate_to_pose.enable_groot_monitoring", false.into()),
        ("navigate_to_pose.groot_server_port", 1667.into()),
        ("navigate_through_poses.enable_groot_monitoring", false.into()),
        ("navigate_through_poses.groot_server_port", 1669.into()),
        ("goal_blackboard_id", "goal".into()),
        ("goals_blackboard_id", "goals".into()),
        ("path_blackboard_id", "path".into()),
        ("bond_heartbeat_period", 0.1.into()),
        ("autostart_node", false.into()),
    ];
    defaults.map(|(name, value): (&str, Value)| (name.into(), value)).into()
}

/// The defaults, and over them what was given.
pub(super) struct ParameterReader(Vec<(String, Value)>);

impl ParameterReader {
    pub fn new(given: &[(String, Value)]) -> Self {
        ParameterReader([&navigator_defaults(), given].concat())
    }

    fn find(&self, name: &str) -> Option<&Value> {
        self.0.iter().rev().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// For one with no default.
    pub fn optional<T: PortValue>(&self, name: &str) -> Result<Option<T>> {
        let read = |value: &Value| {
            let read = T::peek(value).map(|it| it.into_owned()).or_else(|| T::from_value(value));
            read.ok_or_else(|| format!("`{name}` takes {}, not {}", T::TYPE_NAME, value.describe()))
        };
        Ok(self.find(name).map(read).transpose()?)
    }

    pub fn get<T: PortValue>(&self, name: &str) -> Result<T> {
        Ok(self.optional(name)?.ok_or_else(|| format!("`{name}` is not given"))?)
    }

    pub fn seconds(&self, name: &str) -> Result<Duration> {
        Ok(Duration::try_from_secs_f64(self.get(name)?)
            .map_err(|cause| format!("`{name}`: {cause}"))?)
    }

    /// The key of an entry. From Lyrical on, each navigator has its own parameter for it.
    pub fn key(&self, navigator: &str, usual: &str) -> Result<String> {
        let name = format!("{usual}_blackboard_id");
        let own = self.optional(&format!("{navigator}.{name}"))?;
        Ok(own.or(self.optional(&name)?).unwrap_or_else(|| usual.into()))
    }
}

/// A path as launch would expand it, for a parameter file that is read without launch.
pub(super) fn expanded(path: &str) -> String {
    let package = path.strip_prefix("$(find-pkg-share ").and_then(|rest| rest.split_once(')'));
    package.map_or_else(
        || path.into(),
        |(package, rest)| format!("package://{}{rest}", package.trim()),
    )
}

pub(super) fn preset(given: &[(String, Value)]) -> Result<ServerPreset> {
    let parameters = ParameterReader::new(given);
    let list = |name| parameters.optional::<Vec<String>>(name).map(Option::unwrap_or_default);
    let mut cpp_plugins = list("plugin_lib_names")?;
    cpp_plugins.retain(|name| {
        !name.is_empty() && !OWN_LIBRARIES.split_whitespace().any(|own| own == name)
    });
    let trees = list("bt_search_directories")?.iter().map(|folder| expanded(folder)).collect();

    let keys = ENTRIES.map(|name| (name, name)).into_iter().chain(RENAMED_ENTRIES);
    let entries = keys.filter_map(|(name, key)| Some((key.into(), parameters.find(name)?.clone())));
    let own =
        [("initial_pose_received".into(), false.into()), ("number_recoveries".into(), 0.into())];
    for (name, _) in RENAMED_ENTRIES {
        parameters.get::<Duration>(name)?;
    }
    Ok(ServerPreset {
        config: ConfigAdditions { library: "nav2", cpp_plugins, trees },
        first_values: entries.chain(own).collect(),
        tick_period: parameters.get::<Duration>("bt_loop_duration")?.max(Duration::from_millis(1)),
    })
}
