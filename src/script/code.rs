//! Compiled expressions, and the values that pass between them.

use std::borrow::Cow;

use crate::engine::{Blackboard, Error, PortError, Result, Slot, Value};

/// A value in a running script. All but the small ones stay in a slot, so it is `Copy`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operand {
    Bool(bool),
    Int(i64),
    Real(f64),
    Held(Slot),
}

impl Operand {
    /// `value` if it is small, or else the slot that it is in.
    #[inline(always)]
    pub fn of(value: &Value, slot: Slot) -> Operand {
        match *value {
            Value::Real(real) => Operand::Real(real),
            Value::Int(int) => Operand::Int(int),
            Value::Bool(flag) => Operand::Bool(flag),
            _ => Operand::Held(slot),
        }
    }

    pub fn value(self, blackboard: &Blackboard) -> Result<Cow<'_, Value>, PortError> {
        Ok(Cow::Owned(match self {
            Operand::Bool(flag) => Value::Bool(flag),
            Operand::Int(int) => Value::Int(int),
            Operand::Real(real) => Value::Real(real),
            Operand::Held(slot) => return blackboard.value(slot),
        }))
    }

    #[inline]
    pub fn text(self, blackboard: &Blackboard) -> Option<&str> {
        if let Operand::Held(slot) = self { blackboard.held(slot)?.as_str() } else { None }
    }

    /// `user` is who wants a number, for the message if this is none.
    #[inline(always)]
    pub fn number(self, blackboard: &Blackboard, user: &str) -> Result<f64> {
        match self {
            Operand::Real(real) => Ok(real),
            Operand::Int(int) => Ok(int as f64),
            Operand::Bool(flag) => Ok(f64::from(flag)),
            Operand::Held(slot) => held_number(slot, blackboard, user),
        }
    }

    /// As a condition: any number but zero is true. Of texts, only `true` and `false` are either.
    #[inline(always)]
    pub fn truth(self, blackboard: &Blackboard, user: &str) -> Result<bool> {
        match self {
            Operand::Held(slot) => held_truth(slot, blackboard, user),
            small => Ok(small.number(blackboard, user)? != 0.0),
        }
    }

    /// "`user` needs `wanted`, not this".
    #[cold]
    pub fn unfit(self, blackboard: &Blackboard, user: &str, wanted: &str) -> Error {
        format!("{user} needs {wanted}, not {}", self.describe(blackboard)).into()
    }

    pub fn describe(self, blackboard: &Blackboard) -> String {
        let value =
            self.value(blackboard).map_or_else(|error| error.to_string(), |value| value.describe());
        match self {
            Operand::Held(slot) if !blackboard.name_of(slot).is_empty() => {
                format!("{value} in `{}`", blackboard.name_of(slot))
            }
            _ => value,
        }
    }
}

#[cold]
#[inline(never)]
fn held_number(slot: Slot, blackboard: &Blackboard, user: &str) -> Result<f64> {
    let number = blackboard.value(slot)?.as_f64();
    number.ok_or_else(|| Operand::Held(slot).unfit(blackboard, user, "a number"))
}

#[cold]
#[inline(never)]
fn held_truth(slot: Slot, blackboard: &Blackboard, user: &str) -> Result<bool> {
    let spelt = blackboard.value(slot)?.as_str().and_then(|text| text.parse().ok());
    spelt.map_or_else(|| Ok(held_number(slot, blackboard, user)? != 0.0), Ok)
}

/// A small value itself, or a large one put in `scratch`.
pub(super) fn keep(value: Value, scratch: Slot, blackboard: &mut Blackboard) -> Operand {
    let operand = Operand::of(&value, scratch);
    if let Operand::Held(_) = operand {
        *blackboard.held_mut(scratch) = Some(value);
    }
    operand
}

pub(super) type Thunk<T> = Box<dyn Fn(&mut Blackboard) -> Result<T> + Send>;

/// An expression, ready to run. Constants and entries are read in line by whatever uses them, and
/// what is known to be a number or a truth skips the [`Operand`].
pub(super) enum Code {
    Constant {
        number: f64,
        operand: Operand,
    },
    /// An entry, or a constant too large for an operand.
    Slot(Slot),
    Real(Thunk<f64>),
    Truth(Thunk<bool>),
    Any(Thunk<Operand>),
}

impl Code {
    pub fn real(compute: impl Fn(&mut Blackboard) -> Result<f64> + Send + 'static) -> Code {
        Code::Real(Box::new(compute))
    }

    pub fn truth(test: impl Fn(&mut Blackboard) -> Result<bool> + Send + 'static) -> Code {
        Code::Truth(Box::new(test))
    }

    pub fn any(compute: impl Fn(&mut Blackboard) -> Result<Operand> + Send + 'static) -> Code {
        Code::Any(Box::new(compute))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Code::Constant { .. } | Code::Real(_) | Code::Truth(_))
    }

    #[inline(always)]
    pub fn operand(&self, blackboard: &mut Blackboard) -> Result<Operand> {
        match self {
            Code::Any(compute) => compute(blackboard),
            _ => self.plain_operand(blackboard),
        }
    }

    fn plain_operand(&self, blackboard: &mut Blackboard) -> Result<Operand> {
        match self {
            Code::Constant { operand, .. } => Ok(*operand),
            Code::Slot(slot) => read(*slot, blackboard),
            Code::Real(compute) => compute(blackboard).map(Operand::Real),
            Code::Truth(test) => test(blackboard).map(Operand::Bool),
            Code::Any(compute) => compute(blackboard),
        }
    }

    /// `user` is who wants a number, for the message if this is none.
    pub fn number(&self, blackboard: &mut Blackboard, user: &str) -> Result<f64> {
        self.operand(blackboard)?.number(blackboard, user)
    }

    pub fn into_test(self, user: &'static str) -> Thunk<bool> {
        match self {
            Code::Truth(test) => test,
            Code::Slot(slot) => Box::new(move |b| match b.held(slot) {
                Some(Value::Bool(flag)) => Ok(*flag),
                _ => read(slot, b)?.truth(b, user),
            }),
            other => Box::new(move |b| other.operand(b)?.truth(b, user)),
        }
    }
}

#[inline(always)]
pub(super) fn read(slot: Slot, blackboard: &Blackboard) -> Result<Operand> {
    match blackboard.held(slot) {
        Some(value) => Ok(Operand::of(value, slot)),
        None => read_part(slot, blackboard),
    }
}

/// The entry is unset, or a subtree's remap has made it a part of another.
#[cold]
#[inline(never)]
fn read_part(slot: Slot, blackboard: &Blackboard) -> Result<Operand> {
    Ok(Operand::of(&*blackboard.value(slot)?, slot))
}
