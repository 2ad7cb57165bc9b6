//! One line of a `.msg`, `.srv` or `.action` file.

use std::sync::Arc;

use super::access::convert;
use super::error::DefinitionError;
use super::literal::ConstantScope;
use super::name::{InterfaceKind, TypeName, is_identifier};
use super::primitive::Primitive;
use super::schema::{Length, List, Type};
use crate::engine::{FieldError, Value, nearest};

/// A field or a constant.
pub(super) struct Member<'a> {
    pub base: Base,
    pub length: Option<Length>,
    pub name: &'a str,
    pub is_constant: bool,
    /// A constant's value or a field's default, as written. Empty if there is none.
    pub value: &'a str,
}

/// A type without its brackets.
pub(super) enum Base {
    Known(Type),
    Named(TypeName),
}

pub(super) fn is_separator(line: &str) -> bool {
    without_comment(line) == "---"
}

/// As in ROS, a `#` starts a comment even between quotes.
fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or(line).trim()
}

/// Reads a line of a file of `package`. A blank line or a comment gives `None`.
pub(super) fn line<'a>(
    line: &'a str,
    package: &str,
) -> Result<Option<Member<'a>>, DefinitionError> {
    let line = without_comment(line);
    // rosidl takes this before a member or on a line of its own, and sends the field as any other.
    let line = line.strip_prefix("@optional").map_or(line, str::trim_start);
    if line.is_empty() {
        return Ok(None);
    }
    if line.contains(char::REPLACEMENT_CHARACTER) {
        return Err(DefinitionError::NotUtf8);
    }
    let Some((type_text, rest)) = line.split_once(char::is_whitespace) else {
        return Err(DefinitionError::NoName(line.into()));
    };
    let rest = rest.trim_start();
    let name_end = rest.find(|c: char| c.is_whitespace() || c == '=').unwrap_or(rest.len());
    let (name, value) = (&rest[..name_end], rest[name_end..].trim_start());
    let (base, length) = match type_text.split_once('[') {
        Some((base, brackets)) => (base, Some(length(brackets)?)),
        None => (type_text, None),
    };
    let base = self::base(base, package)?;
    if !is_identifier(name) {
        return Err(DefinitionError::BadName(name.into()));
    }
    let constant = value.strip_prefix('=').map(str::trim_start);
    let (is_constant, value) = (constant.is_some(), constant.unwrap_or(value));
    if is_constant && (length.is_some() || matches!(base, Base::Named(_))) {
        return Err(DefinitionError::CompoundConstant(name.into()));
    }
    if !value.is_empty() && matches!(base, Base::Named(_)) {
        return Err(DefinitionError::MessageDefault(name.into()));
    }
    Ok(Some(Member { base, length, name, is_constant, value }))
}

fn base(text: &str, package: &str) -> Result<Base, DefinitionError> {
    if let Some(primitive) = Primitive::named(text) {
        return Ok(Base::Known(Type::Primitive(primitive)));
    }
    let name = match text.split_once("<=").map_or((text, None), |(a, b)| (a, Some(b))) {
        ("string", bound) => return Ok(Base::Known(Type::Text(bound.map(size).transpose()?))),
        ("wstring", _) => {
            return Err(DefinitionError::WideString);
        }
        ("time", None) => "builtin_interfaces/Time".into(),
        ("duration", None) => "builtin_interfaces/Duration".into(),
        _ if text.starts_with(char::is_uppercase) && !text.contains('/') => {
            format!("{package}/{text}")
        }
        _ => text.into(),
    };
    TypeName::parse(&name, InterfaceKind::Message).map(Base::Named).ok_or_else(|| {
        let nearest = match text {
            "float" | "double" => Some("float64"),
            "int" => Some("int32"),
            _ => nearest(text, Primitive::ALL.iter().map(|known| known.name).chain(["string"])),
        };
        DefinitionError::BadType { text: text.into(), nearest }
    })
}

/// Reads what follows a `[`.
fn length(brackets: &str) -> Result<Length, DefinitionError> {
    let inside = brackets.strip_suffix(']').ok_or(DefinitionError::UnclosedBracket)?;
    match inside.strip_prefix("<=") {
        Some(bound) => size(bound).map(Length::AtMost),
        None if inside.is_empty() => Ok(Length::Any),
        None => size(inside).map(Length::Exactly),
    }
}

fn size(text: &str) -> Result<usize, DefinitionError> {
    match text.parse::<u32>() {
        Ok(size @ 1..) => Ok(size as usize),
        _ => Err(DefinitionError::BadSize(text.into())),
    }
}

impl Member<'_> {
    /// The whole type, given that of the base.
    pub fn ty(&self, base: Type) -> Type {
        match self.length {
            Some(length) => Type::List(Arc::new(List { item: base, length })),
            None => base,
        }
    }

    /// The constant's value or the field's default, which is of type `ty`.
    pub fn value(&self, ty: &Type) -> Result<Value, DefinitionError> {
        convert(ty, &value(ty, self.value)?, ConstantScope::default(), self.name).map_err(|error| {
            match error {
                FieldError::DoesNotFit { value, cause, .. } => {
                    DefinitionError::DoesNotFit { value, cause }
                }
                other => DefinitionError::Field(other),
            }
        })
    }
}

fn value(ty: &Type, text: &str) -> Result<Value, DefinitionError> {
    match ty {
        Type::Primitive(primitive) => primitive
            .parse(text)
            .ok_or_else(|| DefinitionError::BadScalar { text: text.into(), primitive: *primitive }),
        Type::List(list) => {
            let inside = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
            let mut rest = inside.ok_or(DefinitionError::BadList)?.trim();
            let mut items = Vec::new();
            while !rest.is_empty() {
                let quoted_part = quoted_length(rest).unwrap_or(0);
                let end = rest[quoted_part..].find(',').map_or(rest.len(), |at| quoted_part + at);
                items.push(value(&list.item, rest[..end].trim_end())?);
                rest = rest.get(end + 1..).unwrap_or("").trim_start();
            }
            Ok(items.into())
        }
        _ => match quoted_length(text) {
            Some(length) if length == text.len() => {
                let (quote, inside) = (&text[..1], &text[1..length - 1]);
                Ok(inside.replace(&format!("\\{quote}"), quote).into())
            }
            Some(_) if text.ends_with(&text[..1]) => {
                Err(DefinitionError::UnescapedQuote(text.into()))
            }
            _ => Ok(text.into()),
        },
    }
}

/// The length of the quoted string that `text` starts with, quotes included.
fn quoted_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = *bytes.first().filter(|first| matches!(first, b'"' | b'\''))?;
    bytes.windows(2).position(|pair| pair[1] == quote && pair[0] != b'\\').map(|at| at + 2)
}
