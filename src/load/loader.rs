//! One load or check by a program, from its settings to its result.

use std::marker::PhantomData;
use std::path::Path;

use super::{
    Blueprint, BlueprintOptions, Checks, Diagnostic, Documents, Files, LoadError, Registry, Report,
    Subject, TreeSetup,
};
use crate::engine::{self, Blackboard, Dialect, Tree};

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
    options: BlueprintOptions,
    /// It does not promise to be `Send`, so that a later setting need not be.
    not_send: PhantomData<*const ()>,
}

impl<'a> Loader<'a> {
    /// Starts the tree with these entries. Their types are checked against the ports.
    pub fn blackboard(self, blackboard: Blackboard) -> Self {
        Loader { blackboard, ..self }
    }

    /// Runs this tree, whichever the file names.
    pub fn main_tree(mut self, id: &str) -> Self {
        self.options.main_tree = Some(id.into());
        self
    }

    /// The dialect of files that have no `BTCPP_format`.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.options.dialect = Some(dialect);
        self
    }

    /// As [`Registry::load_str`].
    pub fn load_str(self, xml: &str) -> Result<Tree, LoadError> {
        self.load(Some(Subject::Text(xml)))
    }

    /// As [`Registry::load_file`].
    pub fn load_file(self, path: impl AsRef<Path>) -> Result<Tree, LoadError> {
        self.load(Some(Subject::File(&path.as_ref().to_string_lossy())))
    }

    /// As [`Registry::load_named`].
    pub fn load_named(self, id: &str) -> Result<Tree, LoadError> {
        self.main_tree(id).load(None)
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
        self.options.checks = Checks { is_check: true, lints: true, ..Checks::default() };
        let mut report = Report::default();
        self.run(Some(subject), &mut report);
        report.finish()
    }

    /// With no subject, the tree is one that was added to the registry.
    fn load(self, subject: Option<Subject>) -> Result<Tree, LoadError> {
        let mut report = Report::default();
        let tree = self.run(subject, &mut report);
        let (tree, warnings) = report.into_result(tree)?;
        warnings.iter().for_each(|warning| warning.log());
        Ok(tree)
    }

    fn run(self, subject: Option<Subject>, report: &mut Report) -> Option<Tree> {
        let documents = match subject {
            Some(subject) => Documents::read(subject, &[], &mut Files::default(), report)?,
            None => Documents::default(),
        };
        let blueprint = Blueprint::new(self.registry, &documents, &self.options, report)?;
        let setup =
            TreeSetup { lints: self.options.checks.lints, ..TreeSetup::on(self.blackboard) };
        blueprint.build(blueprint.main_tree(), setup, report)
    }
}

impl Registry {
    /// Starts a load with settings: a blackboard filled beforehand, the main tree or the dialect.
    pub fn loader(&self) -> Loader<'_> {
        Loader {
            registry: self,
            blackboard: Blackboard::new(),
            options: BlueprintOptions::default(),
            not_send: PhantomData,
        }
    }

    /// Loads the main tree of a text. Warnings go to the [`log`] crate.
    pub fn load_str(&self, xml: &str) -> engine::Result<Tree, LoadError> {
        self.loader().load_str(xml)
    }

    /// Loads the main tree of a file, which may be a Groot2 project or `package://package/path`.
    pub fn load_file(&self, path: impl AsRef<Path>) -> engine::Result<Tree, LoadError> {
        self.loader().load_file(path)
    }

    /// Loads a tree that was added before.
    pub fn load_named(&self, id: &str) -> engine::Result<Tree, LoadError> {
        self.loader().load_named(id)
    }
}
