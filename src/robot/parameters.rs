//! Writing the root blackboard from outside: `blackboard.<key>` parameters.

use crate::engine::{Blackboard, FieldPath, Kind, PortError, ScopeId, Value};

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

fn family_at(blackboard: &mut Blackboard, key: &str) -> Option<Family> {
    match blackboard.get::<Value>(key) {
        Ok(held) => Family::of(&held),
        Err(_) => {
            let slot = blackboard.resolve(ScopeId::ROOT, key);
            Family::declared(blackboard.declared_type(slot)?.kind)
        }
    }
}

/// Writes `key`, whose dots make a struct, unless an entry with that very key holds a value.
fn write(blackboard: &mut Blackboard, key: &str, value: Value) -> Result<(), PortError> {
    let slot = blackboard.resolve(ScopeId::ROOT, key);
    match blackboard.whole_of(slot).map(|(whole, path)| (whole, path.clone())) {
        Some((whole, path)) => blackboard.store_part(whole, &path, value),
        None => blackboard.set(key, value),
    }
}

/// A live set, which keeps the type of what it replaces.
pub(super) fn set(blackboard: &mut Blackboard, key: &str, value: &Value) -> Result<(), String> {
    if key.starts_with('@')
        || FieldPath::from(key).iter().any(|step| step.to_string().is_empty())
        || key.is_empty()
    {
        return Err(format!("`{key}` is no key of an entry"));
    }
    let value = match family_at(blackboard, key) {
        Some(family) => family.fit(value).ok_or_else(|| {
            format!("`{key}` is {}, so it cannot take {}", family.noun(), value.describe())
        })?,
        None => value.clone(),
    };
    write(blackboard, key, value).map_err(|error| error.to_string())
}

/// A value given at the start, which wins over that of the config file, type and all.
pub(super) fn preset(blackboard: &mut Blackboard, key: &str, value: &Value) -> Result<(), String> {
    set(blackboard, key, value).or_else(|_| {
        blackboard.remove(key);
        write(blackboard, key, value.clone()).map_err(|error| error.to_string())
    })
}
