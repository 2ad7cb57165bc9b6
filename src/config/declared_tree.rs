//! A declared node that is a piece of tree.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_saphyr::Spanned;

use super::declaration_reader::DeclarationReader;
use super::yaml;
use crate::engine::{Dialect, Direction, GUARDS, entry_named};
use crate::load::{Diagnostic, Registry, Report, TreeNodeBody};
use crate::ros_nodes::writes_field;
use crate::script::{NameUse, UsedNames};
use crate::xml::{Attribute, Document, MAX_NESTING};

impl DeclarationReader<'_> {
    pub fn tree_body(&mut self, xml: &Spanned<String>) -> Option<TreeNodeBody> {
        let parsed =
            Document::embedded(&xml.value, self.source, yaml::span(xml.defined, self.source));
        let document = parsed
            .map_err(|fault| {
                self.report.add(Diagnostic::error(
                    "bad-xml",
                    self.source,
                    fault.span,
                    fault.message,
                ))
            })
            .ok()?;
        for doubt in &document.doubts {
            self.report.add(Diagnostic::warning(
                "doubtful-xml",
                self.source,
                doubt.span.clone(),
                &doubt.message,
            ));
        }
        Some(TreeNodeBody {
            document: Arc::new(document),
            defaults: self.rules(UsedNames::default()).defaults,
        })
    }

    /// `registry` has the nodes that it is made of.
    pub fn register_tree(&mut self, body: TreeNodeBody, registry: &mut Registry) {
        let Ok((kind, children)) =
            body.shape(|id| registry.model(id)).map_err(|error| self.report.add(*error))
        else {
            return;
        };
        let model =
            self.plain_model("a tree", kind, &names_in(&body, registry)).with_children(children);
        if let Err(cause) = registry.add_tree_node(model, body) {
            self.refuse(self.spanned, cause);
        }
    }
}

/// The entries that a piece reads and writes, through ports and in scripts.
fn names_in(body: &TreeNodeBody, registry: &Registry) -> UsedNames {
    let mut used = UsedNames::default();
    for element in body.document.root.descendants() {
        let id = element.node_id().map_or("", |(id, _)| id);
        for Attribute { name, value, .. } in element.ports() {
            let is_key = (id, &**name) == ("SetBlackboard", "output_key");
            if let Some(key) = entry_named(value, name, Dialect::V4).or(is_key.then_some(value)) {
                let direction = registry
                    .model(id)
                    .and_then(|model| model.port(name))
                    .map(|port| port.direction);
                let direction = if is_key || writes_field(id, name) {
                    Direction::Output
                } else {
                    direction.unwrap_or(Direction::Input)
                };
                let usage = NameUse {
                    reads: direction != Direction::Output,
                    writes: direction != Direction::Input,
                    ..NameUse::default()
                };
                used.note(key.split('.').next().unwrap_or(key), usage);
            } else if matches!(&**name, "code" | "if" | "succeed_if")
                || GUARDS.iter().any(|(guard, _)| guard == name)
            {
                used = used.merged(&UsedNames::of(value));
            }
        }
    }
    used
}

/// The IDs in an order in which each follows those that it holds. One that holds itself is refused.
pub(super) fn inner_first<'a>(
    bodies: &BTreeMap<&'a str, TreeNodeBody>,
    report: &mut Report,
) -> Vec<&'a str> {
    let mut walk =
        HolderWalk { bodies, report, open: Vec::new(), seen: BTreeMap::new(), order: Vec::new() };
    bodies.keys().for_each(|id| _ = walk.visit(id));
    walk.order
}

struct HolderWalk<'a, 'w> {
    bodies: &'w BTreeMap<&'a str, TreeNodeBody>,
    report: &'w mut Report,
    /// Those being visited, outermost first.
    open: Vec<&'a str>,
    /// With whether each is sound.
    seen: BTreeMap<&'a str, bool>,
    order: Vec<&'a str>,
}

impl HolderWalk<'_, '_> {
    /// Says whether it is sound.
    fn visit(&mut self, id: &str) -> bool {
        let Some((&id, body)) = self.bodies.get_key_value(id) else { return true };
        if let Some(is_sound) = self.seen.get(id) {
            return *is_sound;
        }
        self.open.push(id);
        let is_sound = body.nodes().all(|(inner, element)| {
            let (code, message) = match self.open.iter().position(|open| *open == inner) {
                Some(first) => (
                    "recursive-node",
                    format!(
                        "`{inner}` holds itself: {} -> {inner}",
                        self.open[first..].join(" -> ")
                    ),
                ),
                None if self.open.len() > MAX_NESTING => {
                    ("limit", format!("nodes are nested more than {MAX_NESTING} deep"))
                }
                None => return self.visit(inner),
            };
            self.report.add(Diagnostic::error(
                code,
                &body.document.source,
                element.span.clone(),
                message,
            ));
            false
        });
        self.open.pop();
        self.seen.insert(id, is_sound);
        self.order.extend(is_sound.then_some(id));
        is_sound
    }
}
