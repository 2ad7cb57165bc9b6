//! Every scope's entries, for viewers.

use std::sync::Arc;

use super::slots::SlotKind;
use super::{Blackboard, ScopeId, Stamp, Value};

/// An entry, under the scope that it belongs to and not those that it is remapped into.
pub(crate) struct OwnEntry {
    pub scope: ScopeId,
    pub key: Arc<str>,
    /// `None` while it is unset.
    pub held: Option<(Value, Stamp)>,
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
                    entries.push(OwnEntry { scope: ScopeId(index as u32), key: key.clone(), held });
                }
            }
        }
        entries
    }
}
