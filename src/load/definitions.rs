//! The trees that the files of one load define, and which of them is the main one.

use std::sync::Arc;

use foldhash::HashMap;

use super::documents::{ElementRef, Group};
use super::{Diagnostic, Report};
use crate::engine::{Dialect, listed, nearest};
use crate::xml::{Document, Element, Source, Span};

/// A `<BehaviorTree>` element.
#[derive(Clone, Copy)]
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
    /// For each tree from the config file's `trees`, what to warn of if it is used.
    offered: HashMap<usize, Vec<Diagnostic>>,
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

    /// Adds trees that are only on offer, after all others. `doubts` are about their files.
    pub fn offer(&mut self, group: &'a Group, dialect: Dialect, doubts: &[Diagnostic]) {
        for document in group {
            for element in document.trees() {
                let id = element.value("ID").unwrap_or_default().trim();
                let tree =
                    TreeDefinition { id, element, document, source: &document.source, dialect };
                match self.find(id).map(|first| (self.trees[first], self.offered.get_mut(&first))) {
                    _ if id.is_empty() => {}
                    Some((first, Some(doubts))) if first.element != element => {
                        doubts.push(defined_twice(&first, &tree, "the first"))
                    }
                    Some(_) => {}
                    None => {
                        self.offered.insert(self.trees.len(), doubts.to_vec());
                        self.by_id.insert(id, self.trees.len());
                        self.trees.push(tree);
                    }
                }
            }
            for model in document.models().filter(|model| model.tag == "SubTree") {
                let is_offered = |(id, _): &(&str, Span)| {
                    self.find(id).is_none_or(|tree| self.offered.contains_key(&tree))
                };
                if let Some((id, _)) = model.node_id().filter(is_offered) {
                    self.subtree_models
                        .entry(id)
                        .or_insert_with(|| ElementRef::new(document, model));
                }
            }
        }
    }

    pub fn doubts(&self, tree: usize) -> impl Iterator<Item = &Diagnostic> {
        self.offered.get(&tree).into_iter().flatten()
    }

    /// Those that are more than on offer.
    pub fn own_trees(&self) -> impl Iterator<Item = usize> {
        (0..self.trees.len()).filter(|tree| !self.offered.contains_key(tree))
    }

    fn define(&mut self, tree: TreeDefinition<'a>, report: &mut Report) {
        let Some(earlier) = self.find(tree.id).filter(|_| !tree.id.is_empty()) else {
            self.by_id.insert(tree.id, self.trees.len());
            self.trees.push(tree);
            return;
        };
        let first = &self.trees[earlier];
        if first.element != tree.element {
            let used = if tree.dialect == Dialect::V3 { "the first" } else { "this one" };
            report.add(defined_twice(first, &tree, used));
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

fn defined_twice(first: &TreeDefinition, second: &TreeDefinition, used: &str) -> Diagnostic {
    let (line, _) = first.source.line_of(first.element.span.start);
    let message = format!("the tree `{}` is defined twice, and {used} is used", second.id);
    Diagnostic::warning("duplicate-tree", second.source, second.element.span.clone(), message)
        .note(format!("the first is at {}:{line}", first.source.name))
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
