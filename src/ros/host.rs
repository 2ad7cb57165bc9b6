//! The mission on a live graph. One thread does it all, so a reaction crosses no other.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::{Duration, Instant};

use r2r::std_srvs::srv::Trigger;

use super::background::Mailbox;
use super::clock::Clock;
use super::error::{Result, RosError};
use super::goal_ledger::GoalLedger;
use super::graph::{DISCOVERY, LiveEndpoints};
use super::lifecycle::{LifecycleStep, ManagedNode};
use super::logging::LogLines;
use super::operations::{Operations, trigger_response};
use super::overruns::Overruns;
use super::parameters::{OwnParameters, Parameters, SetError, SetPlan};
use super::rcl::{LINGER, Pending, RclNode, TypedService, Wakeup};
use super::state::StateFile;
use super::status_topics::StatusTopics;
use super::traffic::{GraphTraffic, LiveAttendant, lock};
use crate::load::Files;
use crate::mission::{Input, Mission, Operation, Refusal, RootState, Sources};
use crate::monitor::{ControlRequest, Monitor};
use crate::protocol::{Clocks, Event, StoredValue};

/// No message tells of discovery, so the graph is polled: this often while something waits for it,
const POLL_WHEN_WAITING: Duration = Duration::from_millis(20);
/// this often while a tree runs or a goal is out,
const POLL_WHEN_BUSY: Duration = Duration::from_millis(200);
/// and otherwise this often.
const POLL_WHEN_IDLE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum HostPhase {
    /// Before the first step of a start or a reload, until the endpoints are ready for it.
    Discovering,
    Running,
    Leaving {
        code: u8,
        since: Duration,
    },
}

/// All times are on the steady clock.
pub(super) struct Host {
    pub mission: Mission,
    traffic: Arc<Mutex<GraphTraffic>>,
    attendant: Arc<LiveAttendant>,
    /// Those that are being passed on.
    events: Vec<Event>,
    pub clock: Clock,
    pub parameters: Parameters,
    pub managed: Option<ManagedNode>,
    reload: TypedService<Trigger::Service>,
    status: StatusTopics,
    monitor: Option<Monitor>,
    state_file: Option<StateFile>,
    overruns: Overruns,
    phase: HostPhase,
    polled_at: Duration,
    wakeup: Arc<Wakeup>,
    /// The steps that other inputs and the tree's own wake-ups ask for.
    steps: Arc<Pending>,
}

impl Host {
    pub fn new(
        node: &RclNode,
        mut mission: Mission,
        own: OwnParameters,
        ledger: GoalLedger,
        state_file: Option<StateFile>,
        console: Arc<Mailbox<LogLines>>,
        attendant: Arc<LiveAttendant>,
    ) -> Result<Self> {
        let mut monitor = Monitor::open(&own.ports()?, &mut mission)?;
        let orphans = state_file.as_ref().map(StateFile::orphans).unwrap_or_default();
        let mut endpoints = LiveEndpoints::new(node, ledger, orphans)?;
        endpoints.result_lifetime = own.result_lifetime();
        endpoints.open_all(mission.endpoints(), Duration::ZERO)?;
        let clock = Clock::new(node, own.use_sim_time())?;
        let status = StatusTopics::open(node, own.repeats(), console)?;
        let open_managed = || ManagedNode::open(node, own.heartbeat(), own.starts_itself());
        let managed = own.is_managed().then(open_managed).transpose()?;
        let parameters = Parameters::open(node, own, &mission, clock.read())?;
        let mut traffic = GraphTraffic::new(endpoints, Operations::open(node)?);
        traffic.preempting = mission.preempting_servers().collect();
        let traffic = Arc::new(Mutex::new(traffic));
        *lock(&attendant.traffic) = Arc::downgrade(&traffic);
        let (wakeup, steps) = (node.wakeup().clone(), Pending::new(node.wakeup()));
        steps.add(1);
        mission.set_waker(Waker::from(steps.clone()));
        monitor.iter_mut().for_each(|monitor| monitor.set_waker(Pending::new(&wakeup).into()));
        let host = Host {
            reload: TypedService::open(node, "~/reload")?,
            overruns: Overruns::watch(&mut mission),
            state_file,
            mission,
            traffic,
            attendant,
            events: Vec::new(),
            clock,
            parameters,
            managed,
            status,
            monitor,
            phase: HostPhase::Discovering,
            polled_at: Duration::ZERO,
            wakeup,
            steps,
        };
        host.warn_of_unkept();
        Ok(host)
    }

    fn warn_of_unkept(&self) {
        if self.state_file.is_none() && !self.mission.kept_keys().is_empty() {
            log::warn!("the entries under `keep` are not kept, since no `state_file` is given");
        }
    }

    /// Runs until the mission is over, or a signal has ended it. Gives the exit code.
    pub fn run(&mut self) -> u8 {
        loop {
            self.turn();
            let now = self.clock.steady();
            match self.exit() {
                Some((code, time)) if time <= now => return code,
                _ => self.wakeup.wait(self.next_turn().saturating_sub(now)),
            }
        }
    }

