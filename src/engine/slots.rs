//! The blackboard by slot number: what ports and scripts use in a tick.
//!
//! Each access tries the common case inline, a value of the very type wanted, and leaves
//! conversions, field paths and errors to a function of their own.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;

use super::port_value::convert;
use super::spelling::Spelling;
use super::{Blackboard, FieldError, FieldPath, Kind, PortError, PortType, PortValue, Step, Value};

/// Names for numbers in scripts, literals and `Switch`: BehaviorTree.CPP's scripting enums.
pub(crate) type Constants = HashMap<String, Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot(pub(super) u32);

impl Slot {
    /// Takes the writes of outputs that name no entry.
    pub const NOWHERE: Slot = Slot(0);
}

/// What a tick touches of a slot.
#[derive(Clone, Debug, Default)]
pub(super) struct Cell {
    pub value: Option<Value>,
    pub writes: u64,
    pub written_at_ns: u64,
}

/// The rest of a slot.
#[derive(Clone, Debug)]
pub(super) struct About {
    pub name: Arc<str>,
    pub role: SlotKind,
    pub declared: Option<&'static PortType>,
    /// For a key such as `a.b`: where to look while the entry itself is unset.
    pub part_of: Option<Box<(Slot, FieldPath)>>,
    /// Whether a port or script of the loaded tree names it.
    pub used: bool,
    pub spelling: Option<Box<Spelling>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum SlotKind {
    Entry,
    /// Named by a script or a remap, but not created yet, or removed.
    Missing,
    /// A literal, or a script's scratch space.
    Private,
    /// A port that the XML does not give.
    Absent,
}

impl Blackboard {
    pub(super) fn add_slot(
        &mut self,
        name: Arc<str>,
        role: SlotKind,
        value: Option<Value>,
    ) -> Slot {
        self.cells.push(Cell { value, ..Cell::default() });
        self.about.push(About {
            name,
            role,
            declared: None,
            part_of: None,
            used: false,
            spelling: None,
        });
        Slot(self.cells.len() as u32 - 1)
    }

    /// It grows whenever a key is named for the first time.
    pub(crate) fn slot_count(&self) -> usize {
        self.cells.len()
    }

    /// What the slots of all scopes hold.
    pub(crate) fn held_values(&self) -> impl Iterator<Item = &Value> {
        self.cells.iter().filter_map(|cell| cell.value.as_ref())
    }

    /// A slot that no key names.
    pub(crate) fn add_private(&mut self, value: Option<Value>) -> Slot {
        self.add_slot(self.about(Slot::NOWHERE).name.clone(), SlotKind::Private, value)
    }

    /// A slot that one script alone knows by `name`.
    pub(crate) fn add_local(&mut self, name: &str) -> Slot {
        self.add_slot(name.into(), SlotKind::Private, None)
    }

    #[inline]
    pub(super) fn cell(&self, slot: Slot) -> &Cell {
        &self.cells[slot.0 as usize]
    }

    pub(super) fn about(&self, slot: Slot) -> &About {
        &self.about[slot.0 as usize]
    }

    pub(super) fn about_mut(&mut self, slot: Slot) -> &mut About {
        &mut self.about[slot.0 as usize]
    }

    pub(crate) fn name_of(&self, slot: Slot) -> &Arc<str> {
        &self.about(slot).name
    }

    pub(crate) fn declared_type(&self, slot: Slot) -> Option<&'static PortType> {
        self.about(slot).declared
    }

    /// Whether the entry has been created, be it unset.
    pub(crate) fn exists(&self, slot: Slot) -> bool {
        self.about(slot).role != SlotKind::Missing
    }

    /// The slot's own value. See [`Self::value`] for keys such as `a.b`.
    #[inline]
    pub(crate) fn held(&self, slot: Slot) -> Option<&Value> {
        self.cell(slot).value.as_ref()
    }

    /// The slot's own value, to change in place. A change to an entry needs [`Self::touch`].
    #[inline]
    pub(crate) fn held_mut(&mut self, slot: Slot) -> &mut Option<Value> {
        &mut self.cells[slot.0 as usize].value
    }

    /// Counts a write.
    #[inline]
    pub(crate) fn touch(&mut self, slot: Slot) {
        let cell = &mut self.cells[slot.0 as usize];
        cell.writes += 1;
        cell.written_at_ns = self.now_ns;
    }

