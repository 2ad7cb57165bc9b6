//! The config file: what a team's node IDs mean, topics to keep on the blackboard, first values,
//! and trees to serve.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_saphyr::{Location, Spanned};

use super::declaration::NodeDeclaration;
use super::declared::register_all;
use super::libraries::EnabledLibrary;
use super::plugins::{PluginSection, load_plugins};
use super::port_types::PortTypes;
use super::yaml;
use crate::engine::Value;
use crate::load::{Diagnostic, Files, Registry, Report, Subject};
use crate::plugin::Plugins;
use crate::protocol::Qos;
use crate::robot::{Distribution, Library};
use crate::ros_nodes;
use crate::xml::Source;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sections {
    #[serde(deserialize_with = "yaml::or_empty")]
    libraries: Vec<Spanned<String>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    nodes: BTreeMap<String, Spanned<NodeDeclaration>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    topics: BTreeMap<String, TopicSection>,
    #[serde(deserialize_with = "yaml::or_empty")]
    blackboard: BTreeMap<String, Spanned<Value>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    serve: BTreeMap<String, ServeSection>,
    #[serde(deserialize_with = "yaml::or_empty")]
    keep: Vec<Spanned<String>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    trees: Vec<Spanned<String>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    enums: BTreeMap<String, i64>,
    #[serde(deserialize_with = "yaml::or_empty")]
    plugins: Vec<Spanned<PluginSection>>,
    #[serde(deserialize_with = "yaml::given")]
    distribution: Option<Distribution>,
}

/// A topic whose newest message is a root entry.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TopicSection {
    pub topic: Spanned<String>,
    #[serde(rename = "type")]
    pub type_name: Spanned<String>,
    #[serde(default)]
    pub qos: Qos,
    /// 0 is no limit.
    #[serde(default)]
    pub max_age_ms: u64,
    #[serde(default = "default_wait_ms")]
    pub wait_ms: u64,
    #[serde(default, deserialize_with = "yaml::given")]
    pub on_message: Option<Spanned<String>>,
}

fn default_wait_ms() -> u64 {
    5000
}

/// A tree as an action server.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ServeSection {
    #[serde(rename = "type")]
    pub type_name: Spanned<String>,
    #[serde(default, deserialize_with = "yaml::given")]
    pub tree: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    pub on_busy: Option<OnBusy>,
    #[serde(default, deserialize_with = "yaml::given")]
    pub tree_from: Option<Spanned<String>>,
}

/// What becomes of a goal that comes while a tree runs.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OnBusy {
    Reject,
    Queue,
    Preempt,
    Update,
}

/// What the navigator's parameters add to the config file.
pub(crate) struct ConfigAdditions {
    pub library: &'static str,
    pub cpp_plugins: Vec<String>,
    pub trees: Vec<String>,
}

pub(crate) struct Config {
    source: Arc<Source>,
    libraries: Vec<EnabledLibrary>,
    nodes: BTreeMap<String, Spanned<NodeDeclaration>>,
    pub topics: BTreeMap<String, TopicSection>,
    pub blackboard: BTreeMap<String, Spanned<Value>>,
    pub serve: BTreeMap<String, ServeSection>,
    /// The root entries that a state file keeps.
    pub keep: Vec<Spanned<String>>,
    trees: Vec<Spanned<String>>,
    enums: BTreeMap<String, i64>,
    pub plugins: Plugins,
    pub distribution: Option<Distribution>,
}

impl Config {
    /// Parses the file, if there is one, and loads its plugins. `registry` has the libraries that
    /// are on offer.
    pub fn read(
        name: Option<&str>,
        additions: Option<&ConfigAdditions>,
        registry: &Registry,
        files: &mut Files,
        report: &mut Report,
    ) -> Option<Config> {
        let source = name.map_or(Subject::Text("{}"), Subject::File).source(files, report)?;
        let Sections {
            mut libraries,
            nodes,
            topics,
            blackboard,
            serve,
            keep,
            mut trees,
            enums,
            plugins,
            distribution,
        } = yaml::parse(&source).map_err(|error| report.add(*error)).ok()?;
        let unplaced =
            |text: &str| Spanned::new(text.to_owned(), Location::UNKNOWN, Location::UNKNOWN);
        libraries.extend(additions.map(|added| unplaced(added.library)));
        trees
            .extend(additions.iter().flat_map(|added| &added.trees).map(|folder| unplaced(folder)));
        let libraries = EnabledLibrary::find_all(&libraries, &source, registry, report);
        let more = additions.map_or(&[][..], |added| &added.cpp_plugins);
        let plugins = load_plugins(&plugins, more, &source, registry, files, report)?;
        Some(Config {
            source,
            libraries,
            nodes,
            topics,
            blackboard,
            serve,
            keep,
            trees,
            enums,
            plugins,
            distribution,
        })
    }

    /// Adds the file's enums and nodes, its plugins', its libraries' and the `Ros*` nodes to
    /// `registry`, but for those that `is_replaced` names.
    pub fn register(
        &self,
        registry: &mut Registry,
        is_replaced: impl Fn(&str) -> bool,
        report: &mut Report,
    ) {
        let port_types = PortTypes::with(self.libraries());
        self.enums.iter().for_each(|(name, value)| registry.add_missing_constant(name, *value));
        let own = self.nodes.iter().filter(|(id, _)| !is_replaced(id));
        register_all(own, &self.source, &port_types, registry, report, |registry, report| {
            self.plugins.register(registry);
            self.libraries
                .iter()
                .for_each(|library| library.register(&port_types, registry, report));
            ros_nodes::register(registry);
        });
    }

    /// The files that `trees` stands for, each with whether it is named there itself.
    pub fn tree_files(&self, files: &mut Files, report: &mut Report) -> Vec<(String, bool)> {
        let mut found = Vec::new();
        for entry in &self.trees {
            let name = match entry.value.trim() {
                package if package.starts_with("package://") => package.into(),
                path => Path::new(&*self.source.name)
                    .with_file_name(if path.is_empty() { "." } else { path })
                    .display()
                    .to_string(),
            };
            match files.list(&name) {
                Ok(listed) => {
                    found.extend(listed.into_iter().map(|file| (file.clone(), file == name)))
                }
                Err(cause) => report.add(self.error(
                    "unreadable-file",
                    entry,
                    format_args!("cannot read `{name}`: {cause}"),
                )),
            }
        }
        found
    }

    pub fn libraries(&self) -> impl Iterator<Item = &Library> {
        self.libraries.iter().map(|enabled| &enabled.library)
    }

    /// An error at a value of the file.
    pub fn error<T>(
        &self,
        code: &'static str,
        at: &Spanned<T>,
        message: impl std::fmt::Display,
    ) -> Diagnostic {
        yaml::error(&self.source, code, at, message)
    }

    pub fn warning<T>(&self, code: &'static str, at: &Spanned<T>, message: String) -> Diagnostic {
        self.error(code, at, message).error_if(false)
    }
}
