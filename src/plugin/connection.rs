//! What a host must supply for plugins to run.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::{Result, Status, Value};
use crate::protocol::{CallOutcome, EntryWrite};
use crate::robot::Robot;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Language {
    Python,
    Cpp,
}

/// One entry of the config file's `plugins`.
#[derive(Clone, Debug)]
pub(crate) struct PluginSpec {
    pub language: Language,
    /// The module or the library, as it was written.
    pub name: String,
    /// Python's interpreter, or the folder of a C++ host that was built beforehand.
    pub host: Option<String>,
    pub timeout: Option<Duration>,
    /// The config file, to which paths are relative.
    pub origin: String,
}

/// Starts the processes that plugins run in. A registry holds one as a resource, but not in a replay.
pub(crate) trait Launcher: Send + Sync {
    /// Plugins with the same key share a process.
    fn process_key(&self, plugin: &PluginSpec) -> Result<String>;

    /// Starts a process that can load `plugin`. `robot` is there once a mission runs.
    fn start(&self, plugin: &PluginSpec, robot: Option<&Robot>) -> Result<Box<dyn Connection>>;
}

/// A process of plugins. Dropping it makes the process halt its nodes and end.
///
/// An `Err` that is not the plugin's own answer leaves it closed.
pub(crate) trait Connection: Send {
    /// Gives the manifest, as JSON.
    fn load(&mut self, plugin: &PluginSpec, robot: Option<&Robot>) -> Result<String>;

    /// Why the port's own parser refuses a literal, if it does.
    fn refusal_of(&mut self, id: &str, port: &str, text: &str) -> Result<Option<String>>;

    /// Drops all nodes, and describes those that are about to be created.
    fn begin_tree(&mut self, nodes: &[&NodeSpec], robot: &Robot) -> Result<()>;

    fn call(&mut self, call: NodeCall, robot: &Robot) -> Result<PluginReply>;

    fn is_open(&self) -> bool;
}

/// One instance of a plugin's node in a tree.
pub(crate) struct NodeSpec {
    pub uid: u32,
    pub id: String,
    pub name: String,
    pub path: String,
    /// Nodes with the same number share a blackboard. The root's is 0.
    pub scope: u32,
    pub child_count: usize,
    /// The text of each port that is given, with an entry as `{key}`.
    pub ports: Vec<(String, String)>,
}

pub(crate) struct NodeCall {
    pub uid: u32,
    pub kind: CallKind,
    /// The status of each child.
    pub children: Vec<Status>,
    pub changes: Changes,
    pub limits: CallLimits,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CallKind {
    Create,
    /// With the node's status so far.
    Tick(Status),
    Halt,
    /// Goes on with a call that asked for a child. `None` if that ended in an error.
    Resume(Option<Status>),
}

/// What has happened on the blackboard since the process last heard of it.
#[derive(Default)]
pub(crate) struct Changes {
    pub entries: Vec<EntryWrite<Value>>,
    /// Now and then, the IDs of the process's objects that entries still refer to.
    pub objects_in_use: Option<Vec<String>>,
}

#[derive(Clone, Copy)]
pub(crate) struct CallLimits {
    pub timeout: Option<Duration>,
    /// Whether a halt or a signal ends the wait.
    pub is_interruptible: bool,
}

pub(crate) struct PluginReply {
    pub outcome: CallOutcome,
    pub writes: Vec<EntryWrite<Value>>,
    /// Whether a node that gave RUNNING has its result already.
    pub yields: bool,
}

impl From<CallOutcome> for PluginReply {
    fn from(outcome: CallOutcome) -> Self {
        PluginReply { outcome, writes: Vec::new(), yields: false }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("a halt or a signal did not wait for the plugin")]
pub(crate) struct Interrupted;

/// A mistake at a line of a plugin's own source.
#[derive(Debug, thiserror::Error)]
#[error("{file}:{line}: {message}")]
pub(crate) struct ModuleError {
    pub file: Arc<str>,
    pub line: usize,
    pub message: String,
}
