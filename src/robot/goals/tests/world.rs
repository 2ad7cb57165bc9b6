//! Nodes, a network and action servers around the state machine and the followers of the live host,
//! moved one step at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::message::{Interfaces, Message};
use crate::protocol::{
    ActionReply, ActionRequest, CancelAnswer, Command, EndpointId, EndpointKind, Event, GoalEnd,
    GoalFollower, GoalId, GoalState, Qos,
};
use crate::robot::goals::{Cancels, RequestId};
use crate::robot::requester::Requester;
use crate::robot::{Endpoints, Robot, Timeouts};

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
    /// The other packets are delayed.
    Deliver(usize),
    Lose(usize),
    Repeat(usize),
    Accept(usize),
    Reject(usize),
    Feedback(usize),
    Finish(usize),
    RefuseOrHeed(usize),
    /// Nothing passes the link. The server carries on with its goals, and stays in the graph.
    Cut(usize),
    /// The same for so long that it leaves the graph.
    CutOff(usize),
    Kill(usize),
    ComeBack(usize),
    /// In milliseconds.
    Wait(u64),
}

#[derive(Clone)]
enum Packet {
    Request(ActionRequest),
    Reply(GoalId, ActionReply),
    /// The status topic's next message, which tells of all goals.
    Status(Vec<(GoalId, GoalState)>),
}

#[derive(Default)]
struct Server {
    /// `None` is undecided.
    goals: BTreeMap<GoalId, Option<GoalState>>,
    rejected: BTreeSet<GoalId>,
    awaited_results: BTreeSet<GoalId>,
    instance: u8,
    is_cut: bool,
    is_absent: bool,
    refuses_cancels: bool,
}

pub struct World {
    robot: Robot,
    followers: [GoalFollower; SERVERS],
    /// Whether servers answer a goal as it arrives. One that dawdles can accept it after calling it
    /// unknown, which no client can tell from a request that was lost.
    decides_at_once: bool,
    is_paused: bool,
    requests: [Option<RequestId>; NODES],
    servers: [Server; SERVERS],
    /// Each packet with the server that it goes to or comes from.
    network: Vec<(usize, Packet)>,
    /// The goals that were sent and not forgotten.
    known: BTreeSet<GoalId>,
    /// Those that were cancelled, or whose server was lost.
    halted: BTreeSet<GoalId>,
    /// Those whose request was taken back on its way. A server might yet accept one.
    withdrawn: BTreeSet<GoalId>,
    message: Message,
}

impl World {
    pub fn new(decides_at_once: bool) -> Self {
        let interfaces = Interfaces::default();
        interfaces.add_definitions("t/Empty", "");
        let schema = interfaces.message("t/Empty").unwrap();
        let mut endpoints = Endpoints::new(interfaces);
        for name in ["first", "second"] {
            // Only their number matters here.
            let kind = EndpointKind::Publisher(schema.clone(), Qos::Auto);
            endpoints.declare(name, kind).unwrap();
        }
        let mut world = World {
            robot: Robot::new(endpoints, 0),
            followers: std::array::from_fn(|server| {
                GoalFollower::new(EndpointId(server), "server")
            }),
            decides_at_once,
            is_paused: false,
            requests: [None; NODES],
            servers: Default::default(),
            network: Vec::new(),
            known: BTreeSet::new(),
            halted: BTreeSet::new(),
            withdrawn: BTreeSet::new(),
            message: Message::default(&schema),
        };
        world.take(Step::Wait(1));
        world
    }

    pub fn active_goals(&self) -> Vec<GoalId> {
        self.goals_where(|state| !is_ended(state)).map(|(_, goal)| goal).collect()
    }

    /// Those on one server, or on all.
    fn running_halted_goals(&self, on: Option<usize>) -> Vec<GoalId> {
        let running = self.goals_where(|state| state.is_some() && !is_ended(state));
        let running = running.filter(|(server, _)| on.is_none_or(|on| on == *server));
        running.map(|(_, goal)| goal).filter(|goal| self.halted.contains(goal)).collect()
    }

    pub fn cancels(&self) -> Cancels {
        self.robot.goals.cancels()
    }

