//! What each element is, and how large its tree would be: settled once, however many instances of
//! the tree there are, and before any is built.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::definitions::{Definitions, TreeDefinition};
use super::documents::ElementRef;
use super::registry::Factory;
use super::{Diagnostic, Registry, Report};
use crate::engine::{AttributeInfo, Dialect, ElementInfo, GUARDS, Model, NodeKind, nearest};
use crate::nodes::Origin;
use crate::xml::{Element, MAX_NESTING, Source, Span};

const MAX_NODES: u64 = 1_000_000;
// Each instance has its own compiled scripts and its own keys, so these bound its memory.
const MAX_SCRIPT_BYTES: u64 = 16 << 20;
const MAX_ATTRIBUTES: u64 = 4_000_000;
const MAX_ATTRIBUTE_BYTES: u64 = 128 << 20;

/// How strict a load is, and how much it looks at.
#[derive(Clone, Copy, Default)]
pub(crate) struct Checks {
    /// No tree is wanted. Unused trees are looked at too, and a model is as good as a node.
    pub is_check: bool,
    /// A node that nothing describes is only a warning.
    pub allow_unknown: bool,
    /// Warn of entries that nothing writes, and of nodes that can never run.
    pub lints: bool,
    /// Whether to warn of a node that only a model describes, and that a run would refuse.
    pub wants_meanings: bool,
}

pub(super) enum ElementKind {
    Registered(Factory),
    /// Known from a `TreeNodesModel` alone.
    Described,
    /// Reported already, or allowed.
    Unknown,
    SubTree {
        /// Its index, unless it is missing or recursive.
        tree: Option<usize>,
        /// Its `TreeNodesModel` entry.
        model: Option<ElementRef>,
    },
}

/// One element. Its [`ElementInfo`] has the same index.
pub(super) struct Planned {
    pub xml: ElementRef,
    pub kind: ElementKind,
    pub children: Vec<u32>,
}

pub(super) struct PlannedTree {
    /// Empty if it has none.
    pub id: String,
    /// `None` if it has no root, or was not wanted.
    pub root: Option<u32>,
    pub node_count: usize,
}

pub(super) struct Plan {
    pub trees: Vec<PlannedTree>,
    pub elements: Vec<Planned>,
    pub infos: Arc<Vec<ElementInfo>>,
}

/// A node and all below it, subtrees expanded.
#[derive(Clone, Copy, Default)]
struct TreeSize {
    nodes: u64,
    depth: usize,
    script_bytes: u64,
    attributes: u64,
    attribute_bytes: u64,
}

impl TreeSize {
    fn add_child(&mut self, child: TreeSize) {
        self.nodes = self.nodes.saturating_add(child.nodes);
        self.depth = self.depth.max(child.depth + 1);
        self.script_bytes = self.script_bytes.saturating_add(child.script_bytes);
        self.attributes = self.attributes.saturating_add(child.attributes);
        self.attribute_bytes = self.attribute_bytes.saturating_add(child.attribute_bytes);
    }

    fn past_limit(self) -> Option<String> {
        if self.depth > MAX_NESTING {
            Some(format!("is nested more than {MAX_NESTING} deep"))
        } else if self.nodes > MAX_NODES {
            Some("has more than 1,000,000 nodes".into())
        } else if self.script_bytes > MAX_SCRIPT_BYTES {
            Some("has more than 16 MiB of scripts".into())
        } else if self.attributes > MAX_ATTRIBUTES {
            Some("has more than 4,000,000 attributes".into())
        } else {
            (self.attribute_bytes > MAX_ATTRIBUTE_BYTES)
                .then(|| "has more than 128 MiB of attributes".into())
        }
    }
}

#[derive(Clone, Copy)]
enum Planning {
    NotStarted,
    Started,
    /// With its root, unless it has none.
    Done(Option<u32>, TreeSize),
}

pub(super) struct Planner<'a> {
    registry: &'a Registry,
    definitions: &'a Definitions<'a>,
    described: &'a HashMap<String, Arc<Model>>,
    checks: Checks,
    elements: Vec<Planned>,
    infos: Vec<ElementInfo>,
    trees: Vec<Planning>,
    /// The trees being planned, outermost first.
    open: Vec<&'a str>,
    /// The registry keeps its nodes in order, which is slower to search.
    factories: HashMap<&'a str, Option<&'a Factory>>,
    port_names: HashSet<Arc<str>>,
    subtree_models: HashMap<&'a str, Arc<Model>>,
    has_said_where_nodes_come_from: bool,
}

