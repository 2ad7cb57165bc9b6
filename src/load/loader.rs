//! One load or check, from its settings to its result.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::build::Builder;
use super::library::{Group, Library, parse_document, read_group};
use super::plan::Planner;
use super::reachability::report_unreachable_nodes;
use super::{Diagnostic, Files, LoadError, Registry, Report, described, dialect};
use crate::engine::{Binder, Blackboard, Dialect, Model, Outline, PathCheck, ScopeId, Slot, Tree};
use crate::xml::Source;

/// What is loaded.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Text(&'a str),
    File(&'a str),
    /// A tree that was added to the registry.
    Added,
}

impl Subject<'_> {
    pub(crate) fn source(self, files: &mut Files, report: &mut Report) -> Option<Arc<Source>> {
        let (name, read) = match self {
            Subject::Text(xml) => ("<text>", Source::new("<text>", xml).map(Arc::new)),
            Subject::File(name) => (name, files.read(name)),
            Subject::Added => return None,
        };
        read.map_err(|cause| report.add(Diagnostic::unreadable(name, cause))).ok()
    }
}

/// How strict a load is, and how much it looks at.
#[derive(Clone, Copy, Default)]
pub(crate) struct Checks {
    /// No tree is wanted. Unused trees are looked at too, and a model is as good as a node.
    pub is_check: bool,
    /// A node that nothing describes is only a warning.
    pub allow_unknown: bool,
    /// Warn of entries that nothing writes, and of nodes that can never run.
    pub lints: bool,
    /// Whether to warn of a node that only a model describes, and that a run would refuse.
    pub wants_meanings: bool,
}

/// A load with settings. [`Registry::loader`] starts one.
///
/// ```
/// use tickwood::prelude::*;
///
/// let xml = r#"<root BTCPP_format="4">
///   <BehaviorTree ID="Day"><ScriptCondition code="battery > 20"/></BehaviorTree>
///   <BehaviorTree ID="Night"><AlwaysFailure/></BehaviorTree>
/// </root>"#;
/// let mut blackboard = Blackboard::new();
/// blackboard.set("battery", 80)?;
/// let mut tree = Registry::new().loader().blackboard(blackboard).main_tree("Day").load_str(xml)?;
/// assert_eq!(tree.tick(Duration::ZERO)?, Status::Success);
/// # Ok::<(), tickwood::Error>(())
/// ```
#[must_use]
pub struct Loader<'a> {
    registry: &'a Registry,
    blackboard: Blackboard,
    pub(crate) main_tree: Option<String>,
    pub(crate) dialect: Option<Dialect>,
    pub(crate) checks: Checks,
    /// Files whose `TreeNodesModel`s describe more nodes.
    pub(crate) model_files: &'a [String],
    /// The scope of the main tree.
    pub(crate) scope: ScopeId,
    /// Entries that the host writes, with what it puts in them.
    pub(crate) typed_entries: Vec<(Slot, PathCheck)>,
    /// What the host lends to the builders of its own nodes.
    pub(crate) resource: Option<&'a mut dyn Any>,
}

impl<'a> Loader<'a> {
    pub(super) fn new(registry: &'a Registry) -> Self {
        Loader {
            registry,
            blackboard: Blackboard::new(),
            main_tree: None,
            dialect: None,
            checks: Checks::default(),
            model_files: &[],
            scope: ScopeId::ROOT,
            typed_entries: Vec::new(),
            resource: None,
        }
    }

    /// Starts the tree with these entries. Their types are checked against the ports.
    pub fn blackboard(self, blackboard: Blackboard) -> Self {
        Loader { blackboard, ..self }
    }

    /// Runs this tree, whichever the file names.
    pub fn main_tree(self, id: &str) -> Self {
        Loader { main_tree: Some(id.into()), ..self }
    }

