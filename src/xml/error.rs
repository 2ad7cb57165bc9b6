//! Why a text is not XML.

use super::source::Span;

/// Something wrong with the markup.
#[derive(Debug, PartialEq)]
pub(crate) struct MarkupError {
    pub span: Span,
    pub message: String,
}

impl MarkupError {
    pub(super) fn new(span: Span, message: impl Into<String>) -> Self {
        MarkupError { span, message: message.into() }
    }
}
