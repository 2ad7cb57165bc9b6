//! The config file: what a team's node IDs mean, topics to keep on the blackboard, first values,
//! and trees to serve.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::declared::{self, NodeDeclaration};
use super::libraries::EnabledLibrary;
use super::port_types::PortTypes;
use super::yaml;
use crate::engine::Value;
use crate::load::{Diagnostic, Registry, Report};
use crate::protocol::Qos;
use crate::robot::Library;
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
}

/// What becomes of a goal that comes while a tree runs.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OnBusy {
    Reject,
    Queue,
    Preempt,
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
}

impl Config {
    /// `registry` has the libraries that are on offer.
    pub fn parse(source: Arc<Source>, registry: &Registry, report: &mut Report) -> Option<Config> {
        let Sections { libraries, nodes, topics, blackboard, serve, keep } =
            yaml::parse(&source).map_err(|error| report.add(*error)).ok()?;
        let libraries = EnabledLibrary::find_all(&libraries, &source, registry, report);
        Some(Config { source, libraries, nodes, topics, blackboard, serve, keep })
    }

    /// Adds the file's nodes and its libraries' to `registry`, but for those that `is_replaced` names.
    pub fn register(
        &self,
        registry: &mut Registry,
        is_replaced: impl Fn(&str) -> bool,
        report: &mut Report,
    ) {
        let port_types = PortTypes::with(self.libraries());
        for (id, declaration) in self.nodes.iter().filter(|(id, _)| !is_replaced(id)) {
            declared::register(id, declaration, &self.source, &port_types, registry, report);
        }
        for library in &self.libraries {
            library.register(&port_types, registry, report);
        }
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
}
