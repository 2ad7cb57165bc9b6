//! Values, the blackboard, ports, the node traits and the tick. No I/O and no clock.

mod path;
mod suggest;
mod value;
mod value_serde;

pub use path::{FieldError, Path, Step};
pub(crate) use suggest::{did_you_mean, nearest};
pub use value::{Custom, Shape, Structured, Value};
