//! The config file: what a team's node IDs mean, topics to keep on the blackboard, first values,
//! and trees to serve.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_saphyr::{Location, Spanned};

use super::declaration::NodeDeclaration;
use super::declared::register_all;
use super::field_types::field_types;
use super::libraries::EnabledLibrary;
use super::plugins::{PluginSection, load_plugins};
use super::port_types::PortTypes;
#[cfg(feature = "cli")]
use super::schema;
use super::yaml;
use crate::engine::Value;
use crate::load::{Diagnostic, Files, Registry, Report, Subject};
use crate::message::Interfaces;
use crate::plugin::Plugins;
use crate::protocol::Qos;
use crate::robot::{Distribution, Library};
use crate::ros_nodes;
use crate::xml::Source;

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
struct Sections {
    /// Sets of nodes to add, such as `nav2`.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<String>"))]
    libraries: Vec<Spanned<String>>,
    /// What each of your node IDs means.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[cfg_attr(feature = "cli", schemars(with = "BTreeMap<String, NodeDeclaration>"))]
    nodes: BTreeMap<String, Spanned<NodeDeclaration>>,
    /// Root entries that each hold a topic's newest message.
    #[serde(deserialize_with = "yaml::or_empty")]
    topics: BTreeMap<String, TopicSection>,
    /// First values of root entries. Parameters win over them.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[cfg_attr(feature = "cli", schemars(with = "BTreeMap<String, schema::AnyValue>"))]
    blackboard: BTreeMap<String, Spanned<Value>>,
    /// Trees to serve as actions, by the action's name.
    #[serde(deserialize_with = "yaml::or_empty")]
    serve: BTreeMap<String, ServeSection>,
    /// The root entries that the node's `state_file` keeps.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<String>"))]
    keep: Vec<Spanned<String>>,
    /// Files or folders whose trees can each be a `SubTree`, with no `<include>`.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<String>"))]
    trees: Vec<Spanned<String>>,
    /// Names of whole numbers, for scripts and ports.
    #[serde(deserialize_with = "yaml::or_empty")]
    enums: BTreeMap<String, i64>,
    /// Python modules and C++ libraries that have more nodes.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<PluginSection>"))]
    plugins: Vec<Spanned<PluginSection>>,
    /// The release of ROS 2 that a library's nodes follow.
    #[serde(deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "schema::WordOf<Distribution>"))]
    distribution: Option<Distribution>,
}

/// A topic whose newest message is a root entry.
#[derive(Clone, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct TopicSection {
    /// The topic's name.
    #[cfg_attr(feature = "cli", schemars(with = "String"))]
    pub topic: Spanned<String>,
    /// Its type, such as `sensor_msgs/msg/BatteryState`.
    #[serde(rename = "type")]
    #[cfg_attr(feature = "cli", schemars(with = "String"))]
    pub type_name: Spanned<String>,
    /// The quality of service. `auto` matches the publishers.
    #[serde(default)]
    #[cfg_attr(feature = "cli", schemars(with = "schema::WordOf<Qos>"))]
    pub qos: Qos,
    /// The entry is unset once its message is older. 0 is no limit.
    #[serde(default)]
    pub max_age_ms: u64,
    /// How long the first tick waits for a first message.
    #[serde(default = "default_wait_ms")]
    pub wait_ms: u64,
    /// A script that runs for every `message`, in order, on the root blackboard.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "schema::ScriptText"))]
    pub on_message: Option<Spanned<String>>,
}

fn default_wait_ms() -> u64 {
    5000
}

/// A tree as an action server.
#[derive(Clone, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct ServeSection {
    /// The action's type, such as `nav2_msgs/action/NavigateToPose`.
    #[serde(rename = "type")]
    #[cfg_attr(feature = "cli", schemars(with = "String"))]
    pub type_name: Spanned<String>,
    /// The ID of the tree that each goal runs.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub tree: Option<Spanned<String>>,
    /// What becomes of a goal that comes while a tree runs.
    #[serde(default, deserialize_with = "yaml::given")]
    pub on_busy: Option<OnBusy>,
    /// The text field of the goal that names the tree, by its ID or its file.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub tree_from: Option<Spanned<String>>,
}

/// What becomes of a goal that comes while a tree runs.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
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
    #[cfg(feature = "cli")]
    pub fn schema() -> schemars::Schema {
        schema::of_file::<Sections>("tickwood's config file")
    }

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

    /// Shows the type of each port that stands for a message's field, where `interfaces` has it.
    pub fn show_field_types(&self, registry: &mut Registry, interfaces: &Interfaces) {
        let of_libraries = self.libraries.iter().flat_map(EnabledLibrary::declarations);
        for (id, node) in self.nodes.iter().chain(of_libraries) {
            for (port, type_name) in field_types(&node.value, interfaces) {
                registry.show_port_type(id, port, type_name);
            }
        }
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
