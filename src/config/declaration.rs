//! A node under `nodes` in the config file, as it is written.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

use super::yaml;
use crate::engine::{Direction, Value};
use crate::xml::Source;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NodeDeclaration {
    #[serde(default, deserialize_with = "yaml::given")]
    pub action: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    pub service: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    pub subscribe: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    pub publish: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    pub log: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    pub script: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    pub condition: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    pub tree: Option<Spanned<String>>,
    #[serde(rename = "type")]
    pub type_name: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    pub after: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::given")]
    pub before: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "yaml::or_empty")]
    pub description: String,
    #[serde(default, deserialize_with = "yaml::or_empty")]
    pub set: BTreeMap<String, Spanned<Value>>,
    #[serde(default, deserialize_with = "yaml::or_empty")]
    pub ports: BTreeMap<String, Spanned<ShortOrLong>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DeclaredPort {
    /// The port of the `Ros*` node that this is given to. With none, it is accepted and unused.
    #[serde(deserialize_with = "yaml::given")]
    pub field: Option<String>,
    #[serde(deserialize_with = "yaml::given")]
    pub lookup: Option<String>,
    #[serde(rename = "type", deserialize_with = "yaml::given")]
    pub type_name: Option<String>,
    #[serde(deserialize_with = "yaml::given")]
    pub direction: Option<PortFlow>,
    pub required: bool,
    #[serde(deserialize_with = "yaml::given")]
    pub default: Option<Spanned<Value>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    pub description: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PortFlow {
    Input,
    Output,
    InOut,
}

impl From<PortFlow> for Direction {
    fn from(flow: PortFlow) -> Self {
        [Direction::Input, Direction::Output, Direction::InOut][flow as usize]
    }
}

/// A port, or its field alone.
pub(super) struct ShortOrLong(pub DeclaredPort);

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
pub(super) fn as_attribute(spanned: &Spanned<Value>, source: &Source) -> String {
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

pub(super) fn compound(spanned: &Spanned<Value>) -> Option<Value> {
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
