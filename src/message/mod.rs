//! ROS messages of any type, with no generated code and no need of ROS.
//!
//! [`Interfaces`] reads `.msg`, `.srv` and `.action` text into [`Schema`]s. A [`Message`] is a
//! schema and shared CDR bytes, of which only the fields asked for are decoded.
//!
//! ```
//! use tickwood::message::{Interfaces, Message};
//! use tickwood::{FieldPath, Value};
//!
//! let interfaces = Interfaces::default();
//! interfaces.add_definitions("my_msgs/msg/Drive", "float32 speed 0.5\nstring[] stops");
//! let drive = Message::default(&interfaces.message("my_msgs/Drive")?);
//!
//! let drive = drive.with(&[(FieldPath::from("stops.0"), Value::from("dock"))])?;
//! assert_eq!(drive.get(&FieldPath::from("speed"))?, Value::Real(0.5));
//! assert_eq!(drive.get(&FieldPath::from("stops"))?, Value::from(vec!["dock"]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod action;
mod buffer;
mod check;
mod edit;
mod error;
mod field_type;
mod instance;
mod interfaces;
mod literal;
mod name;
mod parse;
mod primitive;
mod schema;
mod sources;
#[cfg(test)]
mod tests;
mod view;
mod write;

pub use action::{ActionType, ServiceType};
pub use error::InterfaceError;
pub(crate) use field_type::{FieldType, Literal};
pub use instance::Message;
pub use interfaces::Interfaces;
pub use literal::stamp;
pub use schema::Schema;
