//! The scenario file, which a test file is too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

use super::document::Yaml;
use super::expect::Expectations;
use super::exploration::ExploreSection;
use super::mocks::Mock;
use super::origin::ScenarioOrigin;
use super::parameters::OfflineParameters;
use super::replies::{Departure, Replies};
use super::stimuli::TimedEvent;
use crate::config::{schema, yaml};
use crate::engine::{Dialect, Value, did_you_mean, nearest};
use crate::load::{Diagnostic, LoadError};
use crate::message::Interfaces;
use crate::mission::{Mission, NavigatorParameters, Sources};
use crate::xml::Source;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Scenario {
    #[serde(skip)]
    pub(super) origin: ScenarioOrigin,
    /// Shown when the test fails.
    pub description: Option<String>,
    /// The tree file. Paths are relative to this file.
    #[serde(deserialize_with = "yaml::given")]
    pub tree: Option<String>,
    /// The config file.
    #[serde(deserialize_with = "yaml::given")]
    pub config: Option<String>,
    /// A ROS parameter file, for `blackboard`, `tick_hz`, `main_tree` and `dialect`.
    #[serde(deserialize_with = "yaml::given")]
    pub params: Option<String>,
    /// The tree to run, whichever the tree file names.
    #[serde(deserialize_with = "yaml::given")]
    pub main_tree: Option<String>,
    /// The version of BehaviorTree.CPP that a file with no `BTCPP_format` is for: 3 or 4.
    #[serde(deserialize_with = "yaml::given")]
    #[schemars(with = "Option<u8>")]
    pub dialect: Option<Spanned<u8>>,
    /// Whether the tree runs as in Nav2's navigator.
    pub(super) navigator: bool,
    /// A folder of packages with `msg/`, `srv/` or `action/` files, or a list of them.
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "schema::OneOf<String, Vec<String>>")]
    pub interfaces: Vec<String>,
    /// The run stops here at the latest.
    #[serde(deserialize_with = "yaml::given")]
    pub limit_ms: Option<u64>,
    /// Exactly this many ticks, starting over when the root ends.
    #[serde(deserialize_with = "yaml::given")]
    pub ticks: Option<u64>,
    /// The time between ticks.
    #[serde(deserialize_with = "yaml::given")]
    #[schemars(with = "Option<u64>")]
    pub tick_ms: Option<Spanned<u64>>,
    /// First values. They win over `params` and `config`.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[schemars(with = "BTreeMap<String, schema::AnyValue>")]
    pub(super) blackboard: BTreeMap<String, Value>,
    /// Names of whole numbers, for scripts and ports.
    #[serde(deserialize_with = "yaml::or_empty")]
    pub(super) enums: BTreeMap<String, i64>,
    /// Stand-ins for nodes, by ID.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[schemars(with = "BTreeMap<String, Mock>")]
    pub(super) mocks: BTreeMap<String, Spanned<Mock>>,
    /// A bag whose topics the tree reads: its path, or a mapping.
    #[serde(deserialize_with = "bag")]
    #[schemars(with = "schema::OneOf<BagUse, String>")]
    pub bag: Option<BagUse>,
    /// By each action's or service's name, its replies in turn, or `bag` for the bag's.
    #[serde(deserialize_with = "even_if_empty")]
    #[schemars(with = "BTreeMap<String, Replies>")]
    pub(super) servers: Option<BTreeMap<String, Spanned<Replies>>>,
    /// What the world and the operator do, and when.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[schemars(with = "Vec<TimedEvent>")]
    pub(super) events: Vec<Spanned<TimedEvent>>,
    /// Turns of servers and mocks that go otherwise than their scripts say.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[schemars(with = "Vec<Departure>")]
    pub(super) departures: Vec<Spanned<Departure>>,
    /// Also runs the test with faults, to find the tree's bugs.
    #[serde(deserialize_with = "yaml::given")]
    pub(super) explore: Option<ExploreSection>,
    /// What must hold.
    #[serde(deserialize_with = "yaml::or_empty")]
    pub(super) expect: Expectations,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BagUse {
    /// The bag's folder or file.
    pub path: String,
    /// Where to start, from the bag's first message. The virtual clock reads 0 here.
    #[serde(default)]
    pub start_ms: u64,
    /// Where to end, from the bag's first message.
    #[serde(default, deserialize_with = "yaml::given")]
    pub end_ms: Option<u64>,
    /// From the bag's names to the tree's.
    #[serde(default, deserialize_with = "yaml::or_empty")]
    pub remap: BTreeMap<String, String>,
    /// Whether the run goes on after the last message.
    #[serde(default)]
    pub keep_running: bool,
}