    /// After [`Self::run`] has returned.
    pub fn close(self) {
        let endpoints = &mut lock(&self.traffic).endpoints;
        endpoints.orphans.give_up();
        endpoints.ledger.dismiss_guardian();
    }

    /// After a panic that no tick caught: one last cancel for each goal. The guardian sees to the rest.
    pub fn abandon(self) {
        lock(&self.traffic).endpoints.send_last_cancels(self.clock.steady());
        std::thread::sleep(LINGER);
    }

    /// Reacts to what has come or is due. The tree's own traffic goes before all else.
    fn turn(&mut self) {
        if self.clock.receive() {
            self.steps.add(1);
        }
        lock(&self.traffic).endpoints.receive(self.mission.endpoints(), self.clock.steady());
        self.step_if_due();
        self.serve();
        self.follow_graph();
        self.step_if_due();
        self.report();
    }

    fn follow_graph(&mut self) {
        let (now, next_poll) = (self.clock.steady(), self.next_poll());
        let endpoints = &mut lock(&self.traffic).endpoints;
        if next_poll <= now {
            endpoints.poll_graph(now);
            self.polled_at = now;
        }
        endpoints.follow(self.mission.endpoints(), now);
        if self.phase == HostPhase::Discovering && endpoints.ready_at() <= now {
            endpoints.warn_of_orphans();
            self.phase = HostPhase::Running;
        }
        endpoints.defers_messages = self.phase == HostPhase::Discovering
            && !endpoints.awaits_orphans(now)
            && (endpoints.defers_messages || !endpoints.awaits_subscriber(now));
    }

    /// The clocks for an input.
    fn begin_input(&mut self) -> Clocks {
        self.watch_transitions();
        let now = self.clock.read();
        lock(&self.traffic).input_time = (now, Instant::now());
        now
    }

    fn serve(&mut self) {
        lock(&self.traffic).operations.receive();
        self.operate();
        self.parameters.answer_questions(&self.mission);
        while let Some(mut request) = self.parameters.take_setting() {
            for group in request.groups() {
                request.note(
                    self.parameters
                        .plan(&self.mission, &group)
                        .and_then(|plan| self.carry_out(plan)),
                );
            }
            self.parameters.respond(request);
        }
        if let Some((header, _)) = self.reload.take() {
            let reloaded =
                self.load(None).inspect_err(|cause| log::error!("not reloaded: {cause}"));
            self.reload.respond(header, &trigger_response(reloaded));
        }
        if let Some(ControlRequest { control, outcome }) =
            self.monitor.as_mut().and_then(Monitor::take_control)
        {
            let _ = outcome.send(self.obey_page(control));
        }
        self.follow_lifecycle();
    }

    pub(super) fn carry_out(&mut self, mut plan: SetPlan) -> Result<(), SetError> {
        plan.sources.take().map(|sources| self.load(Some(sources))).transpose()?;
        plan.inputs.drain(..).try_for_each(|input| self.give(input))?;
        self.parameters.commit(plan, &self.mission, self.clock.read());
        Ok(())
    }

    /// Gives the mission an input, and carries out what comes of it.
    pub(super) fn give(&mut self, input: Input) -> Result<(), Refusal> {
        let now = self.begin_input();
        let outcome = self.mission.apply(now, input);
        self.execute_commands();
        self.steps.add(1);
        outcome
    }

    /// Reads the files again, or those of other `sources`.
    pub(super) fn load(&mut self, sources: Option<Sources>) -> Result<()> {
        let now = self.begin_input();
        let open = |list: &_| lock(&self.traffic).endpoints.open_all(list, self.clock.steady());
        self.mission.reload::<RosError>(now, Files::default(), sources, open)?;
        lock(&self.traffic).preempting = self.mission.preempting_servers().collect();
        // Before the endpoints that it has dropped are closed.
        self.execute_commands();
        self.warn_of_unkept();
        self.await_discovery();
        Ok(())
    }

    /// Holds the next step until new endpoints are ready for it.
    pub(super) fn await_discovery(&mut self) {
        let endpoints = &mut lock(&self.traffic).endpoints;
        endpoints.follow(self.mission.endpoints(), self.clock.steady());
        (self.phase, endpoints.defers_messages) = (HostPhase::Discovering, true);
        self.steps.add(1);
    }

    pub(super) fn is_discovering(&self) -> bool {
        self.phase == HostPhase::Discovering
    }

    /// What the state file has.
    pub(super) fn kept_entries(&self) -> BTreeMap<String, StoredValue> {
        self.state_file.as_ref().map(StateFile::entries).unwrap_or_default()
    }

    /// Passes on the signals, and the operations that have been taken.
    fn operate(&mut self) {
        if self.attendant.stops.take_all() {
            self.shut_down();
        }
        let next = |host: &Host| lock(&host.traffic).operations.waiting.pop_front();
        while let Some(request) = next(self) {
            let outcome = self.give(Input::Operation(request.operation));
            lock(&self.traffic).operations.respond(request, outcome);
        }
    }

