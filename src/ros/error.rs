//! What can go wrong between the host and ROS.

use std::fmt::Display;

use super::rcl::RclError;
use crate::engine::FieldError;
use crate::load::LoadError;
use crate::message::InterfaceError;
use crate::mission::Refusal;
use crate::monitor::MonitorError;

pub(super) type Result<T, E = RosError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum RosError {
    #[error("no server was found for {names} within {} ms", wait.as_millis())]
    NoServers { names: String, wait: std::time::Duration },
    #[error("bad argument `{argument}`: {cause}")]
    Argument { argument: String, cause: crate::Error },
    #[error("the parameter `{name}` {problem}")]
    Parameter { name: String, problem: String },
    #[error("cannot open `{name}`: {cause}")]
    Endpoint { name: String, cause: Box<RosError> },
    #[error(
        "a halted goal on `{name}` has not ended, so its type stays {type_name} until then, or until a restart"
    )]
    TypeInUse { name: String, type_name: String },
    #[error("the state file `{path}` cannot be used, and is left as it is: {cause}")]
    StateFile { path: String, cause: crate::Error },
    #[error("cannot start the node's threads or its guardian: {0}")]
    System(#[from] std::io::Error),
    #[error(transparent)]
    Interfaces(#[from] InterfaceError),
    #[error(transparent)]
    Monitor(#[from] MonitorError),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Message(#[from] FieldError),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Rcl(#[from] RclError),
}

impl From<r2r::Error> for RosError {
    fn from(error: r2r::Error) -> Self {
        RosError::Rcl(error.into())
    }
}

/// Logs a failure to send on `name`, which like a lost message is not the end of the node.
pub(super) fn sent<T>(name: &str, outcome: Result<T, impl Into<RosError>>) -> Option<T> {
    outcome.map_err(|error| log::error!("cannot send on `{name}`: {}", error.into())).ok()
}

/// Logs a failure to read what came on `name`.
pub(super) fn decoded<T>(name: &str, outcome: Result<T, impl Display>) -> Option<T> {
    outcome.map_err(|error| log::error!("cannot read a message on `{name}`: {error}")).ok()
}
