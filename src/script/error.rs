//! Why a text is no script.

use std::ops::Range;

/// Something wrong at a range of a script's bytes.
#[derive(Debug, PartialEq)]
pub(crate) struct Mistake {
    pub span: Range<usize>,
    pub message: String,
}

impl Mistake {
    pub(super) fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Mistake { span, message: message.into() }
    }
}

/// A function is called with arguments that it does not take.
#[derive(Debug, thiserror::Error)]
#[error("`{function}` takes {wanted}")]
pub(super) struct ArgumentError {
    pub function: &'static str,
    pub wanted: String,
}

/// Why a text cannot be asked of a blackboard.
#[derive(Debug, thiserror::Error)]
pub(crate) enum QuestionError {
    #[error("{}", .0.message)]
    Syntax(Mistake),
    #[error("expected a condition, with no assignment in it")]
    NotACondition,
    #[error("`{0}` takes one name, in quotes")]
    BadProbe(&'static str),
}