impl From<String> for BagUse {
    fn from(path: String) -> Self {
        BagUse { path, ..BagUse::default() }
    }
}

fn bag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<BagUse>, D::Error> {
    yaml::required(yaml::short_or_long(deserializer)?)
}

/// For a key that means something even with nothing under it.
fn even_if_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    yaml::or_empty(deserializer).map(Some)
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a folder or a list of folders")]
    enum Folders {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Option::deserialize(deserializer)? {
        Some(Folders::One(folder)) => vec![folder],
        Some(Folders::Many(folders)) => folders,
        None => Vec::new(),
    })
}

impl Scenario {
    pub fn schema() -> schemars::Schema {
        schema::of_file::<Scenario>("tickwood's test or scenario file")
    }

    /// Reads a file, and makes the paths in it relative to where the program runs.
    pub fn read(file: &str) -> Result<Scenario, LoadError> {
        let (scenario, source) = yaml::read::<Scenario>(file)?;
        scenario.placed_at(file, source)
    }

    /// The same for a text that is not in its file.
    pub fn parse(file: &str, text: &str) -> Result<Scenario, LoadError> {
        let source = Arc::new(
            Source::new(file, text)
                .map_err(|cause| Diagnostic::of_file("bad-scenario", file, cause))?,
        );
        yaml::parse::<Scenario>(&source).map_err(|error| *error)?.placed_at(file, source)
    }

    fn placed_at(self, file: &str, source: Arc<Source>) -> Result<Scenario, LoadError> {
        let mut scenario = self;
        scenario.origin = ScenarioOrigin(Some(source));
        let files =
            [&mut scenario.tree, &mut scenario.config, &mut scenario.params].into_iter().flatten();
        for path in files
            .chain(&mut scenario.interfaces)
            .chain(scenario.bag.as_mut().map(|bag| &mut bag.path))
        {
            if !path.starts_with("package://") {
                *path = Path::new(file).with_file_name(&path).display().to_string();
            }
        }
        match (&scenario.tick_ms, &scenario.dialect) {
            (Some(period), _) if period.value == 0 => {
                Err(scenario.origin.error(period, "`tick_ms` is 1 at least"))
            }
            (_, Some(dialect)) if !matches!(dialect.value, 3 | 4) => {
                Err(scenario.origin.error(dialect, "`dialect` is 3 or 4"))
            }
            _ => Ok(scenario),
        }
    }

    /// The files and first values that the scenario and its parameter file give.
    pub fn sources(&self) -> Result<(Sources, Option<Duration>), LoadError> {
        let read =
            if self.navigator { OfflineParameters::of_navigator } else { OfflineParameters::read };
        let mut file = self.params.as_deref().map(read).transpose()?.unwrap_or_default();
        file.navigator
            .extend(self.tick_ms.iter().map(|ms| ("bt_loop_duration".into(), ms.value.into())));
        let version = self.dialect.as_ref().map(|dialect| dialect.value).or(file.dialect);
        let sources = Sources {
            tree_file: self.tree.clone().unwrap_or_default(),
            config_file: self.config.clone(),
            main_tree: self.main_tree.clone().or(file.main_tree),
            dialect: version.map(|version| if version == 3 { Dialect::V3 } else { Dialect::V4 }),
            parameters: file.blackboard.into_iter().chain(self.blackboard.clone()).collect(),
            navigator: self.navigator.then_some(NavigatorParameters(file.navigator)),
            ..Sources::default()
        };
        Ok((sources, file.tick_period))
    }

