//! The syntax tree of a script.

use std::iter::once;
use std::ops::Range;

use compact_str::CompactString;

use super::functions::Function;
use crate::engine::Value;

#[derive(Debug)]
pub(super) enum Expr {
    Literal(Value),
    Variable(Variable),
    Call(Function, Vec<Expr>, Range<usize>),
    List(Vec<Expr>),
    Unary(Unary, Box<Expr>),
    /// Applied left to right. A list, so that a long sum is not a deep tree.
    Chain(Box<Expr>, Vec<(Binary, Expr)>),
    /// `a < b < c`: true if every comparison is.
    Comparison(Box<Expr>, Vec<(Relation, Expr)>),
    Choice(Box<[Expr; 3]>),
    Assignment(Variable, Assign, Box<Expr>),
}

/// An entry, or a part of one or of any value: `a`, `a.b`, `entry(name)[i]`, `parse(t).c`.
#[derive(Debug)]
pub(super) struct Variable {
    pub base: VariableBase,
    pub selectors: Vec<Accessor>,
    pub span: Range<usize>,
}

/// What a variable begins with.
#[derive(Debug)]
pub(super) enum VariableBase {
    Name(CompactString),
    /// The entry whose name this gives.
    Entry(Box<Expr>),
    Value(Box<Expr>),
}

#[derive(Debug)]
pub(super) enum Accessor {
    Field(CompactString),
    Index(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unary {
    Plus,
    Minus,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Binary {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Join,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Assign {
    /// `:=`
    Create,
    /// `=`
    Existing,
    /// `+=` and the like.
    Compound(Binary),
}

impl Expr {
    /// Whether running this may write an entry.
    pub fn assigns(&self) -> bool {
        let mut assigns = matches!(self, Expr::Assignment(..));
        self.for_each_operand(|operand| assigns = assigns || operand.assigns());
        assigns
    }

    /// Visits the expressions directly inside this one.
    pub fn for_each_operand(&self, mut visit: impl FnMut(&Expr)) {
        match self {
            Expr::Literal(_) => {}
            Expr::Variable(place) => place.operands().for_each(visit),
            Expr::Call(_, items, _) | Expr::List(items) => items.iter().for_each(visit),
            Expr::Unary(_, operand) => visit(operand),
            Expr::Chain(first, rest) => {
                once(&**first).chain(rest.iter().map(|(_, next)| next)).for_each(visit)
            }
            Expr::Comparison(first, rest) => {
                once(&**first).chain(rest.iter().map(|(_, next)| next)).for_each(visit)
            }
            Expr::Choice(parts) => parts.iter().for_each(visit),
            Expr::Assignment(place, _, value) => place.operands().chain([&**value]).for_each(visit),
        }
    }
}

impl Variable {
    fn operands(&self) -> impl Iterator<Item = &Expr> {
        let base = match &self.base {
            VariableBase::Name(_) => None,
            VariableBase::Entry(inner) | VariableBase::Value(inner) => Some(&**inner),
        };
        base.into_iter().chain(self.selectors.iter().filter_map(|selector| match selector {
            Accessor::Field(_) => None,
            Accessor::Index(index) => Some(index),
        }))
    }

    /// Whether finding it may write an entry.
    pub fn assigns(&self) -> bool {
        self.operands().any(Expr::assigns)
    }

    /// The name that it is, if it is no more than that.
    pub fn plain_name(&self) -> Option<&str> {
        match &self.base {
            VariableBase::Name(name) if self.selectors.is_empty() => Some(name),
            _ => None,
        }
    }
}
