//! What each operator does.

use std::cmp::Ordering;

use super::code::{Code, Operand, keep, read};
use super::numbers::{of_two, plain_number, strictly};
use super::syntax::{Binary, Relation, Unary};
use super::values::{are_close, check_length, items, text_as_number};
use crate::engine::{Blackboard, Result, Slot, Value, number_as_text, whole};

pub(super) fn unary(operator: Unary, operand: Code) -> Code {
    match (operator, &operand) {
        (Unary::Minus, &Code::Constant { number, .. }) => {
            Code::Constant { number: -number, operand: Operand::Real(-number) }
        }
        (Unary::Minus, _) => Code::real(move |b| Ok(-operand.number(b, "`-`")?)),
        (Unary::Plus, _) => Code::real(move |b| operand.number(b, "`+`")),
        (Unary::Not, _) => {
            let test = operand.into_test("`!`");
            Code::truth(move |b| Ok(!test(b)?))
        }
        (Unary::Complement, _) => {
            Code::real(move |b| Ok(!(operand.number(b, "`~`")? as i64) as f64))
        }
    }
}

/// `scratch` gives the slot for the result, if that may be text.
pub(super) fn binary(
    operator: Binary,
    left: Code,
    right: Code,
    scratch: impl FnOnce() -> Slot,
) -> Code {
    match operator {
        Binary::Add if left.is_number() || right.is_number() => {
            arithmetic(left, right, "`+`", |a, b| a + b)
        }
        Binary::Subtract => arithmetic(left, right, "`-`", |a, b| a - b),
        Binary::Multiply => arithmetic(left, right, "`*`", |a, b| a * b),
        Binary::Divide => arithmetic(left, right, "`/`", |a, b| a / b),
        Binary::Remainder => arithmetic(left, right, "`%`", |a, b| a % b),
        Binary::And => logic(left, right, "`&&`", |a, b| a & b),
        Binary::Or => logic(left, right, "`||`", |a, b| a | b),
        Binary::BitAnd => bitwise(left, right, "`&`", |a, b| Some(a & b)),
        Binary::BitOr => bitwise(left, right, "`|`", |a, b| Some(a | b)),
        Binary::BitXor => bitwise(left, right, "`^`", |a, b| Some(a ^ b)),
        Binary::ShiftLeft => bitwise(left, right, "`<<`", |a, b| a.checked_shl(b.try_into().ok()?)),
        Binary::ShiftRight => {
            bitwise(left, right, "`>>`", |a, b| a.checked_shr(b.try_into().ok()?))
        }
        Binary::Add => {
            let scratch = scratch();
            Code::any(move |b| add(left.operand(b)?, right.operand(b)?, scratch, b))
        }
        Binary::Join => {
            let scratch = scratch();
            Code::any(move |b| join(left.operand(b)?, right.operand(b)?, scratch, b))
        }
    }
}

pub(super) fn arithmetic(
    left: Code,
    right: Code,
    user: &'static str,
    compute: impl Fn(f64, f64) -> f64 + Send + 'static,
) -> Code {
    Code::Real(of_two((left, right), strictly(user), compute))
}

/// Both sides always run, as in BehaviorTree.CPP.
fn logic(
    left: Code,
    right: Code,
    user: &'static str,
    combine: impl Fn(bool, bool) -> bool + Send + 'static,
) -> Code {
    let (left, right) = (left.into_test(user), right.into_test(user));
    Code::truth(move |b| Ok(combine(left(b)?, right(b)?)))
}

fn bitwise(
    left: Code,
    right: Code,
    user: &'static str,
    compute: impl Fn(i64, i64) -> Option<i64> + Send + 'static,
) -> Code {
    Code::real(move |b| {
        let (left, right) = (bits_of(&left, b, user)?, bits_of(&right, b, user)?);
        let result =
            compute(left, right).ok_or_else(|| Operand::Int(right).unfit(b, user, "0 to 63"))?;
        Ok(result as f64)
    })
}

#[inline(always)]
fn bits_of(code: &Code, blackboard: &mut Blackboard, user: &str) -> Result<i64> {
    match code {
        Code::Constant { operand: Operand::Int(int), .. } => Ok(*int),
        Code::Slot(slot) if let Some(Value::Int(int)) = blackboard.held(*slot) => Ok(*int),
        _ => bits(code.operand(blackboard)?, blackboard, user),
    }
}

#[inline]
fn bits(operand: Operand, blackboard: &Blackboard, user: &str) -> Result<i64> {
    match operand {
        Operand::Int(int) => Some(int),
        Operand::Real(real) => whole(real),
        Operand::Bool(flag) => Some(flag.into()),
        Operand::Held(slot) => match blackboard.held(slot) {
            Some(&Value::UInt(int)) => Some(int as i64),
            _ => None,
        },
    }
    .ok_or_else(|| operand.unfit(blackboard, user, "a whole number"))
}

/// Adds numbers, or joins texts or lists.
#[inline]
pub(super) fn add(
    left: Operand,
    right: Operand,
    scratch: Slot,
    blackboard: &mut Blackboard,
) -> Result<Operand> {
    if is_text(left, blackboard) && is_text(right, blackboard) {
        return join(left, right, scratch, blackboard);
    }
    if let (Operand::Held(_), Operand::Held(_)) = (left, right)
        && let Some(joined) = joined_lists(&*left.value(blackboard)?, &*right.value(blackboard)?)?
    {
        return Ok(keep(joined, scratch, blackboard));
    }
    Ok(Operand::Real(left.number(blackboard, "`+`")? + right.number(blackboard, "`+`")?))
}

