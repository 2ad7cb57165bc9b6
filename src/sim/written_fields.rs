//! The fields of a message that are worth writing into a test.

use std::collections::BTreeMap;

use crate::engine::{Step, Value};
use crate::message::Message;

/// Longer lists are left out of what is expected.
const LONGEST_LIST: usize = 8;

/// The fields that differ from their defaults, if any does.
pub(super) fn without_defaults(message: Message) -> Option<Value> {
    fn differing(value: Value, default: Option<Value>) -> Option<Value> {
        let part =
            |whole: &Value, step: Step| whole.get(&[step]).ok().map(|part| part.into_owned());
        if default.as_ref() == Some(&value) {
            return None;
        }
        if let Some(count) = value.item_count() {
            let item = |index: usize| {
                let item = part(&value, Step::Index(index))?;
                Some(Message::of(&item).map_or(item, |it| {
                    without_defaults(it).unwrap_or(Value::Struct(Default::default()))
                }))
            };
            return Some(Vec::from_iter((0..count).filter_map(item)).into());
        }
        let Some(names) = value.field_names() else { return Some(value) };
        let field = |name: &str| {
            let default = default.as_ref().and_then(|default| part(default, name.into()));
            Some((name.to_owned(), differing(part(&value, name.into())?, default)?))
        };
        Some(Value::Struct(BTreeMap::from_iter(names.into_iter().filter_map(field)).into()))
    }
    let default = Message::default(message.schema()).into();
    differing(message.into(), Some(default))
}

pub(super) fn value_count(value: &Value) -> usize {
    match value {
        Value::List(items) => items.iter().map(value_count).sum::<usize>() + 1,
        Value::Struct(fields) => fields.values().map(value_count).sum::<usize>() + 1,
        _ => 1,
    }
}

/// By their paths, the fields that another run would give alike.
pub(super) fn steady_fields(path: &str, value: &Value, fields: &mut Vec<(String, Value)>) {
    let below = |step: &dyn std::fmt::Display| {
        format!("{path}{}{step}", if path.is_empty() { "" } else { "." })
    };
    match value {
        Value::Struct(parts) => {
            let timeless = parts.iter().filter(|(name, _)| *name != "stamp");
            timeless.for_each(|(name, part)| steady_fields(&below(name), part, fields));
        }
        Value::List(items) if items.len() > LONGEST_LIST => {}
        Value::List(items) => items
            .iter()
            .zip(0..)
            .for_each(|(item, index)| steady_fields(&below(&index), item, fields)),
        _ => fields.push((path.into(), value.clone())),
    }
}
