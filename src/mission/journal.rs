//! All that can change a running mission, and the record of what came of it. A mission that is
//! given the same inputs at the same times does the same again.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::checkpoint::Checkpoint;
use super::{ForcedResult, NamedChange, NodeNames, RootState, Settings, Sources};
use crate::engine::{ScopeId, Value};
use crate::load::Files;
use crate::message::{Interfaces, Message};
use crate::protocol::stored::exact_values;
use crate::protocol::{Clocks, Command, EndpointName, Event, PluginAnswer};

/// A step must follow every other input, for the tree to see it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Input {
    /// The first entry of a journal. Given to a mission, it only lets time pass.
    Load {
        settings: Box<Settings>,
        read: FilesRead,
    },
    /// Follows the load of a journal that begins between two runs.
    Checkpoint(Box<Checkpoint>),
    Event(Event),
    #[serde(rename = "order")]
    Operation(Operation),
    /// Sets root entries by their dotted keys, all or none.
    Set(#[serde(with = "exact_values")] Vec<(String, Value)>),
    /// The same for the entries of one subtree instance.
    SetInSubtree(ScopeId, #[serde(with = "exact_values")] Vec<(String, Value)>),
    /// Replaces them all.
    Breakpoints(Vec<String>),
    Force(ForcedResult),
    /// `None` for one that failed, which only lets time pass.
    Reload(Option<FilesRead>),
    /// Ticks if a tick is due or something has happened, and sends what the nodes asked for.
    Step {
        /// In a journal, whether it did tick. It then does so again, for a node may have woken
        /// the tree from another thread.
        ticked: bool,
    },
    /// A step of exactly one pass over the tree, which it starts if that is not running.
    SinglePass,
    /// Only lets time pass.
    Time,
}

/// What an operator can ask.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Operation {
    Start,
    Halt,
    Pause,
    Resume,
    /// Resumes, until an action starts.
    Step,
    /// Halts the tree, and exits with 0 once halted goals have ended.
    Shutdown,
    /// Loads what a managed mission needs to be active.
    Prepare,
    Activate,
    Deactivate,
}

/// All that a load read from the disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FilesRead {
    pub files: Files,
    /// The text of each ROS type, by name.
    pub definitions: BTreeMap<String, String>,
    /// For a reload that takes other files or parameters than the last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sources: Option<Box<Sources>>,
}

/// The files that are read for trees which goals name.
#[derive(Default)]
pub(super) struct TreeReads {
    /// Those of this input, for the journal.
    pub noted: Vec<FilesRead>,
    /// In a replay, those that were noted for it.
    pub recorded: Option<VecDeque<Files>>,
}

impl TreeReads {
    /// What the next load takes as read. `known` has all that the mission has read so far.
    pub fn files_for_next(&mut self, known: &Files) -> Files {
        let recorded = self
            .recorded
            .as_mut()
            .map(|recorded| recorded.pop_front().unwrap_or_else(|| known.clone()));
        recorded.unwrap_or_default()
    }

    pub fn note(&mut self, files: Files, interfaces: &Interfaces) {
        self.noted.push(FilesRead {
            files,
            definitions: interfaces.used_definitions(),
            sources: None,
        });
    }
}

/// An input with the clocks that it read and all that came of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct JournalEntry {
    pub clocks: Clocks,
    pub input: Input,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub endpoints: Vec<EndpointName>,
    /// A list for each tick or halt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub transitions: Vec<Vec<NamedChange>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<Command>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<PluginAnswer>,
    /// For each tree that was loaded on the way.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reads: Vec<FilesRead>,
    #[serde(skip)]
    pub states: Vec<RootState>,
    /// If the tree was replaced: its description, and each node's path and ID.
    #[serde(skip)]
    pub new_tree: Option<(String, NodeNames)>,
}

impl JournalEntry {
    /// The event's message, then those of the commands.
    pub fn messages_mut(&mut self) -> impl Iterator<Item = &mut Message> {
        let received =
            if let Input::Event(event) = &mut self.input { event.message_mut() } else { None };
        received.into_iter().chain(self.commands.iter_mut().filter_map(Command::message_mut))
    }
}

/// What the keeper of a journal wants next.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum JournalWish {
    More,
    /// To begin afresh, with a load and a checkpoint, as soon as no tree runs.
    RestartBetweenRuns,
    /// The same, but only once a tree is about to.
    RestartAtNextRun,
    End,
}

pub(super) struct Journal {
    /// Takes each entry without blocking.
    pub take: Box<dyn FnMut(JournalEntry) -> JournalWish + Send>,
    pub wish: JournalWish,
}
