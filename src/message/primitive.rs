//! Booleans and numbers: their names, their ranges and their bits.

use std::ops::RangeInclusive;

use crate::engine::Value;

/// A type of fixed width, which is also its alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Primitive {
    pub name: &'static str,
    pub class: Class,
    pub size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Bool,
    Signed,
    Unsigned,
    Real,
}

impl Primitive {
    pub const FLOAT64: Primitive = Primitive { name: "float64", class: Class::Real, size: 8 };
    pub const UINT32: Primitive = Primitive { name: "uint32", class: Class::Unsigned, size: 4 };

    pub const ALL: [Primitive; 13] = [
        Primitive { name: "bool", class: Class::Bool, size: 1 },
        Primitive { name: "byte", class: Class::Unsigned, size: 1 },
        Primitive { name: "char", class: Class::Unsigned, size: 1 },
        Primitive { name: "int8", class: Class::Signed, size: 1 },
        Primitive { name: "int16", class: Class::Signed, size: 2 },
        Primitive { name: "int32", class: Class::Signed, size: 4 },
        Primitive { name: "int64", class: Class::Signed, size: 8 },
        Primitive { name: "uint8", class: Class::Unsigned, size: 1 },
        Primitive { name: "uint16", class: Class::Unsigned, size: 2 },
        Primitive::UINT32,
        Primitive { name: "uint64", class: Class::Unsigned, size: 8 },
        Primitive { name: "float32", class: Class::Real, size: 4 },
        Primitive::FLOAT64,
    ];

    pub fn named(name: &str) -> Option<Primitive> {
        Primitive::ALL.into_iter().find(|primitive| primitive.name == name)
    }

    /// The first offset from `at` on where one of these may start.
    #[inline]
    pub fn align(self, at: usize) -> usize {
        (at + self.size - 1) & !(self.size - 1)
    }

    /// The value whose encoding is the low `size` bytes of `bits`.
    #[inline]
    pub fn value(self, bits: u64) -> Value {
        let unused = 64 - 8 * self.size;
        match self.class {
            Class::Bool => Value::Bool(bits != 0),
            Class::Signed => Value::Int((bits << unused).cast_signed() >> unused),
            Class::Unsigned => bits.into(),
            Class::Real if self.size == 4 => Value::Real(f32::from_bits(bits as u32).into()),
            Class::Real => Value::Real(f64::from_bits(bits)),
        }
    }

    /// The encoding of a boolean or number, if it fits.
    pub fn bits(self, value: &Value) -> Option<u64> {
        if self.class == Class::Real {
            let real = value.as_f64()?;
            if self.size == 8 {
                return Some(real.to_bits());
            }
            let narrow = real as f32;
            return (narrow.is_finite() == real.is_finite()).then(|| narrow.to_bits().into());
        }
        let int = match *value {
            Value::Bool(flag) => flag.into(),
            Value::Int(int) => int.into(),
            Value::UInt(int) => int.into(),
            Value::Real(real) if real.fract() == 0.0 => real as i128,
            _ => return None,
        };
        self.range().contains(&int).then_some(int as u64)
    }

    /// The value that `text` spells, if it fits. Spaces round it do not count.
    pub fn parse(self, text: &str) -> Option<Value> {
        let text = text.trim();
        let value = if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") {
            (self.class == Class::Bool).then(|| text.eq_ignore_ascii_case("true").into())?
        } else if self.class == Class::Real {
            Value::Real(parse_real(text)?)
        } else {
            parse_integer(text)?
        };
        self.bits(&value).map(|bits| self.value(bits))
    }

    /// What fits, for an error message.
    pub fn takes(self) -> String {
        let name = self.name;
        match self.class {
            Class::Bool => "bool is `true` or `false`".into(),
            Class::Real if self.size == 4 => format!("{name} is a number within ±{:e}", f32::MAX),
            Class::Real => format!("{name} is a number"),
            Class::Signed | Class::Unsigned => {
                let (least, most) = self.range().into_inner();
                format!("{name} is a whole number from {least} to {most}")
            }
        }
    }

    fn range(self) -> RangeInclusive<i128> {
        let values = 1 << (8 * self.size);
        match self.class {
            Class::Bool => 0..=1,
            Class::Signed => -values / 2..=values / 2 - 1,
            Class::Unsigned | Class::Real => 0..=values - 1,
        }
    }
}

/// Infinity must be spelt out: digits that overflow are a mistake.
fn parse_real(text: &str) -> Option<f64> {
    let real: f64 = text.parse().ok()?;
    (real.is_finite() || !text.contains(|c: char| c.is_ascii_digit())).then_some(real)
}

fn parse_integer(text: &str) -> Option<Value> {
    /// From here on a real may not be the integer that was written.
    const INEXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let (sign, digits) = match text.strip_prefix('-') {
        Some(digits) => (-1, digits),
        None => (1, text),
    };
    let radix = match digits.get(..2) {
        Some("0x" | "0X") => 16,
        Some("0o" | "0O") => 8,
        Some("0b" | "0B") => 2,
        _ => 10,
    };
    let int = match radix {
        10 => text.parse::<i128>().ok(),
        _ => u64::from_str_radix(&digits[2..], radix).ok().map(|int| sign * i128::from(int)),
    };
    match int {
        Some(int) if int < 0 => i64::try_from(int).ok().map(Value::from),
        Some(int) => u64::try_from(int).ok().map(Value::from),
        None => parse_real(text).filter(|real| real.abs() < INEXACT).map(Value::Real),
    }
}