    pub fn interfaces(&self) -> Result<Interfaces, LoadError> {
        let folders: Vec<_> = self.interfaces.iter().map(PathBuf::from).collect();
        Interfaces::from_env(&folders)
            .map_err(|cause| Diagnostic::of_file("unknown-type", "--interfaces", cause).into())
    }

    /// Unless it has an `explore` of its own.
    pub fn explore_with(&mut self, faults: usize) {
        self.explore.get_or_insert_with(|| ExploreSection::new(faults));
    }

    /// Each with its `at_ms`.
    pub(super) fn timed_events(&self) -> impl Iterator<Item = (&Spanned<TimedEvent>, Option<u64>)> {
        self.events.iter().map(|event| (event, event.value.at_ms))
    }

    /// Those that exploration tries too.
    pub(super) fn all_events(&self) -> impl Iterator<Item = &Spanned<TimedEvent>> + Clone {
        self.events.iter().chain(self.explore.iter().flat_map(|section| &section.events))
    }

    fn as_written(&self) -> Yaml {
        self.origin.0.as_ref().and_then(|source| yaml::parse(source).ok()).unwrap_or_default()
    }

    /// The file with what the command line has changed, as it would be written in `folder`.
    pub(super) fn document(&self, folder: &Path) -> Yaml {
        let path =
            |name: Option<&String>| name.map(|name| Yaml::path(name, folder)).unwrap_or_default();
        let written = self.as_written();
        let bag = self
            .bag
            .as_ref()
            .map(|bag| written.get("bag").clone().with("path", path(Some(&bag.path))));
        (written.with("tree", path(self.tree.as_ref())).with("config", path(self.config.as_ref())))
            .with("params", path(self.params.as_ref()))
            .with("interfaces", Yaml::list(self.interfaces.iter().map(Some).map(path)))
            .with("bag", bag.unwrap_or_default())
            .with("main_tree", Yaml::given(self.main_tree.clone()))
            .with("dialect", Yaml::given(self.dialect.as_ref().map(|it| u32::from(it.value))))
    }

    /// What a test must have, and a scenario need not.
    pub fn check_is_test(&self) -> Result<(), LoadError> {
        self.check_has_tree()?;
        // `expect: {}` asks for the rules of every test, and a blank one has been forgotten.
        let is_meant =
            || self.explore.is_some() || *self.as_written().get("expect") == Yaml::map([]);
        match (self.expect.is_empty() && !is_meant(), self.ticks) {
            (true, _) => Err(self.origin.whole("this test expects nothing; give it an `expect`")),
            (_, Some(0)) => Err(self.origin.whole("a test's `ticks` is 1 at least")),
            _ => Ok(()),
        }
    }

    /// Whether it expects something that explored runs are not held to.
    pub fn judges_script_apart(&self) -> bool {
        !self.expect.asks_for_nothing()
    }

    pub fn check_has_tree(&self) -> Result<(), LoadError> {
        let has_tree = self.tree.is_some() || self.navigator;
        has_tree.then_some(()).ok_or_else(|| self.origin.whole("this file needs a `tree`"))
    }

    /// With its ID misspelt, a mock would leave the config file's node in its place.
    pub fn warn_of_unused_mocks(&self, mission: &Mission) {
        let names = mission.all_paths_and_ids();
        for (id, mock) in self.mocks.iter().filter(|(id, _)| !names.contains(id)) {
            let similar = did_you_mean(nearest(id, names.iter().map(String::as_str)));
            log::warn!("{}: the tree has no node `{id}`{similar}", self.origin.place(mock));
        }
    }
}
