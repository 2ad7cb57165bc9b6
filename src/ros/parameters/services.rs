//! The six parameter services and `/parameter_events`, over the node's own parameters and the root
//! blackboard.

use r2r::QosProfile;
use r2r::rcl_interfaces::msg::{
    ListParametersResult, Parameter, ParameterDescriptor, ParameterEvent, ParameterValue,
    SetParametersResult,
};
use r2r::rcl_interfaces::srv::{
    DescribeParameters, GetParameterTypes, GetParameters, ListParameters, SetParameters,
    SetParametersAtomically,
};

use super::own::{BLACKBOARD, OwnParameters};
use super::values::{flatten, from_parameter, to_parameter};
use crate::engine::Value;
use crate::mission::{Input, Mission, Refusal};
use crate::protocol::Clocks;
use crate::ros::clock::stamp;
use crate::ros::error::{Result, sent};
use crate::ros::logging::c_safe;
use crate::ros::rcl::{RclNode, RclPublisher, TypedService};

const EVENTS: &str = "/parameter_events";

pub(crate) struct Parameters {
    store: Store,
    list: TypedService<ListParameters::Service>,
    get: TypedService<GetParameters::Service>,
    get_types: TypedService<GetParameterTypes::Service>,
    describe: TypedService<DescribeParameters::Service>,
    set: TypedService<SetParameters::Service>,
    set_atomically: TypedService<SetParametersAtomically::Service>,
}

impl Parameters {
    /// Opens the services and announces the first values.
    pub fn open(
        node: &RclNode,
        own: OwnParameters,
        mission: &Mission,
        now: Clocks,
    ) -> Result<Self> {
        let events =
            RclPublisher::of::<ParameterEvent>(node, EVENTS, QosProfile::parameter_events())?;
        let store = Store { own, node: node.full_name().into(), events };
        let all = store.all(mission).into_iter().map(|(name, value)| Parameter { name, value });
        store.announce(ParameterEvent { new_parameters: all.collect(), ..Default::default() }, now);
        Ok(Parameters {
            store,
            list: TypedService::open(node, "~/list_parameters")?,
            get: TypedService::open(node, "~/get_parameters")?,
            get_types: TypedService::open(node, "~/get_parameter_types")?,
            describe: TypedService::open(node, "~/describe_parameters")?,
            set: TypedService::open(node, "~/set_parameters")?,
            set_atomically: TypedService::open(node, "~/set_parameters_atomically")?,
        })
    }

    /// Answers a request of each service, and says whether one was to set something.
    pub fn serve(&self, mission: &mut Mission, now: Clocks) -> bool {
        let store = &self.store;
        self.list.serve(|request| ListParameters::Response {
            result: list(store.all(mission).into_iter().map(|(name, _)| name), request),
        });
        let get = |name: &String| store.get(mission, name).unwrap_or_default();
        self.get.serve(|request| GetParameters::Response {
            values: request.names.iter().map(get).collect(),
        });
        self.get_types.serve(|request| GetParameterTypes::Response {
            types: request.names.iter().map(|name| get(name).type_).collect(),
        });
        self.describe.serve(|request| DescribeParameters::Response {
            descriptors: request.names.iter().map(|name| store.describe(mission, name)).collect(),
        });
        self.set.serve(|request| SetParameters::Response {
            results: request.parameters.chunks(1).map(|one| store.set(mission, now, one)).collect(),
        }) | self.set_atomically.serve(|request| SetParametersAtomically::Response {
            result: store.set(mission, now, &request.parameters),
        })
    }
}

#[derive(Debug, thiserror::Error)]
enum SetError {
    #[error("`{0}` cannot be unset")]
    Unset(String),
    #[error("`{0}` can be set only at start")]
    ReadOnly(String),
    /// With advice.
    #[error("{0}")]
    Unknown(String),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

struct Store {
    own: OwnParameters,
    node: String,
    events: RclPublisher,
}

impl Store {
    fn all(&self, mission: &Mission) -> Vec<(String, ParameterValue)> {
        let mut all = Vec::new();
        for own in &self.own.all {
            flatten(own.name.into(), &own.value, &mut all);
        }
        for (key, value) in mission.tree().blackboard().entries() {
            flatten(format!("{BLACKBOARD}{key}"), value, &mut all);
        }
        all
    }

