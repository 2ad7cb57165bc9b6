//! What can go wrong between the host and ROS.

use std::ffi::CStr;
use std::fmt::Display;

use r2r_rcl::{rcutils_error_is_set, rcutils_get_error_state, rcutils_reset_error};

use crate::engine::FieldError;
use crate::load::LoadError;
use crate::message::InterfaceError;
use crate::monitor::MonitorError;

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("bad arguments: {cause}")]
    Arguments { cause: String },
    #[error("cannot start ROS: {cause}")]
    Start { cause: String },
    #[error("the parameter `{name}` {problem}")]
    Parameter { name: String, problem: String },
    #[error("cannot open `{name}`: {cause}")]
    Endpoint { name: String, cause: Box<Error> },
    #[error("not a valid ROS name: {cause}")]
    Name { cause: String },
    #[error(
        "no type support for `{type_name}`; is its package built and its workspace sourced? \
         ({cause})"
    )]
    TypeSupport { type_name: String, cause: String },
    #[error("`{type_name}` is one type too many: a node can use {limit} types for its {purpose}")]
    OutOfSlots { type_name: String, limit: usize, purpose: &'static str },
    #[error("the message does not match the installed `{type_name}`: {cause}")]
    Mismatch { type_name: String, cause: String },
    #[error("cannot start the node's threads: {0}")]
    System(#[from] std::io::Error),
    #[error(transparent)]
    Interfaces(#[from] InterfaceError),
    #[error(transparent)]
    Monitor(#[from] MonitorError),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Message(#[from] FieldError),
    #[error("{cause}")]
    Middleware { cause: String },
}

impl From<r2r::Error> for Error {
    fn from(error: r2r::Error) -> Self {
        Error::Middleware { cause: take_rcl_error().unwrap_or_else(|| error.to_string()) }
    }
}

/// Logs a failure to send on `name`, which like a lost message is not the end of the node.
pub(super) fn sent<T>(name: &str, outcome: Result<T, impl Into<Error>>) -> Option<T> {
    outcome.map_err(|error| log::error!("cannot send on `{name}`: {}", error.into())).ok()
}

/// Logs a failure to read what came on `name`.
pub(super) fn decoded<T>(name: &str, outcome: Result<T, impl Display>) -> Option<T> {
    outcome.map_err(|error| log::error!("cannot read a message on `{name}`: {error}")).ok()
}

/// Why the rcl call that just failed on this thread did.
pub(super) fn rcl_cause() -> String {
    take_rcl_error().unwrap_or_else(|| "rcl gave no reason".into())
}

/// rcl's return codes say little. The words are in a thread-local, which must be cleared after use.
fn take_rcl_error() -> Option<String> {
    // SAFETY: the state is this thread's own, and its message is NUL-terminated while it is set.
    let text = unsafe {
        if !rcutils_error_is_set() {
            return None;
        }
        let message = CStr::from_ptr((*rcutils_get_error_state()).message.as_ptr());
        let text = message.to_string_lossy().into_owned();
        rcutils_reset_error();
        text
    };
    Some(without_source_location(&text).into())
}

/// Drops the `, at file.c:123` with which rcl ends an error that it wraps in another.
pub(super) fn without_source_location(text: &str) -> &str {
    let is_location = |place: &str| place.contains(".c:") || place.contains(".cpp:");
    let location = text
        .match_indices(", at ")
        .map(|(start, _)| start)
        .find(|&start| text[start..].split_whitespace().nth(2).is_some_and(is_location));
    text[..location.unwrap_or(text.len())].trim_end()
}

#[test]
fn rcl_source_locations_are_dropped_and_other_places_kept() {
    let text = "Error: bad value, at line 3, at /build/rcl/parse.c:274, at ./arguments.c:406";
    assert_eq!(without_source_location(text), "Error: bad value, at line 3");
}
