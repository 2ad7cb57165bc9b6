//! Assignment. An entry that holds a value keeps its kind.

use super::code::{Code, Operand, read};
use super::numbers::{Number, NumberSlot, strictly, with_number};
use super::operators::add;
use super::syntax::{Assign, Binary};
use super::values::text_as_number;
use crate::engine::{Blackboard, Error, Kind, Result, Slot, Value, whole};

/// `scratch` gives the slot where `+=` joins texts.
pub(super) fn assignment(
    target: Slot,
    operator: Assign,
    value: Code,
    scratch: impl FnOnce() -> Slot,
) -> Code {
    let must_exist = matches!(operator, Assign::Existing);
    match (operator, value) {
        (Assign::Compound(operator), value) if value.is_number() => match operator {
            Binary::Subtract => update(target, value, "`-=`", |old, value| old - value),
            Binary::Multiply => update(target, value, "`*=`", |old, value| old * value),
            Binary::Divide => update(target, value, "`/=`", |old, value| old / value),
            _ => update(target, value, "`+`", |old, value| old + value),
        },
        (Assign::Compound(operator), value) => {
            let scratch = scratch();
            Code::any(move |b| {
                let value = value.operand(b)?;
                let combined = combine(operator, read(target, b)?, value, scratch, b)?;
                assign(target, combined, false, b)
            })
        }
        (_, Code::Real(compute)) => {
            Code::any(move |b| assign(target, Operand::Real(compute(b)?), must_exist, b))
        }
        (_, value) => Code::any(move |b| assign(target, value.operand(b)?, must_exist, b)),
    }
}

/// `+=` and the like, with a number on the right.
fn update(
    target: Slot,
    value: Code,
    user: &'static str,
    compute: impl Fn(f64, f64) -> f64 + Send + 'static,
) -> Code {
    let old = NumberSlot(target, strictly(user));
    with_number!(value = value, strictly(user), {
        Code::any(move |b| {
            let value = value.get(b)?;
            assign(target, Operand::Real(compute(old.get(b)?, value)), false, b)
        })
    })
}

#[cold]
fn require_entry(target: Slot, blackboard: &Blackboard) -> Result<()> {
    if blackboard.exists(target) || blackboard.value(target).is_ok() {
        return Ok(());
    }
    let key = blackboard.name_of(target);
    Err(format!("`=` needs the entry `{key}` to exist; `:=` would create it").into())
}

/// The new value for `+=` and the like.
#[inline]
pub(super) fn combine(
    operator: Binary,
    old: Operand,
    value: Operand,
    scratch: Slot,
    blackboard: &mut Blackboard,
) -> Result<Operand> {
    let numbers =
        |user| Ok::<_, Error>((old.number(blackboard, user)?, value.number(blackboard, user)?));
    match operator {
        Binary::Subtract => numbers("`-=`").map(|(old, value)| Operand::Real(old - value)),
        Binary::Multiply => numbers("`*=`").map(|(old, value)| Operand::Real(old * value)),
        Binary::Divide => numbers("`/=`").map(|(old, value)| Operand::Real(old / value)),
        _ => add(old, value, scratch, blackboard),
    }
}

/// Stores `value`, and gives what was stored.
#[inline(always)]
pub(super) fn assign(
    target: Slot,
    value: Operand,
    must_exist: bool,
    blackboard: &mut Blackboard,
) -> Result<Operand> {
    let stored = blackboard.overwrite(target, |held| {
        Some(match (held, value) {
            (Value::Real(held), Operand::Real(real)) => Operand::Real(put(held, real)),
            (Value::Int(held), Operand::Real(real)) => Operand::Int(put(held, whole(real)?)),
            (Value::Int(held), Operand::Int(int)) => Operand::Int(put(held, int)),
            (Value::Bool(held), Operand::Bool(flag)) => Operand::Bool(put(held, flag)),
            _ => return None,
        })
    });
    stored.map_or_else(|| assign_across_kinds(target, value, must_exist, blackboard), Ok)
}

#[inline(always)]
fn put<T: Copy>(held: &mut T, value: T) -> T {
    *held = value;
    value
}

#[inline(never)]
fn assign_across_kinds(
    target: Slot,
    value: Operand,
    must_exist: bool,
    blackboard: &mut Blackboard,
) -> Result<Operand> {
    if must_exist && blackboard.held(target).is_none() {
        require_entry(target, blackboard)?;
    }
    if let (Operand::Held(source), Some(Value::Text(_))) = (value, blackboard.held(target))
        && value.text(blackboard).is_some()
    {
        blackboard.copy(source, target)?;
        return Ok(Operand::Held(target));
    }
    let new = value.value(blackboard)?.into_owned();
    let declared = blackboard.declared_type(target).map(|declared| declared.kind);
    let is_typed = declared.is_some_and(|kind| !matches!(kind, Kind::Text | Kind::Printable));
    if blackboard.whole_of(target).is_some() || (is_typed && new.as_str().is_some()) {
        blackboard.store(target, new)?;
    } else {
        let kept = keep_kind(blackboard.held(target), new, declared, blackboard);
        let kept = kept.ok_or_else(|| refusal(target, value, blackboard))?;
        blackboard.replace(target, kept);
    }
    read(target, blackboard)
}

/// `new` as the kind of `old`, if it can be.
fn keep_kind(
    old: Option<&Value>,
    new: Value,
    declared: Option<Kind>,
    blackboard: &Blackboard,
) -> Option<Value> {
    let Some(old) = old else { return Some(new) };
    match (old, &new, new.as_f64()) {
        (Value::Int(_) | Value::UInt(_), Value::UInt(_), _) => Some(new),
        (Value::Int(_) | Value::UInt(_), _, Some(_)) => new.as_i64().map(Value::Int),
        (Value::Bool(_), _, Some(number)) if declared == Some(Kind::Bool) => {
            Some(Value::Bool(number != 0.0))
        }
        // BehaviorTree.CPP's `true` is the real 1, so an entry that a script made so takes any number.
        (Value::Bool(_) | Value::Real(_), _, Some(number)) => Some(Value::Real(number)),
        (_, _, Some(_)) => None,
        (Value::Text(_), Value::Text(_), _) => Some(new),
        (_, Value::Text(text), _) => {
            old.as_f64().and(text_as_number(text, blackboard)).map(Value::Real)
        }
        (Value::List(_) | Value::Struct(_) | Value::Message(_) | Value::Custom(_), _, _) => {
            Some(new)
        }
        _ => None,
    }
}

#[cold]
fn refusal(target: Slot, value: Operand, blackboard: &Blackboard) -> Error {
    let (key, value) = (blackboard.name_of(target), value.describe(blackboard));
    let held = blackboard.held(target).map(Value::describe).unwrap_or_default();
    format!("entry `{key}` holds {held} and keeps its kind, so it cannot take {value}").into()
}
