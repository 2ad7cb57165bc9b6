//! Ports that are fields of a message: `goal.pose.position.x="{stop.x}"`.

use std::sync::Arc;

use super::{Wire, Wires};
use crate::engine::{
    Access, Context, FieldError, FieldPath, Out, PathCheck, PortError, PortType, Result, Slot,
    Step, Value, entry_named,
};
use crate::message::{FieldType, Literal, Message, Schema};
use crate::robot::link::Link;

/// Checks paths into the part of a message at `path`.
pub(in crate::robot) fn path_check(schema: &Arc<Schema>, path: &[Step]) -> PathCheck {
    let (schema, path) = (schema.clone(), path.to_vec());
    Box::new(move |inner| schema.field(&[&path, inner].concat()).map(drop))
}

/// The wires of `message` whose paths its type has. The others are reported.
fn checked_fields(
    wires: &mut Wires,
    message: &str,
    schema: &Arc<Schema>,
) -> Vec<(FieldPath, FieldType, Wire)> {
    let mut fields = Vec::new();
    for (path, wire) in wires.fields(message) {
        let path = FieldPath::from(&*path);
        match schema.field(&path) {
            Ok(field) => fields.push((path, field, wire)),
            Err(error) => {
                let place = wires.name_of(&wire);
                wires.with(&wire, |setup| {
                    setup.error("unknown-field", place, error);
                });
            }
        }
    }
    fields
}

enum Source {
    Literal(Literal),
    Entry(Slot),
    /// The field of the entry `table` that `key` names.
    Lookup {
        table: Slot,
        key: Slot,
    },
}

impl Source {
    fn bind(wires: &mut Wires, field: &FieldType, wire: &Wire) -> Result<Source, FieldError> {
        let port = &wire.attribute;
        if let Some(local) = wire.local {
            return Ok(Source::Entry(local));
        }
        if let Some(table) = &wire.lookup {
            let table = wires.setup.slot(port, &format!("@{table}"), Access::Read);
            let key = wires.setup.bind_input(port, Some(&wire.text), PortType::of::<Value>());
            let is_literal = entry_named(&wire.text, port, wires.setup.dialect()).is_none();
            let known = wires.setup.binder.blackboard.held(table).filter(|_| is_literal);
            match known.map(|table| {
                table.get(&[Step::Field(wire.text.trim().into())]).map(|value| field.check(&value))
            }) {
                Some(Ok(fits)) => fits?,
                // A parameter or a script may yet add it.
                Some(Err(missing)) => {
                    let message =
                        format!("in `{}`: {missing}", wires.setup.binder.blackboard.name_of(table));
                    wires.setup.warning("unknown-field", wires.setup.value_of(port), message);
                }
                None => {}
            }
            return Ok(Source::Lookup { table, key });
        }
        // `=` alone is the key named like the port, which no field's path is meant to be.
        match entry_named(&wire.text, port, wires.setup.dialect())
            .filter(|_| wire.text.contains('{'))
        {
            Some(key) => Ok(Source::Entry(wires.setup.entry(
                port,
                key,
                PortType::of::<Value>(),
                Access::Read,
            ))),
            None => field.literal(&wire.text).map(Source::Literal),
        }
    }

    fn read(&self, cx: &Context) -> Result<Value, PortError> {
        let blackboard = &cx.blackboard;
        Ok(match *self {
            Source::Literal(ref literal) => literal.at(cx.ros_time()),
            Source::Entry(slot) => blackboard.value(slot)?.into_owned(),
            Source::Lookup { table, key } => {
                let key = blackboard.value(key)?.to_string();
                let is_list = blackboard.value(table)?.item_count().is_some();
                let step =
                    if is_list { Step::from(key.trim()) } else { Step::Field(key.trim().into()) };
                blackboard.part(table, &[step])?.into_owned()
            }
        })
    }
}

/// Makes a message from its ports.
pub(super) struct Outgoing {
    name: &'static str,
    /// The whole message if no port can change, and else the default one.
    base: Message,
    sources: Vec<(FieldPath, Source)>,
}

