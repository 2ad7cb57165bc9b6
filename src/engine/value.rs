//! What a blackboard entry can hold.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Custom, Encoded, FieldError, FieldPath, Shape, Step, nearest};

// What a write may build, so that a script that puts a value into itself cannot make one that
// overflows the stack, takes all memory or takes for ever to print.
pub(super) const MAX_DEPTH: usize = 128;
const MAX_PARTS: usize = 1_000_000;
/// Of all its texts and field names together, since a list has a copy of each.
const MAX_TEXT_BYTES: usize = 64 << 20;

/// What is left of those limits.
struct Room {
    parts: usize,
    text_bytes: usize,
}

impl Room {
    fn new() -> Room {
        Room { parts: MAX_PARTS, text_bytes: MAX_TEXT_BYTES }
    }

    /// Takes the room of `value`, if there is enough and it nests no more than `levels` deep.
    fn take(&mut self, value: &Value, levels: usize) -> bool {
        match value {
            Value::Text(text) => self.take_text(text),
            Value::List(items) => items.iter().all(|item| self.take_part(item, levels)),
            Value::Struct(fields) => fields
                .iter()
                .all(|(name, field)| self.take_text(name) && self.take_part(field, levels)),
            _ => true,
        }
    }

    fn take_text(&mut self, text: &str) -> bool {
        self.text_bytes.checked_sub(text.len()).map(|left| self.text_bytes = left).is_some()
    }

    fn take_part(&mut self, part: &Value, levels: usize) -> bool {
        let Some(left) = self.parts.checked_sub(1) else { return false };
        self.parts = left;
        levels > 0 && self.take(part, levels - 1)
    }
}

/// The value of a blackboard entry, a port or a script. Lists, structs and messages are shared, so
/// a clone is cheap.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[repr(u8)] // A plain tag is quicker to test than one packed into the `String`.
pub enum Value {
    /// Computes as 0 or 1, but reads back as a boolean.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A whole number too large for [`Value::Int`], as a `uint64` field may hold.
    UInt(u64),
    /// A real number.
    Real(f64),
    /// Text.
    Text(String),
    /// Values in order.
    List(Arc<Vec<Value>>),
    /// Values by name.
    Struct(Arc<BTreeMap<String, Value>>),
    /// A ROS message or a part of one, decoded only as far as it is read.
    Message(Encoded),
    /// A Rust value of a port type of your own.
    Custom(Custom),
}

