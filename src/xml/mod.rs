//! Tree files as text and as elements with their places in the text.
//!
//! The reader is as lenient as BehaviorTree.CPP's: attribute values may hold a raw `<` or `&` and
//! keep their line breaks, and comments may contain `--`. The writer gives well-formed XML.

mod document;
mod element;
mod embedded;
mod error;
mod escape;
mod names;
mod read;
mod source;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use document::Document;
pub(crate) use element::{Attribute, Element};
pub(crate) use names::is_plain_name;
pub(crate) use read::{MAX_NESTING, opening_tags};
pub(crate) use source::{Source, SourceError, Span};
