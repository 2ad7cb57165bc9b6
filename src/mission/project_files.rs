//! A mission's files, read and parsed once.

use std::collections::BTreeMap;

use super::{BuiltInServer, NavigatorParameters, ServerPreset, Sources, entries};
use crate::config::Config;
use crate::engine::{Blackboard, Model, NodeKind};
use crate::load::{Diagnostic, Documents, Files, Registry, Report, Subject};
use crate::message::Interfaces;
use crate::ros_nodes;

/// The main tree of a mission that has none: one that is not configured, or a navigator.
pub(super) const NO_TREE: &str = r#"<root BTCPP_format="4"><BehaviorTree ID="Idle"><AlwaysSuccess name="no tree has run"/></BehaviorTree></root>"#;

pub(super) fn navigator_error(cause: crate::Error) -> Diagnostic {
    Diagnostic::of_file("bad-parameters", "the navigator's parameters", cause)
}

pub(crate) struct ProjectFiles {
    /// The text of all that was read.
    pub(super) files: Files,
    pub(super) config: Option<Config>,
    /// `None` if the tree file cannot be read, which has been reported.
    pub(super) documents: Option<Documents>,
    /// The files that the config file's `trees` stands for.
    pub(super) offered: Vec<(String, bool)>,
    pub(super) preset: Option<ServerPreset>,
    /// The nodes of the registry that take the place of the config file's.
    pub replaced_ids: Vec<String>,
}

impl ProjectFiles {
    /// `files` are taken as read, and `base` has the libraries on offer. `None` if the config file
    /// is broken, without which the trees would show only false errors.
    pub fn read(
        base: &Registry,
        sources: &Sources,
        mut files: Files,
        report: &mut Report,
    ) -> Option<Self> {
        if sources.is_unconfigured {
            let documents = Documents::read(Subject::Text(NO_TREE), &[], &mut files, report);
            let (offered, replaced_ids) = Default::default();
            return Some(ProjectFiles {
                files,
                config: None,
                documents,
                offered,
                preset: None,
                replaced_ids,
            });
        }
        let preset_for =
            |NavigatorParameters(parameters): &_| (BuiltInServer::of(base)?.preset)(parameters);
        let preset = sources.navigator.as_ref().map(preset_for).transpose();
        let preset = preset.map_err(|cause| report.add(navigator_error(cause))).ok()?;
        let config = match (sources.config_file.as_deref(), &preset) {
            (None, None) => None,
            (name, _) => Some(Config::read(
                name,
                preset.as_ref().map(|it| &it.config),
                base,
                &mut files,
                report,
            )?),
        };
        let tree_file = if preset.is_some() {
            Subject::Text(NO_TREE)
        } else {
            Subject::File(&sources.tree_file)
        };
        let mut documents = Documents::read(tree_file, &sources.model_files, &mut files, report);
        let offered =
            config.as_ref().map(|config| config.tree_files(&mut files, report)).unwrap_or_default();
        documents.iter_mut().for_each(|documents| documents.offer(&offered, &mut files, report));
        Some(ProjectFiles { files, config, documents, offered, preset, replaced_ids: Vec::new() })
    }

    /// `base` with the nodes that talk to ROS, and those of the config file if there is one. Ports
    /// show the types of their fields, as far as `interfaces` has them.
    pub fn registry_of(
        base: &Registry,
        config: Option<&Config>,
        interfaces: &Interfaces,
        report: &mut Report,
    ) -> Registry {
        let mut registry = registry(base, config, &[], report);
        config.inspect(|config| config.show_field_types(&mut registry, interfaces));
        registry
    }

    /// Whether the config file's `trees` stands for that file, under any name.
    pub(super) fn offers(&self, file: &str) -> bool {
        let identity = |name: &str| self.files.sources.get(name).map(|source| &source.identity);
        identity(file)
            .is_some_and(|own| self.offered.iter().any(|(it, _)| identity(it) == Some(own)))
    }

    pub(super) fn registry(&self, base: &Registry, report: &mut Report) -> Registry {
        registry(base, self.config.as_ref(), &self.replaced_ids, report)
    }

