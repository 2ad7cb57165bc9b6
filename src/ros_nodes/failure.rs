//! Why a `Ros*` node fails. Each of these is a reason for FAILURE, and no error in the tick.

use crate::engine::{Context, Error, FieldError, PortError, Status};

#[derive(Debug, thiserror::Error)]
pub(super) enum FailureReason {
    #[error("cannot read a port: {0}")]
    Port(#[from] PortError),
    #[error("cannot read `{port}`: {cause}")]
    Read { port: String, cause: PortError },
    #[error("cannot write `{port}`: {cause}")]
    Write { port: String, cause: Error },
    #[error("cannot make the {message}: {cause}")]
    Message { message: &'static str, cause: FieldError },
    #[error("`{name}` failed: {cause}")]
    Script { name: &'static str, cause: Error },
    #[error("cannot name the server or topic: {0}")]
    Name(Error),
    /// With the reason of an outcome that is not accepted.
    #[error("{0}")]
    Ended(String),
    #[error("`{condition}` does not hold")]
    Unmet { condition: String, values: String },
    #[error("`{condition}` cannot be judged: {cause}")]
    Unjudged { condition: String, cause: Error },
}

impl FailureReason {
    /// [`Context::fail`] with this.
    pub fn fail(&self, cx: &Context) -> Status {
        let values = if let FailureReason::Unmet { values, .. } = self { values } else { "" };
        cx.explain_with_values(false, self, values);
        Status::Failure
    }
}

pub(super) fn status_of(verdict: Result<(), FailureReason>, cx: &Context) -> Status {
    verdict.map_or_else(|reason| reason.fail(cx), |()| Status::Success)
}
