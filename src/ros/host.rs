//! The runner on a live graph: what one turn of any thread does, and when the next is due.

use std::task::Waker;
use std::time::{Duration, Instant};

use r2r::Node;
use r2r::std_srvs::srv::Trigger;

use super::clock::Clock;
use super::error::Result;
use super::links::Links;
use super::logging::c_safe;
use super::parameters::{OwnParameters, Parameters};
use super::reports::Reports;
use super::service::Service;
use crate::monitor::Monitor;
use crate::robot::protocol::Clocks;
use crate::robot::{Order, RootState, Runner};

/// Discovery ends no spin, so the graph is polled: this often while something waits for it,
const LOOK_WHEN_WAITING: Duration = Duration::from_millis(20);
/// this often while a tree runs,
const LOOK_WHEN_BUSY: Duration = Duration::from_millis(200);
/// and otherwise this often.
const LOOK_WHEN_IDLE: Duration = Duration::from_secs(1);

/// How long nodes that are up already get to discover a new endpoint.
const DISCOVERY: Duration = Duration::from_millis(500);

/// How long the last messages get to arrive. r2r hides the handles that would let us wait for
/// their acknowledgement instead.
pub(super) const LINGER: Duration = Duration::from_millis(100);

/// How long an exit waits for a served goal's client to ask for its result.
const RESULT_WAIT: Duration = Duration::from_secs(1);

const CONTROLS: [(&str, Order); 4] = [
    ("~/start", Order::Start),
    ("~/halt", Order::Halt),
    ("~/pause", Order::Pause),
    ("~/resume", Order::Resume),
];

enum Phase {
    /// Before the first step, while a message that it might publish would reach nobody.
    Discovering,
    Running,
    Leaving {
        code: u8,
        since: Instant,
    },
}

pub(super) struct Host {
    runner: Runner,
    links: Links,
    clock: Clock,
    parameters: Parameters,
    controls: Vec<(Service<Trigger::Service>, Order)>,
    reload: Service<Trigger::Service>,
    reports: Reports,
    monitor: Option<Monitor>,
    phase: Phase,
    /// When the latest endpoint was opened.
    opened_at: Instant,
    looked_at: Instant,
    /// Something waits to be opened or sent, which takes the node.
    needs_look: bool,
}

impl Host {
    pub fn new(
        node: &mut Node,
        runner: Runner,
        mut links: Links,
        own: OwnParameters,
        monitor: Option<Monitor>,
    ) -> Result<Self> {
        for endpoint in runner.endpoints() {
            links.open(node, endpoint)?;
        }
        let clock = Clock::new(node, own.use_sim_time())?;
        let reports = Reports::open(node, own.repeats())?;
        let parameters = Parameters::open(node, own, &runner, clock.read())?;
        let controls =
            CONTROLS.iter().map(|&(name, order)| Ok((Service::open(node, name)?, order)));
        Ok(Host {
            controls: controls.collect::<Result<_>>()?,
            reload: Service::open(node, "~/reload")?,
            runner,
            links,
            clock,
            parameters,
            reports,
            monitor,
            phase: Phase::Discovering,
            opened_at: Instant::now(),
            looked_at: Instant::now(),
            needs_look: false,
        })
    }

    pub fn set_waker(&mut self, waker: Waker) {
        self.monitor.iter_mut().for_each(|monitor| monitor.set_waker(waker.clone()));
        self.runner.set_waker(waker);
    }

    /// Reacts to what the spin brought, and then looks at the graph if that is due.
    pub fn after_spin(&mut self, node: &mut Node) {
        self.receive(node);
        self.step();
        if self.next_look() <= Instant::now() {
            if self.links.probe() {
                node.spin_once(Duration::ZERO);
                self.receive(node);
            }
            self.links.look(node);
            (self.looked_at, self.needs_look) = (Instant::now(), false);
            self.step();
        }
    }

    fn receive(&mut self, node: &mut Node) {
        self.clock.receive();
        self.links.receive();
        if self.links.has_events() {
            self.step();
        }
        let now = self.clock.read();
        self.parameters.serve(&mut self.runner, now);
        for (service, order) in &mut self.controls {
            service.serve(|_| trigger_response(self.runner.order(now, *order)));
        }
        // Before a reload adds its own, since an endpoint's place in the list is its ID.
        for endpoint in &self.runner.endpoints()[self.links.count()..] {
            self.links.open_or_log(node, endpoint);
            self.opened_at = Instant::now();
        }
        self.reload.serve(|_| {
            let reloaded = self.runner.reload(now, &mut |endpoint| {
                self.opened_at = Instant::now();
                self.links.open(node, endpoint).map_err(|error| error.to_string())
            });
            trigger_response(reloaded.inspect_err(|cause| log::error!("not reloaded: {cause}")))
        });
    }

