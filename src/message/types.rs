//! The type of any part of a message, and how much room it takes.
//!
//! Offsets count from after the four bytes of the CDR header, as alignment does.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::primitive::Primitive;
use super::schema::{Meaning, Schema};
use crate::engine::{FieldError, Step, nearest};

#[derive(Clone, Debug)]
pub(super) enum Type {
    Primitive(Primitive),
    /// A string, perhaps of at most so many bytes.
    Text(Option<usize>),
    Message(Arc<Schema>),
    List(Arc<List>),
}

#[derive(Debug, Hash)]
pub(super) struct List {
    /// Never a list.
    pub item: Type,
    pub length: Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Length {
    /// The only kind with no count on the wire.
    Exactly(usize),
    AtMost(usize),
    Any,
}

impl Length {
    /// The greatest number of items.
    pub fn most(self) -> usize {
        match self {
            Length::Exactly(count) | Length::AtMost(count) => count,
            Length::Any => u32::MAX as usize,
        }
    }
}

/// Where one step into a type leads.
pub(super) enum Part<'a> {
    /// The field at this position of the schema.
    Field(&'a Arc<Schema>, usize),
    Item(&'a List, usize),
    /// A quaternion's turn about z, which is computed.
    Yaw,
}

impl Type {
    pub const YAW: Type = Type::Primitive(Primitive::FLOAT64);

    /// Where `step` leads. An index is not held against any length.
    #[inline]
    pub fn part(&self, step: &Step) -> Result<Part<'_>, FieldError> {
        match (self, step) {
            (Type::List(list), &Step::Index(index)) => Ok(Part::Item(list, index)),
            (Type::Message(schema), Step::Field(name)) => match schema.position(name) {
                Some(position) => Ok(Part::Field(schema, position)),
                None if schema.meaning == Meaning::Quaternion && &**name == "yaw" => Ok(Part::Yaw),
                None => Err(self.lacks(name)),
            },
            _ => Err(self.lacks(&step.to_string())),
        }
    }

    #[cold]
    pub fn lacks(&self, field: &str) -> FieldError {
        let nearest = match self {
            Type::Message(schema) => {
                let yaw = (schema.meaning == Meaning::Quaternion).then_some("yaw");
                nearest(field, schema.field_names().chain(yaw)).map(String::from)
            }
            Type::List(list) => list.item.part(&field.into()).is_ok().then(|| format!("0.{field}")),
            _ => None,
        };
        FieldError::NoField { owner: format!("`{self}`"), field: field.into(), nearest }
    }

    /// Where a value that starts at `at` ends, if all values of this type have one size.
    #[inline]
    pub fn fixed_end(&self, at: usize) -> Option<usize> {
        match self {
            Type::Primitive(primitive) => Some(primitive.align(at) + primitive.size),
            Type::Text(_) => None,
            Type::Message(schema) => schema.fixed_sizes.as_ref().map(|sizes| at + sizes[at % 8]),
            Type::List(list) => match list.length {
                Length::Exactly(count) => list.item.fixed_run_end(at, count),
                _ => None,
            },
        }
    }

    /// Where `count` values in a row end, if that does not depend on their bytes.
    pub fn fixed_run_end(&self, at: usize, count: usize) -> Option<usize> {
        let Some(others) = count.checked_sub(1) else { return Some(at) };
        // The widest field fixes the alignment at which a value ends, so only the first value's
        // padding can differ from the others'.
        let first_end = self.fixed_end(at)?;
        let stride = self.fixed_end(first_end)? - first_end;
        Some(first_end.saturating_add(stride.saturating_mul(others)))
    }

    /// About the bytes of a default value, and so the work of making one. Never 0.
    pub fn weight(&self) -> usize {
        match self {
            Type::Primitive(primitive) => primitive.size,
            Type::Text(_) => 5,
            Type::Message(schema) => schema.weight,
            Type::List(list) => match list.length {
                Length::Exactly(count) => list.item.weight().saturating_mul(count),
                _ => 4,
            },
        }
    }

    /// The levels of messages in this type.
    pub fn depth(&self) -> usize {
        self.schema().map_or(0, |schema| schema.depth)
    }

    /// The schema of this message, or of this list's items.
    pub fn schema(&self) -> Option<&Arc<Schema>> {
        match self {
            Type::Message(schema) => Some(schema),
            Type::List(list) => list.item.schema(),
            _ => None,
        }
    }

    /// Whether every value of either type is one of the other, byte for byte.
    pub fn same_as(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Primitive(a), Type::Primitive(b)) => (a.class, a.size) == (b.class, b.size),
            (Type::Text(a), Type::Text(b)) => a == b,
            (Type::Message(a), Type::Message(b)) => a.fingerprint == b.fingerprint,
            (Type::List(a), Type::List(b)) => a.length == b.length && a.item.same_as(&b.item),
            _ => false,
        }
    }
}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Type::Primitive(primitive) => primitive.hash(state),
            Type::Text(bound) => bound.hash(state),
            Type::Message(schema) => schema.fingerprint.hash(state),
            Type::List(list) => list.hash(state),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Primitive(primitive) => f.write_str(primitive.name),
            Type::Text(None) => f.write_str("string"),
            Type::Text(Some(bound)) => write!(f, "string<={bound}"),
            Type::Message(schema) => f.write_str(schema.name()),
            Type::List(list) => match list.length {
                Length::Exactly(count) => write!(f, "{}[{count}]", list.item),
                Length::AtMost(count) => write!(f, "{}[<={count}]", list.item),
                Length::Any => write!(f, "{}[]", list.item),
            },
        }
    }
}
