//! Why a type cannot be loaded.

use std::path::PathBuf;

use super::primitive::Primitive;
use crate::engine::{FieldError, did_you_mean};

/// Why a message, service or action type cannot be loaded.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(transparent)]
pub struct InterfaceError(#[from] LookupError);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(super) enum LookupError {
    /// The text is not the name of a type of the kind needed.
    #[error("`{name}` is not the name of {expected}")]
    BadName { name: String, expected: &'static str },
    /// No source has the type's package, and no ROS is sourced.
    #[error(
        "there is no definition of `{name}`, and no ROS is sourced: source the workspace that has \
         `{package}`, or give `--interfaces` a folder that holds the file `{name}.{extension}`{}",
        did_you_mean(nearest.as_ref())
    )]
    NoRos { name: String, package: String, extension: &'static str, nearest: Option<String> },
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
    Invalid { origin: String, line: usize, cause: Box<DefinitionError> },
    /// The type of a field cannot be found.
    #[error("{origin}:{line}: {cause}")]
    Dependency { origin: String, line: usize, cause: Box<LookupError> },
}

/// What is wrong at a line of a definition.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(super) enum DefinitionError {
    #[error("the line is not UTF-8")]
    NotUtf8,
    #[error("expected a type and a name, found {}", quoted(.0))]
    NoName(String),
    #[error("{} is not a name: use letters, digits and `_`", quoted(.0))]
    BadName(String),
    #[error("`{0}` is declared twice")]
    DeclaredTwice(String),
    #[error("{} is not a type{}", quoted(text), did_you_mean(*nearest))]
    BadType { text: String, nearest: Option<&'static str> },
    #[error("`wstring` is not supported, as middlewares encode it differently")]
    WideString,
    #[error("expected `]` at the end of the type")]
    UnclosedBracket,
    #[error("{} is not a size from 1 to {}", quoted(.0), u32::MAX)]
    BadSize(String),
    #[error("the constant `{0}` must be a boolean, a number or a string")]
    CompoundConstant(String),
    #[error("`{0}` is a message, and cannot have a default")]
    MessageDefault(String),
    #[error("{} does not fit: {}", quoted(text), primitive.takes())]
    BadScalar { text: String, primitive: Primitive },
    #[error("a list's default is written `[a, b, c]`")]
    BadList,
    #[error("a quote inside {} needs a `\\` before it", quoted(.0))]
    UnescapedQuote(String),
    /// A [`FieldError::DoesNotFit`] without the field, which the line's number gives.
    #[error("{value} does not fit: {cause}")]
    DoesNotFit { value: String, cause: String },
    #[error(transparent)]
    Field(FieldError),
    #[error("`{name}` needs {needed} lines of `---`, and has {found}")]
    Separators { name: String, needed: usize, found: usize },
    #[error("`{0}` contains itself")]
    ContainsItself(String),
    #[error("an empty `{name}` would take more than {} MiB", limit >> 20)]
    TooLarge { name: String, limit: usize },
    #[error("a definition has at most {} MiB", limit >> 20)]
    TooLong { limit: usize },
    #[error("a message has at most {limit} fields")]
    TooManyFields { limit: usize },
    #[error("messages nest at most {limit} deep")]
    TooDeep { limit: usize },
}

/// In backticks, and short enough for a message.
fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}
