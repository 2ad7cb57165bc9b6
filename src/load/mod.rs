//! From documents to a tree: the registry, diagnostics and limits.
//!
//! A load reads the files ([`library`]), settles what each element is and how large the tree would
//! be ([`plan`]), and then builds every instance ([`build`]). Each stage goes on after a mistake,
//! so that one run reports them all.

mod build;
pub(crate) mod described;
mod diagnostic;
mod dialect;
mod export;
mod files;
mod library;
mod loader;
mod plan;
mod reachability;
mod register;
mod registry;
mod subtree;

pub(crate) use diagnostic::Report;
pub use diagnostic::{Diagnostic, LoadError, Severity};
pub(crate) use files::Files;
pub(crate) use library::read_document;
pub use loader::Loader;
pub(crate) use loader::{Checks, Subject};
pub use registry::{RegisterError, Registry};
