//! Checking field paths and literals when a tree loads.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::access::convert;
use super::literal::{self, ConstantScope};
use super::schema::{Component, Schema, Semantics, Type};
use super::write::{misfit, within};
use crate::engine::{FieldError, FieldPath, Step, Value};

/// The type of one field of a message, from [`Schema::field`]. It displays as a `.msg` file would
/// have it, such as `float32[<=3]`.
#[derive(Clone, Debug)]
pub(crate) struct FieldType {
    ty: Type,
    /// For error messages.
    name: String,
    owner: Arc<Schema>,
    root: Arc<Schema>,
}

/// What the text of an XML attribute means for a field.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Literal {
    /// A value that fits the field.
    Value(Value),
    /// The time at which the message is built.
    Now,
}

impl Literal {
    /// The value to write when the clock says `now`.
    pub fn at(&self, now: Duration) -> Value {
        match self {
            Literal::Value(value) => value.clone(),
            Literal::Now => literal::stamp(now),
        }
    }
}

impl Schema {
    /// The type of the part at `path`, or of the whole message if the path is empty. An index must
    /// be one that the list can have.
    pub(crate) fn field(self: &Arc<Self>, path: &[Step]) -> Result<FieldType, FieldError> {
        let whole = Type::Message(Arc::clone(self));
        let (mut ty, mut owner) = (&whole, self);
        for step in path {
            match ty.part(step)? {
                Component::Field(schema, position) => {
                    (ty, owner) = (&schema.fields[position].ty, schema)
                }
                Component::Item(list, index) if index < list.length.most() => ty = &list.item,
                Component::Item(list, index) => {
                    return Err(FieldError::PastTheEnd { index, len: list.length.most() });
                }
                Component::Yaw => ty = const { &Type::YAW },
            }
        }
        Ok(FieldType {
            ty: ty.clone(),
            name: if path.is_empty() {
                self.name().into()
            } else {
                FieldPath::from(path).to_string()
            },
            owner: Arc::clone(owner),
            root: Arc::clone(self),
        })
    }
}

impl FieldType {
    /// Whether this is an array or a sequence.
    pub fn is_list(&self) -> bool {
        matches!(self.ty, Type::List(_))
    }

    /// The schema, if this is a message.
    pub fn schema(&self) -> Option<&Arc<Schema>> {
        self.ty.schema().filter(|_| !self.is_list())
    }

    /// Reads a literal: a scalar, a constant's name, `a;b;c` for a list, `now` for a stamp, seconds
    /// for a stamp or duration, or `json:` and JSON. A string field takes any text as it is, but
    /// for the name of a string constant of its own message.
    pub fn literal(&self, text: &str) -> Result<Literal, FieldError> {
        if text.trim() == "now" && self.schema().is_some_and(|s| s.meaning == Semantics::Time) {
            return Ok(Literal::Now);
        }
        let value = literal::parse(&self.ty, text, self.scope())
            .map_err(|cause| within(&self.name, misfit(&text.into(), cause)))?;
        self.convert(&value).map(Literal::Value)
    }

    /// `value` as this field would give it back, or why it does not fit.
    pub fn convert(&self, value: &Value) -> Result<Value, FieldError> {
        convert(&self.ty, value, self.scope(), &self.name)
    }

    /// Whether `value` fits this field, and if not, why.
    pub fn check(&self, value: &Value) -> Result<(), FieldError> {
        self.convert(value).map(drop)
    }

    fn scope(&self) -> ConstantScope<'_> {
        ConstantScope { owner: Some(&self.owner), root: Some(&self.root) }
    }
}

impl fmt::Display for FieldType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.ty.fmt(f)
    }
}
