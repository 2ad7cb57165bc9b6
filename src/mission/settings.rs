//! What a mission is started with. Recordings store it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::engine::{Dialect, Value};
use crate::protocol::StoredValue;
use crate::protocol::stored::{exact_values, hex};

/// Where a mission comes from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Sources {
    /// A path or `package://package/path`, as is `config_file`.
    pub tree_file: String,
    pub config_file: Option<String>,
    pub main_tree: Option<String>,
    pub dialect: Option<Dialect>,
    /// Root entries by their dotted keys. They win over the config file's.
    #[serde(with = "exact_values")]
    pub parameters: Vec<(String, Value)>,
    /// The entries of a state file. Those that the config file keeps come between its values and
    /// the parameters.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub restored: BTreeMap<String, StoredValue>,
    /// With the navigator's parameters, the mission is Nav2's navigator. `tree_file` may then be empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub navigator: Option<NavigatorParameters>,
    /// Whether a managed mission has yet to be configured, so that nothing is read.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unconfigured: bool,
    /// Each action with a tree that has been loaded for it, so that a later file of a recording has it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub loaded_trees: BTreeSet<(String, String)>,
    /// Files that describe more nodes, for a check.
    #[serde(skip)]
    pub model_files: Vec<String>,
    /// Whether to leave out the warnings of unwritten entries and of nodes that cannot run.
    #[serde(skip)]
    pub skips_lints: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct NavigatorParameters(#[serde(with = "exact_values")] pub Vec<(String, Value)>);

/// What follows the end of the main tree.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum OnFinish {
    Exit,
    Idle,
    Repeat,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub sources: Sources,
    /// The longest time between two ticks of a running tree.
    pub tick_period: Duration,
    pub autostart: bool,
    pub on_finish: OnFinish,
    pub use_sim_time: bool,
    /// Whether it does nothing until it is activated.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_managed: bool,
    /// The names, paths or IDs of the nodes whose start pauses the tree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breakpoints: Vec<String>,
    /// Random for a live run, so that no two runs share a goal ID.
    #[serde(with = "hex")]
    pub goal_seed: u128,
}

/// The period for a `tick_hz`, if that is in range.
pub(crate) fn tick_period(rate: f64) -> Option<Duration> {
    (0.001..=10_000.0).contains(&rate).then(|| Duration::from_secs_f64(rate.recip()))
}
