//! A node under `nodes` in the config file, as it is written.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

#[cfg(feature = "cli")]
use super::schema;
use super::yaml;
use crate::engine::{Direction, Value};
use crate::xml::Source;

#[derive(Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct NodeDeclaration {
    /// The node sends a goal to the action server of this name.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub action: Option<Spanned<String>>,
    /// The node calls the service of this name.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub service: Option<Spanned<String>>,
    /// The node reads the newest message of this topic.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub subscribe: Option<Spanned<String>>,
    /// The node publishes a message on this topic.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub publish: Option<Spanned<String>>,
    /// The node logs this text, in which `{name}` is a port or an entry.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub log: Option<Spanned<String>>,
    /// The node runs this script.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "schema::ScriptText"))]
    pub script: Option<Spanned<String>>,
    /// The node succeeds if this script is true.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "schema::ScriptText"))]
    pub condition: Option<Spanned<String>>,
    /// The node is this piece of XML, in which `<Children/>` stands for its children.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub tree: Option<Spanned<String>>,
    /// The type of the action, service or topic, such as `std_srvs/srv/SetBool`.
    #[serde(rename = "type")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub type_name: Option<Spanned<String>>,
    /// A script that runs on success. It sees the `result`, `response` or `message`.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "schema::ScriptText"))]
    pub after: Option<Spanned<String>>,
    /// A script that runs first. It may assign to the `goal`, `request` or `message`.
    #[serde(default, deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "schema::ScriptText"))]
    pub before: Option<Spanned<String>>,
    /// What the node is for, as editors show it.
    #[serde(default, deserialize_with = "yaml::or_empty")]
    pub description: String,
    /// Fixed ports of the `Ros*` node, such as `goal.speed`. A port that the XML gives wins.
    #[serde(default, deserialize_with = "yaml::or_empty")]
    #[cfg_attr(feature = "cli", schemars(with = "BTreeMap<String, schema::AnyValue>"))]
    pub set: BTreeMap<String, Spanned<Value>>,
    /// The node's own ports: each a `field` alone, or a mapping.
    #[serde(default, deserialize_with = "yaml::or_empty")]
    #[cfg_attr(
        feature = "cli",
        schemars(with = "BTreeMap<String, schema::OneOf<DeclaredPort, String>>")
    )]
    pub ports: BTreeMap<String, Spanned<ShortOrLong>>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(super) struct DeclaredPort {
    /// The port of the `Ros*` node that this stands for, such as `goal.speed`. With none, it is for
    /// scripts and names, or is unused.
    #[serde(deserialize_with = "yaml::given")]
    pub field: Option<String>,
    /// The port's text is a key of this root entry, whose value is sent.
    #[serde(deserialize_with = "yaml::given")]
    pub lookup: Option<String>,
    /// What the text is read as, such as `bool`, `int`, `double`, `string` or `double[]`.
    #[serde(rename = "type", deserialize_with = "yaml::given")]
    pub type_name: Option<String>,
    /// Which way the value flows, where the field or the scripts do not tell.
    #[serde(deserialize_with = "yaml::given")]
    pub direction: Option<PortFlow>,
    /// Whether the XML must give it.
    pub required: bool,
    /// Its value where the XML gives none.
    #[serde(deserialize_with = "yaml::given")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<schema::AnyValue>"))]
    pub default: Option<Spanned<Value>>,
    /// What the port is for, as editors show it.
    #[serde(deserialize_with = "yaml::or_empty")]
    pub description: String,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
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
