//! Encoding: defaults, values and other messages' bytes into little-endian CDR.

use std::fmt::Display;

use super::buffer::Buffer;
use super::check::HEADER_SIZE;
use super::edit::Edit;
use super::literal::{self, ConstantScope};
use super::primitive::Primitive;
use super::schema::{Length, List, Schema, Semantics, Type};
use super::view::View;
use crate::engine::{FieldError, Step, Value};

/// How many bytes of defaults one write may make up for the fields that a list's items leave out.
/// It is more than the largest default message takes.
const MOST_FILLED: usize = 64 << 20;

/// The same for the gap before an index past the end of a list, which is nearly always a mistake.
const LARGEST_GAP: usize = 1 << 20;

/// How many bytes a list of values may come to. Its items may all be one large, shared message.
const MOST_FROM_VALUES: usize = 256 << 20;

/// Where a part of a new message comes from.
#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    Default,
    Value(&'a Value),
    /// The bytes at an offset. Their type is the same as the part's, but for a list's length.
    Encoded(&'a Buffer, &'a Type, usize),
}

impl<'a> Content<'a> {
    pub fn of(view: &'a View) -> Self {
        Content::Encoded(&view.buffer, &view.ty, view.at)
    }
}

/// A value of type `ty`, from `source` with `edit` applied. Errors give paths that start with
/// `name`.
pub(super) fn encode(
    ty: &Type,
    source: Content,
    edit: &Edit,
    scope: ConstantScope,
    name: &str,
) -> Result<Buffer, FieldError> {
    let mut writer = CdrWriter::new();
    match writer.part(ty, source, edit, scope) {
        Ok(()) => Ok(Buffer::written(ty.clone(), writer.cdr)),
        Err(error) => match within(name, error) {
            FieldError::DoesNotFit { field, value, cause } if field.is_empty() => {
                Err(FieldError::DoesNotFit { field: ty.to_string(), value, cause })
            }
            error => Err(error),
        },
    }
}

/// The value at `at`, little-endian and with zeros for padding: equal values give equal bytes.
pub(super) fn canonical(buffer: &Buffer, ty: &Type, at: usize) -> Vec<u8> {
    let mut writer = CdrWriter::new();
    writer.copy(buffer, ty, at);
    writer.cdr
}

struct CdrWriter {
    cdr: Vec<u8>,
    filled: usize,
}

type Written = Result<(), FieldError>;

impl CdrWriter {
    fn new() -> CdrWriter {
        let mut cdr = Vec::with_capacity(128);
        cdr.extend([0, 1, 0, 0]);
        CdrWriter { cdr, filled: 0 }
    }

    fn part(&mut self, ty: &Type, source: Content, edit: &Edit, scope: ConstantScope) -> Written {
        match (edit.yaw, edit.whole.map_or(source, Content::Value)) {
            // Together they would make a quaternion that is neither, and not of length 1.
            (Some(yaw), _) if !edit.parts.is_empty() => {
                Err(within("yaw", misfit(yaw, literal::takes(ty))))
            }
            (Some(yaw), _) => self.fitted(ty, Content::Value(&from_yaw(yaw)?), edit, scope),
            (None, Content::Value(value)) => self.value(ty, value, edit, scope),
            (None, source) => self.fitted(ty, source, edit, scope),
        }
    }

    /// Spells out whatever shorthand `value` is, and finds the bytes that can be copied.
    fn value(&mut self, ty: &Type, value: &Value, edit: &Edit, scope: ConstantScope) -> Written {
        if let Some(view) = View::of(value) {
            let copies = match (ty, &view.ty) {
                (Type::List(list), Type::List(other)) => list.item.same_as(&other.item),
                _ => ty.same_as(&view.ty),
            };
            if copies {
                return self.fitted(ty, Content::of(view), edit, scope);
            }
        }
        let meaning =
            if let Type::Message(schema) = ty { schema.meaning } else { Semantics::Plain };
        let spelt_out = match (value, meaning) {
            (Value::Text(text), _) if !matches!(ty, Type::Text(_)) => {
                let parsed = literal::parse(ty, text, scope).map_err(|why| misfit(value, why))?;
                return self.value(ty, &parsed, edit, scope);
            }
            (Value::Int(_) | Value::Real(_), Semantics::Time | Semantics::Duration) => value
                .as_f64()
                .and_then(|seconds| literal::from_seconds(seconds, meaning))
                .ok_or_else(|| misfit(value, literal::takes(ty)))?,
            (Value::Struct(fields), Semantics::Quaternion) if fields.contains_key("yaw") => {
                if fields.len() > 1 {
                    return Err(misfit(value, literal::takes(ty)));
                }
                from_yaw(&fields["yaw"])?
            }
            _ => return self.fitted(ty, Content::Value(value), edit, scope),
        };
        self.fitted(ty, Content::Value(&spelt_out), edit, scope)
    }

