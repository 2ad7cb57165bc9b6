//! A tree file with its config file: all that a start or a reload reads, and the trees built from it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::config::{Config, Topic};
use super::library::OpenLog;
use super::link::Link;
use super::nodes::{self, path_check};
use super::parameters;
use super::protocol::{EndpointId, Role};
use super::serve::{RunSlots, Server};
use super::stored::exact_values;
use crate::engine::{Blackboard, Dialect, NodeKind, ScopeId, Tree, Value};
use crate::load::{Checks, Diagnostic, Files, Loader, Registry, Report, Subject};
use crate::message::{ActionType, Interfaces, Schema};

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
    /// Nodes of the registry that take the place of the config file's.
    #[serde(skip)]
    pub mocked_ids: Vec<String>,
    /// Files that describe more nodes, for a check.
    #[serde(skip)]
    pub model_files: Vec<String>,
    /// Whether to leave out the warnings of unwritten entries and of nodes that cannot run.
    #[serde(skip)]
    pub skips_lints: bool,
    /// Files to take as read, as a replay has them.
    #[serde(skip)]
    pub files: Files,
}

/// A topic that is kept in a root entry.
pub(super) struct Feed {
    pub key: String,
    pub subscription: EndpointId,
    pub schema: Arc<Schema>,
    /// Zero is no limit.
    pub max_age: Duration,
    pub wait: Duration,
}

pub(crate) struct Mission {
    pub(super) registry: Registry,
    sources: Sources,
    /// Served trees are built again for each goal, from the text that was checked.
    pub(super) files: Files,
    pub(super) feeds: Vec<Feed>,
    pub(super) servers: Vec<Server>,
    pub(super) logs: Vec<OpenLog>,
    pub(super) tree_ids: Vec<String>,
    /// Whether there is a tree to run without a goal.
    pub(super) has_main_tree: bool,
    /// The root keys that any of its trees names.
    pub(super) used_keys: BTreeSet<String>,
    /// The path and the ID of each node of the served trees.
    pub(super) served_nodes: BTreeSet<String>,
}

impl Mission {
    /// `base` with the nodes that talk to ROS, and those of the config file if there is one.
    pub fn registry(base: &Registry, sources: &Sources, report: &mut Report) -> Option<Registry> {
        Some(read_config(base, sources, &mut sources.files.clone(), report)?.0)
    }

    /// Reports all that is wrong with a mission, and builds nothing.
    pub fn check(
        base: &Registry,
        sources: &Sources,
        interfaces: Interfaces,
        allow_unknown: bool,
        report: &mut Report,
    ) {
        let wants_meanings = sources.config_file.is_some() && !allow_unknown;
        let checks = Checks { is_check: true, allow_unknown, wants_meanings, ..Checks::default() };
        Mission::load(base, sources, None, checks, &mut Link::new(interfaces, 0), report);
    }

    /// The mission and its first tree. `kept` is the root blackboard of the tree before.
    pub(super) fn load(
        base: &Registry,
        sources: &Sources,
        kept: Option<&Blackboard>,
        checks: Checks,
        link: &mut Link,
        report: &mut Report,
    ) -> Option<(Mission, Tree)> {
        let checks = Checks { lints: !sources.skips_lints, ..checks };
        let mut files = sources.files.clone();
        let (registry, config) = read_config(base, sources, &mut files, report)?;
        let mut blackboard = first_values(config.as_ref(), sources, report);
        kept.inspect(|kept| blackboard.take_root_entries(kept));
        let (tree_ids, main) =
            loader(&registry, sources).survey(Subject::File(&sources.tree_file), &mut files);
        let mut mission = Mission {
            registry,
            sources: sources.clone(),
            files,
            feeds: Vec::new(),
            servers: Vec::new(),
            logs: Vec::new(),
            tree_ids,
            has_main_tree: main.is_some(),
            used_keys: BTreeSet::new(),
            served_nodes: BTreeSet::new(),
        };
        if let Some(config) = &config {
            mission.feeds = config
                .topics
                .iter()
                .filter_map(|(key, topic)| feed(key, topic, config, link, report))
                .collect();
            mission.logs =
                config.libraries.iter().filter_map(|library| library.open_log(link)).collect();
            mission.servers = Server::open_all(config, &mission.tree_ids, link, report);
        }

        // Each served tree is built once now, to find its mistakes and open its endpoints.
        let served = Server::trees_of(&mission.servers, &mission.tree_ids);
        let mut first = mission.try_served(&served, &blackboard, checks, link, report);
        if served.is_empty() || main.is_some() || sources.main_tree.is_some() {
            // A served tree reads `goal`, which it lacks as the main tree.
            let is_served = served.iter().any(|(id, _)| Some(id) == main.as_ref());
            let checks = Checks { lints: checks.lints && !is_served, ..checks };
            first = mission.build(None, &blackboard, checks, link, report).map(|(tree, _)| tree);
        }
        Some((mission, first.filter(|_| !report.has_errors())?))
    }

