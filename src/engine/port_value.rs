//! The types that ports carry, and how values convert to them.

use std::any::TypeId;
use std::borrow::Cow;
use std::fmt::Write;
use std::num::IntErrorKind;
use std::sync::Arc;
use std::time::Duration;

use super::{Custom, Result, Status, Step, Value};

/// A type that a port can carry.
///
/// It is there for `bool`, the numbers, `String`, `Duration` (milliseconds), [`Status`], a `Vec` of
/// any port type (`a;b;c`) and [`Value`] (anything). For a type of your own, give a name and a
/// parser. A literal is parsed once, when the tree loads.
///
/// ```
/// use tickwood::{PortValue, Result};
///
/// #[derive(Clone, Debug, PartialEq)]
/// struct Point { x: f64, y: f64 }
///
/// impl PortValue for Point {
///     const TYPE_NAME: &str = "Point";
///
///     fn parse(text: &str) -> Result<Self> {
///         let (x, y) = text.split_once(';').ok_or("expected `x;y`")?;
///         Ok(Point { x: f64::parse(x)?, y: f64::parse(y)? })
///     }
/// }
/// assert_eq!(Point::parse("1.5;2")?, Point { x: 1.5, y: 2.0 });
/// # Ok::<(), tickwood::Error>(())
/// ```
pub trait PortValue: Clone + Send + Sync + 'static {
    /// The name in messages and in Groot2's editor.
    const TYPE_NAME: &str;

    #[doc(hidden)]
    const KIND: Kind = Kind::Custom;

    /// Reads the text of a literal, or of an entry that holds text.
    fn parse(text: &str) -> Result<Self>;

    /// What a write puts on the blackboard. By default it is the Rust value itself, which scripts
    /// cannot look into. Give a struct here, and read it in [`from_value`](Self::from_value), to
    /// open it to scripts, parameters and messages.
    fn into_value(self) -> Value {
        Value::Custom(Custom::new(self))
    }

    /// Converts a value that is neither text nor this very type.
    fn from_value(_value: &Value) -> Option<Self> {
        None
    }

    /// The value, if that needs no conversion.
    #[doc(hidden)]
    #[inline]
    fn peek(value: &Value) -> Option<Cow<'_, Self>> {
        match value {
            Value::Custom(custom) => custom.downcast_ref().map(Cow::Borrowed),
            _ => None,
        }
    }

    /// Replaces a value of the same type in place, or gives `self` back.
    #[doc(hidden)]
    #[inline]
    fn overwrite(self, value: &mut Value) -> Option<Self> {
        let Value::Custom(custom) = value else { return Some(self) };
        let Some(held) = custom.downcast_mut() else { return Some(self) };
        *held = self;
        None
    }
}

/// The family of a port type, which decides what may share an entry with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Any,
    Bool,
    Int,
    Real,
    Text,
    /// Declares an entry as text does, but reads any scalar.
    Printable,
    List,
    Custom,
}

/// Converts `value`, or gives the parser's complaint if there is one.
pub(crate) fn convert<T: PortValue>(value: &Value) -> Result<T, Option<Box<str>>> {
    match (T::peek(value), value) {
        (Some(same), _) => Ok(same.into_owned()),
        (None, Value::Text(text)) => T::parse(text).map_err(|cause| Some(cause.to_string().into())),
        (None, _) => T::from_value(value).ok_or(None),
    }
}

/// A [`PortValue`] type, known only at run time.
#[derive(Debug)]
pub(crate) struct PortType {
    pub name: &'static str,
    pub kind: Kind,
    pub id: TypeId,
    pub convert: fn(&Value) -> Result<Value, Option<Box<str>>>,
}

