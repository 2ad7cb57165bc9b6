//! What operators and functions agree on about values.

use std::ops::Range;

use crate::engine::{Blackboard, Result, Step, Value};

/// Numbers this close are equal.
pub(crate) const EPSILON: f64 = f32::EPSILON as f64;

/// The longest text that a script may build, so that `s += s` in a loop cannot take all memory.
const MAX_TEXT_BYTES: usize = 16 << 20;

#[inline(always)]
pub(super) fn are_close(left: f64, right: f64) -> bool {
    left == right || (left - right).abs() <= EPSILON
}

/// Text that is a number, a boolean or the name of a constant.
pub(crate) fn text_as_number(text: &str, blackboard: &Blackboard) -> Option<f64> {
    match text {
        "true" => Some(1.0),
        "false" => Some(0.0),
        _ => match blackboard.constants.get(text) {
            Some(constant) => constant.as_f64(),
            None => text.parse().ok(),
        },
    }
}

pub(super) fn check_length(text: &str) -> Result<()> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(format!("a text of {} bytes is past the limit of 16 MiB", text.len()).into());
    }
    Ok(())
}

/// As `==`, but values that cannot be compared are only unequal.
pub(super) fn are_equal(left: &Value, right: &Value, blackboard: &Blackboard) -> bool {
    let number =
        |value: &Value| value.as_f64().or_else(|| text_as_number(value.as_str()?, blackboard));
    match (left.as_f64().or(right.as_f64()), number(left).zip(number(right))) {
        (Some(_), Some((left, right))) => are_close(left, right),
        _ => left == right,
    }
}

/// Some items of a list of any kind, one in a message too.
pub(super) fn items(list: &Value, range: Range<usize>) -> impl Iterator<Item = Result<Value>> {
    range.map(|index| Ok(list.get(&[Step::Index(index)])?.into_owned()))
}
