//! Reading the parts of a [`View`] as values, and making a changed copy of it.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::edit::{Edit, UNCHANGED};
use super::literal::ConstantScope;
use super::schema::{Component, Type};
use super::view::View;
use super::write::{Content, encode};
use crate::engine::{Encoded, FieldError, FieldPath, Shape, Step, Structured, Value};

/// `value` as a field of type `ty` would give it back.
pub(super) fn convert(
    ty: &Type,
    value: &Value,
    scope: ConstantScope,
    name: &str,
) -> Result<Value, FieldError> {
    View::whole(encode(ty, Content::Value(value), &UNCHANGED, scope, name)?).get(&[])
}

impl View {
    fn into_value(self) -> Value {
        Value::Message(Encoded(Arc::new(self)))
    }

    fn yaw(&self, quaternion: &Type, mut at: usize) -> f64 {
        let mut parts = [0.0; 4];
        let fields = quaternion.schema().into_iter().flat_map(|schema| &schema.fields);
        for (part, field) in parts.iter_mut().zip(fields) {
            if let Type::Primitive(real) = field.ty {
                *part = real.value(self.buffer.bits(real, at)).as_f64().unwrap_or(f64::NAN);
            }
            at = self.buffer.skip(&field.ty, at);
        }
        // This form does not need the quaternion to be of unit length.
        let [x, y, z, w] = parts;
        (2.0 * (w * z + x * y)).atan2(w * w + x * x - y * y - z * z)
    }
}

impl Structured for View {
    fn type_name(&self) -> Cow<'_, str> {
        match &self.ty {
            Type::Message(schema) => schema.name().into(),
            other => other.to_string().into(),
        }
    }

    fn shape(&self) -> Shape<'_> {
        match &self.ty {
            Type::List(list) => Shape::Items(self.buffer.items(list, self.at).0),
            other => Shape::Fields(other.schema().iter().flat_map(|s| s.field_names()).collect()),
        }
    }

    fn get(&self, path: &[Step]) -> Result<Value, FieldError> {
        let buffer = &*self.buffer;
        let (mut ty, mut at) = (&self.ty, self.at);
        for (position, step) in path.iter().enumerate() {
            match ty.part(step)? {
                Component::Field(schema, field) => {
                    at = schema.fields[..field].iter().fold(at, |at, f| buffer.skip(&f.ty, at));
                    ty = &schema.fields[field].ty;
                }
                Component::Item(list, index) => {
                    let (len, first) = buffer.items(list, at);
                    if index >= len {
                        return Err(FieldError::PastTheEnd { index, len });
                    }
                    (ty, at) = (&list.item, buffer.skip_items(&list.item, first, index));
                }
                Component::Yaw => {
                    return match path.get(position + 1) {
                        Some(further) => Err(Type::YAW.lacks(&further.to_string())),
                        None => Ok(Value::Real(self.yaw(ty, at))),
                    };
                }
            }
        }
        match ty {
            Type::Primitive(primitive) => Ok(primitive.value(buffer.bits(*primitive, at))),
            Type::Text(_) => match str::from_utf8(buffer.text(at).0) {
                Ok(text) => Ok(text.into()),
                Err(_) => Err(FieldError::Malformed {
                    type_name: self.ty.to_string(),
                    cause: format!("field `{}` is not UTF-8", FieldPath::from(path)),
                }),
            },
            Type::Message(_) | Type::List(_) => {
                let buffer = Arc::clone(&self.buffer);
                Ok(View { buffer, ty: ty.clone(), at }.into_value())
            }
        }
    }

    fn with(&self, path: &[Step], value: &Value) -> Result<Value, FieldError> {
        let mut edit = Edit::default();
        edit.add(&self.ty, path, value)?;
        let scope = ConstantScope::of(self.buffer.root());
        let buffer = encode(&self.ty, Content::of(self), &edit, scope, "")?;
        Ok(View::whole(buffer).into_value())
    }
}

/// The type and the fields, but only the size of a large message.
impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const MOST_BYTES_SHOWN: usize = 1024;
        match self.buffer.skip(&self.ty, self.at) - self.at {
            size if size > MOST_BYTES_SHOWN => write!(f, "{} of {size} bytes", self.ty),
            _ => write!(f, "{} {}", self.ty, self.clone().into_value()),
        }
    }
}
