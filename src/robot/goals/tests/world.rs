//! Nodes, a network and action servers around the state machine, moved one step at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::message::{Interfaces, Message};
use crate::protocol::{CancelAnswer, Command, EndpointId, Event, GoalEnd, GoalId};
use crate::robot::goals::{Goals, RequestId};
use crate::robot::requester::Requester;
use crate::robot::{Now, Timeouts};

pub const NODES: usize = 3;
pub const SERVERS: usize = 2;

/// A number picks a node, a server, a packet or a goal, counting round if there are fewer.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Starts the node, or lets it take its ending.
    Tick(usize),
    Halt(usize),
    /// The node stops running and never says so, as after a panic.
    Forget(usize),
    Update(usize),
    PauseOrResume,
    Deliver(usize),
    Lose(usize),
    Accept(usize),
    Reject(usize),
    Feedback(usize),
    Finish(usize),
    RefuseOrHeed(usize),
    /// The server is out of reach, and carries on with its goals.
    CutOff(usize),
    Kill(usize),
    ComeBack(usize),
    /// In milliseconds.
    Wait(u64),
}

enum Packet {
    Goal(GoalId),
    Cancel(GoalId),
    Reply(Event),
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undecided,
    Executing,
    Canceling,
    Ended,
}

#[derive(Default)]
struct Server {
    goals: BTreeMap<GoalId, State>,
    is_down: bool,
    refuses_cancels: bool,
}

pub struct World {
    goals: Goals,
    now: Now,
    is_paused: bool,
    requests: [Option<RequestId>; NODES],
    servers: [Server; SERVERS],
    /// Each packet with the server that it goes to or comes from.
    network: Vec<(usize, Packet)>,
    /// The goals that were sent and not forgotten.
    known: BTreeSet<GoalId>,
    message: Message,
}

impl World {
    pub fn new() -> Self {
        let interfaces = Interfaces::default();
        interfaces.add_definitions("t/Empty", "");
        World {
            goals: Goals::new(0),
            now: Now::default(),
            is_paused: false,
            requests: [None; NODES],
            servers: Default::default(),
            network: Vec::new(),
            known: BTreeSet::new(),
            message: Message::default(&interfaces.message("t/Empty").unwrap()),
        }
    }

    pub fn active_goals(&self) -> Vec<GoalId> {
        self.goals_where(|state| state != State::Ended).map(|(_, goal)| goal).collect()
    }

    pub fn remembered_goals(&self) -> usize {
        self.known.len() + self.goals.sent.newest_first().count()
    }

    pub fn nodes_still_waiting(&self) -> usize {
        self.goals.requests.values().filter(|request| request.ending.is_none()).count()
    }

    /// Mends the network and the servers, which accept all that they have, however late. Time
    /// moves only to the deadlines that the state machine names, and no goal ends by itself.
    pub fn settle(&mut self) {
        if self.is_paused {
            self.take(Step::PauseOrResume);
        }
        for server in 0..SERVERS {
            self.servers[server].refuses_cancels = false;
            self.take(Step::ComeBack(server));
        }
        let end = self.now.steady + Duration::from_secs(3600);
        loop {
            let canceling = self.pick(0, |state| state == State::Canceling);
            let (steady, tree) = self.goals.next_deadlines();
            let wait = steady.saturating_sub(self.now.steady);
            let wait = wait.min(tree.saturating_sub(self.now.tree));
            if !self.network.is_empty() {
                self.take(Step::Deliver(0));
            } else if self.pick(0, |state| state == State::Undecided).is_some() {
                self.take(Step::Accept(0));
            } else if let Some((server, goal)) = canceling {
                self.end(server, goal, GoalEnd::Canceled);
            } else if wait < end - self.now.steady {
                self.take(Step::Wait(wait.as_millis() as u64));
            } else {
                return;
            }
        }
    }

    pub fn take(&mut self, step: Step) {
        let (now, mut out) = (self.now, Vec::new());
        match step {
            Step::Tick(_) | Step::Update(_) if self.is_paused => {}
            Step::Tick(node) => self.tick(node),
            Step::Halt(node) => {
                if let Some(request) = self.requests[node].take() {
                    self.goals.withdraw(request, now, &mut out);
                }
            }
            Step::Forget(node) => {
                self.requests[node] = None;
                let is_running = |owner| self.requests[owner as usize].is_some();
                self.goals.withdraw_orphans(is_running, now, &mut out);
            }
            Step::Update(node) => {
                if let Some(request) = self.requests[node] {
                    self.goals.update(request, self.message.clone());
                }
            }
            Step::PauseOrResume => {
                self.is_paused ^= true;
                if self.is_paused {
                    self.goals.pause(now, &mut out)
                } else {
                    self.goals.resume(now)
                }
            }
            Step::Deliver(_) | Step::Lose(_) if self.network.is_empty() => {}
            Step::Deliver(choice) => {
                let (server, packet) = self.network.remove(choice % self.network.len());
                self.deliver(server, packet, &mut out);
            }
            Step::Lose(choice) => drop(self.network.remove(choice % self.network.len())),
            Step::Accept(choice) | Step::Reject(choice) => {
                if let Some((server, goal)) = self.pick(choice, |state| state == State::Undecided) {
                    self.decide(server, goal, matches!(step, Step::Accept(_)));
                }
            }
            Step::Feedback(choice) => {
                if let Some((server, goal)) = self.pick(choice, |state| state == State::Executing) {
                    self.reply(server, Event::Feedback { goal, feedback: self.message.clone() });
                }
            }
            Step::Finish(choice) => {
                let is_live = |state| matches!(state, State::Executing | State::Canceling);
                if let Some((server, goal)) = self.pick(choice, is_live) {
                    let ends = [GoalEnd::Succeeded, GoalEnd::Aborted, GoalEnd::Canceled];
                    self.end(server, goal, ends[choice % ends.len()]);
                }
            }
            Step::RefuseOrHeed(server) => self.servers[server].refuses_cancels ^= true,
            Step::CutOff(server) | Step::Kill(server) => {
                if matches!(step, Step::Kill(_)) {
                    self.servers[server].goals.clear();
                }
                if !std::mem::replace(&mut self.servers[server].is_down, true) {
                    self.goals.on_server_down(EndpointId(server), &mut out);
                }
            }
            Step::ComeBack(server) => {
                if std::mem::take(&mut self.servers[server].is_down) {
                    self.goals.on_server_up(EndpointId(server), now, &mut out);
                }
            }
            Step::Wait(milliseconds) => {
                let passed = Duration::from_millis(milliseconds);
                self.now.steady += passed;
                self.now.tree += if self.is_paused { Duration::ZERO } else { passed };
            }
        }
        self.goals.expire(self.now, &mut out);
        self.goals.dispatch(|client| !self.servers[client.0].is_down, self.now, &mut out);
        self.send(out);
    }

