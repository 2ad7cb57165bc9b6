//! The mission on a live graph. One thread does it all, so a reaction crosses no other.

use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use r2r::std_srvs::srv::Trigger;

use super::background::Mailbox;
use super::clock::Clock;
use super::error::{Result, RosError};
use super::goal_ledger::GoalLedger;
use super::graph::{DISCOVERY, LiveEndpoints};
use super::logging::{LogLines, c_safe};
use super::overruns::Overruns;
use super::parameters::{OwnParameters, Parameters};
use super::rcl::{LINGER, Pending, RclNode, TypedService, Wakeup};
use super::state::StateFile;
use super::status_topics::StatusTopics;
use crate::load::Files;
use crate::mission::{Input, Mission, Operation, RootState};
use crate::monitor::Monitor;
use crate::protocol::Clocks;

/// No message tells of discovery, so the graph is polled: this often while something waits for it,
const POLL_WHEN_WAITING: Duration = Duration::from_millis(20);
/// this often while a tree runs or a goal is out,
const POLL_WHEN_BUSY: Duration = Duration::from_millis(200);
/// and otherwise this often.
const POLL_WHEN_IDLE: Duration = Duration::from_secs(1);

const OPERATIONS: [(&str, Operation); 4] = [
    ("~/start", Operation::Start),
    ("~/halt", Operation::Halt),
    ("~/pause", Operation::Pause),
    ("~/resume", Operation::Resume),
];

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
    endpoints: LiveEndpoints,
    clock: Clock,
    parameters: Parameters,
    operations: Vec<(TypedService<Trigger::Service>, Operation)>,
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
    ) -> Result<Self> {
        let mut monitor = Monitor::open(&own.ports()?)?;
        let orphans = state_file.as_ref().map(StateFile::orphans).unwrap_or_default();
        let mut endpoints = LiveEndpoints::new(node, ledger, orphans)?;
        endpoints.open_all(mission.endpoints(), Duration::ZERO)?;
        let clock = Clock::new(node, own.use_sim_time())?;
        let status = StatusTopics::open(node, own.repeats(), console)?;
        let parameters = Parameters::open(node, own, &mission, clock.read())?;
        let operations = OPERATIONS
            .iter()
            .map(|&(name, operation)| Ok((TypedService::open(node, name)?, operation)));
        let (wakeup, steps) = (node.wakeup().clone(), Pending::new(node.wakeup()));
        steps.add(1);
        mission.set_waker(Waker::from(steps.clone()));
        monitor.iter_mut().for_each(|monitor| monitor.set_waker(Pending::new(&wakeup).into()));
        Ok(Host {
            operations: operations.collect::<Result<_>>()?,
            reload: TypedService::open(node, "~/reload")?,
            overruns: Overruns::watch(&mut mission),
            state_file,
            mission,
            endpoints,
            clock,
            parameters,
            status,
            monitor,
            phase: HostPhase::Discovering,
            polled_at: Duration::ZERO,
            wakeup,
            steps,
        })
    }

    /// Runs until the mission is over, or one of `stops` has ended it. Gives the exit code.
    pub fn run(&mut self, stops: &Pending) -> u8 {
        loop {
            if stops.take_all() {
                self.shut_down();
            }
            self.turn();
            let now = self.clock.steady();
            match self.exit() {
                Some((code, time)) if time <= now => return code,
                _ => self.wakeup.wait(self.next_turn().saturating_sub(now)),
            }
        }
    }

    /// After [`Self::run`] has returned.
    pub fn close(mut self) {
        self.endpoints.orphans.give_up();
        self.endpoints.ledger.dismiss_guardian();
    }

    /// After a panic that no tick caught: one last cancel for each goal. The guardian sees to the rest.
    pub fn abandon(mut self) {
        self.endpoints.send_last_cancels(self.clock.steady());
        std::thread::sleep(LINGER);
    }

    /// Reacts to what has come or is due. The tree's own traffic goes before all else.
    fn turn(&mut self) {
        if self.clock.receive() {
            self.steps.add(1);
        }
        self.endpoints.receive(self.mission.endpoints(), self.clock.steady());
        self.step_if_due();
        self.serve();
        let now = self.clock.steady();
        if self.next_poll() <= now {
            self.endpoints.poll_graph(now);
            self.polled_at = now;
        }
        self.endpoints.follow(self.mission.endpoints(), now);
        if self.phase == HostPhase::Discovering && self.endpoints.ready_at() <= now {
            self.endpoints.warn_of_orphans();
            self.phase = HostPhase::Running;
        }
        self.endpoints.defers_messages = self.phase == HostPhase::Discovering
            && !self.endpoints.awaits_orphans(now)
            && (self.endpoints.defers_messages || !self.endpoints.awaits_subscriber(now));
        self.step_if_due();
        self.report();
    }

    fn serve(&mut self) {
        let now = self.clock.read();
        self.watch_transitions();
        let mut has_input = self.parameters.serve(&mut self.mission, now);
        for (service, operation) in &self.operations {
            let input = Input::Operation(*operation);
            has_input |= service.serve(|_| trigger_response(self.mission.apply(now, input)));
        }
        has_input |= self.reload.serve(|_| {
            let open = |list: &_| self.endpoints.open_all(list, now.steady);
            let reloaded = self.mission.reload::<RosError>(now, Files::default(), open);
            if reloaded.is_ok() {
                (self.phase, self.endpoints.defers_messages) = (HostPhase::Discovering, true);
            }
            trigger_response(reloaded.inspect_err(|cause| log::error!("not reloaded: {cause}")))
        });
        if has_input {
            // Before the endpoints that a reload has dropped are closed.
            self.execute_commands(now);
            self.steps.add(1);
        }
    }

    fn shut_down(&mut self) {
        if self.phase == HostPhase::Discovering {
            self.phase = HostPhase::Running;
        }
        self.watch_transitions();
        if let Err(refusal) =
            self.mission.apply(self.clock.read(), Input::Operation(Operation::Shutdown))
        {
            log::error!("cannot shut down: {refusal}");
        }
        self.steps.add(1);
    }

    /// Events in and commands out.
    fn step_if_due(&mut self) {
        let now = self.clock.read();
        if self.phase == HostPhase::Discovering {
            // Now, so that the age of a message is its own.
            for event in self.endpoints.events.drain(..) {
                self.mission.handle(now, event);
            }
            return self.execute_commands(now);
        }
        if !self.steps.take_all() && self.next_step().is_none_or(|time| time > now.steady) {
            return;
        }
        self.watch_transitions();
        self.endpoints.events.drain(..).for_each(|event| self.mission.handle(now, event));
        self.mission.step(now);
        // A user's node can bring a new endpoint each time that a served tree is built.
        self.endpoints.follow(self.mission.endpoints(), now.steady);
        self.execute_commands(now);
        self.overruns.check(&mut self.mission);
        self.report();
    }

    fn watch_transitions(&mut self) {
        let is_viewed = self.monitor.as_ref().is_some_and(Monitor::wants_transitions);
        self.mission.watch_transitions(is_viewed || self.status.has_transition_listeners());
    }

    fn execute_commands(&mut self, now: Clocks) {
        self.mission.take_commands().for_each(|command| self.endpoints.execute(command, now));
    }

    /// Shows what has changed to those who watch.
    fn report(&mut self) {
        let (now, transitions) =
            (self.clock.read(), Vec::from_iter(self.mission.take_transitions()));
        if let Some(monitor) = &mut self.monitor {
            monitor.attend(&self.mission, &transitions, now.steady);
        }
        self.status.publish(&mut self.mission, transitions, now);
        if let Some(state_file) = &mut self.state_file {
            state_file.follow(&self.mission, &self.endpoints.ledger);
        }
        for topic in self.endpoints.unheard.drain(..) {
            if !self.mission.log_topics().any(|log| log == topic) {
                log::warn!(
                    "a message on `{topic}` has reached nobody: no subscriber has been discovered"
                );
            }
        }
        if let (HostPhase::Running, Some(code)) = (self.phase, self.mission.exit_code()) {
            self.phase = HostPhase::Leaving { code, since: now.steady };
            self.endpoints.send_last_cancels(now.steady);
        }
    }

    /// Only `/clock` can say when a time on it has come, and each of its messages brings a step.
    fn next_step(&self) -> Option<Duration> {
        match self.phase {
            HostPhase::Discovering => Some(self.endpoints.ready_at()),
            _ if !self.endpoints.events.is_empty() => Some(Duration::ZERO),
            _ => self.mission.next_step().1,
        }
    }

    fn next_poll(&self) -> Duration {
        let is_discovering = self.polled_at < self.endpoints.opened_at + DISCOVERY;
        let period = if is_discovering || self.endpoints.awaits_server() {
            POLL_WHEN_WAITING
        } else if self.mission.state() == RootState::Running || self.endpoints.has_goals() {
            POLL_WHEN_BUSY
        } else {
            POLL_WHEN_IDLE
        };
        self.polled_at + period
    }

    /// When there is work that no message will prompt.
    fn next_turn(&self) -> Duration {
        let exit = self.exit().map(|(_, time)| time);
        let times = [
            self.next_step(),
            self.endpoints.next_deadline(),
            self.status.next_due(&self.mission),
            exit,
        ];
        times.into_iter().flatten().fold(self.next_poll(), Duration::min)
    }

    /// The mission's exit code, and when the last messages will have had their time.
    fn exit(&self) -> Option<(u8, Duration)> {
        let HostPhase::Leaving { code, since } = self.phase else { return None };
        Some((code, self.endpoints.quiet_at(since).max(self.endpoints.opened_at + DISCOVERY)))
    }
}

fn trigger_response(outcome: Result<(), impl ToString>) -> Trigger::Response {
    let message = outcome.as_ref().err().map(|cause| c_safe(&cause.to_string()));
    Trigger::Response { success: outcome.is_ok(), message: message.unwrap_or_default() }
}
