//! The config file: what a team's node IDs mean, topics to keep on the blackboard, first values,
//! and trees to serve.

mod declared;
mod libraries;
mod port_types;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::yaml::{self, Booleans};
use super::{Library, Qos};
use crate::engine::Value;
use crate::load::{Diagnostic, Registry, Report};
use crate::xml::Source;
use declared::Declaration;
use port_types::PortTypes;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sections {
    #[serde(deserialize_with = "yaml::or_empty")]
    libraries: Vec<Spanned<String>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    nodes: BTreeMap<String, Spanned<Declaration>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    topics: BTreeMap<String, Topic>,
    #[serde(deserialize_with = "yaml::or_empty")]
    blackboard: BTreeMap<String, Spanned<Value>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    serve: BTreeMap<String, Served>,
}

/// A topic whose newest message is a root entry.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Topic {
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
pub(super) struct Served {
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
pub(super) enum OnBusy {
    Reject,
    Queue,
    Preempt,
}

pub(super) struct Config {
    source: Arc<Source>,
    pub libraries: Vec<Library>,
    pub topics: BTreeMap<String, Topic>,
    pub blackboard: BTreeMap<String, Spanned<Value>>,
    pub serve: BTreeMap<String, Served>,
}

impl Config {
    /// Reads the file, and adds its nodes to `registry`, but for those that `is_replaced` names.
    pub fn read(
        source: Arc<Source>,
        registry: &mut Registry,
        is_replaced: impl Fn(&str) -> bool,
        report: &mut Report,
    ) -> Option<Config> {
        let Sections { libraries, nodes, topics, blackboard, serve } =
            yaml::parse(&source, Booleans::Strict).map_err(|error| report.add(*error)).ok()?;
        let libraries = libraries::find(&libraries, &source, registry, report);
        let port_types = PortTypes::with(&libraries);
        for (id, declaration) in nodes.iter().filter(|(id, _)| !is_replaced(id)) {
            declared::register(id, declaration, &source, &port_types, registry, report);
        }
        for library in &libraries {
            libraries::add_nodes(library, &port_types, registry, report);
        }
        Some(Config { source, libraries, topics, blackboard, serve })
    }

    /// An error at a value of the file.
    pub fn error<T>(
        &self,
        code: &'static str,
        at: &Spanned<T>,
        message: impl std::fmt::Display,
    ) -> Diagnostic {
        error(&self.source, code, at, message)
    }
}

fn error<T>(
    source: &Arc<Source>,
    code: &'static str,
    at: &Spanned<T>,
    message: impl std::fmt::Display,
) -> Diagnostic {
    Diagnostic::error(code, source, yaml::span(at.referenced, source), message)
}
