//! One offline run: the virtual clock, and the world that the runner meets.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use super::bag_player::{BagPlayer, bag_error};
use super::mocks::CallLog;
use super::servers::Servers;
use super::stimuli::{Stimuli, Stimulus};
use super::{BagUse, Call, Occurrence, ParameterFile, Scenario, full_name, mock_ports};
use crate::bag::read::Bag;
use crate::engine::Dialect;
use crate::load::{Diagnostic, LoadError, Registry};
use crate::message::Interfaces;
use crate::robot::protocol::{Clocks, Command, Endpoint, EndpointId, Event, GoalId, Role};
use crate::robot::{NamedChange, OnFinish, Order, RootState, Runner, Settings, Sources};

/// With neither a bag nor servers, each tick is a single pass, this long after the last.
const PLAIN_PERIOD: Duration = Duration::from_millis(100);
const NODE_PERIOD: Duration = Duration::from_millis(10);

/// Where a run ends that nothing else bounds.
const DEFAULT_LIMIT: Duration = Duration::from_secs(3600);

/// Servers that answer in no time and a tree that asks again at once would never let time pass.
const MAX_STEPS_IN_AN_INSTANT: u32 = 1000;
const NUDGE: Duration = Duration::from_millis(1);

/// What one step did.
#[derive(Default)]
pub(crate) struct Moment {
    pub time: Duration,
    /// The number of the tick, counted from 1, if the step ticked.
    pub tick: Option<u64>,
    pub calls: Vec<Call>,
    /// Empty unless the runner watches transitions.
    pub changes: Vec<NamedChange>,
    pub traffic: Vec<Occurrence>,
}

/// Why a run stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    Root,
    Ticks,
    Bag,
    Limit,
}

pub(crate) struct Simulation {
    pub runner: Runner,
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

impl Scenario {
    /// The files and first values that the scenario and its parameter file give.
    pub fn sources(&self) -> Result<(Sources, Option<Duration>), LoadError> {
        let file = self.params.as_deref().map(ParameterFile::read).transpose()?.unwrap_or_default();
        let version = self.dialect.as_ref().map(|dialect| dialect.value).or(file.dialect);
        let sources = Sources {
            tree_file: self.tree.clone().unwrap_or_default(),
            config_file: self.config.clone(),
            main_tree: self.main_tree.clone().or(file.main_tree),
            dialect: version.map(|version| if version == 3 { Dialect::V3 } else { Dialect::V4 }),
            parameters: file.blackboard.into_iter().chain(self.blackboard.clone()).collect(),
            mocked_ids: self.mocks.keys().cloned().collect(),
            ..Sources::default()
        };
        Ok((sources, file.tick_period))
    }