impl Outgoing {
    pub fn bind(wires: &mut Wires, name: &'static str, schema: &Arc<Schema>) -> Result<Outgoing> {
        let mut sources = Vec::new();
        for (path, field, wire) in checked_fields(wires, name, schema) {
            // A YAML list or mapping comes as `json:` text, which a string would take as it is.
            let is_from_yaml = wire.text.starts_with("json:") && wires.is_from_config(&wire);
            match Source::bind(wires, &field, &wire) {
                Ok(Source::Literal(Literal::Value(Value::Text(_)))) if is_from_yaml => {
                    let cause = format!("`{}` is text, so it takes no list or mapping", wire.port);
                    wires.reject(&wire, "bad-literal", cause);
                }
                Ok(source) => sources.push((path, source)),
                Err(error) => wires.reject(&wire, "bad-literal", error),
            }
        }
        let fixed = sources.iter().filter_map(|(path, source)| match source {
            Source::Literal(Literal::Value(value)) => Some((&path[..], value.clone())),
            _ => None,
        });
        let fixed: Vec<_> = fixed.collect();
        let base = Message::default(schema);
        if fixed.len() == sources.len() {
            return Ok(Outgoing { name, base: base.with(&fixed)?, sources: Vec::new() });
        }
        Ok(Outgoing { name, base, sources })
    }

    /// The message, or the reason to fail with.
    pub fn read(&self, cx: &Context) -> Result<Message, String> {
        if self.sources.is_empty() {
            return Ok(self.base.clone());
        }
        let values = self.sources.iter().map(|(path, source)| match source.read(cx) {
            Ok(value) => Ok((&path[..], value)),
            Err(error) if path.is_empty() => Err(format!("cannot read `{}`: {error}", self.name)),
            Err(error) => Err(format!("cannot read `{}.{path}`: {error}", self.name)),
        });
        let values = values.collect::<Result<Vec<_>, _>>()?;
        self.base.with(&values).map_err(|error| format!("cannot make the {}: {error}", self.name))
    }
}

/// Writes a message to its ports.
pub(super) struct Incoming {
    name: &'static str,
    targets: Vec<(FieldPath, Target)>,
}

struct Target {
    port: Out<Value>,
    /// What its entry holds once it is cleared.
    blank: Option<Value>,
}

impl Target {
    fn new(wires: &mut Wires, port: Out<Value>) -> Target {
        let link = wires.setup.resource::<Link>();
        let first = link.and_then(|link| link.first_values.iter().find(|(at, _)| *at == port.0));
        Target { port, blank: first.map(|(_, value)| value.clone()) }
    }

    fn clear(&self, cx: &mut Context) {
        cx.blackboard.held_mut(self.port.0).clone_from(&self.blank);
    }
}

impl Incoming {
    pub fn bind(wires: &mut Wires, name: &'static str, schema: &Arc<Schema>) -> Incoming {
        let mut targets = Vec::new();
        for (path, _, wire) in checked_fields(wires, name, schema) {
            let target = wires.output::<Value>(&wire.port);
            if target.is_connected() {
                wires.setup.binder.note_type(target.0, path_check(schema, &path));
                targets.push((path, Target::new(wires, target)));
            }
        }
        Incoming { name, targets }
    }

    pub fn clear(&self, cx: &mut Context) {
        self.targets.iter().for_each(|(_, target)| target.clear(cx));
    }

    /// Writes every port that can be, and gives the reason to fail with if one cannot.
    pub fn write(&self, message: &Message, cx: &mut Context) -> Result<(), String> {
        let mut failure = Ok(());
        for (path, target) in &self.targets {
            let written = message
                .get(path)
                .map_err(|error| error.to_string())
                .and_then(|value| cx.set(target.port, value).map_err(|error| error.to_string()));
            if let Err(error) = written {
                // An old value must not pass for this message's.
                target.clear(cx);
                let dot = if path.is_empty() { "" } else { "." };
                failure =
                    failure.and(Err(format!("cannot write `{}{dot}{path}`: {error}", self.name)));
            }
        }
        failure
    }
}
