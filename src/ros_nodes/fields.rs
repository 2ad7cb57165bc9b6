//! Ports that are fields of a message: `goal.pose.position.x="{stop.x}"`.

use std::sync::Arc;

use super::failure::FailureReason;
use super::{Binding, Bindings};
use crate::engine::{
    Access, Context, FieldError, FieldPath, Out, PathCheck, PortError, PortType, Result, Slot,
    Step, Value, entry_named,
};
use crate::message::{FieldType, Literal, Message, Schema};

/// Checks paths into the part of a message at `path`.
pub(crate) fn path_check(schema: &Arc<Schema>, path: &[Step]) -> PathCheck {
    let (schema, path) = (schema.clone(), path.to_vec());
    Box::new(move |inner| schema.field(&[&path, inner].concat()).map(drop))
}

/// The bindings of `message` whose paths its type has. The others are reported.
fn checked_fields(
    bindings: &mut Bindings,
    message: &str,
    schema: &Arc<Schema>,
) -> Vec<(FieldPath, FieldType, Binding)> {
    let mut fields = Vec::new();
    for (path, binding) in bindings.fields(message) {
        let path = FieldPath::from(&*path);
        match schema.field(&path) {
            Ok(field) => fields.push((path, field, binding)),
            Err(error) => {
                let place = bindings.name_of(&binding);
                bindings.with(&binding, |setup| {
                    setup.error("unknown-field", place, error);
                });
            }
        }
    }
    fields
}

fn port_of(message: &str, path: &FieldPath) -> String {
    if path.is_empty() { message.into() } else { format!("{message}.{path}") }
}

enum FieldSource {
    Literal(Literal),
    /// With the field's type, for a subtree's literal to be read as it was written.
    Entry(Slot, FieldType),
    /// A port that `before` assigns to. The field is left as it is if that has no value.
    Scripted(Slot),
    /// The field of the entry `table` that `key` names.
    Lookup {
        table: Slot,
        key: Slot,
    },
}

impl FieldSource {
    fn bind(
        bindings: &mut Bindings,
        field: &FieldType,
        binding: &Binding,
    ) -> Result<FieldSource, FieldError> {
        let port = &binding.attribute;
        match (binding.local, &binding.lookup) {
            (Some(key), Some(table)) => {
                return Ok(FieldSource::Lookup {
                    table: bindings.setup.slot(port, &format!("@{table}"), Access::Read),
                    key,
                });
            }
            (Some(local), None) if binding.is_scripted => return Ok(FieldSource::Scripted(local)),
            (Some(local), None) => return Ok(FieldSource::Entry(local, field.clone())),
            (None, _) => {}
        }
        if let Some(table) = &binding.lookup {
            let table = bindings.setup.slot(port, &format!("@{table}"), Access::Read);
            let key = bindings.setup.bind_input(port, Some(&binding.text), PortType::of::<Value>());
            let is_literal = entry_named(&binding.text, port, bindings.setup.dialect()).is_none();
            let known = bindings.setup.binder.blackboard.held(table).filter(|_| is_literal);
            match known.map(|table| {
                table
                    .get(&[Step::Field(binding.text.trim().into())])
                    .map(|value| field.check(&value))
            }) {
                Some(Ok(fits)) => fits?,
                // A parameter or a script may yet add it.
                Some(Err(missing)) => {
                    let message = format!(
                        "in `{}`: {missing}",
                        bindings.setup.binder.blackboard.name_of(table)
                    );
                    bindings.setup.warning("unknown-field", bindings.setup.value_of(port), message);
                }
                None => {}
            }
            return Ok(FieldSource::Lookup { table, key });
        }
        if let Some(value) = &binding.value {
            return field.convert(value).map(|value| FieldSource::Literal(Literal::Value(value)));
        }
        // `=` alone is the key named like the port, which no field's path is meant to be.
        match entry_named(&binding.text, port, bindings.setup.dialect())
            .filter(|_| binding.text.contains('{'))
        {
            Some(key) => Ok(FieldSource::Entry(
                bindings.setup.entry(port, key, PortType::of::<Value>(), Access::Read),
                field.clone(),
            )),
            None => field.literal(&binding.text).map(FieldSource::Literal),
        }
    }

    fn read(&self, cx: &Context) -> Result<Value, PortError> {
        let blackboard = &cx.blackboard;
        Ok(match *self {
            FieldSource::Literal(ref literal) => literal.at(cx.ros_time()),
            FieldSource::Entry(slot, ref field)
                if let Some(Ok(spelt)) =
                    blackboard.spelling(slot).map(|text| field.literal(text)) =>
            {
                spelt.at(cx.ros_time())
            }
            FieldSource::Entry(slot, _) | FieldSource::Scripted(slot) => {
                blackboard.value(slot)?.into_owned()
            }
            FieldSource::Lookup { table, key } => {
                let key = blackboard.as_text(key)?;
                let is_list = blackboard.value(table)?.item_count().is_some();
                let step =
                    if is_list { Step::from(key.trim()) } else { Step::Field(key.trim().into()) };
                blackboard.part(table, &[step])?.into_owned()
            }
        })
    }
}

