//! What a function of values is given.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::code::{Operand, keep};
use crate::engine::{Blackboard, Error, FieldPath, Result, Slot, Value};

pub(super) type Computation = fn(&mut CallArguments) -> Result<Operand>;

pub(super) struct CallArguments<'a> {
    pub function: &'static str,
    pub operands: &'a [Operand],
    pub blackboard: &'a mut Blackboard,
    /// Where a result that is no number goes.
    pub scratch: Slot,
    /// The paths that this call has parsed or found so far, by a text that stands for each.
    pub paths: &'a mut Vec<(String, FieldPath)>,
}

impl CallArguments<'_> {
    pub fn value(&self, position: usize) -> Result<Cow<'_, Value>> {
        Ok(self.operands[position].value(self.blackboard)?)
    }

    pub fn number(&self, position: usize) -> Result<f64> {
        self.value(position)?.as_f64().ok_or_else(|| self.unfit(position, "a number"))
    }

    pub fn text(&self, position: usize) -> Result<Cow<'_, str>> {
        match self.value(position)? {
            Cow::Borrowed(Value::Text(text)) => Ok(Cow::Borrowed(text)),
            Cow::Owned(Value::Text(text)) => Ok(Cow::Owned(text)),
            _ => Err(self.unfit(position, "text")),
        }
    }

    /// A list with its length.
    pub fn list(&self, position: usize) -> Result<(Cow<'_, Value>, usize)> {
        let list = self.value(position)?;
        list.item_count().map(|count| (list, count)).ok_or_else(|| self.unfit(position, "a list"))
    }

    pub fn index(&self, position: usize, range: RangeInclusive<usize>) -> Result<usize> {
        let index = self.value(position)?.as_i64().and_then(|index| usize::try_from(index).ok());
        index.filter(|index| range.contains(index)).ok_or_else(|| {
            self.unfit(position, &format!("an index from {} to {}", range.start(), range.end()))
        })
    }

    pub fn unfit(&self, position: usize, wanted: &str) -> Error {
        self.operands[position].unfit(self.blackboard, &format!("`{}`", self.function), wanted)
    }

    pub fn give(&mut self, value: Value) -> Result<Operand> {
        value.check_size()?;
        Ok(self.give_checked(value))
    }

    /// For a value that is known to be within the limits.
    pub fn give_checked(&mut self, value: Value) -> Operand {
        keep(value, self.scratch, self.blackboard)
    }
}

/// The path that `make` gives for `key`, made only once, so that a steady tick allocates nothing.
pub(super) fn cached<'a>(
    paths: &'a mut Vec<(String, FieldPath)>,
    key: &str,
    make: impl FnOnce() -> Option<FieldPath>,
) -> Option<&'a FieldPath> {
    const MOST: usize = 8;
    if !paths.iter().any(|(known, _)| known == key) {
        paths.truncate(MOST - 1);
        paths.push((key.into(), make()?));
    }
    paths.iter().find(|(known, _)| known == key).map(|(_, path)| path)
}