fn joined_lists(left: &Value, right: &Value) -> Result<Option<Value>> {
    let Some((first, second)) = left.item_count().zip(right.item_count()) else { return Ok(None) };
    Value::limited_list(items(left, 0..first).chain(items(right, 0..second))).map(Some)
}

#[inline]
fn is_text(operand: Operand, blackboard: &Blackboard) -> bool {
    matches!(operand, Operand::Held(slot) if matches!(blackboard.value(slot).as_deref(), Ok(Value::Text(_))))
}

/// Builds the text in the buffer that `scratch` holds. In `a .. b .. c`, `left` is there already.
fn join(
    left: Operand,
    right: Operand,
    scratch: Slot,
    blackboard: &mut Blackboard,
) -> Result<Operand> {
    let mut text = match blackboard.held_mut(scratch).take() {
        Some(Value::Text(text)) => text,
        _ => String::new(),
    };
    if left != Operand::Held(scratch) {
        text.clear();
        append(left, &mut text, blackboard)?;
    }
    append(right, &mut text, blackboard)?;
    check_length(&text)?;
    *blackboard.held_mut(scratch) = Some(Value::Text(text));
    Ok(Operand::Held(scratch))
}

fn append(operand: Operand, text: &mut String, blackboard: &Blackboard) -> Result<()> {
    match &*operand.value(blackboard)? {
        Value::Text(part) => text.push_str(part),
        other => number_as_text(other, text)
            .ok_or_else(|| operand.unfit(blackboard, "`..`", "text or a number"))?,
    }
    Ok(())
}

pub(super) fn comparison(relation: Relation, left: Code, right: Code) -> Code {
    // A closure of its own for each relation, so that none is chosen at run time.
    macro_rules! specialised {
        ($($relation:ident),*) => {
            match relation {
                $(Relation::$relation => comparison_by(|| Relation::$relation, left, right),)*
            }
        };
    }
    specialised!(Equal, Unequal, Less, AtMost, Greater, AtLeast)
}

fn comparison_by(
    relation: impl Fn() -> Relation + Send + 'static,
    left: Code,
    right: Code,
) -> Code {
    match (left, right) {
        (Code::Slot(left), Code::Slot(right)) => Code::truth(move |b| {
            if let (Some(Value::Text(left)), Some(Value::Text(right))) =
                (b.held(left), b.held(right))
            {
                return Ok(relation().of_texts(left, right));
            }
            match (plain_number(left, b), plain_number(right, b)) {
                (Some(left), Some(right)) => Ok(relation().of_numbers(left, right)),
                _ => compare_entries(relation(), left, right, b),
            }
        }),
        (left, right) if left.is_number() || right.is_number() => {
            let holds = move |left, right| relation().of_numbers(left, right);
            Code::Truth(of_two((left, right), comparable, holds))
        }
        (left, right) => {
            Code::truth(move |b| compare(relation(), left.operand(b)?, right.operand(b)?, b))
        }
    }
}

#[inline(never)]
fn compare_entries(relation: Relation, left: Slot, right: Slot, b: &Blackboard) -> Result<bool> {
    compare(relation, read(left, b)?, read(right, b)?, b)
}

#[inline]
pub(super) fn compare(
    relation: Relation,
    left: Operand,
    right: Operand,
    blackboard: &Blackboard,
) -> Result<bool> {
    if let (Some(left), Some(right)) = (left.text(blackboard), right.text(blackboard)) {
        return Ok(relation.of_texts(left, right));
    }
    if let (Operand::Held(left), Operand::Held(right)) = (left, right)
        && let Some(holds) = compare_held(relation, left, right, blackboard)?
    {
        return Ok(holds);
    }
    Ok(relation.of_numbers(comparable(left, blackboard)?, comparable(right, blackboard)?))
}

/// Texts inside messages, and the equality of lists and structs.
#[cold]
fn compare_held(
    relation: Relation,
    left: Slot,
    right: Slot,
    blackboard: &Blackboard,
) -> Result<Option<bool>> {
    Ok(match (&*blackboard.value(left)?, &*blackboard.value(right)?, relation) {
        (Value::Text(left), Value::Text(right), _) => Some(relation.of_texts(left, right)),
        (Value::Text(_) | Value::Custom(_), _, _) | (_, Value::Text(_) | Value::Custom(_), _) => {
            None
        }
        (left, right, Relation::Equal) => Some(left == right),
        (left, right, Relation::Unequal) => Some(left != right),
        _ => None,
    })
}

/// A number, or text that spells one.
#[inline]
fn comparable(operand: Operand, blackboard: &Blackboard) -> Result<f64> {
    let Operand::Held(slot) = operand else { return operand.number(blackboard, "a comparison") };
    match &*blackboard.value(slot)? {
        Value::Text(text) => text_as_number(text, blackboard),
        other => other.as_f64(),
    }
    .ok_or_else(|| operand.unfit(blackboard, "a comparison with a number", "a number"))
}

impl Relation {
    #[inline(always)]
    fn of_numbers(self, left: f64, right: f64) -> bool {
        let is_equal = are_close(left, right);
        match self {
            Relation::Equal => is_equal,
            Relation::Unequal => !is_equal,
            Relation::Less => left < right,
            Relation::AtMost => left <= right,
            Relation::Greater => left > right,
            Relation::AtLeast => left >= right,
        }
    }

    #[inline(always)]
    fn of_texts(self, left: &str, right: &str) -> bool {
        let test = match self {
            Relation::Equal => return left == right,
            Relation::Unequal => return left != right,
            Relation::Less => Ordering::is_lt,
            Relation::AtMost => Ordering::is_le,
            Relation::Greater => Ordering::is_gt,
            Relation::AtLeast => Ordering::is_ge,
        };
        test(left.cmp(right))
    }
}
