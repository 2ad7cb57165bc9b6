//! From the plan to nodes, one for each instance of each element.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use foldhash::{HashMap, HashSet};

use super::blocking_guards::{BlockingCall, blocking_calls};
use super::plan::{ElementKind, Plan, Planned};
use super::registry::Factory;
use super::subtree::{open_body_scope, open_scope};
use super::{Checks, Diagnostic, Report};
use crate::engine::{
    Access, Behavior, Binder, Dialect, Direction, GUARDS, Guard, Guards, Mention, Node, NodeKind,
    Pace, Place, Placement, Problem, Result, ScopeId, Setup, entry_named, from_panic, listed,
    nearest,
};
use crate::nodes::PassThrough;
use crate::script::{Locals, Script, Use};
use crate::xml::Span;

/// One instance of a tree, or of a piece of one.
#[derive(Clone, Copy)]
struct Instance {
    /// The uid of the node that holds it, or 0.
    holder: u32,
    scope: ScopeId,
}

pub(super) struct Builder<'a> {
    plan: &'a Plan,
    checks: Checks,
    resource: Option<&'a mut dyn Any>,
    report: &'a mut Report,
    pub binder: Binder,
    pub placements: Vec<Placement>,
    paces: Vec<Pace>,
    /// By element, the instance that is being built of each node that is a piece of tree.
    bodies: HashMap<u32, Instance>,
    /// For each tree, whether it has been built. Only the main tree builds a subtree again.
    is_built: Vec<bool>,
    repeats_subtrees: bool,
    /// For each element, whether it has had an error, which more instances would only repeat.
    has_failed: Vec<bool>,
    /// The message and note of each problem in a declaration that has been reported.
    declared_problems: HashSet<(String, Option<String>)>,
}

impl<'a> Builder<'a> {
    pub fn new(
        plan: &'a Plan,
        checks: Checks,
        binder: Binder,
        resource: Option<&'a mut dyn Any>,
        report: &'a mut Report,
    ) -> Self {
        Builder {
            plan,
            checks,
            resource,
            report,
            binder,
            placements: Vec::new(),
            paces: Vec::new(),
            bodies: HashMap::default(),
            is_built: vec![false; plan.trees.len()],
            repeats_subtrees: true,
            has_failed: vec![false; plan.elements.len()],
            declared_problems: HashSet::default(),
        }
    }

    /// Makes room for that many nodes, and for about as many slots.
    pub fn reserve(&mut self, node_count: usize) {
        self.placements.reserve_exact(node_count);
        self.paces.reserve_exact(node_count);
        self.binder.blackboard.reserve(node_count);
    }

    pub fn main_tree(&mut self, tree: usize, scope: ScopeId) -> Option<Node> {
        self.tree(tree, 0, Instance { holder: 0, scope })
    }

    /// Builds a tree, unless the main one uses it, only to find its mistakes.
    pub fn other_tree(&mut self, tree: usize) {
        self.repeats_subtrees = false;
        if !self.is_built[tree] {
            let scope = self.binder.blackboard.add_scope(None, false);
            self.tree(tree, self.placements.len() as u32, Instance { holder: 0, scope });
        }
    }

    fn tree(&mut self, tree: usize, parent: u32, instance: Instance) -> Option<Node> {
        let was_built = std::mem::replace(&mut self.is_built[tree], true);
        let root = self.plan.trees[tree].root.filter(|_| self.repeats_subtrees || !was_built)?;
        Some(self.node(root, parent, instance))
    }

