//! What each element is, and how large its tree would be: settled once, however many instances of
//! the tree there are, and before any is built.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::definitions::{Definitions, TreeDefinition};
use super::documents::ElementRef;
use super::plan_errors::{
    how_to_declare, report_other_dialect, wrong_child_count, wrong_root_count,
};
use super::registry::Factory;
use super::tree_node::Placeholder;
use super::tree_size::TreeSize;
use super::{Diagnostic, Registry, Report};
use crate::engine::{AttributeInfo, Dialect, ElementInfo, GUARDS, Model, NodeKind, nearest};
use crate::nodes::Origin;
use crate::xml::{Element, MAX_NESTING, Span};

/// Past the limit on nodes, so that `<Children/>` twice in each of many levels fills no memory.
const MAX_CHILDREN: usize = 1_000_000;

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
    /// The file is among the config file's `trees`, so it needs no main tree.
    pub is_offered: bool,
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
    /// The element whose piece of tree it is written in, if any.
    pub holder: Option<u32>,
}

/// Where elements are written: in a tree, or in one use of a node that is a piece of tree.
struct Site<'a> {
    tree: TreeDefinition<'a>,
    /// That use, and its children.
    caller: Option<(u32, Vec<Sited<'a>>)>,
}

type Sited<'a> = (&'a Element, Rc<Site<'a>>);

/// The children of `xml`, with those of the caller in place of what stands for them.
fn children_of<'a>(xml: &'a Element, site: &Rc<Site<'a>>) -> Vec<Sited<'a>> {
    let mut children = Vec::with_capacity(xml.children.len());
    for child in &xml.children {
        match site.caller.as_ref().and_then(|(_, given)| Some((Placeholder::of(child)?, given))) {
            Some((Placeholder::All, given)) => children.extend_from_slice(given),
            Some((Placeholder::One(index), given)) => {
                children.extend(index.and_then(|index| given.get(index)).cloned())
            }
            None => children.push((child, site.clone())),
        }
        if children.len() > MAX_CHILDREN {
            break;
        }
    }
    children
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
    /// The advice on unknown nodes that has been given.
    advice: HashSet<String>,
    /// All that has been planned within pieces of tree, each use of which is planned anew.
    expanded: TreeSize,
    is_expanding: bool,
}

impl<'a> Planner<'a> {
    pub fn new(
        registry: &'a Registry,
        definitions: &'a Definitions<'a>,
        described: &'a HashMap<String, Arc<Model>>,
        checks: Checks,
    ) -> Self {
        let count =
            definitions.own_trees().map(|tree| definitions.trees[tree].element.count_below()).sum();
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
            advice: HashSet::default(),
            expanded: TreeSize::default(),
            is_expanding: false,
        }
    }

    /// Plans a tree and those that it uses, unless it is past a limit.
    pub fn plan(&mut self, tree: usize, report: &mut Report) -> Option<()> {
        let size = self.tree(tree, 0, report);
        let Some(excess) = size.past_limit().or(self.expanded.past_limit()) else {
            return Some(());
        };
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
        self.definitions.doubts(index).for_each(|doubt| report.add(doubt.clone()));
        let site = Rc::new(Site { tree: *tree, caller: None });
        let root =
            tree.element.children.first().map(|root| self.element((root, site), depth, report));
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
        (xml, site): Sited<'a>,
        depth: usize,
        report: &mut Report,
    ) -> (u32, TreeSize) {
        let (mut written, was_expanding) = (children_of(xml, &site), self.is_expanding);
        let (index, mut size) = self.describe(xml, &site, written.len(), report);
        if depth == MAX_NESTING {
            return (index, size); // With the levels above it, this is past the limit.
        }
        match self.elements[index as usize].kind {
            ElementKind::SubTree { tree: Some(subtree), .. } => {
                size.add_child(self.tree(subtree, depth + 1, report));
                return (index, size);
            }
            ElementKind::Registered(Factory { body: Some(_), .. }) => {
                (written, self.is_expanding) = (self.body(index, written), true);
            }
            _ => {}
        }
        let mut children = Vec::with_capacity(written.len());
        for child in written {
            if self.is_expanding && self.expanded.past_limit().is_some() {
                break;
            }
            let (child, child_size) = self.element(child, depth + 1, report);
            children.push(child);
            size.add_child(child_size);
        }
        (self.elements[index as usize].children, self.is_expanding) = (children, was_expanding);
        (index, size)
    }

    /// What is below one use of a node that is a piece of tree, in place of its children.
    #[inline(never)]
    fn body(&mut self, index: u32, children: Vec<Sited<'a>>) -> Vec<Sited<'a>> {
        let factory = self.registry.factories.get(&self.infos[index as usize].model.id);
        let Some(document) = factory.and_then(|factory| Some(&factory.body.as_ref()?.document))
        else {
            return children;
        };
        let (element, source) = (&document.root, &document.source);
        let tree = TreeDefinition { id: "", element, document, source, dialect: Dialect::V4 };
        children_of(element, &Rc::new(Site { tree, caller: Some((index, children)) }))
    }

    /// Adds one element. Kept apart from the recursion, whose stack frames it would swell.
    #[inline(never)]
    fn describe(
        &mut self,
        xml: &'a Element,
        site: &Site<'a>,
        child_count: usize,
        report: &mut Report,
    ) -> (u32, TreeSize) {
        let (tree, holder) = (&site.tree, site.caller.as_ref().map(|(holder, _)| *holder));
        let (kind, model) = self.identify(xml, tree, report);
        if !model.children.contains(&child_count) {
            report.add(wrong_child_count(xml, child_count, &model, tree.source));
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
        if self.is_expanding {
            self.expanded.add_child(size);
        }
        self.infos.push(ElementInfo {
            model,
            name: xml.value("name").filter(|name| !name.is_empty()).map(Into::into),
            attributes: attributes.into(),
            file: tree.source.name.clone(),
            line: tree.source.line_of(xml.span.start).0 as u32,
            dialect: tree.dialect,
            holds_tree: matches!(
                kind,
                ElementKind::SubTree { .. }
                    | ElementKind::Registered(Factory { body: Some(_), .. })
            ),
        });
        self.elements.push(Planned {
            xml: ElementRef::new(tree.document, xml),
            kind,
            children: Vec::new(),
            holder,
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
                    report.add(self.unknown_node(xml, id, span, tree, report).error_if(false));
                }
                (ElementKind::Described, model.clone())
            }
            _ => {
                report.add(self.unknown_node(xml, id, span, tree, report));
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
        xml: &Element,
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
        if let Some(model) = self.described.get(id) {
            return error.note(format!(
                "a `TreeNodesModel` only describes it; {}",
                how_to_declare(xml, Some(model.kind))
            ));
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
        let advice = Some(how_to_declare(xml, None))
            .filter(|advice| similar.is_none() && self.advice.insert(advice.clone()));
        error.suggest(similar).note(advice)
    }
}

/// Whether a model in the file is of `factory`, and not of the user's own node with the same ID.
pub(super) fn describes(model: &Model, factory: &Factory, dialect: Dialect) -> bool {
    match factory.origin {
        None | Some(Origin::Both | Origin::Misspelt(_)) => true,
        Some(Origin::V4) => dialect == Dialect::V4,
        Some(Origin::V3(_)) => dialect == Dialect::V3,
        Some(Origin::Tickwood) => {
            model.ports.iter().all(|port| factory.model.port(&port.name).is_some())
        }
    }
}
