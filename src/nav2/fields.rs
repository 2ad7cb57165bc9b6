//! The fields of goals and requests that ports stand for, checked against the installed types.

use std::sync::Arc;

use super::lenient::optional;
use super::types::{NavPath, PoseStamped, Poses, with};
use crate::message::{Message, Schema};
use crate::prelude::*;
use crate::{Direction, FieldPath, Port, Setup};

/// The value of a field. Messages compare by their bytes, which is quick for a long path.
#[derive(Clone, PartialEq)]
pub enum FieldValue {
    Plain(Value),
    Message(Message),
}

pub type FieldValues = Vec<(&'static str, FieldValue)>;

pub fn plain(value: impl Into<Value>) -> FieldValue {
    FieldValue::Plain(value.into())
}

/// An ID that may be left out.
pub fn text(cx: &Context, port: In<String>) -> Result<FieldValue> {
    Ok(plain(optional(cx, port)?.unwrap_or_default()))
}

#[derive(Clone, Copy, PartialEq)]
pub enum FieldKind {
    Bool,
    Int,
    Float,
    Double,
    Text,
    Texts,
    Pose,
    Poses,
    Path,
}

/// A port, and the field that it fills.
#[derive(Clone, Copy)]
pub struct FieldMapping {
    pub port: &'static str,
    pub field: &'static str,
    pub kind: FieldKind,
    /// Whether every release has the field. Any other is needed only if a tree gives the port.
    is_common: bool,
    default: Option<&'static str>,
    description: &'static str,
}

pub const fn field_of(port: &'static str, field: &'static str, kind: FieldKind) -> FieldMapping {
    FieldMapping { port, field, kind, is_common: true, default: None, description: "" }
}

/// For a port with its field's name.
pub const fn same(name: &'static str, kind: FieldKind) -> FieldMapping {
    field_of(name, name, kind)
}

impl FieldMapping {
    pub const fn in_some_releases(self) -> Self {
        FieldMapping { is_common: false, ..self }
    }

    pub const fn or(self, default: &'static str) -> Self {
        FieldMapping { default: Some(default), ..self }
    }

    pub const fn described(self, description: &'static str) -> Self {
        FieldMapping { description, ..self }
    }

    pub fn port(&self) -> Port {
        let new = match self.kind {
            FieldKind::Bool => Port::new::<bool>,
            FieldKind::Int => Port::new::<u32>,
            FieldKind::Float => Port::new::<f32>,
            FieldKind::Double => Port::new::<f64>,
            FieldKind::Text => Port::new::<String>,
            FieldKind::Texts => Port::new::<Vec<String>>,
            FieldKind::Pose => Port::new::<PoseStamped>,
            FieldKind::Poses => Port::new::<Poses>,
            FieldKind::Path => Port::new::<NavPath>,
        };
        let mut port = new(self.port, Direction::Input).described(self.description);
        port.default = self.default.map(String::from);
        port
    }

    /// `None` if the tree does not give the port.
    fn reader(&self, setup: &mut Setup) -> Option<FieldReader> {
        fn of<T: PortValue>(setup: &mut Setup, port: &str) -> FieldReader {
            let port = setup.input::<T>(port);
            Box::new(move |cx| Ok(FieldValue::Plain(cx.get(port)?.into_value())))
        }
        setup.text_or_default(self.port)?;
        Some(match self.kind {
            FieldKind::Bool => of::<bool>(setup, self.port),
            FieldKind::Int => of::<u32>(setup, self.port),
            FieldKind::Float => of::<f32>(setup, self.port),
            FieldKind::Double => of::<f64>(setup, self.port),
            FieldKind::Text => of::<String>(setup, self.port),
            FieldKind::Texts => of::<Vec<String>>(setup, self.port),
            FieldKind::Pose => of::<PoseStamped>(setup, self.port),
            FieldKind::Poses => of::<Poses>(setup, self.port),
            FieldKind::Path => of::<NavPath>(setup, self.port),
        })
    }

    fn sample(&self) -> Value {
        match self.kind {
            FieldKind::Bool => true.into(),
            FieldKind::Int => 1.into(),
            FieldKind::Float | FieldKind::Double => 0.5.into(),
            FieldKind::Text => "text".into(),
            FieldKind::Texts => vec!["text"].into(),
            FieldKind::Pose => PoseStamped::blank().into_value(),
            FieldKind::Poses => Poses::plain(vec![PoseStamped::blank()]).into_value(),
            FieldKind::Path => NavPath::empty().into_value(),
        }
    }
}

type FieldReader = Box<dyn Fn(&Context) -> Result<FieldValue> + Send>;

/// The ports that a tree gives, each with its field.
pub struct FieldReaders(Vec<(&'static str, FieldReader)>);

impl FieldReaders {
    pub fn new(mappings: &[FieldMapping], setup: &mut Setup) -> Self {
        let reader = |mapping: &FieldMapping| Some((mapping.field, mapping.reader(setup)?));
        FieldReaders(mappings.iter().filter_map(reader).collect())
    }

    pub fn read(&self, cx: &Context) -> Result<FieldValues> {
        self.0.iter().map(|(field, read)| Ok((*field, read(cx)?))).collect()
    }
}

pub fn has_field(schema: &Schema, path: &str) -> bool {
    schema.field_names().any(|name| Some(name) == path.split('.').next())
}

/// Refuses the node unless the message can take each field that it would be given.
pub fn check_fields(setup: &mut Setup, schema: &Arc<Schema>, mappings: &[FieldMapping]) {
    for mapping in mappings {
        let FieldMapping { port, field, is_common, .. } = *mapping;
        let cause = match filled(schema, &[(field, FieldValue::Plain(mapping.sample()))]) {
            _ if !is_common && !setup.is_given(port) => continue,
            _ if !has_field(schema, field) => format!("it has no field `{field}`"),
            Err(cause) => cause.to_string(),
            Ok(_) => continue,
        };
        setup.reject(
            port,
            format!("the installed `{}` cannot take `{port}`: {cause}", schema.name()),
        );
    }
}

/// A message with those of the fields that its type has.
pub fn filled(schema: &Arc<Schema>, fields: &[(&'static str, FieldValue)]) -> Result<Message> {
    let known = fields.iter().filter(|(path, _)| has_field(schema, path));
    let values = known.map(|(path, field)| match field.clone() {
        FieldValue::Plain(value) => (*path, in_form_of(schema, path, value)),
        FieldValue::Message(message) => (*path, message.into()),
    });
    with(&Message::default(schema), values)
}

/// Goals as a list or as a `nav_msgs/Goals`, whichever the field is.
fn in_form_of(schema: &Arc<Schema>, path: &str, value: Value) -> Value {
    let Some((goals, field)) =
        Poses::from_value(&value).zip(schema.field(&FieldPath::from(path)).ok())
    else {
        return value;
    };
    goals.in_form(!field.is_list()).into_value()
}
