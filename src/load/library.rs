//! The files of one load, and the trees that they define.

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Diagnostic, Files, LoadError, Report};
use crate::engine::{Dialect, listed, nearest};
use crate::xml::{Document, Element, MAX_NESTING, Source, Span};

/// A file and all that it includes, which share a dialect. The top file is the last.
pub(super) type Group = Vec<Arc<Document>>;

/// One file, without what it includes.
pub(crate) fn read_document(file: &str) -> Result<Document, LoadError> {
    let source =
        Files::default().read(file).map_err(|cause| Diagnostic::unreadable(file, cause))?;
    parse_document(source).map_err(|error| (*error).into())
}

pub(super) fn parse_document(source: Arc<Source>) -> Result<Document, Box<Diagnostic>> {
    Document::parse(source.clone())
        .map_err(|fault| Diagnostic::error("bad-xml", &source, fault.span, fault.message).into())
}

/// Reads `top` and what it includes. `None` if `top` itself cannot be read.
pub(super) fn read_group(
    top: Arc<Source>,
    files: &mut Files,
    report: &mut Report,
) -> Option<Group> {
    let mut reader = GroupReader {
        files,
        report,
        open: Vec::new(),
        done: HashSet::default(),
        group: Vec::new(),
    };
    reader.read(top)?;
    Some(reader.group)
}

struct GroupReader<'a> {
    files: &'a mut Files,
    report: &'a mut Report,
    /// The files whose includes are being read, outermost first.
    open: Vec<Arc<Source>>,
    done: HashSet<String>,
    group: Group,
}

impl GroupReader<'_> {
    fn read(&mut self, source: Arc<Source>) -> Option<()> {
        self.done.insert(source.identity.clone());
        let document =
            parse_document(source.clone()).map_err(|error| self.report.add(*error)).ok()?;
        for doubt in &document.doubts {
            self.report.add(Diagnostic::warning(
                "doubtful-xml",
                &source,
                doubt.span.clone(),
                &doubt.message,
            ));
        }
        self.open.push(source);
        for include in document.includes() {
            match self.locate(include, &document.source) {
                Ok(included) if self.done.contains(&included.identity) => {}
                Ok(included) => drop(self.read(included)),
                Err(error) => self.report.add(*error),
            }
        }
        self.open.pop();
        self.group.push(Arc::new(document));
        Some(())
    }

    fn locate(
        &mut self,
        include: &Element,
        from: &Arc<Source>,
    ) -> Result<Arc<Source>, Box<Diagnostic>> {
        let Some(path) = include.attribute("path") else {
            return Err(Diagnostic::error(
                "bad-include",
                from,
                include.span.clone(),
                "`<include>` needs a `path`",
            )
            .into());
        };
        let error = |code, message: String| {
            Box::new(Diagnostic::error(code, from, path.value_span.clone(), message))
        };
        let relative = path.value.trim();
        let name = match include.value("ros_pkg").map(str::trim) {
            Some(package) if !relative.starts_with('/') => {
                format!("package://{package}/{relative}")
            }
            _ if relative.starts_with("package://") => relative.into(),
            _ => Path::new(&*from.name).with_file_name(relative).display().to_string(),
        };
        let source = self
            .files
            .read(&name)
            .map_err(|cause| error("bad-include", format!("cannot read `{name}`: {cause}")))?;
        if let Some(first) = self.open.iter().position(|open| open.identity == source.identity) {
            let cycle: Vec<_> =
                self.open[first..].iter().chain([&source]).map(|file| &*file.name).collect();
            return Err(error(
                "recursive-include",
                format!("this file includes itself: {}", cycle.join(" -> ")),
            ));
        }
        if self.open.len() == MAX_NESTING {
            return Err(error(
                "limit",
                format!("includes are nested more than {MAX_NESTING} deep"),
            ));
        }
        Ok(source)
    }
}

/// A `<BehaviorTree>` element.
pub(super) struct Definition<'a> {
    /// Empty if it has none.
    pub id: &'a str,
    pub element: &'a Element,
    pub source: &'a Arc<Source>,
    pub dialect: Dialect,
}

#[derive(Default)]
pub(super) struct Library<'a> {
    pub trees: Vec<Definition<'a>>,
    by_id: HashMap<&'a str, usize>,
    /// The `<SubTree>` entries of the models, which give ports their defaults.
    pub subtree_models: HashMap<&'a str, &'a Element>,
}