    /// Writes a source that needs no more interpreting at this level, with the edit's parts.
    fn fitted(&mut self, ty: &Type, source: Content, edit: &Edit, scope: ConstantScope) -> Written {
        let refuse = |value| misfit(value, literal::takes(ty));
        match (ty, source) {
            (Type::List(list), _) => return self.list(ty, list, source, edit, scope),
            (Type::Message(schema), Content::Default | Content::Value(_)) => {
                return self.message(ty, schema, source, edit, scope);
            }
            (Type::Message(schema), _) if !edit.parts.is_empty() => {
                return self.message(ty, schema, source, edit, scope);
            }
            (_, Content::Encoded(buffer, ty, at)) => drop(self.copy(buffer, ty, at)),
            (Type::Primitive(primitive), Content::Default) => self.bits(*primitive, 0),
            (Type::Primitive(primitive), Content::Value(value)) => {
                self.bits(*primitive, primitive.bits(value).ok_or_else(|| refuse(value))?);
            }
            (Type::Text(_), Content::Default) => self.text(b""),
            (Type::Text(bound), Content::Value(value)) => {
                let text = value.as_str().ok_or_else(|| refuse(value))?;
                let most = bound.unwrap_or(u32::MAX as usize - 1);
                if text.len() > most {
                    return Err(misfit(value, format!("{ty} has at most {most} bytes")));
                }
                if text.contains('\0') {
                    return Err(misfit(value, "a string cannot contain a NUL"));
                }
                self.text(text.as_bytes());
            }
        }
        Ok(())
    }

    fn message(
        &mut self,
        ty: &Type,
        schema: &Schema,
        mut source: Content,
        edit: &Edit,
        scope: ConstantScope,
    ) -> Written {
        if let Content::Value(value) = source {
            check_field_names(ty, schema, value)?;
        }
        if schema.fields.is_empty() {
            self.cdr.push(0);
        }
        let scope = ConstantScope { owner: Some(schema), ..scope };
        for (position, field) in schema.fields.iter().enumerate() {
            let decoded;
            let part = match &mut source {
                Content::Default => None,
                Content::Value(Value::Struct(fields)) => {
                    fields.get(&*field.name).map(Content::Value)
                }
                Content::Value(message) => {
                    decoded = message.get(&[Step::Field(field.name.clone())])?;
                    Some(Content::Value(&decoded))
                }
                Content::Encoded(buffer, _, at) => {
                    let start = std::mem::replace(at, buffer.skip(&field.ty, *at));
                    Some(Content::Encoded(buffer, &field.ty, start))
                }
            };
            let default = field.default.as_ref().map_or(Content::Default, Content::Value);
            let (edit, start, filled) = (edit.part(position), self.cdr.len(), self.filled);
            self.part(&field.ty, part.unwrap_or(default), edit, scope)
                .map_err(|error| within(&field.name, error))?;
            if part.is_none() && edit.is_empty() {
                self.filled = filled + (self.cdr.len() - start);
            }
        }
        Ok(())
    }

    fn list(
        &mut self,
        ty: &Type,
        list: &List,
        source: Content,
        edit: &Edit,
        scope: ConstantScope,
    ) -> Written {
        let (given, mut at) = match source {
            Content::Default if matches!(list.length, Length::Exactly(_)) => {
                (list.length.most(), 0)
            }
            Content::Default => (0, 0),
            Content::Value(value) => {
                (value.item_count().ok_or_else(|| misfit(value, literal::takes(ty)))?, 0)
            }
            Content::Encoded(buffer, Type::List(other), at) => buffer.items(other, at),
            Content::Encoded(..) => unreachable!("only a list's bytes are copied into a list"),
        };
        let count = grown_length(ty, list, given, edit)?;
        if !matches!(list.length, Length::Exactly(_)) {
            self.bits(Primitive::UINT32, count as u64);
        }
        if let (Content::Encoded(buffer, ..), true) = (source, edit.parts.is_empty()) {
            self.copy_items(buffer, &list.item, at, count);
            return Ok(());
        }
        let start = self.cdr.len();
        for index in 0..count {
            let decoded;
            let item = match source {
                Content::Value(items) if index < given => {
                    decoded = items.get(&[Step::Index(index)])?;
                    Content::Value(&decoded)
                }
                Content::Encoded(buffer, ..) if index < given => {
                    let end = buffer.skip(&list.item, at);
                    Content::Encoded(buffer, &list.item, std::mem::replace(&mut at, end))
                }
                _ => Content::Default,
            };
            self.part(&list.item, item, edit.part(index), scope)
                .map_err(|error| within(index, error))?;
            if self.filled > MOST_FILLED {
                let cause = format!("its defaults would take over {} MiB", MOST_FILLED >> 20);
                return Err(does_not_fit(format!("a list of {count}"), cause));
            }
            if self.cdr.len() - start > MOST_FROM_VALUES && matches!(source, Content::Value(_)) {
                let cause = format!("its items would take over {} MiB", MOST_FROM_VALUES >> 20);
                return Err(does_not_fit(format!("a list of {count}"), cause));
            }
        }
        Ok(())
    }