    fn get(&self, mission: &Mission, name: &str) -> Option<ParameterValue> {
        match name.strip_prefix(BLACKBOARD) {
            Some(key) => to_parameter(&entry(mission, key)?),
            None => to_parameter(&self.own.find(name)?.value),
        }
    }

    fn describe(&self, mission: &Mission, name: &str) -> ParameterDescriptor {
        let type_ = self.get(mission, name).unwrap_or_default().type_;
        let own = self.own.find(name);
        let description = match (own, name.strip_prefix(BLACKBOARD)) {
            (Some(own), _) => own.description.into(),
            (None, Some(key)) => format!("`{key}` on the root blackboard"),
            (None, None) => self.own.unknown(name),
        };
        let (name, read_only) = (name.into(), own.is_some());
        ParameterDescriptor { name, type_, description, read_only, ..Default::default() }
    }

    /// Sets all of `parameters`, or none.
    fn set(
        &self,
        mission: &mut Mission,
        now: Clocks,
        parameters: &[Parameter],
    ) -> SetParametersResult {
        match self.try_set(mission, now, parameters) {
            Ok(()) => SetParametersResult { successful: true, reason: String::new() },
            Err(reason) => {
                SetParametersResult { successful: false, reason: c_safe(&reason.to_string()) }
            }
        }
    }

    fn try_set(
        &self,
        mission: &mut Mission,
        now: Clocks,
        parameters: &[Parameter],
    ) -> Result<(), SetError> {
        let mut entries = Vec::new();
        let mut names = Vec::new();
        for Parameter { name, value } in parameters {
            let value = from_parameter(value).ok_or_else(|| SetError::Unset(name.clone()))?;
            match (name.strip_prefix(BLACKBOARD), self.own.find(name)) {
                (Some(key), _) => {
                    names.push((name, entry(mission, key).is_none()));
                    entries.push((key.to_owned(), value));
                }
                // So that a dump can be loaded again.
                (None, Some(own)) if own.value == value => {}
                (None, Some(_)) => return Err(SetError::ReadOnly(name.clone())),
                (None, None) => return Err(SetError::Unknown(self.own.unknown(name))),
            }
        }
        if entries.is_empty() {
            return Ok(());
        }
        mission.apply(now, Input::Set(entries))?;

        let mut event = ParameterEvent::default();
        for (name, is_new) in names {
            let list =
                if is_new { &mut event.new_parameters } else { &mut event.changed_parameters };
            list.extend(
                self.get(mission, name).map(|value| Parameter { name: name.clone(), value }),
            );
        }
        self.announce(event, now);
        Ok(())
    }

    fn announce(&self, event: ParameterEvent, now: Clocks) {
        let event = ParameterEvent {
            stamp: stamp(now.ros.unwrap_or_default()),
            node: self.node.clone(),
            ..event
        };
        sent(EVENTS, self.events.publish(&event));
    }
}

fn entry(mission: &Mission, key: &str) -> Option<Value> {
    mission.tree().blackboard().get(key).ok()
}

/// The names at most `depth` levels below one of the request's prefixes. A depth of 0 is any.
fn list(
    all: impl Iterator<Item = String>,
    request: &ListParameters::Request,
) -> ListParametersResult {
    let is_near =
        |rest: &str| request.depth == 0 || (rest.matches('.').count() as u64) < request.depth;
    let is_below = |name: &str, prefix: &String| match name.strip_prefix(prefix) {
        Some(rest) => rest.is_empty() || rest.strip_prefix('.').is_some_and(is_near),
        None => false,
    };
    let is_wanted = |name: &String| match &request.prefixes[..] {
        [] => is_near(name),
        prefixes => prefixes.iter().any(|prefix| is_below(name, prefix)),
    };
    let names: Vec<_> = all.filter(is_wanted).collect();
    let mut prefixes =
        Vec::from_iter(names.iter().filter_map(|name| Some(name.rsplit_once('.')?.0.into())));
    prefixes.sort();
    prefixes.dedup();
    ListParametersResult { names, prefixes }
}
