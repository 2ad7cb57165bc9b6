//! Writes to many paths, sorted into a tree so that one pass over a message applies them all.

use std::collections::BTreeMap;

use super::schema::{Component, Type};
use crate::engine::{FieldError, Step, Value};

/// What changes in one part of a message. `whole` applies first, then `yaw` or `parts`.
#[derive(Default)]
pub(super) struct Edit<'a> {
    pub whole: Option<&'a Value>,
    pub yaw: Option<&'a Value>,
    /// By the position of the field or item.
    pub parts: BTreeMap<usize, Edit<'a>>,
}

pub(super) static UNCHANGED: Edit = Edit { whole: None, yaw: None, parts: BTreeMap::new() };

impl<'a> Edit<'a> {
    /// Notes a write to `path` inside a value of type `ty`. The last write to one path wins.
    pub fn add(&mut self, ty: &Type, path: &[Step], value: &'a Value) -> Result<(), FieldError> {
        let Some((step, rest)) = path.split_first() else {
            self.whole = Some(value);
            return Ok(());
        };
        match ty.part(step)? {
            Component::Field(schema, position) => self.parts.entry(position).or_default().add(
                &schema.fields[position].ty,
                rest,
                value,
            ),
            Component::Item(list, index) => {
                self.parts.entry(index).or_default().add(&list.item, rest, value)
            }
            Component::Yaw => match rest.first() {
                Some(further) => Err(Type::YAW.lacks(&further.to_string())),
                None => {
                    self.yaw = Some(value);
                    Ok(())
                }
            },
        }
    }

    pub fn part(&self, position: usize) -> &Edit<'a> {
        self.parts.get(&position).unwrap_or(&UNCHANGED)
    }

    pub fn is_empty(&self) -> bool {
        self.whole.is_none() && self.yaw.is_none() && self.parts.is_empty()
    }
}
