//! How a mission takes a goal, finds its tree, and starts or updates that.

use std::time::Duration;

use super::goal_adapter::{GoalRun, OnOtherGoal, StartFault};
use super::served_actions::{BuiltTree, ServedAction, SlotRun};
use super::served_goals::{AcceptedGoal, REPLACED};
use super::{Mission, Refusal, RootState};
use crate::config::OnBusy;
use crate::engine::{Error, listed};
use crate::message::Message;
use crate::protocol::{Command, EndpointId, GoalEnd, GoalId};

enum GoalStart {
    Ready(Box<dyn GoalRun>),
    NotYet,
    Failed(StartFault, Error),
}

impl Mission {
    fn server_at(&self, endpoint: EndpointId) -> Option<&ServedAction> {
        self.project.servers.iter().find(|server| server.endpoint == endpoint)
    }

    pub(super) fn take_goal(&mut self, endpoint: EndpointId, goal: GoalId, message: Message) {
        let admitted = match self.server_at(endpoint) {
            _ if self.exit_code.is_some() => Err(Refusal::Exiting),
            _ if !self.is_active => Err(Refusal::Inactive),
            Some(server) => self.served.admit(server, self.states.current).map(|()| server.clone()),
            None => Err(Refusal::NotServed),
        };
        let robot = self.active.robot_mut();
        robot.commands.push(Command::AnswerGoal {
            server: endpoint,
            goal,
            accept: admitted.is_ok(),
        });
        match admitted {
            Ok(server) => {
                let tree = server.tree_for(&message);
                let (start_by, awaits_servers) = (None, false);
                self.make_room_for(AcceptedGoal {
                    server,
                    goal,
                    message,
                    tree,
                    start_by,
                    awaits_servers,
                });
            }
            Err(why) => {
                let name = &robot.endpoints().all()[endpoint.0].name;
                log::warn!("rejected goal {goal} on `{name}`: {why}");
            }
        }
    }

    fn make_room_for(&mut self, new: AcceptedGoal) {
        let (current, is_under_way) = (self.served.current(), self.states.current.is_under_way());
        let is_other_action =
            current.map_or(is_under_way, |(server, _)| server != new.server.endpoint);
        let is_other_tree = is_under_way && current.is_some_and(|(_, tree)| tree != new.tree);
        let obstacle = match new.server.on_busy {
            OnBusy::Update
                if is_other_action && new.server.on_other_goal() != OnOtherGoal::Preempts =>
            {
                Some("a tree is running for another action")
            }
            OnBusy::Update if !is_other_action && is_other_tree => {
                Some("it names another tree than the one that runs; cancel that goal first")
            }
            OnBusy::Update if !is_other_action => {
                self.served.abort_queue(REPLACED, &mut self.active.robot_mut().commands);
                None
            }
            OnBusy::Update | OnBusy::Preempt => {
                self.halt(REPLACED);
                None
            }
            OnBusy::Reject | OnBusy::Queue => None,
        };
        match obstacle {
            Some(why) => {
                self.active.robot_mut().commands.push(new.end_unstarted(GoalEnd::Aborted, why))
            }
            None => {
                self.schedule.will_start = false;
                self.served.enqueue(new);
            }
        }
    }

    /// Makes a goal of a message, if it came on a server's topic for goals.
    pub(super) fn take_goal_message(&mut self, topic: EndpointId, message: &Message) {
        let found = self.project.servers.iter().find_map(|server| {
            let adaptation =
                server.adaptation.as_ref().filter(|it| it.goal_topic == Some(topic))?;
            Some((server.endpoint, adaptation.adapter.goal_of(message)))
        });
        match found {
            Some((server, Ok(goal))) => {
                // Apart from the IDs of the goals that are sent, which count up from the seed.
                let count = self.active.robot().state_of(topic).message_count;
                let number = self.clock.now().steady.as_nanos() << 32 | u128::from(count as u32);
                self.take_goal(
                    server,
                    GoalId((!self.settings.goal_seed ^ number).to_be_bytes()),
                    goal,
                );
            }
            Some((_, Err(cause))) => log::warn!("a message makes no goal: {cause}"),
            None => {}
        }
    }

    /// Tells the client of the last goal's end once the robot has stopped, and starts the next.
    pub(super) fn serve_next(&mut self) {
        self.served.release_end(self.active.robot_mut());
        while let Some(mut next) = self.served.take_next(self.states.current) {
            let execute = Command::ExecuteGoal { server: next.server.endpoint, goal: next.goal };
            match self.try_to_start(&mut next) {
                GoalStart::NotYet => return self.served.put_back(next),
                GoalStart::Ready(run) => {
                    self.active.robot_mut().commands.push(execute);
                    self.served.start(next, run, self.active.robot_mut());
                    self.begin();
                }
                GoalStart::Failed(fault, why) => {
                    let end = next.end_by_fault(GoalEnd::Aborted, fault, &why.to_string());
                    self.active.robot_mut().commands.extend([execute, end]);
                }
            }
        }
    }

