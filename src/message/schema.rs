//! Message types and the types of their fields, which contain each other, and the room they take.
//!
//! Offsets count from after the four bytes of the CDR header, as alignment does.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::primitive::{Class, Primitive};
use crate::engine::{FieldError, Step, Value, nearest};

/// A message type, as [`Interfaces`](super::Interfaces) read it.
pub struct Schema {
    name: String,
    pub(super) fields: Vec<Field>,
    pub(super) own_constants: Vec<(String, Value)>,
    /// The `.msg` text without comments, and with every type's package spelt out.
    declarations: String,
    pub(super) meaning: Semantics,
    /// The size for each starting offset modulo 8, if it does not depend on the content.
    pub(super) fixed_sizes: Option<[usize; 8]>,
    pub(super) weight: usize,
    pub(super) depth: usize,
    /// Equal for schemas whose fields have the same names and types.
    pub(super) fingerprint: u64,
}

pub(super) struct Field {
    pub name: Arc<str>,
    pub ty: Type,
    /// Known to fit. With none, the default is zero, empty or the type's own.
    pub default: Option<Value>,
}

/// The types that take more than their fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Semantics {
    Plain,
    Time,
    Duration,
    Quaternion,
}

impl Semantics {
    fn of(name: &str, fields: &[Field]) -> Semantics {
        let named = |names: &[&str]| fields.iter().map(|field| &*field.name).eq(names.to_vec());
        let real = |field: &Field| {
            matches!(field.ty, Type::Primitive(Primitive { class: Class::Real, .. }))
        };
        match name {
            "builtin_interfaces/msg/Time" if named(&["sec", "nanosec"]) => Semantics::Time,
            "builtin_interfaces/msg/Duration" if named(&["sec", "nanosec"]) => Semantics::Duration,
            _ if named(&["x", "y", "z", "w"]) && fields.iter().all(real) => Semantics::Quaternion,
            _ => Semantics::Plain,
        }
    }
}

impl Schema {
    /// `weight` is that of the fields and their defaults, and is within the limit.
    pub(super) fn new(
        name: String,
        fields: Vec<Field>,
        own_constants: Vec<(String, Value)>,
        declarations: String,
        weight: usize,
    ) -> Schema {
        let fixed_size = |start: usize| match fields.as_slice() {
            [] => Some(1), // A message without fields has one dummy byte.
            fields => Some(fields.iter().try_fold(start, |at, f| f.ty.fixed_end(at))? - start),
        };
        let fixed_sizes: Option<Vec<usize>> = (0..8).map(fixed_size).collect();
        let mut hasher = DefaultHasher::new();
        fields.iter().for_each(|field| (&field.name, &field.ty).hash(&mut hasher));
        Schema {
            meaning: Semantics::of(&name, &fields),
            fixed_sizes: fixed_sizes.and_then(|sizes| sizes.try_into().ok()),
            weight: weight + 1,
            depth: 1 + fields.iter().map(|field| field.ty.depth()).max().unwrap_or(0),
            fingerprint: hasher.finish(),
            name,
            fields,
            own_constants,
            declarations,
        }
    }

    /// The full name, such as `geometry_msgs/msg/Pose` or `std_srvs/srv/SetBool_Request`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of the fields, in order.
    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| &*field.name)
    }

    /// This type's constants, then those of the types inside it. A name to which those give
    /// different values is left out, unless this type defines it.
    pub fn constants(&self) -> Vec<(String, Value)> {
        let mut nested = BTreeMap::new();
        for (name, value) in self.dependencies().into_iter().flat_map(|s| &s.own_constants) {
            let agreed = nested.entry(name).or_insert(Some(value));
            *agreed = agreed.filter(|agreed| *agreed == value);
        }
        for (name, _) in &self.own_constants {
            nested.remove(name);
        }
        let nested = nested.into_iter().filter_map(|(name, v)| Some((name.clone(), v?.clone())));
        self.own_constants.iter().cloned().chain(nested).collect()
    }

    /// This type and all that it needs, as the `ros2msg` text of an MCAP schema.
    pub(crate) fn ros2msg(&self) -> String {
        // Foxglove refuses a schema with no text.
        let is_empty = self.declarations.trim().is_empty();
        let mut text = if is_empty { "# no fields\n".into() } else { self.declarations.clone() };
        for schema in self.dependencies() {
            let name = schema.name.replace("/msg/", "/");
            text += &format!("{}\nMSG: {name}\n{}", "=".repeat(80), schema.declarations);
        }
        text
    }

    #[inline]
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        // Names are short, and mostly differ at once, so a call of `memcmp` would cost more.
        let is_same = |other: &str| other.len() == name.len() && other.bytes().eq(name.bytes());
        self.fields.iter().position(|field| is_same(&field.name))
    }

    /// Each type inside this one, once.
    fn dependencies(&self) -> Vec<&Schema> {
        let (mut found, mut seen, mut next) = (vec![self], HashSet::new(), 0);
        while let Some(&schema) = found.get(next) {
            let inner = schema.fields.iter().filter_map(|field| field.ty.schema());
            found.extend(inner.filter(|inner| seen.insert(inner.name())).map(|inner| &**inner));
            next += 1;
        }
        found.split_off(1)
    }
}

/// The same name, and fields of the same names and types.
impl PartialEq for Schema {
    fn eq(&self, other: &Schema) -> bool {
        self.fingerprint == other.fingerprint && self.name == other.name
    }
}

impl Eq for Schema {}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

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
    /// The only kind with no count in its CDR.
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
pub(super) enum Component<'a> {
    /// The field at this position of the schema.
    Field(&'a Arc<Schema>, usize),
    Item(&'a List, usize),
    /// A quaternion's turn about z, which is computed.
    Yaw,
}

impl Type {
    pub const YAW: Type = Type::Primitive(Primitive::FLOAT64);

    /// Where `step` leads. An index is not held against any length.
    #[inline(always)]
    pub fn part(&self, step: &Step) -> Result<Component<'_>, FieldError> {
        match (self, step) {
            (Type::List(list), &Step::Index(index)) => Ok(Component::Item(list, index)),
            (Type::Message(schema), Step::Field(name)) => match schema.position(name) {
                Some(position) => Ok(Component::Field(schema, position)),
                None if schema.meaning == Semantics::Quaternion && &**name == "yaw" => {
                    Ok(Component::Yaw)
                }
                None => Err(self.lacks(name)),
            },
            _ => Err(self.lacks(&step.to_string())),
        }
    }

    #[cold]
    pub fn lacks(&self, field: &str) -> FieldError {
        let nearest = match self {
            Type::Message(schema) => {
                let yaw = (schema.meaning == Semantics::Quaternion).then_some("yaw");
                nearest(field, schema.field_names().chain(yaw)).map(String::from)
            }
            Type::List(list) => list.item.part(&field.into()).is_ok().then(|| format!("0.{field}")),
            _ => None,
        };
        FieldError::NoField { owner: format!("`{self}`"), field: field.into(), nearest }
    }

    /// Where a value that starts at `at` ends, if all values of this type have one size.
    #[inline(always)]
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
    #[inline(never)]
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
