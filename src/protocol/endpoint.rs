//! The actions, services and topics that a mission uses.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::message::{ActionType, Schema, ServiceType};

/// A place in a mission's list of endpoints. No ID is used twice, so one holds across reloads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct EndpointId(pub usize);

/// One end of an action, service or topic, which the host opens when a tree that uses it loads.
#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    /// As the user wrote it: not yet expanded or remapped.
    pub name: String,
    pub kind: EndpointKind,
}

#[derive(Clone, Debug)]
pub(crate) enum EndpointKind {
    ActionClient(Arc<ActionType>),
    ActionServer(Arc<ActionType>),
    ServiceClient(Arc<ServiceType>),
    /// The mission answers at once, from what it knows.
    ServiceServer(Arc<ServiceType>),
    Subscription(Arc<Schema>, Qos),
    Publisher(Arc<Schema>, Qos),
}

impl EndpointKind {
    pub fn type_name(&self) -> &str {
        match self {
            EndpointKind::ActionClient(action) | EndpointKind::ActionServer(action) => &action.name,
            EndpointKind::ServiceClient(service) | EndpointKind::ServiceServer(service) => {
                &service.name
            }
            EndpointKind::Subscription(schema, _) | EndpointKind::Publisher(schema, _) => {
                schema.name()
            }
        }
    }

    /// As recordings spell it.
    pub fn as_str(&self) -> &'static str {
        match self {
            EndpointKind::ActionClient(_) => "action_client",
            EndpointKind::ActionServer(_) => "action_server",
            EndpointKind::ServiceClient(_) => "service_client",
            EndpointKind::ServiceServer(_) => "service_server",
            EndpointKind::Subscription(..) => "subscription",
            EndpointKind::Publisher(..) => "publisher",
        }
    }

    pub fn qos(&self) -> Option<Qos> {
        if let EndpointKind::Subscription(_, qos) | EndpointKind::Publisher(_, qos) = self {
            Some(*qos)
        } else {
            None
        }
    }
}

/// What tells an endpoint from the others, in any tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EndpointName {
    pub name: String,
    #[serde(rename = "role")]
    pub kind: String,
    #[serde(rename = "type")]
    pub type_name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub qos: Option<Qos>,
}

impl EndpointName {
    pub fn of(Endpoint { name, kind }: &Endpoint) -> Self {
        EndpointName {
            name: name.clone(),
            kind: kind.as_str().into(),
            type_name: kind.type_name().into(),
            qos: kind.qos(),
        }
    }
}

/// The quality of service of a topic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Qos {
    /// A subscription matches the reliability and durability of the publishers, those that appear
    /// later too. A publisher is reliable.
    #[default]
    Auto,
    /// Reliable and volatile.
    Reliable,
    /// Best effort and volatile.
    BestEffort,
    /// Reliable and transient local: a late subscriber gets the last message.
    Latched,
}