    fn try_to_start(&mut self, next: &mut AcceptedGoal) -> GoalStart {
        let is_built = self.built.as_ref().is_some_and(|built| built.name == next.tree);
        if !(self.states.current.is_under_way() || next.start_by.is_some() && is_built) {
            if let Err(why) = self.build_for(&next.server, &next.tree) {
                return GoalStart::Failed(StartFault::Tree, why.into());
            }
            // The activation has waited for those of a default tree.
            next.awaits_servers = !is_built && !next.server.names(&next.tree);
        }
        if let Some(obstacle) = self.await_servers(next) {
            return obstacle;
        }
        let (now, slots) = (self.clock.now().steady, self.built.as_ref().and_then(|it| it.slots));
        self.active.with_robot(|tree, robot| {
            let blackboard = tree.blackboard_mut();
            let Some(adaptation) = &next.server.adaptation else {
                let slots = slots.expect("a served tree has a goal's entries");
                return GoalStart::Ready(Box::new(SlotRun::begin(
                    &next.message,
                    slots,
                    &next.server.action,
                    blackboard,
                )));
            };
            let deadline = *next.start_by.get_or_insert(now.saturating_add(adaptation.start_wait));
            let entries = match adaptation.adapter.entries_for(&next.message, robot) {
                Ok(entries) => entries,
                Err(_) if now < deadline => return GoalStart::NotYet,
                Err(why) => return GoalStart::Failed(StartFault::Entries, why),
            };
            match entries.into_iter().try_for_each(|(key, value)| blackboard.set(&key, value)) {
                Ok(()) => GoalStart::Ready(adaptation.adapter.clone().begin(robot)),
                Err(why) => GoalStart::Failed(StartFault::Other, why.into()),
            }
        })
    }

    /// So that the robot does not set off on a tree that it cannot finish.
    fn await_servers(&mut self, next: &mut AcceptedGoal) -> Option<GoalStart> {
        let wait = next.server.adaptation.as_ref().filter(|_| next.awaits_servers)?.server_wait;
        let (missing, now) = (self.missing_servers(Some(&next.tree)), self.clock.now().steady);
        if missing.is_empty() {
            (next.awaits_servers, next.start_by) = (false, None);
            return None;
        }
        if now < *next.start_by.get_or_insert(now.saturating_add(wait)) {
            return Some(GoalStart::NotYet);
        }
        let why = format!("no server was found for {}", listed(missing));
        self.built = None;
        self.project.forget_named_trees();
        Some(GoalStart::Failed(StartFault::Tree, why.into()))
    }

    /// A built-in server's tree is kept from goal to goal, with the state of its nodes.
    fn build_for(&mut self, server: &ServedAction, name: &str) -> Result<(), Refusal> {
        let is_new_file = self.load_tree(server, name)?;
        let is_built =
            self.built.as_ref().is_some_and(|it| (it.server, &*it.name) == (server.endpoint, name));
        if server.adaptation.is_some() && is_built && !is_new_file {
            self.end_last_run();
            self.active.forget_states();
            return Ok(());
        }
        if server.adaptation.is_some() {
            self.end_last_run();
            self.server_entries.switch_to(
                &server.name,
                &self.project.shared_keys,
                self.active.tree.blackboard_mut(),
            );
        }
        let slots = self.rebuild(Some((server, name)))?;
        self.built = Some(BuiltTree { server: server.endpoint, name: name.into(), slots });
        Ok(())
    }

    /// Reads a tree that the project's own files do not have, and says whether it did.
    fn load_tree(&mut self, server: &ServedAction, name: &str) -> Result<bool, Refusal> {
        if !self.project.must_load(server, name) {
            return Ok(false);
        }
        let mut files = self.tree_reads.files_for_next(&self.project.files);
        let loaded = self.active.with_robot(|tree, robot| {
            robot.edit_endpoints(|endpoints| {
                self.project.load_tree(server, name, &mut files, tree.blackboard(), endpoints)
            })
        });
        if self.journal.is_some() {
            self.tree_reads.note(files, &self.active.robot().endpoints().interfaces);
        }
        loaded?;
        self.settings.sources.loaded_trees.insert((server.name.clone(), name.into()));
        Ok(true)
    }

    /// Loads each built-in server's default tree.
    pub(super) fn load_default_trees(&mut self) -> Result<(), Refusal> {
        // An activation has failed on them, and the files may have been mended since.
        if !self.missing_servers(None).is_empty() {
            self.project.forget_named_trees();
        }
        for server in self.project.servers.clone().iter().filter(|it| it.adaptation.is_some()) {
            if self.load_tree(server, server.tree.as_deref().unwrap_or_default())? {
                self.built = None;
            }
        }
        Ok(())
    }

    /// Loads the tree of a goal that is expected to come. If that cannot be, the goal will say why.
    pub fn expect_goal(&mut self, server: EndpointId, goal: &Message) {
        if let Some(server) = self.server_at(server).cloned() {
            let _ = self.load_tree(&server, &server.tree_for(goal));
        }
    }

    /// The steady time at which serving next has work that no event brings.
    pub(super) fn next_serving_deadline(&self) -> Duration {
        if self.states.current == RootState::Paused {
            Duration::MAX
        } else {
            self.served.next_deadline()
        }
    }
}
