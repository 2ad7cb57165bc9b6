//! What is loaded once, for any number of runs of a scenario.

use std::collections::BTreeSet;
use std::time::Duration;

use super::bag_player::BagPlayer;
use super::bag_source::BagSource;
use super::mocks::CallLog;
use super::servers::Servers;
use super::stimuli::expected_goals;
use super::{Scenario, expect_endpoints, full_name};
use crate::bag::read::Bag;
use crate::load::{Files, LoadError, Registry, Report};
use crate::mission::{FirstState, Mission, OnFinish, ProjectFiles, Settings, Sources};
use crate::protocol::{Endpoint, EndpointKind};

/// With neither a bag nor servers, each tick is a single pass, this long after the last.
const PLAIN_PERIOD: Duration = Duration::from_millis(100);
const NODE_PERIOD: Duration = Duration::from_millis(10);

pub(super) struct RunStart {
    pub mission: FirstState,
    pub servers: Servers,
    pub calls: CallLog,
    /// The period of single passes, or `None` for the node's own schedule.
    pub plain_period: Option<Duration>,
    bag: Option<BagSource>,
}

impl RunStart {
    pub fn load(
        mut registry: Registry,
        scenario: &Scenario,
    ) -> Result<(Mission, RunStart), LoadError> {
        let (origin, calls) = (&scenario.origin, CallLog::default());
        let ((sources, node_period), mut report) = (scenario.sources()?, Report::default());
        let mut files = ProjectFiles::read(&registry, &sources, Files::default(), &mut report);
        let mut inherited = files.as_mut().map_or_else(Default::default, |files| {
            files.replaced_ids = scenario.mocks.keys().cloned().collect();
            files.replaced_models(&registry)
        });
        for (id, mock) in &scenario.mocks {
            (mock.value.clone())
                .with_model(inherited.remove(id))
                .register(id, &calls, &mut registry)
                .map_err(|cause| origin.error(mock, cause))?;
        }
        scenario.enums.iter().for_each(|(name, value)| registry.constant(name, *value));
        let interfaces = scenario.interfaces()?;
        let open = |usage| BagSource::open(usage, scenario.servers.is_some(), &interfaces);
        let bag = scenario.bag.as_ref().map(open).transpose()?;

        let is_plain = bag.is_none() && scenario.servers.is_none();
        let own_period =
            scenario.tick_ms.as_ref().map(|period| Duration::from_millis(period.value));
        let period =
            own_period.or(node_period).unwrap_or(if is_plain { PLAIN_PERIOD } else { NODE_PERIOD });
        let settings = Settings {
            // Events and mocks write entries that a lint would take for unwritten.
            sources: Sources { skips_lints: true, ..sources },
            tick_period: period,
            autostart: true,
            on_finish: if scenario.ticks.is_some() { OnFinish::Repeat } else { OnFinish::Idle },
            use_sim_time: false,
            is_managed: false,
            breakpoints: Vec::new(),
            goal_seed: 0,
        };
        let mut mission = Mission::new(registry, settings, files, interfaces, report)?;
        for (server, goal) in expected_goals(scenario.all_events(), mission.endpoints().all()) {
            mission.expect_goal(server, &goal);
        }
        // Now, since what a passing test logs while it runs is not shown.
        let keys = scenario.all_events().flat_map(|event| event.value.set.keys());
        keys.for_each(|key| mission.warn_if_unused(key));
        expect_what_is_named(&mut mission, scenario, bag.as_ref().map(|it| &it.bag));
        let endpoints = mission.endpoints().all();
        let servers = scenario
            .servers
            .as_ref()
            .map(|listed| Servers::new(listed, bag.as_ref(), endpoints, origin));
        let servers = servers.transpose()?.unwrap_or_default();
        check_exploration(scenario, &servers, endpoints)?;
        let plain_period = (is_plain && !mission.serves()).then_some(period);
        let start = RunStart { mission: mission.first_state(), servers, calls, plain_period, bag };
        Ok((mission, start))
    }

    pub fn bag_player(
        &self,
        scenario: &Scenario,
        endpoints: &[Endpoint],
    ) -> Result<Option<BagPlayer>, LoadError> {
        let Some(BagSource { bag, usage, .. }) = &self.bag else { return Ok(None) };
        let own = endpoints
            .iter()
            .filter(|endpoint| matches!(endpoint.kind, EndpointKind::Publisher(..)))
            .map(|endpoint| &endpoint.name);
        let elsewhere: BTreeSet<_> =
            published(scenario).chain(own).map(|name| full_name(name)).collect();
        BagPlayer::new(bag, usage, endpoints, |name| elsewhere.contains(name)).map(Some)
    }
}

/// The topics of the scenario's events.
fn published(scenario: &Scenario) -> impl Iterator<Item = &String> {
    scenario.all_events().filter_map(|event| Some(&event.value.publish.as_ref()?.topic))
}

/// Now, since a mistake in what no run tries would go unseen.
fn check_exploration(
    scenario: &Scenario,
    servers: &Servers,
    endpoints: &[Endpoint],
) -> Result<(), LoadError> {
    let Some(section) = &scenario.explore else { return Ok(()) };
    for outcome in &section.outcomes {
        let departure = &outcome.value.0;
        let fits =
            departure.server.iter().try_for_each(|name| servers.clone().depart(name, departure));
        fits.map_err(|cause| scenario.origin.error(outcome, cause))?;
    }
    let mut events = section.events.iter();
    events.try_for_each(|event| {
        event.value.check_untimed(endpoints).map_err(|cause| scenario.origin.error(event, cause))
    })
}

/// Opens the servers and topics of the scenario that a node may name as it runs.
fn expect_what_is_named(mission: &mut Mission, scenario: &Scenario, bag: Option<&Bag>) {
    let servers = scenario.servers.as_ref();
    expect_endpoints(mission, servers.iter().flat_map(|listed| listed.keys()), |name, kind| {
        servers.is_some_and(|listed| Servers::could_serve(&listed[name].value, kind))
    });
    expect_endpoints(mission, published(scenario), |_, kind| {
        matches!(kind, EndpointKind::Subscription(..))
    });
    for topic in bag.iter().flat_map(|bag| &bag.topics) {
        let remapped = scenario.bag.as_ref().and_then(|usage| usage.remap.get(&topic.name));
        expect_endpoints(
            mission,
            [remapped.unwrap_or(&topic.name)].into_iter(),
            |_, kind| matches!(kind, EndpointKind::Subscription(schema, _) if schema.name() == topic.type_name),
        );
    }
}
