//! One offline run: the virtual clock, and the world that the mission meets.

use std::collections::BTreeSet;
use std::time::Duration;

use super::bag_player::{BagPlayer, bag_error};
use super::mocks::CallLog;
use super::servers::Servers;
use super::stimuli::{Stimuli, expected_goals};
use super::{BagUse, Moment, Occurrence, Scenario, expect_endpoints, full_name};
use crate::bag::read::Bag;
use crate::load::{Diagnostic, Files, LoadError, Registry, Report};
use crate::mission::{
    Input, Mission, OnFinish, Operation, ProjectFiles, RootState, Settings, Sources,
};
use crate::protocol::{Clocks, Command, Endpoint, EndpointId, EndpointKind, Event, GoalId};

/// With neither a bag nor servers, each tick is a single pass, this long after the last.
const PLAIN_PERIOD: Duration = Duration::from_millis(100);
const NODE_PERIOD: Duration = Duration::from_millis(10);

/// Where a run ends that nothing else bounds.
const DEFAULT_LIMIT: Duration = Duration::from_secs(3600);

/// Servers that answer in no time and a tree that asks again at once would never let time pass.
const MAX_STEPS_IN_AN_INSTANT: u32 = 1000;
const MAX_SINGLE_REPLIES: u32 = 64;
const NUDGE: Duration = Duration::from_millis(1);

/// Why a run stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    Root,
    Ticks,
    Bag,
    Limit,
}

pub(crate) struct Simulation {
    pub mission: Mission,
    pub now: Duration,
    /// The time at which the run stops at the latest, and why.
    pub horizon: (Duration, End),
    ticks: Option<u64>,
    /// The period of single passes, or `None` for the node's own schedule.
    plain_period: Option<Duration>,
    calls: CallLog,
    servers: Servers,
    stimuli: Stimuli,
    bag: Option<BagPlayer>,
    /// A cancel is repeated until its goal ends, but is one occurrence.
    cancelled: BTreeSet<GoalId>,
    steps: u64,
    steps_in_this_instant: u32,
}

