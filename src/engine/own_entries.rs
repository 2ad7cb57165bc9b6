//! Every scope's entries, for viewers and checkpoints.

use std::sync::Arc;

use super::slots::{Cell, SlotKind};
use super::{Blackboard, ScopeId, Stamp, Value};

/// An entry, under the scope that it belongs to and not those that it is remapped into.
pub(crate) struct OwnEntry {
    pub scope: ScopeId,
    pub key: Arc<str>,
    /// `None` while it is unset.
    pub held: Option<(Value, Stamp)>,
    /// Whether writes convert to the type that it has.
    pub is_typed: bool,
}

impl Blackboard {
    /// In no order.
    pub(crate) fn own_entries(&self) -> Vec<OwnEntry> {
        // A scope is made after those that it borrows from, so the first to name a slot owns it.
        let mut is_owned = vec![false; self.cells.len()];
        let mut entries = Vec::new();
        for (index, scope) in self.scopes.iter().enumerate() {
            for (key, &slot) in &scope.slots {
                let is_borrowed = std::mem::replace(&mut is_owned[slot.0 as usize], true);
                if !is_borrowed && self.about(slot).role == SlotKind::Entry {
                    let held = self.held(slot).cloned().zip(self.stamp_of(slot));
                    let is_typed = self.declared_type(slot).is_some();
                    entries.push(OwnEntry {
                        scope: ScopeId(index as u32),
                        key: key.clone(),
                        held,
                        is_typed,
                    });
                }
            }
        }
        entries
    }

    /// Makes these its entries, as [`Self::own_entries`] gave them of a blackboard like it.
    pub(crate) fn restore_own_entries(&mut self, entries: impl Iterator<Item = OwnEntry>) {
        for OwnEntry { scope, key, .. } in
            self.own_entries().into_iter().filter(|old| old.held.is_some())
        {
            let slot = self.resolve(scope, &key);
            (self.cells[slot.0 as usize], self.about_mut(slot).role) =
                (Cell::default(), SlotKind::Missing);
        }
        let scope_count = self.scopes.len();
        for OwnEntry { scope, key, held, is_typed } in
            entries.filter(|entry| (entry.scope.0 as usize) < scope_count)
        {
            let slot = self.resolve(scope, &key);
            self.about_mut(slot).role = SlotKind::Entry;
            if let Some((value, Stamp { time, writes })) = held {
                self.cells[slot.0 as usize] =
                    Cell { value: Some(value), writes, written_at_ns: time.as_nanos() as u64 };
            }
            if is_typed {
                self.declare_as_held(slot);
            }
        }
    }
}