    /// Copies the value at `at`, and gives its end there.
    fn copy(&mut self, from: &Buffer, ty: &Type, at: usize) -> usize {
        match ty {
            Type::Primitive(_) => self.copy_items(from, ty, at, 1),
            Type::Text(_) => {
                let (text, end) = from.text(at);
                self.text(text);
                end
            }
            Type::Message(schema) if schema.fields.is_empty() => {
                self.cdr.push(0);
                at + 1
            }
            Type::Message(schema) => {
                schema.fields.iter().fold(at, |at, field| self.copy(from, &field.ty, at))
            }
            Type::List(list) => {
                let (count, first) = from.items(list, at);
                if !matches!(list.length, Length::Exactly(_)) {
                    self.bits(Primitive::UINT32, count as u64);
                }
                self.copy_items(from, &list.item, first, count)
            }
        }
    }

    fn copy_items(&mut self, from: &Buffer, item: &Type, first: usize, count: usize) -> usize {
        // An empty list has no padding after its count.
        let (&Type::Primitive(primitive), 1..) = (item, count) else {
            return (0..count).fold(first, |at, _| self.copy(from, item, at));
        };
        self.align(primitive);
        let (start, length, copy_start) =
            (primitive.align(first), count * primitive.size, self.cdr.len());
        self.cdr.extend_from_slice(from.bytes(start, length));
        if from.is_big_endian() {
            self.cdr[copy_start..].chunks_exact_mut(primitive.size).for_each(<[u8]>::reverse);
        }
        start + length
    }

    fn align(&mut self, primitive: Primitive) {
        self.cdr.resize(HEADER_SIZE + primitive.align(self.cdr.len() - HEADER_SIZE), 0);
    }

    fn bits(&mut self, primitive: Primitive, bits: u64) {
        self.align(primitive);
        self.cdr.extend_from_slice(&bits.to_le_bytes()[..primitive.size]);
    }

    fn text(&mut self, text: &[u8]) {
        self.bits(Primitive::UINT32, text.len() as u64 + 1);
        self.cdr.extend_from_slice(text);
        self.cdr.push(0);
    }
}

fn from_yaw(yaw: &Value) -> Result<Value, FieldError> {
    let parsed = yaw.as_str().and_then(|text| Primitive::FLOAT64.parse(text));
    let radians = parsed.as_ref().unwrap_or(yaw).as_f64().filter(|radians| radians.is_finite());
    let refuse = || within("yaw", misfit(yaw, "a yaw is a finite number of radians"));
    radians.map(literal::from_yaw).ok_or_else(refuse)
}

/// A struct may leave fields out. A message of another type may not, or a point would pass for a
/// quaternion.
fn check_field_names(ty: &Type, schema: &Schema, value: &Value) -> Written {
    let names = value.field_names().ok_or_else(|| misfit(value, literal::takes(ty)))?;
    // BehaviorTree.CPP writes `__type` into JSON, which no field can be called.
    let unknown = names.iter().find(|name| **name != "__type" && schema.position(name).is_none());
    match (value, unknown) {
        (Value::Struct(_), Some(name)) => Err(ty.lacks(name)),
        (Value::Struct(_), None) => Ok(()),
        (_, None) if names.len() == schema.fields.len() => Ok(()),
        _ => Err(misfit(value, format!("{ty} has other fields"))),
    }
}

/// The length of a list of `given` items once it reaches every index that `edit` writes.
fn grown_length(ty: &Type, list: &List, given: usize, edit: &Edit) -> Result<usize, FieldError> {
    let most = list.length.most();
    let exact = matches!(list.length, Length::Exactly(_));
    let holds = || format!("{ty} has {} {most} items", if exact { "exactly" } else { "at most" });
    if given > most || (exact && given < most) {
        return Err(does_not_fit(format!("a list of {given}"), holds()));
    }
    let Some((&last, _)) = edit.parts.last_key_value().filter(|(last, _)| **last >= given) else {
        return Ok(given);
    };
    let gap = last - given - (edit.parts.range(given..).count() - 1);
    let widest_gap = LARGEST_GAP / list.item.weight();
    let cause = if last >= most {
        holds()
    } else if gap > widest_gap {
        format!("the list has {given} items, and a write may skip at most {widest_gap}")
    } else {
        return Ok(last + 1);
    };
    Err(does_not_fit(format!("an item {last}"), cause))
}

#[cold]
pub(super) fn misfit(value: &Value, cause: impl Display) -> FieldError {
    does_not_fit(value.describe(), cause.to_string())
}

/// The field is filled in as the error passes outwards.
fn does_not_fit(value: String, cause: String) -> FieldError {
    FieldError::DoesNotFit { field: String::new(), value, cause }
}

#[cold]
pub(super) fn within(step: impl Display, mut error: FieldError) -> FieldError {
    if let FieldError::DoesNotFit { field, .. } = &mut error {
        *field = format!("{step}.{field}").trim_matches('.').into();
    }
    error
}
