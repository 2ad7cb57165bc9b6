//! A file's trees as JSON, subtrees not expanded.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::xml::{Document, Element};

#[derive(Serialize)]
pub(crate) struct Trees<'a> {
    trees: Vec<JsonTree<'a>>,
}

#[derive(Serialize)]
struct JsonTree<'a> {
    id: &'a str,
    root: Option<JsonNode<'a>>,
}

#[derive(Serialize)]
struct JsonNode<'a> {
    id: &'a str,
    name: &'a str,
    /// For a subtree, whose `id` is `SubTree`, `ID` is among them.
    ports: BTreeMap<&'a str, &'a str>,
    children: Vec<JsonNode<'a>>,
}

pub(crate) fn trees(document: &Document) -> Trees<'_> {
    let trees = document.trees().map(|tree| JsonTree {
        id: tree.value("ID").unwrap_or_default(),
        root: tree.children.first().map(node),
    });
    Trees { trees: trees.collect() }
}

fn node(element: &Element) -> JsonNode<'_> {
    let named = element.node_id().map_or(&*element.tag, |(id, _)| id);
    let ports = element.ports().chain(element.attribute("ID").filter(|_| element.is_subtree()));
    JsonNode {
        id: if element.is_subtree() { &element.tag } else { named },
        name: element.value("name").unwrap_or(named),
        ports: ports.map(|port| (&*port.name, &*port.value)).collect(),
        children: element.children.iter().map(node).collect(),
    }
}
