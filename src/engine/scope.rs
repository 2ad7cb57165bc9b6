//! From keys to slots. Each subtree instance has a scope, and all scopes share one list of slots.

use std::sync::Arc;

use foldhash::HashMap;

use serde::{Deserialize, Serialize};

use super::slots::SlotKind;
use super::{Blackboard, FieldPath, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ScopeId(pub(super) u32);

impl ScopeId {
    pub const ROOT: ScopeId = ScopeId(0);

    pub fn number(self) -> u32 {
        self.0
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Scope {
    /// Own entries and remapped keys alike.
    pub slots: HashMap<Arc<str>, Slot>,
    /// Where other keys are looked up, under `_autoremap`.
    pub shares_with: Option<ScopeId>,
    /// Version 4 keeps keys that begin with `_` from the parent; version 3 does not.
    pub shares_private_keys: bool,
}

impl Blackboard {
    pub(crate) fn add_scope(
        &mut self,
        shares_with: Option<ScopeId>,
        shares_private_keys: bool,
    ) -> ScopeId {
        self.scopes.push(Scope { slots: HashMap::default(), shares_with, shares_private_keys });
        ScopeId(self.scopes.len() as u32 - 1)
    }

    pub(crate) fn has_scope(&self, scope: ScopeId) -> bool {
        (scope.0 as usize) < self.scopes.len()
    }

    /// Makes `key` in `scope` another name for `slot`.
    pub(crate) fn remap(&mut self, scope: ScopeId, key: Arc<str>, slot: Slot) {
        self.scopes[scope.0 as usize].slots.insert(key, slot);
    }

    /// Gives `scope` an entry of its own, whatever its parent has.
    pub(crate) fn add_own(&mut self, scope: ScopeId, key: Arc<str>) -> Slot {
        let slot = self.add_slot(key.clone(), SlotKind::Missing, None);
        self.remap(scope, key, slot);
        slot
    }

    /// The slot of `key`, or the scope where the search ended and the key as that scope knows it.
    pub(super) fn search<'k>(
        &self,
        scope: ScopeId,
        key: &'k str,
    ) -> Result<Slot, (ScopeId, &'k str)> {
        let (mut id, key) = key.strip_prefix('@').map_or((scope, key), |key| (ScopeId::ROOT, key));
        loop {
            let scope = &self.scopes[id.0 as usize];
            if let Some(slot) = scope.slots.get(key) {
                return Ok(*slot);
            }
            let has_whole =
                || split_path(key).is_some_and(|(whole, _)| scope.slots.contains_key(whole));
            let is_private = key.starts_with('_') && !scope.shares_private_keys;
            match scope.shares_with {
                Some(parent) if !is_private && !has_whole() => id = parent,
                _ => return Err((id, key)),
            }
        }
    }

    /// The slot of `key`, if anything has named it.
    pub(crate) fn find(&self, scope: ScopeId, key: &str) -> Option<Slot> {
        self.search(scope, key).ok()
    }

    /// Each key that has a slot as seen from `scope`, in no order.
    pub(crate) fn visible_keys(&self, scope: ScopeId) -> impl Iterator<Item = (&Arc<str>, Slot)> {
        let scope_at = |id: ScopeId| &self.scopes[id.0 as usize];
        std::iter::successors(Some(scope), move |id| scope_at(*id).shares_with)
            .flat_map(move |id| &scope_at(id).slots)
            .filter(move |(key, slot)| self.find(scope, key) == Some(**slot))
            .map(|(key, slot)| (key, *slot))
    }

    /// Whether `key` is such as `a.b`, and something has named `a`.
    pub(crate) fn has_whole_of(&self, scope: ScopeId, key: &str) -> bool {
        split_path(key).is_some_and(|(whole, _)| self.find(scope, whole).is_some())
    }

    /// The slot of `key` as seen from `scope`, made where the search ends if there is none yet.
    pub(crate) fn resolve(&mut self, scope: ScopeId, key: &str) -> Slot {
        self.search(scope, key).unwrap_or_else(|(scope, key)| {
            let slot = self.add_own(scope, key.into());
            if let Some((whole, path)) = split_path(key) {
                let part_of = (self.resolve(scope, whole), FieldPath::from(path));
                self.about_mut(slot).part_of = Some(Box::new(part_of));
            }
            slot
        })
    }
}

/// `a.b.c` as `a` and `b.c`.
pub(super) fn split_path(key: &str) -> Option<(&str, &str)> {
    let dot = key.bytes().position(|byte| byte == b'.')?;
    Some((&key[..dot], &key[dot + 1..]))
        .filter(|(whole, path)| !whole.is_empty() && !path.is_empty())
}
