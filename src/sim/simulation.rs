//! One offline run: the virtual clock, and the world that the mission meets.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_saphyr::Spanned;

use super::bag_player::BagPlayer;
use super::mocks::MockHistory;
use super::replies::Departure;
use super::run_start::RunStart;
use super::servers::Servers;
use super::stimuli::{Stimuli, TimedEvent};
use super::{Moment, Occurrence, Scenario, Traffic, full_name};
use crate::load::{Diagnostic, LoadError, Registry};
use crate::mission::{Input, Mission, Operation, RootState};
use crate::protocol::{Clocks, Command, Endpoint, EndpointId, EndpointKind, Event, GoalId};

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
    Livelock,
}

impl End {
    pub fn why(self) -> &'static str {
        match self {
            End::Root => "the tree ended",
            End::Ticks => "all ticks have run",
            End::Bag => "the bag ended",
            End::Limit => "the time limit was reached",
            End::Livelock => "it is in a livelock",
        }
    }
}

pub(crate) struct Simulation {
    pub mission: Mission,
    pub now: Duration,
    /// The time at which the run stops at the latest, and why.
    pub horizon: (Duration, End),
    ticks: Option<u64>,
    /// The period of single passes, or `None` for the node's own schedule.
    plain_period: Option<Duration>,
    start: RunStart,
    servers: Servers,
    stimuli: Stimuli,
    bag: Option<BagPlayer>,
    /// A cancel is repeated until its goal ends, but is one occurrence.
    cancelled: BTreeSet<GoalId>,
    steps: u64,
    steps_in_this_instant: u32,
}

impl Simulation {
    pub fn new(registry: Registry, scenario: &Scenario) -> Result<Simulation, LoadError> {
        let (mission, start) = RunStart::load(registry, scenario)?;
        Simulation::begin(
            mission,
            start,
            scenario,
            &Vec::from_iter(scenario.timed_events()),
            [].into_iter(),
        )
    }

