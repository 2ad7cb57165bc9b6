//! Tree files as text and as elements with their places in the text.
//!
//! The reader is as lenient as BehaviorTree.CPP's: attribute values may hold a raw `<` or `&` and
//! keep their line breaks, and comments may contain `--`. The writer gives well-formed XML.

mod document;
mod element;
mod escape;
mod read;
mod source;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use document::Document;
pub(crate) use element::{Attribute, Element};
pub(crate) use read::MAX_NESTING;
pub(crate) use source::{Source, SourceError};

/// A range of bytes in a [`Source`].
pub(crate) type Span = std::ops::Range<usize>;

/// Something wrong with the markup.
#[derive(Debug, PartialEq)]
pub(crate) struct Fault {
    pub span: Span,
    pub message: String,
}

impl Fault {
    fn new(span: Span, message: impl Into<String>) -> Self {
        Fault { span, message: message.into() }
    }
}