impl<'a> Planner<'a> {
    pub fn new(
        registry: &'a Registry,
        definitions: &'a Definitions<'a>,
        described: &'a HashMap<String, Arc<Model>>,
        checks: Checks,
    ) -> Self {
        let count = definitions.trees.iter().map(|tree| tree.element.count_below()).sum();
        Planner {
            registry,
            definitions,
            described,
            checks,
            elements: Vec::with_capacity(count),
            infos: Vec::with_capacity(count),
            trees: vec![Planning::NotStarted; definitions.trees.len()],
            open: Vec::new(),
            factories: HashMap::default(),
            port_names: HashSet::default(),
            subtree_models: HashMap::default(),
            has_said_where_nodes_come_from: false,
        }
    }

    /// Plans a tree and those that it uses, unless it is past a limit.
    pub fn plan(&mut self, tree: usize, report: &mut Report) -> Option<()> {
        let size = self.tree(tree, 0, report);
        let Some(excess) = size.past_limit() else { return Some(()) };
        let TreeDefinition { id, element, source, .. } = self.definitions.trees[tree];
        let message = format!("with its subtrees expanded, the tree `{id}` {excess}");
        report.add(Diagnostic::error("limit", source, element.span.clone(), message));
        None
    }

    pub fn finish(mut self) -> Plan {
        let trees = self.definitions.trees.iter().zip(self.trees).map(|(definition, progress)| {
            let (root, size) = match progress {
                Planning::Done(root, size) => (root, size),
                Planning::NotStarted | Planning::Started => (None, TreeSize::default()),
            };
            PlannedTree { id: definition.id.into(), root, node_count: size.nodes as usize }
        });
        self.infos.shrink_to_fit();
        Plan { trees: trees.collect(), elements: self.elements, infos: Arc::new(self.infos) }
    }

    fn tree(&mut self, index: usize, depth: usize, report: &mut Report) -> TreeSize {
        if let Planning::Done(_, size) = self.trees[index] {
            return size;
        }
        let tree = &self.definitions.trees[index];
        if tree.element.children.len() != 1 {
            report.add(wrong_root_count(tree));
        }
        self.trees[index] = Planning::Started;
        self.open.push(tree.id);
        let root =
            tree.element.children.first().map(|root| self.element(root, tree, depth, report));
        self.open.pop();
        let mut size = root.map_or(TreeSize::default(), |(_, size)| size);
        // Each instance gets the ports of the tree's model, too.
        for port in self
            .definitions
            .subtree_models
            .get(tree.id)
            .iter()
            .flat_map(|model| &model.get().children)
        {
            let bytes = port.attributes.iter().map(|attribute| attribute.value.len() as u64).sum();
            size.attributes = size.attributes.saturating_add(1);
            size.attribute_bytes = size.attribute_bytes.saturating_add(bytes);
        }
        self.trees[index] = Planning::Done(root.map(|(root, _)| root), size);
        size
    }

    fn element(
        &mut self,
        xml: &'a Element,
        tree: &'a TreeDefinition,
        depth: usize,
        report: &mut Report,
    ) -> (u32, TreeSize) {
        let (index, mut size) = self.describe(xml, tree, report);
        if depth == MAX_NESTING {
            return (index, size); // With the levels above it, this is past the limit.
        }
        if let ElementKind::SubTree { tree: Some(subtree), .. } = self.elements[index as usize].kind
        {
            size.add_child(self.tree(subtree, depth + 1, report));
            return (index, size);
        }
        let mut children = Vec::with_capacity(xml.children.len());
        for child in &xml.children {
            let (child, child_size) = self.element(child, tree, depth + 1, report);
            children.push(child);
            size.add_child(child_size);
        }
        self.elements[index as usize].children = children;
        (index, size)
    }

