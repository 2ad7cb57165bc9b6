//! What a plugin says of itself. Recordings store it, so add to it but rename nothing.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::value_type::port_type_named;
use crate::engine::{Direction, Model, NodeKind, Port, Value};

#[derive(Deserialize)]
pub(super) struct Manifest {
    pub nodes: Vec<NodeManifest>,
    pub enums: BTreeMap<String, i64>,
    /// The message types that its nodes can read and write by key.
    #[serde(default)]
    pub messages: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct NodeManifest {
    pub id: String,
    kind: ManifestKind,
    description: String,
    pub ports: Vec<PortManifest>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ManifestKind {
    Condition,
    SyncAction,
    Action,
    Decorator,
    Control,
}

#[derive(Deserialize)]
pub(super) struct PortManifest {
    pub name: String,
    #[serde(with = "ManifestDirection")]
    pub direction: Direction,
    /// As [`ValueType`](super::value_type::ValueType) spells it.
    #[serde(rename = "type")]
    pub value_type: String,
    /// The type in the plugin's own language, for people.
    type_name: String,
    #[serde(default)]
    description: String,
    default: Option<String>,
    #[serde(default)]
    is_required: bool,
    /// Whether it is an error for its entry to be unset.
    #[serde(default)]
    pub needs_value: bool,
}

#[derive(Deserialize)]
#[serde(remote = "Direction", rename_all = "lowercase")]
enum ManifestDirection {
    Input,
    Output,
    InOut,
}

impl NodeManifest {
    pub fn model(&self) -> Model {
        let kind = match self.kind {
            ManifestKind::Condition => NodeKind::Condition,
            ManifestKind::SyncAction | ManifestKind::Action => NodeKind::Action,
            ManifestKind::Decorator => NodeKind::Decorator,
            ManifestKind::Control => NodeKind::Control,
        };
        let ports = self.ports.iter().map(|port| Port {
            type_name: port.type_name.clone(),
            default: port.default.clone(),
            required: port.is_required,
            port_type: port_type_named(&port.value_type),
            ..Port::new::<Value>(&port.name, port.direction).described(&port.description)
        });
        Model { ports: ports.collect(), ..Model::new(&self.id, kind).described(&self.description) }
    }

    /// Whether it is a leaf that may outlast a tick.
    pub fn may_run(&self) -> bool {
        matches!(self.kind, ManifestKind::Action)
    }
}