/// Makes a message from its ports.
pub(super) struct MessageInput {
    name: &'static str,
    /// The whole message if no port can change, and else the default one.
    base: Message,
    sources: Vec<(FieldPath, FieldSource)>,
}

impl MessageInput {
    pub fn bind(
        bindings: &mut Bindings,
        name: &'static str,
        schema: &Arc<Schema>,
    ) -> Result<MessageInput> {
        let mut sources = Vec::new();
        for (path, field, binding) in checked_fields(bindings, name, schema) {
            match FieldSource::bind(bindings, &field, &binding) {
                Ok(source) => sources.push((path, source)),
                Err(error) => bindings.reject(&binding, "bad-literal", error),
            }
        }
        let fixed = sources.iter().filter_map(|(path, source)| match source {
            FieldSource::Literal(Literal::Value(value)) => Some((&path[..], value.clone())),
            _ => None,
        });
        let fixed: Vec<_> = fixed.collect();
        let base = Message::default(schema);
        if fixed.len() == sources.len() {
            return Ok(MessageInput { name, base: base.with(&fixed)?, sources: Vec::new() });
        }
        Ok(MessageInput { name, base, sources })
    }

    pub fn read(&self, cx: &Context) -> Result<Message, FailureReason> {
        self.filled(&self.base, |_| true, cx)
    }

    /// The message for `before` to edit: without the fields whose ports that assigns to.
    pub fn draft(&self, cx: &Context) -> Result<Message, FailureReason> {
        self.filled(&self.base, |source| !matches!(source, FieldSource::Scripted(_)), cx)
    }

    /// What `before` has made of the draft, with those fields.
    pub fn completed(&self, edited: &Value, cx: &Context) -> Result<Message, FailureReason> {
        let edited =
            Message::from_value(self.base.schema(), edited).map_err(|cause| self.unfit(cause))?;
        self.filled(&edited, |source| matches!(source, FieldSource::Scripted(_)), cx)
    }

    fn filled(
        &self,
        base: &Message,
        is_wanted: impl Fn(&FieldSource) -> bool,
        cx: &Context,
    ) -> Result<Message, FailureReason> {
        let has_value = |source: &FieldSource| !matches!(source, FieldSource::Scripted(slot) if cx.blackboard.held(*slot).is_none());
        let wanted =
            self.sources.iter().filter(|(_, source)| is_wanted(source) && has_value(source));
        let values = wanted.map(|(path, source)| match source.read(cx) {
            Ok(value) => Ok((&path[..], value)),
            Err(cause) => Err(FailureReason::Read { port: port_of(self.name, path), cause }),
        });
        match values.collect::<Result<Vec<_>, _>>()? {
            values if values.is_empty() => Ok(base.clone()),
            values => base.with(&values).map_err(|cause| self.unfit(cause)),
        }
    }

    fn unfit(&self, cause: FieldError) -> FailureReason {
        FailureReason::Message { message: self.name, cause }
    }
}

/// Writes a message to its ports.
pub(super) struct MessageOutput {
    name: &'static str,
    targets: Vec<(FieldPath, FieldTarget)>,
}

struct FieldTarget {
    port: Out<Value>,
    /// What its entry holds once it is cleared.
    blank: Option<Value>,
}

impl FieldTarget {
    fn new(bindings: &mut Bindings, port: Out<Value>) -> FieldTarget {
        let first = bindings.setup.binder.blank_values.iter().find(|(at, _)| *at == port.0);
        FieldTarget { port, blank: first.map(|(_, value)| value.clone()) }
    }

    fn clear(&self, cx: &mut Context) {
        cx.blackboard.held_mut(self.port.0).clone_from(&self.blank);
    }
}

impl MessageOutput {
    pub fn bind(
        bindings: &mut Bindings,
        name: &'static str,
        schema: &Arc<Schema>,
    ) -> MessageOutput {
        let mut targets = Vec::new();
        for (path, _, binding) in checked_fields(bindings, name, schema) {
            let target = bindings.output::<Value>(&binding.port);
            if target.is_connected() {
                bindings.setup.binder.note_type(target.0, path_check(schema, &path));
                targets.push((path, FieldTarget::new(bindings, target)));
            }
        }
        MessageOutput { name, targets }
    }

    pub fn clear(&self, cx: &mut Context) {
        self.targets.iter().for_each(|(_, target)| target.clear(cx));
    }

    /// Writes every port that can be, and gives the reason to fail with if one cannot.
    pub fn write(&self, message: &Message, cx: &mut Context) -> Result<(), FailureReason> {
        let mut failure = Ok(());
        for (path, target) in &self.targets {
            let mut write = || -> Result<()> { Ok(cx.set(target.port, message.get(path)?)?) };
            if let Err(cause) = write() {
                // An old value must not pass for this message's.
                target.clear(cx);
                let port = port_of(self.name, path);
                failure = failure.and(Err(FailureReason::Write { port, cause }));
            }
        }
        failure
    }
}
