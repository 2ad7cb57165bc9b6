//! Paths to a part of a value, such as `poses.0.pose.position.x`.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::did_you_mean;

/// One step into a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Step {
    /// A field of a struct or message.
    Field(Arc<str>),
    /// An item of a list, counted from 0.
    Index(usize),
}

impl From<&str> for Step {
    /// Digits are an index; anything else is a field.
    fn from(text: &str) -> Self {
        match text.parse() {
            Ok(index) if !text.starts_with('+') => Step::Index(index),
            _ => Step::Field(text.into()),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Step::Field(name) => f.write_str(name),
            Step::Index(index) => index.fmt(f),
        }
    }
}

/// The steps from a value to one of its parts. The empty path is the value itself.
///
/// ```
/// use tickwood::{FieldPath, Step};
///
/// let path = FieldPath::from("poses.0.x");
/// assert_eq!(path[1], Step::Index(0));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldPath(Vec<Step>);

impl From<&str> for FieldPath {
    fn from(dotted: &str) -> Self {
        if dotted.is_empty() {
            FieldPath::default()
        } else {
            dotted.split('.').map(Step::from).collect()
        }
    }
}

impl From<&[Step]> for FieldPath {
    fn from(steps: &[Step]) -> Self {
        FieldPath(steps.to_vec())
    }
}

impl FromIterator<Step> for FieldPath {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        FieldPath(steps.into_iter().collect())
    }
}

impl Deref for FieldPath {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.0
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (position, step) in self.iter().enumerate() {
            write!(f, "{}{step}", if position == 0 { "" } else { "." })?;
        }
        Ok(())
    }
}

/// Why a part of a value cannot be read or written.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FieldError {
    /// The value has no such field.
    #[error("{owner} has no field `{field}`{}", did_you_mean(nearest.as_ref()))]
    #[non_exhaustive]
    NoField {
        /// What was looked in, in words.
        owner: String,
        /// The field asked for.
        field: String,
        /// A field with a similar name.
        nearest: Option<String>,
    },
    /// The list is too short.
    #[error("index {index} is past the end of a list of {len}")]
    #[non_exhaustive]
    PastTheEnd {
        /// The index asked for.
        index: usize,
        /// The length of the list.
        len: usize,
    },
    /// The value does not fit the field.
    #[error("field `{field}` cannot hold {value}: {cause}")]
    #[non_exhaustive]
    DoesNotFit {
        /// The field's dotted path.
        field: String,
        /// The value, in words.
        value: String,
        /// What the field takes.
        cause: String,
    },
    /// The bytes of a message are not what its type says.
    #[error("malformed {type_name}: {cause}")]
    #[non_exhaustive]
    Malformed {
        /// The message's type.
        type_name: String,
        /// What is wrong with the bytes.
        cause: String,
    },
}