    /// Adds one element. Kept apart from the recursion, whose stack frames it would swell.
    #[inline(never)]
    fn describe(
        &mut self,
        xml: &'a Element,
        tree: &'a TreeDefinition,
        report: &mut Report,
    ) -> (u32, TreeSize) {
        let (kind, model) = self.identify(xml, tree, report);
        if !model.children.contains(&xml.children.len()) {
            report.add(wrong_child_count(xml, &model, tree.source));
        }
        let mut size = TreeSize { nodes: 1, depth: 1, ..TreeSize::default() };
        let mut attributes = Vec::with_capacity(xml.ports().count());
        attributes.extend(xml.ports().map(|port| {
            let is_script = matches!(&*port.name, "code" | "if" | "succeed_if")
                || port.name.starts_with('_') && GUARDS.iter().any(|(name, _)| *name == port.name);
            size.script_bytes += if is_script { port.value.len() as u64 } else { 0 };
            size.attribute_bytes += (port.name.len() + port.value.len()) as u64;
            AttributeInfo { name: self.port_name(&port.name), value: port.value.clone() }
        }));
        size.attributes = attributes.len() as u64;
        self.infos.push(ElementInfo {
            model,
            name: xml.value("name").filter(|name| !name.is_empty()).map(Into::into),
            attributes: attributes.into(),
            file: tree.source.name.clone(),
            line: tree.source.line_of(xml.span.start).0 as u32,
            dialect: tree.dialect,
        });
        self.elements.push(Planned {
            xml: ElementRef::new(tree.document, xml),
            kind,
            children: Vec::new(),
        });
        (self.elements.len() as u32 - 1, size)
    }

    fn port_name(&mut self, name: &str) -> Arc<str> {
        self.port_names.get(name).cloned().unwrap_or_else(|| {
            let name: Arc<str> = name.into();
            self.port_names.insert(name.clone());
            name
        })
    }

    fn identify(
        &mut self,
        xml: &'a Element,
        tree: &TreeDefinition,
        report: &mut Report,
    ) -> (ElementKind, Arc<Model>) {
        let unknown = |id: &str| {
            (
                ElementKind::Unknown,
                Arc::new(Model::new(id, NodeKind::Control).with_children(0..=usize::MAX)),
            )
        };
        let Some((id, span)) = xml.node_id() else {
            report.add(Diagnostic::error(
                "missing-id",
                tree.source,
                xml.span.clone(),
                format!("`<{}>` needs an `ID`", xml.tag),
            ));
            return unknown(&xml.tag);
        };
        let factory = *self.factories.entry(id).or_insert_with(|| self.registry.factories.get(id));
        // Version 3 also takes a tree's ID as a tag.
        let names_tree =
            factory.is_none() && tree.dialect == Dialect::V3 && self.definitions.find(id).is_some();
        if xml.is_subtree() || names_tree {
            let kind = ElementKind::SubTree {
                tree: self.subtree(id, span, tree, report),
                model: self.definitions.subtree_models.get(id).cloned(),
            };
            let model = self
                .subtree_models
                .entry(id)
                .or_insert_with(|| Arc::new(Model::new(id, NodeKind::SubTree)));
            return (kind, model.clone());
        }
        match (factory, self.described.get(id).filter(|_| self.checks.is_check)) {
            (Some(factory), described)
                if described.is_none_or(|model| describes(model, factory, tree.dialect)) =>
            {
                report_other_dialect(factory, span, tree, report);
                (ElementKind::Registered(factory.clone()), factory.model.clone())
            }
            (_, Some(model)) => {
                if factory.is_none() && self.checks.wants_meanings {
                    report.add(self.unknown_node(id, span, tree, report).error_if(false));
                }
                (ElementKind::Described, model.clone())
            }
            _ => {
                report.add(self.unknown_node(id, span, tree, report));
                unknown(id)
            }
        }
    }

