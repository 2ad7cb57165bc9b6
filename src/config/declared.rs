//! The nodes of the config file. Each is a `Ros*` node or a script behind ports of its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

use super::port_types::PortTypes;
use super::yaml::{self, error};
use crate::engine::{
    Access, Behavior, Direction, Model, NodeKind, Port, Setup, Value, entry_named, listed, nearest,
};
use crate::load::{Diagnostic, Registry, Report};
use crate::nodes::{ScriptAction, ScriptCondition, number_or_text};
use crate::ros_nodes::{self, BeforeScript, Binding, Bindings, RosNode};
use crate::script::Locals;
use crate::xml::Source;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NodeDeclaration {
    #[serde(default, deserialize_with = "yaml::given")]
    action: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    service: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    subscribe: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    publish: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    log: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    script: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    condition: Option<Spanned<String>>,
    #[serde(rename = "type")]
    type_name: Option<Spanned<String>>,
    /// A script that sees the ports which have a `type`, before a goal or request is made.
    #[serde(default, deserialize_with = "yaml::given")]
    before: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::or_empty")]
    description: String,
    #[serde(default, deserialize_with = "yaml::or_empty")]
    set: BTreeMap<String, Spanned<Value>>,
    #[serde(default, deserialize_with = "yaml::or_empty")]
    ports: BTreeMap<String, Spanned<ShortOrLong>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct DeclaredPort {
    /// The port of the `Ros*` node that this is given to. With none, it is accepted and unused.
    #[serde(deserialize_with = "yaml::given")]
    field: Option<String>,
    #[serde(deserialize_with = "yaml::given")]
    lookup: Option<String>,
    #[serde(rename = "type", deserialize_with = "yaml::given")]
    type_name: Option<String>,
    required: bool,
    #[serde(deserialize_with = "yaml::given")]
    default: Option<Spanned<Value>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    description: String,
}

/// A port, or its field alone.
struct ShortOrLong(DeclaredPort);

impl From<String> for DeclaredPort {
    fn from(field: String) -> Self {
        DeclaredPort { field: Some(field), ..DeclaredPort::default() }
    }
}

impl<'de> Deserialize<'de> for ShortOrLong {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(ShortOrLong(yaml::short_or_long(deserializer)?.unwrap_or_default()))
    }
}

/// A value of the file as the text of an XML attribute. A number stays as it is written, since its
/// port may take text, for which `007` is not `7`. The text of a list or mapping is only shown.
fn as_attribute(spanned: &Spanned<Value>, source: &Source) -> String {
    let written = &source.text[yaml::span(spanned.defined, source)];
    match &spanned.value {
        value @ (Value::List(_) | Value::Struct(_)) => format!("json:{}", for_json(value)),
        // Not so `.inf` and `.nan`, which only YAML spells that way.
        Value::Int(_) | Value::UInt(_) | Value::Real(_) if written.contains(char::is_numeric) => {
            written.into()
        }
        scalar => scalar.to_string(),
    }
}

fn compound(spanned: &Spanned<Value>) -> Option<Value> {
    matches!(spanned.value, Value::List(_) | Value::Struct(_)).then(|| spanned.value.clone())
}

/// JSON has no `.nan` or `.inf`, but a field reads them from text.
fn for_json(value: &Value) -> Value {
    match value {
        Value::Real(real) if !real.is_finite() => value.to_string().into(),
        Value::List(items) => Vec::from_iter(items.iter().map(for_json)).into(),
        Value::Struct(fields) => Value::Struct(Arc::new(
            fields.iter().map(|(name, field)| (name.clone(), for_json(field))).collect(),
        )),
        _ => value.clone(),
    }
}

#[derive(Clone, Copy)]
enum NodeMeaning {
    /// With the port that the declaration's own key gives.
    Ros(RosNode, &'static str),
    Script(NodeKind),
}

pub(super) fn register(
    id: &str,
    spanned: &Spanned<NodeDeclaration>,
    source: &Arc<Source>,
    port_types: &PortTypes,
    registry: &mut Registry,
    report: &mut Report,
) {
    let declaration = &spanned.value;
    let meanings = [
        ("action", &declaration.action, NodeMeaning::Ros(ros_nodes::ACTION, "action")),
        ("service", &declaration.service, NodeMeaning::Ros(ros_nodes::SERVICE, "service")),
        ("subscribe", &declaration.subscribe, NodeMeaning::Ros(ros_nodes::SUBSCRIBE, "topic")),
        ("publish", &declaration.publish, NodeMeaning::Ros(ros_nodes::PUBLISH, "topic")),
        ("log", &declaration.log, NodeMeaning::Ros(ros_nodes::LOG, "text")),
        ("script", &declaration.script, NodeMeaning::Script(NodeKind::Action)),
        ("condition", &declaration.condition, NodeMeaning::Script(NodeKind::Condition)),
    ];
    let mut given =
        meanings.iter().filter_map(|(_, text, meaning)| Some((text.as_ref()?, *meaning)));
    let (Some((text, meaning)), None) = (given.next(), given.next()) else {
        let message =
            format!("`{id}` needs exactly one of {}", listed(meanings.map(|(key, ..)| key)));
        return report.add(error(source, "bad-node", spanned, message));
    };
    let mut reader = DeclarationReader { id, spanned, source, port_types, report };
    reader.check_types();
    let registered = match meaning {
        NodeMeaning::Ros(node, port) => {
            let (model, build) = reader.ros_node(node, port, text);
            registry.builder(model, build)
        }
        NodeMeaning::Script(kind) => {
            let (model, text, place) =
                (reader.script_model(kind), text.value.clone(), reader.place(text));
            let defaults = reader.compound_defaults();
            registry.builder(model, move |setup| Ok(build_script(setup, &text, &place, &defaults)))
        }
    };
    if let Err(cause) = registered {
        report.add(error(source, "bad-node", spanned, cause));
    }
}

struct DeclarationReader<'a> {
    id: &'a str,
    spanned: &'a Spanned<NodeDeclaration>,
    source: &'a Arc<Source>,
    port_types: &'a PortTypes,
    report: &'a mut Report,
}

