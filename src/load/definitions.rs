//! The trees that the files of one load define, and which of them is the main one.

use std::sync::Arc;

use foldhash::HashMap;

use super::documents::{ElementRef, Group};
use super::{Diagnostic, Report};
use crate::engine::{Dialect, listed, nearest};
use crate::xml::{Document, Element, Source, Span};

/// A `<BehaviorTree>` element.
pub(super) struct TreeDefinition<'a> {
    /// Empty if it has none.
    pub id: &'a str,
    pub element: &'a Element,
    pub document: &'a Arc<Document>,
    pub source: &'a Arc<Source>,
    pub dialect: Dialect,
}

#[derive(Default)]
pub(super) struct Definitions<'a> {
    pub trees: Vec<TreeDefinition<'a>>,
    by_id: HashMap<&'a str, usize>,
    /// The `<SubTree>` entries of the models, which give ports their defaults.
    pub subtree_models: HashMap<&'a str, ElementRef>,
}

impl<'a> Definitions<'a> {
    pub fn add(&mut self, group: &'a Group, dialect: Dialect, report: &mut Report) {
        for document in group {
            for element in document.trees() {
                let id = element.value("ID").unwrap_or_default().trim();
                self.define(
                    TreeDefinition { id, element, document, source: &document.source, dialect },
                    report,
                );
            }
            let models = document.models().filter(|model| model.tag == "SubTree");
            self.subtree_models.extend(
                models.filter_map(|model| {
                    Some((model.node_id()?.0, ElementRef::new(document, model)))
                }),
            );
        }
    }

    fn define(&mut self, tree: TreeDefinition<'a>, report: &mut Report) {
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
        let is_own = |tree: &TreeDefinition| {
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
