//! Values to and from JSON, YAML and the like.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::ser::{Error as _, SerializeMap, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Encoded, Shape, Step, Value};

/// A message is written as its fields, and a custom value as its type's name in angle brackets.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Bool(flag) => flag.serialize(serializer),
            Value::Int(int) => int.serialize(serializer),
            Value::UInt(int) => int.serialize(serializer),
            Value::Real(real) => real.serialize(serializer),
            Value::Text(text) => text.serialize(serializer),
            Value::List(items) => items.serialize(serializer),
            Value::Struct(fields) => fields.serialize(serializer),
            Value::Custom(custom) => serializer.collect_str(&format_args!("{custom:?}")),
            Value::Message(Encoded(message)) => {
                let part = |step| message.get(&[step]).map_err(S::Error::custom);
                match message.shape() {
                    Shape::Items(count) => {
                        let mut items = serializer.serialize_seq(Some(count))?;
                        for index in 0..count {
                            items.serialize_element(&part(Step::Index(index))?)?;
                        }
                        items.end()
                    }
                    Shape::Fields(names) => {
                        let mut fields = serializer.serialize_map(Some(names.len()))?;
                        for name in names {
                            fields.serialize_entry(name, &part(Step::Field(name.into()))?)?;
                        }
                        fields.end()
                    }
                }
            }
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a boolean, number, text, list or mapping")
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, int: i64) -> Result<Value, E> {
        Ok(int.into())
    }

    fn visit_u64<E>(self, int: u64) -> Result<Value, E> {
        Ok(int.into())
    }

    fn visit_f64<E>(self, real: f64) -> Result<Value, E> {
        Ok(real.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = source.next_element()? {
            items.push(item);
        }
        Ok(Value::List(Arc::new(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut fields = BTreeMap::new();
        while let Some(name) = source.next_key::<String>()? {
            if fields.contains_key(&name) {
                return Err(de::Error::custom(format_args!("the key `{name}` is given twice")));
            }
            fields.insert(name, source.next_value()?);
        }
        Ok(Value::Struct(Arc::new(fields)))
    }
}

/// Text as it is, a real with `inf` and `NaN` spelt out, and everything else as JSON would have it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Text(text) => f.write_str(text),
            Value::Real(real) => write!(f, "{real:?}"),
            Value::Custom(custom) => write!(f, "{custom:?}"),
            _ => match serde_json::to_string(self) {
                Ok(json) => f.write_str(&json),
                Err(error) => write!(f, "<{error}>"),
            },
        }
    }
}
