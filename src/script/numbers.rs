//! Operands that have to be numbers.
//!
//! An operator is compiled for each kind of operand, so that in a run `speed < 2` is a load and a
//! comparison, with no choice left to make.

use super::code::{Code, Operand, Thunk, read};
use crate::engine::{Blackboard, Result, Slot, Value};

/// Gives the number for an operand that is not plainly one, or says who needed it.
pub(super) trait Convert:
    Fn(Operand, &Blackboard) -> Result<f64> + Copy + Send + 'static
{
}

impl<F: Fn(Operand, &Blackboard) -> Result<f64> + Copy + Send + 'static> Convert for F {}

/// Converts nothing but booleans and large integers, and else says that `user` needs a number.
pub(super) fn strictly(user: &'static str) -> impl Convert {
    move |operand: Operand, blackboard: &Blackboard| operand.number(blackboard, user)
}

pub(super) trait Number: Send + 'static {
    fn get(&self, blackboard: &mut Blackboard) -> Result<f64>;
}

impl Number for f64 {
    #[inline(always)]
    fn get(&self, _: &mut Blackboard) -> Result<f64> {
        Ok(*self)
    }
}

impl Number for Thunk<f64> {
    #[inline(always)]
    fn get(&self, blackboard: &mut Blackboard) -> Result<f64> {
        self(blackboard)
    }
}

pub(super) struct NumberSlot<C>(pub Slot, pub C);

impl<C: Convert> Number for NumberSlot<C> {
    #[inline(always)]
    fn get(&self, blackboard: &mut Blackboard) -> Result<f64> {
        plain_number(self.0, blackboard).map_or_else(|| self.converted(blackboard), Ok)
    }
}

impl<C: Convert> NumberSlot<C> {
    #[cold]
    #[inline(never)]
    fn converted(&self, blackboard: &Blackboard) -> Result<f64> {
        self.1(read(self.0, blackboard)?, blackboard)
    }
}

#[inline(always)]
pub(super) fn plain_number(slot: Slot, blackboard: &Blackboard) -> Option<f64> {
    match blackboard.held(slot)? {
        Value::Real(real) => Some(*real),
        Value::Int(int) => Some(*int as f64),
        _ => None,
    }
}

pub(super) fn computed(code: Code, convert: impl Convert) -> Thunk<f64> {
    match code {
        Code::Real(compute) => compute,
        other => Box::new(move |b| convert(other.operand(b)?, b)),
    }
}

/// `with_number!(name = code, convert, body)` is `body`, with `name` as a [`Number`] of the kind
/// that fits `code`.
macro_rules! with_number {
    ($name:ident = $code:expr, $convert:expr, $body:expr) => {
        match $code {
            Code::Constant { number: $name, .. } => $body,
            Code::Slot(slot) => {
                let $name = $crate::script::numbers::NumberSlot(slot, $convert);
                $body
            }
            other => {
                let $name = $crate::script::numbers::computed(other, $convert);
                $body
            }
        }
    };
}
pub(super) use with_number;

pub(super) fn of_two<T>(
    (left, right): (Code, Code),
    convert: impl Convert,
    compute: impl Fn(f64, f64) -> T + Send + 'static,
) -> Thunk<T> {
    with_number!(left = left, convert, {
        with_number!(right = right, convert, {
            Box::new(move |b| Ok(compute(left.get(b)?, right.get(b)?)))
        })
    })
}
