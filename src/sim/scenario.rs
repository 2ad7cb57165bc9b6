//! The scenario file, which a test file is too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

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
use crate::config::yaml;
use crate::engine::{Dialect, Value, did_you_mean, nearest};
use crate::load::{Diagnostic, LoadError};
use crate::message::Interfaces;
use crate::mission::{Mission, NavigatorParameters, Sources};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Scenario {
    #[serde(skip)]
    pub(super) origin: ScenarioOrigin,
    pub description: Option<String>,
    #[serde(deserialize_with = "yaml::given")]
    pub tree: Option<String>,
    #[serde(deserialize_with = "yaml::given")]
    pub config: Option<String>,
    #[serde(deserialize_with = "yaml::given")]
    pub params: Option<String>,
    #[serde(deserialize_with = "yaml::given")]
    pub main_tree: Option<String>,
    #[serde(deserialize_with = "yaml::given")]
    pub dialect: Option<Spanned<u8>>,
    /// Whether the tree runs as in Nav2's navigator.
    pub(super) navigator: bool,
    #[serde(deserialize_with = "one_or_many")]
    pub interfaces: Vec<String>,
    #[serde(deserialize_with = "yaml::given")]
    pub limit_ms: Option<u64>,
    #[serde(deserialize_with = "yaml::given")]
    pub ticks: Option<u64>,
    #[serde(deserialize_with = "yaml::given")]
    pub tick_ms: Option<Spanned<u64>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    pub(super) blackboard: BTreeMap<String, Value>,
    #[serde(deserialize_with = "yaml::or_empty")]
    pub(super) enums: BTreeMap<String, i64>,
    #[serde(deserialize_with = "yaml::or_empty")]
    pub(super) mocks: BTreeMap<String, Spanned<Mock>>,
    #[serde(deserialize_with = "bag")]
    pub bag: Option<BagUse>,
    #[serde(deserialize_with = "even_if_empty")]
    pub(super) servers: Option<BTreeMap<String, Spanned<Replies>>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    pub(super) events: Vec<Spanned<TimedEvent>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    pub(super) departures: Vec<Spanned<Departure>>,
    #[serde(deserialize_with = "yaml::given")]
    pub(super) explore: Option<ExploreSection>,
    #[serde(deserialize_with = "yaml::or_empty")]
    pub(super) expect: Expectations,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BagUse {
    pub path: String,
    /// From the bag's first message. The virtual clock reads 0 here.
    #[serde(default)]
    pub start_ms: u64,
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
    /// Reads a file, and makes the paths in it relative to where the program runs.
    pub fn read(file: &str) -> Result<Scenario, LoadError> {
        let (mut scenario, source) = yaml::read::<Scenario>(file)?;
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