impl Value {
    /// The number that this is, with a boolean as 0 or 1. Text is not parsed.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Value::Real(real) => Some(real),
            Value::Int(int) => Some(int as f64),
            Value::Bool(flag) => Some(f64::from(flag)),
            Value::UInt(int) => Some(int as f64),
            _ => None,
        }
    }

    /// The whole number that this is, be it a boolean or a real with no fraction.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Value::Int(int) => Some(int),
            Value::Bool(flag) => Some(i64::from(flag)),
            Value::Real(real) => whole(real),
            _ => None,
        }
    }

    /// The text, if this is text.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The number of items, if this is a list, in a message or not.
    pub fn item_count(&self) -> Option<usize> {
        match self {
            Value::List(items) => Some(items.len()),
            Value::Message(message) => match message.0.shape() {
                Shape::Items(count) => Some(count),
                Shape::Fields(_) => None,
            },
            _ => None,
        }
    }

    /// The names of the fields, if this is a struct or a message.
    pub fn field_names(&self) -> Option<Vec<&str>> {
        match self {
            Value::Struct(fields) => Some(fields.keys().map(String::as_str).collect()),
            Value::Message(message) => match message.0.shape() {
                Shape::Fields(names) => Some(names),
                Shape::Items(_) => None,
            },
            _ => None,
        }
    }

    /// The part at `path`.
    ///
    /// ```
    /// use tickwood::{FieldPath, Value};
    ///
    /// let mut dock = Value::empty_struct();
    /// dock.set(&FieldPath::from("position.x"), 2.5.into())?;
    /// assert_eq!(*dock.get(&FieldPath::from("position.x"))?, Value::Real(2.5));
    /// # Ok::<(), tickwood::FieldError>(())
    /// ```
    pub fn get(&self, path: &[Step]) -> Result<Cow<'_, Value>, FieldError> {
        let mut value = self;
        for (position, step) in path.iter().enumerate() {
            let part = match (value, step) {
                (Value::Message(message), _) => {
                    return message.0.get(&path[position..]).map(Cow::Owned);
                }
                (Value::List(items), Step::Index(index)) => items.get(*index),
                (Value::Struct(fields), Step::Field(name)) => fields.get(&**name),
                (Value::Struct(fields), Step::Index(index)) => fields.get(&index.to_string()),
                _ => None,
            };
            value = part.ok_or_else(|| value.lacks(step))?;
        }
        Ok(Cow::Borrowed(value))
    }

    /// Puts `value` at `path`. A struct gains the fields that it lacks, and a list grows by an item
    /// written just past its end. A failed write changes nothing.
    pub fn set(&mut self, path: &[Step], value: Value) -> Result<(), FieldError> {
        let Some((step, rest)) = path.split_first() else {
            *self = value;
            return Ok(());
        };
        let levels = MAX_DEPTH.checked_sub(path.len());
        let is_full = match self {
            Value::List(items) => items.len() >= MAX_PARTS && *step == Step::Index(items.len()),
            Value::Struct(fields) => fields.len() > MAX_PARTS,
            _ => false,
        };
        if is_full || !levels.is_some_and(|levels| Room::new().take(&value, levels)) {
            return Err(too_large(step.to_string(), value.describe()));
        }
        match (&mut *self, step) {
            (Value::Message(message), _) => *self = message.0.with(path, &value)?,
            (Value::List(items), &Step::Index(index)) if index < items.len() => {
                Arc::make_mut(items)[index].set(rest, value)?;
            }
            (Value::List(items), &Step::Index(index)) if index == items.len() => {
                let item = Value::holding(rest, value)?;
                Arc::make_mut(items).push(item);
            }
            (Value::Struct(fields), _) => {
                let name = match step {
                    Step::Field(name) => Cow::Borrowed(&**name),
                    Step::Index(index) => Cow::Owned(index.to_string()),
                };
                let fields = Arc::make_mut(fields);
                match fields.get_mut(&*name) {
                    Some(field) => field.set(rest, value)?,
                    None => drop(fields.insert(name.into_owned(), Value::holding(rest, value)?)),
                }
            }
            _ => return Err(self.lacks(step)),
        }
        Ok(())
    }

    /// A struct with no fields yet.
    pub fn empty_struct() -> Value {
        Value::Struct(Arc::default())
    }

    /// The smallest value that has `value` at `path`.
    pub(crate) fn holding(path: &[Step], value: Value) -> Result<Value, FieldError> {
        let mut outer = match path.first() {
            Some(Step::Index(_)) => Value::List(Arc::default()),
            Some(Step::Field(_)) => Value::empty_struct(),
            None => return Ok(value),
        };
        outer.set(path, value)?;
        Ok(outer)
    }

    /// Holds a value that a script has built to the limits.
    pub(crate) fn check_size(&self) -> Result<(), FieldError> {
        if Room::new().take(self, MAX_DEPTH) {
            Ok(())
        } else {
            Err(too_large("the result".into(), self.describe()))
        }
    }

    /// The same for a list that is yet to be built. No item is asked for once it is too large.
    pub(crate) fn limited_list(
        items: impl Iterator<Item = super::Result<Value>>,
    ) -> super::Result<Value> {
        let mut room = Room::new();
        let items = items.map(|item| match item? {
            item if room.take_part(&item, MAX_DEPTH) => Ok(item),
            _ => Err(too_large("the result".into(), "a list".into()).into()),
        });
        items.collect::<super::Result<Vec<_>>>().map(Value::from)
    }

    #[cold]
    fn lacks(&self, step: &Step) -> FieldError {
        if let (Some(len), &Step::Index(index)) = (self.item_count(), step) {
            return FieldError::PastTheEnd { index, len };
        }
        // A miss is ordinary in a table that is being filled, and must not cost a pass over it.
        const MOST_COMPARED: usize = 100;
        let names = match self {
            Value::Struct(fields) if fields.len() > MOST_COMPARED => None,
            _ => self.field_names(),
        };
        let field = step.to_string();
        let nearest = nearest(&field, names.unwrap_or_default()).map(String::from);
        FieldError::NoField { owner: self.describe(), field, nearest }
    }

    /// The value in a few words, for a message to the user.
    pub(crate) fn describe(&self) -> String {
        const LONGEST_TEXT: usize = 60;
        match self {
            Value::Bool(flag) => format!("the boolean {flag}"),
            Value::Int(int) => format!("the integer {int}"),
            Value::UInt(int) => format!("the integer {int}"),
            Value::Real(real) => format!("the real {real:?}"),
            Value::Text(text) => match text.char_indices().nth(LONGEST_TEXT) {
                Some((end, _)) => format!("the text {:?}…", &text[..end]),
                None => format!("the text {text:?}"),
            },
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Struct(_) => "a struct".into(),
            Value::Message(message) => format!("a {}", message.0.type_name()),
            Value::Custom(custom) => format!("a {}", custom.type_name()),
        }
    }

    /// The path of the first innermost part in which two values differ, and that part of each.
    pub(crate) fn first_difference(mut self, mut other: Value) -> (FieldPath, Value, Value) {
        let mut path = Vec::new();
        loop {
            let items = (0..self
                .item_count()
                .filter(|count| other.item_count() == Some(*count))
                .unwrap_or(0))
                .map(Step::Index);
            let fields = self
                .field_names()
                .unwrap_or_default()
                .into_iter()
                .map(|name| Step::Field(name.into()));
            let differing = items.chain(fields).find_map(|step| {
                let path = [step];
                let (a, b) = (self.get(&path).ok()?, other.get(&path).ok()?);
                (a != b).then(|| (path[0].clone(), a.into_owned(), b.into_owned()))
            });
            let Some((step, a, b)) = differing else {
                return (path.into_iter().collect(), self, other);
            };
            path.push(step);
            (self, other) = (a, b);
        }
    }

    /// Whether two lists, or two structs, have equal parts, however each keeps them.
    fn has_same_parts(&self, other: &Value) -> bool {
        let same = |step: Step| {
            let path = [step];
            matches!((self.get(&path), other.get(&path)), (Ok(a), Ok(b)) if a == b)
        };
        if let Some(count) = self.item_count() {
            return other.item_count() == Some(count) && (0..count).map(Step::Index).all(same);
        }
        match (self.field_names(), other.field_names()) {
            (Some(names), Some(others)) if names.len() == others.len() => {
                names.into_iter().map(|name| Step::Field(name.into())).all(same)
            }
            _ => false,
        }
    }
}

