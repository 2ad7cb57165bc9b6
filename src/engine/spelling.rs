//! A subtree's literal, such as `007`, is a number to scripts and is as it was written to ports.
//! That lasts until its entry is written.

use std::borrow::Cow;

use super::{Blackboard, Kind, PortError, PortType, Slot, Value};

#[derive(Clone, Debug)]
pub(super) struct Spelling {
    text: Box<str>,
    /// The entry's count of writes, for as long as it holds what the text spells.
    writes: u64,
}

impl Blackboard {
    /// Notes how the number that `slot` has just been given was written.
    pub(crate) fn spell(&mut self, slot: Slot, text: &str) {
        if matches!(self.held(slot), Some(Value::Int(_) | Value::Real(_))) {
            let spelling = Spelling { text: text.into(), writes: self.cell(slot).writes };
            self.about_mut(slot).spelling = Some(Box::new(spelling));
        }
    }

    pub(crate) fn spelling(&self, slot: Slot) -> Option<&str> {
        let spelling = self.about(slot).spelling.as_deref()?;
        (spelling.writes == self.cell(slot).writes && self.held(slot).is_some())
            .then_some(&spelling.text)
    }

    /// The spelling, for a port that does not take the number itself.
    pub(super) fn spelling_for(&self, slot: Slot, wanted: Kind) -> Option<&str> {
        self.spelling(slot).filter(|_| !matches!(wanted, Kind::Int | Kind::Real))
    }

    /// For after `target` has been given the value of `source`.
    pub(crate) fn copy_spelling(&mut self, source: Slot, target: Slot) {
        let writes = self.cell(target).writes;
        let Some(text) = self.spelling(source) else { return };
        let is_known =
            self.about(target).spelling.as_ref().is_some_and(|known| *known.text == *text);
        match (is_known, self.held(source) == self.held(target)) {
            (true, true) => {
                self.about_mut(target).spelling.iter_mut().for_each(|known| known.writes = writes)
            }
            (false, true) => self.spell(target, &String::from(text)),
            (_, false) => {}
        }
    }

    /// The value as text, for a name or a key.
    pub(crate) fn as_text(&self, slot: Slot) -> Result<Cow<'_, str>, PortError> {
        Ok(match (self.spelling(slot), self.value(slot)?) {
            (Some(text), _) => text.into(),
            (None, Cow::Borrowed(Value::Text(text))) => text.into(),
            (None, value) => match *value {
                Value::Real(real) => real.to_string().into(),
                _ => value.to_string().into(),
            },
        })
    }

    /// The value as a port of that type reads it.
    pub(crate) fn value_as(&self, slot: Slot, wanted: &PortType) -> Result<Value, PortError> {
        let spelt = self.spelling_for(slot, wanted.kind).filter(|_| wanted.kind != Kind::Any);
        if let Some(Ok(value)) = spelt.map(|text| (wanted.convert)(&text.into())) {
            return Ok(value);
        }
        let value = self.value(slot)?;
        (wanted.convert)(self.constant_for(&value, wanted.kind).unwrap_or(&value))
            .map_err(|cause| self.wrong_type(slot, &value, wanted.name, cause))
    }
}
