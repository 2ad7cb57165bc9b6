//! From files to a checked blueprint, and from a blueprint to a tree.
//!
//! [`Documents`] are the parsed files. A [`Blueprint`] settles what each of their elements is and
//! how large each tree would be, and then builds trees as often as they are wanted. Each step goes
//! on after a mistake, so that one run reports them all.

mod blocking_guards;
mod blueprint;
mod build;
mod definitions;
mod described;
mod diagnostic;
mod dialect;
mod documents;
mod export;
mod files;
mod folders;
mod loader;
mod plan;
mod plan_errors;
mod reachability;
mod register;
mod registry;
mod subtree;
mod tree_files;
mod tree_node;
mod tree_size;
mod xsd;

pub(crate) use blueprint::{Blueprint, BlueprintOptions, MoreTrees, TreeSetup};
pub(crate) use diagnostic::Report;
pub use diagnostic::{Diagnostic, LoadError, Severity};
pub(crate) use documents::{Documents, read_document};
pub(crate) use files::{Files, Subject, locate};
pub use loader::Loader;
pub(crate) use plan::Checks;
pub use registry::{RegisterError, Registry};
pub(crate) use tree_files::TreeFiles;
pub(crate) use tree_node::TreeNodeBody;