impl<'a> Library<'a> {
    pub fn add(&mut self, group: &'a Group, dialect: Dialect, report: &mut Report) {
        for document in group {
            for element in document.trees() {
                let id = element.value("ID").unwrap_or_default().trim();
                self.define(Definition { id, element, source: &document.source, dialect }, report);
            }
            let models = document.models().filter(|model| model.tag == "SubTree");
            self.subtree_models
                .extend(models.filter_map(|model| Some((model.node_id()?.0, model))));
        }
    }

    fn define(&mut self, tree: Definition<'a>, report: &mut Report) {
        let Some(earlier) = self.find(tree.id).filter(|_| !tree.id.is_empty()) else {
            self.by_id.insert(tree.id, self.trees.len());
            self.trees.push(tree);
            return;
        };
        let first = &self.trees[earlier];
        if first.element != tree.element {
            let (line, _) = first.source.line_of(first.element.span.start);
            let used = if tree.dialect == Dialect::V3 { "the first" } else { "this one" };
            let message = format!("the tree `{}` is defined twice, and {used} is used", tree.id);
            let warning = Diagnostic::warning(
                "duplicate-tree",
                tree.source,
                tree.element.span.clone(),
                message,
            );
            report.add(warning.note(format!("the first is at {}:{line}", first.source.name)));
        }
        if tree.dialect != Dialect::V3 {
            self.trees[earlier] = tree;
        }
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    pub fn ids(&self) -> impl Iterator<Item = &'a str> {
        self.trees.iter().map(|tree| tree.id).filter(|id| !id.is_empty())
    }

    /// Completes the error for an ID that no tree has.
    pub fn with_candidates(&self, id: &str, error: Diagnostic) -> Diagnostic {
        let trees = listed(self.ids());
        error
            .suggest(nearest(id, self.ids()))
            .note((!trees.is_empty()).then(|| format!("the trees are {trees}")))
    }

    /// The tree that `wanted` or the top file of `group` names, or else the only one.
    pub fn main_tree(
        &self,
        wanted: Option<&str>,
        group: Option<&Group>,
    ) -> Result<usize, Box<Diagnostic>> {
        let top = group.and_then(|group| group.last());
        let error = |code, place: Option<(&Document, Span)>, message: String| match (place, top) {
            (Some((document, span)), _) => Diagnostic::error(code, &document.source, span, message),
            (None, top) => {
                Diagnostic::of_file(code, top.map_or("<registry>", |top| &top.source.name), message)
            }
        };
        let named = wanted
            .map(|id| (id, None))
            .or_else(|| named_main_tree(group?).map(|(id, place)| (id, Some(place))));
        if let Some((id, place)) = named {
            let unknown = || {
                self.with_candidates(
                    id,
                    error("unknown-tree", place, format!("there is no tree `{id}`")),
                )
            };
            return self.find(id).ok_or_else(|| unknown().into());
        }
        // Trees that were added to the registry are there to be used by this file, not to rival it.
        let is_own = |tree: &Definition| {
            group.is_some_and(|group| group.iter().any(|own| Arc::ptr_eq(&own.source, tree.source)))
        };
        let own: Vec<_> =
            (0..self.trees.len()).filter(|index| is_own(&self.trees[*index])).collect();
        let place = top.map(|top| (&**top, top.root.span.clone()));
        Err(Box::new(match own[..] {
            [only] => return Ok(only),
            [] => error("no-main-tree", place, "there is no `<BehaviorTree>` to run".into()),
            _ => error(
                "no-main-tree",
                place,
                "there are several trees, and nothing says which to run".into(),
            )
            .help("add `main_tree_to_execute`".to_owned())
            .note(format!("the candidates are {}", listed(self.ids()))),
        }))
    }
}

/// A Groot2 project has no trees of its own, so one of its files may name the main one.
fn named_main_tree(group: &Group) -> Option<(&str, (&Document, Span))> {
    fn named(document: &Arc<Document>) -> Option<(&str, (&Document, Span))> {
        let attribute = document.root.attribute("main_tree_to_execute")?;
        Some((attribute.value.trim(), (&**document, attribute.value_span.clone())))
            .filter(|(id, _)| !id.is_empty())
    }
    let (top, included) = group.split_last()?;
    named(top).or_else(|| {
        let mut names = included.iter().filter_map(named);
        let first = names.next().filter(|_| top.trees().next().is_none())?;
        names.all(|(id, _)| id == first.0).then_some(first)
    })
}
