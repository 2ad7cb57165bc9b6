//! The functions that scripts can call.

use super::code::{Code, Operand};
use super::compile::Compiler;
use super::operators::arithmetic;
use super::syntax::Expr;
use crate::engine::{Access, Value};

#[derive(Clone, Copy, Debug)]
pub(super) struct Function {
    name: &'static str,
    form: Form,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    OfOne(fn(f64) -> f64),
    OfTwo(fn(f64, f64) -> f64),
    OfTwoOrMore(fn(f64, f64) -> f64),
    IsNan,
    Len,
    Has,
    Age,
}

const FUNCTIONS: [(&str, Form); 12] = [
    ("abs", Form::OfOne(f64::abs)),
    ("sqrt", Form::OfOne(f64::sqrt)),
    ("sin", Form::OfOne(f64::sin)),
    ("cos", Form::OfOne(f64::cos)),
    ("hypot", Form::OfTwo(f64::hypot)),
    ("atan2", Form::OfTwo(f64::atan2)),
    ("min", Form::OfTwoOrMore(f64::min)),
    ("max", Form::OfTwoOrMore(f64::max)),
    ("isnan", Form::IsNan),
    ("len", Form::Len),
    ("has", Form::Has),
    ("age", Form::Age),
];

impl Function {
    pub fn named(wanted: &str) -> Option<Function> {
        FUNCTIONS
            .into_iter()
            .find(|(name, _)| *name == wanted)
            .map(|(name, form)| Function { name, form })
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        FUNCTIONS.into_iter().map(|(name, _)| name)
    }

    pub fn check(self, arguments: &[Expr]) -> Result<(), String> {
        let (fits, wanted) = match self.form {
            Form::OfOne(_) | Form::IsNan | Form::Len => (arguments.len() == 1, "one argument"),
            Form::OfTwo(_) => (arguments.len() == 2, "two arguments"),
            Form::OfTwoOrMore(_) => (arguments.len() >= 2, "two arguments or more"),
            Form::Has | Form::Age => {
                (matches!(arguments, [Expr::Place(_)]), "an entry's name, without quotes")
            }
        };
        if fits { Ok(()) } else { Err(format!("`{}` takes {wanted}", self.name)) }
    }

    /// The arguments have passed [`Self::check`].
    pub fn compile(self, arguments: &[Expr], compiler: &mut Compiler) -> Code {
        let name = self.name;
        match (self.form, &arguments[0]) {
            (Form::Has, Expr::Place(place)) if place.selectors.is_empty() => {
                let slot = compiler.slot(place, Access::Probe);
                return Code::truth(move |b| Ok(b.value(slot).is_ok()));
            }
            (Form::Has, Expr::Place(place)) => {
                let part = compiler.part(place, Access::Probe);
                return Code::truth(move |b| part.exists(b));
            }
            (Form::Age, Expr::Place(place)) => {
                let part = compiler.part(place, Access::Probe);
                return Code::real(move |b| {
                    let written = b.stamp_of(part.stamped(b)).map(|stamp| stamp.time);
                    Ok(written
                        .map_or(f64::INFINITY, |time| b.now().saturating_sub(time).as_secs_f64()))
                });
            }
            _ => {}
        }
        let first = compiler.expression(&arguments[0]);
        match self.form {
            Form::OfOne(compute) => Code::real(move |b| first.number(b, name).map(compute)),
            Form::OfTwo(compute) => {
                arithmetic(first, compiler.expression(&arguments[1]), name, compute)
            }
            Form::OfTwoOrMore(compute) => {
                let rest: Vec<_> =
                    arguments[1..].iter().map(|next| compiler.expression(next)).collect();
                Code::real(move |b| {
                    let first = first.number(b, name)?;
                    rest.iter()
                        .try_fold(first, |so_far, next| Ok(compute(so_far, next.number(b, name)?)))
                })
            }
            Form::IsNan => Code::truth(move |b| Ok(first.number(b, name)?.is_nan())),
            Form::Len | Form::Has | Form::Age => Code::any(move |b| {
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
}
