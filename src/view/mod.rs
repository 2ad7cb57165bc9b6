//! Pictures of trees, and what other viewers read, with no I/O of their own.

pub(crate) mod history;
#[cfg(feature = "cli")]
pub(crate) mod json;
#[cfg(feature = "cli")]
pub(crate) mod svg;
#[cfg(feature = "cli")]
pub(crate) mod text;
