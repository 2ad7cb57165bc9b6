//! The functions of texts.

use std::fmt::Write;
use std::io;
use std::sync::Arc;

use super::arguments::CallArguments;
use super::code::Operand;
use super::values::check_length;
use crate::engine::{Result, Value};

/// More than a real has to show.
const MAX_PRECISION: usize = 100;

pub(super) fn split(call: &mut CallArguments) -> Result<Operand> {
    let (text, separator) = (call.text(0)?, call.text(1)?);
    if separator.is_empty() {
        return Err(call.unfit(1, "a separator that is not empty"));
    }
    let parts = Value::limited_list(text.split(&*separator).map(|part| Ok(part.into())))?;
    Ok(call.give_checked(parts))
}

/// The text is built in the buffer of the last call.
pub(super) fn format(call: &mut CallArguments) -> Result<Operand> {
    let mut text = match call.blackboard.held_mut(call.scratch).take() {
        Some(Value::Text(text)) => text,
        _ => String::new(),
    };
    text.clear();
    let (pattern, given) = (call.text(0)?, call.operands.len() - 1);
    let unfit = |wanted: &str| call.unfit(0, wanted);
    let (mut rest, mut used) = (&*pattern, 0);
    while let Some(brace) = rest.find(['{', '}']) {
        text.push_str(&rest[..brace]);
        rest = &rest[brace..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            text.push_str(&rest[..1]);
            rest = &rest[2..];
            continue;
        }
        let (precision, after) = placeholder(rest).ok_or_else(|| {
            unfit("`{}` or one like `{:.2}` for each value, and `{{` or `}}` for a brace")
        })?;
        (rest, used) = (after, used + 1);
        if used <= given {
            append(call, used, precision, &mut text)?;
            check_length(&text)?;
        }
    }
    if used != given {
        return Err(unfit(&format!("a `{{}}` for each of its {given} values")));
    }
    text.push_str(rest);
    check_length(&text)?;
    call.give(text.into())
}

/// The digits that the placeholder at the start of `text` asks for, and what follows it.
fn placeholder(text: &str) -> Option<(Option<usize>, &str)> {
    let (inside, after) = text.strip_prefix('{')?.split_once('}')?;
    if inside.is_empty() {
        return Some((None, after));
    }
    let digits = inside.strip_prefix(":.")?;
    let digits = digits.strip_suffix('f').unwrap_or(digits).parse().ok();
    Some((Some(digits.filter(|digits| *digits <= MAX_PRECISION)?), after))
}

fn append(
    call: &CallArguments,
    position: usize,
    precision: Option<usize>,
    text: &mut String,
) -> Result<()> {
    Ok(match (&*call.value(position)?, precision) {
        (_, Some(digits)) => write!(text, "{:.digits$}", call.number(position)?),
        // Every operator gives a real, and `1 + 1` is to read as 2.
        (Value::Real(real), None) => write!(text, "{real}"),
        (Value::Int(int), None) => write!(text, "{int}"),
        (Value::Bool(flag), None) => write!(text, "{flag}"),
        (whole @ (Value::List(_) | Value::Struct(_)), None) => return append_json(whole, text),
        (other, None) => write!(text, "{other}"),
    }?)
}

/// Stops at the limit, since a short list of shared messages may spell out to gigabytes.
fn append_json(value: &Value, text: &mut String) -> Result<()> {
    struct Limited<'a>(&'a mut String);
    impl io::Write for Limited<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.push_str(str::from_utf8(bytes).map_err(io::Error::other)?);
            check_length(self.0).map(|()| bytes.len()).map_err(io::Error::other)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let start = text.len();
    if let Err(cause) = serde_json::to_writer(Limited(text), value) {
        check_length(text)?;
        // As a value displays.
        text.replace_range(start.., &format!("<{cause}>"));
    }
    Ok(())
}

pub(super) fn parse(call: &mut CallArguments) -> Result<Operand> {
    let json = serde_json::from_str(&call.text(0)?)
        .map_err(|cause| format!("{}: {cause}", call.unfit(0, "JSON")))?;
    let value =
        from_json(json).ok_or_else(|| call.unfit(0, "JSON in which only a field is `null`"))?;
    call.give(value)
}

/// A field that is `null` is left out, for `has` to tell.
fn from_json(json: serde_json::Value) -> Option<Value> {
    Some(match json {
        serde_json::Value::Array(items) => {
            items.into_iter().map(from_json).collect::<Option<Vec<_>>>()?.into()
        }
        serde_json::Value::Object(fields) => {
            let given = fields.into_iter().filter(|(_, field)| !field.is_null());
            Value::Struct(Arc::new(
                given
                    .map(|(name, field)| Some((name, from_json(field)?)))
                    .collect::<Option<_>>()?,
            ))
        }
        scalar => serde_json::from_value(scalar).ok()?,
    })
}