    /// `tree` is the instance of the `BehaviorTree` that it is below.
    fn node(&mut self, element: u32, parent: u32, tree: Instance) -> Node {
        let (index, planned) =
            (self.placements.len() as u32, &self.plan.elements[element as usize]);
        let Instance { holder, scope } = planned.holder.map_or(tree, |holder| self.bodies[&holder]);
        self.placements.push(Placement { element, parent, holder, scope });
        let (behavior, scope) = self.behavior(element, scope);
        let usual = if behavior.may_run { Pace::MayRun } else { Pace::Instant };
        self.paces.push(self.binder.pace.take().unwrap_or(usual));
        let (inner, mut children) =
            (Instance { holder: index + 1, scope }, Vec::with_capacity(planned.children.len()));
        match planned.kind {
            ElementKind::SubTree { tree: Some(subtree), .. } => {
                children =
                    self.tree(subtree, index, inner).map_or_else(Vec::new, |root| vec![root]);
            }
            ElementKind::Registered(Factory { body: Some(_), .. }) => {
                self.bodies.extend([(element, inner)])
            }
            _ => {}
        }
        for child in &planned.children {
            children.push(self.node(*child, index, tree));
        }
        Node::new(index, behavior, children)
    }

    /// One instance's behavior, and the scope below it. Kept apart from the recursion, whose stack
    /// frames it would swell.
    #[inline(never)]
    fn behavior(&mut self, element: u32, scope: ScopeId) -> (Behavior, ScopeId) {
        let (planned, info) =
            (&self.plan.elements[element as usize], &self.plan.infos[element as usize]);
        // It also stands in for what cannot be built, in a tree that will never be ticked.
        let pass_through = || Behavior::decorator(PassThrough);
        if self.has_failed[element as usize] {
            return (pass_through(), scope);
        }
        self.binder.element = element;
        self.binder.claimed.clear();
        self.binder.claimed.resize(info.attributes.len(), false);
        let setup = &mut Setup {
            binder: &mut self.binder,
            element: info,
            scope,
            child_count: planned.children.len(),
            resource: self.resource.as_deref_mut(),
        };
        let mut inner_scope = scope;
        let behavior = match &planned.kind {
            ElementKind::Registered(Factory { body: Some(body), .. }) => {
                require_ports(setup);
                inner_scope = open_body_scope(setup, body);
                None
            }
            ElementKind::Registered(factory) => built(setup, &*factory.build),
            ElementKind::SubTree { model, .. } => {
                let model = model.as_ref().map(|model| model.get());
                inner_scope = open_scope(setup, planned.xml.get(), model);
                None
            }
            ElementKind::Described => {
                bind_described(setup);
                None
            }
            ElementKind::Unknown => {
                assume_ports_are_written(setup);
                None
            }
        };
        setup.binder.sees_shared_keys = false;
        let mut behavior = with_guards(setup, behavior.unwrap_or_else(pass_through));
        behavior.sends_goals = std::mem::take(&mut setup.binder.sends_goals);
        // A model in a file is often older than the node.
        check_attributes(
            setup,
            !(self.checks.allow_unknown && matches!(planned.kind, ElementKind::Described)),
            self.report.wants_suggestions(),
        );
        if !self.binder.problems.is_empty() {
            self.report_problems(element);
        }
        (behavior, inner_scope)
    }

    fn report_problems(&mut self, element: u32) {
        let planned = &self.plan.elements[element as usize];
        for Problem { is_error, code, message, place, label, note, is_declared } in
            self.binder.problems.drain(..)
        {
            self.has_failed[element as usize] |= is_error;
            if self.report.is_full(is_error)
                || is_declared && !self.declared_problems.insert((message.clone(), note.clone()))
            {
                continue;
            }
            let diagnostic =
                Diagnostic::error(code, planned.xml.source(), span_of(&place, planned), message);
            self.report.add(diagnostic.error_if(is_error).help(label).note(note));
        }
    }

    /// Warns of each entry that the trees built so far read, and that nothing gives a value.
    pub fn report_unwritten_entries(&mut self) {
        for read in self.binder.unwritten_entries() {
            if self.report.is_full(false) {
                return;
            }
            let key = self.binder.blackboard.name_of(read.slot);
            let planned = &self.plan.elements[read.element as usize];
            let message = if self.binder.is_overwritten(read.slot) {
                format!("entry `{key}` is never created: `=` needs it to exist, and `:=` does not")
            } else {
                format!("entry `{key}` is read but never written")
            };
            let warning = Diagnostic::warning(
                "unwritten-entry",
                planned.xml.source(),
                span_of(&read.place, planned),
                message,
            );
            let similar = self
                .report
                .wants_suggestions()
                .then(|| nearest(key, self.binder.settable_keys()))
                .flatten();
            let note = if let Some(origin) = &read.origin {
                origin
            } else if self.binder.blackboard.is_root_entry(read.slot) {
                "a parameter, the config file or the host program has to set it"
            } else if planned.holder.is_some() {
                "it is the piece of tree's own: make it one of the node's `ports`"
            } else if key.starts_with('_') {
                "it is the subtree's own: a key that begins with `_` cannot be remapped"
            } else {
                "it is the subtree's own: remap it in the `SubTree` element"
            };
            self.report.add(warning.suggest(similar).note(note.to_owned()));
        }
    }

