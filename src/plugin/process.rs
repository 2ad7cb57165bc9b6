//! The plugins that share a process: starting it again, calling it, and journalling its answers.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use foldhash::HashMap;

use super::connection::{
    CallKind, CallLimits, Changes, Connection, Interrupted, Language, Launcher, NodeCall, NodeSpec,
    PluginReply, PluginSpec,
};
use super::mirror::{PortMirror, ScopeMirrors, write_port};
use super::ports::BoundPort;
use crate::engine::{Context, Error, Result, ScopeId, Status};
use crate::protocol::{CallOutcome, PluginAnswer, SavedValue};
use crate::robot::Robot;

/// How long a halt of the whole tree waits for one node. Nothing can interrupt that wait.
const HALT_LIMIT: Duration = Duration::from_secs(2);

/// One instance of a plugin's node, as it was built.
pub(super) struct BoundNode {
    pub scope: ScopeId,
    pub child_count: usize,
    pub ports: Vec<BoundPort>,
    pub timeout: Option<Duration>,
}

pub(super) struct PluginProcess {
    pub language: Language,
    /// `None` in a replay.
    launcher: Option<Arc<dyn Launcher>>,
    state: Mutex<ProcessState>,
}

#[derive(Default)]
struct ProcessState {
    connection: Option<Box<dyn Connection>>,
    /// Each with its manifest.
    plugins: Vec<(PluginSpec, String)>,
    messages: BTreeSet<String>,
    /// By node ID, port and text, since a served goal builds its tree again.
    refusals: HashMap<[String; 3], Option<String>>,
    /// The generation of the tree whose nodes have been created.
    tree: Option<u64>,
    paths: HashMap<u32, Arc<str>>,
    port_mirrors: HashMap<u32, PortMirror>,
    scope_mirrors: ScopeMirrors,
}

impl ProcessState {
    fn open_connection(&mut self) -> Option<&mut Box<dyn Connection>> {
        self.connection.as_mut().filter(|connection| connection.is_open())
    }
}

impl PluginProcess {
    pub fn new(language: Language, launcher: Option<Arc<dyn Launcher>>) -> Self {
        PluginProcess { language, launcher, state: Mutex::default() }
    }

    /// It is never held while a child is ticked, which may be a node of this process too.
    fn state(&self) -> MutexGuard<'_, ProcessState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the manifest.
    pub fn load(&self, plugin: &PluginSpec) -> Result<String> {
        let launcher = self.launcher.as_ref().ok_or("the recording does not have this plugin")?;
        let mut state = self.state();
        let connection = match &mut state.connection {
            Some(connection) => connection,
            none => none.insert(launcher.start(plugin, None)?),
        };
        let manifest = connection.load(plugin, None)?;
        state.plugins.push((plugin.clone(), manifest.clone()));
        Ok(manifest)
    }

    pub fn knows_messages(&self, types: &[String]) {
        self.state().messages.extend(types.iter().cloned());
    }

    pub fn refusal_of(&self, id: &str, port: &str, text: &str) -> Result<Option<String>> {
        let (mut state, key) = (self.state(), [id, port, text].map(String::from));
        if let Some(known) = state.refusals.get(&key) {
            return Ok(known.clone());
        }
        let Some(connection) = state.open_connection() else { return Ok(None) };
        let refusal = connection.refusal_of(id, port, text)?;
        state.refusals.insert(key, refusal.clone());
        Ok(refusal)
    }

    /// Whether the nodes of that tree exist, in a process that still runs.
    pub fn has_tree(&self, generation: u64) -> bool {
        let mut state = self.state();
        // A replay cannot tell when the process was replaced, so it looks at each start.
        state.tree == Some(generation) && state.open_connection().is_some()
    }

    /// Creates a tree's nodes, in a new process if the last has ended. An error comes with a uid.
    pub fn create_all(
        &self,
        generation: u64,
        nodes: &[(NodeSpec, Arc<BoundNode>)],
        cx: &mut Context,
    ) -> Result<(), (u32, Error)> {
        let mut state = self.state();
        state.paths = nodes.iter().map(|(spec, _)| (spec.uid, spec.path.as_str().into())).collect();
        (state.tree, state.port_mirrors, state.scope_mirrors) = Default::default();
        nodes.iter().for_each(|(_, node)| state.scope_mirrors.note_ports(&node.ports));
        let mut failure = match (&self.launcher, Robot::of(cx)) {
            (Some(launcher), Ok(robot)) if !nodes.is_empty() => {
                begin_tree(&mut state, &**launcher, nodes, robot).err()
            }
            _ => None,
        };
        drop(state);
        for (NodeSpec { uid, .. }, node) in nodes {
            let created = match failure.take() {
                Some(cause) => self.take_reply(*uid, node, true, outcome_of(cause).into(), cx),
                None => self.call(*uid, node, CallKind::Create, Vec::new(), cx),
            };
            created.map_err(|cause| (*uid, cause))?;
        }
        self.state().tree = Some(generation);
        Ok(())
    }

