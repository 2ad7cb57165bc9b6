//! Writing the blackboard from outside: `blackboard.<key>` parameters, and the page.

use std::collections::{BTreeSet, HashSet};

use crate::engine::{
    Blackboard, Kind, PortError, ScopeId, Slot, Step, Value, did_you_mean, nearest,
};

#[derive(Debug, thiserror::Error)]
pub(crate) enum EntryError {
    #[error("`{key}` is no key of an entry")]
    BadKey { key: String },
    #[error("{subject}`{key}` is {held}, so it cannot take {}", value.describe())]
    OtherType { subject: &'static str, key: String, held: &'static str, value: Value },
    #[error(transparent)]
    Write(#[from] PortError),
}

/// What a parameter may not change of an entry.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Boolean,
    Integer,
    Real,
    Text,
    List,
    Struct,
}

impl Family {
    fn of(value: &Value) -> Option<Family> {
        Some(match value {
            Value::Bool(_) => Family::Boolean,
            Value::Int(_) | Value::UInt(_) => Family::Integer,
            Value::Real(_) => Family::Real,
            Value::Text(_) => Family::Text,
            Value::Custom(_) => return None,
            _ if value.item_count().is_some() => Family::List,
            _ => Family::Struct,
        })
    }

    /// The family that the items of a list share, if it has any. Integers among reals count as reals.
    fn of_items(list: &Value) -> Option<Family> {
        let of_item = |index| Family::of(&*list.get(&[Step::Index(index)]).ok()?);
        (0..list.item_count()?).map(of_item).reduce(|one, other| match (one?, other?) {
            (Family::Integer, Family::Real) | (Family::Real, Family::Integer) => Some(Family::Real),
            (one, other) => (one == other).then_some(one),
        })?
    }

    fn declared(kind: Kind) -> Option<Family> {
        match kind {
            Kind::Bool => Some(Family::Boolean),
            Kind::Int => Some(Family::Integer),
            Kind::Real => Some(Family::Real),
            _ => None,
        }
    }

    /// An integer fits a real, and a whole real an integer.
    fn fit(self, value: &Value) -> Option<Value> {
        match (self, Family::of(value)?) {
            (Family::Real, Family::Integer) => value.as_f64().map(Value::Real),
            (Family::Integer, Family::Real) => value.as_i64().map(Value::Int),
            (wanted, found) => (wanted == found).then(|| value.clone()),
        }
    }

    fn noun(self) -> &'static str {
        ["a boolean", "an integer", "a real", "text", "a list", "a struct"][self as usize]
    }
}

/// `value` in the type that `key` has, or what it clashes with.
fn fit(blackboard: &Blackboard, slot: Slot, key: &str, value: &Value) -> Result<Value, EntryError> {
    let held = blackboard.value(slot).ok();
    let family = match &held {
        Some(held) => Family::of(held),
        None => blackboard.declared_type(slot).and_then(|declared| Family::declared(declared.kind)),
    };
    let fit_to = |family: Family, subject: &'static str, value: &Value| {
        family.fit(value).ok_or_else(|| EntryError::OtherType {
            subject,
            key: key.into(),
            held: family.noun(),
            value: value.clone(),
        })
    };
    match (family, held.as_deref().and_then(Family::of_items), value) {
        (_, Some(family), Value::List(items)) => {
            let items = items.iter().map(|item| fit_to(family, "an item of ", item));
            items.collect::<Result<Vec<_>, _>>().map(Value::from)
        }
        (Some(family), ..) => fit_to(family, "", value),
        (None, ..) => Ok(value.clone()),
    }
}

/// The dots in a key make a struct, unless an entry with that very key holds a value.
fn write(blackboard: &mut Blackboard, slot: Slot, value: Value) -> Result<(), PortError> {
    match blackboard.whole_of(slot).map(|(whole, path)| (whole, path.clone())) {
        Some((whole, path)) => blackboard.store_part(whole, &path, value),
        None => blackboard.store(slot, value).map(|()| blackboard.declare_as_held(slot)),
    }
}

fn check_key(key: &str) -> Result<(), EntryError> {
    if key.starts_with('@') || key.split('.').any(str::is_empty) {
        return Err(EntryError::BadKey { key: key.into() });
    }
    Ok(())
}

/// A live set, which keeps the type of what it replaces.
fn set(
    blackboard: &mut Blackboard,
    scope: ScopeId,
    key: &str,
    value: &Value,
) -> Result<(), EntryError> {
    check_key(key)?;
    let slot = blackboard.resolve(scope, key);
    let value = fit(blackboard, slot, key, value)?;
    Ok(write(blackboard, slot, value)?)
}

/// Sets entries by their dotted keys, all or none.
pub(super) fn set_all(
    blackboard: &mut Blackboard,
    scope: ScopeId,
    entries: &[(String, Value)],
) -> Result<(), EntryError> {
    let set_each = |blackboard: &mut _| {
        entries.iter().try_for_each(|(key, value)| set(blackboard, scope, key, value))
    };
    if entries.len() > 1 {
        set_each(&mut blackboard.clone())?;
    }
    set_each(blackboard)
}

/// A value given at the start, which wins over that of the config file, type and all.
pub(super) fn preset(
    blackboard: &mut Blackboard,
    key: &str,
    value: &Value,
) -> Result<(), EntryError> {
    check_key(key)?;
    set(blackboard, ScopeId::ROOT, key, value).or_else(|_| {
        blackboard.remove(key);
        let slot = blackboard.resolve(ScopeId::ROOT, key);
        Ok(write(blackboard, slot, value.clone())?)
    })
}

const MAX_SUGGESTIONS: usize = 20;

/// The entries that were set from outside to no use, each of which has had its warning.
#[derive(Default)]
pub(super) struct UnusedEntries(HashSet<String>);

impl UnusedEntries {
    /// `used` are the root keys that the trees name.
    pub fn warn_if_unused(&mut self, key: &str, used: &BTreeSet<String>) {
        let entry = key.split('.').next().unwrap_or(key);
        if !used.contains(key) && !used.contains(entry) && self.0.insert(entry.into()) {
            // Each suggestion is a pass over all keys.
            let candidates =
                used.iter().take(if self.0.len() <= MAX_SUGGESTIONS { usize::MAX } else { 0 });
            let similar = did_you_mean(nearest(entry, candidates.map(String::as_str)));
            log::warn!("no tree uses the entry `{entry}`{similar}");
        }
    }
}
