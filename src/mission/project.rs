//! A tree file with its config file, checked and ready to build trees from.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::config_lints::lint_entries;
use super::kept_topics::KeptTopic;
use super::project_files::{NO_TREE, navigator_error};
use super::served_actions::{RunSlots, ServedAction};
use super::transition_log::LogPublisher;
use super::{BuiltInServer, NavigatorParameters, ProjectFiles, Refusal, Sources};
use crate::engine::{Blackboard, Dialect, NodeKind, ScopeId, Tree, did_you_mean, nearest};
use crate::load::{
    Blueprint, BlueprintOptions, Checks, Documents, Files, LoadError, Registry, Report, Subject,
    TreeSetup,
};
use crate::message::Interfaces;
use crate::plugin::Plugins;
use crate::protocol::{Endpoint, EndpointId, EndpointKind};
use crate::robot::Endpoints;
use crate::ros_nodes::path_check;

pub(crate) struct Project {
    pub(super) registry: Registry,
    pub(super) files: Files,
    pub(super) plugins: Plugins,
    blueprint: Blueprint,
    has_main_tree: bool,
    /// What a tree that a goal names is loaded with. `None` is no file of the project's own.
    tree_file: Option<String>,
    offered: Vec<(String, bool)>,
    dialect: Option<Dialect>,
    named_trees: BTreeMap<String, NamedTree>,
    /// By action, the one of those that was loaded for it last.
    last_named: BTreeMap<String, String>,
    pub(super) tick_period: Option<Duration>,
    /// The root keys that have a value from the files or the parameters, or from a topic.
    pub(super) shared_keys: BTreeSet<String>,
    /// Whether `used_keys` has all that will ever be used.
    pub(super) knows_all_keys: bool,
    pub(super) topics: Vec<KeptTopic>,
    pub(super) servers: Vec<ServedAction>,
    pub(super) logs: Vec<LogPublisher>,
    /// The root entries that a state file keeps.
    pub(super) kept_keys: Vec<String>,
    /// The root keys that any of its trees names.
    pub(super) used_keys: BTreeSet<String>,
    /// The path and the ID of each node of the served trees.
    pub(super) served_nodes: BTreeSet<String>,
}

/// A project with its first tree, and the endpoints of all its trees.
pub(crate) struct LoadedProject {
    pub(super) project: Project,
    pub(super) tree: Tree,
    pub endpoints: Endpoints,
}

/// A server, and the ID or file of a tree to build for its goal.
pub(super) type ServedTree<'a> = (&'a ServedAction, &'a str);

/// A tree that was loaded when a goal named it.
struct NamedTree {
    blueprint: Blueprint,
    /// The action and service clients that it has.
    clients: Vec<EndpointId>,
}

impl Project {
    /// Reports all that is wrong with a mission's files, and builds nothing.
    pub fn check(
        base: &Registry,
        sources: &Sources,
        interfaces: Interfaces,
        allow_unknown: bool,
        report: &mut Report,
    ) {
        let wants_meanings = sources.config_file.is_some() && !allow_unknown;
        if let Some(files) = ProjectFiles::read(base, sources, Files::default(), report) {
            let is_offered = files.offers(&sources.tree_file);
            let checks =
                Checks { is_check: true, allow_unknown, wants_meanings, is_offered, lints: false };
            Project::load(base, sources, files, None, checks, Endpoints::new(interfaces), report);
        }
    }

