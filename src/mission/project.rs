//! A tree file with its config file, checked and ready to build trees from.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::config_lints::lint_entries;
use super::kept_topics::KeptTopic;
use super::served_actions::{RunSlots, ServedAction};
use super::transition_log::LogPublisher;
use super::{ProjectFiles, Refusal, Sources};
use crate::engine::{Blackboard, NodeKind, ScopeId, Tree, did_you_mean, nearest};
use crate::load::{Blueprint, BlueprintOptions, Checks, Files, Registry, Report, TreeSetup};
use crate::message::{ActionType, Interfaces};
use crate::plugin::Plugins;
use crate::robot::Endpoints;
use crate::ros_nodes::path_check;

pub(crate) struct Project {
    pub(super) registry: Registry,
    pub(super) files: Files,
    pub(super) plugins: Plugins,
    blueprint: Blueprint,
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

/// A tree for a served goal, with the type of its `goal`, `feedback` and `result`.
type ServedTree<'a> = (&'a str, &'a ActionType);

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
        let checks = Checks { is_check: true, allow_unknown, wants_meanings, ..Checks::default() };
        if let Some(files) = ProjectFiles::read(base, sources, Files::default(), report) {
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
        kept.inspect(|kept| root.take_root_entries(kept));
        let lints = !sources.skips_lints;
        let options = BlueprintOptions {
            main_tree: sources.main_tree.clone(),
            more_trees: config.map(ServedAction::wanted_trees).unwrap_or_default(),
            dialect: sources.dialect,
            checks: Checks { lints, ..checks },
        };
        let documents = files.documents.as_ref();
        let blueprint =
            documents.and_then(|read| Blueprint::new(&registry, read, &options, report));
        let ids = Vec::from_iter(blueprint.iter().flat_map(Blueprint::tree_ids).map(String::from));
        let (topics, logs, servers) = config.map_or_else(Default::default, |config| {
            let topics = KeptTopic::declare_all(config, &mut endpoints, report);
            let logs = config.libraries().filter_map(|library| library.log);
            let logs = logs.filter_map(|log| LogPublisher::declare(log, &mut endpoints)).collect();
            (topics, logs, ServedAction::declare_all(config, &ids, &mut endpoints, report))
        });
        let mut project = Project {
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
            let is_served = served.iter().any(|(id, _)| project.blueprint.find(id) == main);
            first = project.first_build(None, &root, lints && !is_served, &mut endpoints, report);
        }
        if let Some(config) = config.filter(|_| lints && !report.has_errors()) {
            lint_entries(config, &root, &project.used_keys, report);
        }
        Some(LoadedProject { project, tree: first.filter(|_| !report.has_errors())?, endpoints })
    }

    /// Builds each of `served`, and gives the first. A subtree's `goal` may be its parent's or a port,
    /// so it need not fit a server whose goals name their tree: such a goal would be aborted.
    fn try_served(
        &mut self,
        served: &[(String, Arc<ActionType>)],
        root: &Blackboard,
        lints: bool,
        endpoints: &mut Endpoints,
        report: &mut Report,
    ) -> Option<Tree> {
        let (mut first, mut reports, mut subtrees) = (None, Vec::new(), BTreeSet::new());
        for (id, action) in served {
            let mut own = Report::default();
            let tree = self.first_build(Some((id, action)), root, lints, endpoints, &mut own);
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
        Some(built?.0)
    }

    /// Whether there is a tree to run without a goal.
    pub(super) fn has_main_tree(&self) -> bool {
        self.blueprint.main_tree().is_some()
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
        if let Some((id, _)) = served.filter(|(id, _)| self.blueprint.find(id).is_none()) {
            let suggestion = did_you_mean(nearest(id, self.tree_ids()));
            return Err(Refusal::NoSuchTree { id: id.into(), suggestion });
        }
        let mut report = Report::default();
        let built = self.instantiate(served, setup_on(root, endpoints), &mut report);
        Ok(report.into_result(built)?.0)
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
        let slots = served.map(|(_, action)| {
            setup.scope = setup.binder.blackboard.add_scope(Some(ScopeId::ROOT), false);
            RunSlots::add(&mut setup.binder, setup.scope, action)
        });
        let tree = served.map_or(self.blueprint.main_tree(), |(id, _)| self.blueprint.find(id));
        Some((self.blueprint.build(tree, setup, report)?, slots))
    }
}

fn setup_on<'a>(root: &Blackboard, endpoints: &'a mut Endpoints) -> TreeSetup<'a> {
    TreeSetup { resource: Some(endpoints), ..TreeSetup::on(root.root_copy()) }
}