    /// Warns of each `succeed_if` in which an entry takes the place of a port.
    pub fn report_hidden_ports(&mut self) {
        for Mention { slot, element, place, .. } in &self.binder.hiding_entries {
            if self.binder.can_be_set(*slot) {
                let (planned, key) =
                    (&self.plan.elements[*element as usize], self.binder.blackboard.name_of(*slot));
                let message =
                    format!("in `succeed_if`, the entry `{key}` hides this node's port `{key}`");
                let warning = Diagnostic::warning(
                    "hidden-port",
                    planned.xml.source(),
                    span_of(place, planned),
                    message,
                );
                self.report.add(warning.help("rename one of them".to_owned()));
            }
        }
    }

    pub fn report_blocking_guards(&mut self) {
        for BlockingCall { call, control, is_guard } in
            blocking_calls(&self.placements, &self.paces, &self.plan.infos)
        {
            let [call, control] =
                [call, control].map(|node| self.placements[node].element as usize);
            let (xml, id) = (&self.plan.elements[call].xml, |element: usize| {
                &self.plan.infos[element].model.id
            });
            let (effect, cure) = if is_guard {
                ("halt the nodes after it", "give it `poll_ms`, so that it answers at once")
            } else {
                ("start the action before it again", "put that action and this in a `Sequence`")
            };
            let message = format!(
                "`{}` is RUNNING until its service replies, so each call makes the `{}` {effect}",
                id(call),
                id(control)
            );
            let warning = Diagnostic::warning(
                "blocking-guard",
                xml.source(),
                xml.get().span.clone(),
                message,
            );
            self.report.add(warning.help(cure.to_owned()));
        }
    }

    /// Reports each path such as `battery.percentge` that the entry's message type does not have.
    pub fn report_impossible_parts(&mut self) {
        for (mention, cause) in self.binder.impossible_parts() {
            let planned = &self.plan.elements[mention.element as usize];
            let span = span_of(&mention.place, planned);
            let error = Diagnostic::error("unknown-field", planned.xml.source(), span, cause);
            self.report.add(match &mention.origin {
                Some(origin) => error.note(origin.to_string()),
                None => error,
            });
        }
    }
}

fn span_of(place: &Place, planned: &Planned) -> Span {
    let attribute = |position| planned.xml.get().ports().nth(position);
    match place.clone() {
        Place::Element => None,
        Place::Name(position) => attribute(position).map(|port| port.name_span.clone()),
        Place::Value(position) => attribute(position).map(|port| port.value_span.clone()),
        Place::Within(position, range) => {
            attribute(position).map(|port| port.span_within(range, &planned.xml.source().text))
        }
    }
    .unwrap_or(planned.xml.get().span.clone())
}

fn require_ports(setup: &mut Setup) {
    let model = setup.model();
    for port in model.ports.iter().filter(|port| port.required && port.default.is_none()) {
        if setup.text(&port.name).is_none() {
            setup.error(
                "missing-port",
                Place::Element,
                format!("`{}` needs its port `{}`", model.id, port.name),
            );
        }
    }
}

