//! An expectation that did not hold.

use std::time::Duration;

use crate::mission::NodeError;

#[derive(Clone, Debug)]
pub(crate) struct Unmet {
    pub kind: UnmetKind,
    /// `file:line`, or empty for what every test expects.
    pub place: String,
    pub expected: String,
    /// What happened instead, a line each.
    pub instead: Vec<String>,
    pub time: Duration,
    /// Where the tree was then: a path from the root down for each running branch.
    pub active: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum UnmetKind {
    Written,
    Error(NodeError),
    /// With the server, as is `Livelock`.
    GoalLeft(String),
    Livelock(String),
}

impl Unmet {
    /// Equal for two runs that fail in the same way.
    pub fn identity(&self) -> [String; 3] {
        let culprit = match &self.kind {
            UnmetKind::Written => String::new(),
            UnmetKind::Error(error) => format!("{} {}", error.place, error.path),
            UnmetKind::GoalLeft(server) | UnmetKind::Livelock(server) => server.clone(),
        };
        [self.place.clone(), self.expected.clone(), culprit]
    }

    /// As the end of a story.
    pub fn clause(&self) -> String {
        match &self.kind {
            UnmetKind::Written => format!("`{}` does not hold", self.expected),
            UnmetKind::Error(NodeError { path, cause, .. }) => {
                format!("`{path}` has an error: {cause}")
            }
            UnmetKind::GoalLeft(server) => format!("a goal is left active on `{server}`"),
            UnmetKind::Livelock(server) => {
                format!("goals on `{server}` are sent and cancelled without end")
            }
        }
    }
}