    /// By ID, what the config file and each `TreeNodesModel` say of the replaced nodes.
    pub fn replaced_models(&self, base: &Registry) -> BTreeMap<String, Model> {
        if self.replaced_ids.is_empty() {
            return BTreeMap::new();
        }
        // What is wrong with the config file is left for the load to report.
        let declared = registry(base, self.config.as_ref(), &[], &mut Report::default());
        let own = |id: &String| {
            declared.model(id).cloned().unwrap_or_else(|| Model::new(id, NodeKind::Action))
        };
        let mut models =
            BTreeMap::from_iter(self.replaced_ids.iter().map(|id| (id.clone(), own(id))));
        for described in self.documents.iter().flat_map(Documents::models) {
            if let Some(model) = models.get_mut(&described.id) {
                model.ports.extend(described.ports.iter().cloned());
                model.kind =
                    if declared.model(&model.id).is_some() { model.kind } else { described.kind };
            }
        }
        models
    }

    /// The keys under the config file's `keep`.
    pub(super) fn kept_keys(&self, report: &mut Report) -> Vec<String> {
        let Some(config) = &self.config else { return Vec::new() };
        for kept in &config.keep {
            let key = &kept.value;
            let problem =
                if key.is_empty() || key.contains(['.', '@', '{', '}']) || key.trim() != key {
                    "is not the plain key of a root entry, such as `next_stop`"
                } else if config.topics.contains_key(key) {
                    "holds a topic's newest message, which would be stale after a restart"
                } else {
                    continue;
                };
            report.add(config.error("bad-value", kept, format_args!("`{key}` {problem}")));
        }
        config.keep.iter().map(|kept| kept.value.clone()).collect()
    }

    /// The root blackboard at the start: the config file's values, over them those that were kept,
    /// and over all the parameters.
    pub(super) fn first_values(
        &self,
        sources: &Sources,
        interfaces: &Interfaces,
        report: &mut Report,
    ) -> Blackboard {
        let mut blackboard = Blackboard::new();
        let is_given = |key: &String| {
            self.config.iter().any(|config| config.blackboard.contains_key(key))
                || sources.parameters.iter().any(|(given, _)| given == key)
        };
        for (key, value) in
            self.preset.iter().flat_map(|it| &it.first_values).filter(|(key, _)| !is_given(key))
        {
            let _ = blackboard.set(key, value.clone());
        }
        for (config, (key, value)) in self
            .config
            .iter()
            .flat_map(|config| config.blackboard.iter().map(move |entry| (config, entry)))
        {
            if let Err(cause) = entries::preset(&mut blackboard, key, &value.value) {
                report.add(config.error("bad-value", value, cause));
            }
        }
        for key in self.config.iter().flat_map(|config| &config.keep).map(|kept| &kept.value) {
            let Some(stored) = sources.restored.get(key) else { continue };
            let restored = stored
                .restore(interfaces)
                .and_then(|value| Ok(entries::preset(&mut blackboard, key, &value)?));
            if let Err(cause) = restored {
                report.add(Diagnostic::of_file(
                    "bad-value",
                    &format!("the state file's entry `{key}`"),
                    cause,
                ));
            }
        }
        let mut refused = Vec::from_iter(&sources.parameters);
        refused.retain(|(key, value)| entries::preset(&mut blackboard, key, value).is_err());
        // A list grows an item at a time, and `ros2 param dump` puts item 10 before item 2.
        refused.sort_by_cached_key(|(key, _)| Vec::from_iter(key.split('.').map(|s| (s.len(), s))));
        for (key, value) in refused {
            if let Err(cause) = entries::preset(&mut blackboard, key, value) {
                report.add(Diagnostic::of_file(
                    "bad-value",
                    &format!("parameter blackboard.{key}"),
                    cause,
                ));
            }
        }
        blackboard
    }
}

fn registry(
    base: &Registry,
    config: Option<&Config>,
    replaced_ids: &[String],
    report: &mut Report,
) -> Registry {
    let mut registry = base.clone();
    match config {
        Some(config) => config.register(
            &mut registry,
            |id| replaced_ids.iter().any(|other| other == id),
            report,
        ),
        None => ros_nodes::register(&mut registry),
    }
    registry
}
