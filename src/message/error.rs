//! Why a type cannot be loaded.

use std::path::PathBuf;

use crate::engine::did_you_mean;

/// Why a message, service or action type cannot be loaded.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(transparent)]
pub struct InterfaceError(#[from] Fault);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(super) enum Fault {
    /// The text is not the name of a type of the kind needed.
    #[error("`{name}` is not the name of {expected}")]
    BadName { name: String, expected: &'static str },
    /// No source has the type's package, and no ROS is sourced.
    #[error(
        "there is no definition of `{name}`, and no ROS is sourced: source the workspace that has \
         `{package}`, or give a folder that holds it with `--interfaces`{}",
        did_you_mean(nearest.as_ref())
    )]
    NoRos { name: String, package: String, nearest: Option<String> },
    /// A ROS is sourced, but no source has the type's package.
    #[error(
        "there is no definition of `{name}`: the sourced ROS has no package `{package}`{}",
        did_you_mean(nearest.as_ref())
    )]
    NoPackage { name: String, package: String, nearest: Option<String> },
    /// The package is there, and has no such type.
    #[error("the package `{package}` has no type `{name}`{}", did_you_mean(nearest.as_ref()))]
    NoType { name: String, package: String, nearest: Option<String> },
    /// The type is defined in IDL alone.
    #[error(
        "`{name}` is defined only in IDL ({origin}), which is not read: give a folder with a \
         `.{extension}` file for it with `--interfaces`"
    )]
    OnlyIdl { name: String, origin: String, extension: &'static str },
    /// A file or folder cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    /// A definition is wrong, or past a limit.
    #[error("{origin}:{line}: {cause}")]
    Invalid { origin: String, line: usize, cause: String },
    /// The type of a field cannot be found.
    #[error("{origin}:{line}: {cause}")]
    Dependency { origin: String, line: usize, cause: Box<Fault> },
}
