//! The six parameter services and `/parameter_events`, over the node's own parameters and the root
//! blackboard. r2r's services keep values of their own, check no types and publish no events.

mod own;
mod values;

use r2r::rcl_interfaces::msg::{
    ListParametersResult, Parameter, ParameterDescriptor, ParameterEvent, ParameterValue,
    SetParametersResult,
};
use r2r::rcl_interfaces::srv::{
    DescribeParameters, GetParameterTypes, GetParameters, ListParameters, SetParameters,
    SetParametersAtomically,
};
use r2r::{Node, Publisher, QosProfile};

use self::own::BLACKBOARD;
pub(super) use self::own::OwnParameters;
use self::values::{flatten, from_parameter, to_parameter};
use super::clock::stamp;
use super::error::{Result, sent};
use super::logging::c_safe;
use super::service::Service;
use crate::engine::Value;
use crate::robot::Runner;
use crate::robot::protocol::Clocks;

const EVENTS: &str = "/parameter_events";

pub(super) struct Parameters {
    store: Store,
    list: Service<ListParameters::Service>,
    get: Service<GetParameters::Service>,
    get_types: Service<GetParameterTypes::Service>,
    describe: Service<DescribeParameters::Service>,
    set: Service<SetParameters::Service>,
    set_atomically: Service<SetParametersAtomically::Service>,
}

impl Parameters {
    /// Opens the services and announces the first values.
    pub fn open(node: &mut Node, own: OwnParameters, runner: &Runner, now: Clocks) -> Result<Self> {
        let events = node.create_publisher(EVENTS, QosProfile::parameter_events())?;
        let store = Store { own, node: node.fully_qualified_name()?, events };
        let all = store.all(runner).into_iter().map(|(name, value)| Parameter { name, value });
        store.announce(ParameterEvent { new_parameters: all.collect(), ..Default::default() }, now);
        Ok(Parameters {
            store,
            list: Service::open(node, "~/list_parameters")?,
            get: Service::open(node, "~/get_parameters")?,
            get_types: Service::open(node, "~/get_parameter_types")?,
            describe: Service::open(node, "~/describe_parameters")?,
            set: Service::open(node, "~/set_parameters")?,
            set_atomically: Service::open(node, "~/set_parameters_atomically")?,
        })
    }

    /// Answers the requests that have come.
    pub fn serve(&mut self, runner: &mut Runner, now: Clocks) {
        let store = &self.store;
        self.list.serve(|request| ListParameters::Response {
            result: list(store.all(runner).into_iter().map(|(name, _)| name), request),
        });
        let get = |name: &String| store.get(runner, name).unwrap_or_default();
        self.get.serve(|request| GetParameters::Response {
            values: request.names.iter().map(get).collect(),
        });
        self.get_types.serve(|request| GetParameterTypes::Response {
            types: request.names.iter().map(|name| get(name).type_).collect(),
        });
        self.describe.serve(|request| DescribeParameters::Response {
            descriptors: request.names.iter().map(|name| store.describe(runner, name)).collect(),
        });
        self.set.serve(|request| SetParameters::Response {
            results: request.parameters.chunks(1).map(|one| store.set(runner, now, one)).collect(),
        });
        self.set_atomically.serve(|request| SetParametersAtomically::Response {
            result: store.set(runner, now, &request.parameters),
        });
    }
}

struct Store {
    own: OwnParameters,
    node: String,
    events: Publisher<ParameterEvent>,
}

impl Store {
    fn all(&self, runner: &Runner) -> Vec<(String, ParameterValue)> {
        let mut all = Vec::new();
        for own in &self.own.all {
            flatten(own.name.into(), &own.value, &mut all);
        }
        for (key, value) in runner.tree().blackboard().entries() {
            flatten(format!("{BLACKBOARD}{key}"), value, &mut all);
        }
        all
    }

    fn get(&self, runner: &Runner, name: &str) -> Option<ParameterValue> {
        match name.strip_prefix(BLACKBOARD) {
            Some(key) => to_parameter(&entry(runner, key)?),
            None => to_parameter(&self.own.find(name)?.value),
        }
    }

    fn describe(&self, runner: &Runner, name: &str) -> ParameterDescriptor {
        let type_ = self.get(runner, name).unwrap_or_default().type_;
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
        runner: &mut Runner,
        now: Clocks,
        parameters: &[Parameter],
    ) -> SetParametersResult {
        match self.try_set(runner, now, parameters) {
            Ok(()) => SetParametersResult { successful: true, reason: String::new() },
            Err(reason) => SetParametersResult { successful: false, reason: c_safe(&reason) },
        }
    }

    fn try_set(
        &self,
        runner: &mut Runner,
        now: Clocks,
        parameters: &[Parameter],
    ) -> Result<(), String> {
        let mut entries = Vec::new();
        let mut names = Vec::new();
        for Parameter { name, value } in parameters {
            let value = from_parameter(value).ok_or_else(|| format!("`{name}` cannot be unset"))?;
            match (name.strip_prefix(BLACKBOARD), self.own.find(name)) {
                (Some(key), _) => {
                    names.push((name, entry(runner, key).is_none()));
                    entries.push((key.to_owned(), value));
                }
                // So that a dump can be loaded again.
                (None, Some(own)) if own.value == value => {}
                (None, Some(_)) => return Err(format!("`{name}` can be set only at start")),
                (None, None) => return Err(self.own.unknown(name)),
            }
        }
        if entries.is_empty() {
            return Ok(());
        }
        runner.set(now, &entries)?;

        let mut event = ParameterEvent::default();
        for (name, is_new) in names {
            let list =
                if is_new { &mut event.new_parameters } else { &mut event.changed_parameters };
            list.extend(
                self.get(runner, name).map(|value| Parameter { name: name.clone(), value }),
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

fn entry(runner: &Runner, key: &str) -> Option<Value> {
    runner.tree().blackboard().get(key).ok()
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
