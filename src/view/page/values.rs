//! The values on the page. A frame has only the start of a long one, and the rest comes on demand.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use serde::Serialize;

use crate::engine::Value;

/// How much of a value's text is in a frame.
const START_BYTES: usize = 2000;
/// How much of it can be had at all.
pub(crate) const WHOLE_BYTES: usize = 32 << 20;

#[derive(Clone, PartialEq, Serialize)]
pub(super) struct ShownValue {
    value: Arc<str>,
    /// If it is cut short: its place, a dot, and a number that changes with the value.
    #[serde(skip_serializing_if = "Option::is_none")]
    more: Option<Arc<str>>,
}

struct LongValue {
    value: Value,
    shown: ShownValue,
    is_in_frame: bool,
    is_given: bool,
}

/// The long values of the latest frame, by their places.
#[derive(Default)]
pub(crate) struct LongValues {
    by_place: HashMap<u64, LongValue>,
    count: u64,
}

impl LongValues {
    /// `place` tells it from the frame's other values.
    pub(super) fn show(&mut self, place: impl Hash, value: &Value) -> ShownValue {
        let place = FixedState::default().hash_one(place);
        if let Some(known) = self.by_place.get_mut(&place).filter(|it| is_same(&it.value, value)) {
            known.is_in_frame = true;
            return known.shown.clone();
        }
        let (text, is_whole) = value.abridged_to(START_BYTES);
        let mut shown = ShownValue { value: text.into(), more: None };
        if !is_whole {
            self.count += 1;
            shown.more = Some(format!("{place}.{}", self.count).into());
            let long = LongValue {
                value: value.clone(),
                shown: shown.clone(),
                is_in_frame: true,
                is_given: false,
            };
            self.by_place.insert(place, long);
        }
        shown
    }

    pub(super) fn end_frame(&mut self) {
        self.by_place.retain(|_, long| std::mem::take(&mut long.is_in_frame));
    }

    /// What is now at the place that `more` names.
    pub fn find(&self, more: &str) -> Option<Value> {
        let place = more.split('.').next()?.parse().ok()?;
        Some(self.by_place.get(&place)?.value.clone())
    }

    /// Those that this has not given before, each by its `more`, for as long as `room` lasts.
    pub(super) fn give_whole(&mut self, mut room: usize) -> Vec<(Arc<str>, String)> {
        let mut waiting = Vec::from_iter(self.by_place.values_mut().filter(|long| !long.is_given));
        waiting.sort_by_key(|long| long.shown.more.clone());
        let texts = waiting.into_iter().map_while(|long| {
            let more = long.shown.more.clone().filter(|_| room > 0)?;
            let (text, _) = long.value.abridged_to(WHOLE_BYTES);
            (room, long.is_given) = (room.saturating_sub(text.len()), true);
            Some((more, text))
        });
        texts.collect()
    }
}

/// What is shared cannot have changed while a copy was kept, so no part need be read.
fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::List(one), Value::List(other)) => Arc::ptr_eq(one, other),
        (Value::Struct(one), Value::Struct(other)) => Arc::ptr_eq(one, other),
        (Value::Message(one), Value::Message(other)) => Arc::ptr_eq(&one.0, &other.0),
        _ => one.as_str().is_some() && one == other,
    }
}
