//! Trees that have been parsed and checked once, and can be built any number of times.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::build::Builder;
use super::definitions::Definitions;
use super::plan::{Plan, Planner};
use super::reachability::report_unreachable_nodes;
use super::{Checks, Diagnostic, Documents, Registry, Report, described, dialect};
use crate::engine::{Binder, Blackboard, Constants, Dialect, Outline, ScopeId, Tree};
use crate::xml::Document;

/// The trees that will be built besides the main one.
#[derive(Clone, Default)]
pub(crate) enum MoreTrees {
    #[default]
    None,
    Named(Vec<String>),
    /// All that have an ID.
    All,
}

#[derive(Clone, Default)]
pub(crate) struct BlueprintOptions {
    pub main_tree: Option<String>,
    pub more_trees: MoreTrees,
    pub dialect: Option<Dialect>,
    pub checks: Checks,
}

/// What one tree is built on.
pub(crate) struct TreeSetup<'a> {
    pub binder: Binder,
    /// The scope of the tree's own entries.
    pub scope: ScopeId,
    /// What the host lends to the builders of its own nodes.
    pub resource: Option<&'a mut dyn Any>,
    /// Whether to warn of entries that nothing writes.
    pub lints: bool,
    /// Gains the root keys that the tree names, in a check too.
    pub used_keys: Option<&'a mut BTreeSet<String>>,
}

impl TreeSetup<'_> {
    pub fn on(blackboard: Blackboard) -> Self {
        let binder = Binder::new(blackboard);
        TreeSetup { binder, scope: ScopeId::ROOT, resource: None, lints: false, used_keys: None }
    }
}

pub(crate) struct Blueprint {
    plan: Plan,
    main_tree: Option<usize>,
    constants: Arc<Constants>,
    checks: Checks,
}

impl Blueprint {
    /// `None` if a tree is past a limit. After any other error it still builds, to find more.
    pub fn new(
        registry: &Registry,
        documents: &Documents,
        options: &BlueprintOptions,
        report: &mut Report,
    ) -> Option<Blueprint> {
        let checks = options.checks;
        let added = registry.groups.iter().flatten().flat_map(|added| described::models(added));
        let described: HashMap<_, _> =
            added.chain(documents.models()).map(|model| (model.id.clone(), model)).collect();
        let built_in =
            |id: &str| registry.factories.get(id).filter(|_| !described.contains_key(id))?.origin;
        let mut definitions = Definitions::default();
        for group in registry.groups.iter().chain(&documents.group) {
            definitions.add(
                group,
                dialect::decide(group, options.dialect, built_in, report),
                report,
            );
        }
        for (group, doubts) in &documents.offered {
            let mut own = Report::default();
            let dialect = dialect::decide(group, options.dialect, built_in, &mut own);
            definitions.offer(group, dialect, &[doubts.clone(), own.finish()].concat());
        }
        for document in documents.group.iter().flatten().filter(|_| checks.is_check) {
            let message = "tickwood and BehaviorTree.CPP read a raw `&` or `<`, but other XML tools refuse the file";
            let warning = |span| Diagnostic::warning("raw-markup", &document.source, span, message);
            let help = "write `&amp;` and `&lt;`, here and further on".to_owned();
            document
                .raw_markup()
                .into_iter()
                .for_each(|span| report.add(warning(span).help(help.clone())));
        }
        let is_project =
            |top: &Arc<Document>| top.trees().next().is_none() && top.includes().next().is_some();
        let is_project = documents.group.iter().filter_map(|group| group.last()).any(is_project);
        let more: Vec<_> = match &options.more_trees {
            MoreTrees::None => Vec::new(),
            MoreTrees::Named(ids) => ids.iter().filter_map(|id| definitions.find(id)).collect(),
            MoreTrees::All => definitions.ids().filter_map(|id| definitions.find(id)).collect(),
        };
        let main_tree =
            match definitions.main_tree(options.main_tree.as_deref(), documents.group.as_ref()) {
                Ok(main) => Some(main),
                Err(_) if !more.is_empty() && options.main_tree.is_none() => None,
                // A Groot2 project may hold several missions, and `main_tree` picks one to run.
                Err(error) if error.code == "no-main-tree" && checks.is_check && is_project => None,
                Err(error)
                    if error.code == "no-main-tree"
                        && checks.is_offered
                        && definitions.ids().next().is_some() =>
                {
                    None
                }
                Err(error) => {
                    // A file of subtrees for others to include is fine to check, but cannot be run.
                    let is_for_others =
                        error.code == "no-main-tree" && checks.is_check && checks.allow_unknown;
                    report.add(error.error_if(!is_for_others));
                    None
                }
            };

        let mut planner = Planner::new(registry, &definitions, &described, checks);
        let unused = definitions.own_trees().filter(|_| checks.is_check);
        for tree in main_tree.into_iter().chain(more).chain(unused) {
            planner.plan(tree, report)?;
        }
        let plan = planner.finish();
        if checks.lints {
            report_unreachable_nodes(&plan, report);
        }
        Some(Blueprint { plan, main_tree, constants: registry.constants.clone(), checks })
    }

    pub fn main_tree(&self) -> Option<usize> {
        self.main_tree
    }

    pub fn tree_ids(&self) -> impl Iterator<Item = &str> + Clone {
        self.plan.trees.iter().map(|tree| &*tree.id).filter(|id| !id.is_empty())
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        self.plan.trees.iter().position(|tree| tree.id == id && !id.is_empty())
    }

    /// Builds one of the trees that the options asked for. `None` if `report` has an error, or in a
    /// check, which goes on to the trees that this one does not use.
    pub fn build(
        &self,
        tree: Option<usize>,
        setup: TreeSetup,
        report: &mut Report,
    ) -> Option<Tree> {
        let TreeSetup { mut binder, scope, resource, lints, used_keys } = setup;
        let (plan, is_check) = (&self.plan, self.checks.is_check);
        binder.blackboard.constants = self.constants.clone();
        let mut builder = Builder::new(plan, self.checks, binder, resource, report);
        builder.reserve(tree.map_or(0, |tree| plan.trees[tree].node_count));
        let root = tree.and_then(|tree| builder.main_tree(tree, scope));
        if lints {
            builder.report_unwritten_entries();
            builder.report_hidden_ports();
        }
        (0..plan.trees.len()).filter(|_| is_check).for_each(|other| builder.other_tree(other));
        builder.report_impossible_parts();
        if self.checks.lints && (lints || is_check) {
            builder.report_blocking_guards();
        }

        let (mut blackboard, nodes) = (builder.binder.blackboard, builder.placements);
        if let Some(keys) = used_keys {
            keys.extend(blackboard.used_keys().map(String::from));
        }
        let root = root.filter(|_| !is_check && !report.has_errors())?;
        let tree_id = plan.trees[tree?].id.clone();
        blackboard.shrink_to_fit();
        Some(Tree::new(root, blackboard, Outline { tree_id, elements: plan.infos.clone(), nodes }))
    }
}
