//! What a tick gives.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The result of a tick, or the state of a node between ticks. The numbers are BehaviorTree.CPP's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    /// Not started, or reset since. A tick never gives this.
    Idle = 0,
    /// Under way: tick it again.
    Running = 1,
    /// Finished, and did what it was for.
    Success = 2,
    /// Finished, and did not.
    Failure = 3,
    /// Not run, because a precondition said so.
    Skipped = 4,
}

impl Status {
    pub(crate) const ALL: [Status; 5] =
        [Status::Idle, Status::Running, Status::Success, Status::Failure, Status::Skipped];

    /// Whether this is SUCCESS or FAILURE.
    #[inline]
    pub fn is_finished(self) -> bool {
        matches!(self, Status::Success | Status::Failure)
    }

    /// The word in capitals, as XML and topics have it.
    pub fn as_str(self) -> &'static str {
        ["IDLE", "RUNNING", "SUCCESS", "FAILURE", "SKIPPED"][self as usize]
    }

    pub(crate) fn named(word: &str) -> Option<Status> {
        Status::ALL.into_iter().find(|status| status.as_str() == word)
    }
}

/// `true` is SUCCESS and `false` is FAILURE.
impl From<bool> for Status {
    #[inline]
    fn from(succeeded: bool) -> Self {
        if succeeded { Status::Success } else { Status::Failure }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}