    /// `kept` is the root blackboard of the tree before.
    pub(super) fn load(
        base: &Registry,
        sources: &Sources,
        files: ProjectFiles,
        kept: Option<&Blackboard>,
        checks: Checks,
        mut endpoints: Endpoints,
        report: &mut Report,
    ) -> Option<LoadedProject> {
        let (registry, config) = (files.registry(base, report), files.config.as_ref());
        let mut root = files.first_values(sources, &endpoints.interfaces, report);
        let first_keys = root.entries().into_iter().map(|(key, _)| key.to_owned());
        let other_keys = config
            .into_iter()
            .flat_map(|it| it.topics.keys().chain(it.keep.iter().map(|kept| &kept.value)));
        let shared_keys = first_keys.chain(other_keys.cloned()).collect();
        endpoints.distribution = config.and_then(|config| config.distribution);
        let has_own_tree = sources.navigator.is_none() && !sources.is_unconfigured;
        kept.inspect(|kept| root.take_root_entries(kept));
        let lints = !sources.skips_lints;
        let options = BlueprintOptions {
            main_tree: sources.main_tree.clone().filter(|_| has_own_tree),
            more_trees: config.map(ServedAction::wanted_trees).unwrap_or_default(),
            dialect: sources.dialect.filter(|_| has_own_tree),
            checks: Checks { lints, ..checks },
        };
        let documents = files.documents.as_ref();
        let blueprint =
            documents.and_then(|read| Blueprint::new(&registry, read, &options, report));
        let ids = Vec::from_iter(blueprint.iter().flat_map(Blueprint::tree_ids).map(String::from));
        let (topics, logs, mut servers) = config.map_or_else(Default::default, |config| {
            let topics = KeptTopic::declare_all(config, &mut endpoints, report);
            let logs = config.libraries().filter_map(|library| library.log);
            let logs = logs.filter_map(|log| LogPublisher::declare(log, &mut endpoints)).collect();
            (topics, logs, ServedAction::declare_all(config, &ids, &mut endpoints, report))
        });
        if let Some(NavigatorParameters(parameters)) =
            sources.navigator.as_ref().filter(|_| !sources.is_unconfigured)
        {
            let tree = Some(&*sources.tree_file).filter(|name| !name.is_empty());
            let declared = BuiltInServer::of(base)
                .and_then(|it| (it.declare)(parameters, tree, &mut endpoints));
            servers.extend(declared.map_err(|cause| report.add(navigator_error(cause))).ok()?);
        }
        let mut project = Project {
            has_main_tree: has_own_tree && blueprint.as_ref()?.main_tree().is_some(),
            tree_file: has_own_tree.then(|| sources.tree_file.clone()),
            offered: files.offered.clone(),
            dialect: sources.dialect,
            named_trees: BTreeMap::new(),
            last_named: BTreeMap::new(),
            tick_period: files.preset.as_ref().map(|preset| preset.tick_period),
            shared_keys,
            knows_all_keys: has_own_tree && servers.iter().all(|server| server.tree_from.is_none()),
            plugins: config.map(|config| config.plugins.clone()).unwrap_or_default(),
            kept_keys: files.kept_keys(report),
            registry,
            files: files.files,
            blueprint: blueprint?,
            topics,
            servers,
            logs,
            used_keys: BTreeSet::new(),
            served_nodes: BTreeSet::new(),
        };

        // Each served tree is built once now, to find its mistakes and declare its endpoints.
        let served = ServedAction::trees_of(&project.servers, &ids);
        let mut first = project.try_served(&served, &root, lints, &mut endpoints, report);
        let main = project.blueprint.main_tree();
        if served.is_empty() || main.is_some() {
            // A served tree reads `goal`, which it lacks as the main tree.
            let is_served = served.iter().any(|(_, id)| project.blueprint.find(id) == main);
            first = project.first_build(None, &root, lints && !is_served, &mut endpoints, report);
        }
        for (action, name) in &sources.loaded_trees {
            let Some(server) = project.servers.iter().find(|it| it.name == *action).cloned() else {
                continue;
            };
            let mut files = project.files.clone();
            if let Err(error) = project.load_tree(&server, name, &mut files, &root, &mut endpoints)
            {
                error.0.into_iter().for_each(|diagnostic| report.add(diagnostic));
            }
        }
        if let Some(config) =
            config.filter(|_| lints && project.knows_all_keys && !report.has_errors())
        {
            lint_entries(config, &root, &project.used_keys, report);
        }
        Some(LoadedProject { project, tree: first.filter(|_| !report.has_errors())?, endpoints })
    }