impl DeclarationReader<'_> {
    fn place<T>(&self, at: &Spanned<T>) -> String {
        format!("{}:{}", self.source.name, at.referenced.line())
    }

    fn binding<T>(&self, port: &str, text: &str, at: &Spanned<T>) -> Binding {
        Binding { declared_at: Some(self.place(at)), ..Binding::new(port, text) }
    }

    fn bad<T>(&self, at: &Spanned<T>, message: String) -> Diagnostic {
        error(self.source, "bad-node", at, message)
    }

    fn model(&self, kind: NodeKind, port: impl Fn(&str, &DeclaredPort) -> Port) -> Model {
        let NodeDeclaration { description, ports, .. } = &self.spanned.value;
        let ports = ports.iter().map(|(name, Spanned { value: ShortOrLong(declared), .. })| {
            let mut port = port(name, declared).described(&declared.description);
            if let Some(typed) =
                declared.type_name.as_ref().and_then(|name| self.port_types.get(name))
            {
                (port.type_name, port.port_type) = (typed.name.into(), typed);
            }
            port.default = declared.default.as_ref().map(|value| as_attribute(value, self.source));
            port.required |= declared.required;
            port
        });
        Model { ports: ports.collect(), ..Model::new(self.id, kind).described(description) }
    }

    /// The defaults that are lists or mappings, by port.
    fn compound_defaults(&self) -> BTreeMap<String, Value> {
        let ports = self.spanned.value.ports.iter();
        ports
            .filter_map(|(name, port)| {
                Some((name.clone(), compound(port.value.0.default.as_ref()?)?))
            })
            .collect()
    }

    fn check_types(&mut self) {
        let NodeDeclaration { action, service, before, ports, .. } = &self.spanned.value;
        let typed =
            || ports.values().filter_map(|port| Some((port, port.value.0.type_name.as_ref()?)));
        if action.is_none() && service.is_none() && (before.is_some() || typed().next().is_some()) {
            let message = "only an `action` or a `service` has `before`, or ports with a `type`";
            self.report.add(self.bad(self.spanned, message.into()));
        }
        for (port, name) in typed() {
            if self.port_types.get(name).is_none() {
                let unknown = self.bad(port, format!("there is no port type `{name}`"));
                self.report.add(
                    unknown.note(format!("the types are {}", listed(self.port_types.names()))),
                );
            } else if port.value.0.lookup.is_some() {
                self.report
                    .add(self.bad(port, "a port has a `lookup` or a `type`, not both".into()));
            }
        }
    }

    fn script_model(&mut self, kind: NodeKind) -> Model {
        let NodeDeclaration { type_name, set, ports, .. } = &self.spanned.value;
        let has_fields = ports
            .values()
            .any(|port| port.value.0.field.is_some() || port.value.0.lookup.is_some());
        if type_name.is_some() || !set.is_empty() || has_fields {
            let message = format!(
                "`{}` is a script, so it has no `type`, `set`, `field` or `lookup`",
                self.id
            );
            self.report.add(self.bad(self.spanned, message));
        }
        let direction =
            if kind == NodeKind::Condition { Direction::Input } else { Direction::InOut };
        self.model(kind, |name, _| Port::new::<Value>(name, direction))
    }

    fn ros_node(
        &mut self,
        node: RosNode,
        own_port: &str,
        text: &Spanned<String>,
    ) -> (Model, impl Fn(&mut Setup) -> crate::Result<Behavior> + Send + Sync + use<>) {
        let (declaration, inner) = (&self.spanned.value, (node.model)());
        let mut fixed = vec![self.binding(own_port, &text.value, text)];
        match (&declaration.type_name, inner.port("type")) {
            (Some(type_name), Some(_)) => {
                fixed.push(self.binding("type", &type_name.value, type_name))
            }
            (Some(type_name), None) => self
                .report
                .add(self.bad(type_name, format!("`{}` logs, so it has no `type`", self.id))),
            (None, Some(_)) => {
                self.report.add(self.bad(self.spanned, format!("`{}` needs a `type`", self.id)))
            }
            (None, None) => {}
        }
        for (port, value) in &declaration.set {
            let text = as_attribute(value, self.source);
            let binding = Binding { value: compound(value), ..self.binding(port, &text, value) };
            fixed.extend(self.is_known(&binding, &inner, node, value).then_some(binding));
        }
        let mut mapped = Vec::new();
        for (name, port) in &declaration.ports {
            let DeclaredPort { field, lookup, .. } = &port.value.0;
            let binding = Binding {
                attribute: name.clone(),
                lookup: lookup.clone(),
                ..self.binding(field.as_deref().unwrap_or_default(), "", port)
            };
            if lookup.is_some() && !is_field(&binding.port, node, false) {
                self.report.add(
                    self.bad(port, "`lookup` needs a `field` of the message that is sent".into()),
                );
            } else if field.is_some() && self.is_known(&binding, &inner, node, port) {
                mapped.push(binding);
            }
        }
        let model = self.model(NodeKind::Action, |name, declared| {
            let field = Binding::new(declared.field.as_deref().unwrap_or_default(), "").port;
            match inner.port(&field) {
                Some(port) => Port { name: name.into(), required: false, ..port.clone() },
                None if is_field(&field, node, true) => Port::new::<Value>(name, Direction::Output),
                None => Port {
                    required: declared.lookup.is_some(),
                    ..Port::new::<Value>(name, Direction::Input)
                },
            }
        });
        let typed = declaration.ports.iter().filter(|(_, port)| port.value.0.type_name.is_some());
        let typed: Vec<_> = typed.map(|(name, _)| name.clone()).collect();
        let before =
            declaration.before.as_ref().map(|code| self.binding("before", &code.value, code));
        let defaults = self.compound_defaults();
        let build = move |setup: &mut Setup| {
            refuse_blanks(setup);
            let before_script = BeforeScript::bind(setup, &typed, &defaults, before.as_ref());
            let given = |binding: &Binding| {
                let Binding { text, value, .. } =
                    Binding::of_port(setup, &binding.attribute, &defaults)?;
                Some(Binding {
                    local: before_script.local(&binding.attribute),
                    text,
                    value,
                    ..binding.clone()
                })
            };
            let mut bindings: Vec<_> = mapped.iter().filter_map(given).collect();
            // A port that is given wins over `set`.
            let unchanged: Vec<_> = fixed
                .iter()
                .filter(|set| bindings.iter().all(|binding| binding.port != set.port))
                .cloned()
                .collect();
            bindings.extend(unchanged);
            Bindings::build(setup, node, &inner, bindings, before_script)
        };
        (model, build)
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
            || is_field(&binding.port, node, true)
            || is_field(&binding.port, node, false)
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

/// Whether `port` is one of the node's messages, or a field of one, and flows that way.
fn is_field(port: &str, node: RosNode, is_written: bool) -> bool {
    node.messages.contains(&(port.split('.').next().unwrap_or_default(), is_written))
}

/// A required port that is blank would send its field's default.
fn refuse_blanks(setup: &mut Setup) {
    for Port { name, .. } in setup.model().ports.iter().filter(|port| port.required) {
        if setup.text(name).is_some() && setup.text_or_default(name).is_none() {
            let message = format!("`{}` needs its port `{name}`, which is blank", setup.model().id);
            setup.error("missing-port", setup.name_of(name), message);
        }
    }
}

/// The script sees each port under its name.
fn build_script(
    setup: &mut Setup,
    text: &str,
    place: &str,
    defaults: &BTreeMap<String, Value>,
) -> Behavior {
    refuse_blanks(setup);
    let model = setup.model();
    let access = if model.kind == NodeKind::Condition { Access::Read } else { Access::Write };
    let slots = model.ports.iter().map(|Port { name, .. }| {
        let given = setup.text_or_default(name);
        let slot = match given.and_then(|text| entry_named(text, name, setup.dialect())) {
            Some(key) => setup.slot(name, key, access),
            None => {
                let literal =
                    |text: &str| text.parse().map_or_else(|_| number_or_text(text), Value::Bool);
                let slot = setup.binder.blackboard.add_local(name);
                let value = Binding::of_port(setup, name, defaults)
                    .map(|given| given.value.unwrap_or_else(|| literal(&given.text)));
                *setup.binder.blackboard.held_mut(slot) = value;
                slot
            }
        };
        (&**name, slot)
    });
    let slots: Vec<_> = slots.collect();
    let binding = Binding { declared_at: Some(place.into()), ..Binding::new("script", text) };
    let build = if model.kind == NodeKind::Condition {
        ScriptCondition::build
    } else {
        ScriptAction::build
    };
    binding.pointing_at_config(setup, |setup| {
        build(setup, "", text, Locals { slots: &slots, constants: &[] })
    })
}