    /// But for those that were withdrawn.
    pub fn remembered_goals(&self) -> usize {
        let followed = self.followers.iter().flat_map(GoalFollower::goals);
        let sent = self.robot.goals.sent.newest_first().map(|(goal, _)| goal);
        let all = self.known.iter().chain(sent).copied().chain(followed);
        all.filter(|goal| !self.withdrawn.contains(goal)).count()
    }

    pub fn nodes_still_waiting(&self) -> usize {
        self.robot.goals.requests.values().filter(|request| request.ending.is_none()).count()
    }

    /// Mends the network and the servers, which accept all that they have, however late. Time
    /// moves only to the deadlines that the client names, and no goal ends by itself.
    pub fn settle(&mut self) {
        if self.is_paused {
            self.take(Step::PauseOrResume);
        }
        for server in 0..SERVERS {
            self.servers[server].refuses_cancels = false;
            self.take(Step::ComeBack(server));
            // The middleware sees to it that the last message of a latched topic arrives.
            self.publish_status(server);
        }
        let end = self.robot.now.steady + Duration::from_secs(600);
        loop {
            let canceling = self.pick(0, |state| state == Some(GoalState::Canceling));
            let (now, (steady, tree)) = (self.robot.now, self.robot.next_deadlines());
            let steady = self
                .followers
                .iter()
                .filter_map(GoalFollower::next_deadline)
                .fold(steady, Duration::min);
            let wait = steady.saturating_sub(now.steady).min(tree.saturating_sub(now.tree));
            if !self.network.is_empty() {
                self.take(Step::Deliver(0));
            } else if self.pick(0, |state| state.is_none()).is_some() {
                self.take(Step::Accept(0));
            } else if let Some((server, goal)) = canceling {
                self.end(server, goal, GoalEnd::Canceled);
            } else if wait < end.saturating_sub(now.steady) {
                self.take(Step::Wait(wait.as_nanos().div_ceil(1_000_000).max(1) as u64));
            } else {
                return;
            }
        }
    }

    pub fn take(&mut self, step: Step) {
        let (Robot { goals, commands, now, .. }, mut events) = (&mut self.robot, Vec::new());
        match step {
            Step::Tick(_) | Step::Update(_) if self.is_paused => {}
            Step::Tick(node) => self.tick(node),
            Step::Halt(node) => {
                self.requests[node]
                    .take()
                    .into_iter()
                    .for_each(|id| goals.withdraw(id, *now, commands));
            }
            Step::Forget(node) => {
                self.requests[node] = None;
                self.robot.withdraw_orphans(|owner| self.requests[owner as usize].is_some());
            }
            Step::Update(node) => {
                self.requests[node]
                    .into_iter()
                    .for_each(|id| goals.update(id, self.message.clone()));
            }
            Step::PauseOrResume => {
                self.is_paused ^= true;
                if self.is_paused { self.robot.pause() } else { self.robot.resume() }
            }
            Step::Deliver(_) | Step::Lose(_) | Step::Repeat(_) if self.network.is_empty() => {}
            Step::Deliver(choice) => {
                let (server, packet) = self.network.remove(choice % self.network.len());
                self.deliver(server, packet, &mut events);
            }
            Step::Lose(choice) => drop(self.network.remove(choice % self.network.len())),
            Step::Repeat(choice) => {
                self.network.push(self.network[choice % self.network.len()].clone())
            }
            Step::Accept(choice) | Step::Reject(choice) => {
                if let Some((server, goal)) = self.pick(choice, |state| state.is_none()) {
                    self.decide(server, goal, matches!(step, Step::Accept(_)));
                }
            }
            Step::Feedback(choice) => {
                if let Some((server, goal)) =
                    self.pick(choice, |state| state == Some(GoalState::Executing))
                {
                    self.reply(server, goal, ActionReply::Feedback(self.message.clone()));
                }
            }
            Step::Finish(choice) => {
                if let Some((server, goal)) =
                    self.pick(choice, |state| state.is_some() && !is_ended(state))
                {
                    let ends = [GoalEnd::Succeeded, GoalEnd::Aborted, GoalEnd::Canceled];
                    self.end(server, goal, ends[choice % ends.len()]);
                }
            }
            Step::RefuseOrHeed(server) => self.servers[server].refuses_cancels ^= true,
            Step::Cut(server) => self.servers[server].is_cut = true,
            Step::CutOff(server) | Step::Kill(server) => {
                let old = &mut self.servers[server];
                if matches!(step, Step::Kill(_)) {
                    *old = Server { instance: old.instance + 1, ..Server::default() };
                    self.network.retain(|(other, _)| *other != server);
                }
                (old.is_cut, old.is_absent) = (true, true);
            }
            Step::ComeBack(server) => {
                (self.servers[server].is_cut, self.servers[server].is_absent) = (false, false);
            }
            Step::Wait(milliseconds) => {
                let passed = Duration::from_millis(milliseconds);
                now.steady += passed;
                now.tree += if self.is_paused { Duration::ZERO } else { passed };
            }
        }
        self.exchange(events);
        if self.decides_at_once && self.cancels() == Cancels::Done {
            assert_eq!(self.running_halted_goals(None), [], "`WaitForCancels` would lie");
        }
    }

