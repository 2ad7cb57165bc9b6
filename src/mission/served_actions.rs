//! The `serve` section of the config file: trees as action servers.

use std::sync::Arc;

use serde_saphyr::Spanned;

use super::goal_adapter::{Adaptation, GoalRun, OnOtherGoal};
use crate::config::{Config, OnBusy, ServeSection};
use crate::engine::{Binder, Blackboard, FieldPath, Result, ScopeId, Slot, Value, nearest};
use crate::load::{Diagnostic, MoreTrees, Report};
use crate::message::{ActionType, Message};
use crate::protocol::{EndpointId, EndpointKind};
use crate::robot::{Endpoints, Robot};
use crate::ros_nodes::path_check;

/// BehaviorTree.ROS2's action, whose goal names the tree.
pub(super) const EXECUTE_TREE: &str = "btcpp_ros2_interfaces/action/ExecuteTree";
const GET_TREES: (&str, &str) = ("get_loaded_trees", "btcpp_ros2_interfaces/srv/GetTrees");

#[derive(Clone)]
pub(crate) struct ServedAction {
    pub endpoint: EndpointId,
    pub name: String,
    pub action: Arc<ActionType>,
    /// `None` if each goal must name its tree.
    pub tree: Option<String>,
    /// The field in which a goal may name a tree or its file.
    pub tree_from: Option<FieldPath>,
    pub on_busy: OnBusy,
    pub adaptation: Option<Adaptation>,
}

impl ServedAction {
    pub(super) fn declare_all(
        config: &Config,
        tree_ids: &[String],
        endpoints: &mut Endpoints,
        report: &mut Report,
    ) -> Vec<ServedAction> {
        let declare = |(name, served): (&String, &ServeSection)| {
            ServedAction::declare(name, served, config, tree_ids, endpoints)
                .map_err(|error| report.add(*error))
                .ok()
        };
        let servers: Vec<_> = config.serve.iter().filter_map(declare).collect();
        // Older releases of the package have no such service.
        if servers.iter().any(|server| server.action.name == EXECUTE_TREE)
            && let Ok(service) = endpoints.interfaces.service(GET_TREES.1)
        {
            let _ = endpoints.declare(GET_TREES.0, EndpointKind::ServiceServer(service));
        }
        servers
    }

