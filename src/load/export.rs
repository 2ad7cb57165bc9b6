//! XML for other programs: the node models, and a loaded tree with its subtrees expanded.

use std::iter::Peekable;

use super::Registry;
use crate::engine::{Direction, Model, NodeInfo, Tree};
use crate::nodes::Origin;
use crate::xml::Element;

impl Registry {
    /// The `TreeNodesModel` file for Groot2's editor: every node that BehaviorTree.CPP lacks.
    pub fn models_xml(&self) -> String {
        let added = self
            .factories
            .values()
            .filter(|factory| matches!(factory.origin, None | Some(Origin::Tickwood)));
        root([models(added.map(|factory| &*factory.model))]).to_xml()
    }

    /// `tree` as Groot2's monitor wants it: a `BehaviorTree` for each subtree instance, the main
    /// one first, with a `_uid` on each node, and then all models.
    pub fn describe(&self, tree: &Tree) -> String {
        let mut instances = Vec::new();
        let mut nodes = tree.nodes().map(|(node, _)| node).peekable();
        instance(tree.id(), String::new(), &mut nodes, &mut instances);
        let mut models = models(self.models());
        let place = models.children.partition_point(|model| model.value("ID") < Some("SubTree"));
        models.children.insert(place, subtree_model());
        root(instances.into_iter().chain([models])).to_xml()
    }
}

fn root(children: impl IntoIterator<Item = Element>) -> Element {
    Element {
        children: children.into_iter().collect(),
        ..Element::new("root").with("BTCPP_format", "4")
    }
}

/// Groot2 forbids dots in the names of ports.
fn exported(port: &str) -> String {
    port.replace('.', "__")
}

fn models<'a>(models: impl Iterator<Item = &'a Model>) -> Element {
    let entry = |model: &Model| {
        let ports = model.ports.iter().map(|port| {
            let tag = match port.direction {
                Direction::Input => "input_port",
                Direction::Output => "output_port",
                Direction::InOut => "inout_port",
            };
            let element =
                Element::new(tag).with("name", exported(&port.name)).with("type", &port.type_name);
            let element = port
                .default
                .iter()
                .fold(element, |element, default| element.with("default", default));
            Element { text: port.description.clone(), ..element }
        });
        let metadata = (!model.description.is_empty()).then(|| Element {
            children: vec![Element::new("Metadata").with("description", &model.description)],
            ..Element::new("MetadataFields")
        });
        Element {
            children: ports.chain(metadata).collect(),
            ..Element::new(model.kind.as_str()).with("ID", &model.id)
        }
    };
    Element { children: models.map(entry).collect(), ..Element::new("TreeNodesModel") }
}

/// No node of the registry's, but BehaviorTree.CPP lists it with them.
fn subtree_model() -> Element {
    let port = Element::new("input_port").with("name", "_autoremap").with("type", "bool");
    let children = vec![port.with("default", "false")];
    Element { children, ..Element::new("SubTree").with("ID", "SubTree") }
}

/// Takes the nodes of one tree instance from `nodes`, which come depth first.
fn instance<'a>(
    id: &str,
    path: String,
    nodes: &mut Peekable<impl Iterator<Item = NodeInfo<'a>>>,
    instances: &mut Vec<Element>,
) {
    let position = instances.len();
    instances.push(Element::new("BehaviorTree").with("ID", id).with("_fullpath", path));
    if let Some(root) = nodes.next() {
        instances[position].children = vec![expanded(root, nodes, instances)];
    }
}

fn expanded<'a>(
    node: NodeInfo<'a>,
    nodes: &mut Peekable<impl Iterator<Item = NodeInfo<'a>>>,
    instances: &mut Vec<Element>,
) -> Element {
    let mut element = alone(node);
    if node.holds_tree() {
        instance(node.id(), node.instance_path(), nodes, instances);
    }
    while let Some(child) =
        nodes.next_if(|next| next.parent().is_some_and(|parent| parent.uid() == node.uid()))
    {
        element.children.push(expanded(child, nodes, instances));
    }
    element
}

/// A node without its children, with the defaults of its ports filled in.
fn alone(node: NodeInfo) -> Element {
    let is_tag = node.id().starts_with(char::is_alphabetic)
        && node.id().chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    let element = match node.kind() {
        _ if node.holds_tree() => {
            Element::new("SubTree").with("ID", node.id()).with("_fullpath", node.instance_path())
        }
        _ if is_tag => Element::new(node.id()).with("name", node.name()),
        kind => Element::new(kind.as_str()).with("ID", node.id()).with("name", node.name()),
    };
    let defaults =
        node.model().ports.iter().filter_map(|port| Some((&*port.name, port.default.as_deref()?)));
    node.attributes().chain(defaults).fold(
        element.with("_uid", node.uid().to_string()),
        |element, (name, value)| {
            let name = exported(name);
            if element.attribute(&name).is_some() { element } else { element.with(&name, value) }
        },
    )
}