    /// The dialect of files that have no `BTCPP_format`.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Loader { dialect: Some(dialect), ..self }
    }

    /// As [`Registry::load_str`].
    pub fn load_str(self, xml: &str) -> Result<Tree, LoadError> {
        self.load(Subject::Text(xml))
    }

    /// As [`Registry::load_file`].
    pub fn load_file(self, path: impl AsRef<Path>) -> Result<Tree, LoadError> {
        self.load(Subject::File(&path.as_ref().to_string_lossy()))
    }

    /// As [`Registry::load_named`].
    pub fn load_named(self, id: &str) -> Result<Tree, LoadError> {
        self.main_tree(id).load(Subject::Added)
    }

    /// Every error and warning of a text, as `tickwood check` finds them.
    ///
    /// ```
    /// let xml = r#"<root BTCPP_format="4"><BehaviorTree><Sleep msce="5"/></BehaviorTree></root>"#;
    /// let found = tickwood::Registry::new().loader().check_str(xml);
    /// assert_eq!(found.iter().map(|found| found.code).collect::<Vec<_>>(), ["missing-port", "unknown-port"]);
    /// assert_eq!(found[1].help.as_deref(), Some("did you mean `msec`?"));
    /// ```
    pub fn check_str(self, xml: &str) -> Vec<Diagnostic> {
        self.check(Subject::Text(xml))
    }

    /// [`check_str`](Self::check_str) for a file.
    pub fn check_file(self, path: impl AsRef<Path>) -> Vec<Diagnostic> {
        self.check(Subject::File(&path.as_ref().to_string_lossy()))
    }

    fn check(mut self, subject: Subject) -> Vec<Diagnostic> {
        self.checks = Checks { is_check: true, lints: true, ..self.checks };
        let mut report = Report::default();
        self.run(subject, &mut Files::default(), &mut report);
        report.finish()
    }

    fn load(self, subject: Subject) -> Result<Tree, LoadError> {
        let mut report = Report::default();
        let tree = self.run(subject, &mut Files::default(), &mut report);
        let (tree, warnings) = report.into_result(tree)?;
        warnings.iter().for_each(|warning| warning.log());
        Ok(tree)
    }

    /// The IDs of the trees in a file and its includes, and that of the main one if there is one.
    /// What is wrong with them is left for [`Self::run`] to report.
    pub(crate) fn survey(
        self,
        subject: Subject,
        files: &mut Files,
    ) -> (Vec<String>, Option<String>) {
        let report = &mut Report::default();
        let group = subject.source(files, report).and_then(|top| read_group(top, files, report));
        let mut library = Library::default();
        for group in self.registry.groups.iter().chain(&group) {
            library.add(group, Dialect::V4, report);
        }
        let main = library.main_tree(self.main_tree.as_deref(), group.as_ref()).ok();
        (library.ids().map(String::from).collect(), main.map(|main| library.trees[main].id.into()))
    }

    /// The tree, unless this is a check or `report` has an error.
    pub(crate) fn run(
        self,
        subject: Subject,
        files: &mut Files,
        report: &mut Report,
    ) -> Option<Tree> {
        let group = match subject {
            Subject::Added => None,
            _ => Some(read_group(subject.source(files, report)?, files, report)?),
        };
        let groups = || self.registry.groups.iter().chain(&group);
        let described = self.described(groups(), files, report);
        let mut library = Library::default();
        for group in groups() {
            let built_in = |id: &str| {
                self.registry.factories.get(id).filter(|_| !described.contains_key(id))?.origin
            };
            library.add(group, dialect::decide(group, self.dialect, built_in, report), report);
        }
        let main = library.main_tree(self.main_tree.as_deref(), group.as_ref()).map_err(|error| {
            // A file of subtrees for others to include is fine to check, but cannot be run.
            let is_library =
                error.code == "no-main-tree" && self.checks.is_check && self.checks.allow_unknown;
            report.add(error.error_if(!is_library));
        });
        self.build(&library, &described, main.ok(), report)
    }

    fn described<'g>(
        &self,
        groups: impl Iterator<Item = &'g Group>,
        files: &mut Files,
        report: &mut Report,
    ) -> HashMap<String, Arc<Model>> {
        let mut models: Vec<_> =
            groups.flatten().flat_map(|document| described::models(document)).collect();
        for name in self.model_files {
            match Subject::File(name).source(files, report).map(parse_document) {
                Some(Ok(document)) => models.extend(described::models(&document)),
                Some(Err(error)) => report.add(*error),
                None => {}
            }
        }
        models.into_iter().map(|model| (model.id.clone(), model)).collect()
    }

    fn build(
        mut self,
        library: &Library,
        described: &HashMap<String, Arc<Model>>,
        main: Option<usize>,
        report: &mut Report,
    ) -> Option<Tree> {
        let mut plan = Planner::new(self.registry, library, described, self.checks);
        let node_count = main.map_or(Some(0), |main| Some(plan.plan(main, report)?.nodes))?;
        let mut others = Vec::new();
        for tree in (0..library.trees.len()).filter(|_| self.checks.is_check) {
            if !plan.is_planned(tree) {
                plan.plan(tree, report)?;
                others.push(tree);
            }
        }
        if self.checks.lints {
            report_unreachable_nodes(&plan, report);
        }

        self.blackboard.constants = self.registry.constants.clone();
        let mut binder = Binder::new(self.blackboard);
        for (slot, check) in self.typed_entries {
            binder.note_typed_writer(slot, check);
        }
        let resource = self.resource.as_deref_mut();
        let mut builder = Builder::new(&plan, library, self.checks, binder, resource, report);
        builder.placements.reserve_exact(node_count as usize);
        let root = main.and_then(|main| builder.main_tree(main, self.scope));
        if self.checks.lints {
            builder.report_unwritten_entries();
        }
        others.into_iter().for_each(|tree| builder.other_tree(tree));
        builder.report_impossible_parts();

        let (mut blackboard, nodes) = (builder.binder.blackboard, builder.placements);
        let root = root.filter(|_| !self.checks.is_check && !report.has_errors())?;
        let mut outline =
            Outline { tree_id: library.trees[main?].id.into(), elements: plan.infos, nodes };
        blackboard.shrink_to_fit();
        outline.elements.shrink_to_fit();
        Some(Tree::new(root, blackboard, outline))
    }
}
