//! The one pass that holds foreign bytes against a type. All later reads rely on it.

use super::primitive::Primitive;
use super::schema::{Length, List, Type};
use crate::engine::FieldError;

pub(super) const HEADER_SIZE: usize = 4;

/// Checks the counts and lengths of a serialized value of type `ty`, which is enough to find every
/// field. Gives its length without trailing padding.
pub(super) fn check(ty: &Type, cdr: &[u8]) -> Result<usize, FieldError> {
    let malformed = |cause| FieldError::Malformed { type_name: ty.to_string(), cause };
    let (big_endian, body) = match cdr {
        [0, order @ (0 | 1), _, _, body @ ..] => (*order == 0, body),
        [a, b, _, _, ..] => {
            return Err(malformed(format!("it starts with {a:02x} {b:02x}, and is not plain CDR")));
        }
        _ => return Err(malformed(format!("{} bytes are too few for a header", cdr.len()))),
    };
    let mut checker = Checker { body, big_endian, empty_lists: 0 };
    let end = checker.value(ty, 0).map_err(|fault| malformed(fault.into_words()))?;
    // When Fast DDS sizes its buffer it counts padding for empty lists, which it then omits.
    let (left, padding) = (body.len() - end, 7 + 8 * checker.empty_lists);
    if left > padding {
        return Err(malformed(format!("{left} bytes are left after its last field")));
    }
    Ok(HEADER_SIZE + end)
}

struct Checker<'a> {
    body: &'a [u8],
    big_endian: bool,
    empty_lists: usize,
}

struct CdrError {
    /// Innermost first.
    path: Vec<String>,
    cause: String,
}

impl CdrError {
    #[cold]
    fn new(cause: impl Into<String>) -> Box<CdrError> {
        Box::new(CdrError { path: Vec::new(), cause: cause.into() })
    }

    #[cold]
    fn within(mut self: Box<Self>, step: impl ToString) -> Box<CdrError> {
        self.path.push(step.to_string());
        self
    }

    fn into_words(mut self) -> String {
        self.path.reverse();
        match self.path.as_slice() {
            [] => format!("it {}", self.cause),
            path => format!("field `{}` {}", path.join("."), self.cause),
        }
    }
}

type Checked<T> = Result<T, Box<CdrError>>;

impl Checker<'_> {
    /// Gives the end of the value at `at`.
    fn value(&mut self, ty: &Type, at: usize) -> Checked<usize> {
        if let Some(end) = self.within_body(ty.fixed_end(at)) {
            return Ok(end);
        }
        match ty {
            Type::Primitive(primitive) => {
                let start = primitive.align(at);
                self.bytes(start, primitive.size).map(|_| start + primitive.size)
            }
            Type::Text(_) => self.text(at),
            Type::Message(schema) if schema.fields.is_empty() => self.bytes(at, 1).map(|_| at + 1),
            Type::Message(schema) => schema.fields.iter().try_fold(at, |at, field| {
                self.value(&field.ty, at).map_err(|fault| fault.within(&field.name))
            }),
            Type::List(list) => self.list(list, at),
        }
    }

    /// A value of fixed size needs no closer look, unless that is to find the field that is cut.
    fn within_body(&self, end: Option<usize>) -> Option<usize> {
        end.filter(|&end| end <= self.body.len())
    }

    fn list(&mut self, list: &List, at: usize) -> Checked<usize> {
        let (count, first) = match list.length {
            Length::Exactly(count) => (count, at),
            _ => self.count(at)?,
        };
        if count > list.length.most() {
            let most = list.length.most();
            return Err(CdrError::new(format!("has {count} items, and may have {most}")));
        }
        self.empty_lists += usize::from(count == 0);
        if let Some(end) = self.within_body(list.item.fixed_run_end(first, count)) {
            return Ok(end);
        }
        let left = self.body.len() - first;
        if count > left {
            return Err(CdrError::new(format!(
                "has {count} items, but only {left} bytes are left"
            )));
        }
        (0..count).try_fold(first, |at, index| {
            self.value(&list.item, at).map_err(|fault| fault.within(index))
        })
    }

    fn text(&self, at: usize) -> Checked<usize> {
        let (length, start) = self.count(at)?;
        match self.bytes(start, length)? {
            [.., 0] | [] => Ok(start + length),
            _ => Err(CdrError::new("does not end with a NUL")),
        }
    }

    /// The count at `at`, and where it ends.
    fn count(&self, at: usize) -> Checked<(usize, usize)> {
        let start = Primitive::UINT32.align(at);
        Ok((number(self.bytes(start, 4)?, self.big_endian) as usize, start + 4))
    }

    fn bytes(&self, start: usize, length: usize) -> Checked<&[u8]> {
        self.body.get(start..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            CdrError::new(format!("runs past the end, at {} bytes", HEADER_SIZE + self.body.len()))
        })
    }
}

/// Up to eight bytes as a number.
#[inline]
pub(super) fn number(bytes: &[u8], big_endian: bool) -> u64 {
    let push = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
    match *bytes {
        _ if big_endian => bytes.iter().fold(0, push),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes.iter().rev().fold(0, push),
    }
}
