//! The part of the host that must go on while a tick waits for a plugin: goals, cancels, halts and
//! signals.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Instant;

use super::graph::LiveEndpoints;
use super::operations::Operations;
use super::rcl::{Pending, Wakeup};
use crate::mission::Operation;
use crate::plugin_hosts::Attendant;
use crate::protocol::{Clocks, Command, EndpointId, Event, GoalId};
use crate::robot::Robot;

/// The host never holds its lock while it gives the mission an input.
pub(super) struct GraphTraffic {
    pub endpoints: LiveEndpoints,
    pub operations: Operations,
    /// The served actions on which a new goal halts the tree.
    pub preempting: Vec<EndpointId>,
    /// The clocks of the latest input, and when they were read.
    pub input_time: (Clocks, Instant),
    /// The served goal that the tree runs for, or last did.
    served_goal: Option<GoalId>,
    /// The commands that went out during a wait, and that the mission still holds.
    sent_early: Vec<Command>,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl GraphTraffic {
    pub fn new(endpoints: LiveEndpoints, operations: Operations) -> Self {
        GraphTraffic {
            endpoints,
            operations,
            preempting: Vec::new(),
            input_time: (Clocks::default(), Instant::now()),
            served_goal: None,
            sent_early: Vec::new(),
        }
    }

    /// Carries out all that the mission holds, but for those that have gone out already.
    pub fn execute_all(&mut self, commands: impl Iterator<Item = Command>, now: Clocks) {
        let mut sent = std::mem::take(&mut self.sent_early);
        // What goes to the robot does not wait for what our own clients are told.
        let mut replies = Vec::new();
        for command in commands {
            match sent.iter().position(|early| *early == command) {
                Some(place) => drop(sent.remove(place)),
                None if command.is_for_a_client() => replies.push(command),
                None => self.execute(command, now),
            }
        }
        replies.into_iter().for_each(|command| self.execute(command, now));
    }

    fn execute(&mut self, command: Command, now: Clocks) {
        if let Command::ExecuteGoal { goal, .. } = command {
            self.served_goal = Some(goal);
        }
        self.endpoints.execute(command, now);
    }

    /// The events stay for the next step.
    fn attend(&mut self, robot: &Robot) {
        let (mut now, read_at) = self.input_time;
        now.steady += read_at.elapsed();
        self.endpoints.follow(robot.endpoints(), now.steady);
        let commands = robot.sure_commands();
        self.execute_all(commands.iter().cloned(), now);
        self.sent_early = commands;
        self.endpoints.receive_all_but_topics(now.steady);
    }

    fn has_halt_waiting(&mut self) -> bool {
        self.operations.receive();
        self.operations.is_asked(Operation::Halt)
            || self.endpoints.events.iter().any(|event| match event {
                Event::CancelRequested { goal } => Some(*goal) == self.served_goal,
                Event::GoalRequested { server, .. } => self.preempting.contains(server),
                _ => false,
            })
    }
}

pub(super) struct LiveAttendant {
    /// There is none while the first load waits for a plugin.
    pub traffic: Mutex<Weak<Mutex<GraphTraffic>>>,
    pub stops: Arc<Pending>,
    pub wake_ups: Arc<Pending>,
}

impl LiveAttendant {
    pub fn new(stops: Arc<Pending>, wakeup: &Arc<Wakeup>) -> Arc<Self> {
        Arc::new(LiveAttendant { traffic: Mutex::default(), stops, wake_ups: Pending::new(wakeup) })
    }
}

impl Attendant for LiveAttendant {
    fn attend(&self, robot: Option<&Robot>) -> bool {
        let has_halt_waiting = lock(&self.traffic).upgrade().is_some_and(|traffic| {
            let mut traffic = lock(&traffic);
            robot.inspect(|robot| traffic.attend(robot));
            traffic.has_halt_waiting()
        });
        has_halt_waiting || self.stops.has_any()
    }

    fn wake(&self) {
        self.wake_ups.add(1);
    }
}
