//! Why a text is not XML.

use super::source::Span;

/// Something wrong with the markup.
#[derive(Debug, PartialEq)]
pub(crate) struct Fault {
    pub span: Span,
    pub message: String,
}

impl Fault {
    pub(super) fn new(span: Span, message: impl Into<String>) -> Self {
        Fault { span, message: message.into() }
    }
}