    fn declare(
        name: &str,
        served: &ServeSection,
        config: &Config,
        tree_ids: &[String],
        endpoints: &mut Endpoints,
    ) -> Result<ServedAction, Box<Diagnostic>> {
        let at_type = |code, cause: String| config.error(code, &served.type_name, cause);
        let action = endpoints
            .interfaces
            .action(&served.type_name.value)
            .map_err(|cause| at_type("unknown-type", cause.to_string()))?;
        let is_execute_tree = action.name == EXECUTE_TREE;
        match &served.tree {
            None if !is_execute_tree && served.tree_from.is_none() => {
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
        let text_field = |name: &Spanned<String>| {
            let path = FieldPath::from(name.value.trim());
            let refuse = |cause: String| Box::new(config.error("unknown-field", name, cause));
            match Message::default(&action.goal)
                .get(&path)
                .map_err(|cause| refuse(cause.to_string()))?
            {
                Value::Text(_) => Ok(path),
                _ => Err(refuse(format!("`{path}` must be a text field of the goal"))),
            }
        };
        Ok(ServedAction {
            tree_from: served.tree_from.as_ref().map(text_field).transpose()?,
            adaptation: None,
            endpoint: endpoints
                .declare(name, EndpointKind::ActionServer(action.clone()))
                .map_err(|cause| at_type("bad-name", cause.to_string()))?,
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

    /// The trees that the servers of `config` may have to build.
    pub fn wanted_trees(config: &Config) -> MoreTrees {
        let only_tree = |served: &ServeSection| {
            Some(served.tree.as_ref().filter(|_| served.tree_from.is_none())?.value.clone())
        };
        let named = config.serve.values().map(only_tree);
        named.collect::<Option<_>>().map_or(MoreTrees::All, MoreTrees::Named)
    }

    pub fn on_other_goal(&self) -> OnOtherGoal {
        self.adaptation.as_ref().map_or(OnOtherGoal::IsAborted, |it| it.on_other_goal)
    }

    /// The ID or the file of the tree that is to run for `goal`.
    pub fn tree_for(&self, goal: &Message) -> String {
        let named = |field: &FieldPath| goal.get(field).ok().map(|name| name.to_string());
        let chosen = self.tree_from.as_ref().and_then(named).filter(|name| !name.is_empty());
        chosen.or(self.tree.clone()).or_else(|| named(&"target_tree".into())).unwrap_or_default()
    }

    /// Whether the config file gives it this `tree`.
    pub fn names(&self, id: &str) -> bool {
        self.tree.as_deref() == Some(id)
    }

    /// The trees that goals may run, each with its server. One that a server names is
    /// written for that type, and need not fit a server whose goals name their tree.
    pub fn trees_of(servers: &[ServedAction], all: &[String]) -> Vec<(ServedAction, String)> {
        let is_named = |id: &String| servers.iter().any(|server| server.names(id));
        let unnamed: Vec<_> = all.iter().filter(|id| !is_named(id)).cloned().collect();
        let of_server = |server: &ServedAction| {
            let ids = server.tree.as_ref().map_or(&*unnamed, std::slice::from_ref);
            ids.iter().map(|id| (server.clone(), id.clone())).collect::<Vec<_>>()
        };
        servers.iter().filter(|server| server.adaptation.is_none()).flat_map(of_server).collect()
    }
}

/// The answer to `get_loaded_trees`.
pub(super) fn loaded_trees<'a>(
    kind: &EndpointKind,
    tree_ids: impl Iterator<Item = &'a str>,
) -> Option<Message> {
    let EndpointKind::ServiceServer(service) = kind else { return None };
    Message::default(&service.response)
        .with(&[(
            FieldPath::from("tree_ids"),
            Value::from(Vec::from_iter(tree_ids.map(String::from))),
        )])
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
    pub fn add(binder: &mut Binder, scope: ScopeId, action: &ActionType) -> Self {
        let [goal, feedback, result] =
            [("goal", &action.goal), ("feedback", &action.feedback), ("result", &action.result)]
                .map(|(key, schema)| {
                    let slot = binder.blackboard.add_own(scope, key.into());
                    let blank = Value::from(Message::default(schema));
                    binder.blackboard.replace(slot, blank.clone());
                    binder.note_typed_writer(slot, path_check(schema, &[]));
                    // A node that relays an action clears its outputs.
                    binder.blank_values.extend((key != "goal").then_some((slot, blank)));
                    slot
                });
        RunSlots { goal, feedback, result }
    }
}

/// The served tree that was built last.
pub(super) struct BuiltTree {
    pub server: EndpointId,
    pub name: String,
    pub slots: Option<RunSlots>,
}

/// A goal whose tree has [`RunSlots`].
pub(super) struct SlotRun {
    slots: RunSlots,
    action: Arc<ActionType>,
    feedback_writes: Option<u64>,
}

impl SlotRun {
    pub fn begin(
        goal: &Message,
        slots: RunSlots,
        action: &Arc<ActionType>,
        blackboard: &mut Blackboard,
    ) -> Self {
        blackboard.replace(slots.goal, goal.clone().into());
        let feedback_writes = blackboard.stamp_of(slots.feedback).map(|stamp| stamp.writes);
        SlotRun { slots, action: action.clone(), feedback_writes }
    }
}

impl GoalRun for SlotRun {
    /// If the tree has written it since the last call.
    fn feedback(&mut self, _: bool, blackboard: &Blackboard, _: &Robot) -> Result<Option<Message>> {
        let writes = blackboard.stamp_of(self.slots.feedback).map(|stamp| stamp.writes);
        let is_new =
            writes.is_some_and(|writes| self.feedback_writes.replace(writes) != Some(writes));
        let written = blackboard.held(self.slots.feedback).filter(|_| is_new);
        Ok(written.map(|value| Message::from_value(&self.action.feedback, value)).transpose()?)
    }

    fn result(&mut self, _: bool, blackboard: &mut Blackboard) -> Result<Message> {
        let (schema, written) = (&self.action.result, blackboard.held(self.slots.result));
        Ok(written
            .map_or(Ok(Message::default(schema)), |value| Message::from_value(schema, value))?)
    }
}
