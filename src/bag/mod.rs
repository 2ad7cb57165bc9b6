//! Bags on disk.

#[cfg(feature = "cli")]
pub(crate) mod read;
