//! Trees as action servers: what is served, and one goal's run.

use std::sync::Arc;

use super::config::{Config, OnBusy, Served};
use super::link::Link;
use super::nodes::path_check;
use super::protocol::{Command, EndpointId, GoalEnd, GoalId, Role};
use crate::engine::{Blackboard, FieldPath, PathCheck, ScopeId, Slot, Status, Value, nearest};
use crate::load::{Diagnostic, Report};
use crate::message::{ActionType, Message};

/// BehaviorTree.ROS2's action, whose goal names the tree.
const EXECUTE_TREE: &str = "btcpp_ros2_interfaces/action/ExecuteTree";
const GET_TREES: (&str, &str) = ("get_loaded_trees", "btcpp_ros2_interfaces/srv/GetTrees");

#[derive(Clone)]
pub(super) struct Server {
    pub endpoint: EndpointId,
    pub name: String,
    pub action: Arc<ActionType>,
    /// `None` if each goal names its tree.
    tree: Option<String>,
    pub on_busy: OnBusy,
}

impl Server {
    pub fn open_all(
        config: &Config,
        tree_ids: &[String],
        link: &mut Link,
        report: &mut Report,
    ) -> Vec<Server> {
        let open = |(name, served): (&String, &Served)| {
            Server::open(name, served, config, tree_ids, link)
                .map_err(|error| report.add(*error))
                .ok()
        };
        let servers: Vec<_> = config.serve.iter().filter_map(open).collect();
        // Older releases of the package have no such service.
        if servers.iter().any(|server| server.action.name == EXECUTE_TREE)
            && let Ok(service) = link.interfaces.service(GET_TREES.1)
        {
            let _ = link.endpoint(GET_TREES.0, Role::ServiceServer(service));
        }
        servers
    }

    fn open(
        name: &str,
        served: &Served,
        config: &Config,
        tree_ids: &[String],
        link: &mut Link,
    ) -> Result<Server, Box<Diagnostic>> {
        let at_type = |code, cause: String| config.error(code, &served.type_name, cause);
        let action = link
            .interfaces
            .action(&served.type_name.value)
            .map_err(|cause| at_type("unknown-type", cause.to_string()))?;
        let is_execute_tree = action.name == EXECUTE_TREE;
        match &served.tree {
            None if !is_execute_tree => {
                return Err(
                    at_type("missing-key", format!("serving `{name}` needs a `tree`")).into()
                );
            }
            // With no trees at all the file is broken, which its own load reports.
            Some(tree) if !tree_ids.is_empty() && !tree_ids.contains(&tree.value) => {
                let unknown = config.error(
                    "unknown-tree",
                    tree,
                    format!("there is no tree `{}`", tree.value),
                );
                return Err(unknown
                    .suggest(nearest(&tree.value, tree_ids.iter().map(String::as_str)))
                    .into());
            }
            _ => {}
        }
        Ok(Server {
            endpoint: link
                .endpoint(name, Role::ActionServer(action.clone()))
                .map_err(|cause| at_type("bad-name", cause))?,
            name: name.into(),
            tree: served.tree.as_ref().map(|tree| tree.value.clone()),
            on_busy: served.on_busy.unwrap_or(if is_execute_tree {
                OnBusy::Queue
            } else {
                OnBusy::Reject
            }),
            action,
        })
    }

    /// Whether the config file gives it this `tree`.
    pub fn names(&self, id: &str) -> bool {
        self.tree.as_deref() == Some(id)
    }

    /// The trees that goals may run, each with its server's type. One that a server names is
    /// written for that type, and need not fit a server whose goals name their tree.
    pub fn trees_of(servers: &[Server], all: &[String]) -> Vec<(String, Arc<ActionType>)> {
        let is_named = |id: &String| servers.iter().any(|server| server.names(id));
        let unnamed: Vec<_> = all.iter().filter(|id| !is_named(id)).cloned().collect();
        let of_server = |server: &Server| {
            let ids = server.tree.as_ref().map_or(&*unnamed, std::slice::from_ref);
            ids.iter().map(|id| (id.clone(), server.action.clone())).collect::<Vec<_>>()
        };
        servers.iter().flat_map(of_server).collect()
    }
}

/// The answer to `get_loaded_trees`.
pub(super) fn loaded_trees(role: &Role, tree_ids: &[String]) -> Option<Message> {
    let Role::ServiceServer(service) = role else { return None };
    Message::default(&service.response)
        .with(&[(FieldPath::from("tree_ids"), Value::from(tree_ids.to_vec()))])
        .ok()
}