    /// One question and its answer. An outcome that is an error is given as `Err`.
    pub fn call(
        &self,
        uid: u32,
        node: &BoundNode,
        kind: CallKind,
        children: Vec<Status>,
        cx: &mut Context,
    ) -> Result<CallOutcome> {
        let mut state = self.state();
        let changes = match (self.language, kind) {
            (Language::Python, CallKind::Tick(status)) => {
                let mirror = state.port_mirrors.entry(uid).or_default();
                Changes {
                    entries: mirror.changes(
                        status == Status::Running,
                        &node.ports,
                        &cx.blackboard,
                    )?,
                    ..Changes::default()
                }
            }
            (Language::Cpp, _) if self.launcher.is_some() => {
                let ProcessState { scope_mirrors, messages, .. } = &mut *state;
                Changes {
                    entries: scope_mirrors.changes(node.scope, messages, &cx.blackboard),
                    objects_in_use: scope_mirrors.objects_in_use(&cx.blackboard),
                }
            }
            _ => Changes::default(),
        };
        let limits = CallLimits {
            timeout: node.timeout.into_iter().chain(cx.is_halting_tree.then_some(HALT_LIMIT)).min(),
            is_interruptible: !cx.is_halting_tree,
        };
        let (robot, is_creation) = (Robot::of(cx)?, kind == CallKind::Create);
        let reply = match &mut state.connection {
            // A process that has been closed halts its nodes by itself.
            Some(connection) if kind == CallKind::Halt && !connection.is_open() => None,
            Some(connection) => {
                let reply =
                    connection.call(NodeCall { uid, kind, children, changes, limits }, robot);
                Some(reply.unwrap_or_else(|cause| outcome_of(cause).into()))
            }
            None => state.paths.get(&uid).and_then(|path| recorded(path, is_creation, robot)),
        };
        drop(state);
        match (reply, kind) {
            (Some(reply), _) => self.take_reply(uid, node, is_creation, reply, cx),
            (None, CallKind::Create | CallKind::Halt) => Ok(CallOutcome::Done(Status::Idle)),
            (None, _) => Err("the recording has no answer of this node here".into()),
        }
    }

    fn take_reply(
        &self,
        uid: u32,
        node: &BoundNode,
        is_creation: bool,
        PluginReply { outcome, writes, yields }: PluginReply,
        cx: &mut Context,
    ) -> Result<CallOutcome> {
        let mut state = self.state();
        let is_plain = writes.is_empty() && matches!(outcome, CallOutcome::Done(_));
        if let Some(answers) =
            Robot::of(cx)?.answers.as_mut().filter(|_| !(is_creation && is_plain))
        {
            let saved =
                writes.iter().map(|write| write.clone().map(|it| Some(SavedValue::Live(it))));
            answers.push(PluginAnswer {
                node: state.paths.get(&uid).cloned().unwrap_or_default(),
                is_creation,
                outcome: outcome.clone(),
                writes: saved.collect(),
            });
        }
        let mut written = Ok(());
        for write in writes {
            written = written.and(match self.language {
                Language::Python => write_port(&node.ports, write, &mut cx.blackboard),
                Language::Cpp => state.scope_mirrors.write(node.scope, write, &mut cx.blackboard),
            });
        }
        if yields {
            cx.yield_now();
        }
        match outcome {
            CallOutcome::Error(cause) => Err(cause.into()),
            CallOutcome::Interrupted => Err(Interrupted.into()),
            // The process awaits a child's result, and would take the next call for it.
            CallOutcome::TickChild(_) | CallOutcome::HaltChild(_) => {
                written.unwrap_or_else(|cause| cx.raise(cause));
                Ok(outcome)
            }
            CallOutcome::Done(_) | CallOutcome::Failed(_) => written.map(|()| outcome),
        }
    }
}

fn begin_tree(
    state: &mut ProcessState,
    launcher: &dyn Launcher,
    nodes: &[(NodeSpec, Arc<BoundNode>)],
    robot: &Robot,
) -> Result<()> {
    if state.open_connection().is_none() {
        let mut connection = launcher.start(&state.plugins[0].0, Some(robot))?;
        for (plugin, manifest) in &state.plugins {
            if connection.load(plugin, Some(robot))? != *manifest {
                let name = &plugin.name;
                return Err(format!(
                    "the nodes or ports of `{name}` have changed: reload the tree"
                )
                .into());
            }
        }
        state.connection = Some(connection);
    }
    let specs = Vec::from_iter(nodes.iter().map(|(spec, _)| spec));
    state.connection.iter_mut().try_for_each(|connection| connection.begin_tree(&specs, robot))
}

fn outcome_of(cause: Error) -> CallOutcome {
    if cause.is::<Interrupted>() {
        CallOutcome::Interrupted
    } else {
        CallOutcome::Error(cause.to_string())
    }
}

/// The node's next answer in the input that is being replayed.
fn recorded(path: &str, is_creation: bool, robot: &mut Robot) -> Option<PluginReply> {
    let is_next =
        |answer: &PluginAnswer| *answer.node == *path && answer.is_creation == is_creation;
    let place = robot.recorded_answers.iter().position(is_next)?;
    let PluginAnswer { outcome, writes, .. } = robot.recorded_answers.remove(place)?;
    let interfaces = &robot.endpoints().interfaces;
    let writes = writes.into_iter().map(|write| write.map(|saved| saved.restore(interfaces)));
    Some(PluginReply { writes: writes.collect(), ..outcome.into() })
}