    fn tick(&mut self, node: usize) {
        self.requests[node] = match self.requests[node] {
            Some(request) => self.goals.take_ending(request).is_none().then_some(request),
            None => {
                let client = EndpointId(node % SERVERS);
                let requester =
                    Requester { client, server: "server".into(), owner: Some(node as u32) };
                let timeouts = Timeouts { work: Duration::from_secs(8), ..Timeouts::default() };
                Some(self.goals.request(requester, self.message.clone(), timeouts, self.now))
            }
        };
    }

    fn send(&mut self, commands: Vec<Command>) {
        for command in commands {
            match command {
                Command::SendGoal { client, goal, .. } => {
                    assert!(!self.is_paused, "a goal was sent during a pause");
                    assert!(self.known.insert(goal), "a goal was sent twice");
                    self.network.push((client.0, Packet::Goal(goal)));
                }
                Command::Cancel { client, goal } => {
                    assert!(self.known.contains(&goal), "a cancel names a goal that is not known");
                    self.network.push((client.0, Packet::Cancel(goal)));
                }
                Command::Forget { goal, .. } => assert!(self.known.remove(&goal)),
                other => panic!("{other:?} is no business of the goal state machine"),
            }
        }
    }

    fn deliver(&mut self, server: usize, packet: Packet, out: &mut Vec<Command>) {
        let Server { goals, is_down, refuses_cancels } = &mut self.servers[server];
        match packet {
            _ if *is_down => {}
            Packet::Goal(goal) => drop(goals.insert(goal, State::Undecided)),
            Packet::Cancel(goal) => {
                let answer = match goals.get_mut(&goal) {
                    None | Some(State::Undecided) => CancelAnswer::UnknownGoal,
                    Some(State::Ended) => CancelAnswer::AlreadyEnded,
                    Some(_) if *refuses_cancels => CancelAnswer::Refused,
                    Some(state) => {
                        *state = State::Canceling;
                        CancelAnswer::Accepted
                    }
                };
                self.reply(server, Event::CancelAnswered { goal, answer });
            }
            Packet::Reply(Event::GoalAccepted { goal }) => {
                self.goals.on_accepted(goal, self.now, out)
            }
            Packet::Reply(Event::GoalRejected { goal }) => self.goals.on_rejected(goal, out),
            Packet::Reply(Event::Feedback { goal, feedback }) => {
                self.goals.on_feedback(goal, feedback, self.now, out)
            }
            Packet::Reply(Event::GoalEnded { goal, end, result }) => {
                self.goals.on_ended(goal, end, result, out)
            }
            Packet::Reply(Event::CancelAnswered { goal, answer }) => {
                self.goals.on_cancel_answered(goal, answer, out)
            }
            Packet::Reply(other) => unreachable!("no server sends {other:?}"),
        }
    }

    fn goals_where(&self, wanted: impl Fn(State) -> bool) -> impl Iterator<Item = (usize, GoalId)> {
        let servers = self.servers.iter().enumerate();
        let all =
            servers.flat_map(|(index, server)| server.goals.iter().map(move |it| (index, it)));
        all.filter(move |(_, (_, state))| wanted(**state)).map(|(index, (goal, _))| (index, *goal))
    }

    fn pick(&self, choice: usize, wanted: impl Fn(State) -> bool) -> Option<(usize, GoalId)> {
        let goals: Vec<_> = self.goals_where(wanted).collect();
        goals.get(choice.checked_rem(goals.len())?).copied()
    }

    fn decide(&mut self, server: usize, goal: GoalId, accepts: bool) {
        let (state, event) = if accepts {
            (State::Executing, Event::GoalAccepted { goal })
        } else {
            (State::Ended, Event::GoalRejected { goal })
        };
        self.servers[server].goals.insert(goal, state);
        self.reply(server, event);
    }

    fn end(&mut self, server: usize, goal: GoalId, end: GoalEnd) {
        self.servers[server].goals.insert(goal, State::Ended);
        self.reply(server, Event::GoalEnded { goal, end, result: None });
    }

    fn reply(&mut self, server: usize, event: Event) {
        self.network.push((server, Packet::Reply(event)));
    }
}