fn built(setup: &mut Setup, build: &dyn Fn(&mut Setup) -> Result<Behavior>) -> Option<Behavior> {
    let model = setup.model();
    require_ports(setup);
    let is_leaf = |kind| matches!(kind, NodeKind::Action | NodeKind::Condition);
    let cause = match catch_unwind(AssertUnwindSafe(|| build(setup)))
        .unwrap_or_else(|panic| Err(from_panic(panic)))
    {
        Ok(behavior) if is_leaf(behavior.kind) && is_leaf(model.kind) => return Some(behavior),
        Ok(behavior) if behavior.kind == model.kind && *model.children.start() > 0 => {
            return Some(behavior);
        }
        Ok(behavior) => {
            format!("its builder made a {}, which does not fit its model", behavior.kind.as_str())
                .into()
        }
        Err(cause) => cause,
    };
    // A builder that stops at a mistake in one port has not looked at the rest.
    assume_ports_are_written(setup);
    if !setup.binder.problems.iter().any(|problem| problem.is_error) {
        setup.error(
            "cannot-build",
            Place::Element,
            format!("cannot build `{}`: {cause}", model.id),
        );
    }
    None
}

fn bind_described(setup: &mut Setup) {
    for port in &setup.model().ports {
        // A model's default is for people to read, and need not be a literal of its type.
        let is_given = setup.value_of(&port.name) != Place::Element;
        let text = setup.text(&port.name).filter(|text| is_given || text.starts_with('{'));
        if port.direction != Direction::Output {
            setup.bind_input(&port.name, text, port.port_type);
        }
        if port.direction != Direction::Input {
            setup.bind_output(&port.name, text, port.port_type);
        }
    }
}

fn assume_ports_are_written(setup: &mut Setup) {
    for port in setup.attribute_names() {
        let text = setup.text(port).unwrap_or_default();
        if let Some(key) = entry_named(text, port, setup.dialect()) {
            setup.slot(port, key, Access::Write);
        }
    }
}

fn with_guards(setup: &mut Setup, behavior: Behavior) -> Behavior {
    if !setup.has_special_attributes() {
        return behavior;
    }
    let mut guards = None;
    for (name, guard) in GUARDS {
        let Some(text) = setup.text(name).filter(|text| !text.trim().is_empty()) else { continue };
        if setup.dialect() == Dialect::V3 {
            let warning = setup.warning(
                "other-dialect",
                setup.name_of(name),
                format!("`{name}` is of version 4"),
            );
            warning.label = Some("this file is of version 3".into());
        }
        let condition = Use::OptionalCondition { can_fail: guard == Guard::FailureIf };
        let usage = if guard.is_precondition() { condition } else { Use::Effects };
        let script = Script::load_for(usage, setup, name, text, Locals::default());
        if !script.is_empty() {
            guards.get_or_insert_with(Guards::default).set(guard, script);
        }
    }
    match guards {
        Some(guards) => guards.around(behavior),
        None => behavior,
    }
}

/// Reports the attributes that nothing has taken.
fn check_attributes(setup: &mut Setup, is_error: bool, wants_suggestions: bool) {
    let model = setup.model();
    for (position, attribute) in setup.element.attributes.iter().enumerate() {
        let name = &*attribute.name;
        if setup.binder.claimed[position] || model.port(name).is_some() {
            continue;
        }
        let ports = || model.ports.iter().map(|port| &*port.name);
        let guards = || GUARDS.iter().map(|(guard, _)| *guard).chain(["_autoremap"]);
        if !name.starts_with('_') {
            let problem = setup.error(
                "unknown-port",
                Place::Name(position),
                format!("`{}` has no port `{name}`", model.id),
            );
            problem.is_error = is_error;
            if !wants_suggestions {
                continue;
            }
            // A port such as `pose` or `cost` is no slip for `_post`.
            let guards = guards().filter(|guard| *guard != "_post" || name == "post");
            problem.suggest(nearest(name, ports().chain(guards).chain(["name"])));
            problem.note = Some(match model.ports.len() {
                0 => "it has no ports".into(),
                1 => format!("its only port is {}", listed(ports())),
                _ => format!("its ports are {}", listed(ports())),
            });
        } else if let Some(guard) = nearest(name, guards()) {
            setup
                .warning("unknown-port", Place::Name(position), format!("`{name}` is ignored"))
                .suggest(Some(guard));
        }
    }
}