    fn shut_down(&mut self) {
        if self.phase == HostPhase::Discovering {
            self.phase = HostPhase::Running;
        }
        if let Err(refusal) = self.give(Input::Operation(Operation::Shutdown)) {
            log::error!("cannot shut down: {refusal}");
        }
        let _ = self.managed.as_mut().map(|it| it.follow_with_bond(LifecycleStep::Shutdown));
    }

    /// Events in and commands out.
    fn step_if_due(&mut self) {
        // A halt that has cut a plugin's call short comes before the next step.
        self.operate();
        if self.phase == HostPhase::Discovering {
            // Now, so that the age of a message is its own.
            self.pass_events_on();
            return self.execute_commands();
        }
        let is_woken = self.attendant.wake_ups.take_all();
        let is_due = self.steps.take_all()
            || self.next_step().is_some_and(|time| time <= self.clock.steady());
        if !is_woken && !is_due {
            return;
        }
        let now = self.pass_events_on();
        let _ = self.mission.apply(now, Input::Step { ticked: is_woken });
        // A user's node can bring a new endpoint each time that a served tree is built.
        lock(&self.traffic).endpoints.follow(self.mission.endpoints(), now.steady);
        self.execute_commands();
        self.overruns.check(&mut self.mission);
        self.report();
    }

    fn pass_events_on(&mut self) -> Clocks {
        let now = self.begin_input();
        std::mem::swap(&mut self.events, &mut lock(&self.traffic).endpoints.events);
        self.events.drain(..).for_each(|event| self.mission.handle(now, event));
        now
    }

    fn watch_transitions(&mut self) {
        let is_viewed = self.monitor.as_ref().is_some_and(Monitor::wants_transitions);
        self.mission.watch_transitions(is_viewed || self.status.has_transition_listeners());
    }

    fn execute_commands(&mut self) {
        lock(&self.traffic).execute_all(self.mission.take_commands(), self.clock.read());
    }

    /// Shows what has changed to those who watch.
    fn report(&mut self) {
        let (now, transitions) =
            (self.clock.read(), Vec::from_iter(self.mission.take_transitions()));
        if let Some(monitor) = &mut self.monitor {
            monitor.attend(&self.mission, &transitions, now.steady);
        }
        self.status.publish(&mut self.mission, transitions, now);
        let endpoints = &mut lock(&self.traffic).endpoints;
        endpoints.set_sampled(|topic| self.mission.only_samples(topic));
        if let Some(state_file) = &mut self.state_file {
            state_file.follow(&self.mission, &endpoints.ledger);
        }
        for topic in endpoints.unheard.drain(..) {
            if !self.mission.log_topics().any(|log| log == topic) {
                log::warn!(
                    "a message on `{topic}` has reached nobody: no subscriber has been discovered"
                );
            }
        }
        if let (HostPhase::Running, Some(code)) = (self.phase, self.mission.exit_code()) {
            self.phase = HostPhase::Leaving { code, since: now.steady };
            endpoints.send_last_cancels(now.steady);
        }
    }

    /// Only `/clock` can say when a time on it has come, and each of its messages brings a step.
    fn next_step(&self) -> Option<Duration> {
        let endpoints = &lock(&self.traffic).endpoints;
        match self.phase {
            HostPhase::Discovering => Some(endpoints.ready_at()),
            _ if !endpoints.events.is_empty() => Some(Duration::ZERO),
            _ => self.mission.next_step().1,
        }
    }

    fn next_poll(&self) -> Duration {
        let endpoints = &lock(&self.traffic).endpoints;
        let is_discovering = self.polled_at < endpoints.opened_at + DISCOVERY;
        let period = if is_discovering
            || endpoints.awaits_server()
            || self.managed.as_ref().is_some_and(ManagedNode::is_busy)
        {
            POLL_WHEN_WAITING
        } else if self.mission.state() == RootState::Running || endpoints.has_goals() {
            POLL_WHEN_BUSY
        } else {
            POLL_WHEN_IDLE
        };
        self.polled_at + period
    }

    /// When there is work that no message will prompt.
    fn next_turn(&self) -> Duration {
        let exit = self.exit().map(|(_, time)| time);
        let deadline = lock(&self.traffic).endpoints.next_deadline();
        let times = [self.next_step(), deadline, self.status.next_due(&self.mission), exit];
        times.into_iter().flatten().fold(self.next_poll(), Duration::min)
    }

    /// The mission's exit code, and when the last messages will have had their time.
    fn exit(&self) -> Option<(u8, Duration)> {
        let HostPhase::Leaving { code, since } = self.phase else { return None };
        let endpoints = &lock(&self.traffic).endpoints;
        Some((code, endpoints.quiet_at(since).max(endpoints.opened_at + DISCOVERY)))
    }
}