impl PortType {
    pub fn of<T: PortValue>() -> &'static PortType {
        const {
            &PortType {
                name: T::TYPE_NAME,
                kind: T::KIND,
                id: TypeId::of::<T>(),
                convert: |value| convert::<T>(value).map(T::into_value),
            }
        }
    }

    /// The type that a value from outside the tree declares.
    pub fn declared_by(value: &Value) -> Option<&'static PortType> {
        match value {
            Value::Bool(_) => Some(PortType::of::<bool>()),
            Value::Int(_) => Some(PortType::of::<i64>()),
            Value::Real(_) => Some(PortType::of::<f64>()),
            _ => None,
        }
    }

    /// Whether a port of type `later` may name an entry of this type.
    pub fn admits(&self, later: &PortType) -> bool {
        match (self.kind, later.kind) {
            (Kind::Any | Kind::Text | Kind::Printable, _) | (_, Kind::Any) => true,
            (Kind::Int, Kind::Real | Kind::Text) => true,
            (Kind::Bool | Kind::Int | Kind::Real, Kind::Printable) => true,
            (Kind::Custom, Kind::Custom) => self.id == later.id,
            (first, later) => first == later,
        }
    }
}

/// Appends a number as BehaviorTree.CPP writes it: a real always has six decimals.
pub(crate) fn number_as_text(value: &Value, text: &mut String) -> Option<()> {
    match value {
        Value::Int(int) => write!(text, "{int}").ok(),
        Value::UInt(int) => write!(text, "{int}").ok(),
        _ => write!(text, "{:.6}", value.as_f64()?).ok(),
    }
}

/// The items of a list written as `a;b;c`. A final `;` adds nothing.
pub(crate) fn list_items(text: &str) -> impl Iterator<Item = &str> {
    text.split_terminator(';')
}

/// `peek`, `overwrite` and `into_value` for a type that one variant of [`Value`] holds as it is.
macro_rules! held_as {
    ($variant:ident) => {
        fn into_value(self) -> Value {
            Value::$variant(self)
        }

        #[inline]
        fn peek(value: &Value) -> Option<Cow<'_, Self>> {
            if let Value::$variant(held) = value { Some(Cow::Borrowed(held)) } else { None }
        }

        #[inline]
        fn overwrite(self, value: &mut Value) -> Option<Self> {
            let Value::$variant(held) = value else { return Some(self) };
            *held = self;
            None
        }
    };
}

impl PortValue for bool {
    const TYPE_NAME: &str = "bool";
    const KIND: Kind = Kind::Bool;
    held_as!(Bool);

    fn parse(text: &str) -> Result<Self> {
        match text.trim() {
            "true" | "True" | "TRUE" | "1" => Ok(true),
            "false" | "False" | "FALSE" | "0" => Ok(false),
            _ => Err("expected `true` or `false`".into()),
        }
    }

    fn from_value(value: &Value) -> Option<Self> {
        value.as_f64().map(|number| number != 0.0)
    }
}

impl PortValue for f64 {
    const TYPE_NAME: &str = "double";
    const KIND: Kind = Kind::Real;
    held_as!(Real);

    fn parse(text: &str) -> Result<Self> {
        text.trim().parse().map_err(|_| "expected a number such as `2.5`".into())
    }

    fn from_value(value: &Value) -> Option<Self> {
        value.as_f64()
    }
}

impl PortValue for f32 {
    const TYPE_NAME: &str = "float";
    const KIND: Kind = Kind::Real;

    fn parse(text: &str) -> Result<Self> {
        f64::parse(text).map(|real| real as f32)
    }

    fn into_value(self) -> Value {
        Value::Real(self.into())
    }

    fn from_value(value: &Value) -> Option<Self> {
        value.as_f64().map(|real| real as f32)
    }
}

impl PortValue for String {
    const TYPE_NAME: &str = "string";
    const KIND: Kind = Kind::Text;
    held_as!(Text);

    fn parse(text: &str) -> Result<Self> {
        Ok(text.to_owned())
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Bool(flag) = value {
            return Some(flag.to_string());
        }
        let mut text = String::new();
        number_as_text(value, &mut text).map(|()| text)
    }
}

/// A fraction is dropped, as BehaviorTree.CPP drops it.
fn parse_integer<T: TryFrom<i128>>(text: &str) -> Result<T> {
    let text = text.trim();
    let digits = match text.split_once('.') {
        Some((digits, fraction)) if fraction.bytes().all(|byte| byte.is_ascii_digit()) => digits,
        _ => text,
    };
    match digits.parse::<i128>().map(T::try_from) {
        Ok(Ok(int)) => Ok(int),
        Err(error) if matches!(error.kind(), IntErrorKind::Empty | IntErrorKind::InvalidDigit) => {
            Err("expected a whole number".into())
        }
        _ => Err("out of range".into()),
    }
}

