//! The nodes of the config file. Each is a `Ros*` node, a script or a piece of tree behind ports of
//! its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_saphyr::Spanned;

use super::declaration::NodeDeclaration;
use super::declaration_reader::DeclarationReader;
use super::declared_tree::inner_first;
use super::port_types::PortTypes;
use crate::engine::{NodeKind, listed};
use crate::load::{Registry, Report, TreeNodeBody};
use crate::ros_nodes::{self, RosNode, build_script};
use crate::script::UsedNames;
use crate::xml::Source;

#[derive(Clone, Copy)]
enum NodeMeaning {
    /// With the port that the declaration's own key gives.
    Ros(RosNode, &'static str),
    Script(NodeKind),
    Tree,
}

/// Adds the nodes of one file. `add_others` comes before those that are pieces of tree, whose kind
/// depends on the nodes in them.
pub(super) fn register_all<'a>(
    declarations: impl Iterator<Item = (&'a String, &'a Spanned<NodeDeclaration>)>,
    source: &Arc<Source>,
    port_types: &PortTypes,
    registry: &mut Registry,
    report: &mut Report,
    add_others: impl FnOnce(&mut Registry, &mut Report),
) {
    let (mut bodies, mut trees) = (BTreeMap::new(), BTreeMap::new());
    for (id, spanned) in declarations {
        if let Some(body) =
            register(&mut DeclarationReader { id, spanned, source, port_types, report }, registry)
        {
            bodies.insert(&**id, body);
            trees.insert(&**id, spanned);
        }
    }
    let mut with_others = registry.clone();
    add_others(&mut with_others, report);
    for id in inner_first(&bodies, report) {
        let (spanned, body) = (trees[id], bodies.remove(id));
        // The file's own nodes take the place of a library's.
        if registry.model(id).is_none() {
            with_others.remove(id);
        }
        body.into_iter().for_each(|body| {
            DeclarationReader { id, spanned, source, port_types, report }
                .register_tree(body, &mut with_others)
        });
    }
    *registry = with_others;
}

/// A piece of tree is only parsed, and given back.
fn register(reader: &mut DeclarationReader, registry: &mut Registry) -> Option<TreeNodeBody> {
    let declaration = &reader.spanned.value;
    let meanings = [
        ("action", &declaration.action, NodeMeaning::Ros(ros_nodes::ACTION, "action")),
        ("service", &declaration.service, NodeMeaning::Ros(ros_nodes::SERVICE, "service")),
        ("subscribe", &declaration.subscribe, NodeMeaning::Ros(ros_nodes::SUBSCRIBE, "topic")),
        ("publish", &declaration.publish, NodeMeaning::Ros(ros_nodes::PUBLISH, "topic")),
        ("log", &declaration.log, NodeMeaning::Ros(ros_nodes::LOG, "text")),
        ("script", &declaration.script, NodeMeaning::Script(NodeKind::Action)),
        ("condition", &declaration.condition, NodeMeaning::Script(NodeKind::Condition)),
        ("tree", &declaration.tree, NodeMeaning::Tree),
    ];
    let mut given =
        meanings.iter().filter_map(|(_, text, meaning)| Some((text.as_ref()?, *meaning)));
    let (Some((text, meaning)), None) = (given.next(), given.next()) else {
        let keys = listed(meanings.map(|(key, ..)| key));
        reader.refuse(reader.spanned, format!("`{}` needs exactly one of {keys}", reader.id));
        return None;
    };
    reader.check_types();
    let registered = match meaning {
        NodeMeaning::Ros(node, port) => {
            let (model, declared) = reader.ros_node(node, port, text);
            registry.builder(model, move |setup| declared.build(setup))
        }
        NodeMeaning::Script(kind) => {
            let (used, code) =
                (UsedNames::of(&text.value), reader.binding("script", &text.value, text));
            let (model, rules) = (reader.plain_model("a script", kind, &used), reader.rules(used));
            registry.builder(model, move |setup| Ok(build_script(setup, &code, &rules)))
        }
        NodeMeaning::Tree => return reader.tree_body(text),
    };
    registered.unwrap_or_else(|cause| reader.refuse(reader.spanned, cause));
    None
}
