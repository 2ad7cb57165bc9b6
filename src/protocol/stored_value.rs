//! A value as recordings and state files hold it: JSON that gives the very same value back.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::engine::{Encoded, Result, Shape, Step, Value};
use crate::message::{Interfaces, Message};

/// A level takes up to three of JSON's, of which a reader allows 128.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields, expecting = "a stored value")]
pub(crate) enum StoredValue {
    /// As text, for the infinities and NaN that JSON lacks.
    Real(String),
    List(Vec<StoredValue>),
    Struct(BTreeMap<String, StoredValue>),
    /// By its fields and not its bytes, which a changed definition would misread.
    Message {
        #[serde(rename = "type")]
        type_name: String,
        fields: BTreeMap<String, StoredValue>,
    },
    #[serde(untagged)]
    Bool(bool),
    #[serde(untagged)]
    Int(i64),
    #[serde(untagged)]
    UInt(u64),
    #[serde(untagged)]
    Text(String),
}

/// A value that is converted only when it is written, and so not on the tick's thread. One that
/// cannot be stored is left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Option<SavedForm>", into = "Option<SavedForm>")]
pub(crate) enum SavedValue {
    Live(Value),
    Read(Option<SavedForm>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum SavedForm {
    /// A recording has the definitions, so a map or an image need not be spelt out.
    Message {
        #[serde(rename = "type")]
        type_name: String,
        #[serde(with = "::hex")]
        cdr: Vec<u8>,
    },
    Other(StoredValue),
}

impl From<Option<SavedForm>> for SavedValue {
    fn from(form: Option<SavedForm>) -> Self {
        SavedValue::Read(form)
    }
}

impl From<SavedValue> for Option<SavedForm> {
    fn from(saved: SavedValue) -> Self {
        match saved {
            SavedValue::Live(value) if let Some(message) = Message::of(&value) => {
                Some(SavedForm::Message {
                    type_name: message.schema().name().into(),
                    cdr: message.cdr().into(),
                })
            }
            SavedValue::Live(value) => StoredValue::of(&value).ok().map(SavedForm::Other),
            SavedValue::Read(form) => form,
        }
    }
}

impl SavedValue {
    pub fn of_message(message: &Message) -> Self {
        SavedValue::Live(message.clone().into())
    }

    /// About the memory that it holds on to.
    pub fn weight(&self) -> usize {
        fn of(value: &Value) -> usize {
            size_of::<Value>()
                + match value {
                    Value::Text(text) => text.len(),
                    Value::List(items) => items.iter().map(of).sum(),
                    Value::Struct(fields) => fields.values().map(of).sum(),
                    _ => Message::of(value).map_or(0, |message| message.cdr().len()),
                }
        }
        if let SavedValue::Live(value) = self { of(value) } else { 0 }
    }

    pub fn restore(self, interfaces: &Interfaces) -> Option<Value> {
        let restore = |form| match form {
            SavedForm::Message { type_name, cdr } => {
                Ok(Message::from_cdr(&interfaces.message(&type_name)?, cdr)?.into())
            }
            SavedForm::Other(stored) => stored.restore(interfaces),
        };
        restore(Option::from(self)?)
            .map_err(|cause| log::warn!("cannot restore a value: {cause}"))
            .ok()
    }

    pub fn restore_message(self, interfaces: &Interfaces) -> Option<Message> {
        Message::of(&self.restore(interfaces)?)
    }
}

impl StoredValue {
    pub fn of(value: &Value) -> Result<StoredValue> {
        StoredValue::at_depth(value, 0, false)
    }

    /// A message within another needs no type of its own.
    fn at_depth(value: &Value, depth: usize, is_in_message: bool) -> Result<StoredValue> {
        check_depth(depth)?;
        let inner = |value: &Value| StoredValue::at_depth(value, depth + 1, is_in_message);
        Ok(match value {
            Value::Bool(flag) => StoredValue::Bool(*flag),
            Value::Int(int) => StoredValue::Int(*int),
            Value::UInt(int) => StoredValue::UInt(*int),
            Value::Real(real) => StoredValue::Real(format!("{real:?}")),
            Value::Text(text) => StoredValue::Text(text.clone()),
            Value::List(items) => {
                StoredValue::List(items.iter().map(inner).collect::<Result<_>>()?)
            }
            Value::Struct(fields) => {
                let fields = fields.iter().map(|(name, value)| Ok((name.clone(), inner(value)?)));
                StoredValue::Struct(fields.collect::<Result<_>>()?)
            }
            Value::Message(Encoded(message)) => match message.shape() {
                Shape::Items(count) => {
                    let items = (0..count).map(|index| inner(&message.get(&[Step::Index(index)])?));
                    StoredValue::List(items.collect::<Result<_>>()?)
                }
                Shape::Fields(names) => {
                    let field = |name: &str| {
                        let value = message.get(&[Step::Field(name.into())])?;
                        Ok((name.into(), StoredValue::at_depth(&value, depth + 1, true)?))
                    };
                    let fields = names.into_iter().map(field).collect::<Result<_>>()?;
                    match is_in_message {
                        true => StoredValue::Struct(fields),
                        false => {
                            check_writable(value, &fields)?;
                            StoredValue::Message { type_name: message.type_name().into(), fields }
                        }
                    }
                }
            },
            Value::Custom(custom) => {
                return Err(format!("it holds a Rust value, {custom:?}").into());
            }
        })
    }

    /// Holds one that was read to the depth of those that are written.
    pub fn check_depth(&self) -> Result<()> {
        fn depth(stored: &StoredValue) -> usize {
            let deepest = match stored {
                StoredValue::List(items) => items.iter().map(depth).max(),
                StoredValue::Struct(fields) | StoredValue::Message { fields, .. } => {
                    fields.values().map(depth).max()
                }
                _ => None,
            };
            deepest.map_or(0, |deepest| deepest + 1)
        }
        check_depth(depth(self))
    }

    pub fn restore(&self, interfaces: &Interfaces) -> Result<Value> {
        Ok(match self {
            StoredValue::Bool(flag) => (*flag).into(),
            StoredValue::Int(int) => (*int).into(),
            StoredValue::UInt(int) => (*int).into(),
            StoredValue::Text(text) => text.as_str().into(),
            StoredValue::Real(text) => {
                Value::Real(text.parse().map_err(|_| format!("{text:?} is no real"))?)
            }
            StoredValue::List(items) => items
                .iter()
                .map(|item| item.restore(interfaces))
                .collect::<Result<Vec<_>>>()?
                .into(),
            StoredValue::Struct(fields) => restore_fields(fields, interfaces)?,
            StoredValue::Message { type_name, fields } => Message::from_value(
                &interfaces.message(type_name)?,
                &restore_fields(fields, interfaces)?,
            )?
            .into(),
        })
    }
}

fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(format!("it nests more than {MAX_DEPTH} deep").into());
    }
    Ok(())
}

