//! Pictures of trees, and what other viewers read, with no I/O of their own.

pub(crate) mod blackboards;
pub(crate) mod groot2;
pub(crate) mod history;
#[cfg(feature = "cli")]
pub(crate) mod json;
pub(crate) mod page;
#[cfg(feature = "cli")]
pub(crate) mod svg;
#[cfg(feature = "cli")]
pub(crate) mod text;
