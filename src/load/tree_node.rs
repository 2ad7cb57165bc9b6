//! A node that is a piece of tree: its XML, and the places in that for its caller's children.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Diagnostic;
use crate::engine::{Model, NodeKind, Value};
use crate::xml::{Document, Element};

pub(crate) struct TreeNodeBody {
    /// Its root has one child, which is the piece.
    pub document: Arc<Document>,
    /// The ports' defaults that are lists or mappings.
    pub defaults: BTreeMap<String, Value>,
}

/// What stands for children of the node.
#[derive(Clone, Copy)]
pub(super) enum Placeholder {
    All,
    /// `None` if its index is no number.
    One(Option<usize>),
}

impl Placeholder {
    pub fn of(element: &Element) -> Option<Self> {
        match &*element.tag {
            "Children" => Some(Placeholder::All),
            "Child" => {
                Some(Placeholder::One(element.value("index").unwrap_or("0").trim().parse().ok()))
            }
            _ => None,
        }
    }
}

impl TreeNodeBody {
    /// The IDs of the nodes that it is made of, each with its element.
    pub fn nodes(&self) -> impl Iterator<Item = (&str, &Element)> {
        let elements = self
            .document
            .root
            .descendants()
            .skip(1)
            .filter(|it| !it.is_subtree() && Placeholder::of(it).is_none());
        elements.filter_map(|element| Some((element.node_id()?.0, element)))
    }

    /// Its kind and how many children it takes. `model_of` knows the nodes that it is made of.
    pub fn shape<'a>(
        &self,
        model_of: impl Fn(&str) -> Option<&'a Model>,
    ) -> Result<(NodeKind, RangeInclusive<usize>), Box<Diagnostic>> {
        let Document { root, source, .. } = &*self.document;
        let error = |at: &Element, message: &str| {
            Box::new(Diagnostic::error("bad-node", source, at.span.clone(), message))
        };
        match &root.children[..] {
            [only] if !matches!(&*only.tag, "root" | "BehaviorTree") => {}
            [_, second, ..] => {
                return Err(error(second, "a `tree` is one node; put these in a `Sequence`"));
            }
            _ => {
                return Err(error(
                    root,
                    "a `tree` is one node in XML, with no `<root>` or `<BehaviorTree>`",
                ));
            }
        }
        let (mut indexes, mut all) = (BTreeMap::new(), None);
        for (parent, child) in root
            .descendants()
            .flat_map(|parent| parent.children.iter().map(move |child| (parent, child)))
        {
            let Some(placeholder) = Placeholder::of(child) else { continue };
            let is_index = |name: &str| name == "index" && child.tag == "Child";
            if !child.children.is_empty() || child.attributes.iter().any(|it| !is_index(&it.name)) {
                return Err(error(
                    child,
                    "this is `<Children/>` or `<Child index=\"0\"/>`, with nothing more",
                ));
            }
            match placeholder {
                Placeholder::One(index) => drop(
                    indexes
                        .insert(index.ok_or_else(|| error(child, "`index` counts from 0"))?, child),
                ),
                Placeholder::All => {
                    let room = room_in(
                        parent,
                        std::ptr::eq(parent, root),
                        parent.node_id().and_then(|(id, _)| model_of(id)),
                    );
                    let (least, most) = all.unwrap_or((1, usize::MAX));
                    all = Some((least.max(*room.start()), most.min(*room.end())));
                }
            }
        }
        let named = indexes.last_key_value().map_or(0, |(last, _)| last.saturating_add(1));
        let (least, most) = all.map_or((named, named), |(least, most)| (least.max(named), most));
        match indexes.iter().zip(0..).find(|((index, _), expected)| *index != expected) {
            Some(((_, at), unused)) if all.is_none() => {
                Err(error(at, &format!("child {unused} would never run")))
            }
            _ if least > most => {
                Err(error(root, "no number of children fits all the places for them"))
            }
            _ if most == 0 => Ok((NodeKind::Action, 0..=0)),
            _ if most == 1 => Ok((NodeKind::Decorator, least..=most)),
            _ => Ok((NodeKind::Control, least..=most)),
        }
    }
}

/// How many children `<Children/>` may stand for below `parent`.
fn room_in(parent: &Element, is_top: bool, model: Option<&Model>) -> RangeInclusive<usize> {
    let takes =
        if is_top { 1..=1 } else { model.map_or(1..=usize::MAX, |model| model.children.clone()) };
    let copies = parent.children_named("Children").count();
    let share = |count: usize| count.saturating_sub(parent.children.len() - copies);
    let most = if *takes.end() == usize::MAX { usize::MAX } else { share(*takes.end()) / copies };
    share(*takes.start()).div_ceil(copies)..=most
}
