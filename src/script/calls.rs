//! What a call of each function does.

use super::code::{Code, Operand};
use super::functions::{Function, FunctionKind};
use super::operators::arithmetic;
use super::parts::EntryPart;
use crate::engine::{Slot, Value};

pub(super) fn has_entry(slot: Slot) -> Code {
    Code::truth(move |b| Ok(b.value(slot).is_ok()))
}

pub(super) fn has_part(part: EntryPart) -> Code {
    Code::truth(move |b| part.exists(b))
}

pub(super) fn age(part: EntryPart) -> Code {
    Code::real(move |b| {
        let written = b.stamp_of(part.stamped(b)).map(|stamp| stamp.time);
        Ok(written.map_or(f64::INFINITY, |time| b.now().saturating_sub(time).as_secs_f64()))
    })
}

/// A function of its arguments' values, whose number has passed [`Function::check`].
pub(super) fn of_values(
    Function { name, form }: Function,
    first: Code,
    mut rest: Vec<Code>,
) -> Code {
    match form {
        FunctionKind::OfOne(compute) => Code::real(move |b| first.number(b, name).map(compute)),
        FunctionKind::OfTwo(compute) => arithmetic(first, rest.remove(0), name, compute),
        FunctionKind::OfTwoOrMore(compute) => Code::real(move |b| {
            let first = first.number(b, name)?;
            rest.iter().try_fold(first, |so_far, next| Ok(compute(so_far, next.number(b, name)?)))
        }),
        FunctionKind::IsNan => Code::truth(move |b| Ok(first.number(b, name)?.is_nan())),
        FunctionKind::Len | FunctionKind::Has | FunctionKind::Age => Code::any(move |b| {
            let operand = first.operand(b)?;
            let length = match &*operand.value(b)? {
                Value::Text(text) => Some(text.chars().count()),
                other => other.item_count().or_else(|| Some(other.field_names()?.len())),
            };
            let length =
                length.ok_or_else(|| operand.unfit(b, name, "text, a list or a struct"))?;
            Ok(Operand::Int(length as i64))
        }),
    }
}
