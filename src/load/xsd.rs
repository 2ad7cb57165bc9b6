//! An XML Schema 1.0 of version 4 tree files, for editors.
//!
//! A port takes any text, since that may be a `{key}` or a constant's name. Elements are mixed, or
//! a leaf could not hold so much as a line break.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::plan::describes;
use super::{Documents, Registry, described};
use crate::engine::{Dialect, Direction, GUARDS, Guard, Model, Port, UnlistedPorts};
use crate::xml::{Element, is_plain_name};

/// The names of the schema's own groups. A node's element is local, so no ID can clash with them.
const NODE: &str = "node";
const COMMON: &str = "common";

/// What Groot2 and other editors leave on a node. The loader ignores any name that begins with `_`,
/// which a schema cannot say.
const EDITORS_ATTRIBUTES: [&str; 4] = ["_description", "_uid", "_fullpath", "_collapsed"];

impl Registry {
    /// The schema of these nodes, with those that `documents` describe and the trees that they offer.
    pub(crate) fn xml_schema(&self, documents: &Documents) -> String {
        let added = || self.groups.iter().flatten();
        let described = added().flat_map(|it| described::models(it)).chain(documents.models());
        let described = Vec::from_iter(described);
        let is_own = |model: &&Model| {
            self.factories
                .get(&model.id)
                .is_none_or(|factory| !describes(model, factory, Dialect::V4))
        };
        let all = self.models().chain(described.iter().map(|model| &**model).filter(is_own));
        let models = BTreeMap::from_iter(all.map(|model| (&*model.id, model)));
        let models = Vec::from_iter(models.into_values());

        let offered = documents.offered.iter().flat_map(|(group, _)| group);
        let trees = added().chain(offered).flat_map(|document| document.trees());
        let trees = BTreeSet::from_iter(trees.filter_map(|tree| Some(tree.value("ID")?.trim())));

        let others = [subtree("SubTree", &trees), subtree("SubTreePlus", &trees)];
        let others = Vec::from_iter(long_forms(&models).into_iter().chain(others));
        let has_tag = |model: &&&Model| {
            is_plain_name(&model.id) && others.iter().all(|it| it.value("name") != Some(&model.id))
        };
        let own = Vec::from_iter(models.iter().filter(has_tag).map(|model| node(model)));
        let nodes = xs("group", [xs("choice", own.into_iter().chain(others))]).with("name", NODE);
        let schema = xs("schema", [root(), nodes, common_attributes()]);
        schema.with("xmlns:xs", "http://www.w3.org/2001/XMLSchema").to_xml()
    }
}

fn root() -> Element {
    let version = attribute("BTCPP_format", "The version of the format.", suggesting(["4"]));
    let main = attribute("main_tree_to_execute", "The ID of the tree to run.", None);
    let tree = [children(&(1..=1)), attribute("ID", "The tree's name.", None), any_attribute()];
    let include = [
        required(attribute("path", "The file, relative to this one or to `ros_pkg`.", None)),
        attribute("ros_pkg", "The package whose share folder has the file.", None),
        any_attribute(),
    ];
    let anything = repeated(xs("any", []).with("processContents", "skip"), &(0..=usize::MAX));
    let models = [xs("sequence", [anything]), any_attribute()];
    let parts = [
        element("BehaviorTree", "A tree, which holds one node.", tree),
        element("include", "Adds the trees of another file.", include),
        element("TreeNodesModel", "Describes nodes, for Groot2 and `tickwood check`.", models),
    ];
    let parts = repeated(xs("choice", parts), &(0..=usize::MAX));
    element("root", "A file of behavior trees.", [parts, version, main, any_attribute()])
}

fn common_attributes() -> Element {
    let name = attribute("name", "The name of this node in logs, viewers and tests.", None);
    let guards = GUARDS.map(|(name, guard)| attribute(name, meaning_of(guard), None));
    let ignored = EDITORS_ATTRIBUTES.map(|name| attribute(name, "", None));
    let all = [name].into_iter().chain(guards).chain(ignored);
    xs("attributeGroup", all).with("name", COMMON)
}

fn meaning_of(guard: Guard) -> &'static str {
    match guard {
        Guard::FailureIf => "A script. If it is true, the node fails and does not start.",
        Guard::SuccessIf => "A script. If it is true, the node succeeds and does not start.",
        Guard::SkipIf => "A script. If it is true, the node is skipped.",
        Guard::While => "A script. Once it is false, the node is halted and skipped.",
        Guard::OnSuccess => "A script that runs when the node succeeds.",
        Guard::OnFailure => "A script that runs when the node fails.",
        Guard::Post => "A script that runs when the node succeeds or fails.",
        Guard::OnHalted => "A script that runs when the node is halted.",
    }
}

