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