    fn tick(&mut self, node: usize) {
        let Robot { goals, now, .. } = &mut self.robot;
        self.requests[node] = match self.requests[node] {
            Some(request) => goals.take_ending(request).is_none().then_some(request),
            None => {
                let (client, owner) = (EndpointId(node % SERVERS), Some(node as u32));
                let requester = Requester { client, server: "server".into(), owner };
                let timeouts = Timeouts { work: Duration::from_secs(8), ..Timeouts::default() };
                Some(goals.request(requester, self.message.clone(), timeouts, *now))
            }
        };
    }

    /// What the live host does in a turn: events in and commands out, until there are no more.
    fn exchange(&mut self, mut events: Vec<Event>) {
        let now = self.robot.now.steady;
        loop {
            for (server, follower) in self.followers.iter_mut().enumerate() {
                let Server { instance, is_absent, .. } = self.servers[server];
                let publishers = if is_absent { Vec::new() } else { vec![vec![instance]] };
                follower.see_server(publishers, !is_absent, true, now, &mut events);
                for request in follower.take_requests(now, &mut events) {
                    if let ActionRequest::WithdrawGoals = request {
                        self.network.retain(|packet| match packet {
                            (to, Packet::Request(ActionRequest::SendGoal(goal, ..)))
                                if *to == server =>
                            {
                                self.withdrawn.insert(*goal);
                                false
                            }
                            _ => true,
                        });
                    } else if !matches!(request, ActionRequest::Forget(_)) {
                        self.network.push((server, Packet::Request(request)));
                    }
                }
            }
            for event in events.drain(..) {
                if let Event::ServerDown { client } = event {
                    self.halted.extend(self.followers[client.0].goals());
                }
                self.robot.handle(event);
            }
            self.robot.expire();
            self.robot.dispatch();
            if self.robot.commands.is_empty() {
                return;
            }
            for command in std::mem::take(&mut self.robot.commands) {
                self.execute(command, &mut events);
            }
        }
    }

    fn execute(&mut self, command: Command, events: &mut Vec<Event>) {
        match command {
            Command::SendGoal { client, goal, message, cancel_timeout } => {
                assert!(!self.is_paused, "a goal was sent during a pause");
                assert!(self.known.insert(goal), "a goal was sent twice");
                if self.decides_at_once {
                    assert_eq!(self.running_halted_goals(Some(client.0)), [], "two goals overlap");
                }
                self.followers[client.0].send_goal(goal, message, cancel_timeout);
            }
            Command::Cancel { client, goal } => {
                assert!(self.known.contains(&goal), "a cancel names a goal that is not known");
                self.halted.insert(goal);
                self.followers[client.0].cancel(goal, self.robot.now.steady, events);
            }
            Command::Forget { client, goal } => {
                assert!(self.known.remove(&goal));
                self.followers[client.0].forget(goal);
            }
            other => panic!("{other:?} is no business of the goal state machine"),
        }
    }