    /// Lets the runner act on the events and the time. The tree's own traffic goes out first.
    pub fn step(&mut self) {
        if matches!(self.phase, Phase::Discovering)
            && (self.opened_at.elapsed() >= DISCOVERY || !self.links.has_unheard_publisher())
        {
            self.phase = Phase::Running;
        }
        let now = self.clock.read();
        if !matches!(self.phase, Phase::Discovering) {
            self.exchange(now);
        }
        let transitions: Vec<_> = self.runner.take_transitions().collect();
        self.reports.publish(&mut self.runner, &transitions, now.ros.unwrap_or_default());
        if let Some(monitor) = &mut self.monitor {
            monitor.attend(&self.runner, &transitions, now.steady);
            // Groot2 may just have begun to record, and an order can come before the next step.
            if monitor.wants_transitions() {
                self.runner.watch_transitions(true);
            }
        }
        if let (Phase::Running, Some(code)) = (&self.phase, self.runner.exit_code()) {
            self.phase = Phase::Leaving { code, since: Instant::now() };
        }
    }

    /// Events in and commands out, until the commands bring no more events.
    fn exchange(&mut self, now: Clocks) {
        let is_viewed = self.monitor.as_ref().is_some_and(Monitor::wants_transitions);
        self.runner.watch_transitions(is_viewed || self.reports.has_transition_listeners());
        loop {
            for event in self.links.take_events() {
                self.runner.handle(now, event);
            }
            self.runner.step(now);
            // A user's node can bring a new one each time that a served tree is built.
            if self.runner.endpoints().len() > self.links.count() {
                self.needs_look = true;
                return;
            }
            for command in self.runner.take_commands() {
                self.needs_look |= Links::is_held(&command);
                self.links.execute(command, now.ros.unwrap_or_default());
            }
            if !self.links.has_events() {
                return;
            }
        }
    }

    pub fn shut_down(&mut self) {
        if let Phase::Discovering = self.phase {
            self.phase = Phase::Running;
        }
        if let Err(refusal) = self.runner.order(self.clock.read(), Order::Shutdown) {
            log::error!("cannot shut down: {refusal}");
        }
        self.step();
    }

    /// When [`step`](Self::step) is due, if no message comes first.
    pub fn next_step(&self) -> Option<Instant> {
        if let Phase::Discovering = self.phase {
            return None;
        }
        // Only `/clock` can say when a time on it has come, and each of its messages brings a step.
        let (_, steady) = self.runner.next_step();
        let steady = steady.and_then(|time| self.clock.when_steady_is(time));
        steady.into_iter().chain(self.reports.next_due(&self.runner)).min()
    }

    /// When [`after_spin`](Self::after_spin) is due, if no message comes first.
    pub fn next_spin(&self) -> Instant {
        self.leaving().into_iter().map(|(_, time)| time).fold(self.next_look(), Instant::min)
    }

    fn next_look(&self) -> Instant {
        let period = if self.needs_look {
            Duration::ZERO
        } else if self.looked_at < self.opened_at + DISCOVERY || self.links.awaits_look() {
            LOOK_WHEN_WAITING
        } else if self.runner.state() == RootState::Running || self.runner.has_pending_cancels() {
            LOOK_WHEN_BUSY
        } else {
            LOOK_WHEN_IDLE
        };
        self.looked_at + period
    }

    /// The runner's exit code, once the last messages have had their time.
    pub fn exit_code(&self) -> Option<u8> {
        self.leaving().filter(|(_, time)| *time <= Instant::now()).map(|(code, _)| code)
    }

    fn leaving(&self) -> Option<(u8, Instant)> {
        let Phase::Leaving { code, since } = self.phase else { return None };
        let last_sent =
            self.links.results_delivered_by(RESULT_WAIT).into_iter().fold(since, Instant::max);
        Some((code, (last_sent + LINGER).max(self.opened_at + DISCOVERY)))
    }
}

fn trigger_response(outcome: Result<(), String>) -> Trigger::Response {
    Trigger::Response {
        success: outcome.is_ok(),
        message: c_safe(&outcome.err().unwrap_or_default()),
    }
}
