//! What can go wrong in a tick.

use std::any::Any;
use std::sync::Arc;

use super::{FieldError, NodeInfo};

/// Any error of a node. `?` converts to it from text and from every standard error.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// The result of a node's method. An `Err` halts the tree; return FAILURE for what a tree should
/// handle.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a port or an entry cannot be read or written. Match on it to give FAILURE instead of an
/// error.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PortError {
    /// The XML does not give the port, and it has no default.
    #[error("port `{port}` is not given")]
    #[non_exhaustive]
    Absent {
        /// The port's name.
        port: Arc<str>,
    },
    /// Nothing has written the entry.
    #[error("entry `{key}` is not set")]
    #[non_exhaustive]
    Unset {
        /// The entry's key.
        key: Arc<str>,
    },
    /// The value cannot be converted.
    #[error("{}{value} is no {wanted}{}", entry_prefix(key), cause_suffix(cause))]
    #[non_exhaustive]
    WrongType {
        /// The entry's key, or empty for a literal.
        key: Arc<str>,
        /// The value, in words.
        value: String,
        /// The name of the type that was wanted.
        wanted: &'static str,
        /// What the type's parser said, if the value was text.
        cause: Option<Box<str>>,
    },
    /// The entry has no such part, or the part cannot hold the value.
    #[error("{}{cause}", entry_prefix(key))]
    #[non_exhaustive]
    Field {
        /// The entry's key.
        key: Arc<str>,
        /// What is wrong with the part.
        cause: Box<FieldError>,
    },
}

fn entry_prefix(key: &str) -> String {
    if key.is_empty() { String::new() } else { format!("entry `{key}`: ") }
}

fn cause_suffix(cause: &Option<Box<str>>) -> String {
    cause.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default()
}

/// An error or a panic in a node. The tree has been halted by the time you see it.
#[derive(Debug, thiserror::Error)]
#[error("{file}:{line}: in `{path}`: {cause}")]
#[non_exhaustive]
pub struct TickError {
    /// The node's [uid](NodeInfo::uid).
    pub uid: u32,
    /// The node's [path](NodeInfo::path).
    pub path: String,
    /// The file that holds the node.
    pub file: String,
    /// The node's line, counted from 1.
    pub line: u32,
    /// What the node returned. It can be downcast, to a [`PortError`] for example.
    pub cause: Error,
}

impl TickError {
    pub(crate) fn new(node: NodeInfo, cause: Error) -> Self {
        let (path, file) = (node.path(), node.file().to_owned());
        TickError { uid: node.uid(), path, file, line: node.line(), cause }
    }
}

/// Unwinds the tick. The error itself waits in the context, so that no parent can swallow it and
/// a tick's result stays one byte.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("a child's tick ended in an error")]
pub(super) struct Aborted;

pub(crate) fn from_panic(payload: Box<dyn Any + Send>) -> Error {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    format!("the node panicked: {text}").into()
}