    /// Builds each of `served`, and gives the first. A subtree's `goal` may be its parent's or a port,
    /// so it need not fit a server whose goals name their tree: such a goal would be aborted.
    fn try_served(
        &mut self,
        served: &[(ServedAction, String)],
        root: &Blackboard,
        lints: bool,
        endpoints: &mut Endpoints,
        report: &mut Report,
    ) -> Option<Tree> {
        let (mut first, mut reports, mut subtrees) = (None, Vec::new(), BTreeSet::new());
        for (server, id) in served {
            let mut own = Report::default();
            let tree = self.first_build(Some((server, id)), root, lints, endpoints, &mut own);
            for (node, _) in tree.iter().flat_map(Tree::nodes) {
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

    /// Builds a tree at the load, and notes the keys that it uses.
    fn first_build(
        &mut self,
        served: Option<ServedTree>,
        root: &Blackboard,
        lints: bool,
        endpoints: &mut Endpoints,
        report: &mut Report,
    ) -> Option<Tree> {
        let mut keys = BTreeSet::new();
        let setup = TreeSetup { lints, used_keys: Some(&mut keys), ..setup_on(root, endpoints) };
        let built = self.instantiate(served, setup, report);
        self.used_keys.append(&mut keys);
        for (node, _) in
            built.iter().filter(|_| served.is_some()).flat_map(|(tree, _)| tree.nodes())
        {
            self.served_nodes.extend([node.path(), node.id().into()]);
        }
        Some(built?.0)
    }

    /// Whether the tree of that name has to be read before it can be built for a goal.
    pub(super) fn must_load(&self, server: &ServedAction, name: &str) -> bool {
        let is_current = self.last_named.get(&server.name).is_some_and(|last| last == name);
        let always_reads = server.adaptation.as_ref().is_some_and(|it| it.always_reads);
        server.tree_from.is_some()
            && self.blueprint.find(name).is_none()
            && (always_reads || !is_current)
    }

    /// Loads a file's main tree, or the tree with that ID. It is built once, to find its mistakes
    /// and declare its endpoints.
    pub(super) fn load_tree(
        &mut self,
        server: &ServedAction,
        name: &str,
        files: &mut Files,
        root: &Blackboard,
        endpoints: &mut Endpoints,
    ) -> Result<(), LoadError> {
        let (is_file, report) =
            (name.ends_with(".xml") || name.contains('/'), &mut Report::default());
        let own = self.tree_file.as_deref().map_or(Subject::Text(NO_TREE), Subject::File);
        let mut documents =
            Documents::read(if is_file { Subject::File(name) } else { own }, &[], files, report);
        documents.iter_mut().for_each(|documents| documents.offer(&self.offered, files, report));
        let options = BlueprintOptions {
            main_tree: (!is_file).then(|| name.into()),
            dialect: self.dialect,
            ..BlueprintOptions::default()
        };
        let blueprint =
            documents.and_then(|read| Blueprint::new(&self.registry, &read, &options, report));
        let (blueprint, mut warnings) = std::mem::take(report).into_result(blueprint)?;

        let before =
            self.named_trees.insert(name.into(), NamedTree { blueprint, clients: Vec::new() });
        endpoints.declared.clear();
        let built = self.first_build(Some((server, name)), root, false, endpoints, report);
        let (_, mut more) = std::mem::take(report).into_result(built).inspect_err(|_| {
            self.named_trees.remove(name);
            self.named_trees.extend(before.map(|before| (name.into(), before)));
        })?;
        warnings.append(&mut more);
        warnings.iter().for_each(|warning| warning.log());
        let is_client = |id: &EndpointId| {
            let Endpoint { name, kind } = &endpoints.all()[id.0];
            matches!(kind, EndpointKind::ActionClient(_) | EndpointKind::ServiceClient(_))
                && !server.adaptation.as_ref().is_some_and(|it| it.adapter.is_optional(name))
        };
        let clients = endpoints.declared.iter().copied().filter(is_client).collect();
        self.named_trees.entry(name.into()).and_modify(|tree| tree.clients = clients);
        self.last_named.insert(server.name.clone(), name.into());
        self.named_trees.retain(|name, _| self.last_named.values().any(|last| last == name));
        self.files.sources.extend(files.sources.clone());
        Ok(())
    }

    /// The clients of the trees that have been loaded for built-in servers, or of `only` one.
    pub(super) fn needed_servers(&self, only: Option<&str>) -> impl Iterator<Item = EndpointId> {
        let trees =
            self.named_trees.iter().filter(move |(name, _)| only.is_none_or(|it| it == *name));
        trees.flat_map(|(_, tree)| tree.clients.iter().copied())
    }

    /// Has each named tree read again when it is next needed.
    pub(super) fn forget_named_trees(&mut self) {
        self.last_named.clear();
    }

    pub(super) fn is_default_tree(&self, action: &str, name: &str) -> bool {
        self.servers.iter().any(|server| server.name == action && server.names(name))
    }

    pub(super) fn is_goal_topic(&self, topic: EndpointId) -> bool {
        self.servers
            .iter()
            .flat_map(|server| &server.adaptation)
            .any(|it| it.goal_topic == Some(topic))
    }

    /// Whether there is a tree to run without a goal.
    pub(super) fn has_main_tree(&self) -> bool {
        self.has_main_tree
    }

    pub(super) fn tree_ids(&self) -> impl Iterator<Item = &str> {
        self.blueprint.tree_ids()
    }

    /// Builds the main tree, or a served one, on a copy of the root entries of `root`.
    pub(super) fn build(
        &self,
        served: Option<ServedTree>,
        root: &Blackboard,
        endpoints: &mut Endpoints,
    ) -> Result<(Tree, Option<RunSlots>), Refusal> {
        if let Some((_, id)) = served.filter(|(_, name)| self.find(name).is_none()) {
            let suggestion = did_you_mean(nearest(id, self.tree_ids()));
            return Err(Refusal::NoSuchTree { id: id.into(), suggestion });
        }
        let mut report = Report::default();
        let built = self.instantiate(served, setup_on(root, endpoints), &mut report);
        Ok(report.into_result(built)?.0)
    }

    /// Builds each tree that may run. The first is the one that a mission begins with.
    pub(super) fn trees(
        &self,
        root: &Blackboard,
        endpoints: &mut Endpoints,
    ) -> impl Iterator<Item = Tree> {
        let served = move || {
            let ids = Vec::from_iter(self.tree_ids().map(String::from));
            let named = self.last_named.iter().filter_map(|(action, name)| {
                Some((
                    self.servers.iter().find(|server| server.name == *action)?.clone(),
                    name.clone(),
                ))
            });
            ServedAction::trees_of(&self.servers, &ids).into_iter().chain(named).collect::<Vec<_>>()
        };
        let main = self.blueprint.main_tree().map(|_| None);
        let all = main.into_iter().chain(std::iter::once_with(served).flatten().map(Some));
        all.filter_map(move |served| {
            let served = served.as_ref().map(|(server, name)| (server, &**name));
            Some(self.build(served, root, endpoints).ok()?.0)
        })
    }

    fn instantiate(
        &self,
        served: Option<ServedTree>,
        mut setup: TreeSetup,
        report: &mut Report,
    ) -> Option<(Tree, Option<RunSlots>)> {
        for topic in &self.topics {
            let slot = setup.binder.blackboard.resolve(ScopeId::ROOT, &topic.key);
            setup.binder.note_typed_writer(slot, path_check(&topic.schema, &[]));
            setup.binder.shared_keys.push(topic.key.clone());
            topic.on_message.iter().for_each(|script| script.note_in(&mut setup.binder));
        }
        let slots = served.filter(|(server, _)| server.adaptation.is_none()).map(|(server, _)| {
            setup.scope = setup.binder.blackboard.add_scope(Some(ScopeId::ROOT), false);
            RunSlots::add(&mut setup.binder, setup.scope, &server.action)
        });
        let main = (&self.blueprint, self.blueprint.main_tree());
        let (blueprint, tree) =
            served.map_or(main, |(_, name)| self.find(name).unwrap_or((&self.blueprint, None)));
        Some((blueprint.build(tree, setup, report)?, slots))
    }

    fn find(&self, name: &str) -> Option<(&Blueprint, Option<usize>)> {
        let named =
            || self.named_trees.get(name).map(|it| (&it.blueprint, it.blueprint.main_tree()));
        self.blueprint.find(name).map(|tree| (&self.blueprint, Some(tree))).or_else(named)
    }
}

fn setup_on<'a>(root: &Blackboard, endpoints: &'a mut Endpoints) -> TreeSetup<'a> {
    TreeSetup { resource: Some(endpoints), ..TreeSetup::on(root.root_copy()) }
}