/// The entries that are a run's own.
#[derive(Clone, Copy)]
pub(super) struct RunSlots {
    goal: Slot,
    feedback: Slot,
    result: Slot,
}

impl RunSlots {
    /// Each starts as the default message, so that a script can write one field.
    pub fn add(
        blackboard: &mut Blackboard,
        scope: ScopeId,
        action: &ActionType,
        typed: &mut Vec<(Slot, PathCheck)>,
    ) -> Self {
        let [goal, feedback, result] =
            [("goal", &action.goal), ("feedback", &action.feedback), ("result", &action.result)]
                .map(|(key, schema)| {
                    let slot = blackboard.add_own(scope, key.into());
                    blackboard.replace(slot, Message::default(schema).into());
                    typed.push((slot, path_check(schema, &[])));
                    slot
                });
        RunSlots { goal, feedback, result }
    }

    /// A node that relays an action clears its outputs, and a script may still write one field.
    pub fn first_values(self, blackboard: &Blackboard) -> Vec<(Slot, Value)> {
        let first = |slot| Some((slot, blackboard.held(slot)?.clone()));
        [self.feedback, self.result].into_iter().filter_map(first).collect()
    }
}

/// An accepted goal.
pub(super) struct Job {
    pub server: Server,
    pub goal: GoalId,
    pub message: Message,
}

impl Job {
    pub fn tree(&self) -> String {
        let named = || {
            self.message
                .get(&FieldPath::from("target_tree"))
                .map(|id| id.to_string())
                .unwrap_or_default()
        };
        self.server.tree.clone().unwrap_or_else(named)
    }

    /// The end of a goal whose tree never ran.
    pub fn end_unstarted(self, end: GoalEnd, why: &str) -> Command {
        let result = Message::default(&self.server.action.result);
        self.end(end, result, Status::Idle, why)
    }

    fn end(self, end: GoalEnd, mut result: Message, status: Status, why: &str) -> Command {
        log::info!("goal {} on `{}`: {why}", self.goal, self.server.name);
        if self.server.action.name == EXECUTE_TREE {
            let mut fields =
                vec![(FieldPath::from("node_status.status"), Value::Int(status as i64))];
            let text = FieldPath::from("return_message");
            if result.get(&text).is_ok_and(|text| text.as_str() == Some("")) {
                fields.push((text, why.into()));
            }
            result = result.with(&fields).unwrap_or(result);
        }
        Command::EndGoal { server: self.server.endpoint, goal: self.goal, end, result }
    }
}

/// A goal whose tree is running.
pub(super) struct Run {
    pub job: Job,
    slots: RunSlots,
    feedback_writes: Option<u64>,
}

impl Run {
    pub fn start(job: Job, slots: RunSlots, blackboard: &mut Blackboard) -> Run {
        blackboard.replace(slots.goal, job.message.clone().into());
        Run {
            job,
            slots,
            feedback_writes: blackboard.stamp_of(slots.feedback).map(|stamp| stamp.writes),
        }
    }

    /// The feedback to publish, if the tree has written it since the last call.
    pub fn feedback(&mut self, blackboard: &Blackboard) -> Option<Command> {
        let writes = blackboard.stamp_of(self.slots.feedback)?.writes;
        if self.feedback_writes.replace(writes) == Some(writes) {
            return None;
        }
        let Job { server, goal, .. } = &self.job;
        let feedback =
            Message::from_value(&server.action.feedback, blackboard.held(self.slots.feedback)?);
        let feedback = feedback
            .map_err(|error| log::error!("`feedback` of `{}` is not sent: {error}", server.name))
            .ok()?;
        Some(Command::SendFeedback { server: server.endpoint, goal: *goal, feedback })
    }

    /// `status` is the root's last, and `why` says how the run ended.
    pub fn end(self, end: GoalEnd, status: Status, why: &str, blackboard: &Blackboard) -> Command {
        let schema = &self.job.server.action.result;
        match blackboard
            .held(self.slots.result)
            .map_or(Ok(Message::default(schema)), |result| Message::from_value(schema, result))
        {
            Ok(result) => self.job.end(end, result, status, why),
            Err(error) => {
                let why = format!("`result` is not of the action's type: {error}");
                log::error!("{why}");
                self.job.end_unstarted(GoalEnd::Aborted, &why)
            }
        }
    }
}