    /// Another run of the same scenario, with these events in place of its own and with more departures.
    pub(super) fn begun_again<'a>(
        self,
        scenario: &Scenario,
        events: &[(&Spanned<TimedEvent>, Option<u64>)],
        departures: impl Iterator<Item = &'a Departure>,
    ) -> Result<Simulation, LoadError> {
        let mission = self
            .mission
            .begun_again(&self.start.mission)
            .map_err(|cause| scenario.origin.whole(cause))?;
        Simulation::begin(mission, self.start, scenario, events, departures)
    }

    fn begin<'a>(
        mission: Mission,
        start: RunStart,
        scenario: &Scenario,
        events: &[(&Spanned<TimedEvent>, Option<u64>)],
        departures: impl Iterator<Item = &'a Departure>,
    ) -> Result<Simulation, LoadError> {
        let (origin, endpoints) = (&scenario.origin, mission.endpoints().all());
        let (mut servers, mut mocks) = (start.servers.clone(), MockHistory::default());
        let mut depart = |departure: &Departure| match (&departure.server, &departure.mock) {
            _ if departure.turn == 0 => Err("a departure has a `turn`, which counts from 1".into()),
            (Some(server), None) => servers.depart(server, departure),
            (None, Some(id))
                if scenario.mocks.contains_key(id)
                    && departure.outcome.is_none()
                    && departure.answer().is_none() =>
            {
                mocks.departures.insert((id.as_str().into(), departure.turn));
                Ok(())
            }
            _ => Err("a departure has a `server`, or else one of the `mocks` and its `turn` alone"
                .into()),
        };
        for departure in &scenario.departures {
            depart(&departure.value).map_err(|cause| origin.error(departure, cause))?;
        }
        departures.into_iter().try_for_each(depart).map_err(|cause| origin.whole(cause))?;
        *start.calls.lock() = mocks;
        let bag = start.bag_player(scenario, endpoints)?;
        let bag_end =
            bag.as_ref().filter(|_| !scenario.bag.as_ref().is_some_and(|it| it.keep_running));
        let limits = [
            bag_end.map(|bag| (bag.length, End::Bag)),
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
            plain_period: start.plain_period,
            servers,
            stimuli: Stimuli::new(events, endpoints, origin)?,
            bag,
            cancelled: BTreeSet::new(),
            steps: 0,
            steps_in_this_instant: 0,
            start,
            mission,
        })
    }

    /// How many goals the server of that name has, unless it is absent.
    pub(super) fn active_goals(&self, name: &str) -> Option<usize> {
        self.servers.goal_count(name)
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
        let (before, mut has_event) = (self.marks(), false);
        self.steps += 1;
        while let Some((input, place)) = self.stimuli.pop_due(self.now, ticks + 1) {
            has_event = true;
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
        let has_reply = self.deliver_replies();
        // The node ticks for each message, so one that is soon replaced is still seen.
        if let Some(bag) = &mut self.bag {
            bag.play(self.now, |event| self.mission.handle(clocks, event))?;
            self.steps_in_this_instant *=
                u32::from(bag.next_time().is_none_or(|next| next > self.now));
        }
        // Only `ticks` starts a tree again unasked.
        let is_over = self.ticks.is_none()
            && matches!(self.mission.state(), RootState::Halted | RootState::Done(_));
        match self.plain_period {
            Some(_) if !is_over => drop(self.mission.apply(clocks, Input::SinglePass)),
            _ => self.mission.step(clocks),
        }
        let moment = self.conclude(ticks);
        // These can come with every tick.
        let has_sent = moment
            .traffic
            .iter()
            .any(|it| !matches!(it.kind, Traffic::Publish | Traffic::Feedback));
        let is_change = has_event || has_reply || has_sent || before != self.marks();
        Ok(Moment { has_event, is_change, ..moment })
    }

    /// They differ after a step in which the tree has changed.
    fn marks(&self) -> (RootState, u64, Option<Duration>) {
        (self.mission.state(), self.mission.node_states_version(), self.mission.tree().next_timer())
    }

    /// Servers that answer at once do so one message at a time, as over a network. Past a limit, a
    /// step takes one for each goal or call, or a tick for each of many would cost their square.
    fn deliver_replies(&mut self) -> bool {
        let is_crowded = self.steps_in_this_instant >= MAX_SINGLE_REPLIES;
        let replies = self.servers.pop_replies(self.now, is_crowded);
        replies.into_iter().map(|event| self.mission.handle(self.clocks(), event)).count() > 0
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
        let mut mocks = self.start.calls.lock();
        Moment {
            time: self.now,
            tick,
            // Calls between ticks are listed with the next one.
            calls: tick.map(|_| std::mem::take(&mut mocks.calls)).unwrap_or_default(),
            changes,
            traffic,
            error: self.mission.take_error(),
            turns: mocks.turns.drain(..).chain(self.servers.turns.drain(..)).collect(),
            ..Moment::default()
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

    /// Warns of what may have let an expectation hold for the wrong reason.
    pub fn warn_after_run(&self, scenario: &Scenario, end: Duration) {
        if let Some(place) = self.stimuli.first_unused() {
            log::warn!("{place}: the run ended at {} ms, before this event", end.as_millis());
        }
        for ((node, port), cause) in &self.start.calls.lock().unread {
            log::warn!("the mock `{node}` could not read its input `{port}`: {cause}");
        }
        for departure in &scenario.departures {
            let Departure { server, mock, turn, .. } = &departure.value;
            let of_mock = || self.start.calls.lock().turn_counts.get(mock.as_deref()?).copied();
            if server.as_ref().map(|name| self.servers.turn_count(name)).or_else(of_mock)
                < Some(*turn)
            {
                log::warn!("{}: the run ended before this turn", scenario.origin.place(departure));
            }
        }
    }

    /// Stops as the node does on a signal, and gives the server of each goal that is still active.
    /// `watch` sees each step.
    pub(super) fn shut_down(&mut self, mut watch: impl FnMut(&mut Simulation)) -> Vec<String> {
        let _ = self.mission.apply(self.clocks(), Input::Operation(Operation::Shutdown));
        loop {
            self.deliver_replies();
            self.mission.step(self.clocks());
            self.conclude(u64::MAX);
            watch(self);
            match self.next_exchange().filter(|_| self.mission.exit_code().is_none()) {
                Some(next) => self.move_to(next),
                None => return self.servers.active_goals(),
            }
        }
    }
}
