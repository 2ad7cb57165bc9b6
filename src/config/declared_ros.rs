//! A declared node that is a `Ros*` node behind ports of its own.

use serde_saphyr::Spanned;

use super::declaration::{DeclaredPort, as_attribute, compound};
use super::declaration_reader::{DeclarationReader, direction_of};
use super::yaml::error;
use crate::engine::{
    Behavior, Direction, Model, NodeKind, Port, Result, Setup, Value, listed, nearest,
};
use crate::ros_nodes::{Binding, Bindings, DeclaredScripts, PortRules, PortSlots, RosNode};
use crate::script::UsedNames;

pub(super) struct DeclaredRosNode {
    node: RosNode,
    inner: Model,
    /// The inner node's ports that the declaration gives, and those that the declared ports stand for.
    fixed: Vec<Binding>,
    mapped: Vec<Binding>,
    before: Option<Binding>,
    after: Option<Binding>,
    rules: PortRules,
}

impl DeclaredRosNode {
    pub fn build(&self, setup: &mut Setup) -> Result<Behavior> {
        let ports = PortSlots::bind(setup, &self.rules);
        let is_set = |port: &str| self.fixed.iter().any(|set| set.port == port);
        let given = |binding: &Binding| {
            let assigned =
                || (binding.is_scripted && !is_set(&binding.port)).then(|| binding.clone());
            let Binding { text, value, .. } =
                Binding::of_port(setup, &binding.attribute, &self.rules.defaults)
                    .or_else(assigned)?;
            let scripted = ports.slot(&binding.attribute).filter(|_| binding.is_scripted);
            Some(Binding {
                local: scripted.or(ports.copy_of(&binding.attribute)),
                text,
                value,
                ..binding.clone()
            })
        };
        let mut bindings: Vec<_> = self.mapped.iter().filter_map(given).collect();
        // A port that is given wins over `set`.
        let unchanged =
            self.fixed.iter().filter(|set| bindings.iter().all(|given| given.port != set.port));
        bindings.extend(Vec::from_iter(unchanged.cloned()));
        let scripts =
            DeclaredScripts { ports, before: self.before.clone(), after: self.after.clone() };
        Bindings::build(setup, self.node, &self.inner, bindings, scripts)
    }
}

