//! Reading and assigning `a.b` and `a[i]`.

use std::cell::{Ref, RefCell};

use super::assign::{assign, combine};
use super::code::{Code, Operand, keep, read};
use super::syntax::Assign;
use crate::engine::{Blackboard, PortError, Result, ScopeId, Slot, Step, Value};

/// What a part is taken from.
pub(super) enum Whole {
    Entry(Slot),
    /// The entry whose name the code gives.
    Named(Code, ScopeId),
    /// With a slot to hold it.
    Value(Code, Slot),
}

/// A part of an entry or of a value.
pub(super) struct EntryPart {
    pub whole: Whole,
    /// The entry whose key is the very text `a.b`, which comes first if it holds a value.
    pub own_entry: Option<Slot>,
    /// The steps that `indexes` compute are written here before each use.
    pub path: RefCell<Vec<Step>>,
    pub indexes: Vec<(usize, Code)>,
    /// Where a value that is no number waits while it is used.
    pub scratch: Slot,
}

impl EntryPart {
    /// An entry that nothing has named is made only `for_writing`, and is otherwise the inner error.
    fn whole(
        &self,
        for_writing: bool,
        blackboard: &mut Blackboard,
    ) -> Result<Result<Slot, PortError>> {
        Ok(Ok(match &self.whole {
            Whole::Entry(slot) => *slot,
            Whole::Value(code, holder) => match code.operand(blackboard)? {
                Operand::Held(slot) => slot,
                small => {
                    *blackboard.held_mut(*holder) = Some(small.value(blackboard)?.into_owned());
                    *holder
                }
            },
            Whole::Named(code, scope) => {
                let name = code.operand(blackboard)?;
                let value = name.value(blackboard)?;
                let key = value.as_str().filter(|key| !key.trim_start_matches('@').is_empty());
                let key = key
                    .ok_or_else(|| name.unfit(blackboard, "`entry`", "an entry's name as text"))?;
                match blackboard.find(*scope, key) {
                    Some(slot) => slot,
                    None if for_writing || blackboard.has_whole_of(*scope, key) => {
                        let key = key.to_owned();
                        blackboard.resolve(*scope, &key)
                    }
                    None => return Ok(Err(PortError::Unset { key: key.into() })),
                }
            }
        }))
    }

    fn own_entry(&self, blackboard: &Blackboard) -> Option<Slot> {
        self.own_entry.filter(|slot| blackboard.held(*slot).is_some())
    }

    fn path(&self, blackboard: &mut Blackboard) -> Result<Ref<'_, Vec<Step>>> {
        for (position, index) in &self.indexes {
            let index = index.operand(blackboard)?;
            let value = index.value(blackboard)?;
            let step = &mut self.path.borrow_mut()[*position];
            match (value.as_str(), &*step) {
                (Some(name), Step::Field(last)) if **last == *name => {}
                (Some(name), _) => *step = Step::Field(name.into()),
                (None, _) => {
                    let position = value.as_i64().and_then(|int| int.try_into().ok());
                    let unfit = || {
                        index.unfit(blackboard, "`[]`", "a whole number from 0, or a field's name")
                    };
                    *step = Step::Index(position.ok_or_else(unfit)?);
                }
            }
        }
        Ok(self.path.borrow())
    }

    fn read_at(&self, whole: Slot, path: &[Step], blackboard: &mut Blackboard) -> Result<Operand> {
        if path.is_empty() {
            return read(whole, blackboard);
        }
        let value = blackboard.part(whole, path)?.into_owned();
        Ok(keep(value, self.scratch, blackboard))
    }

    /// The usual case, such as `odom.pose.pose`, without the detours of the others.
    #[inline(always)]
    fn field_of_message(&self, blackboard: &Blackboard) -> Option<Value> {
        let (Whole::Entry(slot), []) = (&self.whole, &*self.indexes) else { return None };
        let Value::Message(message) = blackboard.held(*slot)? else { return None };
        message.0.get(&self.path.borrow()).ok()
    }

    pub fn read(&self, blackboard: &mut Blackboard) -> Result<Operand> {
        match self.own_entry(blackboard) {
            Some(slot) => read(slot, blackboard),
            None if let Some(value) = self.field_of_message(blackboard) => {
                Ok(keep(value, self.scratch, blackboard))
            }
            None => {
                self.read_at(self.whole(false, blackboard)??, &self.path(blackboard)?, blackboard)
            }
        }
    }

    pub fn exists(&self, blackboard: &mut Blackboard) -> Result<bool> {
        let (whole, path) = (self.whole(false, blackboard)?, self.path(blackboard)?);
        Ok(self.own_entry(blackboard).is_some()
            || whole.is_ok_and(|whole| blackboard.part(whole, &path).is_ok()))
    }

    /// The entry whose stamp says how old this is.
    pub fn stamped(&self, blackboard: &mut Blackboard) -> Result<Option<Slot>> {
        Ok(self.own_entry(blackboard).or(self.whole(false, blackboard)?.ok()))
    }

    /// `joined` is where `+=` joins texts.
    pub fn assign(
        &self,
        operator: Assign,
        value: Operand,
        joined: Slot,
        blackboard: &mut Blackboard,
    ) -> Result<Operand> {
        let (whole, path) = (self.whole(true, blackboard)??, self.path(blackboard)?);
        let own_entry = self.own_entry(blackboard).or(path.is_empty().then_some(whole));
        let old = |blackboard: &mut Blackboard| match own_entry {
            Some(slot) => read(slot, blackboard),
            None => self.read_at(whole, &path, blackboard),
        };
        let value = match operator {
            Assign::Create => value,
            Assign::Existing => old(blackboard).map(|_| value)?,
            Assign::Compound(operator) => {
                combine(operator, old(blackboard)?, value, joined, blackboard)?
            }
        };
        if let Some(slot) = own_entry {
            return assign(slot, value, false, blackboard);
        }
        let new = value.value(blackboard)?.into_owned();
        // In `a[0] := a`, the write changes the slot that `value` is in.
        let has_parts = matches!(new, Value::List(_) | Value::Struct(_) | Value::Message(_));
        let value = if has_parts { keep(new.clone(), self.scratch, blackboard) } else { value };
        blackboard.store_part(whole, &path, new)?;
        Ok(value)
    }
}