fn restore_fields(
    fields: &BTreeMap<String, StoredValue>,
    interfaces: &Interfaces,
) -> Result<Value> {
    let fields =
        fields.iter().map(|(name, stored)| Ok((name.clone(), stored.restore(interfaces)?)));
    Ok(Value::Struct(Arc::new(fields.collect::<Result<_>>()?)))
}

/// A message from outside may have what no write accepts, such as a string past its bound. Stored,
/// it would keep the node from starting again.
fn check_writable(message: &Value, fields: &BTreeMap<String, StoredValue>) -> Result<()> {
    let Some(message) = Message::of(message) else { return Ok(()) };
    Message::from_value(message.schema(), &restore_fields(fields, &Interfaces::default())?)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_stored_only_if_it_can_be_restored() {
        let interfaces = Interfaces::default();
        interfaces.add_definitions("t/Tag", "string<=3 name");
        let stored = |name: &str| {
            let cdr =
                [&[0, 1, 0, 0, name.len() as u8 + 1, 0, 0, 0], name.as_bytes(), &[0]].concat();
            let tag = Message::from_cdr(&interfaces.message("t/Tag").unwrap(), cdr).unwrap();
            StoredValue::of(&vec![Value::from(tag)].into())
        };
        let restored = stored("abc").unwrap().restore(&interfaces).unwrap();
        assert_eq!(restored.to_string(), r#"[{"name":"abc"}]"#);
        assert!(stored("abcd").unwrap_err().to_string().contains("at most 3 bytes"));
        assert!(stored("a\0c").unwrap_err().to_string().contains("NUL"));
    }
}
