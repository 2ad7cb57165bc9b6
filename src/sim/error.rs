//! What can be wrong with an item of a scenario.

use crate::engine::{Error, FieldError, did_you_mean};

#[derive(Debug, thiserror::Error)]
pub(super) enum ScenarioError {
    #[error("the tree has no {what} `{name}`{suggestion}")]
    Unknown { what: &'static str, name: String, suggestion: String },
    /// With the rule of the file's format that it breaks.
    #[error("{0}")]
    Rule(&'static str),
    #[error(transparent)]
    Field(#[from] FieldError),
    #[error(transparent)]
    Script(Error),
}

impl ScenarioError {
    pub fn unknown(what: &'static str, name: &str, similar: Option<&str>) -> Self {
        ScenarioError::Unknown { what, name: name.into(), suggestion: did_you_mean(similar) }
    }
}

impl From<&'static str> for ScenarioError {
    fn from(rule: &'static str) -> Self {
        ScenarioError::Rule(rule)
    }
}
