//! How long a goal or a call may take, and how it ended.

use std::fmt;
use std::time::Duration;

use crate::engine::{Kind, PortValue, Result, Value, listed};
use crate::message::Message;

/// How a goal or a service call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The goal succeeded, or the service replied.
    Succeeded,
    /// The server gave the goal up.
    Aborted,
    /// Someone else cancelled the goal.
    Canceled,
    /// The server refused the goal.
    Rejected,
    /// No server was found, or accepted the goal, in time.
    NoServer,
    /// The work took too long. A goal is then cancelled.
    Timeout,
    /// The server went away or restarted.
    ServerLost,
    /// An earlier goal on the same server would not stop, so this one was not sent.
    CancelFailed,
    /// The result did not pass `succeed_if`.
    CheckFailed,
}

const OUTCOMES: [(Outcome, &str); 9] = [
    (Outcome::Succeeded, "succeeded"),
    (Outcome::Aborted, "aborted"),
    (Outcome::Canceled, "canceled"),
    (Outcome::Rejected, "rejected"),
    (Outcome::NoServer, "no_server"),
    (Outcome::Timeout, "timeout"),
    (Outcome::ServerLost, "server_lost"),
    (Outcome::CancelFailed, "cancel_failed"),
    (Outcome::CheckFailed, "check_failed"),
];

impl Outcome {
    /// The word that the ports `outcome` and `accept` use.
    pub fn as_str(self) -> &'static str {
        OUTCOMES[self as usize].1
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl PortValue for Outcome {
    const TYPE_NAME: &str = "outcome";
    const KIND: Kind = Kind::Text;

    fn parse(text: &str) -> Result<Self> {
        let found = OUTCOMES.iter().find(|(_, word)| *word == text.trim());
        Ok(found
            .ok_or_else(|| format!("the outcomes are {}", listed(OUTCOMES.map(|(_, word)| word))))?
            .0)
    }

    fn into_value(self) -> Value {
        self.as_str().into()
    }
}

/// The end of a goal or a service call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ending {
    /// How it ended.
    pub outcome: Outcome,
    /// The result or the response, if the server sent one.
    pub message: Option<Message>,
    /// The outcome in a sentence, for [`Context::fail`](crate::Context::fail).
    pub reason: String,
}

impl Ending {
    pub(super) fn new(outcome: Outcome, reason: String) -> Self {
        Ending { outcome, message: None, reason }
    }
}

/// How long a goal or a service call may take. Zero is no limit.
///
/// ```
/// use std::time::Duration;
///
/// let mut timeouts = tickwood::robot::Timeouts::default();
/// timeouts.work = Duration::from_secs(60);
/// assert_eq!(timeouts.cancel, Duration::from_secs(2));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timeouts {
    /// To find the server and have a goal accepted. On the steady clock; 5 s by default.
    pub server: Duration,
    /// For a goal to end, on the tree's clock, or for a service to reply, on the steady one. No
    /// limit by default.
    pub work: Duration,
    /// For a goal to end once it is halted. On the steady clock; 2 s by default. Zero here is no
    /// wait.
    pub cancel: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Timeouts {
            server: Duration::from_secs(5),
            work: Duration::ZERO,
            cancel: Duration::from_secs(2),
        }
    }
}

/// The end of a time limit that starts at `now`.
pub(super) fn deadline(now: Duration, limit: Duration) -> Duration {
    if limit.is_zero() { Duration::MAX } else { now.saturating_add(limit) }
}
