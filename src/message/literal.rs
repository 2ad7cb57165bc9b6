//! The shorthands that stand for a field's value: text, seconds and a yaw.

use std::sync::Arc;
use std::time::Duration;

use super::primitive::Primitive;
use super::schema::{Schema, Semantics, Type};
use crate::engine::{Value, did_you_mean, nearest};

/// Where the name of a constant is looked up: in the message that has the field, then in the
/// outermost message and all the types inside it.
#[derive(Clone, Copy, Default)]
pub(super) struct ConstantScope<'a> {
    pub owner: Option<&'a Schema>,
    pub root: Option<&'a Schema>,
}

impl<'a> ConstantScope<'a> {
    pub fn of(root: &'a Type) -> Self {
        ConstantScope { owner: None, root: root.schema().map(|schema| &**schema) }
    }

    fn constants(self) -> Vec<(String, Value)> {
        let own = self.owner.iter().flat_map(|owner| owner.own_constants.iter().cloned());
        own.chain(self.root.iter().flat_map(|root| root.constants())).collect()
    }
}

/// Why a text means nothing for a field.
#[derive(Debug, thiserror::Error)]
pub(super) enum LiteralError {
    #[error("{}", takes(.0))]
    Unfit(Type),
    #[error("its JSON is wrong: {0}")]
    Json(serde_json::Error),
    #[error("{}, or `json:[...]`", takes(.0))]
    Bracketed(Type),
    #[error("{}{}", primitive.takes(), did_you_mean(nearest.as_ref()))]
    NoConstant { primitive: Primitive, nearest: Option<String> },
    #[error("in item {index}, {cause}")]
    InItem { index: usize, cause: Box<LiteralError> },
}

/// What `text` means for a field of type `ty`. The value may still not fit.
pub(super) fn parse(ty: &Type, text: &str, scope: ConstantScope) -> Result<Value, LiteralError> {
    let json = text.trim_start().strip_prefix("json:");
    match (ty, json) {
        (Type::Text(_), _) => {
            let mut constants = scope.owner.iter().flat_map(|owner| &owner.own_constants);
            let constant = constants.find(|(name, value)| name == text && value.as_str().is_some());
            Ok(constant.map_or_else(|| text.into(), |(_, value)| value.clone()))
        }
        (_, Some(json)) => match serde_json::from_str(json) {
            Ok(Value::Text(_)) => Err(LiteralError::Unfit(ty.clone())),
            Ok(value) => Ok(value),
            Err(error) => Err(LiteralError::Json(error)),
        },
        (Type::Primitive(primitive), None) => match primitive.parse(text) {
            Some(value) => Ok(value),
            None => constant(*primitive, text.trim(), scope),
        },
        (Type::List(_), None) if text.trim().is_empty() => Ok(Value::List(Arc::default())),
        // A list of strings would take this for its one item.
        (Type::List(_), None) if text.trim().starts_with('[') && text.trim().ends_with(']') => {
            Err(LiteralError::Bracketed(ty.clone()))
        }
        (Type::List(list), None) => {
            let item = |(index, text)| {
                parse(&list.item, text, scope)
                    .map_err(|cause| LiteralError::InItem { index, cause: cause.into() })
            };
            let items: Result<Vec<_>, _> =
                text.split_terminator(';').enumerate().map(item).collect();
            items.map(Value::from)
        }
        (Type::Message(schema), None) => match schema.meaning {
            Semantics::Time | Semantics::Duration => Primitive::FLOAT64.parse(text),
            Semantics::Plain | Semantics::Quaternion => None,
        }
        .ok_or_else(|| LiteralError::Unfit(ty.clone())),
    }
}

fn constant(primitive: Primitive, name: &str, scope: ConstantScope) -> Result<Value, LiteralError> {
    let mut constants = scope.constants();
    constants.retain(|(_, value)| value.as_f64().is_some());
    match constants.iter().find(|(candidate, _)| candidate == name) {
        Some((_, value)) => Ok(value.clone()),
        None => {
            let nearest = nearest(name, constants.iter().map(|(name, _)| name.as_str()));
            Err(LiteralError::NoConstant { primitive, nearest: nearest.map(String::from) })
        }
    }
}

/// What fits a field of type `ty`, for an error message.
pub(super) fn takes(ty: &Type) -> String {
    match ty {
        Type::Primitive(primitive) => primitive.takes(),
        Type::Text(_) => format!("{ty} is text"),
        Type::List(_) => format!("{ty} is a list, such as `a;b;c`"),
        Type::Message(schema) => match schema.meaning {
            Semantics::Time => format!("a stamp is from 0 to {} seconds", i32::MAX),
            Semantics::Duration => format!("a duration is within ±{} seconds", i32::MAX),
            Semantics::Quaternion => "a quaternion has a `yaw`, or `x`, `y`, `z` and `w`".into(),
            Semantics::Plain => {
                format!("{ty} has fields: set them one by one, or as `json:{{...}}`")
            }
        },
    }
}

/// The fields of a stamp or duration of so many seconds, if it is in range.
pub(super) fn from_seconds(seconds: f64, meaning: Semantics) -> Option<Value> {
    let whole = seconds.floor();
    let nanos = ((seconds - whole) * 1e9).round();
    let (whole, nanos) = if nanos < 1e9 { (whole, nanos) } else { (whole + 1.0, 0.0) };
    let least = if meaning == Semantics::Time { 0 } else { i32::MIN };
    (f64::from(least)..=f64::from(i32::MAX))
        .contains(&whole)
        .then(|| time_fields(whole as i64, nanos as u32))
}

/// A time or a duration as a value for a `builtin_interfaces` field, to the nanosecond.
///
/// ```
/// use std::time::Duration;
/// use tickwood::{FieldPath, Value};
///
/// let stamp = tickwood::message::stamp(Duration::from_millis(2500));
/// assert_eq!(*stamp.get(&FieldPath::from("nanosec"))?, Value::Int(500_000_000));
/// # Ok::<(), tickwood::FieldError>(())
/// ```
pub fn stamp(time: Duration) -> Value {
    time_fields(time.as_secs().try_into().unwrap_or(i64::MAX), time.subsec_nanos())
}

fn time_fields(sec: i64, nanosec: u32) -> Value {
    fields([("sec", sec.into()), ("nanosec", nanosec.into())])
}

/// The fields of the quaternion that turns by `yaw` radians about z.
pub(super) fn from_yaw(yaw: f64) -> Value {
    let (z, w) = (yaw / 2.0).sin_cos();
    fields([("x", 0.0), ("y", 0.0), ("z", z), ("w", w)].map(|(name, real)| (name, real.into())))
}

fn fields<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Struct(Arc::new(fields.into_iter().map(|(name, value)| (name.into(), value)).collect()))
}
