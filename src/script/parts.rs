//! Reading and assigning `a.b` and `a[i]`.

use std::cell::{Ref, RefCell};

use super::assign::{assign, combine};
use super::code::{Code, Operand, keep, read};
use super::syntax::Assign;
use crate::engine::{Blackboard, Result, Slot, Step};

/// A part of an entry.
pub(super) struct EntryPart {
    pub whole: Slot,
    /// The entry whose key is the very text `a.b`, which comes first if it holds a value.
    pub own_entry: Option<Slot>,
    /// The steps that `indexes` compute are written here before each use.
    pub path: RefCell<Vec<Step>>,
    pub indexes: Vec<(usize, Code)>,
    /// Where a value that is no number waits while it is used.
    pub scratch: Slot,
}

impl EntryPart {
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

    fn read_at(&self, path: &[Step], blackboard: &mut Blackboard) -> Result<Operand> {
        let value = blackboard.part(self.whole, path)?.into_owned();
        Ok(keep(value, self.scratch, blackboard))
    }

    pub fn read(&self, blackboard: &mut Blackboard) -> Result<Operand> {
        match self.own_entry(blackboard) {
            Some(slot) => read(slot, blackboard),
            None => self.read_at(&self.path(blackboard)?, blackboard),
        }
    }

    pub fn exists(&self, blackboard: &mut Blackboard) -> Result<bool> {
        let path = self.path(blackboard)?;
        Ok(self.own_entry(blackboard).is_some() || blackboard.part(self.whole, &path).is_ok())
    }

    /// The entry whose stamp says how old this is.
    pub fn stamped(&self, blackboard: &Blackboard) -> Slot {
        self.own_entry(blackboard).unwrap_or(self.whole)
    }

    /// `joined` is where `+=` joins texts.
    pub fn assign(
        &self,
        operator: Assign,
        value: Operand,
        joined: Slot,
        blackboard: &mut Blackboard,
    ) -> Result<Operand> {
        let own_entry = self.own_entry(blackboard);
        let path = self.path(blackboard)?;
        let old = |blackboard: &mut Blackboard| match own_entry {
            Some(slot) => read(slot, blackboard),
            None => self.read_at(&path, blackboard),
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
        blackboard.store_part(self.whole, &path, new)?;
        Ok(value)
    }
}