    fn subtree(
        &self,
        id: &str,
        span: Span,
        tree: &TreeDefinition,
        report: &mut Report,
    ) -> Option<usize> {
        let Some(index) = self.definitions.find(id) else {
            let error = Diagnostic::error(
                "unknown-tree",
                tree.source,
                span,
                format!("there is no tree `{id}`"),
            );
            report.add(if report.wants_suggestions() {
                self.definitions.with_candidates(id, error)
            } else {
                error
            });
            return None;
        };
        if let Planning::Started = self.trees[index] {
            let cycle: Vec<_> =
                self.open.iter().skip_while(|open| **open != id).chain([&id]).copied().collect();
            let message = format!("the tree `{id}` contains itself: {}", cycle.join(" -> "));
            report.add(Diagnostic::error("recursive-subtree", tree.source, span, message));
            return None;
        }
        Some(index)
    }

    fn unknown_node(
        &mut self,
        id: &str,
        span: Span,
        tree: &TreeDefinition,
        report: &Report,
    ) -> Diagnostic {
        let error = Diagnostic::error(
            "unknown-node",
            tree.source,
            span,
            format!("there is no node `{id}`"),
        );
        let error = error.error_if(!self.checks.allow_unknown);
        if self.definitions.find(id).is_some() {
            return error.help(format!("did you mean `<SubTree ID=\"{id}\"/>`?"));
        }
        if self.described.contains_key(id) {
            return error.note("a `TreeNodesModel` describes it, but neither the config file nor Rust gives it a meaning".to_owned());
        }
        let proper = self
            .registry
            .factories
            .iter()
            .filter(|(_, factory)| !matches!(factory.origin, Some(Origin::Misspelt(_))));
        let ids = proper
            .map(|(id, _)| id)
            .chain(self.described.keys())
            .map(String::as_str)
            .chain(["SubTree"]);
        let similar = report.wants_suggestions().then(|| nearest(id, ids)).flatten();
        if similar.is_some() || std::mem::replace(&mut self.has_said_where_nodes_come_from, true) {
            return error.suggest(similar);
        }
        error.note("declare it in a config file (`--config`, `config_file`), or in Rust".to_owned())
    }
}

/// Whether a model in the file is of `factory`, and not of the user's own node with the same ID.
fn describes(model: &Model, factory: &Factory, dialect: Dialect) -> bool {
    match factory.origin {
        None | Some(Origin::Both | Origin::Misspelt(_)) => true,
        Some(Origin::V4) => dialect == Dialect::V4,
        Some(Origin::V3(_)) => dialect == Dialect::V3,
        Some(Origin::Tickwood) => {
            model.ports.iter().all(|port| factory.model.port(&port.name).is_some())
        }
    }
}

fn report_other_dialect(factory: &Factory, span: Span, tree: &TreeDefinition, report: &mut Report) {
    let id = &factory.model.id;
    let (message, help) = match (factory.origin, tree.dialect) {
        (Some(Origin::V3(successor)), Dialect::V4) => {
            (format!("`{id}` is of version 3"), format!("version 4 has {successor}"))
        }
        (Some(Origin::V4), Dialect::V3) => {
            (format!("`{id}` is of version 4"), "this file is of version 3".into())
        }
        (Some(Origin::Misspelt(proper)), _) => {
            (format!("`{id}` is an old spelling"), format!("write `{proper}`"))
        }
        _ => return,
    };
    report.add(Diagnostic::warning("other-dialect", tree.source, span, message).help(help));
}

fn wrong_root_count(tree: &TreeDefinition) -> Diagnostic {
    let Element { children, span, .. } = tree.element;
    let message = format!("a `BehaviorTree` takes one child, and this has {}", children.len());
    let error = Diagnostic::error("child-count", tree.source, span.clone(), message);
    error.help((children.len() > 1).then(|| "put them in a `Sequence`".into()))
}

fn wrong_child_count(xml: &Element, model: &Model, source: &Arc<Source>) -> Diagnostic {
    let wanted = match (*model.children.start(), *model.children.end()) {
        (0, 0) => "no children".into(),
        (1, 1) => "one child".into(),
        (1, usize::MAX) => "one child or more".into(),
        (least, usize::MAX) => format!("{least} children or more"),
        (least, most) if least == most => format!("{least} children"),
        (least, most) => format!("{least} to {most} children"),
    };
    let id = if model.kind == NodeKind::SubTree { &*xml.tag } else { &model.id };
    let message = format!("`{id}` takes {wanted}, and this has {}", xml.children.len());
    Diagnostic::error("child-count", source, xml.span.clone(), message)
}