/// The element whose tag is the node's ID.
fn node(model: &Model) -> Element {
    // A `TreeNodesModel` may list anything as a port, and twice.
    let mut taken = BTreeSet::from_iter(["name", "ID"].into_iter().chain(EDITORS_ATTRIBUTES));
    taken.extend(GUARDS.map(|(name, _)| name));
    let (ports, unnameable): (Vec<_>, Vec<_>) = (model.ports.iter())
        .filter(|port| taken.insert(&port.name))
        .partition(|port| is_plain_name(&port.name));
    let mut content = vec![children(&model.children)];
    content.extend(ports.into_iter().map(port));
    if let UnlistedPorts::Named(names) = model.unlisted_ports {
        content.extend(names.iter().map(|name| attribute(name, "An older name of a port.", None)));
    }
    content.extend([attribute("ID", "", None), common()]);
    if matches!(model.unlisted_ports, UnlistedPorts::Any) || !unnameable.is_empty() {
        content.push(any_attribute());
    }
    element(&model.id, &model.description, content)
}

fn port(port: &Port) -> Element {
    let direction = match port.direction {
        Direction::Input => "input",
        Direction::Output => "output",
        Direction::InOut => "input and output",
    };
    let default = port.default.iter().filter(|text| !text.is_empty());
    let default: String = default.map(|text| format!(", default `{text}`")).collect();
    let text = format!("{} ({direction}, {}{default})", port.description, port.type_name);
    let values = match (port.direction, &*port.type_name) {
        (Direction::Input, "bool") => suggesting(["true", "false"]),
        (Direction::Input, "NodeStatus") => {
            suggesting(["SUCCESS", "FAILURE", "RUNNING", "SKIPPED"])
        }
        _ => None,
    };
    let attribute = attribute(&port.name, text.trim_start(), values);
    if port.required && port.default.is_none() { required(attribute) } else { attribute }
}

/// `<Action ID="Drive"/>` and its kin. Version 1.0 cannot make the ports depend on the ID.
fn long_forms(models: &[&Model]) -> [Element; 4] {
    let forms = [
        ("Action", 0..=0),
        ("Condition", 0..=0),
        ("Decorator", 1..=1),
        ("Control", 1..=usize::MAX),
    ];
    forms.map(|(tag, counts)| {
        let fits = |model: &&&Model| {
            model.children.start() <= counts.end() && counts.start() <= model.children.end()
        };
        let ids = one_of(models.iter().filter(fits).map(|it| (&*it.id, &*it.description)));
        let id = required(attribute("ID", "Which node this is.", Some(ids)));
        element(
            tag,
            "The node that `ID` names.",
            [children(&counts), id, common(), any_attribute()],
        )
    })
}

fn subtree(tag: &str, trees: &BTreeSet<&str>) -> Element {
    let id = required(attribute("ID", "Which tree to run.", suggesting(trees.iter().copied())));
    let text = "Runs another tree. Each other attribute gives one of that tree's entries.";
    let shares = "Whether the tree shares its caller's entries.";
    let shares = attribute("_autoremap", shares, suggesting(["true", "false"]));
    element(tag, text, [id, shares, common(), any_attribute()])
}

fn xs(tag: &str, children: impl IntoIterator<Item = Element>) -> Element {
    Element { children: children.into_iter().collect(), ..Element::new(&format!("xs:{tag}")) }
}

fn documentation(text: &str) -> Option<Element> {
    let inner = Element { text: text.into(), ..xs("documentation", []) };
    (!text.is_empty()).then(|| xs("annotation", [inner]))
}

fn element(name: &str, text: &str, content: impl IntoIterator<Item = Element>) -> Element {
    let content = xs("complexType", content).with("mixed", "true");
    xs("element", documentation(text).into_iter().chain([content])).with("name", name)
}

fn children(counts: &RangeInclusive<usize>) -> Element {
    let nodes = (*counts.end() > 0).then(|| repeated(xs("group", []).with("ref", NODE), counts));
    xs("sequence", nodes)
}

fn repeated(particle: Element, counts: &RangeInclusive<usize>) -> Element {
    // A validator makes a copy of all nodes for each count.
    const MOST_COUNTED: usize = 16;
    let most =
        if *counts.end() > MOST_COUNTED { "unbounded".into() } else { counts.end().to_string() };
    particle
        .with("minOccurs", MOST_COUNTED.min(*counts.start()).to_string())
        .with("maxOccurs", most)
}

/// With no `values`, it takes any text.
fn attribute(name: &str, text: &str, values: Option<Element>) -> Element {
    xs("attribute", documentation(text).into_iter().chain(values)).with("name", name)
}

fn required(attribute: Element) -> Element {
    attribute.with("use", "required")
}

fn common() -> Element {
    xs("attributeGroup", []).with("ref", COMMON)
}

fn any_attribute() -> Element {
    xs("anyAttribute", []).with("processContents", "skip")
}

/// These values alone, each with its description.
fn one_of<'a>(values: impl Iterator<Item = (&'a str, &'a str)>) -> Element {
    let values =
        values.map(|(value, text)| xs("enumeration", documentation(text)).with("value", value));
    xs("simpleType", [xs("restriction", values).with("base", "xs:token")])
}

/// Any text, with these values for an editor to offer.
fn suggesting<'a>(values: impl IntoIterator<Item = &'a str>) -> Option<Element> {
    let mut values = values.into_iter().map(|value| (value, "")).peekable();
    values.peek()?;
    Some(xs("simpleType", [xs("union", [one_of(values)]).with("memberTypes", "xs:string")]))
}
