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

use super::own::{BLACKBOARD, BREAKPOINTS, OwnParameters};
use super::values::{flatten, from_parameter, to_parameter};
use crate::engine::Value;
use crate::mission::{Input, Mission, Refusal, Sources};
use crate::protocol::Clocks;
use crate::ros::clock::stamp;
use crate::ros::error::{Result, RosError, sent};
use crate::ros::logging::c_safe;
use crate::ros::rcl::{RclNode, RclPublisher, RequestHeader, TypedService};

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

    pub fn own(&self) -> &OwnParameters {
        &self.store.own
    }

    /// Answers a request of each service that only reads.
    pub fn answer_questions(&self, mission: &Mission) {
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
    }

    pub fn take_setting(&self) -> Option<SetRequest> {
        let request = |header, parameters, is_atomic| SetRequest {
            header,
            parameters,
            is_atomic,
            results: Vec::new(),
        };
        let one_by_one = self.set.take().map(|(header, it)| request(header, it.parameters, false));
        one_by_one.or_else(|| {
            self.set_atomically.take().map(|(header, it)| request(header, it.parameters, true))
        })
    }

    pub fn respond(&self, SetRequest { header, is_atomic, mut results, .. }: SetRequest) {
        match results.pop_if(|_| is_atomic) {
            Some(result) => {
                self.set_atomically.respond(header, &SetParametersAtomically::Response { result })
            }
            None => self.set.respond(header, &SetParameters::Response { results }),
        }
    }

    /// What it takes to set all of `parameters`.
    pub fn plan(&self, mission: &Mission, parameters: &[Parameter]) -> Result<SetPlan, SetError> {
        let (mut own, mut entries, mut names) = (self.store.own.clone(), Vec::new(), Vec::new());
        for Parameter { name, value } in parameters {
            let value = from_parameter(value).ok_or_else(|| SetError::Unset(name.clone()))?;
            match (name.strip_prefix(BLACKBOARD), own.find(name)) {
                (Some(key), _) => {
                    names.push((name.clone(), entry(mission, key).is_none()));
                    entries.push((key.to_owned(), value));
                }
                // So that a dump can be loaded again.
                (None, Some(known)) if known.value == value => {}
                (None, Some(known)) if known.is_fixed => {
                    return Err(SetError::ReadOnly(name.clone()));
                }
                (None, None) if !own.is_navigator() => {
                    return Err(SetError::Unknown(own.unknown(name)));
                }
                (None, known) => {
                    names.push((name.clone(), known.is_none()));
                    own.set(name, value)?;
                }
            }
        }
        let (old, new) = (mission.sources(), own.sources().unwrap_or_default());
        let is_other_tree = self.store.own.tree() != own.tree() && !old.is_unconfigured;
        let sources = is_other_tree.then(|| Sources {
            tree_file: new.tree_file,
            main_tree: new.main_tree,
            ..old.clone()
        });
        let breakpoints = Some(own.breakpoints()).filter(|names| names != mission.breakpoints());
        // Now, so that no entry is set if they are refused.
        if let Some(names) = breakpoints.as_ref().filter(|_| sources.is_none()) {
            mission.check_new_breakpoints(names)?;
        }
        let set = (!entries.is_empty()).then_some(Input::Set(entries));
        let inputs = set.into_iter().chain(breakpoints.map(Input::Breakpoints)).collect();
        Ok(SetPlan { sources, inputs, own, names })
    }

    /// [`Self::plan`] for the breakpoints alone.
    pub fn plan_breakpoints(
        &self,
        mission: &Mission,
        names: Vec<String>,
    ) -> Result<SetPlan, SetError> {
        let value = to_parameter(&names.into()).unwrap_or_default();
        self.plan(mission, &[Parameter { name: BREAKPOINTS.into(), value }])
    }

    /// Once the mission has taken the plan's sources and inputs.
    pub fn commit(&mut self, plan: SetPlan, mission: &Mission, now: Clocks) {
        self.store.own = plan.own;
        let mut event = ParameterEvent::default();
        for (name, is_new) in &plan.names {
            let list =
                if *is_new { &mut event.new_parameters } else { &mut event.changed_parameters };
            list.extend(
                self.store.get(mission, name).map(|value| Parameter { name: name.clone(), value }),
            );
        }
        if !plan.names.is_empty() {
            self.store.announce(event, now);
        }
    }
}

/// A request to set parameters, and what has come of it so far.
pub(crate) struct SetRequest {
    header: RequestHeader,
    parameters: Vec<Parameter>,
    is_atomic: bool,
    results: Vec<SetParametersResult>,
}

impl SetRequest {
    /// Each is set as a whole or not at all.
    pub fn groups(&self) -> Vec<Vec<Parameter>> {
        match self.is_atomic {
            true => vec![self.parameters.clone()],
            false => self.parameters.iter().map(|one| vec![one.clone()]).collect(),
        }
    }

    pub fn note(&mut self, outcome: Result<(), SetError>) {
        let reason = outcome.as_ref().err().map(|cause| c_safe(&cause.to_string()));
        self.results.push(SetParametersResult {
            successful: outcome.is_ok(),
            reason: reason.unwrap_or_default(),
        });
    }
}

pub(crate) struct SetPlan {
    /// To reload with.
    pub sources: Option<Sources>,
    pub inputs: Vec<Input>,
    own: OwnParameters,
    /// Each with whether it is new.
    names: Vec<(String, bool)>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum SetError {
    #[error("`{0}` cannot be unset")]
    Unset(String),
    #[error("`{0}` can be set only at start")]
    ReadOnly(String),
    /// With advice.
    #[error("{0}")]
    Unknown(String),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Unusable(#[from] RosError),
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
            flatten(own.name.clone(), &own.value, &mut all);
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
        let (name, read_only) = (name.into(), own.is_some_and(|own| own.is_fixed));
        ParameterDescriptor { name, type_, description, read_only, ..Default::default() }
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
