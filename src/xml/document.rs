//! One tree file: its trees, includes and node models.

use std::sync::Arc;

use super::element::{Attribute, Element};
use super::error::MarkupError;
use super::escape::raw_markup;
use super::read;
use super::source::{Source, Span};

#[derive(Debug)]
pub(crate) struct Document {
    pub source: Arc<Source>,
    pub root: Element,
    /// What reads well but is unlikely to be meant.
    pub doubts: Vec<MarkupError>,
}

impl Document {
    pub fn parse(source: Arc<Source>) -> Result<Document, MarkupError> {
        let mut doubts = Vec::new();
        let mut elements = read::elements(&source.text, &mut doubts)?.into_iter();
        let root = match elements.next() {
            Some(root) if root.tag == "root" => root,
            Some(other) => {
                return Err(MarkupError::new(
                    other.span,
                    format!("expected `<root>`, found `<{}>`", other.tag),
                ));
            }
            None => return Err(MarkupError::new(0..0, "expected `<root>`, found no element")),
        };
        let is_known = |element: &&Element| {
            matches!(&*element.tag, "BehaviorTree" | "include" | "TreeNodesModel")
        };
        doubts.extend(root.children.iter().filter(|child| !is_known(child)).map(|other| {
            let message = format!("`<{}>` is ignored: `<root>` holds `<BehaviorTree>`, `<include>` and `<TreeNodesModel>`", other.tag);
            MarkupError::new(other.span.clone(), message)
        }));
        doubts.extend(elements.map(|other| {
            MarkupError::new(
                other.span,
                format!("`<{}>` is ignored: it is outside `<root>`", other.tag),
            )
        }));
        root.children_named("BehaviorTree").for_each(|tree| doubt_text(tree, &mut doubts));
        Ok(Document { source, root, doubts })
    }

    /// The first `&` or `<` in an attribute that is not escaped, for which other tools refuse the file.
    pub fn raw_markup(&self) -> Option<Span> {
        let mut attributes = self.root.descendants().flat_map(|element| &element.attributes);
        attributes.find_map(|Attribute { value_span, .. }| {
            let at = value_span.start + raw_markup(&self.source.text[value_span.clone()])?;
            Some(at..at + 1)
        })
    }

    pub fn trees(&self) -> impl Iterator<Item = &Element> {
        self.root.children_named("BehaviorTree")
    }

    pub fn includes(&self) -> impl Iterator<Item = &Element> {
        self.root.children_named("include")
    }

    /// The entries of every `<TreeNodesModel>`.
    pub fn models(&self) -> impl Iterator<Item = &Element> {
        self.root.children_named("TreeNodesModel").flat_map(|models| &models.children)
    }
}

/// A node that has lost its `<` is text, and would vanish.
pub(super) fn doubt_text(element: &Element, doubts: &mut Vec<MarkupError>) {
    if !element.text.is_empty() {
        let start: String = element.text.chars().take(40).collect();
        let message = format!("the text {start:?} in `<{}>` is ignored", element.tag);
        doubts.push(MarkupError::new(element.span.clone(), message));
    }
    element.children.iter().for_each(|child| doubt_text(child, doubts));
}
