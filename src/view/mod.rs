//! Pictures of trees, as pure functions.

pub(crate) mod json;
pub(crate) mod text;