impl DeclarationReader<'_> {
    /// `own_port` is the port of `node` that the declaration's own key gives, as `text`.
    pub fn ros_node(
        &mut self,
        node: RosNode,
        own_port: &str,
        text: &Spanned<String>,
    ) -> (Model, DeclaredRosNode) {
        let (declaration, inner) = (&self.spanned.value, (node.model)());
        let [before, after] = [("before", &declaration.before), ("after", &declaration.after)]
            .map(|(key, code)| code.as_ref().map(|code| self.binding(key, &code.value, code)));
        let names_in =
            |code: Option<&Binding>| code.map(|code| UsedNames::of(&code.text)).unwrap_or_default();
        let (in_before, in_after) = (names_in(before.as_ref()), names_in(after.as_ref()));
        let mut fixed = self.fixed_ports(node, &inner);
        fixed.insert(0, self.binding(own_port, &text.value, text));
        let mapped = self.mapped_ports(node, &inner, &in_before);
        let in_check = names_in(fixed.iter().find(|set| set.port == "succeed_if"));
        let used = in_before.clone().merged(&in_after).merged(&in_check);
        self.warn_of_unused_ports(&used, &fixed);
        let model = self.model(NodeKind::Action, |name, declared| {
            let field = Binding::new(declared.field.as_deref().unwrap_or_default(), "").port;
            let is_private = (declared.field.is_some() || declared.type_name.is_some())
                && !in_after.writes(name);
            let direction = direction_of(used.get(name).filter(|_| !is_private));
            match inner.port(&field) {
                Some(port) => Port { name: name.into(), required: false, ..port.clone() },
                None if node.has_field(&field, true) => Port::new::<Value>(name, Direction::Output),
                None if declared.field.is_some() && direction == Direction::Output => {
                    Port::new::<Value>(name, Direction::InOut)
                }
                None => Port {
                    required: declared.lookup.is_some(),
                    ..Port::new::<Value>(name, direction)
                },
            }
        });
        let rules = PortRules { resets_literals: true, ..self.rules(used) };
        (model, DeclaredRosNode { node, inner, fixed, mapped, before, after, rules })
    }

    /// Beside connected ports, an idle input is taken to be there for the XML's sake. If no port is
    /// connected, the message would keep its defaults with no sign of it.
    fn warn_of_unused_ports(&mut self, in_scripts: &UsedNames, fixed: &[Binding]) {
        let is_used = |(name, port): (&String, &DeclaredPort)| {
            let is_in_text =
                |set: &Binding| set.text.split('{').skip(1).any(|key| key.contains(name));
            port.field.is_some() || in_scripts.get(name).is_some() || fixed.iter().any(is_in_text)
        };
        let may_idle = self.ports().any(is_used) || self.spanned.value.type_name.is_none();
        for (name, spanned) in &self.spanned.value.ports {
            let port = &spanned.value.0;
            let is_input =
                port.direction.map(Direction::from).is_none_or(|it| it == Direction::Input);
            if !(is_used((name, port)) || is_input && may_idle) {
                let message = format!("`{}` does nothing with its port `{name}`", self.id);
                let warning = error(self.source, "unused-port", spanned, message).error_if(false);
                self.report.add(warning.help("connect it to the message with `field`".to_owned()));
            }
        }
    }

    /// `type`, and those under `set`.
    fn fixed_ports(&mut self, node: RosNode, inner: &Model) -> Vec<Binding> {
        let (declaration, mut fixed) = (&self.spanned.value, Vec::new());
        match (&declaration.type_name, inner.port("type")) {
            (Some(type_name), Some(_)) => {
                fixed.push(self.binding("type", &type_name.value, type_name))
            }
            (Some(type_name), None) => {
                self.refuse(type_name, format!("`{}` logs, so it has no `type`", self.id))
            }
            (None, Some(_)) => self.refuse(self.spanned, format!("`{}` needs a `type`", self.id)),
            (None, None) => {}
        }
        for (port, value) in &declaration.set {
            let text = as_attribute(value, self.source);
            let binding = Binding { value: compound(value), ..self.binding(port, &text, value) };
            fixed.extend(self.is_known(&binding, inner, node, value).then_some(binding));
        }
        fixed
    }

    fn mapped_ports(
        &mut self,
        node: RosNode,
        inner: &Model,
        in_before: &UsedNames,
    ) -> Vec<Binding> {
        let mut mapped = Vec::new();
        for (name, port) in &self.spanned.value.ports {
            let DeclaredPort { field, lookup, .. } = &port.value.0;
            let binding = Binding {
                attribute: name.clone(),
                lookup: lookup.clone(),
                is_scripted: in_before.writes(name),
                ..self.binding(field.as_deref().unwrap_or_default(), "", port)
            };
            if lookup.is_some() && !node.has_field(&binding.port, false) {
                self.refuse(port, "`lookup` needs a `field` of the message that is sent");
            } else if field.is_some() && self.is_known(&binding, inner, node, port) {
                mapped.push(binding);
            }
        }
        mapped
    }

    /// Whether the `Ros*` node has the binding's port. Fields are checked when a tree uses the node.
    fn is_known<T>(
        &mut self,
        binding: &Binding,
        inner: &Model,
        node: RosNode,
        at: &Spanned<T>,
    ) -> bool {
        if inner.port(&binding.port).is_some()
            || node.has_field(&binding.port, true)
            || node.has_field(&binding.port, false)
        {
            return true;
        }
        let ports = || inner.ports.iter().map(|port| &*port.name);
        let root = binding.port.split('.').next().unwrap_or_default();
        let message = format!("`{}` has no port `{}`", inner.id, binding.port);
        let unknown =
            error(self.source, "unknown-port", at, message).suggest(nearest(root, ports()));
        self.report.add(unknown.note(format!("its ports are {}", listed(ports()))));
        false
    }
}