impl Simulation {
    pub fn new(mut registry: Registry, scenario: &Scenario) -> Result<Simulation, LoadError> {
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
        let open = |usage: &BagUse| {
            Bag::open(usage.path.as_ref()).map_err(|cause| bag_error(&usage.path, cause))
        };
        let bag = scenario.bag.as_ref().map(open).transpose()?;
        if let Some(bag) = &bag {
            bag.warnings.iter().for_each(|warning| log::warn!("{warning}"));
            bag.add_definitions_to(&interfaces);
        }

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
            goal_seed: 0,
        };
        let mut mission = Mission::new(registry, settings, files, interfaces, report)?;
        for (server, goal) in expected_goals(&scenario.events, mission.endpoints().all()) {
            mission.expect_goal(server, &goal);
        }
        // Now, since what a passing test logs while it runs is not shown.
        let keys = scenario.events.iter().flat_map(|event| event.value.set.keys());
        keys.for_each(|key| mission.warn_if_unused(key));
        let published =
            scenario.events.iter().filter_map(|event| Some(&event.value.publish.as_ref()?.topic));
        expect_what_is_named(&mut mission, scenario, published.clone(), bag.as_ref());
        let endpoints = mission.endpoints().all();
        let own = endpoints
            .iter()
            .filter(|endpoint| matches!(endpoint.kind, EndpointKind::Publisher(..)))
            .map(|endpoint| &endpoint.name);
        let elsewhere: BTreeSet<_> = published.chain(own).map(|name| full_name(name)).collect();
        let play =
            |(bag, usage)| BagPlayer::new(bag, usage, endpoints, |name| elsewhere.contains(name));
        let bag = bag.as_ref().zip(scenario.bag.as_ref()).map(play).transpose()?;
        let limits = [
            bag.as_ref().map(|bag| (bag.length, End::Bag)),
            scenario.limit_ms.map(|limit| (Duration::from_millis(limit), End::Limit)),
            scenario.ticks.map(|_| (Duration::MAX, End::Limit)),
        ];
        let horizon = limits.into_iter().flatten().min_by_key(|(time, _)| *time);
        if let (Some((_, End::Bag)), Some(bag), None) = (horizon, &bag, scenario.ticks) {
            bag.check_length()?;
        }
        Ok(Simulation {
            now: Duration::ZERO,
            horizon: horizon.unwrap_or((DEFAULT_LIMIT, End::Limit)),
            ticks: scenario.ticks,
            plain_period: (is_plain && !mission.serves()).then_some(period),
            calls,
            servers: scenario
                .servers
                .as_ref()
                .map(|listed| Servers::new(listed, endpoints, origin))
                .transpose()?
                .unwrap_or_default(),
            stimuli: Stimuli::new(&scenario.events, endpoints, origin)?,
            bag,
            cancelled: BTreeSet::new(),
            steps: 0,
            steps_in_this_instant: 0,
            mission,
        })
    }

    /// The topics that the tree reads, and on which nothing will come as the bag lacks them.
    pub fn missing_topics(&self) -> &[String] {
        self.bag.as_ref().map_or(&[], |bag| &bag.missing)
    }

    fn clocks(&self) -> Clocks {
        let origin = self.bag.as_ref().map_or(Duration::ZERO, |bag| bag.origin);
        Clocks { ros: Some(origin.saturating_add(self.now)), steady: self.now }
    }

    /// Moves the clock on to the next thing that happens, or says why the run is over.
    pub fn advance(&mut self) -> Result<(), End> {
        let state = self.mission.state();
        let waits_for_events = self.stimuli.next_time().is_some()
            && (self.mission.serves() || state == RootState::Halted);
        let is_over = !state.is_under_way()
            && self.steps > 0
            && !waits_for_events
            && !self.mission.has_goal_to_answer();
        match self.ticks {
            _ if state == RootState::Error && !self.mission.serves() => return Err(End::Root),
            Some(ticks) if self.mission.tick_count() >= ticks => return Err(End::Ticks),
            None if is_over => return Err(End::Root),
            _ => {}
        }
        let next = match self.plain_period {
            _ if self.steps == 0 => Some(Duration::ZERO),
            Some(_) if state == RootState::Paused => self.stimuli.next_time(),
            Some(period) => Some(self.now.saturating_add(period)),
            None => [
                self.next_exchange(),
                self.stimuli.next_time(),
                self.bag.as_ref().and_then(BagPlayer::next_time),
            ]
            .into_iter()
            .flatten()
            .min(),
        };
        let (horizon, end) = self.horizon;
        let Some(next) = next.or((horizon != Duration::MAX).then_some(Duration::MAX)) else {
            return Err(End::Root);
        };
        self.move_to(next);
        if self.now > horizon {
            self.now = horizon;
            return Err(end);
        }
        Ok(())
    }

    /// When the mission or a server next has something to do.
    fn next_exchange(&self) -> Option<Duration> {
        [self.mission.next_step().1, self.servers.next_time()].into_iter().flatten().min()
    }

    fn move_to(&mut self, time: Duration) {
        self.steps_in_this_instant =
            if time > self.now { 0 } else { self.steps_in_this_instant + 1 };
        // The count stays up, so that such a loop then takes a step in each millisecond.
        let is_stuck = self.steps_in_this_instant > MAX_STEPS_IN_AN_INSTANT;
        self.now = time.max(if is_stuck { self.now + NUDGE } else { self.now });
    }

    /// Delivers what is due now, and steps the mission.
    pub fn step(&mut self) -> Result<Moment, LoadError> {
        let (clocks, ticks) = (self.clocks(), self.mission.tick_count());
        self.steps += 1;
        while let Some((input, place)) = self.stimuli.pop_due(self.now, ticks + 1) {
            match (self.mission.apply(clocks, input.clone()), input) {
                (Ok(()), _) => {}
                (Err(refusal), Input::Operation(operation)) => {
                    log::warn!("{operation:?} is refused: {refusal}");
                }
                (Err(refusal), _) => {
                    return Err(Diagnostic::of_file("bad-scenario", &place, refusal).into());
                }
            }
        }
        self.deliver_replies();
        // The node ticks for each message, so one that is soon replaced is still seen.
        if let Some(bag) = &mut self.bag {
            bag.play(self.now, |event| self.mission.handle(clocks, event))?;
            self.steps_in_this_instant *=
                u32::from(bag.next_time().is_none_or(|next| next > self.now));
        }
        // Only `ticks` starts a halted tree again unasked.
        let stays_halted = self.ticks.is_none() && self.mission.state() == RootState::Halted;
        match self.plain_period {
            Some(_) if !stays_halted => drop(self.mission.apply(clocks, Input::SinglePass)),
            _ => self.mission.step(clocks),
        }
        Ok(self.conclude(ticks))
    }

    /// Servers that answer at once do so one message at a time, as over a network. Past a limit, a
    /// step takes one for each goal or call, or a tick for each of many would cost their square.
    fn deliver_replies(&mut self) {
        let is_crowded = self.steps_in_this_instant >= MAX_SINGLE_REPLIES;
        for event in self.servers.pop_replies(self.now, is_crowded) {
            self.mission.handle(self.clocks(), event);
        }
    }

    /// Carries the step's commands out.
    fn conclude(&mut self, ticks_before: u64) -> Moment {
        let mut traffic = Vec::new();
        for command in self.mission.take_commands().collect::<Vec<_>>() {
            self.servers.execute(&command, self.now);
            let is_new = match &command {
                Command::Cancel { goal, .. } => self.cancelled.insert(*goal),
                Command::Forget { goal, .. } => self.cancelled.remove(goal),
                Command::Publish { publisher, message } => {
                    for subscription in self.own_subscriptions(*publisher) {
                        self.mission.handle(
                            self.clocks(),
                            Event::Received { subscription, message: message.clone() },
                        );
                    }
                    true
                }
                _ => true,
            };
            traffic.extend(
                Occurrence::of(&command, self.mission.endpoints().all()).filter(|_| is_new),
            );
        }
        self.mission.take_state_changes().for_each(drop);
        let tick = Some(self.mission.tick_count()).filter(|ticks| *ticks > ticks_before);
        let changes = self.mission.take_transitions().flatten().collect();
        // Calls between ticks are listed with the next one.
        Moment {
            time: self.now,
            tick,
            calls: tick.map(|_| self.calls.take()).unwrap_or_default(),
            changes,
            traffic,
        }
    }

    /// On a graph, a node receives what it publishes itself.
    fn own_subscriptions(&self, publisher: EndpointId) -> Vec<EndpointId> {
        let endpoints = self.mission.endpoints().all();
        let Endpoint { name, kind } = &endpoints[publisher.0];
        let full = full_name(name);
        let spellings = [full.clone(), full[1..].into(), full.replacen("/tickwood", "~", 1)];
        let namesakes = BTreeSet::from_iter(
            spellings.iter().flat_map(|name| self.mission.endpoints().named(name)),
        );
        let receives = |id: &EndpointId| {
            let other = &endpoints[id.0];
            matches!(&other.kind, EndpointKind::Subscription(schema, _) if schema.name() == kind.type_name())
                && full_name(&other.name) == full
        };
        namesakes.into_iter().filter(receives).collect()
    }

    /// An expectation about such an event may have held for the wrong reason.
    pub fn warn_of_unused_events(&self, end: Duration) {
        if let Some(place) = self.stimuli.first_unused() {
            log::warn!("{place}: the run ended at {} ms, before this event", end.as_millis());
        }
    }

    /// Stops as the node does on a signal, and gives the server of each goal that is still active.
    pub fn shut_down(&mut self) -> Vec<String> {
        let _ = self.mission.apply(self.clocks(), Input::Operation(Operation::Shutdown));
        loop {
            self.deliver_replies();
            self.mission.step(self.clocks());
            self.conclude(u64::MAX);
            match self.next_exchange().filter(|_| self.mission.exit_code().is_none()) {
                Some(next) => self.move_to(next),
                None => return self.servers.active_goals(),
            }
        }
    }
}

/// Opens the servers and topics of the scenario that a node may name as it runs.
fn expect_what_is_named<'a>(
    mission: &mut Mission,
    scenario: &Scenario,
    published: impl Iterator<Item = &'a String>,
    bag: Option<&Bag>,
) {
    let servers = scenario.servers.as_ref();
    expect_endpoints(mission, servers.iter().flat_map(|listed| listed.keys()), |name, kind| {
        servers.is_some_and(|listed| Servers::could_serve(&listed[name].value, kind))
    });
    expect_endpoints(mission, published, |_, kind| matches!(kind, EndpointKind::Subscription(..)));
    for topic in bag.iter().flat_map(|bag| &bag.topics) {
        let remapped = scenario.bag.as_ref().and_then(|usage| usage.remap.get(&topic.name));
        expect_endpoints(
            mission,
            [remapped.unwrap_or(&topic.name)].into_iter(),
            |_, kind| matches!(kind, EndpointKind::Subscription(schema, _) if schema.name() == topic.type_name),
        );
    }
}
