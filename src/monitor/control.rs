//! What the page asks the node to do, under `allow_control`.

use serde::Deserialize;
use tokio::sync::oneshot;

use crate::engine::{Error, ScopeId};
use crate::mission::ForcedResult;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum PageControl {
    Pause,
    Resume,
    Step,
    Breakpoints(Vec<String>),
    /// `value` is as it was typed.
    Set {
        scope: ScopeId,
        key: String,
        value: String,
    },
    Force(ForcedResult),
}

pub(crate) struct ControlRequest {
    pub control: PageControl,
    pub outcome: oneshot::Sender<Result<(), Error>>,
}
