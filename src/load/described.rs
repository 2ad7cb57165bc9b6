//! Nodes that a `<TreeNodesModel>` describes. They are enough to check a tree, but not to run it.

use std::sync::Arc;

use crate::engine::{Direction, Model, NodeKind, Port, Value};
use crate::xml::{Document, Element};

pub(super) fn models(document: &Document) -> impl Iterator<Item = Arc<Model>> {
    document.models().filter_map(|entry| {
        let kind = NodeKind::named(&entry.tag).filter(|kind| *kind != NodeKind::SubTree)?;
        Some(Arc::new(Model {
            ports: entry
                .children
                .iter()
                .filter_map(|it| Some(port(it)?.described(&it.text)))
                .collect(),
            ..Model::new(entry.node_id()?.0, kind)
        }))
    })
}

/// The ports of one entry of a model.
pub(super) fn ports(entry: &Element) -> impl Iterator<Item = Port> {
    entry.children.iter().filter_map(port)
}

fn port(element: &Element) -> Option<Port> {
    let direction = match &*element.tag {
        "input_port" => Direction::Input,
        "output_port" => Direction::Output,
        "inout_port" | "bidirectional_port" => Direction::InOut,
        _ => return None,
    };
    // The type is free text, in C++ spelling by custom.
    let typed: fn(String, Direction) -> Port =
        match element.value("type").unwrap_or_default().trim() {
            "bool" => Port::new::<bool>,
            "int" | "int32_t" => Port::new::<i32>,
            "unsigned" | "unsigned int" | "uint32_t" => Port::new::<u32>,
            "double" | "float" => Port::new::<f64>,
            _ => Port::new::<Value>,
        };
    let port = typed(element.value("name")?.into(), direction);
    Some(Port { default: element.value("default").map(String::from), ..port })
}
