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
    let steps = match (value.item_count(), value.field_names()) {
        (Some(count), _) => {
            Vec::from_iter((0..count).filter(|_| count <= LONGEST_LIST).map(Step::Index))
        }
        (_, Some(names)) => {
            names.into_iter().filter(|name| *name != "stamp").map(Step::from).collect()
        }
        _ => return fields.push((path.into(), value.clone())),
    };
    for step in steps {
        let name = match &step {
            Step::Index(index) => index.to_string(),
            Step::Field(name) => name.to_string(),
        };
        if let Ok(part) = value.get(&[step]) {
            steady_fields(format!("{path}.{name}").trim_start_matches('.'), &part, fields);
        }
    }
}
