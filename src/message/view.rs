//! A message, or a message or list inside one, as a [`Value`] that shares the bytes.

use std::any::Any;
use std::sync::Arc;

use super::buffer::Buffer;
use super::schema::Type;
use crate::engine::{Encoded, Value};

#[derive(Clone)]
pub(super) struct View {
    pub buffer: Arc<Buffer>,
    pub ty: Type,
    pub at: usize,
}

impl View {
    pub fn whole(buffer: Buffer) -> View {
        View { ty: buffer.root().clone(), buffer: Arc::new(buffer), at: 0 }
    }

    /// The view that `value` is, if it is one.
    pub fn of(value: &Value) -> Option<&View> {
        match value {
            Value::Message(Encoded(message)) => (&**message as &dyn Any).downcast_ref(),
            _ => None,
        }
    }
}
