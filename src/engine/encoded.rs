//! Values that keep their parts in a form of their own, as a ROS message keeps its bytes.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::{FieldError, Step, Value};

/// A ROS message, or a part of one, inside a [`Value`]. Read it with [`Value::get`], or take it out
/// with [`Message::of`](crate::message::Message::of).
#[derive(Clone)]
pub struct Encoded(pub(crate) Arc<dyn Structured>);

impl fmt::Debug for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What the engine needs of an [`Encoded`] value, whose form it does not know.
pub(crate) trait Structured: Any + Send + Sync + fmt::Debug {
    /// The type as users know it, such as `geometry_msgs/msg/Pose` or `float32[]`.
    fn type_name(&self) -> Cow<'_, str>;

    fn shape(&self) -> Shape<'_>;

    /// The part at `path`, which is not empty.
    fn get(&self, path: &[Step]) -> Result<Value, FieldError>;

    /// A copy with `value` at `path`. With an empty path, `value` converted to this type.
    fn with(&self, path: &[Step], value: &Value) -> Result<Value, FieldError>;
}

pub(crate) enum Shape<'a> {
    /// Named fields, in order.
    Fields(Vec<&'a str>),
    /// This many items.
    Items(usize),
}
