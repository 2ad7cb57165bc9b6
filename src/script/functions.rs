//! The functions that scripts can call, and the arguments that each takes.

use super::arguments::Computation;
use super::error::ArgumentError;
use super::{lists, numeric, texts};

/// The one that stands for an entry, and so can be assigned to.
pub(super) const ENTRY: &str = "entry";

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
    /// Of any values: with the fewest and the most that it takes.
    OfValues(usize, usize, Computation),
    Has,
    Age,
    Entry,
}

use FunctionKind::{OfOne, OfTwo, OfTwoOrMore, OfValues};

const FUNCTIONS: &[(&str, FunctionKind)] = &[
    ("abs", OfOne(f64::abs)),
    ("floor", OfOne(f64::floor)),
    ("ceil", OfOne(f64::ceil)),
    ("round", OfOne(f64::round)),
    ("sqrt", OfOne(f64::sqrt)),
    ("exp", OfOne(f64::exp)),
    ("log", OfOne(f64::ln)),
    ("sin", OfOne(f64::sin)),
    ("cos", OfOne(f64::cos)),
    ("tan", OfOne(f64::tan)),
    ("asin", OfOne(f64::asin)),
    ("acos", OfOne(f64::acos)),
    ("pow", OfTwo(f64::powf)),
    ("hypot", OfTwo(f64::hypot)),
    ("atan2", OfTwo(f64::atan2)),
    ("min", OfTwoOrMore(f64::min)),
    ("max", OfTwoOrMore(f64::max)),
    ("isnan", OfValues(1, 1, numeric::is_nan)),
    ("clamp", OfValues(3, 3, numeric::clamp)),
    ("random", OfValues(0, 0, numeric::random)),
    ("now", OfValues(0, 0, numeric::now)),
    ("distance", OfValues(2, 2, numeric::distance)),
    ("len", OfValues(1, 1, lists::len)),
    ("slice", OfValues(2, 3, lists::slice)),
    ("remove", OfValues(2, 2, lists::remove)),
    ("index_of", OfValues(2, 3, lists::index_of)),
    ("contains", OfValues(2, 2, lists::contains)),
    ("split", OfValues(2, 2, texts::split)),
    ("format", OfValues(1, usize::MAX, texts::format)),
    ("parse", OfValues(1, 1, texts::parse)),
    ("has", FunctionKind::Has),
    ("age", FunctionKind::Age),
    (ENTRY, FunctionKind::Entry),
];

impl Function {
    pub fn named(wanted: &str) -> Option<Function> {
        FUNCTIONS
            .iter()
            .find(|(name, _)| *name == wanted)
            .map(|&(name, form)| Function { name, form })
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        FUNCTIONS.iter().map(|(name, _)| *name)
    }

    /// Whether it takes `count` arguments, which may be just the name of one entry.
    pub fn check(self, count: usize, is_one_entry: bool) -> Result<(), ArgumentError> {
        let refuse = |wanted| Err(ArgumentError { function: self.name, wanted });
        let (fewest, most) = match self.form {
            OfOne(_) | FunctionKind::Entry => (1, 1),
            OfTwo(_) => (2, 2),
            OfTwoOrMore(_) => (2, usize::MAX),
            OfValues(fewest, most, _) => (fewest, most),
            FunctionKind::Has | FunctionKind::Age if is_one_entry => return Ok(()),
            FunctionKind::Has | FunctionKind::Age => {
                return refuse("an entry's name, without quotes".into());
            }
        };
        let words = ["no arguments", "one argument", "two arguments", "three arguments"];
        match most - fewest {
            _ if (fewest..=most).contains(&count) => Ok(()),
            0 => refuse(words[fewest].into()),
            1 => refuse(format!("{}, or one more", words[fewest])),
            _ => refuse(format!("{} or more", words[fewest])),
        }
    }
}
