//! A call of a function, as code.

use std::cell::RefCell;

use super::arguments::{CallArguments, Computation};
use super::code::Code;
use super::parts::EntryPart;
use crate::engine::Slot;

pub(super) fn has_entry(slot: Slot) -> Code {
    Code::truth(move |b| {
        Ok(b.held(slot).is_some() || b.whole_of(slot).is_some() && b.value(slot).is_ok())
    })
}

pub(super) fn has_part(part: EntryPart) -> Code {
    Code::truth(move |b| part.exists(b))
}

pub(super) fn age(part: EntryPart) -> Code {
    Code::real(move |b| {
        let written = part.stamped(b)?.and_then(|slot| b.stamp_of(slot)).map(|stamp| stamp.time);
        Ok(written.map_or(f64::INFINITY, |time| b.now().saturating_sub(time).as_secs_f64()))
    })
}

pub(super) fn folded(
    name: &'static str,
    compute: fn(f64, f64) -> f64,
    mut rest: Vec<Code>,
) -> Code {
    let first = rest.remove(0);
    Code::real(move |b| {
        let first = first.number(b, name)?;
        rest.iter().try_fold(first, |so_far, next| Ok(compute(so_far, next.number(b, name)?)))
    })
}

pub(super) fn of_values(
    function: &'static str,
    compute: Computation,
    arguments: Vec<Code>,
    scratch: Slot,
) -> Code {
    let kept = RefCell::new((Vec::with_capacity(arguments.len()), Vec::new()));
    Code::any(move |blackboard| {
        let (operands, paths) = &mut *kept.borrow_mut();
        operands.clear();
        for argument in &arguments {
            operands.push(argument.operand(blackboard)?);
        }
        compute(&mut CallArguments { function, operands, blackboard, scratch, paths })
    })
}
