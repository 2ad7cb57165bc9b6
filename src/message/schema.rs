//! A message type: its fields, defaults and constants.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::primitive::{Class, Primitive};
use super::types::Type;
use crate::engine::Value;

/// A message type, as [`Interfaces`](super::Interfaces) read it.
pub struct Schema {
    name: String,
    pub(super) fields: Vec<Field>,
    pub(super) own_constants: Vec<(String, Value)>,
    /// The `.msg` text without comments, and with every type's package spelt out.
    declarations: String,
    pub(super) meaning: Meaning,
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
pub(super) enum Meaning {
    Plain,
    Time,
    Duration,
    Quaternion,
}

impl Meaning {
    fn of(name: &str, fields: &[Field]) -> Meaning {
        let named = |names: &[&str]| fields.iter().map(|field| &*field.name).eq(names.to_vec());
        let real = |field: &Field| {
            matches!(field.ty, Type::Primitive(Primitive { class: Class::Real, .. }))
        };
        match name {
            "builtin_interfaces/msg/Time" if named(&["sec", "nanosec"]) => Meaning::Time,
            "builtin_interfaces/msg/Duration" if named(&["sec", "nanosec"]) => Meaning::Duration,
            _ if named(&["x", "y", "z", "w"]) && fields.iter().all(real) => Meaning::Quaternion,
            _ => Meaning::Plain,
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
            meaning: Meaning::of(&name, &fields),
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
        let mut text = self.declarations.clone();
        for schema in self.dependencies() {
            let name = schema.name.replace("/msg/", "/");
            text += &format!("{}\nMSG: {name}\n{}", "=".repeat(80), schema.declarations);
        }
        text
    }

    #[inline]
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| *field.name == *name)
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