macro_rules! integer_ports {
    ($($int:ty => $name:literal),*) => {$(
        impl PortValue for $int {
            const TYPE_NAME: &str = $name;
            const KIND: Kind = Kind::Int;

            fn parse(text: &str) -> Result<Self> {
                parse_integer(text)
            }

            fn into_value(self) -> Value {
                i64::try_from(self).map_or(Value::UInt(self as u64), Value::Int)
            }

            fn from_value(value: &Value) -> Option<Self> {
                match *value {
                    Value::UInt(int) => int.try_into().ok(),
                    _ => value.as_i64()?.try_into().ok(),
                }
            }

            #[inline]
            fn peek(value: &Value) -> Option<Cow<'_, Self>> {
                if let Value::Int(int) = *value { int.try_into().ok().map(Cow::Owned) } else { None }
            }

            #[inline]
            fn overwrite(self, value: &mut Value) -> Option<Self> {
                let (Value::Int(held), Some(int)) = (value, i64::try_from(self).ok()) else {
                    return Some(self);
                };
                *held = int;
                None
            }
        }
    )*};
}

integer_ports!(
    i8 => "int8", i16 => "int16", i32 => "int", i64 => "int64",
    u8 => "uint8", u16 => "uint16", u32 => "unsigned", u64 => "uint64", usize => "size"
);

/// A whole number of milliseconds.
impl PortValue for Duration {
    const TYPE_NAME: &str = "milliseconds";
    const KIND: Kind = Kind::Int;

    fn parse(text: &str) -> Result<Self> {
        u64::parse(text).map(Duration::from_millis)
    }

    fn into_value(self) -> Value {
        u64::try_from(self.as_millis()).unwrap_or(u64::MAX).into()
    }

    fn from_value(value: &Value) -> Option<Self> {
        u64::from_value(value).map(Duration::from_millis)
    }

    #[inline]
    fn peek(value: &Value) -> Option<Cow<'_, Self>> {
        u64::peek(value).map(|millis| Cow::Owned(Duration::from_millis(*millis)))
    }
}

impl PortValue for Status {
    const TYPE_NAME: &str = "NodeStatus";

    fn parse(text: &str) -> Result<Self> {
        let status = Status::named(text.trim()).filter(|status| *status != Status::Idle);
        Ok(status.ok_or("expected SUCCESS, FAILURE, RUNNING or SKIPPED")?)
    }

    fn from_value(value: &Value) -> Option<Self> {
        Status::ALL.get(usize::from_value(value)?).copied()
    }
}

impl<T: PortValue> PortValue for Vec<T> {
    const TYPE_NAME: &str = "list";
    const KIND: Kind = Kind::List;

    fn parse(text: &str) -> Result<Self> {
        if let Some(json) = text.trim_start().strip_prefix("json:") {
            let list = Self::from_value(&serde_json::from_str(json)?);
            return Ok(list.ok_or_else(|| format!("expected a list of {}", T::TYPE_NAME))?);
        }
        list_items(text)
            .map(|item| T::parse(item).map_err(|cause| format!("item `{item}`: {cause}").into()))
            .collect()
    }

    fn into_value(self) -> Value {
        Value::List(Arc::new(self.into_iter().map(T::into_value).collect()))
    }

    fn from_value(value: &Value) -> Option<Self> {
        let item = |index| convert(&*value.get(&[Step::Index(index)]).ok()?).ok();
        (0..value.item_count()?).map(item).collect()
    }
}

/// Whatever the entry holds. A literal is text.
impl PortValue for Value {
    const TYPE_NAME: &str = "any";
    const KIND: Kind = Kind::Any;

    fn parse(text: &str) -> Result<Self> {
        Ok(text.into())
    }

    fn into_value(self) -> Value {
        self
    }

    #[inline]
    fn peek(value: &Value) -> Option<Cow<'_, Self>> {
        Some(Cow::Borrowed(value))
    }
}
