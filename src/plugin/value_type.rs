//! The types that a plugin's ports can have, and how a value becomes one of them.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::{PortType, PortValue, Result, Step, Value, convert, list_items};
use crate::message::{Interfaces, Message, Schema};

/// As deep as a value that a plugin writes.
const MAX_DEPTH: usize = 32;

/// A manifest spells it `bool`, `int`, `double`, `string`, `struct`, `any` or `pkg/msg/Type`, with
/// `[]` after it for a list.
#[derive(Clone)]
pub(super) enum ValueType {
    Bool,
    Int,
    Real,
    Text,
    Struct,
    Any,
    List(Box<ValueType>),
    Message(Arc<Schema>),
}

/// The type that a port gives to the entry that it names.
pub(super) fn port_type_named(spelling: &str) -> &'static PortType {
    match spelling {
        "bool" => PortType::of::<bool>(),
        "int" => PortType::of::<i64>(),
        "double" => PortType::of::<f64>(),
        "string" => PortType::of::<String>(),
        _ => PortType::of::<Value>(),
    }
}

impl ValueType {
    pub fn named(spelling: &str, interfaces: &Interfaces) -> Result<ValueType> {
        let item = spelling.trim_end_matches("[]");
        let depth = (spelling.len() - item.len()) / "[]".len();
        if depth > MAX_DEPTH {
            return Err(format!("a port's type nests more than {MAX_DEPTH} lists deep").into());
        }
        let item = match item {
            "bool" => ValueType::Bool,
            "int" => ValueType::Int,
            "double" => ValueType::Real,
            "string" => ValueType::Text,
            "struct" => ValueType::Struct,
            "any" => ValueType::Any,
            _ => ValueType::Message(interfaces.message(item)?),
        };
        Ok((0..depth).fold(item, |item, _| ValueType::List(Box::new(item))))
    }

    /// `value` as this type. Text is read as a literal, in which a stamp may be `now`.
    pub fn fit(&self, value: &Value, now: Duration) -> Result<Value> {
        let misfit = |wanted: &str| format!("{} is no {wanted}", value.describe());
        match (self, value) {
            (ValueType::Bool, _) => scalar::<bool>(value),
            (ValueType::Int, Value::UInt(_)) => Ok(value.clone()),
            (ValueType::Int, _) => scalar::<i64>(value),
            (ValueType::Real, _) => scalar::<f64>(value),
            (ValueType::Text, _) => scalar::<String>(value),
            (ValueType::Any, _) => plain(value),
            (ValueType::Message(schema), Value::Text(text)) => {
                Ok(schema.field(&[])?.literal(text)?.at(now))
            }
            (ValueType::Message(schema), _) => Ok(Message::from_value(schema, value)?.into()),
            (ValueType::Struct, Value::Text(text)) => {
                let json = text.trim_start().strip_prefix("json:").unwrap_or(text);
                match serde_json::from_str(json) {
                    Ok(fields @ Value::Struct(_)) => Ok(fields),
                    _ => Err(misfit(r#"JSON object such as `{"a": 1}`"#).into()),
                }
            }
            (ValueType::Struct, _) if value.field_names().is_some() => plain(value),
            (ValueType::Struct, _) => Err(misfit("struct").into()),
            (ValueType::List(_), Value::Text(text)) => {
                let items = match text.trim_start().strip_prefix("json:") {
                    Some(json) => serde_json::from_str::<Vec<Value>>(json)?,
                    None => list_items(text).map(Value::from).collect(),
                };
                self.fit(&items.into(), now)
            }
            (ValueType::List(item), _) if value.item_count().is_some() => {
                map_items(value, |part| item.fit(part, now))
            }
            (ValueType::List(_), _) => Err(misfit("list").into()),
        }
    }
}

fn scalar<T: PortValue>(value: &Value) -> Result<Value> {
    let misfit = |_| format!("{} is no {}", value.describe(), T::TYPE_NAME);
    Ok(convert::<T>(value).map_err(misfit)?.into_value())
}

/// The list of what `map` makes of each item, be they in a message or not.
pub(super) fn map_items(list: &Value, map: impl Fn(&Value) -> Result<Value>) -> Result<Value> {
    let item = |index| map(&*list.get(&[Step::Index(index)])?);
    Ok((0..list.item_count().unwrap_or(0)).map(item).collect::<Result<Vec<_>>>()?.into())
}

/// `value` with each message in it spelt out as a struct.
pub(super) fn plain(value: &Value) -> Result<Value> {
    if let Some(names) = value.field_names() {
        let field =
            |name: &str| Ok((name.into(), plain(&*value.get(&[Step::Field(name.into())])?)?));
        return Ok(Value::Struct(Arc::new(names.into_iter().map(field).collect::<Result<_>>()?)));
    }
    match value {
        Value::Custom(_) => Err(format!("{} cannot leave Rust", value.describe()).into()),
        Value::List(_) | Value::Message(_) => map_items(value, plain),
        _ => Ok(value.clone()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_of_endless_lists_is_refused() {
        let named =
            |depth| ValueType::named(&format!("int{}", "[]".repeat(depth)), &Interfaces::default());
        let nested = |leaf: Value| (0..32).fold(leaf, |item, _| vec![item].into());
        let fitted = named(32).unwrap().fit(&nested(7.0.into()), Duration::ZERO).unwrap();
        assert_eq!(format!("{fitted:?}"), format!("{:?}", nested(7.into())));
        for depth in [33, 1_000_000] {
            assert!(named(depth).err().unwrap().to_string().contains("more than 32 lists"));
        }
    }
}
