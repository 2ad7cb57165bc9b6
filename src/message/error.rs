//! Why a type cannot be loaded.

use std::path::PathBuf;

use crate::engine::did_you_mean;

/// Why a message, service or action type cannot be loaded.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InterfaceError {
    /// The text is not the name of a type of the kind needed.
    #[error("`{name}` is not the name of {expected}")]
    BadName {
        /// The text.
        name: String,
        /// The kind of type needed, and the form of its name.
        expected: &'static str,
    },
    /// No source has the type's package, and no ROS is sourced.
    #[error(
        "there is no definition of `{name}`, and no ROS is sourced: source the workspace that has \
         `{package}`, or give a folder that holds it with `--interfaces`{}",
        did_you_mean(nearest.as_ref())
    )]
    NoRos {
        /// The type's full name.
        name: String,
        /// Its package.
        package: String,
        /// The type's name in a package with a similar name.
        nearest: Option<String>,
    },
    /// A ROS is sourced, but no source has the type's package.
    #[error(
        "there is no definition of `{name}`: the sourced ROS has no package `{package}`{}",
        did_you_mean(nearest.as_ref())
    )]
    NoPackage {
        /// The type's full name.
        name: String,
        /// Its package.
        package: String,
        /// The type's name in a package with a similar name.
        nearest: Option<String>,
    },
    /// The package is there, and has no such type.
    #[error("the package `{package}` has no type `{name}`{}", did_you_mean(nearest.as_ref()))]
    NoType {
        /// The type's full name.
        name: String,
        /// Its package.
        package: String,
        /// A type with a similar name.
        nearest: Option<String>,
    },
    /// The type is defined in IDL alone.
    #[error(
        "`{name}` is defined only in IDL ({origin}), which is not read: give a folder with a \
         `.{extension}` file for it with `--interfaces`"
    )]
    OnlyIdl {
        /// The type's full name.
        name: String,
        /// Where the IDL is.
        origin: String,
        /// The kind of file needed.
        extension: &'static str,
    },
    /// A file or folder cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: String,
    },
    /// A definition is wrong, or past a limit.
    #[error("{origin}:{line}: {cause}")]
    Invalid {
        /// The file, or the name of an embedded definition.
        origin: String,
        /// Counted from 1.
        line: usize,
        /// What is wrong.
        cause: String,
    },
    /// The type of a field cannot be found.
    #[error("{origin}:{line}: {cause}")]
    Dependency {
        /// The file that has the field, or the name of an embedded definition.
        origin: String,
        /// The field's line, counted from 1.
        line: usize,
        /// Why its type cannot be found.
        cause: Box<InterfaceError>,
    },
}