    fn deliver(&mut self, index: usize, packet: Packet, events: &mut Vec<Event>) {
        let (server, now) = (&mut self.servers[index], self.robot.now.steady);
        let follower = &mut self.followers[index];
        match packet {
            _ if server.is_cut => {}
            Packet::Reply(goal, reply) => follower.receive(goal, reply, now, events),
            Packet::Status(goals) => {
                for (goal, state) in goals {
                    follower.receive(goal, ActionReply::Listed(Some(state)), now, events);
                }
            }
            // The middleware hands a request over only once.
            Packet::Request(ActionRequest::SendGoal(goal, ..))
                if server.goals.contains_key(&goal) || server.rejected.contains(&goal) => {}
            Packet::Request(ActionRequest::SendGoal(goal, ..)) => {
                server.goals.insert(goal, None);
                if self.decides_at_once {
                    self.decide(index, goal, true);
                }
            }
            Packet::Request(ActionRequest::GetResult(goal)) => match server.goals.get(&goal) {
                Some(&Some(GoalState::Ended(end))) => {
                    self.reply(index, goal, ActionReply::Ended(end, None))
                }
                Some(Some(_)) => drop(server.awaited_results.insert(goal)),
                _ => self.reply(index, goal, ActionReply::Unknown),
            },
            Packet::Request(ActionRequest::Cancel(goal, is_last_word)) => {
                let answer = match server.goals.get_mut(&goal) {
                    None | Some(None) => CancelAnswer::UnknownGoal,
                    // rcl says so of a goal that is still being cancelled, too.
                    Some(Some(GoalState::Ended(_) | GoalState::Canceling)) => {
                        CancelAnswer::AlreadyEnded
                    }
                    Some(_) if server.refuses_cancels => CancelAnswer::Refused,
                    Some(state) => {
                        *state = Some(GoalState::Canceling);
                        self.publish_status(index);
                        CancelAnswer::Accepted
                    }
                };
                self.reply(index, goal, ActionReply::CancelAnswer(answer, is_last_word));
            }
            Packet::Request(ActionRequest::WithdrawGoals | ActionRequest::Forget(_)) => {
                unreachable!("it is not sent")
            }
        }
    }

    fn goals_where(
        &self,
        wanted: impl Fn(Option<GoalState>) -> bool,
    ) -> impl Iterator<Item = (usize, GoalId)> {
        let servers = self.servers.iter().enumerate();
        let all =
            servers.flat_map(|(index, server)| server.goals.iter().map(move |it| (index, it)));
        all.filter(move |(_, (_, state))| wanted(**state)).map(|(index, (goal, _))| (index, *goal))
    }

    fn pick(
        &self,
        choice: usize,
        wanted: impl Fn(Option<GoalState>) -> bool,
    ) -> Option<(usize, GoalId)> {
        let goals: Vec<_> = self.goals_where(wanted).collect();
        goals.get(choice.checked_rem(goals.len())?).copied()
    }

    fn decide(&mut self, server: usize, goal: GoalId, accepts: bool) {
        if accepts {
            self.servers[server].goals.insert(goal, Some(GoalState::Executing));
            self.reply(server, goal, ActionReply::Accepted);
            self.publish_status(server);
        } else {
            self.servers[server].goals.remove(&goal);
            self.servers[server].rejected.insert(goal);
            self.reply(server, goal, ActionReply::Rejected);
        }
    }

    fn end(&mut self, server: usize, goal: GoalId, end: GoalEnd) {
        self.servers[server].goals.insert(goal, Some(GoalState::Ended(end)));
        if self.servers[server].awaited_results.remove(&goal) {
            self.reply(server, goal, ActionReply::Ended(end, None));
        }
        self.publish_status(server);
    }

    fn publish_status(&mut self, server: usize) {
        let listed =
            self.servers[server].goals.iter().filter_map(|(goal, state)| Some((*goal, (*state)?)));
        self.network.push((server, Packet::Status(listed.collect())));
    }

    fn reply(&mut self, server: usize, goal: GoalId, reply: ActionReply) {
        self.network.push((server, Packet::Reply(goal, reply)));
    }
}

fn is_ended(state: Option<GoalState>) -> bool {
    matches!(state, Some(GoalState::Ended(_)))
}