#[cold]
fn too_large(field: String, value: String) -> FieldError {
    let cause = format!(
        "a value nests at most {MAX_DEPTH} deep, with {MAX_PARTS} parts and {} MiB of text",
        MAX_TEXT_BYTES >> 20
    );
    FieldError::DoesNotFit { field, value, cause }
}

/// `real` as an integer, if it has no fraction and is in range.
#[inline]
pub(crate) fn whole(real: f64) -> Option<i64> {
    let int = real as i64;
    (int as f64 == real && int != i64::MAX).then_some(int)
}

/// Equal in content: `1`, `1.0` and `true` are equal, NaN equals NaN, and a message equals a struct
/// with the same fields. Custom values are never equal.
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::UInt(a), Value::UInt(b)) => a == b,
            (Value::Text(a), Value::Text(b)) => a == b,
            (Value::List(a), Value::List(b)) => Arc::ptr_eq(a, b) || a == b,
            (Value::Struct(a), Value::Struct(b)) => Arc::ptr_eq(a, b) || a == b,
            (Value::Message(a), Value::Message(b)) if Arc::ptr_eq(&a.0, &b.0) => true,
            _ => match (self.as_f64(), other.as_f64()) {
                (Some(a), Some(b)) => a == b || (a.is_nan() && b.is_nan()),
                _ => self.has_same_parts(other),
            },
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from(value: $source) -> Self {
                Value::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Bool, i32 => Int, i64 => Int, u32 => Int, f64 => Real, String => Text, &str => Text);

impl From<u64> for Value {
    fn from(int: u64) -> Self {
        i64::try_from(int).map_or(Value::UInt(int), Value::Int)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Value::List(Arc::new(items.into_iter().map(Into::into).collect()))
    }
}
