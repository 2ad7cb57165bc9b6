//! Sets of nodes that a config file turns on with `libraries:`.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::{PortType, PortValue, Result, Transition};
use crate::load::{RegisterError, Registry};
use crate::message::{Message, Schema};

type MakeLog = fn(&Arc<Schema>, &[Transition], Duration) -> Result<Message>;

/// A release of ROS 2, with which a library's nodes may differ.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Distribution {
    Humble,
    Jazzy,
    Kilted,
    Lyrical,
}

/// A library's topic of transitions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TransitionLog {
    pub topic: &'static str,
    pub type_name: &'static str,
    pub make: MakeLog,
}

/// A set of nodes that stays out of the way until a config file names it in `libraries:`. An ID
/// from Rust or from the config file takes precedence over a library's.
///
/// ```
/// use tickwood::Registry;
/// use tickwood::robot::Library;
///
/// let gripper = Library::new("gripper", |nodes| nodes.condition_fn("HasGripper", |(), _| Ok(true)))
///     .with_declarations("nodes: {Release: {service: release, type: std_srvs/srv/Trigger}}");
/// let mut registry = Registry::new();
/// registry.offer(gripper);
/// assert!(registry.model("HasGripper").is_none());
/// ```
#[derive(Clone, Debug)]
pub struct Library {
    pub(crate) name: &'static str,
    pub(crate) register: fn(&mut Registry) -> Result<(), RegisterError>,
    pub(crate) declarations: &'static str,
    pub(crate) port_types: Vec<(&'static str, &'static PortType)>,
    pub(crate) log: Option<TransitionLog>,
}

impl Library {
    /// A library of the nodes that `register` adds.
    pub fn new(
        name: &'static str,
        register: fn(&mut Registry) -> Result<(), RegisterError>,
    ) -> Self {
        Library { name, register, declarations: "", port_types: Vec::new(), log: None }
    }

    /// With the nodes of a config file that has only a `nodes:` section.
    pub fn with_declarations(self, yaml: &'static str) -> Self {
        Library { declarations: yaml, ..self }
    }

    /// With a `type` for declared ports, the library's and the config file's. What the type's
    /// [`into_value`](PortValue::into_value) gives is what goes into the message.
    pub fn with_port_type<T: PortValue>(mut self, name: &'static str) -> Self {
        self.port_types.push((name, PortType::of::<T>()));
        self
    }

    /// With a topic on which each tick or halt that changes a status publishes what `make` builds
    /// from the topic's type, the transitions and the ROS time. If that type is not installed, the
    /// topic is left out.
    pub fn with_log(self, topic: &'static str, type_name: &'static str, make: MakeLog) -> Self {
        Library { log: Some(TransitionLog { topic, type_name, make }), ..self }
    }
}

impl Registry {
    /// Lets config files turn a library on. Of two with one name, the first counts.
    pub fn offer(&mut self, library: Library) {
        self.resources.push(Arc::new(library));
    }

    /// A copy with the Rust nodes of every library on offer, for a guess at what an ID means.
    pub(crate) fn with_offered_nodes(&self) -> Registry {
        let mut all = self.clone();
        for library in self.libraries() {
            let mut own = Registry::new();
            if (library.register)(&mut own).is_ok() {
                all.add_missing(own);
            }
        }
        all
    }

    pub(crate) fn libraries(&self) -> impl Iterator<Item = &Library> {
        self.resources.iter().filter_map(|resource| resource.downcast_ref())
    }
}
