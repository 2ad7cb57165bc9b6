//! The names that a script uses, and how, for those who must know before it is compiled.

use std::collections::BTreeMap;

use super::functions::FunctionKind;
use super::parser;
use super::syntax::{Assign, Expr, VariableBase};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NameUse {
    /// Whether it needs a value there.
    pub reads: bool,
    /// Whether it looks, as `has` and `age` do.
    pub probes: bool,
    pub writes: bool,
    /// Whether it assigns with `:=`, which needs no entry beforehand.
    pub creates: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct UsedNames(BTreeMap<String, NameUse>);

impl UsedNames {
    /// A text that is no script uses none. Its mistake is told when it is compiled.
    pub fn of(text: &str) -> Self {
        let mut names = UsedNames::default();
        parser::parse(text).iter().flatten().for_each(|statement| names.add(statement));
        names
    }

    pub fn get(&self, name: &str) -> Option<NameUse> {
        self.0.get(name).copied()
    }

    pub fn writes(&self, name: &str) -> bool {
        self.get(name).is_some_and(|usage| usage.writes)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, NameUse)> {
        self.0.iter().map(|(name, usage)| (&**name, *usage))
    }

    pub fn note(&mut self, name: &str, NameUse { reads, probes, writes, creates }: NameUse) {
        let known = self.0.entry(name.into()).or_default();
        *known = NameUse {
            reads: known.reads | reads,
            probes: known.probes | probes,
            writes: known.writes | writes,
            creates: known.creates | creates,
        };
    }

    pub fn merged(mut self, other: &UsedNames) -> Self {
        other.iter().for_each(|(name, usage)| self.note(name, usage));
        self
    }

    fn add(&mut self, expression: &Expr) {
        let (mut inner, none) = (expression, NameUse::default());
        let used = match expression {
            Expr::Variable(place) => Some((place, NameUse { reads: true, ..none })),
            Expr::Assignment(place, operator, _) => Some((
                place,
                NameUse {
                    writes: true,
                    reads: matches!(operator, Assign::Compound(_)),
                    creates: matches!(operator, Assign::Create),
                    ..none
                },
            )),
            Expr::Call(function, arguments, _)
                if let (FunctionKind::Has | FunctionKind::Age, [only @ Expr::Variable(place)]) =
                    (function.form, &arguments[..]) =>
            {
                inner = only;
                Some((place, NameUse { probes: true, ..none }))
            }
            _ => None,
        };
        if let Some((place, usage)) = used
            && let VariableBase::Name(name) = &place.base
        {
            self.note(name, usage);
        }
        inner.for_each_operand(|operand| self.add(operand));
    }
}