    pub fn interfaces(&self) -> Result<Interfaces, LoadError> {
        let folders: Vec<_> = self.interfaces.iter().map(PathBuf::from).collect();
        Interfaces::from_env(&folders)
            .map_err(|cause| Diagnostic::of_file("unknown-type", "--interfaces", cause).into())
    }
}

impl Simulation {
    pub fn new(mut registry: Registry, scenario: &Scenario) -> Result<Simulation, LoadError> {
        let (origin, calls) = (&scenario.origin, CallLog::default());
        let (mut sources, node_period) = scenario.sources()?;
        let mut inherited = mock_ports::inherited(&registry, &mut sources);
        for (id, mock) in &scenario.mocks {
            (mock.value.clone())
                .with_ports(inherited.remove(id).unwrap_or_default())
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
            goal_seed: 0,
        };
        let mut runner = Runner::load(registry, settings, interfaces)?;
        // Now, since what a passing test logs while it runs is not shown.
        let keys = scenario.events.iter().flat_map(|event| event.value.set.keys());
        keys.for_each(|key| runner.warn_if_unused(key));
        let endpoints = runner.endpoints();

        let published =
            scenario.events.iter().filter_map(|event| Some(&event.value.publish.as_ref()?.topic));
        let own = endpoints
            .iter()
            .filter(|endpoint| matches!(endpoint.role, Role::Publisher(..)))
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
            plain_period: (is_plain && !runner.serves()).then_some(period),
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
            runner,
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
        let state = self.runner.state();
        let waits_for_events = self.stimuli.next_time().is_some()
            && (self.runner.serves() || state == RootState::Halted);
        let is_over = !state.is_under_way()
            && self.steps > 0
            && !waits_for_events
            && !self.runner.has_goal_to_answer();
        match self.ticks {
            _ if state == RootState::Error && !self.runner.serves() => return Err(End::Root),
            Some(ticks) if self.runner.tick_count() >= ticks => return Err(End::Ticks),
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

    /// When the runner or a server next has something to do.
    fn next_exchange(&self) -> Option<Duration> {
        [self.runner.next_step().1, self.servers.next_time()].into_iter().flatten().min()
    }

    fn move_to(&mut self, time: Duration) {
        self.steps_in_this_instant =
            if time > self.now { 0 } else { self.steps_in_this_instant + 1 };
        // The count stays up, so that such a loop then takes a step in each millisecond.
        let is_stuck = self.steps_in_this_instant > MAX_STEPS_IN_AN_INSTANT;
        self.now = time.max(if is_stuck { self.now + NUDGE } else { self.now });
    }

    /// Delivers what is due now, and steps the runner.
    pub fn step(&mut self) -> Result<Moment, LoadError> {
        let (clocks, ticks) = (self.clocks(), self.runner.tick_count());
        self.steps += 1;
        self.runner.advance(clocks);
        while let Some((stimulus, place)) = self.stimuli.pop_due(self.now, ticks + 1) {
            self.apply(stimulus, clocks)
                .map_err(|cause| Diagnostic::of_file("bad-scenario", &place, cause))?;
        }
        self.hear_servers();
        // The node ticks for each message, so one that is soon replaced is still seen.
        if let Some(bag) = &mut self.bag {
            bag.play(self.now, |event| self.runner.handle(clocks, event))?;
            self.steps_in_this_instant *=
                u32::from(bag.next_time().is_none_or(|next| next > self.now));
        }
        // Only `ticks` starts a halted tree again unasked.
        let stays_halted = self.ticks.is_none() && self.runner.state() == RootState::Halted;
        match self.plain_period {
            Some(_) if !stays_halted => self.runner.tick_exactly_once(clocks),
            _ => self.runner.step(clocks),
        }
        Ok(self.conclude(ticks))
    }

    /// Servers that answer at once do so one message at a time, as over a network.
    fn hear_servers(&mut self) {
        while let Some(event) = self.servers.pop_due(self.now) {
            let is_discovery = matches!(event, Event::ServerUp { .. });
            self.runner.handle(self.clocks(), event);
            if !is_discovery {
                break;
            }
        }
    }

    fn apply(&mut self, stimulus: Stimulus, clocks: Clocks) -> Result<(), String> {
        match stimulus {
            Stimulus::Set(key, value) => return self.runner.write(&key, value),
            Stimulus::Event(event) => self.runner.handle(clocks, event),
            Stimulus::Order(Order::Halt) => self.runner.halt_tree(clocks),
            Stimulus::Order(order) => {
                self.runner
                    .order(clocks, order)
                    .unwrap_or_else(|refusal| log::warn!("{order:?} is refused: {refusal}"));
            }
        }
        Ok(())
    }

    /// Carries the step's commands out.
    fn conclude(&mut self, ticks_before: u64) -> Moment {
        let mut traffic = Vec::new();
        for command in self.runner.take_commands().collect::<Vec<_>>() {
            self.servers.obey(&command, self.now);
            let is_news = match &command {
                Command::Cancel { goal, .. } => self.cancelled.insert(*goal),
                Command::Forget { goal, .. } => self.cancelled.remove(goal),
                Command::Publish { publisher, message } => {
                    for subscription in self.own_subscriptions(*publisher) {
                        self.runner.handle(
                            self.clocks(),
                            Event::Received { subscription, message: message.clone() },
                        );
                    }
                    true
                }
                _ => true,
            };
            traffic.extend(Occurrence::of(&command, self.runner.endpoints()).filter(|_| is_news));
        }
        self.runner.take_state_changes().for_each(drop);
        let tick = Some(self.runner.tick_count()).filter(|ticks| *ticks > ticks_before);
        let changes = self.runner.take_transitions().flatten().collect();
        // Calls between ticks are listed with the next one.
        Moment {
            time: self.now,
            tick,
            calls: tick.map(|_| self.calls.take()).unwrap_or_default(),
            changes,
            traffic,
        }
    }

    /// On a graph, a node hears what it publishes itself.
    fn own_subscriptions(&self, publisher: EndpointId) -> Vec<EndpointId> {
        let endpoints = self.runner.endpoints();
        let (topic, type_name) =
            (full_name(&endpoints[publisher.0].name), endpoints[publisher.0].role.type_name());
        let hears = |(index, endpoint): (usize, &Endpoint)| match &endpoint.role {
            Role::Subscription(schema, _)
                if schema.name() == type_name && full_name(&endpoint.name) == topic =>
            {
                Some(EndpointId(index))
            }
            _ => None,
        };
        endpoints.iter().enumerate().filter_map(hears).collect()
    }

    /// An expectation about such an event may have held for the wrong reason.
    pub fn warn_of_unused_events(&self, end: Duration) {
        if let Some(place) = self.stimuli.first_unused() {
            log::warn!("{place}: the run ended at {} ms, before this event", end.as_millis());
        }
    }

    /// Stops as the node does on a signal, and gives the server of each goal that is still active.
    pub fn shut_down(&mut self) -> Vec<String> {
        let _ = self.runner.order(self.clocks(), Order::Shutdown);
        loop {
            self.hear_servers();
            self.runner.step(self.clocks());
            self.conclude(u64::MAX);
            match self.next_exchange().filter(|_| self.runner.exit_code().is_none()) {
                Some(next) => self.move_to(next),
                None => return self.servers.active_goals(),
            }
        }
    }
}
