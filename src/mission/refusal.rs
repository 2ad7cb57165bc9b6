//! Why a mission does not do what it is asked. The text goes back to whoever asked.

use super::entries::EntryError;
use crate::engine::{did_you_mean, nearest};
use crate::load::LoadError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the node is exiting")]
    Exiting,
    #[error("the node is not active")]
    Inactive,
    #[error("the tree is running already")]
    RunningAlready,
    #[error("the tree is paused already")]
    PausedAlready,
    #[error("the tree is paused; resume or halt it")]
    StartWhilePaused,
    #[error("the tree is not running")]
    NotRunning,
    #[error("the tree is not paused")]
    NotPaused,
    #[error("there is no main tree: send a goal, or set `main_tree`")]
    NoMainTree,
    #[error("there is no tree `{id}`{suggestion}")]
    NoSuchTree { id: String, suggestion: String },
    #[error("the tree has no node `{name}`{suggestion}")]
    NoSuchNode { name: String, suggestion: String },
    #[error("a forced result is SUCCESS or FAILURE, or IDLE for none")]
    NotAResult,
    #[error("that node has ended already, and only its message is held; a halt drops that")]
    HasEnded,
    #[error("the tree has no such subtree")]
    NoSuchSubtree,
    #[error("a goal is being served")]
    Serving,
    #[error("the config file no longer serves it")]
    NotServed,
    #[error("a tree is running")]
    Busy,
    #[error("the tree is paused")]
    Paused,
    #[error("1,000 goals are waiting")]
    QueueFull,
    #[error(transparent)]
    Entry(#[from] EntryError),
    #[error(transparent)]
    Load(#[from] LoadError),
}

impl Refusal {
    /// `known` are paths.
    pub(super) fn no_such_node(name: &str, known: &[String]) -> Refusal {
        let names = known.iter().flat_map(|path| [path, path.rsplit('/').next().unwrap_or(path)]);
        Refusal::NoSuchNode { name: name.into(), suggestion: did_you_mean(nearest(name, names)) }
    }
}
