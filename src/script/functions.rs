//! The functions that scripts can call, and the arguments that each takes.

use super::error::ArgumentError;

#[derive(Clone, Copy, Debug)]
pub(super) struct Function {
    pub name: &'static str,
    pub form: Form,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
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

    /// Whether it takes `count` arguments, which may be just the name of one entry.
    pub fn check(self, count: usize, is_one_entry: bool) -> Result<(), ArgumentError> {
        let (fits, wanted) = match self.form {
            Form::OfOne(_) | Form::IsNan | Form::Len => (count == 1, "one argument"),
            Form::OfTwo(_) => (count == 2, "two arguments"),
            Form::OfTwoOrMore(_) => (count >= 2, "two arguments or more"),
            Form::Has | Form::Age => (is_one_entry, "an entry's name, without quotes"),
        };
        if fits { Ok(()) } else { Err(ArgumentError { function: self.name, wanted }) }
    }
}
