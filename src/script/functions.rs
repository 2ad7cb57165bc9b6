//! The functions that scripts can call, and the arguments that each takes.

use super::error::ArgumentError;

#[derive(Clone, Copy, Debug)]
pub(super) struct Function {
    pub name: &'static str,
    pub form: FunctionKind,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum FunctionKind {
    OfOne(fn(f64) -> f64),
    OfTwo(fn(f64, f64) -> f64),
    OfTwoOrMore(fn(f64, f64) -> f64),
    IsNan,
    Len,
    Has,
    Age,
}

const FUNCTIONS: [(&str, FunctionKind); 12] = [
    ("abs", FunctionKind::OfOne(f64::abs)),
    ("sqrt", FunctionKind::OfOne(f64::sqrt)),
    ("sin", FunctionKind::OfOne(f64::sin)),
    ("cos", FunctionKind::OfOne(f64::cos)),
    ("hypot", FunctionKind::OfTwo(f64::hypot)),
    ("atan2", FunctionKind::OfTwo(f64::atan2)),
    ("min", FunctionKind::OfTwoOrMore(f64::min)),
    ("max", FunctionKind::OfTwoOrMore(f64::max)),
    ("isnan", FunctionKind::IsNan),
    ("len", FunctionKind::Len),
    ("has", FunctionKind::Has),
    ("age", FunctionKind::Age),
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
            FunctionKind::OfOne(_) | FunctionKind::IsNan | FunctionKind::Len => {
                (count == 1, "one argument")
            }
            FunctionKind::OfTwo(_) => (count == 2, "two arguments"),
            FunctionKind::OfTwoOrMore(_) => (count >= 2, "two arguments or more"),
            FunctionKind::Has | FunctionKind::Age => {
                (is_one_entry, "an entry's name, without quotes")
            }
        };
        if fits { Ok(()) } else { Err(ArgumentError { function: self.name, wanted }) }
    }
}