    /// Builds each of `served`, and gives the first. A subtree's `goal` may be its parent's or a port,
    /// so it need not fit a server whose goals name their tree: such a goal would be aborted.
    fn try_served(
        &mut self,
        served: &[(String, Arc<ActionType>)],
        root: &Blackboard,
        checks: Checks,
        link: &mut Link,
        report: &mut Report,
    ) -> Option<Tree> {
        let (mut first, mut reports, mut subtrees) = (None, Vec::new(), BTreeSet::new());
        for (id, action) in served {
            let mut own = Report::default();
            let built = self.build(Some((id, action)), root, checks, link, &mut own);
            let tree = built.map(|(tree, _)| tree).filter(|_| !own.has_errors());
            for (node, _) in tree.iter().flat_map(Tree::nodes) {
                self.served_nodes.extend([node.path(), node.id().into()]);
                subtrees.extend((node.kind() == NodeKind::SubTree).then(|| node.id().to_owned()));
            }
            first = first.or(tree);
            reports.push((id, own));
        }
        for (id, own) in reports {
            let is_named = self.servers.iter().any(|server| server.names(id));
            if is_named || !own.has_errors() || !subtrees.contains(id) {
                own.finish().into_iter().for_each(|diagnostic| report.add(diagnostic));
            }
        }
        first
    }

    /// Builds the main tree, or a served one with its own `goal`, `feedback` and `result`, on a
    /// copy of the root entries of `root`.
    pub(super) fn build(
        &mut self,
        served: Option<(&str, &ActionType)>,
        root: &Blackboard,
        checks: Checks,
        link: &mut Link,
        report: &mut Report,
    ) -> Option<(Tree, Option<RunSlots>)> {
        let mut blackboard = root.root_copy();
        let mut loader = loader(&self.registry, &self.sources);
        for feed in &self.feeds {
            loader.typed_entries.push((
                blackboard.resolve(ScopeId::ROOT, &feed.key),
                path_check(&feed.schema, &[]),
            ));
        }
        let slots = served.map(|(id, action)| {
            loader.main_tree = Some(id.into());
            loader.scope = blackboard.add_scope(Some(ScopeId::ROOT), false);
            RunSlots::add(&mut blackboard, loader.scope, action, &mut loader.typed_entries)
        });
        link.first_values = slots.map(|slots| slots.first_values(&blackboard)).unwrap_or_default();
        loader.checks = checks;
        loader.resource = Some(link);
        let tree = loader.blackboard(blackboard).run(
            Subject::File(&self.sources.tree_file),
            &mut self.files,
            report,
        )?;
        self.used_keys.extend(tree.blackboard().used_keys().map(String::from));
        Some((tree, slots))
    }
}

fn loader<'a>(registry: &'a Registry, sources: &'a Sources) -> Loader<'a> {
    let mut loader = registry.loader();
    (loader.main_tree, loader.dialect) = (sources.main_tree.clone(), sources.dialect);
    loader.model_files = &sources.model_files;
    loader
}

fn read_config(
    base: &Registry,
    sources: &Sources,
    files: &mut Files,
    report: &mut Report,
) -> Option<(Registry, Option<Config>)> {
    let mut registry = base.clone();
    let config = match &sources.config_file {
        Some(name) => {
            let source = Subject::File(name).source(files, report)?;
            Some(Config::read(
                source,
                &mut registry,
                |id| sources.mocked_ids.iter().any(|mocked| mocked == id),
                report,
            )?)
        }
        None => None,
    };
    nodes::register(&mut registry);
    Some((registry, config))
}

fn first_values(config: Option<&Config>, sources: &Sources, report: &mut Report) -> Blackboard {
    let mut blackboard = Blackboard::new();
    for (config, (key, value)) in
        config.iter().flat_map(|config| config.blackboard.iter().map(move |entry| (config, entry)))
    {
        if let Err(cause) = parameters::preset(&mut blackboard, key, &value.value) {
            report.add(config.error("bad-value", value, cause));
        }
    }
    let mut refused = Vec::from_iter(&sources.parameters);
    refused.retain(|(key, value)| parameters::preset(&mut blackboard, key, value).is_err());
    // A list grows an item at a time, and `ros2 param dump` puts item 10 before item 2.
    refused.sort_by_cached_key(|(key, _)| Vec::from_iter(key.split('.').map(|s| (s.len(), s))));
    for (key, value) in refused {
        if let Err(cause) = parameters::preset(&mut blackboard, key, value) {
            report.add(Diagnostic::of_file(
                "bad-value",
                &format!("parameter blackboard.{key}"),
                cause,
            ));
        }
    }
    blackboard
}

fn feed(
    key: &str,
    topic: &Topic,
    config: &Config,
    link: &mut Link,
    report: &mut Report,
) -> Option<Feed> {
    let schema = link.interfaces.message(&topic.type_name.value);
    let schema = schema
        .map_err(|cause| report.add(config.error("unknown-type", &topic.type_name, cause)))
        .ok()?;
    let subscription =
        link.endpoint(&topic.topic.value, Role::Subscription(schema.clone(), topic.qos));
    let subscription = subscription
        .map_err(|cause| report.add(config.error("bad-name", &topic.topic, cause)))
        .ok()?;
    let (max_age, wait) =
        (Duration::from_millis(topic.max_age_ms), Duration::from_millis(topic.wait_ms));
    Some(Feed { key: key.into(), subscription, schema, max_age, wait })
}
