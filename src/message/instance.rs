//! One message.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::buffer::Buffer;
use super::edit::{Edit, UNCHANGED};
use super::literal::ConstantScope;
use super::schema::{Schema, Type};
use super::view::View;
use super::write::{Content, canonical, encode};
use crate::engine::{Encoded, FieldError, Step, Structured, Value};

/// A ROS message: a schema and CDR bytes, which clones share and nothing changes.
///
/// What may be written to a field:
///
/// | Field | Takes |
/// |---|---|
/// | A boolean or number | A boolean or number in its range, with no fraction unless it is real |
/// | A string | Text within its bound, with no NUL |
/// | A list | A list of the right length, whose items fit |
/// | A message | A struct with some of its fields, or a message with all of them and no others |
/// | A stamp or duration | Also a number of seconds |
/// | A quaternion | Also a `yaw`, which replaces the whole rotation |
/// | Any | Text, read as a literal in XML is, but for `now` |
#[derive(Clone)]
pub struct Message {
    schema: Arc<Schema>,
    view: Arc<View>,
}

impl Message {
    /// The message with every field at its default.
    pub fn default(schema: &Arc<Schema>) -> Message {
        Message::encode(schema, Content::Default, &UNCHANGED)
            .expect("a schema's defaults and size were checked when it was read")
    }

    /// Takes a serialized message, header included, of either byte order. Its counts and lengths
    /// are checked; nothing is copied or decoded.
    pub fn from_cdr(schema: &Arc<Schema>, cdr: impl Into<Vec<u8>>) -> Result<Message, FieldError> {
        let buffer = Buffer::checked(Type::Message(Arc::clone(schema)), cdr.into())?;
        Ok(Message::new(schema, buffer))
    }

    /// `value` as a message of this type. If it is one already, the bytes are shared.
    pub fn from_value(schema: &Arc<Schema>, value: &Value) -> Result<Message, FieldError> {
        match View::of(value).and_then(Message::sharing) {
            Some(message) if message.schema == *schema => Ok(message),
            _ => Message::encode(schema, Content::Value(value), &UNCHANGED),
        }
    }

    /// This message as one of that type.
    pub(crate) fn conformed_to(self, schema: &Arc<Schema>) -> Result<Message, FieldError> {
        if Arc::ptr_eq(&self.schema, schema) {
            Ok(self)
        } else {
            Message::from_value(schema, &self.into())
        }
    }

    /// The message that `value` is, of whatever type. One inside another is copied out.
    pub fn of(value: &Value) -> Option<Message> {
        let view = View::of(value)?;
        let Type::Message(schema) = &view.ty else { return None };
        Message::sharing(view).or_else(|| {
            let cdr = canonical(&view.buffer, &view.ty, view.at);
            Some(Message::new(schema, Buffer::written(view.ty.clone(), cdr)))
        })
    }

    /// The message's type.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The serialized message, header included.
    pub fn cdr(&self) -> &[u8] {
        self.view.buffer.cdr()
    }

    /// The part at `path`. A message or list is a [`Value::Message`] that shares these bytes.
    pub fn get(&self, path: &[Step]) -> Result<Value, FieldError> {
        self.view.get(path)
    }

    /// A copy with each value at its path, made in one pass. Whatever their order, a whole value
    /// applies before the fields inside it. A list grows, with defaults, to reach an index.
    pub fn with<P>(&self, changes: &[(P, Value)]) -> Result<Message, FieldError>
    where
        P: Deref<Target = [Step]>,
    {
        let mut edit = Edit::default();
        for (path, value) in changes {
            edit.add(&self.view.ty, path, value)?;
        }
        match edit.whole {
            _ if edit.is_empty() => Ok(self.clone()),
            Some(whole) if changes.len() == 1 => Message::from_value(&self.schema, whole),
            _ => Message::encode(&self.schema, Content::of(&self.view), &edit),
        }
    }

    fn new(schema: &Arc<Schema>, buffer: Buffer) -> Message {
        Message { schema: Arc::clone(schema), view: Arc::new(View::whole(buffer)) }
    }

    fn encode(schema: &Arc<Schema>, source: Content, edit: &Edit) -> Result<Message, FieldError> {
        let ty = Type::Message(Arc::clone(schema));
        Ok(Message::new(schema, encode(&ty, source, edit, ConstantScope::of(&ty), "")?))
    }

    /// The message that `view` shows, if that is all of its buffer.
    fn sharing(view: &View) -> Option<Message> {
        match (&view.ty, view.buffer.root()) {
            (Type::Message(schema), Type::Message(root)) if Arc::ptr_eq(schema, root) => {
                Some(Message { schema: Arc::clone(schema), view: Arc::new(view.clone()) })
            }
            _ => None,
        }
    }
}

impl From<Message> for Value {
    fn from(message: Message) -> Value {
        Value::Message(Encoded(message.view))
    }
}

/// The same type, and the same bits in every field. Byte order and padding do not count.
impl PartialEq for Message {
    fn eq(&self, other: &Message) -> bool {
        let content = |message: &Message| canonical(&message.view.buffer, &message.view.ty, 0);
        self.schema == other.schema
            && (self.cdr() == other.cdr() || content(self) == content(other))
    }
}

impl Eq for Message {}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.view.fmt(f)
    }
}