    /// Changes the slot's own value in place. It counts as a write unless `change` gives `None`.
    #[inline(always)]
    pub(crate) fn overwrite<T>(
        &mut self,
        slot: Slot,
        change: impl FnOnce(&mut Value) -> Option<T>,
    ) -> Option<T> {
        let cell = &mut self.cells[slot.0 as usize];
        let outcome = change(cell.value.as_mut()?)?;
        (cell.writes, cell.written_at_ns) = (cell.writes + 1, self.now_ns);
        Some(outcome)
    }

    /// For a private slot: whether it has been written since the last call.
    pub(crate) fn forget_writes(&mut self, slot: Slot) -> bool {
        std::mem::take(&mut self.cells[slot.0 as usize].writes) > 0
    }

    /// The entry that `slot` is a part of, unless it holds a value of its own.
    pub(crate) fn whole_of(&self, slot: Slot) -> Option<(Slot, &FieldPath)> {
        let (whole, path) = self.about(slot).part_of.as_deref()?;
        self.held(slot).is_none().then_some((*whole, path))
    }

    /// The entry's value, or else the part of another entry that its key spells.
    pub(crate) fn value(&self, slot: Slot) -> Result<Cow<'_, Value>, PortError> {
        if let Some(value) = self.held(slot) {
            return Ok(Cow::Borrowed(value));
        }
        let name = self.name_of(slot).clone();
        match self.whole_of(slot) {
            Some((whole, path)) => self.part(whole, path),
            None if self.about(slot).role == SlotKind::Absent => {
                Err(PortError::Absent { port: name })
            }
            None => Err(PortError::Unset { key: name }),
        }
    }

    pub(crate) fn part(&self, whole: Slot, path: &[Step]) -> Result<Cow<'_, Value>, PortError> {
        match self.value(whole)? {
            Cow::Borrowed(value) => value.get(path),
            Cow::Owned(value) => value.get(path).map(|part| Cow::Owned(part.into_owned())),
        }
        .map_err(|cause| self.field_error(whole, cause))
    }

    #[inline]
    pub(crate) fn read_slot<T: PortValue>(&self, slot: Slot) -> Result<Cow<'_, T>, PortError> {
        match self.held(slot).and_then(T::peek) {
            Some(value) => Ok(value),
            None => self.read_converted(slot).map(Cow::Owned),
        }
    }

    #[inline]
    pub(crate) fn copy_slot<T: PortValue>(&self, slot: Slot) -> Result<T, PortError> {
        match self.held(slot).and_then(T::peek) {
            Some(value) => Ok(value.into_owned()),
            None => self.read_converted(slot),
        }
    }

    #[cold]
    #[inline(never)]
    fn read_converted<T: PortValue>(&self, slot: Slot) -> Result<T, PortError> {
        if let Some(Ok(spelt)) = self.spelling_for(slot, T::KIND).map(T::parse) {
            return Ok(spelt);
        }
        let value = self.value(slot)?;
        let named = self.constant_for(&value, T::KIND).unwrap_or(&value);
        convert(named).map_err(|cause| self.wrong_type(slot, &value, T::TYPE_NAME, cause))
    }

    /// The constant that `value` names, where a number is wanted.
    pub(super) fn constant_for(&self, value: &Value, wanted: Kind) -> Option<&Value> {
        let name = value.as_str().filter(|_| matches!(wanted, Kind::Int | Kind::Real))?;
        self.constants.get(name)
    }

    #[inline]
    pub(crate) fn write_slot<T: PortValue>(
        &mut self,
        slot: Slot,
        value: T,
    ) -> Result<(), PortError> {
        let cell = &mut self.cells[slot.0 as usize];
        let refused = match &mut cell.value {
            Some(held) => value.overwrite(held),
            None => Some(value),
        };
        match refused {
            Some(value) => self.write_converted(slot, value),
            None => {
                cell.writes += 1;
                cell.written_at_ns = self.now_ns;
                Ok(())
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn write_converted<T: PortValue>(&mut self, slot: Slot, value: T) -> Result<(), PortError> {
        if slot == Slot::NOWHERE {
            return Ok(());
        }
        if !matches!(T::KIND, Kind::Any | Kind::Text) && self.whole_of(slot).is_none() {
            self.about_mut(slot).declared.get_or_insert(PortType::of::<T>());
        }
        self.store(slot, value.into_value())
    }

    /// Writes text, into the entry's own buffer if it holds text already.
    #[inline]
    pub(crate) fn write_text(&mut self, slot: Slot, text: &str) -> Result<(), PortError> {
        match self.held_mut(slot) {
            Some(Value::Text(held)) => {
                text.clone_into(held);
                self.touch(slot);
                Ok(())
            }
            _ if slot == Slot::NOWHERE => Ok(()),
            _ => self.store(slot, text.into()),
        }
    }

    /// Writes the value of `source` to `target`, text into the buffer that is there.
    pub(crate) fn copy(&mut self, source: Slot, target: Slot) -> Result<(), PortError> {
        let cells = self.cells.get_disjoint_mut([source.0 as usize, target.0 as usize]);
        if let Ok([source_cell, target_cell]) = cells
            && let Some(Value::Text(text)) = &source_cell.value
            && let Some(Value::Text(held)) = &mut target_cell.value
        {
            held.clone_from(text);
            self.touch(target);
            return Ok(());
        }
        let value = self.value(source)?.into_owned();
        self.store(target, value)
    }

    /// Gives `target` the declared type of `source`, if `target` is yet to be created.
    pub(crate) fn inherit_type(&mut self, source: Slot, target: Slot) {
        if !self.exists(target) {
            self.about_mut(target).declared = self.declared_type(source);
        }
    }

    /// Writes `value` converted to the entry's type, or to the field that its key spells.
    pub(crate) fn store(&mut self, slot: Slot, value: Value) -> Result<(), PortError> {
        if slot == Slot::NOWHERE {
            return Ok(());
        }
        if let Some((whole, path)) = self.whole_of(slot)
            && let Ok(Value::List(_) | Value::Struct(_) | Value::Message(_)) =
                self.value(whole).as_deref()
        {
            return self.store_part(whole, &path.clone(), value);
        }
        let value = match self.declared_type(slot) {
            Some(declared) => self.fit(slot, declared, value)?,
            None => value,
        };
        self.replace(slot, value);
        Ok(())
    }

    fn fit(&self, slot: Slot, declared: &PortType, value: Value) -> Result<Value, PortError> {
        match (declared.kind, &value) {
            (Kind::Any | Kind::Text | Kind::Printable, _) => Ok(value),
            (Kind::List, Value::List(_) | Value::Message(_)) => Ok(value),
            (kind, _) => (declared.convert)(self.constant_for(&value, kind).unwrap_or(&value))
                .map_err(|cause| self.wrong_type(slot, &value, declared.name, cause)),
        }
    }

    /// Writes a part of an entry, which becomes a struct or a list if it was unset.
    pub(crate) fn store_part(
        &mut self,
        whole: Slot,
        path: &[Step],
        value: Value,
    ) -> Result<(), PortError> {
        if let Some((outer, outer_path)) = self.whole_of(whole) {
            let path: FieldPath = outer_path.iter().chain(path).cloned().collect();
            return self.store_part(outer, &path, value);
        }
        match self.held_mut(whole) {
            Some(held) => held.set(path, value).map(|()| self.touch(whole)),
            None => Value::holding(path, value).map(|value| self.replace(whole, value)),
        }
        .map_err(|cause| self.field_error(whole, cause))
    }

    /// Writes `value` as it is, creating the entry if need be.
    pub(crate) fn replace(&mut self, slot: Slot, value: Value) {
        let role = &mut self.about_mut(slot).role;
        if *role == SlotKind::Missing {
            *role = SlotKind::Entry;
        }
        *self.held_mut(slot) = Some(value);
        self.touch(slot);
    }

    /// Removes the entry with its type.
    pub(crate) fn remove_slot(&mut self, slot: Slot) -> Option<Value> {
        let about = self.about_mut(slot);
        (about.role, about.declared) = (SlotKind::Missing, None);
        self.held_mut(slot).take()
    }

    fn field_error(&self, slot: Slot, cause: FieldError) -> PortError {
        PortError::Field { key: self.name_of(slot).clone(), cause: Box::new(cause) }
    }

    pub(crate) fn wrong_type(
        &self,
        slot: Slot,
        value: &Value,
        wanted: &'static str,
        cause: Option<Box<str>>,
    ) -> PortError {
        let key = self.name_of(slot).clone();
        PortError::WrongType { key, value: value.describe(), wanted, cause }
    }
}
